"""Read a xacro file, by expanding it to URDF in a capped child process."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import FileError, import_extra, listed, located, no_effect
from ...core.files import read_text
from ..description import Description
from .capped import run_capped
from .urdf import read_urdf
from .xml_tree import MOST_MEGABYTES

_DECLARED_ARGUMENT = re.compile(r"""<xacro:arg\s[^>]*?name\s*=\s*["']([^"']+)""")
_DECLARATION_WITHOUT_DEFAULT = re.compile(r"""<xacro:arg\s+name\s*=\s*["'][^"']*["']\s*/>""")


def read_xacro(
    path: Path, arguments: Mapping[str, object], package_dirs: Sequence[str]
) -> Description:
    """Expand a xacro file with these arguments, and read the URDF that results.

    Packages are looked for in `package_dirs`, and in the folders above the file.
    """
    text = read_text(path, MOST_MEGABYTES)
    packages = [Path(folder).absolute() for folder in package_dirs]
    values = {name: _as_xacro_text(value) for name, value in arguments.items()}
    with located(path):
        urdf = run_capped(_expand, path.resolve(), text, values, packages)
    return read_urdf(path.with_name(f"{path.name} (expanded)"), urdf)


def _as_xacro_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _expand(
    path: Path, text: str, arguments: Mapping[str, str], package_dirs: Sequence[Path]
) -> str:
    """Return the URDF text. This runs in the child process, so every path must be absolute."""
    xacrodoc = import_extra("xacrodoc", "xacro")
    xacro = import_extra("xacro", "xacro")
    _register_packages(xacrodoc.packages, path, package_dirs)
    xacro.init_stacks(str(path))  # includes then start from the file that names them
    declared = _DECLARED_ARGUMENT.findall(text)
    # xacrodoc refuses a declaration that has no default, even when the argument is given.
    stripped = _DECLARATION_WITHOUT_DEFAULT.sub("", text)
    try:
        document = xacrodoc.XacroDoc.from_string(
            stripped, subargs=dict(arguments), resolve_packages=False
        )
    except Exception as error:  # an expression in the file can raise anything
        wrapped = getattr(error, "exc", error)
        if isinstance(wrapped, MemoryError):
            raise
        raise FileError(_explanation(error, declared, arguments)) from None

    all_text = text
    for included in set(xacro.all_includes):
        all_text += Path(included).read_text(errors="replace")
    unused = [name for name in arguments if not re.search(rf"\b{re.escape(name)}\b", all_text)]
    if unused:
        reason = f"the model never uses {listed(unused)}. It declares: {listed(declared)}"
        raise no_effect(["xacro_arg"], reason)
    return str(document.dom.toxml())


def _register_packages(packages: Any, path: Path, package_dirs: Sequence[Path]) -> None:
    """Tell xacrodoc where packages are. A folder needs no manifest to be found by its name."""
    for folder in path.parents:
        packages.update_package_cache({folder.name: str(folder)})
    for root in package_dirs:
        folders = filter(Path.is_dir, [root, *root.glob("*")])
        packages.update_package_cache({folder.name: str(folder) for folder in folders})
    packages.look_in([str(root) for root in package_dirs])
    packages.walk_up_from(path)


def _explanation(error: Exception, declared: list[str], given: Mapping[str, str]) -> str:
    """Word xacro's error as a refusal, with the fix where that is known."""
    cause = " ".join(str(error).split())
    undefined = re.search(r"Undefined substitution argument (\S+)", cause)
    if undefined:
        name = undefined[1]
        return (
            f"the xacro argument '{name}' is needed. Give it with --xacro-arg {name}=VALUE, or "
            f"xacro_args. The file declares: {listed(declared)}. These were given: {listed(given)}."
        )
    message = f"this xacro file cannot be expanded: {cause}."
    if "package" in repr(error).lower():
        message += " Name the folder that holds the package under package_dirs."
    return message
