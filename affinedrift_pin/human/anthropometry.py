"""Body segments after de Leva (1996), J. Biomech. 29:1223, scaled to a height and mass."""

from dataclasses import dataclass, replace

import numpy as np

from ..description.bodies import Lump

# Per cent of body mass; centre of mass from the upper landmark, and radii of gyration about the
# sagittal, transverse and longitudinal axes, in per cent of length; length (mm) at the reference
# height.
_SEGMENTS = {
    "male": {
        "head": (6.94, 50.02, 30.3, 31.5, 26.1, 242.9),
        "upper_trunk": (15.96, 29.99, 71.6, 45.4, 65.9, 170.7),
        "middle_trunk": (16.33, 45.02, 48.2, 38.3, 46.8, 215.5),
        "lower_trunk": (11.17, 61.15, 61.5, 55.1, 58.7, 145.7),
        "upper_arm": (2.71, 57.72, 28.5, 26.9, 15.8, 281.7),
        "forearm": (1.62, 45.74, 27.6, 26.5, 12.1, 268.9),
        "hand": (0.61, 79.00, 62.8, 51.3, 40.1, 86.2),
        "thigh": (14.16, 40.95, 32.9, 32.9, 14.9, 422.2),
        "shank": (4.33, 44.59, 25.5, 24.9, 10.3, 434.0),
        "foot": (1.37, 44.15, 25.7, 24.5, 12.4, 258.1),
    },
    "female": {
        "head": (6.68, 48.41, 27.1, 29.5, 26.1, 243.7),
        "upper_trunk": (15.45, 20.77, 74.6, 50.2, 71.8, 142.5),
        "middle_trunk": (14.65, 45.12, 43.3, 35.4, 41.5, 205.3),
        "lower_trunk": (12.47, 49.20, 43.3, 40.2, 44.4, 181.5),
        "upper_arm": (2.55, 57.54, 27.8, 26.0, 14.8, 275.1),
        "forearm": (1.38, 45.59, 26.1, 25.7, 9.4, 264.3),
        "hand": (0.56, 74.74, 53.1, 45.4, 33.5, 78.0),
        "thigh": (14.78, 36.12, 36.9, 36.4, 16.2, 368.5),
        "shank": (4.81, 44.16, 27.1, 26.7, 9.3, 432.3),
        "foot": (1.29, 40.14, 29.9, 27.9, 13.9, 228.3),
    },
}
# The head runs from the vertex to C7, which stands this far (mm) above the hips at the reference
# height.
_C7_HEIGHT = {"male": 603.3, "female": 614.8}
HIP_HEIGHT = 0.53  # of body height
_REFERENCE_HEIGHT = {"male": 1.741, "female": 1.735}


@dataclass(frozen=True)
class Segment:
    mass: float
    length: float
    com_fraction: float
    radii: tuple[float, ...]

    def lump(self, top: float) -> Lump:
        """Standing upright, with its upper landmark at the height `top` in the link."""
        inertia = self.mass * np.diag(np.square(self.length * np.array(self.radii)))
        return Lump(self.mass, np.array([0.0, 0.0, top - self.com_fraction * self.length]), inertia)

    def lying(self, back: float, height: float) -> Lump:
        """Pointing forwards as a foot does, with its first landmark at x = `back`."""
        upright = self.lump(0.0)
        return Lump(
            self.mass, np.array([back - upright.com[2], 0.0, height]), upright.inertia[::-1, ::-1]
        )


@dataclass(frozen=True)
class Body:
    """A person's segments, with the stature (m), mass (kg) and sex that they were scaled for."""

    height: float
    mass: float
    sex: str
    segments: dict[str, Segment]

    def __getitem__(self, name: str) -> Segment:
        return self.segments[name]

    @property
    def size(self) -> float:
        """Against the 1.8 m for which other lengths are given."""
        return self.height / 1.8


def segments(height: float, mass: float, sex: str, lengths: dict[str, float]) -> dict[str, Segment]:
    """`lengths` (m) are measured ones, which replace those scaled from the height."""
    scale = height / _REFERENCE_HEIGHT[sex] / 1000
    found = {
        name: Segment(
            mass * share / 100,
            lengths.get(name, scale * length),
            centre / 100,
            tuple(r / 100 for r in radii),
        )
        for name, (share, centre, *radii, length) in _SEGMENTS[sex].items()
    }
    # The table's palm faces forwards, and the model's faces the thigh, so the hand's first two axes
    # change places.
    sagittal, transverse, longitudinal = found["hand"].radii
    return found | {"hand": replace(found["hand"], radii=(transverse, sagittal, longitudinal))}


def c7_height(height: float, sex: str) -> float:
    """Above the hips (m)."""
    return _C7_HEIGHT[sex] / 1000 * height / _REFERENCE_HEIGHT[sex]
