"""How large a motion file may be. This module is light, so that a refusal needs no heavy import."""

import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from ..core.errors import FileError
from ..core.files import checked_head

MARKER_SUFFIXES = (".c3d", ".trc")
MOST_MARKER_MEGABYTES = 500
MOST_TABLE_MEGABYTES = 1000
MOST_ROWS = 2_000_000
WORKBOOK_START = b"PK\x03\x04"
_ROW_TAG = re.compile(rb"<(?:\w+:)?row[ />]")


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or (
        path.suffix.lower() in (".bag", ".mcap", ".db3") and path.is_file()
    )


def check_rows(path: Path, count: int) -> None:
    if count > MOST_ROWS:
        raise FileError(
            f"{path}: the table is over the limit of {MOST_ROWS:,} rows. Split it, or resample it."
        )


def check_motion_size(path: Path) -> bytes:
    """The first bytes of a table or capture that is within the limits."""
    if is_bag(path):
        return b""  # it is read a message at a time, and its rows are counted then
    if path.suffix.lower() in MARKER_SUFFIXES:
        return checked_head(path, MOST_MARKER_MEGABYTES)
    head = checked_head(path, MOST_TABLE_MEGABYTES)
    count = 0
    if head.startswith(WORKBOOK_START):
        _check_workbook(path)
        return head
    with path.open("rb") as file:
        while not head.startswith(b"PAR1") and (block := file.read(1 << 24)):
            count += block.count(b"\n") or block.count(b"\r")
            check_rows(path, count)
    return head


def _check_workbook(path: Path) -> None:
    """A workbook is compressed, so its own size says nothing.

    Counting rows is far quicker than reading them.
    """
    # Whoever reads a damaged one says so.
    with suppress(zipfile.BadZipFile, zlib.error, RuntimeError), zipfile.ZipFile(path) as book:
        megabytes = sum(part.file_size for part in book.infolist()) / 1e6
        if megabytes > MOST_TABLE_MEGABYTES:
            raise FileError(
                f"{path}: unpacked, the workbook is {megabytes:.0f} MB, over the limit of "
                f"{MOST_TABLE_MEGABYTES} MB. Split it, or remove what is not needed."
            )
        for part in book.infolist():
            count = 0
            with book.open(part) as file:
                while block := file.read(1 << 24):
                    count += len(_ROW_TAG.findall(block))
                    check_rows(path, count)
