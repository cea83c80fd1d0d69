"""C3D files, after the format's own specification (c3d.org).

The Python libraries for it each misread or refuse some valid files, without a word in some cases:
other processors' numbers, parameters stored as floats, a missing ANALOG:RATE, and more than 65,535
frames.

A file is made of 512-byte blocks, counted from 1: a header, then parameters, then the frames.
"""

import math
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.errors import FileError
from ..core.files import checked_head
from .limits import MOST_MARKER_MEGABYTES

_BLOCK = 512
_SIGNATURE = 0x50  # the second byte of every file
_MOST_IN_A_WORD = 65_535
# The processor types, which differ in how they store numbers.
_INTEL = 84
_DEC = 85
_MIPS = 86
# The parameter types. The size of each code is the number of bytes in an element.
_TEXT = -1
_BYTE = 1
_INTEGER = 2
_FLOAT = 4


@dataclass(frozen=True, eq=False)
class RawMarkers:
    """Markers as a file holds them.

    Attributes:
        time: (frames,) seconds.
        labels: Each marker's name, which may be empty or repeated.
        points: (frames, labels, 3), with NaN where a marker was not seen.
        unit: The file's own unit of length, as it spells it.
    """

    time: Array
    labels: list[str]
    points: Array
    unit: str


@dataclass
class Parameters:
    """A file's parameters, keyed by GROUP:NAME. Arrays of numbers are flat."""

    texts: dict[str, list[str]] = field(default_factory=dict)
    numbers: dict[str, Array] = field(default_factory=dict)
    #: The dimensions of each, of which the first varies fastest.
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)

    def number(self, key: str, default: float) -> float:
        """Return a parameter's first number, or the default if that is missing or zero."""
        values = self.numbers.get(key, np.zeros(0))
        return float(values[0]) if values.size and values[0] else default

    def count(self, key: str, default: int) -> int:
        """Return a count. One over 32,767 is stored in a signed word, and so reads as negative."""
        value = int(self.number(key, default))
        return value + _MOST_IN_A_WORD + 1 if value < 0 else value

    def labels(self) -> list[str]:
        """Return the markers' names. After 255, the list goes on in LABELS2, LABELS3 and so on."""
        labels = []
        key = "POINT:LABELS"
        part = 1
        while key in self.texts:
            labels += self.texts[key]
            part += 1
            key = f"POINT:LABELS{part}"
        return labels


@dataclass(frozen=True, eq=False)
class Capture:
    """Everything that is read from a C3D file.

    Attributes:
        markers: The points.
        analog: (frames, words): each frame's analog samples as they are stored, with the channels
            of one sample together.
        parameters: What the file says about both.
    """

    markers: RawMarkers
    analog: Array
    parameters: Parameters


@dataclass(frozen=True)
class _Decoder:
    """Reads numbers as one type of processor stores them."""

    processor: int

    def array(self, data: bytes | memoryview, dtype: str) -> Array:
        byte_order = ">" if self.processor == _MIPS else "<"
        return np.frombuffer(data, byte_order + dtype)

    def word(self, data: bytes, offset: int) -> int:
        """Read the unsigned 16-bit word at this byte."""
        return int(self.array(data[offset : offset + 2], "u2")[0])

    def floats(self, data: bytes | memoryview) -> Array:
        if self.processor != _DEC:
            return self.array(data, "f4")
        # DEC's two words come in the other order, and its exponent is biased by two more.
        words = np.frombuffer(data, "<u2").reshape(-1, 2)
        swapped = words[:, ::-1].copy()
        return np.asarray(swapped.view("<f4").ravel() / 4)


@dataclass(frozen=True)
class _Header:
    """The first block. Most of it is repeated in the parameters, which overrule it."""

    point_count: int
    #: In one frame, over all the channels.
    analog_count: int
    first_frame: int
    last_frame: int
    scale: float
    data_block: int
    rate: float


def read_c3d(path: Path) -> RawMarkers:
    """Read only the markers of a C3D file."""
    return read_capture(path).markers


