"""What the reader of a marker file gives."""

from dataclasses import dataclass

from ..._arrays import Array


@dataclass(frozen=True, eq=False)
class RawMarkers:
    """`points` is (frames, labels, 3), in the file's own `unit`."""

    time: Array
    labels: list[str]
    points: Array
    unit: str
