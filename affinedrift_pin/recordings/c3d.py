"""C3D files, after the format's own specification (c3d.org).

The Python libraries for it each misread or refuse some valid files, without a word in some cases:
other processors' numbers, parameters stored as floats, a missing ANALOG:RATE, and more than 65,535
frames.
"""

import itertools
import math
import struct
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.errors import FileError
from ..core.files import checked_head
from .limits import MOST_MARKER_MEGABYTES

_BLOCK = 512
_INTEL = 84
_DEC = 85
_MIPS = 86
_MOST_IN_A_WORD = 65_535
_TEXT = -1
_BYTE = 1
_INTEGER = 2
_FLOAT = 4


@dataclass(frozen=True, eq=False)
class RawMarkers:
    """`points` is (frames, labels, 3), in the file's own `unit`."""

    time: Array
    labels: list[str]
    points: Array
    unit: str


@dataclass(frozen=True)
class _Numbers:
    """How one kind of processor stores numbers."""

    processor: int

    def integers(self, data: bytes | memoryview, kind: str = "i2") -> Array:
        return np.frombuffer(data, (">" if self.processor == _MIPS else "<") + kind)

    def floats(self, data: bytes | memoryview) -> Array:
        if self.processor != _DEC:
            return self.integers(data, "f4")
        # DEC's two words come in the other order, and its exponent is biased by two more.
        return np.asarray(
            np.frombuffer(data, "<u2").reshape(-1, 2)[:, ::-1].copy().view("<f4").ravel() / 4
        )


@dataclass
class Parameters:
    """By GROUP:NAME."""

    texts: dict[str, list[str]] = field(default_factory=dict)
    numbers: dict[str, Array] = field(default_factory=dict)

    def number(self, key: str, default: float) -> float:
        values = self.numbers.get(key, np.zeros(0))
        return float(values[0]) if values.size and values[0] else default

    def count(self, key: str, default: int) -> int:
        """A count over 32,767 is stored in a signed word, and so reads as negative."""
        value = int(self.number(key, default))
        return value + _MOST_IN_A_WORD + 1 if value < 0 else value

    def labels(self) -> list[str]:
        """After 255 labels the list goes on in LABELS2, LABELS3 and so on."""
        keys = takewhile(
            self.texts.__contains__,
            (f"POINT:LABELS{k if k > 1 else ''}" for k in itertools.count(1)),
        )
        return [label for key in keys for label in self.texts[key]]


@dataclass(frozen=True, eq=False)
class Capture:
    """`analog` is (frames, words): each frame's analog samples as they are stored, with the
    channels together.
    """

    markers: RawMarkers
    analog: Array
    parameters: Parameters


def read_c3d(path: Path) -> RawMarkers:
    return read_capture(path).markers


def read_capture(path: Path) -> Capture:
    checked_head(path, MOST_MARKER_MEGABYTES)
    data = path.read_bytes()
    if len(data) < 2 or data[1] != 0x50 or data[0] == 0:
        raise FileError("this is not a C3D file. Export the capture as C3D or TRC.")
    start = (data[0] - 1) * _BLOCK
    if len(data) < max(start, _BLOCK) + _BLOCK:
        raise FileError(
            f"the file is truncated: it has only {len(data):,} bytes. Copy or export it again."
        )
    if data[start + 3] not in (_INTEL, _DEC, _MIPS):
        raise FileError(
            f"the C3D file is damaged: its processor type is {data[start + 3]}. Export it again."
        )
    numbers = _Numbers(data[start + 3])
    try:
        with np.errstate(invalid="ignore"):
            return _capture(data, numbers, _parameters(data, start + 4, numbers))
    except FileError:
        raise
    except (IndexError, ValueError, OverflowError, struct.error):
        raise FileError(
            "the C3D file is damaged: its parameters cannot be read. Export it again."
        ) from None


