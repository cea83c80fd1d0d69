"""A plant as plain data, one of its states, and what a formulation says about that state."""

import copy
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

from .bodies import Body, BodyTree, Table
from .geometry import Array, norm, twist_matrix
from .urdf import read_urdf

#: The sources that come before the inputs, and the row of each.
DRIFT = ("gravity", "velocity", "elastic", "damping", "friction", "prescribed", "activation")
GRAVITY, VELOCITY, ELASTIC, DAMPING, FRICTION, PRESCRIBED, ACTIVATION = range(len(DRIFT))

#: Keyed by kind and name, such as ("frame", "tip"). Each has a row per source, then the total's.
Outputs = dict[tuple[str, str], Array]
#: The key of the joint accelerations.
JOINTS = ("joints", "")

# A length under this share of the longest counts as zero, and so is not typical.
_NEGLIGIBLE_LENGTH = 1e-3
# How many of a joint's coordinates are lengths. They come first.
_TRANSLATIONS = {"prismatic": 1, "planar": 2, "floating": 3}


@dataclass(frozen=True, eq=False)
class State:
    """Everything that the accelerations at one instant depend on."""

    q: Array
    v: Array
    u: Array
    #: The accelerations of the prescribed coordinates.
    prescribed: Array
    #: Of the muscles whose input is an excitation.
    activation: Array


class RigidTerms(NamedTuple):
    """The mass matrix (nv, nv) without armature, and the loads (nv,) of gravity and velocity."""

    mass: Array
    gravity: Array
    velocity: Array


class Drive(NamedTuple):
    """A shaft whose angle is the sum of some joints' positions, each times its ratio."""

    gears: list[tuple[Body, float]]
    inertia: float
    friction: float
    damping: float


def with_total(by_source: Array) -> Array:
    """Append the sum of the sources as a last row.

    Loads get it before they are solved for, so that the solution's total tests superposition.
    """
    total = by_source.sum(axis=0, keepdims=True)
    return np.concatenate([by_source, total])


