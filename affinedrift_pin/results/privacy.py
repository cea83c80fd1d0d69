"""Results get passed on, and the folders above a user's files may be private."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..core.notices import FieldValue, Notice

_ROOT = re.compile(r"(?<![\w.:/])/(?=[^\s/])")
# The folders of a Windows path, which may hold spaces, and those before a name with a suffix, which
# no ROS topic has.
_FOLDERS = re.compile(
    r"""(?<!\w)(?:[A-Za-z]:[\\/]|\\\\)(?:[^\\/:,;'"\n]+[\\/](?!\\))*"""
    r"""|(?<![\w.:/)])/(?:[^\s/]+/)+(?=[^\s/]*\.\w)"""
)


def without_folders(text: str, files: Iterable[Path] = ()) -> str:
    """The text with absolute paths cut to their names.

    `files` need not exist. Any other path is known by its folder's existing, or by its form.
    """
    for path in filter(Path.is_absolute, files):
        text = text.replace(str(path), path.name)
    text = _FOLDERS.sub("", text.replace("file://", ""))
    for root in reversed(list(_ROOT.finditer(text))):
        start = stop = root.start()
        while (slash := text.find("/", stop + 1)) > 0 and os.path.isdir(text[start:slash]):  # noqa: PTH112
            stop = slash
        text = text[:start] + text[stop + 1 :] if stop > start else text
    return text


def withheld(file: str) -> str:
    """Stands for a path that cannot be stored.

    It leads to no file, so a run that needs it fails plainly.
    """
    return f"(see the manifest)/{Path(file).name}"


def relative_path(file: str, start: Path) -> str:
    """The way to a file from a folder.

    One that would spell out the whole absolute path leads nowhere instead.
    """
    shared = Path(os.path.commonpath([os.path.normpath(file), os.path.normpath(start)]))
    if shared in Path.home().parents:
        return withheld(file)
    return os.path.relpath(file, start)


def public_notice(item: Notice, files: Iterable[Path]) -> Notice:
    files = list(files)

    def public(value: FieldValue) -> FieldValue:
        if isinstance(value, list):
            return [without_folders(text, files) for text in value]
        return without_folders(value, files) if isinstance(value, str) else value

    fields = {key: public(value) for key, value in item.fields.items()}
    return replace(item, message=without_folders(item.message, files), fields=fields)
