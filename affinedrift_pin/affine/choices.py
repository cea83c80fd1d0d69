"""Names of choices. This module is light, so that the command line can list them without loading NumPy."""

from typing import Literal

Allocation = Literal["min-norm", "strength", "bounded"]
