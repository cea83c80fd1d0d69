"""What each body looks like: the URDF's visuals, its meshes, or else a drawn skeleton."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ..core.arrays import Array, norm
from ..core.errors import listed
from ..core.notices import warn
from ..description.bodies import ball, rod
from ..description.meshes import mesh_path
from ..description.robot import Visual
from ..description.spec import WORLD
from .presentation import BodyLayout

_MOST_TRIANGLES = 250_000
_MOST_MESH_BYTES = 200e6
_GREY = (0.6, 0.65, 0.7, 1.0)
_JOINT = (0.25, 0.29, 0.35, 1.0)


@dataclass(eq=False)
class Shape:
    """A primitive, or a mesh with its `vertices` (V, 3) and `faces` (F, 3).

    `pose` is in the body's frame.
    """

    visual: Visual
    pose: Array
    rgba: tuple[float, ...]
    vertices: Array | None = None
    faces: Array | None = None


def body_shapes(bodies_layout: BodyLayout) -> dict[str, list[Shape]]:
    """The shapes of each rigid body, by the name of the frame that carries them."""
    shapes: dict[str, list[Shape]] = defaultdict(list)
    lost = []
    bare = []
    for link in bodies_layout.robot.links.values():
        body = bodies_layout.body_of[link.name]
        within = np.linalg.inv(bodies_layout.poses[body]) @ bodies_layout.poses[link.name]
        for visual in link.visuals:
            found = (
                _meshes(bodies_layout, visual) if visual.shape == "mesh" else _primitives(visual)
            )
            if not found:
                lost.append(visual.mesh)
                bare.append(body)
            shapes[body] += [replace(shape, pose=within @ shape.pose) for shape in found]
    if lost := list(dict.fromkeys(lost)):
        warn(
            "missing_meshes",
            "These meshes were not found or cannot be read, so a skeleton is drawn instead: "
            f"{listed(lost)}. Set package_dirs in a plant file.",
            meshes=lost,
        )
    drawn = any(found for body, found in shapes.items() if body != WORLD)
    for body in dict.fromkeys(bare) if drawn else bodies_layout.centres:
        shapes[body] += _skeleton(bodies_layout, body)
    _thin_out([shape for found in shapes.values() for shape in found if shape.faces is not None])
    return {body: found for body, found in shapes.items() if found}


def _primitives(visual: Visual) -> list[Shape]:
    """Meshcat has no capsule, so that is a cylinder with a ball at each end."""
    if visual.shape != "capsule":
        return [Shape(visual, visual.origin, visual.rgba or _GREY)]
    radius, length = visual.size
    ends = [
        ball((visual.origin @ (0, 0, side * length / 2, 1))[:3], radius, visual.rgba)
        for side in (1, -1)
    ]
    return [
        shape
        for piece in (replace(visual, shape="cylinder"), *ends)
        for shape in _primitives(piece)
    ]


def _skeleton(bodies_layout: BodyLayout, body: str) -> list[Shape]:
    """Rods from the body's joint to its centre of mass, its frames and the joints that it carries."""
    size = bodies_layout.size
    moves = body != WORLD
    inverse = np.linalg.inv(bodies_layout.poses[body])
    on_body = [
        joint
        for joint in bodies_layout.robot.joints.values()
        if bodies_layout.body_of[joint.parent or WORLD] == body
    ]
    ends = [(inverse @ bodies_layout.poses[joint.child])[:3, 3] for joint in on_body]
    visuals = [ball(np.zeros(3), 0.06 * size, _JOINT)] if moves else []
    if moves and not any(norm(end) > 0.2 * size for end in ends):
        ends.append(bodies_layout.centres[body])
    # Many frames on one body are markers, and must not hide its bones.
    is_fixed = [
        joint.kind == "fixed"
        and bodies_layout.robot.links[joint.child].mass == 0
        and not bodies_layout.robot.beyond(joint.child)[1:]
        for joint in on_body
    ]
    thin = {k for k, fixed in enumerate(is_fixed) if fixed and sum(is_fixed) > 2}
    for k, end in enumerate(ends):
        visuals.append(ball(end, (0.02 if k in thin else 0.04) * size, _GREY))
        if moves and norm(end) > 1e-6 * size:
            visuals.append(rod(np.zeros(3), end, (0.008 if k in thin else 0.028) * size, _GREY))
    return [shape for visual in visuals for shape in _primitives(visual)]


def _meshes(bodies_layout: BodyLayout, visual: Visual) -> list[Shape]:
    path = mesh_path(visual.mesh, bodies_layout.robot.folder, bodies_layout.package_dirs)
    if path is None or path.stat().st_size > _MOST_MESH_BYTES:
        return []
    import trimesh  # slow to import, and most models have no meshes

    try:
        is_vtk = path.suffix.lower() == ".vtp"
        parts = (
            [trimesh.Trimesh(*_poly_data(path))]
            if is_vtk
            else trimesh.load(path, force="scene").dump()
        )
        metres = _collada_unit(path) if path.suffix.lower() == ".dae" else 1.0
    except Exception:  # each format's reader fails in its own way
        return []
    shapes = []
    for part in parts:
        if len(getattr(part, "faces", ())) and np.isfinite(part.vertices).all():
            own = getattr(getattr(part.visual, "material", None), "main_color", None)
            rgba = (
                visual.rgba
                if own is None or path.suffix.lower() == ".stl"
                else (*(own[:3] / 255), 1.0)
            )
            shapes.append(
                Shape(
                    visual,
                    visual.origin,
                    rgba or _GREY,
                    np.array(part.vertices) * metres * visual.size,
                    np.array(part.faces),
                )
            )
    return shapes


def _poly_data(path: Path) -> tuple[Array, Array]:
    """Vertices and triangles of a VTK PolyData text file, as OpenSim's bones are. trimesh does not
    read those.
    """
    root = ElementTree.parse(path)
    points, corners, ends = (
        np.array(root.findtext(f".//{place}", "").split(), dtype=float)
        for place in (
            "Points/DataArray",
            *(f"Polys/DataArray[@Name='{x}']" for x in ("connectivity", "offsets")),
        )
    )
    polygons = np.split(corners.astype(int), ends[:-1].astype(int))
    return points.reshape(-1, 3), np.array(
        [(x[0], *pair) for x in polygons for pair in pairwise(x[1:])]
    )


def _collada_unit(path: Path) -> float:
    """Metres in one of the file's own units, which trimesh leaves as they are."""
    for _, element in ElementTree.iterparse(path):
        if element.tag.rpartition("}")[2] == "unit":
            return float(element.get("meter", 1))
    return 1.0


def _thin_out(meshes: list[Shape]) -> None:
    """Merge vertices on an ever coarser grid until the page can hold the triangles."""
    extent = max(
        (
            float(np.ptp(mesh.vertices, axis=0).max())
            for mesh in meshes
            if mesh.vertices is not None
        ),
        default=0.0,
    )
    cell = max(extent, 1e-9) * 1e-4
    while meshes:
        for mesh in meshes:
            assert mesh.vertices is not None and mesh.faces is not None
            grid = np.round((mesh.vertices - mesh.vertices.min(axis=0)) / cell).astype(np.int64)
            _, first, merged = np.unique(
                grid @ [1, 1 << 20, 1 << 40], return_index=True, return_inverse=True
            )
            faces = merged[mesh.faces]
            mesh.vertices = mesh.vertices[first]
            mesh.faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        if sum(len(mesh.faces) for mesh in meshes if mesh.faces is not None) <= _MOST_TRIANGLES:
            break
        cell = max(1.5 * cell, extent * 2e-3)
