"""A folder of results that is replaced whole or not at all, and never at the cost of someone else's
file.

Its index (a JSON file) lists the hash of every file that was written. New files are prepared in a
hidden folder. Renaming that folder is the commit; if the moves after it are cut short, the next use
finishes them.
"""

import hashlib
import json
import math
import os
import shutil
import struct
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..core.errors import FileError, listed
from ..core.files import sha256
from ..core.schema import Stored

TOOL = "affinedrift_pin"
_SEAL = "sha256"
_READY = ".affinedrift-ready"
_DRAFT = ".affinedrift-draft-"
_ABANDONED_AFTER = 24 * 3600  # s


def plain(value: Any) -> Any:
    """A value as JSON can hold it. Infinity and NaN become null."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Stored):
        return plain(value.stored())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return (
        value
        if value is None or isinstance(value, str | int)
        else getattr(value, "__name__", str(value))
    )


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(
            f"{path}: results cannot be written here ({error.strerror or error}). Choose another "
            "place."
        ) from None


class Index(Stored):
    """What every folder's index has. The rest of it is kept as it is."""

    tool: Literal["affinedrift_pin"]
    #: The hash of each file that was written.
    files: dict[str, str]


class Folder:
    def __init__(self, path: Path, index: str) -> None:
        self.path = path
        self._index = index

    def index(self) -> Index | None:
        """The index that this tool wrote here, if any."""
        if (self.path / _READY).is_dir():
            self._finish()
        return _read_index(self.path / self._index)

    def _intact(self, index: Index | None) -> set[str]:
        """The files that are still as they were written."""
        hashes = index.files if index else {}
        own = {name: self.path / name for name in hashes if name == Path(name).name}
        return {
            name
            for name, path in own.items()
            if path.is_file() and not path.is_symlink() and sha256(path) == hashes[name]
        }

    def is_whole(self) -> bool:
        index = self.index()
        return index is not None and self._intact(index) == set(index.files)

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing these would overwrite a file that this tool did not write, or that was
        edited since.
        """
        with writing(self.path):
            if os.path.lexists(self.path) and not self.path.is_dir():
                raise FileError(f"{self.path}: this is a file, not a folder. Choose another --out.")
            index = self.index()
            ours = self._intact(index) | (
                {self._index}
                if index and index.stored().get(_SEAL) == _seal(index.stored())
                else set()
            )
            foreign = [
                name
                for name in (*names, self._index)
                if os.path.lexists(self.path / name) and name not in ours
            ]
        if foreign:
            raise FileError(
                f"{self.path}: writing here would overwrite {listed(dict.fromkeys(foreign))}, "
                "which this tool did not write or which was edited since. Move that away, or "
                "choose another --out."
            )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A hidden folder to write into, which is removed unless it is committed."""
        with writing(self.path):
            home = self.path if self.path.is_dir() else self.path.parent
            home.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(home)
            draft = Path(tempfile.mkdtemp(prefix=f"{_DRAFT}{os.getpid()}-", dir=home))
            try:
                # with the usual permissions, which the temporary folder lacks
                (draft / "files").mkdir()
                yield draft / "files"
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def commit(self, draft: Path, index: Stored, keep: Iterable[Path] = ()) -> None:
        """Put the draft in place. Earlier results go, except those in `keep`, which this run read."""
        files = {path.name: sha256(path) for path in sorted(draft.iterdir())}
        self.check(files)
        earlier = self.index()
        needed = {path.resolve() for path in keep}
        kept = {
            name: earlier.files[name]
            for name in self._intact(earlier)
            if earlier and (self.path / name).resolve() in needed
        }
        content = plain({**index.stored(), "tool": TOOL, "files": kept | files})
        text = json.dumps(content | {_SEAL: _seal(content)}, indent=2, ensure_ascii=False)
        (draft / self._index).write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
        if self.path.is_dir():
            draft.rename(self.path / _READY)
            self._finish()
        else:
            draft.rename(self.path)

    def _finish(self) -> None:
        ready = self.path / _READY
        coming = _read_index(ready / self._index)
        if coming is not None:
            for name in self._intact(_read_index(self.path / self._index)) - set(coming.files):
                (self.path / name).unlink()
            for path in sorted(ready.iterdir(), key=lambda path: path.name == self._index):
                path.replace(self.path / path.name)
        if not any(ready.iterdir()):
            ready.rmdir()


def _seal(index: Mapping[str, Any]) -> str:
    """The index's own hash, which shows whether someone has edited it."""
    content = {key: value for key, value in index.items() if key != _SEAL}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _read_index(path: Path) -> Index | None:
    try:
        return Index.model_validate(json.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError):
        return None


def _remove_abandoned(home: Path) -> None:
    """Drafts of runs that were killed.

    Only age tells: a newer one may belong to a run on another machine.
    """
    for draft in home.glob(f"{_DRAFT}*"):
        try:
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(draft, ignore_errors=True)
        except OSError:
            continue


def write_whole(path: Path, content: bytes) -> None:
    """Write one file at once, so that a failure leaves any earlier one as it was."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{_DRAFT}{os.getpid()}-{path.name}")
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


_PNG = b"\x89PNG"
_PNG_END = 12  # the last chunk's length in bytes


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
    """Write them all, unless any would replace a file that this tool did not write, or that was
    edited since.
    """
    for path in files:
        with writing(path):
            if os.path.lexists(path) and not (path.is_file() and _is_untouched(path.read_bytes())):
                raise FileError(
                    f"{path}: this exists, and was edited or was not written by this release. "
                    "Move it away, or choose another place."
                )
    for path, content in files.items():
        write_whole(path, sealed(content))
