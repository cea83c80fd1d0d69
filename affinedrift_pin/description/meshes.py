"""Find the mesh files that a model names."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from .description import Description
from .robot import Visual

_MESH_SUFFIXES = (".stl", ".obj", ".dae", ".ply", ".glb", ".gltf", ".off", ".vtp")
_ROS_PATH_VARIABLES = ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH")


def mesh_path(name: str, folder: Path, package_dirs: Sequence[str]) -> Path | None:
    """Return where a URDF's mesh is on this machine, if anywhere. Nothing is ever fetched.

    Args:
        name: A path, or a file://, package:// or model:// address.
        folder: Where a relative path starts.
        package_dirs: The first folders in which packages are looked for.
    """
    name = unquote(name).replace("\\", "/")
    scheme, _, address = name.rpartition("://")
    if scheme in ("package", "model"):
        candidates = _places_in_packages(address, folder, package_dirs)
    elif scheme in ("", "file"):
        candidates = [folder / address]
    else:
        return None
    for path in candidates:
        if path.is_file() and path.suffix.lower() in _MESH_SUFFIXES:
            return path
    return None


def _places_in_packages(address: str, folder: Path, package_dirs: Sequence[str]) -> list[Path]:
    """List where the file PACKAGE/PATH may be, with the likeliest place first."""
    searched = list(package_dirs)
    for variable in _ROS_PATH_VARIABLES:
        searched += os.environ.get(variable, "").split(os.pathsep)
    roots = [Path(root) for root in searched if root]
    roots += [folder, *folder.parents]
    # A package's folder is often renamed, so the address is also tried without its name.
    within_package = address.partition("/")[2]
    endings = (address, f"share/{address}", within_package)
    return [root / ending for ending in endings for root in roots]


def missing_meshes(description: Description) -> list[str]:
    """List, once each, the meshes that the model names and that are not found."""
    robot = description.robot
    packages = description.spec.package_dirs
    names: list[str] = []
    for link in robot.links.values():
        names += [visual.mesh for visual in link.visuals if visual.shape == "mesh"]
    return [name for name in dict.fromkeys(names) if not mesh_path(name, robot.folder, packages)]


def with_meshes_from(description: Description, folder: Path) -> Description:
    """Prepare a description for saving in `folder`, by naming its meshes and packages from there.

    A mesh that is not found keeps its name, less the folders of an absolute path.
    """
    robot = description.robot
    packages = description.spec.package_dirs

    def relative(path: Path | str) -> str:
        steps = os.path.relpath(Path(path).resolve(), folder.resolve())
        return Path(steps).as_posix()

    def renamed(visual: Visual) -> Visual:
        found = mesh_path(visual.mesh, robot.folder, packages) if visual.shape == "mesh" else None
        if found:
            # Names are unquoted when they are read.
            return replace(visual, mesh=relative(found).replace("%", "%25"))
        # A Windows path understands both kinds of slash.
        if PureWindowsPath(visual.mesh.removeprefix("file://")).root:
            return replace(visual, mesh=PureWindowsPath(visual.mesh).name)
        return visual

    links = []
    for link in robot.links.values():
        visuals = tuple(map(renamed, link.visuals))
        links.append(replace(link, visuals=visuals))
    return description.changed(robot.updated(links), package_dirs=tuple(map(relative, packages)))