def read_capture(path: Path) -> Capture:
    """Read a C3D file, or refuse one that is damaged or has no markers."""
    checked_head(path, MOST_MARKER_MEGABYTES)
    data = path.read_bytes()
    if len(data) < 2 or data[1] != _SIGNATURE or data[0] == 0:
        raise FileError("this is not a C3D file. Export the capture as C3D or TRC.")
    parameters_start = _block_start(data[0])
    if len(data) < max(parameters_start, _BLOCK) + _BLOCK:
        raise FileError(
            f"the file is truncated: it has only {len(data):,} bytes. Copy or export it again."
        )
    processor = data[parameters_start + 3]
    if processor not in (_INTEL, _DEC, _MIPS):
        raise FileError(
            f"the C3D file is damaged: its processor type is {processor}. Export it again."
        )
    decoder = _Decoder(processor)
    try:
        with np.errstate(invalid="ignore"):
            header = _read_header(data, decoder)
            parameters = _read_parameters(data, decoder, parameters_start + 4, header)
            return _read_frames(data, decoder, header, parameters)
    except FileError:
        raise
    except (IndexError, ValueError, OverflowError, struct.error):
        raise FileError(
            "the C3D file is damaged: its parameters cannot be read. Export it again."
        ) from None


def _block_start(block: int) -> int:
    return (block - 1) * _BLOCK


def _read_header(data: bytes, decoder: _Decoder) -> _Header:
    return _Header(
        point_count=decoder.word(data, 2),
        analog_count=decoder.word(data, 4),
        first_frame=decoder.word(data, 6),
        last_frame=decoder.word(data, 8),
        scale=float(decoder.floats(data[12:16])[0]),
        data_block=decoder.word(data, 16),
        rate=float(decoder.floats(data[20:24])[0]),
    )


def _read_parameters(data: bytes, decoder: _Decoder, offset: int, header: _Header) -> Parameters:
    """Follow the chain of entries that begins at this byte. Each is a group or a parameter."""
    frames_start = _block_start(header.data_block)
    group_names = {}
    # A group may come after its parameters, so those are named only at the end.
    entries = []
    while True:
        name_length, group = struct.unpack_from("bb", data, offset)
        if not name_length or not group:
            break
        link = offset + 2 + abs(name_length)  # a negative length only marks the entry as locked
        name = data[offset + 2 : link].decode("latin-1").upper()
        if group < 0:
            group_names[-group] = name
        else:
            entries.append((group, name, link + 2))
        step = decoder.word(data, link)
        offset = link + step
        # Some writers leave the last entry pointing past the parameters, in place of a zero.
        if not step or link < frames_start <= offset:
            break
    parameters = Parameters()
    for group, name, value_offset in entries:
        key = f"{group_names.get(group)}:{name}"
        _read_value(data, decoder, value_offset, key, parameters)
    return parameters


def _read_value(
    data: bytes, decoder: _Decoder, offset: int, key: str, parameters: Parameters
) -> None:
    """Add to `parameters` the value whose type, shape and elements begin at this byte."""
    kind, rank = struct.unpack_from("bB", data, offset)
    start = offset + 2 + rank
    shape = data[offset + 2 : start]
    body = data[start : start + abs(kind) * math.prod(shape)]
    parameters.shapes[key] = tuple(shape)
    if kind == _TEXT:
        width = max(1, shape[0]) if shape else 1
        pieces = (body[first : first + width] for first in range(0, len(body), width))
        parameters.texts[key] = [piece.decode(errors="replace").strip(" \0") for piece in pieces]
    elif kind == _FLOAT:
        parameters.numbers[key] = decoder.floats(body)
    elif kind in (_BYTE, _INTEGER):
        parameters.numbers[key] = decoder.array(body, f"i{kind}")


