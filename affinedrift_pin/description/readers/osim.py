"""Read an OpenSim model of version 4: its bodies, joints, couplers, locks and markers."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from ...core.arrays import Array, unit
from ...core.errors import listed, unknown_name
from ..couplings import Coupling, Polynomial
from ..description import Description, Remarks
from ..robot import Joint, Link, Visual, pose
from ..spec import WORLD, PlantSpec
from .chains import TreeBuilder
from .osim_functions import function_in, numbers_in, objects_in, text_in
from .xml_tree import Node, read_xml

_GROUND = "ground"
_X, _Y, _Z = np.eye(3)
# For each simple joint, what its coordinates do, in their order: whether each turns, and its axis.
_TURNS = [(True, _X), (True, _Y), (True, _Z)]
_SLIDES = [(False, _X), (False, _Y), (False, _Z)]
_SIMPLE_JOINTS = {
    "WeldJoint": [],
    "PinJoint": _TURNS[2:],
    "SliderJoint": _SLIDES[:1],
    "UniversalJoint": _TURNS[:2],
    "GimbalJoint": _TURNS,
    "BallJoint": _TURNS,
    "PlanarJoint": _TURNS[2:] + _SLIDES[:2],
    "FreeJoint": _TURNS + _SLIDES,
}


@dataclass(frozen=True, eq=False)
class _Axis:
    """A joint turns about or slides along `direction`, by a function of one coordinate or by a
    constant.
    """

    turns: bool
    direction: Array
    function: Coupling

    @property
    def sign(self) -> float:
        """±1 if the axis is simply its coordinate, and otherwise zero."""
        at_zero, slope = (float(self.function.derivative(order, 0.0)) for order in (0, 1))
        return slope if self.function.is_linear and not at_zero and abs(slope) == 1 else 0.0

    @property
    def is_constant(self) -> bool:
        return not self.function.leader or (
            self.function.is_linear and not self.function.derivative(1, 0.0)
        )


def read_osim(path: Path) -> Description:
    root = read_xml(path)
    version = root.attributes.get("Version", "")
    if root.tag != "OpenSimDocument" or not root.optional("Model"):
        raise root.refusal("this is not an OpenSim model. Give the model's .osim file.")
    if not version.isdecimal() or int(version) < 40000:
        raise root.refusal(
            f"the file's version is {version}, from before OpenSim 4. Open it in OpenSim 4 and "
            "save it again."
        )
    return _Translation(root.required("Model"), path).description()


class _Translation:
    def __init__(self, model: Node, path: Path) -> None:
        self._model = model
        self._path = path
        self._remarks = Remarks()
        self._builder = TreeBuilder(
            model.attributes.get("name") or path.stem, path.resolve().parent
        )
        self._builder.add_frame(_GROUND, WORLD, np.eye(4))
        self._bodies = {node.text("name"): node for node in objects_in(model, "BodySet")}
        self._coordinates: dict[str, Node] = {}
        self._root_coordinates: list[str] = []

    def description(self) -> Description:
        waiting = objects_in(self._model, "JointSet")
        while waiting:
            ready = [
                x
                for x in waiting
                if self._frame(x, "socket_parent_frame")[0] in self._builder.robot.links
            ]
            if not ready:
                raise waiting[0].refusal(
                    "this joint is not joined to the ground. Make its parent the body nearer to it."
                )
            for joint in ready:
                self._add_joint(joint)
            waiting = [joint for joint in waiting if joint not in ready]
        for name in set(self._bodies) - set(self._builder.robot.links):
            raise self._bodies[name].refusal(f"the body '{name}' has no joint. Add one.")
        self._add_couplers()
        for marker in objects_in(self._model, "MarkerSet"):
            body, origin = self._frame(marker, "socket_parent_frame")
            self._builder.add_frame(
                marker.text("name"), body, origin @ pose(numbers_in(marker, "location", [0, 0, 0]))
            )
        if forces := Counter(node.tag for node in objects_in(self._model, "ForceSet")):
            kinds = listed(f"{count} {kind}" for kind, count in forces.items())
            message = (
                f"{self._path}: muscles and other forces are left out ({kinds}). Joint torques "
                "stand for them all."
            )
            self._remarks.note("forces_left_out", message, kinds=list(forces))
        return Description(self._builder.robot, self._spec(), remarks=self._remarks)

    def _spec(self) -> PlantSpec:
        own = {
            name: node
            for name, node in self._coordinates.items()
            if not self._builder.robot.joints[name].coupling
        }
        locked = {
            name: float(numbers_in(x, "default_value", [0])[0])
            for name, x in own.items()
            if text_in(x, "locked") == "true"
        }
        return PlantSpec(
            gravity=tuple(numbers_in(self._model, "gravity", [0, -9.80665, 0]).tolist()),
            locked=locked,
            prescribed=tuple(
                name
                for name, x in own.items()
                if text_in(x, "prescribed") == "true" and name not in locked
            ),
            passive=tuple(
                name for name in self._root_coordinates if name in own and name not in locked
            ),
        )

    def _frame(
        self, holder: Node, socket: str, scope: Node | None = None, depth: int = 0
    ) -> tuple[str, Array]:
        """The body that a socket leads to, and the frame's place on it.

        A joint's own frames come first.
        """
        *folders, name = holder.required(socket).content.split("/")
        owners = [
            x
            for tag in ("JointSet", "BodySet")
            for x in objects_in(self._model, tag)
            if x.attributes.get("name") in folders[-1:]
        ]
        is_body = name in (*self._bodies, _GROUND)
        for place in (
            []
            if is_body and folders[-1:] in (["bodyset"], [""])
            else [*owners, scope or holder, *([] if is_body else [self._model])]
        ):
            for frame in place.descendants():
                if (
                    frame.tag == "PhysicalOffsetFrame"
                    and frame.attributes.get("name") == name
                    and frame is not holder
                    and depth < 20
                ):
                    offset = pose(numbers_in(frame, "translation", [0, 0, 0]))
                    offset[:3, :3] = Rotation.from_euler(
                        "XYZ", numbers_in(frame, "orientation", [0, 0, 0])
                    ).as_matrix()
                    body, origin = self._frame(frame, "socket_parent", scope or holder, depth + 1)
                    return body, origin @ offset
        if not is_body:
            raise holder.refusal(
                f"<{socket}> names '{name}', which is no body or offset frame. Correct it."
            )
        return name, np.eye(4)

    def _link(self, name: str) -> Link:
        body = self._bodies[name]
        mass = numbers_in(body, "mass", [0])[0]
        (xx, yy, zz, xy, xz, yz) = numbers_in(body, "inertia", [0] * 6)
        if min(mass, xx, yy, zz) < 0:
            raise body.refusal(
                f"the body '{name}' has a negative mass or moment of inertia. Correct it."
            )
        inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        visuals = []
        # OpenSim keeps its bones with itself, so a model that has none beside it lacks nothing
        # worth a warning.
        has_bones = any(
            (self._path.parent / folder).is_dir() for folder in ("Geometry", "../Geometry")
        )
        for mesh in (node for node in objects_in(body, "attached_geometry") if node.tag == "Mesh"):
            files = (
                f"{folder}{Path(text_in(mesh, 'mesh_file')).stem}{x}"
                for folder in ("Geometry/", "", "../Geometry/")
                for x in (".vtp", ".obj", ".stl")
            )
            scale = tuple(numbers_in(mesh, "scale_factors", [1, 1, 1]).tolist())
            found = next((file for file in files if (self._path.parent / file).is_file()), None)
            if found or has_bones:
                visuals.append(Visual("mesh", scale, mesh=found or text_in(mesh, "mesh_file")))
        return Link(
            name,
            float(mass),
            numbers_in(body, "mass_center", [0, 0, 0]),
            inertia,
            tuple(visuals),
            f"line {body.line}",
        )

    def _add_joint(self, joint: Node) -> None:
        (parent, origin), (child, on_child) = (
            self._frame(joint, f"socket_{side}_frame") for side in ("parent", "child")
        )
        if child in self._builder.robot.links:
            raise joint.refusal(
                f"'{child}' has a second joint, which closes a loop. Declare that with [[loop]] "
                "instead."
            )
        own = {node.text("name"): node for node in objects_in(joint, "coordinates")}
        self._coordinates |= own
        # The slides act first, along the parent frame's axes, though they are listed last.
        axes = sorted(_axes(joint, list(own)), key=lambda axis: axis.turns)
        # Each coordinate is the last axis that simply is that coordinate, so a turn rather than a
        # slide.
        carriers = {
            axis.function.leader: axis for axis in axes if axis.sign and axis.function.leader in own
        }
        chain = []
        ahead = np.eye(4)
        for k, axis in enumerate(axes):
            kind = "revolute" if axis.turns else "prismatic"
            name = axis.function.leader
            if axis.is_constant:
                move = axis.direction * axis.function.derivative(0, 0.0)
                ahead = (
                    ahead
                    @ pin.exp6(
                        np.r_[0, 0, 0, move] if axis.turns else np.r_[move, 0, 0, 0]
                    ).homogeneous
                )
                continue
            if carriers.get(name) is axis:
                chain.append(_coordinate(own[name], kind, ahead, axis.sign * axis.direction))
            else:
                chain.append(
                    Joint(
                        f"{joint.text('name')}_axis{k + 1}",
                        kind,
                        "",
                        "",
                        ahead,
                        axis.direction,
                        coupling=axis.function,
                    )
                )
            ahead = np.eye(4)
        self._builder.attach(
            self._link(child), parent, origin, chain, ahead @ np.linalg.inv(on_child)
        )
        for name in (name for name in own if name not in carriers):
            # It moves the body only through functions. As in OpenSim, it is then no angle, and is
            # never in degrees.
            self._builder.attach(
                Link(f"{name}_link"),
                parent,
                origin,
                [_coordinate(own[name], "prismatic", np.eye(4), _X)],
            )
        if parent == _GROUND and sum(not axis.turns for axis in carriers.values()) > 1:
            self._root_coordinates += own

    def _add_couplers(self) -> None:
        for node in (
            x
            for x in objects_in(self._model, "ConstraintSet")
            if text_in(x, "isEnforced") != "false"
        ):
            leaders = text_in(node, "independent_coordinate_names").split()
            name = text_in(node, "dependent_coordinate_name")
            if node.tag != "CoordinateCouplerConstraint" or len(leaders) != 1:
                raise node.refusal(
                    f"the {node.tag} '{node.attributes.get('name', '')}' is not read: only "
                    "couplers of one coordinate are. Remove it, and declare it with [[loop]] in "
                    "a plant file."
                )
            if name not in self._coordinates:
                raise node.refusal(str(unknown_name("coordinate", name, self._coordinates)))
            coupling = function_in(node, leaders[0], numbers_in(node, "scale_factor", [1])[0])
            robot = self._builder.robot
            self._builder.robot = robot.updated(
                joints=[replace(robot.joints[name], coupling=coupling)]
            )


def _coordinate(node: Node, kind: str, origin: Array, direction: Array) -> Joint:
    words = text_in(node, "range").split()
    ends = replace(node, attributes=dict(zip(("lower", "upper"), words, strict=False)))
    lower, upper = (
        (ends.limit("lower", 0), ends.limit("upper", 0)) if len(words) == 2 else (-np.inf, np.inf)
    )
    default = float(numbers_in(node, "default_value", [0])[0])
    return Joint(
        node.text("name"),
        kind,
        "",
        "",
        origin,
        direction,
        lower,
        upper,
        place=f"line {node.line}",
        default=default,
    )


def _axes(joint: Node, coordinates: list[str]) -> list[_Axis]:
    if joint.tag in _SIMPLE_JOINTS:
        motions = _SIMPLE_JOINTS[joint.tag]
        if len(motions) != len(coordinates):
            raise joint.refusal(
                f"a {joint.tag} has {len(motions)} coordinates, but this lists "
                f"{len(coordinates)}. Correct it."
            )
        return [
            _Axis(turns, direction, Polynomial(name))
            for (turns, direction), name in zip(motions, coordinates, strict=True)
        ]
    if joint.tag != "CustomJoint":
        raise joint.refusal(
            f"the {joint.tag} is not read. These are: {listed([*_SIMPLE_JOINTS, 'CustomJoint'])}."
        )
    axes = []
    for k, node in enumerate(joint.required("SpatialTransform").every("TransformAxis")):
        names = text_in(node, "coordinates").split()
        direction = numbers_in(node, "axis", np.eye(3)[k % 3].tolist())
        if len(names) > 1 or not direction.any():
            raise node.refusal(
                "an axis needs a direction, and may depend on one coordinate at most. Correct it."
            )
        axes.append(_Axis(k < 3, unit(direction), function_in(node, "".join(names))))
    return axes
