"""The 3D view's data. Meshcat's own commands describe the shapes; the page moves them on its own clock.

No Meshcat server is ever started: the stock one listens on every interface and outlives its parent.
"""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import umsgpack
from meshcat import Visualizer, geometry
from scipy.spatial.transform import Rotation

from .._arrays import Array, norm, unit
from .._presentation import Prop, Topic
from ..affine.authority import attainable_totals
from ..affine.decomposition import decompose_states
from ..counterfactual.motion import Motion
from ..plant.description import pose
from ..plant.model_builder import plane_axes
from .encoding import packed
from .shapes import Shape, body_shapes

_MOST_POSES = 60_000  # bodies × instants, for the motion and again for all its branches
_MOST_INSTANTS = 3000
_MOST_ARROWS = 12
_MUSCLE = (0.75, 0.27, 0.27, 1.0)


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
            size, placement = shape.visual.size, shape.pose
            if shape.visual.shape == "cylinder":
                form, placement = geometry.Cylinder(size[1], size[0]), placement @ pose(rpy=(np.pi / 2, 0, 0))
            elif shape.vertices is not None:
                form = geometry.TriangularMeshGeometry(shape.vertices, shape.faces)
            else:
                form = geometry.Box(list(size)) if shape.visual.shape == "box" else geometry.Sphere(size[0])
            red, green, blue = (int(255 * min(max(float(x), 0.0), 1.0)) for x in shape.rgba[:3])
            node = viewer["model"][str(body)][str(index)]
            node.set_object(form, geometry.MeshPhongMaterial(color=red << 16 | green << 8 | blue))
            node.set_transform(np.array(placement, dtype=np.float64))
    return recorder.commands


def _spread_rows(count: int, most: int, wanted: Sequence[int] = ()) -> Array:
    return np.union1d(np.linspace(0, count - 1, min(count, max(2, most))).round(), wanted).astype(int)


