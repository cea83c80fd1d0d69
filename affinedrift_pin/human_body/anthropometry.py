"""Body segments after de Leva (1996), J. Biomech. 29:1223, scaled to a height and mass."""

from dataclasses import dataclass, replace

import numpy as np

from ..description.bodies import Lump

HIP_HEIGHT = 0.53  # of stature
NOMINAL_HEIGHT = 1.8  # m: the stature for which shapes and marker places are given

_REFERENCE_HEIGHT = {"male": 1.741, "female": 1.735}  # m
# The head runs from the vertex to C7, which is this far (mm) above the hips at that height.
_C7_HEIGHT = {"male": 603.3, "female": 614.8}
# The columns are:
#   mass, in per cent of the body's;
#   centre of mass from the upper landmark, in per cent of the length;
#   radii of gyration about the sagittal, transverse and longitudinal axes, likewise;
#   length (mm) at the reference height.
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


@dataclass(frozen=True)
class Segment:
    """One segment's mass (kg) and length (m), and how that mass is spread."""

    mass: float
    length: float
    #: The centre of mass from the upper landmark, as a fraction of the length.
    com_fraction: float
    #: The radii of gyration about the link's x, y and z, as fractions of the length.
    radii: tuple[float, ...]

    def upright(self, top: float = 0.0) -> Lump:
        """Return the segment upright, with its upper landmark at z = `top` in the link."""
        com = np.array([0.0, 0.0, top - self.com_fraction * self.length])
        radii = self.length * np.array(self.radii)
        return Lump(self.mass, com, self.mass * np.diag(radii**2))

    def lying(self, back: float, height: float) -> Lump:
        """Return the segment pointing forwards like a foot, from x = `back` at z = `height`."""
        upright = self.upright()
        com = np.array([back - upright.com[2], 0.0, height])
        return Lump(self.mass, com, upright.inertia[::-1, ::-1])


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
    def scale(self) -> float:
        """The stature over `NOMINAL_HEIGHT`."""
        return self.height / NOMINAL_HEIGHT

    @property
    def c7_height(self) -> float:
        """The height (m) of the base of the neck above the hips."""
        return _C7_HEIGHT[self.sex] / 1000 * self.height / _REFERENCE_HEIGHT[self.sex]


def segments(height: float, mass: float, sex: str, lengths: dict[str, float]) -> dict[str, Segment]:
    """Scale de Leva's table to a stature (m) and a mass (kg).

    `lengths` (m) are measured ones, by segment. They replace those scaled from the stature.
    """
    scale = height / _REFERENCE_HEIGHT[sex] / 1000
    scaled = {
        name: Segment(
            mass=mass * share / 100,
            length=lengths.get(name, scale * length),
            com_fraction=centre / 100,
            radii=tuple(radius / 100 for radius in radii),
        )
        for name, (share, centre, *radii, length) in _SEGMENTS[sex].items()
    }
    # The table's palm faces forwards and the model's faces the thigh, so two axes change places.
    sagittal, transverse, longitudinal = scaled["hand"].radii
    scaled["hand"] = replace(scaled["hand"], radii=(transverse, sagittal, longitudinal))
    return scaled
