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
#: The first bytes of an Excel workbook, which is a zip archive, and of a Parquet file.
WORKBOOK_START = b"PK\x03\x04"
PARQUET_START = b"PAR1"
LEROBOT_INFO = "meta/info.json"
_BAG_SUFFIXES = (".bag", ".mcap", ".db3")
_ROW_TAG = re.compile(rb"<(?:\w+:)?row[ />]")
_BLOCK_BYTES = 1 << 24


def is_bag(path: Path) -> bool:
    """Tell whether a path is a ROS bag's file or a ROS 2 bag's folder."""
    is_bag_file = path.suffix.lower() in _BAG_SUFFIXES and path.is_file()
    return is_bag_file or (path / "metadata.yaml").is_file()


def lerobot_root(path: Path) -> Path | None:
    """Return the folder of the LeRobot dataset that a path is, or is a file of."""
    folders = path.resolve().parents[:3] if path.suffix.lower() == ".parquet" else [path]
    return next((folder for folder in folders if (folder / LEROBOT_INFO).is_file()), None)


def check_rows(path: Path, count: int) -> None:
    """Refuse a table with too many rows."""
    if count > MOST_ROWS:
        raise FileError(
            f"{path}: the table is over the limit of {MOST_ROWS:,} rows. Split it, or resample it."
        )


def check_motion_size(path: Path) -> bytes:
    """Refuse a table or capture that is over the limits, and return its first bytes.

    The rows of anything but text or a workbook are counted when it is opened.
    """
    if is_bag(path) or (path.is_dir() and lerobot_root(path)):
        return b""
    if path.suffix.lower() in MARKER_SUFFIXES:
        return checked_head(path, MOST_MARKER_MEGABYTES)
    head = checked_head(path, MOST_TABLE_MEGABYTES)
    if head.startswith(WORKBOOK_START):
        _check_workbook(path)
    elif not head.startswith(PARQUET_START) and path.suffix.lower() != ".mat":
        _check_line_count(path)
    return head


def _check_line_count(path: Path) -> None:
    count = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            count += block.count(b"\n") or block.count(b"\r")
            check_rows(path, count)


def _check_workbook(path: Path) -> None:
    """Check an archive's unpacked size, and count a workbook's rows without reading them."""
    # A damaged workbook is reported when it is read.
    with suppress(zipfile.BadZipFile, zlib.error, RuntimeError), zipfile.ZipFile(path) as book:
        megabytes = sum(part.file_size for part in book.infolist()) / 1e6
        if megabytes > MOST_TABLE_MEGABYTES:
            raise FileError(
                f"{path}: unpacked, the file is {megabytes:.0f} MB, over the limit of "
                f"{MOST_TABLE_MEGABYTES} MB. Split it, or remove what is not needed."
            )
        for part in book.infolist() if path.suffix.lower() != ".npz" else ():
            count = 0
            with book.open(part) as file:
                while block := file.read(_BLOCK_BYTES):
                    count += len(_ROW_TAG.findall(block))
                    check_rows(path, count)