class Scene:
    def __init__(self, motion: Motion, frame: str, topic: Topic) -> None:
        self._plant, self._frame, self._topic = motion._plant, frame, topic
        self._shapes = body_shapes(self._plant)
        self._carried = [*self._shapes, frame]
        events = np.minimum(np.searchsorted(motion.time, list(topic.events.values())), len(motion.time) - 1)
        self._rows = _spread_rows(
            len(motion.time), min(_MOST_INSTANTS, _MOST_POSES // len(self._carried)), events.tolist()
        )
        self._motion = motion._part(self._rows)

    def track(self, motion: Motion, share: float = 1.0) -> dict[str, Any]:
        """Each body's position and quaternion over time, then the chosen frame's. `share` is of the page's room."""
        motion = motion._part(
            _spread_rows(len(motion.time), min(_MOST_INSTANTS, int(share * 2 * _MOST_POSES / len(self._carried))))
        )
        poses = self._plant._tree.placements(motion.q, self._carried)
        quaternions = Rotation.from_matrix(poses[..., :3, :3].reshape(-1, 3, 3)).as_quat().reshape(*poses.shape[:2], 4)
        speed = norm(self._plant._tree.frame_motion(motion.q, motion.v, self._frame).velocity[:, :3])
        return {
            "time": packed(motion.time, "<f8"),
            "poses": packed(np.concatenate([poses[..., :3, 3], quaternions], axis=2)),
            "speed": packed(speed),
        }

    def data(self, markers: Array | None) -> dict[str, Any]:
        """`markers` is (samples, markers, 3) for the whole motion."""
        plant, motion, topic = self._plant, self._motion, self._topic
        props = [*(topic.props(motion) if topic.props else ()), *_muscle_lines(motion)]
        points = self._outline([line for line, _, _ in props])
        up = -unit(plant.gravity) if plant.gravity.any() else np.array([0.0, 0.0, 1.0])
        forces = topic.forces(motion) if topic.forces else _loop_forces(motion)
        return {
            "commands": _commands(self._shapes),
            "bodies": len(self._shapes),
            "fixed": [name == "world" for name in self._shapes],
            "track": self.track(motion),
            "frame": self._frame,
            "up": up,
            "outline": packed(points),
            "floor": 0.0 if topic.props else float((points @ up).min()),
            "views": topic.views or _views(points, up),
            "props": [{"points": packed(line), "radius": radius, "rgba": rgba} for line, radius, rgba in props],
            "forces": [{"name": name, "points": packed(at), "vectors": packed(force)} for name, at, force in forces],
            "forceLabel": topic.force_label or "Loop forces",
            "markers": None if markers is None else packed(markers[self._rows]),
        } | self._accelerations()

    def _outline(self, lines: list[Array]) -> Array:
        """(points, 3) that the camera should take in."""
        rows = _spread_rows(len(self._rows), 40)
        poses = self._plant._tree.placements(self._motion.q[rows], self._carried)
        points = [poses[:, -1, :3, 3], *(line[rows].reshape(-1, 3) for line in lines)]
        for body, found in enumerate(self._shapes.values()):
            corners = np.vstack([_corners(shape) for shape in found])
            extremes = corners[np.r_[corners[:, :3].argmin(axis=0), corners[:, :3].argmax(axis=0)]]
            points.append((extremes @ poses[:, body].mT)[..., :3].reshape(-1, 3))
        return np.vstack(points)

    def _accelerations(self) -> dict[str, Any]:
        plant, states = self._plant, self._motion._states()
        split = decompose_states(plant, states, contacts=False).at(self._frame)
        families = plant._input_families()
        arrows = (
            {name: split[name] for name in families}
            if len(families) <= _MOST_ARROWS
            else {"inputs": split.total - split.drift}
        )
        attainable = None
        if plant._is_control.any() and np.isfinite(plant.bounds[plant._is_control]).all() and len(plant.inputs) <= 60:
            centre, generators = attainable_totals(plant, states, self._frame)
            attainable = packed(np.concatenate([centre[:, None], generators], axis=1))
        vectors = np.stack([split.drift, *arrows.values(), split.total], axis=1)[..., :3]
        return {
            "arrows": {"names": ["drift", *arrows, "total"], "vectors": packed(vectors)},
            "attainable": attainable,
        }


def _corners(shape: Shape) -> Array:
    """(8, 4): the corners of the shape's box, in its body."""
    size = np.array(shape.visual.size)
    if shape.vertices is not None:
        low, high = shape.vertices.min(axis=0), shape.vertices.max(axis=0)
    else:
        high = (
            size[[0, 0, 1]] * (1, 1, 0.5)
            if shape.visual.shape == "cylinder"
            else size * np.ones(3) / (2 if len(size) == 3 else 1)
        )
        low = -high
    corners = np.array(
        [[x, y, z, 1.0] for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])]
    )
    return np.asarray(corners @ shape.pose.T)


def _views(points: Array, up: Array) -> dict[str, Array]:
    """The front looks along the level direction in which the motion is thinnest."""
    level = np.array(plane_axes(up))
    flat = (points - points.mean(axis=0)) @ level.T
    front = np.linalg.eigh(flat.T @ flat)[1][:, 0] @ level
    front = -front * np.sign(front[np.argmax(np.abs(front))]) * np.sign(up[2] - 0.5)
    side = np.cross(up, front)
    return {"Front": front + 0.25 * side + 0.2 * up, "Side": side + 0.12 * up, "Overhead": up + 0.03 * front}


def _muscle_lines(motion: Motion) -> list[Prop]:
    plant = motion._plant
    lines: list[Prop] = []
    for muscle in plant._spec.muscle:
        poses = plant._tree.placements(motion.q, [point.frame for point in muscle.path])
        points = (poses @ np.array([[*point.xyz, 1.0] for point in muscle.path])[:, :, None])[..., :3, 0]
        lines.append((points, 0.012 * plant._tree.length, _MUSCLE))
    return lines


def _loop_forces(motion: Motion) -> list[tuple[str, Array, Array]]:
    plant = motion._plant
    parts = decompose_states(plant, motion._states(), contacts=False)
    return [
        (
            loop.name,
            plant._tree.placements(motion.q, loop.frames[:1])[:, 0, :3, 3],
            parts.reaction(loop.name).total[:, :3],
        )
        for loop in plant._spec.loop
    ]
