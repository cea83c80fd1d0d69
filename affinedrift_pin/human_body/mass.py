"""A person's mass, where the user gave none. Every force scales with it, so it is never assumed."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.files import user_path
from ..core.notices import warn
from ..measurement.ground.plates import LoadAxes, has_loaded_plates, plate_loads
from ..recordings.c3d import read_capture
from ..recordings.external_loads import MeasuredLoad, read_loads

# Vicon's parameter, and others that say "mass". One that says "weight" may as well be in pounds or
# newtons.
_MASS_PARAMETERS = ("PROCESSING:BODYMASS", "SUBJECT:MASS", "SUBJECTS:MASS", "SUBJECT:BODYMASS")
# Beyond these masses (kg), a value is a placeholder or is in another unit.
LIGHTEST = 15.0
HEAVIEST = 250.0
_UNLIKE = 0.08  # of the mass, which is three times what plates miss on real captures


def stated_mass(path: Path) -> tuple[float, str] | None:
    """Return the mass (kg) that a capture states, and where it does so."""
    numbers = read_capture(path).parameters.numbers if path.suffix.lower() == ".c3d" else {}
    for name in _MASS_PARAMETERS:
        stated = numbers.get(name)
        if stated is not None and stated.size == 1 and LIGHTEST < stated[0] < HEAVIEST:
            return round(float(stated[0]), 2), f"the capture's {name}"
    return None


def loads_to_weigh_on(file: object, axes: LoadAxes) -> list[MeasuredLoad]:
    """Read the loads of a file of any kind, in the model's axes. There may be none."""
    if file in (None, "none"):
        return []
    path = user_path(str(file))
    if path.suffix.lower() in (".c3d", ".trc"):
        return plate_loads(path, axes, assigned={}) if has_loaded_plates(path) else []
    return [
        axes.of_load(replace(load, values=np.nan_to_num(load.values))) for load in read_loads(path)
    ]


def warn_of_another_mass(mass: float, source: str, weighed: float | None) -> None:
    """Warn if the plates weigh the person far from the mass (kg) that `source` gave."""
    if weighed and abs(weighed - mass) > _UNLIKE * mass:
        message = (
            f"The plates weigh the person at {weighed:.1f} kg, but the mass from {source} is "
            f"{mass:.4g} kg, and every torque scales with it. Correct --body-mass, or check the "
            "plates' calibration."
        )
        warn("mass_mismatch", message, severe=True, mass=mass, weighed=weighed)
