"""What runs in the capped child process: expanding xacro, and compiling MJCF. This module is quick
to import.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import FileError, import_extra, listed, located, no_effect
from ...core.files import read_text
from ..description import Description
from .capped import allow_seconds, run_capped
from .urdf import read_urdf
from .xml_tree import MOST_MEGABYTES

# MuJoCo works out every mesh's hull, which for a detailed robot takes several seconds
_MESH_SECONDS = 30
_MOST_BODIES = 1000
_MOST_SHAPES = 20_000  # the first is the limit on any model's links


def expanded_xacro(
    path: Path, text: str, arguments: Mapping[str, str], package_dirs: Sequence[Path]
) -> str:
    """The URDF text. `path` is absolute."""
    library = import_extra("xacrodoc", "xacro")
    xacro = import_extra("xacro", "xacro")
    declared = re.findall(r"""<xacro:arg\s[^>]*?name\s*=\s*["']([^"']+)""", text)
    # The library refuses a declaration that has no default, even when the argument is given.
    stripped = re.sub(r"""<xacro:arg\s+name\s*=\s*["'][^"']*["']\s*/>""", "", text)
    for folder in path.parents:
        # A package's folder need not have a manifest to be found by its name.
        library.packages.update_package_cache({folder.name: str(folder)})
    for root in package_dirs:
        library.packages.update_package_cache(
            {x.name: str(x) for x in (root, *root.glob("*")) if x.is_dir()}
        )
    library.packages.look_in(list(map(str, package_dirs)))
    library.packages.walk_up_from(path)
    xacro.init_stacks(str(path))  # includes then start from the file that names them
    try:
        document = library.XacroDoc.from_string(
            stripped, subargs=dict(arguments), resolve_packages=False
        )
    except Exception as error:  # an expression in the file can raise anything
        if isinstance(getattr(error, "exc", error), MemoryError):
            raise
        raise FileError(_cause(error, declared, arguments)) from None
    texts = text + "".join(
        Path(file).read_text(errors="replace") for file in set(xacro.all_includes)
    )
    if unknown := [name for name in arguments if not re.search(rf"\b{re.escape(name)}\b", texts)]:
        raise no_effect(
            ["xacro_arg"],
            f"the model never uses {listed(unknown)}. It declares: {listed(declared)}",
        )
    return str(document.dom.toxml())


def _cause(error: Exception, declared: list[str], given: Mapping[str, str]) -> str:
    text = " ".join(str(error).split())
    if missing := re.search(r"Undefined substitution argument (\S+)", text):
        return (
            f"the xacro argument '{missing[1]}' is needed. Give it with --xacro-arg "
            f"{missing[1]}=VALUE, or xacro_args. The file declares: {listed(declared)}. These "
            f"were given: {listed(given)}."
        )
    hint = (
        " Name the folder that holds the package under package_dirs."
        if "package" in f"{error!r}".lower()
        else ""
    )
    return f"this xacro file cannot be expanded: {text}.{hint}"


@dataclass(frozen=True)
class CompiledMjcf:
    #: A `mujoco.MjModel`.
    model: Any
    name: str
    #: By name, the files of the meshes that were found.
    mesh_files: dict[str, Path]
    missing_meshes: list[str]


def compiled_mjcf(path: Path) -> CompiledMjcf:
    """`path` is absolute."""
    mujoco = import_extra("mujoco", "mujoco")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        if len(spec.bodies) > _MOST_BODIES or len(spec.geoms) > _MOST_SHAPES:
            raise FileError(
                f"the model is over the limit of {_MOST_BODIES:,} bodies or {_MOST_SHAPES:,} "
                "shapes."
            )
        files = {
            x.name or Path(x.file).stem: path.parent / spec.meshdir / x.file
            for x in spec.meshes
            if x.file
        }
        missing = [name for name, file in files.items() if not file.is_file()]
        _drop_assets(spec, missing)
        if len(missing) < len(files):
            allow_seconds(_MESH_SECONDS)
        return CompiledMjcf(spec.compile(), spec.modelname, files, missing)
    except FileError:
        raise
    except ValueError as error:
        raise FileError(f"MuJoCo cannot read this model: {' '.join(str(error).split())}") from None


def _drop_assets(spec: Any, missing: list[str]) -> None:
    """MuJoCo refuses a model that lacks a mesh or a texture, though the mechanics seldom need them."""
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for texture in list(spec.textures):
        spec.delete(texture)
    for geom in [geom for geom in spec.geoms if geom.meshname in missing]:
        has_mass = geom.density > 0 if math.isnan(geom.mass) else geom.mass > 0
        if has_mass and geom.parent.name != "world" and not geom.parent.explicitinertial:
            raise FileError(
                f"the body '{geom.parent.name}' takes its inertia from the mesh "
                f"'{geom.meshname}', whose file is missing. Put the meshes where the model names "
                "them, or give the body an <inertial>."
            )
        spec.delete(geom)
    for mesh in [mesh for mesh in spec.meshes if (mesh.name or Path(mesh.file).stem) in missing]:
        spec.delete(mesh)


def read_xacro(
    path: Path, arguments: Mapping[str, object], package_dirs: Sequence[str]
) -> Description:
    text = read_text(path, MOST_MEGABYTES)
    packages = [Path(folder).absolute() for folder in package_dirs]
    values = {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in arguments.items()
    }
    with located(path):
        urdf = run_capped(expanded_xacro, path.resolve(), text, values, packages)
    return read_urdf(path.with_name(f"{path.name} (expanded)"), urdf)