def _read_frames(
    data: bytes, decoder: _Decoder, header: _Header, parameters: Parameters
) -> Capture:
    """Read the frames. Each holds x, y, z and a residual for every point, and then analog data."""
    point_count = parameters.count("POINT:USED", header.point_count)
    scale = parameters.number("POINT:SCALE", header.scale)
    rate = parameters.number("POINT:RATE", header.rate)
    labels = parameters.labels()
    if not point_count or not rate > 0:
        raise FileError(
            "the C3D file holds no marker data or no frame rate. Export it again with its markers."
        )
    if not labels:
        raise FileError(
            "the C3D file is damaged, or has no POINT:LABELS. Export it again with its labels."
        )
    holds_floats = scale < 0
    point_words = 4 * point_count
    frame_words = point_words + header.analog_count
    frame_bytes = frame_words * (4 if holds_floats else 2)

    section = _frame_section(header, parameters)
    body = memoryview(data)[section]
    frame_count = _frame_count(header, parameters, body, frame_bytes)
    needed = frame_count * frame_bytes
    if needed > len(body):
        raise FileError(
            f"the file is truncated: its {frame_count:,} frames need {section.start + needed:,} "
            f"bytes, and it has {len(data):,}. Copy or export it again."
        )
    body = body[:needed]
    words = decoder.floats(body) if holds_floats else decoder.array(body, "i2")
    words = words.reshape(frame_count, frame_words)

    stored = words[:, :point_words].reshape(frame_count, point_count, 4)
    points = stored[..., :3].astype(float)
    if not holds_floats:
        points *= scale
    points[stored[..., 3] < 0] = np.nan  # a negative residual marks a point that was not seen
    labels += [""] * point_count
    units = parameters.texts.get("POINT:UNITS") or [""]
    markers = RawMarkers(np.arange(frame_count) / rate, labels[:point_count], points, units[0])
    return Capture(markers, words[:, point_words:], parameters)


def _frame_section(header: _Header, parameters: Parameters) -> slice:
    """Return the bytes that may hold frames: up to the end, or to a section of rotations."""
    start = _block_start(header.data_block or parameters.count("POINT:DATA_START", 1))
    rotations_start = _block_start(parameters.count("ROTATION:DATA_START", 1))
    if parameters.count("ROTATION:USED", 0) and rotations_start > start:
        return slice(start, rotations_start)
    return slice(start, None)


def _frame_count(
    header: _Header, parameters: Parameters, body: memoryview, frame_bytes: int
) -> int:
    """Count the frames. POINT:FRAMES overrules the header, but either holds at most 65,535."""
    in_header = header.last_frame - header.first_frame + 1
    stated = parameters.count("POINT:FRAMES", in_header)
    room = len(body) // frame_bytes
    is_header_full = header.last_frame == _MOST_IN_A_WORD
    header_fits = 0 < in_header <= room and (room - in_header) * frame_bytes < _BLOCK
    if stated > room and header_fits and not is_header_full:
        return in_header  # a cropped file, in which the parameter is the stale one
    if stated < _MOST_IN_A_WORD and room <= _MOST_IN_A_WORD and not is_header_full:
        return stated

    stated = max(stated, _long_frame_count(parameters))
    if stated > _MOST_IN_A_WORD:
        return stated
    # Where nothing states the count, only the zeros that pad the last blocks are not data.
    tail = bytes(body[-2 * _BLOCK :])
    padding = len(tail) - len(tail.rstrip(b"\0"))
    filled = math.ceil((len(body) - padding) / frame_bytes)
    return max(stated, min(room, filled))


def _long_frame_count(parameters: Parameters) -> int:
    """Return the count from the parameters that can hold over 65,535, or zero without them."""
    count = parameters.count("POINT:LONG_FRAMES", 0)
    first = parameters.numbers.get("TRIAL:ACTUAL_START_FIELD", np.zeros(0))
    last = parameters.numbers.get("TRIAL:ACTUAL_END_FIELD", np.zeros(0))
    if first.size == last.size == 2:
        count = max(count, _from_two_words(last) - _from_two_words(first) + 1)
    return count


def _from_two_words(words: Array) -> int:
    low, high = words.astype(np.uint16).tolist()
    return int(low + (high << 16))
