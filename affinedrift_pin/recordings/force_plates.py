"""Force plates in a C3D file, after the format's own specification (c3d.org)."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.arrays import Array, cross, unit
from ..core.errors import FileError
from .c3d import Capture, read_capture
from .headers import LENGTH_UNITS

# These give three forces and three moments. The second needs its calibration matrix first.
_PLAIN = 2
_WITH_MATRIX = 4


@dataclass(frozen=True, eq=False)
class Plate:
    """What it applies to the subject, in the laboratory's axes and SI units."""

    time: Array
    force: Array  # (N, 3)
    #: (N, 3), about `middle`, which is the middle of its surface.
    moment: Array
    middle: Array
    #: Of its surface, to either side.
    normal: Array

    def centre_of_pressure(self, rows: Array) -> tuple[Array, Array]:
        """The point and the free moment, each (rows, 3). Near zero force they mean nothing."""
        force = self.force[rows]
        moment = self.moment[rows]
        offset = cross(self.normal, moment) / (force @ self.normal)[:, None]
        return self.middle + offset, moment - cross(offset, force)


def plate_count(capture: Capture) -> int:
    return capture.parameters.count("FORCE_PLATFORM:USED", 0) if capture.analog.size else 0


def read_plates(path: Path) -> list[Plate]:
    capture = read_capture(path)
    if not (count := plate_count(capture)):
        raise FileError("this capture has no force plates. Export it again with its analog data.")
    metre = LENGTH_UNITS.get(capture.markers.unit.strip().lower().removesuffix("s"))
    if metre is None:
        raise FileError(
            f"the length unit is '{capture.markers.unit}', so the plates cannot be placed. Export "
            "it again."
        )
    try:
        time, readings = _readings(capture)
        return [_plate(capture, k, time, readings, metre) for k in range(count)]
    except FileError:
        raise
    except (KeyError, IndexError, ValueError, ZeroDivisionError):
        raise FileError(
            "its ANALOG or FORCE_PLATFORM parameters are incomplete. Export it again."
        ) from None


def _readings(capture: Capture) -> tuple[Array, Array]:
    """The times (s), and each channel (N, channels) in its own unit."""
    parameters = capture.parameters
    frames = capture.markers.time
    used = parameters.count("ANALOG:USED", 0)
    stored = capture.analog.reshape(-1, used)
    offsets = parameters.numbers["ANALOG:OFFSET"][:used]
    if parameters.texts.get("ANALOG:FORMAT") == ["UNSIGNED"]:
        stored, offsets = (
            x.astype(np.uint16) if x.dtype.kind == "i" else x for x in (stored, offsets)
        )
    scales = parameters.numbers["ANALOG:SCALE"][:used].astype(float) * parameters.number(
        "ANALOG:GEN_SCALE", 1.0
    )
    step = (frames[1] - frames[0]) * len(frames) / len(stored)
    return step * np.arange(len(stored)), (stored.astype(float) - offsets) * scales


def _plate(capture: Capture, k: int, time: Array, readings: Array, metre: float) -> Plate:
    count = plate_count(capture)

    def own(name: str) -> Array:
        return np.asarray(
            capture.parameters.numbers[f"FORCE_PLATFORM:{name}"].astype(float).reshape(count, -1)[k]
        )

    if (kind := int(own("TYPE")[0])) not in (_PLAIN, _WITH_MATRIX):
        raise FileError(
            f"plate {k + 1} is of type {kind}, and only types 2 and 4 are read. Export the loads "
            "as a table."
        )
    channels = own("CHANNEL")[:6].astype(int) - 1
    wrench = readings[:, channels]
    if kind == _WITH_MATRIX:
        wrench = wrench @ own("CAL_MATRIX").reshape(6, 6)
    units = capture.parameters.texts.get("ANALOG:UNITS", [])[channels[3] : channels[3] + 1]
    in_metres = [re.sub(r"\W", "", text).lower() for text in units] == ["nm"]
    force = wrench[:, :3]
    moment = wrench[:, 3:] * (1.0 if in_metres else metre)
    # ORIGIN leads from the sensor up to the surface, and the plate's z points down. Many programs
    # store its opposite.
    to_surface = metre * own("ORIGIN") * (-1 if own("ORIGIN")[2] > 0 else 1)
    corners = metre * own("CORNERS").reshape(4, 3)
    across = unit(corners[0] - corners[1])
    normal = unit(cross(across, corners[0] - corners[3]))
    axes = np.array([across, cross(normal, across), normal])
    return Plate(
        time, force @ axes, (moment + cross(force, to_surface)) @ axes, corners.mean(axis=0), normal
    )
