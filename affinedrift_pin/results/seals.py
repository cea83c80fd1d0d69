"""Pages and pictures end with their own hash, which shows whether anyone has edited them."""

import hashlib
import os
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

from .._errors import FileError
from .folder import TOOL, write_whole, writing

_PNG, _PNG_END = b"\x89PNG", 12  # the last chunk's length in bytes


def sealed(content: bytes) -> bytes:
    """`content` is a PNG, or HTML or SVG text."""
    seal = f"{TOOL} {hashlib.sha256(content).hexdigest()}".encode()
    if not content.startswith(_PNG):
        return content + b"<!-- " + seal + b" -->\n"
    chunk = b"tEXtSeal\0" + seal
    return (
        content[:-_PNG_END]
        + struct.pack(">I", len(chunk) - 4)
        + chunk
        + struct.pack(">I", zlib.crc32(chunk))
        + content[-_PNG_END:]
    )


def _is_untouched(data: bytes) -> bool:
    end = data[-_PNG_END:] if data.startswith(_PNG) else b""
    seal_length = len(sealed(data)) - len(data)
    return sealed(data[: -seal_length - len(end)] + end) == data


def write_sealed(files: Mapping[Path, bytes]) -> None:
    """Write them all, unless any would replace a file that this tool did not write, or that was edited since."""
    for path in files:
        with writing(path):
            if os.path.lexists(path) and not (path.is_file() and _is_untouched(path.read_bytes())):
                raise FileError(
                    f"{path}: this exists, and was edited or was not written by this release. Move it away, or "
                    "choose another place."
                )
    for path, content in files.items():
        write_whole(path, sealed(content))
