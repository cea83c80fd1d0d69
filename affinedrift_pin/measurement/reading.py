"""The choices that turn a measurement into a motion."""

from dataclasses import dataclass

from ..affine.choices import Allocation


@dataclass(frozen=True)
class Reading:
    """Each field is the keyword of `read_motion` or `fit_markers` that has its name."""

    lowpass: float | None = None
    allocation: Allocation | None = None
    length_unit: str | None = None
    subject: str | None = None
    up: str | None = None
