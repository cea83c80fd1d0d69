"""The 3D view's data.

Meshcat's own commands describe the shapes, and the page moves them on its own clock. No Meshcat
server is ever started: the stock one listens on every interface and outlives its parent.
"""

import base64
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import umsgpack
from meshcat import Visualizer, geometry
from scipy.spatial.transform import Rotation

from ..core.arrays import Array
from ..description.robot import Visual, plane_axes, pose
from ..description.spec import WORLD
from .encoding import packed
from .presentation import Force, SceneContent, Track
from .shapes import Shape
from .view import ArrowData, ForceData, PropData, SceneData, TrackData

# The camera is set to take in the bodies at this many instants of the motion.
_OUTLINE_INSTANTS = 40


class _Recorder:
    """Stands in for Meshcat's window, and keeps the commands."""

    def __init__(self) -> None:
        self.commands: list[str] = []

    def send(self, command: Any) -> None:
        self.commands.append(base64.b64encode(umsgpack.packb(command.lower())).decode())


def spread_rows(count: int, most: int, wanted: Sequence[int] = ()) -> Array:
    """Return at most `most` evenly spread rows of `count`, and the wanted ones, in order."""
    kept = min(count, max(2, most))
    evenly = np.linspace(0, count - 1, kept).round()
    return np.union1d(evenly, wanted).astype(int)


def track_data(track: Track) -> TrackData:
    """Pack a track for the page, with each pose as a position and a quaternion."""
    positions = track.poses[..., :3, 3]
    rotations = Rotation.from_matrix(track.poses[..., :3, :3].reshape(-1, 3, 3))
    quaternions = rotations.as_quat().reshape(*positions.shape[:2], 4)
    poses = np.concatenate([positions, quaternions], axis=2)
    return TrackData(time=packed(track.time, "<f8"), poses=packed(poses), speed=packed(track.speed))


def scene_data(shapes: dict[str, list[Shape]], content: SceneContent) -> SceneData:
    """Pack the bodies' shapes and all that moves with them, choosing a floor and views to suit."""
    outline = _outline(shapes, content)
    views = content.views or _views(outline, content.up)
    lowest = float((outline @ content.up).min())
    floor_normal, floor = content.floor or (content.up, lowest)
    props = [
        PropData(
            points=packed(prop.points),
            radius=prop.radius,
            rgba=list(prop.rgba),
            strength=None if prop.strength is None else packed(prop.strength[:, None, None]),
        )
        for prop in content.props
    ]
    arrow_vectors = np.stack(list(content.arrows.values()), axis=1)
    return SceneData(
        commands=_commands(shapes),
        bodies=len(shapes),
        fixed=[name == WORLD for name in shapes],
        track=track_data(content.track),
        frame=content.frame,
        up=content.up.tolist(),
        outline=packed(outline),
        floor=floor,
        floor_normal=floor_normal.tolist(),
        views={name: list(direction) for name, direction in views.items()},
        props=props,
        forces=[_force_data(force) for force in content.forces],
        ground_forces=[_force_data(force) for force in content.ground_forces],
        force_label=content.force_label,
        markers=None if content.markers is None else packed(content.markers),
        arrows=ArrowData(names=list(content.arrows), vectors=packed(arrow_vectors)),
        attainable=None if content.attainable is None else packed(content.attainable),
        plates=content.plates,
    )


def _force_data(force: Force) -> ForceData:
    return ForceData(
        name=force.name,
        points=packed(force.points),
        vectors=packed(force.vectors),
        chain=force.chain,
    )


def _commands(shapes: dict[str, list[Shape]]) -> list[str]:
    """Return the Meshcat commands that make every shape and place it on its body."""
    recorder = _Recorder()
    viewer = Visualizer(window=recorder)
    # Paths are numbers, because a "/" in a link's name would nest them.
    for body, on_body in enumerate(shapes.values()):
        for index, shape in enumerate(on_body):
            placement = shape.pose
            if shape.visual.shape == "cylinder":
                # Meshcat's cylinder lies along y, and a URDF's along z.
                placement = placement @ pose(rpy=(np.pi / 2, 0, 0))
            node = viewer["model"][str(body)][str(index)]
            node.set_object(_geometry(shape), _material(shape))
            node.set_transform(np.array(placement, dtype=np.float64))
    return recorder.commands


