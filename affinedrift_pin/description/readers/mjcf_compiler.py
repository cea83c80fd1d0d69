"""Compile MJCF with MuJoCo. This runs in the capped child process, so it is quick to import."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import FileError, import_extra
from .capped import allow_seconds
from .xml_tree import MOST_LINKS

# MuJoCo works out every mesh's hull, which for a detailed robot takes several seconds.
_MESH_SECONDS = 30
_MOST_SHAPES = 20_000


@dataclass(frozen=True)
class CompiledMjcf:
    """What the child process hands back.

    Attributes:
        model: A `mujoco.MjModel`.
        name: The model's own name.
        mesh_files: The file of each mesh, by the mesh's name.
        missing_meshes: The names of those whose file is not there. The model is without them.
    """

    model: Any
    name: str
    mesh_files: dict[str, Path]
    missing_meshes: list[str]


def compile_mjcf(path: Path) -> CompiledMjcf:
    """Compile the file at this absolute path, without its textures and its missing meshes.

    MuJoCo refuses a model that lacks a mesh or a texture, though the mechanics seldom need them.
    """
    mujoco = import_extra("mujoco", "mujoco")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        if len(spec.bodies) > MOST_LINKS or len(spec.geoms) > _MOST_SHAPES:
            raise FileError(
                f"the model is over the limit of {MOST_LINKS:,} bodies or {_MOST_SHAPES:,} shapes."
            )
        folder = path.parent / spec.meshdir
        files = {_mesh_name(mesh): folder / mesh.file for mesh in spec.meshes if mesh.file}
        missing = [name for name, file in files.items() if not file.is_file()]
        _drop_textures(spec)
        _drop_meshes(spec, missing)
        if len(missing) < len(files):
            allow_seconds(_MESH_SECONDS)
        return CompiledMjcf(spec.compile(), spec.modelname, files, missing)
    except FileError:
        raise
    except ValueError as error:
        cause = " ".join(str(error).split())
        raise FileError(f"MuJoCo cannot read this model: {cause}") from None


def _mesh_name(mesh: Any) -> str:
    return mesh.name or Path(mesh.file).stem


def _drop_textures(spec: Any) -> None:
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for texture in list(spec.textures):
        spec.delete(texture)


def _drop_meshes(spec: Any, names: list[str]) -> None:
    """Delete these meshes and the shapes made of them. Refuse if that would change an inertia."""
    for geom in list(spec.geoms):
        if geom.meshname not in names:
            continue
        body = geom.parent
        has_mass = geom.density > 0 if math.isnan(geom.mass) else geom.mass > 0
        if has_mass and body.name != "world" and not body.explicitinertial:
            raise FileError(
                f"the body '{body.name}' takes its inertia from the mesh '{geom.meshname}', whose "
                "file is missing. Put the meshes where the model names them, or give the body an "
                "<inertial>."
            )
        spec.delete(geom)
    for mesh in list(spec.meshes):
        if _mesh_name(mesh) in names:
            spec.delete(mesh)
