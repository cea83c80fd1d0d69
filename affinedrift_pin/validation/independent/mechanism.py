"""A plant as plain data, one of its states, and what a formulation says about that state."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

from .bodies import Body, BodyTree
from .geometry import Array, size, twist_matrix
from .urdf import read_urdf

DRIFT = ("gravity", "velocity", "elastic", "damping", "friction", "prescribed", "activation")
GRAVITY, VELOCITY, ELASTIC, DAMPING, FRICTION, PRESCRIBED, ACTIVATION = range(len(DRIFT))
JOINTS = ("joints", "")

#: Keyed by kind and name, such as ("frame", "tip"). Each has one row per source, then one for the
#: total.
Outputs = dict[tuple[str, str], Array]
Declared = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class State:
    q: Array
    v: Array
    u: Array
    prescribed: Array  # the accelerations of the prescribed coordinates
    activation: Array  # of the muscles whose input is an excitation


def with_total(by_source: Array) -> Array:
    """Append the sum of the sources.

    Loads get it before they are solved for, so it tests superposition.
    """
    return np.concatenate([by_source, by_source.sum(axis=0, keepdims=True)])


class Mechanism:
    """`declaration` holds every key of a plant file, as dicts and tuples."""

    def __init__(self, urdf: str, declaration: Declared) -> None:
        tree = BodyTree(read_urdf(urdf), declaration)
        self.declaration = declaration
        self.bodies = tree.bodies
        self.links = tree.links
        self.joints = tree.joints
        self.coordinates = tuple(tree.coordinates)
        self.positions = tuple(tree.positions)
        self.gravity = np.array(declaration["gravity"], dtype=float)
        self._by_joint = {body.joint: index for index, body in enumerate(self.bodies)} | tree.joints

        def columns(names: tuple[str, ...]) -> set[int]:
            return {
                k
                for name in names
                for k in tree.columns.get(name) or [self.coordinates.index(name)]
            }

        self.prescribed = sorted(columns(declaration["prescribed"]))
        undriven = {*declaration["prescribed"], *declaration["passive"]}
        undriven |= {item["joint"] for item in declaration["input"] if item["role"] == "control"}
        defaults = [name for name in tree.simple_joints if name not in undriven]
        declared = [item["name"] for item in declaration["input"]]
        by_law = [name for law in declaration["input_law"] for name in law["inputs"]]
        self.inputs = (
            *defaults,
            *declared,
            *by_law,
            *(muscle["name"] for muscle in declaration["muscle"]),
        )
        self.sources = (*DRIFT, *self.inputs)
        #: The joint that each joint input acts on.
        self.joint_inputs = {name: name for name in defaults}
        self.joint_inputs |= {
            item["name"]: item["joint"] for item in declaration["input"] if item["joint"]
        }
        self.disturbances = [
            item["name"] for item in declaration["input"] if item["role"] != "control"
        ]
        for law in declaration["input_law"]:
            self.disturbances += law["inputs"] if law["role"] != "control" else ()
        self.activations = tuple(
            m["name"] for m in declaration["muscle"] if m["input"] == "excitation"
        )

        #: Per body, whether any joint lies between it and the world.
        self.moves = [False]
        for body in self.bodies[1:]:
            self.moves.append(body.kind != "fixed" or self.moves[body.parent])
        #: A typical length (m), and (nv,) a typical change of each coordinate: that length, or a
        #: radian.
        self.length = self._typical_length()
        self.steps = np.ones(len(self.coordinates))
        for name, owned in tree.columns.items():
            kind = "planar" if len(owned) == 3 else self.joint(name).kind
            self.steps[owned[: {"slide": 1, "planar": 2, "free": 3}.get(kind, 0)]] = self.length

    @property
    def armature(self) -> Array:
        """(nv,): what the armatures add to the diagonal of M."""
        added = np.zeros(len(self.coordinates))
        for name, value in self.declaration["armature"].items():
            added[self.joint(name).column] += self.joint(name).multiplier ** 2 * value
        return added

    def at(self, q: Array) -> "Mechanism":
        """With each curve that a joint follows replaced by its parabola at this posture.

        One state feels no more.
        """
        here = copy.copy(self)
        here.bodies = [body.at(q) for body in self.bodies]
        return here

    def _typical_length(self) -> float:
        lengths = [size(body.origin[:3, 3]) for body in self.bodies[1:] if self.moves[body.parent]]
        lengths += [
            size(body.com) for body, moves in zip(self.bodies, self.moves, strict=True) if moves
        ]
        lengths += [loop["length"] or 0.0 for loop in self.declaration["loop"]]
        lengths = [length for length in lengths if length > 1e-3 * max(lengths)]
        return float(np.median(lengths)) if lengths else 1.0

    def frame(self, name: str) -> int:
        """The body of a link, a declared frame, a joint's child or `world`."""
        if name == "world":
            return 0
        return self.links[name] if name in self.links else self._by_joint[name]

    def joint(self, name: str) -> Body:
        return self.bodies[self._by_joint[name]]

    def applied(self, name: str, state: State) -> tuple[int, float]:
        """The source that an input acts through, and how strongly.

        An excitation acts through activation.
        """
        if name in self.activations:
            return ACTIVATION, float(state.activation[self.activations.index(name)])
        index = self.inputs.index(name)
        return len(DRIFT) + index, float(state.u[index])

    def in_velocity(self, values: Array) -> Array:
        """(sources + 1, ...): `values` as the velocity source and as the total, and zero elsewhere."""
        by_source = np.zeros((len(self.sources), *values.shape))
        by_source[VELOCITY] = values
        return with_total(by_source)

    def moved(self, q: Array, step: Array) -> Array:
        """The posture reached by holding the velocity `step` for one second."""
        reached = np.array(q)
        for body in self.bodies:
            if body.kind == "free":
                pose = body.free_pose(q) @ expm(twist_matrix(step[body.columns]))
                quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()
                quaternion *= np.sign(quaternion @ q[body.place + 3 : body.place + 7])
                reached[body.place : body.place + 7] = np.r_[pose[:3, 3], quaternion]
            elif body.kind != "fixed":
                reached[body.place] = q[body.place] + step[body.column]
        return reached
