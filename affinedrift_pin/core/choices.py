"""Names of choices. This module is light, so that the command line can list them without NumPy."""

from typing import Literal

Allocation = Literal["min-norm", "strength", "bounded"]


#: How the ground holds a loaded body. "measured" holds nothing, and leaves the load a disturbance.
ContactModel = Literal["rolling", "point", "weld", "measured"]


Fitted = Literal["inertias", "payload", "armature", "friction", "offsets"]
