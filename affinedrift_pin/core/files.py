"""Read users' files, whatever program saved them."""

import hashlib
import os
from pathlib import Path

from charset_normalizer import from_bytes

from .errors import FileError

# Left to choose among every code page, charset_normalizer misreads Windows files that have only a
# few accents.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# Rows of digits and symbols look like a wrong decoding to it, so its limit on that is lifted.
_ANY_DISORDER = 10
_BYTE_ORDER_MARK = "\ufeff"
_DOS_END_OF_FILE = "\x1a"
_HEAD_BYTES = 1 << 20

Location = str | os.PathLike[str]


def user_path(location: Location) -> Path:
    """Return the path that a user means, with `~` as their home folder."""
    # Path.expanduser raises on names such as ~draft.
    return Path(os.path.expanduser(location))  # noqa: PTH111


# A dataset's videos and pictures are large, and never read.
_PICTURES = (".mp4", ".png", ".jpg")


def checked_head(path: Path, most_megabytes: int) -> bytes:
    """Return a file's first MiB. Refuse one that is missing, unreadable, empty or too large."""
    try:
        if not path.exists():
            raise FileError(f"{path}: there is no such file. Check the path.")
        if not path.is_file():
            raise FileError(f"{path}: this is a folder or a device. Name a file.")
        size = path.stat().st_size
        if size > most_megabytes * 1e6:
            raise FileError(
                f"{path}: the file is {size / 1e6:.1f} MB, over the limit of {most_megabytes} MB. "
                "Split it, or remove what is not needed."
            )
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        raise FileError(f"{path}: the file cannot be read ({error.strerror}).") from None
    if not head.strip():
        raise FileError(f"{path}: the file is empty. Export it again.")
    return head


def read_text(path: Path, most_megabytes: int) -> str:
    """Return the text of a UTF or Windows file, with Unix line endings."""
    checked_head(path, most_megabytes)
    guesses = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=_ANY_DISORDER)
    decoded = guesses.best()
    if decoded is None or "\0" in str(decoded):
        raise FileError(f"{path}: this is not a text file. Export it as plain text (UTF-8).")
    text = str(decoded).lstrip(_BYTE_ORDER_MARK).rstrip(_DOS_END_OF_FILE)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def sha256(path: Path) -> str:
    """Return the hash of a file or, for a folder such as a ROS 2 bag, of its files' hashes."""
    if path.is_dir():
        members = [member for member in sorted(path.rglob("*")) if member.is_file()]
        hashes = [sha256(member) for member in members if member.suffix not in _PICTURES]
        return hashlib.sha256("".join(hashes).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
