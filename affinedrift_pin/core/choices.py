"""Names of choices. This module is light, so that the command line can list them without NumPy."""

from typing import Literal

#: How a load is shared between redundant inputs. See docs/mechanics.md.
Allocation = Literal["min-norm", "strength", "bounded"]

#: How the ground holds a loaded body. "measured" holds nothing, and leaves the load a disturbance.
ContactModel = Literal["rolling", "point", "weld", "measured"]

#: Whether a fit to markers is then moved until the ground could have produced it.
FitKind = Literal["consistent", "kinematic"]

#: The groups of parameters that identification can fit.
Fitted = Literal["inertias", "payload", "armature", "friction", "offsets"]
