"""Reading users' files, whatever program saved them."""

import codecs
import hashlib
import re
from pathlib import Path

from ._errors import AffineDriftError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def read_bytes(path: Path, most_megabytes: int) -> bytes:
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
        data = path.read_bytes()
    except OSError as error:
        raise AffineDriftError(f"{path}: the file cannot be read ({error.strerror}).") from None
    if not data.strip():
        raise AffineDriftError(f"{path}: the file is empty. Export it again.")
    return data


def read_text(path: Path, most_megabytes: int) -> str:
    """The text of a UTF-8, UTF-16, UTF-32 or Windows file, with "\\n" ending its lines."""
    data = read_bytes(path, most_megabytes)
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except (UnicodeError, LookupError):
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")
    raise AffineDriftError(f"{path}: this is not a text file. Export it as plain text (UTF-8).")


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
