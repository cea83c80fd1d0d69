"""What each body looks like: the URDF's visuals, its meshes, or else a drawn skeleton."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from .._arrays import Array, norm
from .._errors import listed, warn
from ..plant.bodies import ball, rod
from ..plant.description import Visual
from ..plant.plant import Plant

_MOST_TRIANGLES = 250_000
_MOST_MESH_BYTES = 200e6
_MESH_SUFFIXES = (".stl", ".obj", ".dae", ".ply", ".glb", ".gltf", ".off")
_GREY = (0.6, 0.65, 0.7, 1.0)
_JOINT = (0.25, 0.29, 0.35, 1.0)


@dataclass(eq=False)
class Shape:
    """A primitive, or a mesh with its `vertices` (V, 3) and `faces` (F, 3). `pose` is in the body's frame."""

    visual: Visual
    pose: Array
    rgba: tuple[float, ...]
    vertices: Array | None = None
    faces: Array | None = None


def mesh_path(plant: Plant, name: str) -> Path | None:
    """Where a URDF's mesh is on this machine. Nothing is ever fetched."""
    folder = plant._robot.folder
    name = unquote(name).replace("\\", "/")
    scheme, _, rest = name.rpartition("://")
    if scheme in ("package", "model"):
        variables = (os.environ.get(key, "") for key in ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH"))
        roots = [
            Path(root) for root in (*plant._spec.package_dirs, *os.pathsep.join(variables).split(os.pathsep)) if root
        ]
        roots += [folder, *folder.parents]
        # A package's folder is often renamed, so its name is tried both ways.
        candidates = [root / part for part in (rest, f"share/{rest}", rest.partition("/")[2]) for root in roots]
    else:
        candidates = [folder / rest] if scheme in ("", "file") else []
    return next((path for path in candidates if path.is_file() and path.suffix.lower() in _MESH_SUFFIXES), None)


def missing_meshes(plant: Plant) -> list[str]:
    names = dict.fromkeys(v.mesh for link in plant._robot.links.values() for v in link.visuals if v.shape == "mesh")
    return [name for name in names if mesh_path(plant, name) is None]


def body_shapes(plant: Plant) -> dict[str, list[Shape]]:
    """The shapes of each rigid body, by the name of the frame that carries them."""
    tree = plant._tree
    names = ["world", *(joint.child for joint in tree.built.joints)]
    bodies = {tree.carrier(name): name for name in names}
    neutral = tree.coordinates.neutral()[None]
    links = list(tree.robot.links)
    poses = dict(zip([*links, "world"], tree.placements(neutral, [*links, "world"])[0], strict=True))
    shapes: dict[str, list[Shape]] = defaultdict(list)
    lost, bare = [], set()
    for link in tree.robot.links.values():
        body = bodies[tree.carrier(link.name)]
        within = np.linalg.inv(poses[body]) @ poses[link.name]
        for visual in link.visuals:
            found = (
                _meshes(plant, visual)
                if visual.shape == "mesh"
                else [Shape(visual, visual.origin, visual.rgba or _GREY)]
            )
            if not found:
                lost.append(visual.mesh)
                bare.add(body)
            for shape in found:
                shape.pose = within @ shape.pose
            shapes[body] += found
    if lost:
        warn(
            "These meshes were not found or cannot be read, so a skeleton is drawn instead: "
            f"{listed(dict.fromkeys(lost))}. Set package_dirs in a plant file."
        )
    drawn = any(found for body, found in shapes.items() if body != "world")
    for body in bare if drawn else bodies.values():
        shapes[body] += _skeleton(plant, body, poses)
    _thin_out([shape for found in shapes.values() for shape in found if shape.faces is not None])
    return {body: found for body, found in shapes.items() if found}


def _skeleton(plant: Plant, body: str, poses: dict[str, Array]) -> list[Shape]:
    """Rods from the body's joint to its centre of mass, its frames and the joints that it carries."""
    tree, size = plant._tree, plant._tree.length
    index, inverse = tree.carrier(body), np.linalg.inv(poses[body])
    on_body = [joint for joint in tree.robot.joints.values() if tree.carrier(joint.parent or "world") == index]
    ends = [(inverse @ poses[joint.child])[:3, 3] for joint in on_body]
    visuals = [ball(np.zeros(3), 0.06 * size, _JOINT)] if index else []
    if index and not any(norm(end) > 0.2 * size for end in ends):
        ends.append(np.array(tree.model.inertias[index].lever))
    for end in ends:
        visuals.append(ball(end, 0.04 * size, _GREY))
        visuals += [rod(np.zeros(3), end, 0.028 * size, _GREY)] if index and norm(end) > 1e-6 * size else []
    return [Shape(visual, visual.origin, visual.rgba or _GREY) for visual in visuals]


def _meshes(plant: Plant, visual: Visual) -> list[Shape]:
    path = mesh_path(plant, visual.mesh)
    if path is None or path.stat().st_size > _MOST_MESH_BYTES:
        return []
    import trimesh  # slow to import, and most models have no meshes

    try:
        parts = trimesh.load(path, force="scene").dump()
    except Exception:  # each format's reader fails in its own way
        return []
    shapes = []
    for part in parts:
        if len(getattr(part, "faces", ())) and np.isfinite(part.vertices).all():
            own = getattr(getattr(part.visual, "material", None), "main_color", None)
            rgba = visual.rgba if own is None or path.suffix.lower() == ".stl" else (*(own[:3] / 255), 1.0)
            shapes.append(
                Shape(
                    visual,
                    visual.origin,
                    rgba or _GREY,
                    np.array(part.vertices) * visual.size,
                    np.array(part.faces),
                )
            )
    return shapes


def _thin_out(meshes: list[Shape]) -> None:
    """Merge vertices on an ever coarser grid until the page can hold the triangles."""
    extent = max(
        (float(np.ptp(mesh.vertices, axis=0).max()) for mesh in meshes if mesh.vertices is not None),
        default=0.0,
    )
    cell = max(extent, 1e-9) * 1e-4
    while meshes:
        for mesh in meshes:
            assert mesh.vertices is not None and mesh.faces is not None
            grid = np.round((mesh.vertices - mesh.vertices.min(axis=0)) / cell).astype(np.int64)
            _, first, merged = np.unique(grid @ [1, 1 << 20, 1 << 40], return_index=True, return_inverse=True)
            faces = merged[mesh.faces]
            mesh.vertices, mesh.faces = (
                mesh.vertices[first],
                faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)],
            )
        if sum(len(mesh.faces) for mesh in meshes if mesh.faces is not None) <= _MOST_TRIANGLES:
            break
        cell = max(1.5 * cell, extent * 2e-3)
