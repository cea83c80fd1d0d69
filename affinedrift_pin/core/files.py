"""ReadOptions users' files, whatever program saved them."""

import hashlib
import os
from pathlib import Path

from charset_normalizer import from_bytes

from .errors import FileError

# Left to choose among every code page, the library misreads Windows files that have only a few
# accents.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]

Location = str | os.PathLike[str]


def user_path(location: Location) -> Path:
    """The path that a user means, with `~` as their home folder."""
    return Path(os.path.expanduser(location))  # noqa: PTH111 (Path.expanduser raises on names such as ~draft)


def checked_head(path: Path, most_megabytes: int) -> bytes:
    """The first bytes of a file that exists, can be read, holds something and is within the limit."""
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
            head = file.read(1 << 20)
    except OSError as error:
        raise FileError(f"{path}: the file cannot be read ({error.strerror}).") from None
    if not head.strip():
        raise FileError(f"{path}: the file is empty. Export it again.")
    return head


def read_text(path: Path, most_megabytes: int) -> str:
    """The text of a UTF or Windows file. Its lines end in "\\n", however they were saved."""
    checked_head(path, most_megabytes)
    # Rows of digits and symbols look like a wrong decoding to the library, so its limit on that is
    # lifted.
    decoded = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=10).best()
    if decoded is None or "\0" in str(decoded):
        raise FileError(f"{path}: this is not a text file. Export it as plain text (UTF-8).")
    return str(decoded).lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def sha256(path: Path) -> str:
    """Of a file or, for a folder such as a ROS 2 bag, of its files' hashes."""
    if path.is_dir():
        return hashlib.sha256(
            "".join(sha256(x) for x in sorted(path.iterdir()) if x.is_file()).encode()
        ).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
