"""A folder of results that is replaced whole or not at all, and never over someone else's file.

Its index (a JSON file) lists the hash of every file that was written. New files are prepared in a
hidden folder. Renaming that folder is the commit; if the moves after it are cut short, the next use
finishes them.

A page or a picture that is saved outside such a folder is sealed instead: it carries its own hash.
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
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..core.errors import FileError, listed
from ..core.files import sha256
from ..core.schema import Stored

TOOL = "affinedrift_pin"
_SEAL = "sha256"  # the key of an index's own hash
_READY = ".affinedrift-ready"
_DRAFT = ".affinedrift-draft-"
_ABANDONED_AFTER = 24 * 3600  # s; no run writes one draft for this long
_PNG = b"\x89PNG"
_PNG_END = 12  # the last chunk's length in bytes


def plain(value: Any) -> Any:
    """Return a value as JSON can hold it. Infinity and NaN become null, and a function its name."""
    if value is None or type(value) in (str, int, bool):
        return value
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
    if isinstance(value, str | int):
        return value
    return getattr(value, "__name__", str(value))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an error of the file system inside the block into a refusal that names `path`."""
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
    """A folder of results, which need not exist yet. `index` is the name of its index file."""

    def __init__(self, path: Path, index: str) -> None:
        self.path = path
        self._index = index

    def index(self) -> Index | None:
        """Return the index that this tool wrote here, if any."""
        if (self.path / _READY).is_dir():
            self._finish()
        return _read_index(self.path / self._index)

    def _intact_files(self, index: Index | None) -> dict[str, str]:
        """Return the hashes, by name, of the index's files that are still as they were written."""
        if index is None:
            return {}
        intact = {}
        for name, digest in index.files.items():
            path = self.path / name
            # An index that was edited must not lead to a file elsewhere.
            is_here = name == Path(name).name and path.is_file() and not path.is_symlink()
            if is_here and sha256(path) == digest:
                intact[name] = digest
        return intact

    def is_whole(self) -> bool:
        """Tell whether the folder has an index, and all its files as they were written."""
        index = self.index()
        return index is not None and self._intact_files(index) == index.files

    def check(self, names: Iterable[str]) -> None:
        """Refuse to write these files if that would replace one that is foreign or was edited."""
        with writing(self.path):
            if os.path.lexists(self.path) and not self.path.is_dir():
                raise FileError(f"{self.path}: this is a file, not a folder. Choose another --out.")
            index = self.index()
            ours = set(self._intact_files(index))
            if index and index.stored().get(_SEAL) == _seal(index.stored()):
                ours.add(self._index)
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
        """Give a hidden folder to write into, which is removed unless it is committed."""
        with writing(self.path):
            home = self.path if self.path.is_dir() else self.path.parent
            home.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(home)
            draft = Path(tempfile.mkdtemp(prefix=f"{_DRAFT}{os.getpid()}-", dir=home))
            try:
                # This one has the usual permissions, which the temporary folder lacks.
                (draft / "files").mkdir()
                yield draft / "files"
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def commit(self, draft: Path, index: Stored, keep: Iterable[Path] = ()) -> None:
        """Put the draft in place of the earlier results.

        Args:
            draft: The folder that `draft` gave.
            index: What to store in the index, besides the files' hashes.
            keep: Earlier results that stay, such as those that this run read.
        """
        paths = sorted(draft.iterdir())
        with ThreadPoolExecutor() as threads:  # hashing does not hold the interpreter
            files = dict(
                zip((path.name for path in paths), threads.map(sha256, paths), strict=True)
            )
        self.check(files)
        needed = {path.resolve() for path in keep}
        kept = {
            name: digest
            for name, digest in self._intact_files(self.index()).items()
            if (self.path / name).resolve() in needed
        }
        content = plain({**index.stored(), "tool": TOOL, "files": kept | files})
        content[_SEAL] = _seal(content)
        text = json.dumps(content, indent=2, ensure_ascii=False)
        (draft / self._index).write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
        if self.path.is_dir():
            draft.rename(self.path / _READY)
            self._finish()
        else:
            draft.rename(self.path)

    def _finish(self) -> None:
        """Remove the earlier results, and move the committed files into their place."""
        ready = self.path / _READY
        coming = _read_index(ready / self._index)
        if coming is not None:
            earlier = _read_index(self.path / self._index)
            for name in self._intact_files(earlier).keys() - coming.files.keys():
                (self.path / name).unlink()
            # The index moves last, so that this can be run again if it is cut short.
            for path in sorted(ready.iterdir(), key=lambda path: path.name == self._index):
                path.replace(self.path / path.name)
        if not any(ready.iterdir()):
            ready.rmdir()


def _seal(index: Mapping[str, Any]) -> str:
    """Return the index's own hash, which shows whether someone has edited it."""
    content = {key: value for key, value in index.items() if key != _SEAL}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _read_index(path: Path) -> Index | None:
    try:
        return Index.model_validate(json.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError):
        return None


def _remove_abandoned(home: Path) -> None:
    """Remove the drafts of runs that were killed.

    Only age tells: a newer one may belong to a run on another machine.
    """
    for draft in home.glob(f"{_DRAFT}*"):
        with suppress(OSError):
            age = time.time() - draft.stat().st_mtime
            if age > _ABANDONED_AFTER:
                shutil.rmtree(draft, ignore_errors=True)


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


def sealed(content: bytes) -> bytes:
    """Return a PNG, or HTML or SVG text, with its own hash in a comment at its end."""
    seal = f"{TOOL} {hashlib.sha256(content).hexdigest()}".encode()
    if not content.startswith(_PNG):
        return content + b"<!-- " + seal + b" -->\n"
    # A PNG chunk is the length of its data, its type, the data, and a checksum of those two.
    data = b"Seal\0" + seal
    typed_data = b"tEXt" + data
    chunk = struct.pack(">I", len(data)) + typed_data + struct.pack(">I", zlib.crc32(typed_data))
    return content[:-_PNG_END] + chunk + content[-_PNG_END:]


def _is_untouched(data: bytes) -> bool:
    """Tell whether a file's bytes are what `sealed` made."""
    after_seal = data[-_PNG_END:] if data.startswith(_PNG) else b""
    seal_length = len(sealed(data)) - len(data)
    before_seal = data[: -seal_length - len(after_seal)]
    return sealed(before_seal + after_seal) == data


def write_sealed(files: Mapping[Path, bytes]) -> None:
    """Seal and write all the files, unless any would replace one that is foreign or was edited."""
    for path in files:
        with writing(path):
            if os.path.lexists(path) and not (path.is_file() and _is_untouched(path.read_bytes())):
                raise FileError(
                    f"{path}: this exists, and was edited or was not written by this release. "
                    "Move it away, or choose another place."
                )
    for path, content in files.items():
        write_whole(path, sealed(content))