def _geometry(shape: Shape) -> Any:
    size = shape.visual.size
    if shape.vertices is not None:
        return geometry.TriangularMeshGeometry(shape.vertices, shape.faces)
    if shape.visual.shape == "cylinder":
        radius, length = size
        return geometry.Cylinder(length, radius)
    if shape.visual.shape == "box":
        return geometry.Box(list(size))
    return geometry.Sphere(size[0])


def _material(shape: Shape) -> Any:
    red, green, blue = (int(255 * level) for level in np.clip(shape.rgba[:3], 0.0, 1.0))
    return geometry.MeshPhongMaterial(color=red << 16 | green << 8 | blue)


def _outline(shapes: dict[str, list[Shape]], content: SceneContent) -> Array:
    """Return the points (points, 3) that the camera should take in."""
    rows = spread_rows(len(content.track.time), _OUTLINE_INSTANTS)
    poses = content.track.poses[rows]
    frame_path = poses[:, -1, :3, 3]
    points = [frame_path]
    points += [prop.points[rows].reshape(-1, 3) for prop in content.props]
    for body, on_body in enumerate(shapes.values()):
        corners = np.vstack([_corners(shape) for shape in on_body])
        least = corners[:, :3].argmin(axis=0)
        greatest = corners[:, :3].argmax(axis=0)
        in_world = corners[np.r_[least, greatest]] @ poses[:, body].mT
        points.append(in_world[..., :3].reshape(-1, 3))
    return np.vstack(points)


def _corners(shape: Shape) -> Array:
    """Return the corners of a shape's bounding box in its body, as homogeneous points (8, 4)."""
    if shape.vertices is not None:
        low = shape.vertices.min(axis=0)
        high = shape.vertices.max(axis=0)
    else:
        high = _half_sides(shape.visual)
        low = -high
    ranges = zip(low, high, strict=True)
    corners = np.array(list(product(*ranges, [1.0])))
    return np.asarray(corners @ shape.pose.T)


def lowest_heights(shapes: dict[str, list[Shape]], track: Track, normal: Array) -> Array:
    """Return how far (m) along a normal the lowest point of each body lies, as (N, bodies)."""
    heights = []
    for body, on_body in enumerate(shapes.values()):
        # The normal in the body's frame, with the height of its origin as a fourth component.
        plane = normal @ track.poses[:, body, :3]
        heights.append(np.min([_lowest(shape, plane) for shape in on_body], axis=0))
    return np.column_stack(heights)


def _lowest(shape: Shape, plane: Array) -> Array:
    """Return the heights (N,) of a shape's lowest point above planes (N, 4) in its body's frame."""
    if shape.visual.shape == "sphere":
        return np.asarray(plane @ shape.pose[:, 3] - shape.visual.size[0])
    return np.asarray((plane @ _corners(shape).T).min(axis=1))


def _half_sides(visual: Visual) -> Array:
    """Return half the sides (3,) of the box around a cylinder, a box or a sphere."""
    if visual.shape == "cylinder":
        radius, length = visual.size
        return np.array([radius, radius, length / 2])
    if visual.shape == "box":
        return np.array([side / 2 for side in visual.size])
    return np.full(3, visual.size[0])


def _views(points: Array, up: Array) -> dict[str, Array]:
    """Return the named directions from which to look at the points.

    The front looks along the level direction in which the motion is thinnest.
    """
    level_axes = np.array(plane_axes(up))
    from_above = (points - points.mean(axis=0)) @ level_axes.T
    _, principal_axes = np.linalg.eigh(from_above.T @ from_above)
    front = principal_axes[:, 0] @ level_axes
    # An eigenvector's sign is arbitrary. Look from the negative side if z is up, and otherwise from
    # the positive side.
    main_component = front[np.abs(front).argmax()]
    front = -front * np.sign(main_component) * np.sign(up[2] - 0.5)
    side = np.cross(up, front)
    return {
        "Front": front + 0.25 * side + 0.2 * up,
        "Side": side + 0.12 * up,
        "Overhead": up + 0.03 * front,
    }