class Mechanism:
    """A plant, as read from the text of its URDF and from every key of its plant file."""

    def __init__(self, urdf: str, declaration: Table) -> None:
        tree = BodyTree(read_urdf(urdf), declaration)
        self.declaration = declaration
        self.bodies = tree.bodies
        self.links = tree.links
        self.joints = tree.joints
        self.locked = tree.locked
        self.coordinates = tuple(tree.coordinates)
        self.positions = tuple(tree.positions)
        self.nv = len(self.coordinates)
        self.gravity = np.array(declaration["gravity"], dtype=float)
        self._by_joint = {body.joint: index for index, body in enumerate(self.bodies)}
        self._by_joint |= tree.joints

        #: The entries of v that are prescribed.
        self.prescribed = self._prescribed_columns(tree)
        #: Every input, in the order of u.
        self.inputs: list[str] = []
        #: For each input on joints, the load of one unit on each of them.
        self.joint_inputs: dict[str, dict[str, float]] = {}
        #: The inputs that are not controls.
        self.disturbances: list[str] = []
        #: The muscles whose input is an excitation, in the order of `State.activation`.
        self.activations: list[str] = []
        self._list_inputs(tree)
        self.sources = (*DRIFT, *self.inputs)

        #: Per body, whether any joint lies between it and the world.
        self.moves = [False]
        for body in self.bodies[1:]:
            self.moves.append(body.kind != "fixed" or self.moves[body.parent])
        #: A typical length (m).
        self.length = self._typical_length()
        #: (nv,): a typical change of each coordinate, which is that length or a radian.
        self.steps = self._typical_steps(tree)

    def _prescribed_columns(self, tree: BodyTree) -> list[int]:
        columns = set()
        for name in self.declaration["prescribed"]:
            if name in tree.columns:
                columns.update(tree.columns[name])
            else:
                columns.add(self.coordinates.index(name))
        return sorted(columns)

    def _list_inputs(self, tree: BodyTree) -> None:
        """List the inputs of joints, motors, [[input]], laws and muscles, in `input_order`."""
        declaration = self.declaration
        without_default = {*declaration["prescribed"], *declaration["passive"]}
        for table in declaration["input"]:
            if table["role"] == "control":
                without_default.add(table["joint"])
        for table in declaration["transmission"]:
            without_default.update(table["joints"])
        for joint in tree.simple_joints:
            if joint not in without_default:
                self.joint_inputs[joint] = {joint: 1.0}
        for table in declaration["transmission"]:
            for motor, row in zip(table["motors"], table["ratios"], strict=True):
                pairs = zip(table["joints"], row, strict=True)
                ratios = {joint: ratio for joint, ratio in pairs if joint not in self.locked}
                if any(ratios.values()):
                    self.joint_inputs[motor] = ratios
        self.inputs += self.joint_inputs
        for table in declaration["input"]:
            name = table["name"]
            self.inputs.append(name)
            if table["joint"]:
                self.joint_inputs[name] = {table["joint"]: 1.0}
            if table["role"] != "control":
                self.disturbances.append(name)
        for law in declaration["input_law"]:
            self.inputs += law["inputs"]
            if law["role"] != "control":
                self.disturbances += law["inputs"]
        for muscle in declaration["muscle"]:
            self.inputs.append(muscle["name"])
            if muscle["input"] == "excitation":
                self.activations.append(muscle["name"])
        first = [name for name in declaration["input_order"] if name in self.inputs]
        self.inputs = list(dict.fromkeys(first + self.inputs))
        self.activations.sort(key=self.inputs.index)

    def _typical_length(self) -> float:
        """Return the median of the moving links' offsets and the loops' lengths, or else 1 m."""
        lengths = [loop["length"] or 0.0 for loop in self.declaration["loop"]]
        for index, body in enumerate(self.bodies[1:], start=1):
            if self.moves[body.parent]:
                lengths.append(norm(body.origin[:3, 3]))
            if self.moves[index]:
                lengths.append(norm(body.com))
        lengths = [length for length in lengths if length > _NEGLIGIBLE_LENGTH * max(lengths)]
        return float(np.median(lengths)) if lengths else 1.0

    def _typical_steps(self, tree: BodyTree) -> Array:
        steps = np.ones(self.nv)
        for name, columns in tree.columns.items():
            kind = "planar" if len(columns) == 3 else self.joint(name).kind
            steps[columns[: _TRANSLATIONS.get(kind, 0)]] = self.length
        return steps

    @property
    def drives(self) -> list[Drive]:
        """The joints' armatures, and then the motors."""
        drives = [
            Drive([(self.joint(name), 1.0)], inertia, 0.0, 0.0)
            for name, inertia in self.declaration["armature"].items()
        ]
        for table in self.declaration["transmission"]:
            for index, motor in enumerate(table["motors"]):
                if motor in self.joint_inputs:
                    ratios = self.joint_inputs[motor].items()
                    gears = [(self.joint(name), ratio) for name, ratio in ratios]
                    keys = ("inertia", "friction", "damping")
                    drives.append(
                        Drive(gears, *(table[key][index] if table[key] else 0.0 for key in keys))
                    )
        return drives

    @property
    def armature(self) -> Array:
        """What the rotors add to the mass matrix (nv, nv)."""
        matrix = np.zeros((self.nv, self.nv))
        for drive in self.drives:
            for (first, ratio), (second, other) in product(drive.gears, repeat=2):
                slopes = ratio * first.multiplier * other * second.multiplier
                matrix[first.v_index, second.v_index] += drive.inertia * slopes
        return matrix

    def at(self, q: Array) -> "Mechanism":
        """Return a copy in which each joint's curve is the parabola that matches it at `q`.

        The accelerations at one state depend on nothing more.
        """
        here = copy.copy(self)
        here.bodies = [body.at(q) for body in self.bodies]
        return here

    def frame(self, name: str) -> int:
        """Return the index of the body of a link, a declared frame, a joint's child or `world`."""
        if name == "world":
            return 0
        if name in self.links:
            return self.links[name]
        return self._by_joint[name]

    def frame_pair(self, table: Table) -> list[int]:
        """Return the indices of the two bodies that a loop or a bushing joins."""
        return [self.frame(name) for name in table["frames"]]

    def joint(self, name: str) -> Body:
        """Return the body that a joint carries."""
        return self.bodies[self._by_joint[name]]

    def source_and_value(self, name: str, state: State) -> tuple[int, float]:
        """Return the row of the source that an input acts through, and how strongly it acts.

        An excitation acts through its muscle's activation.
        """
        if name in self.activations:
            index = self.activations.index(name)
            return ACTIVATION, float(state.activation[index])
        index = self.inputs.index(name)
        return len(DRIFT) + index, float(state.u[index])

    def as_velocity_source(self, values: Array) -> Array:
        """Return (sources + 1, ...) with `values` for the velocity and the total, and else zero."""
        by_source = np.zeros((len(self.sources), *values.shape))
        by_source[VELOCITY] = values
        return with_total(by_source)

    def frame_outputs(self, by_body: Array) -> Outputs:
        """Name the accelerations (sources + 1, bodies, 6) of the bodies that are frames."""
        return {("frame", name): by_body[:, self.frame(name)] for name in self.links}

    def moved(self, q: Array, step: Array) -> Array:
        """Return the posture reached from `q` by holding the velocity `step` for one second."""
        reached = np.array(q)
        for body in self.bodies:
            start = body.q_index
            if body.kind == "floating":
                motion = expm(twist_matrix(step[body.columns]))
                pose = body.floating_pose(q) @ motion
                quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()
                # Of the two quaternions, only the one on q's side makes the path smooth.
                quaternion *= np.sign(quaternion @ q[start + 3 : start + 7])
                reached[start : start + 7] = np.r_[pose[:3, 3], quaternion]
            elif body.kind != "fixed":
                reached[start] = q[start] + step[body.v_index]
        return reached
