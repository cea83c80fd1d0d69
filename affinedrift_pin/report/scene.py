"""The 3D view's data. Meshcat's own commands describe the shapes; the page moves them on its own
clock.

No Meshcat server is ever started: the stock one listens on every interface and outlives its parent.
"""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import umsgpack
from meshcat import Visualizer, geometry
from scipy.spatial.transform import Rotation

from ..core.arrays import Array
from ..description.robot import plane_axes, pose
from ..description.spec import WORLD
from .encoding import packed
from .presentation import Force, SceneContent, Track
from .shapes import Shape
from .view import ArrowData, ForceData, PropData, SceneData, TrackData


class _Recorder:
    """Stands in for Meshcat's window, and keeps the commands."""

    def __init__(self) -> None:
        self.commands: list[str] = []

    def send(self, command: Any) -> None:
        self.commands.append(base64.b64encode(umsgpack.packb(command.lower())).decode())


def _commands(shapes: dict[str, list[Shape]]) -> list[str]:
    recorder = _Recorder()
    viewer = Visualizer(window=recorder)
    # Paths are numbers, because a "/" in a link's name would nest them.
    for body, found in enumerate(shapes.values()):
        for index, shape in enumerate(found):
            size = shape.visual.size
            placement = shape.pose
            if shape.visual.shape == "cylinder":
                form = geometry.Cylinder(size[1], size[0])
                placement = placement @ pose(rpy=(np.pi / 2, 0, 0))
            elif shape.vertices is not None:
                form = geometry.TriangularMeshGeometry(shape.vertices, shape.faces)
            else:
                form = (
                    geometry.Box(list(size))
                    if shape.visual.shape == "box"
                    else geometry.Sphere(size[0])
                )
            red, green, blue = (int(255 * min(max(float(x), 0.0), 1.0)) for x in shape.rgba[:3])
            node = viewer["model"][str(body)][str(index)]
            node.set_object(form, geometry.MeshPhongMaterial(color=red << 16 | green << 8 | blue))
            node.set_transform(np.array(placement, dtype=np.float64))
    return recorder.commands


def spread_rows(count: int, most: int, wanted: Sequence[int] = ()) -> Array:
    """At most `most` evenly spread rows of `count`, and the wanted ones."""
    return np.union1d(np.linspace(0, count - 1, min(count, max(2, most))).round(), wanted).astype(
        int
    )


def track_data(track: Track) -> TrackData:
    rotations = track.poses[..., :3, :3]
    quaternions = (
        Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_quat().reshape(*rotations.shape[:2], 4)
    )
    poses = np.concatenate([track.poses[..., :3, 3], quaternions], axis=2)
    return TrackData(time=packed(track.time, "<f8"), poses=packed(poses), speed=packed(track.speed))


def scene_data(shapes: dict[str, list[Shape]], content: SceneContent) -> SceneData:
    points = _outline(shapes, content)
    views = content.views or _views(points, content.up)
    normal, level = content.floor or (content.up, float((points @ content.up).min()))
    return SceneData(
        commands=_commands(shapes),
        bodies=len(shapes),
        fixed=[name == WORLD for name in shapes],
        track=track_data(content.track),
        frame=content.frame,
        up=content.up.tolist(),
        outline=packed(points),
        floor=level,
        floor_normal=normal.tolist(),
        views={name: list(direction) for name, direction in views.items()},
        props=[
            PropData(points=packed(prop.points), radius=prop.radius, rgba=list(prop.rgba))
            for prop in content.props
        ],
        forces=_force_data(content.forces),
        ground_forces=_force_data(content.ground_forces),
        force_label=content.force_label,
        markers=None if content.markers is None else packed(content.markers),
        arrows=ArrowData(
            names=list(content.arrows),
            vectors=packed(np.stack(list(content.arrows.values()), axis=1)),
        ),
        attainable=None if content.attainable is None else packed(content.attainable),
    )


def _force_data(forces: Sequence[Force]) -> list[ForceData]:
    return [
        ForceData(name=x.name, points=packed(x.points), vectors=packed(x.vectors), chain=x.chain)
        for x in forces
    ]


def _outline(shapes: dict[str, list[Shape]], content: SceneContent) -> Array:
    """(points, 3) that the camera should take in."""
    rows = spread_rows(len(content.track.time), 40)
    poses = content.track.poses[rows]
    points = [poses[:, -1, :3, 3], *(prop.points[rows].reshape(-1, 3) for prop in content.props)]
    for body, found in enumerate(shapes.values()):
        corners = np.vstack([_corners(shape) for shape in found])
        extremes = corners[np.r_[corners[:, :3].argmin(axis=0), corners[:, :3].argmax(axis=0)]]
        points.append((extremes @ poses[:, body].mT)[..., :3].reshape(-1, 3))
    return np.vstack(points)


def _corners(shape: Shape) -> Array:
    """(8, 4): the corners of the shape's box, in its body."""
    size = np.array(shape.visual.size)
    if shape.vertices is not None:
        low = shape.vertices.min(axis=0)
        high = shape.vertices.max(axis=0)
    else:
        high = (
            size[[0, 0, 1]] * (1, 1, 0.5)
            if shape.visual.shape == "cylinder"
            else size * np.ones(3) / (2 if len(size) == 3 else 1)
        )
        low = -high
    corners = np.array(
        [
            [x, y, z, 1.0]
            for x in (low[0], high[0])
            for y in (low[1], high[1])
            for z in (low[2], high[2])
        ]
    )
    return np.asarray(corners @ shape.pose.T)


def _views(points: Array, up: Array) -> dict[str, Array]:
    """The front looks along the level direction in which the motion is thinnest."""
    level = np.array(plane_axes(up))
    flat = (points - points.mean(axis=0)) @ level.T
    front = np.linalg.eigh(flat.T @ flat)[1][:, 0] @ level
    front = -front * np.sign(front[np.argmax(np.abs(front))]) * np.sign(up[2] - 0.5)
    side = np.cross(up, front)
    return {
        "Front": front + 0.25 * side + 0.2 * up,
        "Side": side + 0.12 * up,
        "Overhead": up + 0.03 * front,
    }
