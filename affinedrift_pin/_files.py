"""Reading users' files, whatever program saved them."""

import codecs
import hashlib
import re
from pathlib import Path
from typing import TextIO

from ._errors import AffineDriftError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def checked_head(path: Path, most_megabytes: int) -> bytes:
    """The first bytes of a file that exists, can be read, holds something and is within the limit."""
    try:
        if not path.exists():
            raise AffineDriftError(f"{path}: there is no such file. Check the path.")
        if not path.is_file():
            raise AffineDriftError(f"{path}: this is a folder or a device. Name a file.")
        size = path.stat().st_size
        if size > most_megabytes * 1e6:
            raise AffineDriftError(
                f"{path}: the file is {size / 1e6:.1f} MB, over the limit of {most_megabytes} MB. "
                "Split it, or remove what is not needed."
            )
        with path.open("rb") as file:
            head = file.read(1 << 20)
    except OSError as error:
        raise AffineDriftError(f"{path}: the file cannot be read ({error.strerror}).") from None
    if not head.strip():
        raise AffineDriftError(f"{path}: the file is empty. Export it again.")
    return head


def open_text(path: Path, most_megabytes: int) -> TextIO:
    """Open a UTF-8, UTF-16, UTF-32 or Windows file. Its lines end in "\\n", however they were saved."""
    head = checked_head(path, most_megabytes)
    for encoding in _likely_encodings(head):
        try:
            if "\0" not in codecs.getincrementaldecoder(encoding)().decode(head):
                return path.open(encoding=encoding, errors="replace")
        except (UnicodeError, LookupError):
            continue
    kind = "a spreadsheet or an archive" if head.startswith((b"PK", b"\xd0\xcf", b"\x1f\x8b")) else "not a text file"
    raise AffineDriftError(f"{path}: this is {kind}. Export it as plain text (UTF-8).")


def read_text(path: Path, most_megabytes: int) -> str:
    with open_text(path, most_megabytes) as file:
        return file.read().lstrip("\ufeff").rstrip("\x1a")


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return [encoding]
    head = data[:400]
    if head[1::2].count(0) > 0.4 * len(head):
        return ["utf-16-le"]
    if head[0::2].count(0) > 0.4 * len(head):
        return ["utf-16-be"]
    declared = re.match(rb"\s*<\?xml[^>]*encoding=[\"'](?!(?i:utf))([\w-]+)", head)
    return ["utf-8", *([declared[1].decode()] if declared else []), "cp1252", "latin-1"]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
