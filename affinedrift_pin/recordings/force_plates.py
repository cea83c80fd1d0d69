"""Force plates in a C3D file, after the format's own specification (c3d.org)."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.arrays import Array, cross, unit
from ..core.errors import FileError
from .c3d import Capture, read_capture
from .headers import LENGTH_UNITS

# The types of plate that give three forces and three moments. The second needs its calibration
# matrix first.
_PLAIN = 2
_WITH_MATRIX = 4


@dataclass(frozen=True, eq=False)
class Plate:
    """What a force plate applies to the subject, in the laboratory's axes.

    Attributes:
        time: (N,) seconds from the capture's first frame.
        force: (N, 3) newtons.
        moment: (N, 3) N·m, about `middle`.
        middle: (3,) metres: the middle of its surface.
        normal: (3,): the unit normal of its surface, which may point to either side.
    """

    time: Array
    force: Array
    moment: Array
    middle: Array
    normal: Array

    def centre_of_pressure(self, rows: Array) -> tuple[Array, Array]:
        """Return the point and the free moment, each (rows, 3). Near zero force they are noise."""
        force = self.force[rows]
        moment = self.moment[rows]
        normal_force = force @ self.normal
        offset = cross(self.normal, moment) / normal_force[:, None]
        return self.middle + offset, moment - cross(offset, force)


def plate_count(capture: Capture) -> int:
    """Count a capture's plates. Without analog data it has none."""
    return capture.parameters.count("FORCE_PLATFORM:USED", 0) if capture.analog.size else 0


def read_plates(path: Path) -> list[Plate]:
    """Read every force plate in a C3D file, at the analog rate."""
    capture = read_capture(path)
    count = plate_count(capture)
    if not count:
        raise FileError("this capture has no force plates. Export it again with its analog data.")
    length_unit = capture.markers.unit
    to_metres = LENGTH_UNITS.get(length_unit.strip().lower().removesuffix("s"))
    if to_metres is None:
        raise FileError(
            f"the length unit is '{length_unit}', so the plates cannot be placed. Export it again."
        )
    try:
        time, signals = _analog_signals(capture)
        return [_plate(capture, index, time, signals, to_metres) for index in range(count)]
    except FileError:
        raise
    except (KeyError, IndexError, ValueError, ZeroDivisionError):
        raise FileError(
            "its ANALOG or FORCE_PLATFORM parameters are incomplete. Export it again."
        ) from None


def _analog_signals(capture: Capture) -> tuple[Array, Array]:
    """Return the times (N,) in seconds, and the signals (N, channels), each in its own unit."""
    parameters = capture.parameters
    channel_count = parameters.count("ANALOG:USED", 0)
    stored = capture.analog.reshape(-1, channel_count)
    offsets = parameters.numbers["ANALOG:OFFSET"][:channel_count]
    if parameters.texts.get("ANALOG:FORMAT") == ["UNSIGNED"]:
        stored = _as_unsigned(stored)
        offsets = _as_unsigned(offsets)
    scales = parameters.numbers["ANALOG:SCALE"][:channel_count].astype(float)
    scales *= parameters.number("ANALOG:GEN_SCALE", 1.0)
    signals = (stored.astype(float) - offsets) * scales

    frame_time = capture.markers.time
    step = (frame_time[1] - frame_time[0]) * len(frame_time) / len(stored)
    return step * np.arange(len(stored)), signals


def _as_unsigned(words: Array) -> Array:
    return words.astype(np.uint16) if words.dtype.kind == "i" else words


def _plate(capture: Capture, index: int, time: Array, signals: Array, to_metres: float) -> Plate:
    """Work out one plate's load from the analog signals (N, channels)."""
    parameters = capture.parameters

    def parameter(name: str) -> Array:
        of_all_plates = parameters.numbers[f"FORCE_PLATFORM:{name}"].astype(float)
        return np.asarray(of_all_plates.reshape(plate_count(capture), -1)[index])

    kind = int(parameter("TYPE")[0])
    if kind not in (_PLAIN, _WITH_MATRIX):
        raise FileError(
            f"plate {index + 1} is of type {kind}, and only types 2 and 4 are read. Export the "
            "loads as a table."
        )
    channels = parameter("CHANNEL")[:6].astype(int) - 1
    wrench = signals[:, channels]
    if kind == _WITH_MATRIX:
        wrench = wrench @ parameter("CAL_MATRIX").reshape(6, 6)
    force = wrench[:, :3]
    moment = wrench[:, 3:]
    units = parameters.texts.get("ANALOG:UNITS", [])
    moment_unit = "".join(units[channels[3] : channels[3] + 1])
    if re.sub(r"\W", "", moment_unit).lower() != "nm":
        moment = moment * to_metres

    # ORIGIN leads from the sensor up to the surface, and the plate's z points down. Many programs
    # store its opposite.
    to_surface = to_metres * parameter("ORIGIN")
    if to_surface[2] > 0:
        to_surface = -to_surface
    moment = moment + cross(force, to_surface)

    corners = to_metres * parameter("CORNERS").reshape(4, 3)
    across = unit(corners[0] - corners[1])
    normal = unit(cross(across, corners[0] - corners[3]))
    axes = np.array([across, cross(normal, across), normal])
    return Plate(time, force @ axes, moment @ axes, corners.mean(axis=0), normal)
