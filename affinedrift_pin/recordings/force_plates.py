"""Force plates in a C3D file, after the format's own specification (c3d.org)."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..core.arrays import Array, cross, norm, unit
from ..core.errors import FileError
from .c3d import Capture, Parameters, read_capture
from .headers import LENGTH_UNITS

# The types of plate. They give a force with its point, a force with its moment, the readings of
# Kistler's four sensors, and a force with its moment that need a calibration matrix.
_WITH_POINT, _PLAIN, _KISTLER, _WITH_MATRIX = 1, 2, 3, 4
#: N. An empty plate's offset and noise stay below this.
LEAST_PEAK = 60.0
# N. Frames that the file names as empty are believed up to this. Many programs name the first ten
# whether or not someone stands there.
_LARGEST_STATED_BASELINE = 150.0
# s. A mean over this long has little noise or mains hum left in it.
_BLOCK = 0.05
# N. An empty plate's means agree this closely, for three blocks or more. A foot's do not.
_STEADY = 2.0
_FEWEST_STEADY_BLOCKS = 3


@dataclass(frozen=True, eq=False)
class Plate:
    """What a force plate applies to the subject, in the laboratory's axes.

    Attributes:
        time: (N,) seconds from the capture's first frame.
        force: (N, 3) newtons.
        moment: (N, 3) N·m, about `middle`.
        corners: (4, 3) metres.
        normal: (3,): the unit normal of its surface, which may point to either side.
        baseline: (6,): the empty plate's force and moment, which have been taken off.
    """

    time: Array
    force: Array
    moment: Array
    corners: Array
    normal: Array
    baseline: Array

    @property
    def middle(self) -> Array:
        return np.asarray(self.corners.mean(axis=0))

    @property
    def pressing(self) -> Array:
        """The force (N,) along the normal, positive where it is largest."""
        along = self.force @ self.normal
        return np.asarray(along * np.sign(along[np.abs(along).argmax()]))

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
        plates = [_plate(capture.parameters, k, time, signals, to_metres) for k in range(count)]
        return [_zeroed(plate, _stated_empty(capture, time)) for plate in plates]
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


def _own(parameters: Parameters, name: str, index: int, rank: int) -> Array:
    """Return one plate's part, which has `rank` dimensions, of a parameter of all the plates.

    The arrays may have room for more plates than are used.
    """
    key = f"FORCE_PLATFORM:{name}"
    shape = parameters.shapes[key][:rank]
    size = math.prod(shape)
    values = parameters.numbers[key][index * size : (index + 1) * size]
    return values.astype(float).reshape(shape[::-1])


def _plate(
    parameters: Parameters, index: int, time: Array, signals: Array, to_metres: float
) -> Plate:
    """Work out one plate's load from the analog signals (N, channels)."""
    corners = to_metres * _own(parameters, "CORNERS", index, 2)
    origin = to_metres * _own(parameters, "ORIGIN", index, 1)
    kind = int(_own(parameters, "TYPE", index, 0))
    channels = _own(parameters, "CHANNEL", index, 1)[: 8 if kind == _KISTLER else 6].astype(int) - 1
    readings = signals[:, channels]
    units = parameters.texts.get("ANALOG:UNITS", [])
    last_unit = re.sub(r"\W", "", "".join(units[channels[5] : channels[5] + 1])).lower()
    to_newton_metres = 1.0 if last_unit == "nm" else to_metres

    # ORIGIN leads from the sensor up to the surface, and the plate's z points down. Many programs
    # store its opposite.
    to_surface = -origin if origin[2] > 0 else origin
    if kind == _WITH_POINT:
        force = readings[:, :3]
        point = to_metres * np.nan_to_num(readings[:, 3:]) * (1, 1, 0)
        moment = cross(point, force) + to_newton_metres * np.nan_to_num(readings[:, 3:]) * (0, 0, 1)
    elif kind == _KISTLER:
        # Here only the third number is an offset. The others are the sensors' spacings.
        force, moment = _from_four_sensors(readings, *np.abs(origin[:2]))
        moment += cross(force, to_surface * (0, 0, 1))
    elif kind in (_PLAIN, _WITH_MATRIX):
        if kind == _WITH_MATRIX:
            readings = readings @ _own(parameters, "CAL_MATRIX", index, 2)[:6, :6]
        force, moment = np.hsplit(readings, 2)
        size = float(norm(corners[0] - corners[2]))
        moment = _moment_unit(force, moment, to_newton_metres, size) * moment
        moment += cross(force, to_surface)
    else:
        raise FileError(
            f"plate {index + 1} is of type {kind}, and only types 1 to 4 are read. Export the "
            "loads as a table."
        )

    across = unit(corners[0] - corners[1])
    normal = unit(cross(across, corners[0] - corners[3]))
    axes = np.array([across, cross(normal, across), normal])
    return Plate(time, force @ axes, moment @ axes, corners, normal, np.zeros(6))


