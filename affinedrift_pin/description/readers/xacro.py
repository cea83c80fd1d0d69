"""Expand a xacro file, without ROS."""

import re
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..._errors import FileError, import_extra, listed
from ..._files import read_text
from ..description import Description
from .urdf import read_urdf
from .xml_tree import MOST_MEGABYTES

# The library keeps its list of packages, and the arguments, in globals.
_ONE_AT_A_TIME = threading.Lock()


def read_xacro(path: Path, arguments: Mapping[str, object], package_dirs: Sequence[str]) -> Description:
    library, text = import_extra("xacrodoc", "xacro"), read_text(path, MOST_MEGABYTES)
    declared = re.findall(r"""<xacro:arg\s[^>]*?name\s*=\s*["']([^"']+)""", text)
    # The library refuses a declaration that has no default, even when the argument is given.
    text = re.sub(r"""<xacro:arg\s+name\s*=\s*["'][^"']*["']\s*/>""", "", text)
    values = {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in arguments.items()}
    with _ONE_AT_A_TIME:
        library.packages.reset()
        for folder in (path.resolve().parent, *path.resolve().parents):
            # A package's folder need not have a manifest to be found by its name.
            library.packages.update_package_cache({folder.name: str(folder)})
        for root in map(Path, package_dirs):
            library.packages.update_package_cache({x.name: str(x) for x in (root, *root.glob("*")) if x.is_dir()})
        library.packages.look_in(list(package_dirs))
        library.packages.walk_up_from(path.resolve())
        try:
            document = library.XacroDoc.from_string(
                text, rootdir=path.resolve().parent, subargs=values, resolve_packages=False
            )
        except Exception as error:  # an expression in the file can raise anything
            raise FileError(f"{path}: {_cause(error, declared, values)}") from None
    description = read_urdf(path.with_name(f"{path.name} (expanded)"), document.dom.toxml())
    texts = "".join(read_text(file, MOST_MEGABYTES) for file in path.parent.glob("*.xacro") if file.stat().st_size)
    if unknown := [name for name in values if not re.search(rf"\b{re.escape(name)}\b", texts)]:
        message = f"{path}: these xacro arguments may not be used: {listed(unknown)}. It declares: {listed(declared)}."
        description.remarks.note("unused_arguments", message, names=unknown)
    return description


def _cause(error: Exception, declared: list[str], given: Mapping[str, str]) -> str:
    text = " ".join(str(error).split())
    if missing := re.search(r"Undefined substitution argument (\S+)", text):
        return (
            f"the xacro argument '{missing[1]}' is needed. Give it with --xacro-arg {missing[1]}=VALUE, or xacro_args. "
            f"The file declares: {listed(declared) or 'none'}. These were given: {listed(given) or 'none'}."
        )
    hint = " Name the folder that holds the package under package_dirs." if "package" in f"{error!r}".lower() else ""
    return f"this xacro file cannot be expanded: {text}.{hint}"
