"""What can be fitted. This module is light, since the command's flags name its type."""

from typing import Literal

Fitted = Literal["inertias", "payload", "armature", "friction", "offsets"]
