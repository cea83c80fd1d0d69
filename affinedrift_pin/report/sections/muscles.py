"""How much the muscles needed their reserves."""

from collections.abc import Mapping

from ...description.readers.osim_muscles import RESERVES
from .section import Narration, Section


def muscle_section(peaks: Mapping[str, float], told: Narration) -> Section:
    """Name the largest reserve, from each input's peak."""
    reserves = told.groups.get(RESERVES, ())
    if not reserves:
        return Section()
    joint = max(reserves, key=peaks.__getitem__)
    note = f"The largest reserve was {peaks[joint]:.2g} {told.input_units[joint]}, at {joint}."
    methods = (
        "Activations that were not given minimised the sum of their squares, with a reserve of "
        f"1 N·m on each joint counting as one full activation. {note}"
    )
    return Section(notes={"Muscles": note}, methods=methods)
