"""Finding the mesh files that a model names."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from .description import Description
from .robot import Visual

_MESH_SUFFIXES = (".stl", ".obj", ".dae", ".ply", ".glb", ".gltf", ".off", ".vtp")


def mesh_path(name: str, folder: Path, package_dirs: Sequence[str]) -> Path | None:
    """Where a URDF's mesh is on this machine. Nothing is ever fetched."""
    name = unquote(name).replace("\\", "/")
    scheme, _, rest = name.rpartition("://")
    if scheme in ("package", "model"):
        variables = (os.environ.get(key, "") for key in ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH"))
        roots = [
            Path(root)
            for root in (*package_dirs, *os.pathsep.join(variables).split(os.pathsep))
            if root
        ]
        roots += [folder, *folder.parents]
        # A package's folder is often renamed, so its name is tried both ways.
        candidates = [
            root / part
            for part in (rest, f"share/{rest}", rest.partition("/")[2])
            for root in roots
        ]
    else:
        candidates = [folder / rest] if scheme in ("", "file") else []
    return next(
        (path for path in candidates if path.is_file() and path.suffix.lower() in _MESH_SUFFIXES),
        None,
    )


def missing_meshes(description: Description) -> list[str]:
    robot = description.robot
    names = dict.fromkeys(
        v.mesh for link in robot.links.values() for v in link.visuals if v.shape == "mesh"
    )
    return [
        name
        for name in names
        if mesh_path(name, robot.folder, description.spec.package_dirs) is None
    ]


def with_meshes_from(description: Description, folder: Path) -> Description:
    """The same description for saving in `folder`: every mesh that is found, and each package, is
    named from there.
    """
    robot = description.robot
    packages = description.spec.package_dirs

    def relative(path: Path | str) -> str:
        return Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()

    def renamed(visual: Visual) -> Visual:
        found = mesh_path(visual.mesh, robot.folder, packages) if visual.shape == "mesh" else None
        if found:
            return replace(visual, mesh=relative(found).replace("%", "%25"))
        is_absolute = PureWindowsPath(visual.mesh.removeprefix("file://")).root
        return replace(visual, mesh=PureWindowsPath(visual.mesh).name) if is_absolute else visual

    links = [
        replace(link, visuals=tuple(map(renamed, link.visuals))) for link in robot.links.values()
    ]
    return description.changed(robot.updated(links), package_dirs=tuple(map(relative, packages)))
