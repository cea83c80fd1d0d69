"""What each body looks like: the URDF's visuals, its meshes, or else stand-ins."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ..core.arrays import Array
from ..core.errors import listed
from ..core.notices import warn
from ..description.bodies import ball
from ..description.meshes import mesh_path
from ..description.robot import Visual
from ..description.spec import WORLD
from .presentation import BodyLayout
from .stand_ins import GREY, stand_in

# Meshes are thinned until a page holds no more triangles than this.
_MOST_TRIANGLES = 250_000
# A larger mesh file is not read, and counts as missing.
_MOST_MESH_BYTES = 200e6


@dataclass(eq=False)
class Shape:
    """A primitive or a mesh that is drawn on a body."""

    visual: Visual
    #: (4, 4), in the body's frame.
    pose: Array
    rgba: tuple[float, ...]
    #: For a mesh, (V, 3) in metres and (F, 3).
    vertices: Array | None = None
    faces: Array | None = None


def body_shapes(layout: BodyLayout) -> dict[str, list[Shape]]:
    """Return the shapes of each rigid body, by the name of the frame that carries them.

    A body that lacks one of its meshes gets stand-ins. So do all, if nothing that moves is drawn.
    """
    shapes: dict[str, list[Shape]] = defaultdict(list)
    missing_meshes = []
    incomplete_bodies = []
    for link in layout.robot.links.values():
        body = layout.body_of[link.name]
        link_in_body = np.linalg.inv(layout.poses[body]) @ layout.poses[link.name]
        for visual in link.visuals:
            found = _meshes(layout, visual) if visual.shape == "mesh" else _primitives(visual)
            if not found:
                missing_meshes.append(visual.mesh)
                incomplete_bodies.append(body)
            shapes[body] += [replace(shape, pose=link_in_body @ shape.pose) for shape in found]
    if missing_meshes:
        names = list(dict.fromkeys(missing_meshes))
        warn(
            "missing_meshes",
            "These meshes were not found or cannot be read, so plain shapes are drawn instead: "
            f"{listed(names)}. Set package_dirs in a plant file.",
            meshes=names,
        )
    if not any(found for body, found in shapes.items() if body != WORLD):
        incomplete_bodies += [body for body in layout.bodies if not shapes[body]]
    for body in dict.fromkeys(incomplete_bodies):
        shapes[body] += map(_primitive, stand_in(layout, body))
    _thin_out([shape for found in shapes.values() for shape in found])
    return {body: found for body, found in shapes.items() if found}


def _primitive(visual: Visual) -> Shape:
    return Shape(visual, visual.origin, visual.rgba or GREY)


def _primitives(visual: Visual) -> list[Shape]:
    """Return a visual's shapes. Meshcat has no capsule, so that is a cylinder and two balls."""
    if visual.shape != "capsule":
        return [_primitive(visual)]
    radius, length = visual.size
    pieces = [replace(visual, shape="cylinder")]
    for height in (length / 2, -length / 2):
        end = visual.origin @ (0, 0, height, 1)
        pieces.append(ball(end[:3], radius, visual.rgba))
    return [_primitive(piece) for piece in pieces]


def _meshes(layout: BodyLayout, visual: Visual) -> list[Shape]:
    """Return a shape for each part of a mesh file, or none if it is missing or cannot be read."""
    path = mesh_path(visual.mesh, layout.robot.folder, layout.package_dirs)
    if path is None or path.stat().st_size > _MOST_MESH_BYTES:
        return []
    import trimesh  # slow to import, and most models have no meshes

    suffix = path.suffix.lower()
    try:
        if suffix == ".vtp":
            parts = [trimesh.Trimesh(*_poly_data(path))]
        else:
            parts = trimesh.load(path, force="scene").dump()
        metres = _collada_unit(path) if suffix == ".dae" else 1.0
    except Exception:  # each format's reader fails in its own way
        return []
    shapes = []
    for part in parts:
        faces = np.array(getattr(part, "faces", ()))
        if not len(faces) or not np.isfinite(part.vertices).all():
            continue
        rgba = visual.rgba or GREY
        material = getattr(part.visual, "material", None)
        own_colour = getattr(material, "main_color", None)
        if own_colour is not None and suffix != ".stl":
            rgba = (*(own_colour[:3] / 255), 1.0)
        vertices = np.array(part.vertices) * metres * visual.size
        shapes.append(Shape(visual, visual.origin, rgba, vertices, faces))
    return shapes


def _poly_data(path: Path) -> tuple[Array, Array]:
    """Return the vertices and triangles of a VTK PolyData text file, which trimesh cannot read.

    OpenSim's bones come in this format.
    """
    document = ElementTree.parse(path)

    def numbers_at(place: str) -> Array:
        return np.array(document.findtext(f".//{place}", "").split(), dtype=float)

    vertices = numbers_at("Points/DataArray").reshape(-1, 3)
    corners = numbers_at("Polys/DataArray[@Name='connectivity']").astype(int)
    ends = numbers_at("Polys/DataArray[@Name='offsets']").astype(int)
    triangles = []
    for polygon in np.split(corners, ends[:-1]):
        # Each polygon becomes a fan about its first corner.
        triangles += [(polygon[0], *edge) for edge in pairwise(polygon[1:])]
    return vertices, np.array(triangles)


def _collada_unit(path: Path) -> float:
    """Return the metres in one of the file's own units, which trimesh leaves as they are."""
    for _, element in ElementTree.iterparse(path):
        if element.tag.rpartition("}")[2] == "unit":
            return float(element.get("meter", 1))
    return 1.0


def _thin_out(shapes: list[Shape]) -> None:
    """Merge the meshes' vertices, in place, on ever coarser grids until the page can hold them."""
    extents = [
        np.ptp(shape.vertices, axis=0).max() for shape in shapes if shape.vertices is not None
    ]
    extent = float(max(extents, default=0.0))
    # The first grid is so fine that it merges only repeated vertices.
    cell = max(extent, 1e-9) * 1e-4
    while sum(_merge_vertices(shape, cell) for shape in shapes) > _MOST_TRIANGLES:
        cell = max(1.5 * cell, extent * 2e-3)


def _merge_vertices(shape: Shape, cell: float) -> int:
    """Merge the vertices in each grid cell of this size (m), and return the triangles left."""
    if shape.vertices is None or shape.faces is None:
        return 0
    grid = np.round((shape.vertices - shape.vertices.min(axis=0)) / cell).astype(np.int64)
    cell_numbers = grid @ [1, 1 << 20, 1 << 40]
    _, kept, renumbered = np.unique(cell_numbers, return_index=True, return_inverse=True)
    faces = renumbered[shape.faces]
    has_three_corners = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
    shape.vertices = shape.vertices[kept]
    shape.faces = faces[has_three_corners]
    return len(shape.faces)
