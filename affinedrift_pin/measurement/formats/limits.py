"""How large a motion file may be. This module is light, so that a refusal needs no heavy import."""

from pathlib import Path

from ..._errors import FileError
from ..._files import checked_head

MARKER_SUFFIXES = (".c3d", ".trc")
MOST_MARKER_MEGABYTES = 500
MOST_TABLE_MEGABYTES = 1000
MOST_ROWS = 2_000_000


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or (path.suffix.lower() in (".bag", ".mcap", ".db3") and path.is_file())


def check_rows(path: Path, count: int) -> None:
    if count > MOST_ROWS:
        raise FileError(f"{path}: the table is over the limit of {MOST_ROWS:,} rows. Split it, or resample it.")


def check_motion_size(path: Path) -> bytes:
    """The first bytes of a table or capture that is within the limits."""
    if is_bag(path):
        return b""  # it is read a message at a time, and its rows are counted then
    if path.suffix.lower() in MARKER_SUFFIXES:
        return checked_head(path, MOST_MARKER_MEGABYTES)
    head, count = checked_head(path, MOST_TABLE_MEGABYTES), 0
    with path.open("rb") as file:
        while not head.startswith((b"PAR1", b"PK\x03\x04")) and (block := file.read(1 << 24)):
            count += block.count(b"\n") or block.count(b"\r")
            check_rows(path, count)
    return head