def _from_four_sensors(readings: Array, a: float, b: float) -> tuple[Array, Array]:
    """Return the force and the moment (N, 3) of sensors that stand at (±a, ±b) metres."""
    x12, x34, y14, y23, z1, z2, z3, z4 = readings.T
    force = [x12 + x34, y14 + y23, z1 + z2 + z3 + z4]
    moment = [
        b * (z1 + z2 - z3 - z4),
        a * (z2 + z3 - z1 - z4),
        b * (x34 - x12) + a * (y14 - y23),
    ]
    return np.column_stack(force), np.column_stack(moment)


def _moment_unit(force: Array, moment: Array, stated: float, size: float) -> float:
    """Return the size of the moments' unit in N·m, for a plate whose diagonal is `size` (m).

    Some programs label N·mm as N·m. That would put the pressure far off the plate.
    """
    is_loaded = np.abs(force[:, 2]) > LEAST_PEAK
    if not is_loaded.any():
        return stated
    lever = norm(moment[is_loaded, :2]).sum() / np.abs(force[is_loaded, 2]).sum()
    return stated if stated * lever < 2 * size else 1e-3


def _stated_empty(capture: Capture, time: Array) -> Array:
    """Mark the samples (N,) of the frames that FORCE_PLATFORM:ZERO names, which count from 1."""
    stated = capture.parameters.numbers.get("FORCE_PLATFORM:ZERO", np.zeros(0))
    first, last = stated if len(stated) == 2 else (0, 0)
    frames = 1 + np.arange(len(time)) * len(capture.markers.time) // len(time)
    return np.asarray((frames >= first) & (frames <= last))


def _zeroed(plate: Plate, is_stated_empty: Array) -> Plate:
    """Take off what the plate reads when it is empty, if it ever plainly is."""
    wrench = np.hstack([plate.force, plate.moment])
    width = min(max(1, round(_BLOCK / (plate.time[1] - plate.time[0]))), len(wrench))
    blocks = wrench[: len(wrench) // width * width].reshape(-1, width, 6).mean(axis=1)
    # An empty plate is pressed less than at any other time.
    inwards = plate.normal * np.sign(plate.pressing @ (plate.force @ plate.normal))
    least = np.quantile(blocks[:, :3] @ inwards, 0.05)

    def is_lightest(wrenches: Array) -> Array:
        return np.asarray(wrenches[..., :3] @ inwards < least + 5 * _STEADY)

    baseline = np.zeros(6)
    light = blocks[is_lightest(blocks) & (norm(blocks[:, :3]) < LEAST_PEAK)]
    if len(light):
        steady = light[norm(light[:, :3] - np.median(light[:, :3], axis=0)) < _STEADY]
        if len(steady) >= _FEWEST_STEADY_BLOCKS:
            baseline = steady.mean(axis=0)
    if not baseline.any() and is_stated_empty.any():
        stated = wrench[is_stated_empty].mean(axis=0)
        if is_lightest(stated) and norm(stated[:3]) < _LARGEST_STATED_BASELINE:
            baseline = stated
    force, moment = np.hsplit(wrench - baseline, 2)
    return replace(plate, force=force, moment=moment, baseline=baseline)