def _parameters(data: bytes, at: int, numbers: _Numbers) -> Parameters:
    groups: dict[int, str] = {}
    entries = []
    while True:
        length, group = struct.unpack_from("bb", data, at)
        if not length or not group:
            break
        link = at + 2 + abs(length)  # a negative length only marks the entry as locked
        name = data[at + 2 : link].decode("latin-1").upper()
        if group < 0:
            groups[-group] = name
        else:
            entries.append((group, name, link + 2))
        step = int(numbers.integers(data[link : link + 2], "u2")[0])
        # Some writers leave the last entry pointing past the parameters, in place of a zero.
        if not step or (at := link + step) >= (_data_block(data, numbers) - 1) * _BLOCK > link:
            break
    found = Parameters()
    for group, name, at in entries:
        kind, rank = struct.unpack_from("bB", data, at)
        shape = list(data[at + 2 : at + 2 + rank])
        key = f"{groups.get(group)}:{name}"
        body = data[at + 2 + rank : at + 2 + rank + abs(kind) * math.prod(shape)]
        if kind == _TEXT:
            width = max(1, shape[0] if shape else 1)
            found.texts[key] = [
                body[k : k + width].decode(errors="replace").strip(" \0")
                for k in range(0, len(body), width)
            ]
        elif kind in (_BYTE, _INTEGER, _FLOAT):
            found.numbers[key] = (
                numbers.floats(body) if kind == _FLOAT else numbers.integers(body, f"i{kind}")
            )
    return found


def _data_block(data: bytes, numbers: _Numbers) -> int:
    return int(numbers.integers(data[16:18], "u2")[0])


def _capture(data: bytes, numbers: _Numbers, parameters: Parameters) -> Capture:
    in_header, analog, first, last = numbers.integers(data[2:10], "u2").tolist()
    count = parameters.count("POINT:USED", in_header)
    scale = parameters.number("POINT:SCALE", float(numbers.floats(data[12:16])[0]))
    rate = parameters.number("POINT:RATE", float(numbers.floats(data[20:24])[0]))
    if not count or not rate > 0:
        raise FileError(
            "the C3D file holds no marker data or no frame rate. Export it again with its markers."
        )
    if not parameters.labels():
        raise FileError(
            "the C3D file is damaged, or has no POINT:LABELS. Export it again with its labels."
        )
    # A negative scale means that the data are floats. The header counts all the analog samples in a
    # frame.
    width = 4 * count + analog
    size = 4 if scale < 0 else 2
    start = ((_data_block(data, numbers) or parameters.count("POINT:DATA_START", 1)) - 1) * _BLOCK
    rotations = (parameters.count("ROTATION:DATA_START", 1) - 1) * _BLOCK
    body = memoryview(data)[
        start : rotations if parameters.count("ROTATION:USED", 0) and rotations > start else None
    ]
    frames = _frame_count(parameters, last - first + 1, last, body, width * size)
    if frames * width * size > len(body):
        raise FileError(
            f"the file is truncated: its {frames:,} frames need {start + frames * width * size:,} "
            f"bytes, and it has {len(data):,}. Copy or export it again."
        )
    body = body[: frames * width * size]
    words = (numbers.floats(body) if scale < 0 else numbers.integers(body)).reshape(frames, width)
    stored = words[:, : 4 * count].reshape(frames, count, 4)
    points = stored[..., :3].astype(float) * (1.0 if scale < 0 else scale)
    points[stored[..., 3] < 0] = np.nan  # a negative residual marks a point that was not seen
    labels = (parameters.labels() + [""] * count)[:count]
    markers = RawMarkers(
        np.arange(frames) / rate,
        labels,
        points,
        "".join(parameters.texts.get("POINT:UNITS", [])[:1]),
    )
    return Capture(markers, words[:, 4 * count :], parameters)


def _frame_count(
    parameters: Parameters, in_header: int, last: int, body: memoryview, frame_size: int
) -> int:
    """POINT:FRAMES overrules the header.

    Either holds at most 65,535, so a longer capture is counted another way.
    """
    frames = parameters.count("POINT:FRAMES", in_header)
    room = len(body) // frame_size
    if (
        frames > room >= in_header > 0
        and last < _MOST_IN_A_WORD
        and (room - in_header) * frame_size < _BLOCK
    ):
        return in_header  # a cropped file, in which the parameter is the stale one
    if max(frames, last) < _MOST_IN_A_WORD and room <= _MOST_IN_A_WORD:
        return frames
    ends = [
        parameters.numbers.get(f"TRIAL:ACTUAL_{end}_FIELD", np.zeros(0)) for end in ("START", "END")
    ]
    if all(end.size == 2 for end in ends):
        first, final = (int(end.astype(np.uint16) @ [1, _MOST_IN_A_WORD + 1]) for end in ends)
        frames = max(frames, final - first + 1)
    frames = max(frames, parameters.count("POINT:LONG_FRAMES", 0))
    # Where nothing states the count, only the zeros that pad the last blocks are not data.
    filled = len(bytes(body[-2 * _BLOCK :]).rstrip(b"\0")) + max(0, len(body) - 2 * _BLOCK)
    return frames if frames > _MOST_IN_A_WORD else max(frames, min(room, -(-filled // frame_size)))
