"""Results get passed on, and the folders above a user's files may be private."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from ..core.notices import FieldValue, Notice

# A slash that may begin an absolute path.
_ROOT = re.compile(r"(?<![\w.:/])/(?=[^\s/])")
_FOLDERS = re.compile(
    # The folders of a Windows path, which may hold spaces.
    r"""(?<!\w)(?:[A-Za-z]:[\\/]|\\\\)(?:[^\\/:,;'"\n]+[\\/](?!\\))*"""
    # The folders before a name with a suffix, which no ROS topic has.
    r"""|(?<![\w.:/)])/(?:[^\s/]+/)+(?=[^\s/]*\.\w)"""
)


def without_folders(text: str, files: Iterable[Path] = ()) -> str:
    """Return the text with absolute paths cut to their names.

    Args:
        text: A message or a cell.
        files: Paths that it may hold, which need not exist. Any other path is known by its form,
            or because its folder exists.
    """
    for path in filter(Path.is_absolute, files):
        text = text.replace(str(path), path.name)
    text = _FOLDERS.sub("", text.replace("file://", ""))
    # From the last to the first, so that a cut does not move the roots that remain.
    for root in reversed(list(_ROOT.finditer(text))):
        text = text[: root.start()] + _after_existing_folders(text[root.start() :])
    return text


def _after_existing_folders(text: str) -> str:
    """Take the folders that exist off the front of a text that begins with a slash."""
    rest = text
    for slash in re.finditer("(?!^)/", text):
        # Path.is_dir would raise on a name that is too long.
        if not os.path.isdir(text[: slash.start()]):  # noqa: PTH112
            break
        rest = text[slash.end() :]
    return rest


def public_path(typed: str) -> str:
    """Return a path as it may be stored: as it was typed or, if absolute, by its name alone."""
    path = PureWindowsPath(typed)  # which understands both kinds of slash
    return path.name if path.root else typed


def withheld(file: str) -> str:
    """Return a stand-in for a path that cannot be stored.

    It leads to no file, so a run that needs it fails plainly.
    """
    return f"(see the manifest)/{Path(file).name}"


def relative_path(file: str, start: Path) -> str:
    """Return the way to a file from a folder, unless that would spell out its absolute path."""
    shared = os.path.commonpath([os.path.normpath(file), os.path.normpath(start)])
    if Path(shared) in Path.home().parents:
        return withheld(file)
    return os.path.relpath(file, start)


def public_notice(item: Notice, files: Iterable[Path]) -> Notice:
    """Return the notice with no absolute path in its message or its fields."""
    files = list(files)

    def public(value: FieldValue) -> FieldValue:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return [without_folders(str(text), files) for text in value]
        return without_folders(value, files) if isinstance(value, str) else value

    fields = {key: public(value) for key, value in item.fields.items()}
    return replace(item, message=without_folders(item.message, files), fields=fields)
