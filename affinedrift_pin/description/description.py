"""A whole model as plain data, whatever it was read from."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ..core.errors import AffineDriftError, located, unknown_name
from ..core.notices import FieldValue, Notice, notice, one_a_cause
from .couplings import Coupling, Polyline, Polynomial, Spline
from .robot import GROUND, Link, Robot, pose
from .spec import WORLD, CouplingSpec, PayloadSpec, PlantSpec


@dataclass(frozen=True)
class Unread:
    """A part of a model's mechanics that no description can state. It makes loading refuse.

    Attributes:
        kind: The word that leaves it out, under the key `leave_out`.
        part: What it is, such as "the tendon 'cord', which wraps round a shape".
        key: The plant-file key with which a user can state it instead, if there is one.
        lines: The lines of a plant file that would do so.
    """

    kind: str
    part: str
    key: str = ""
    lines: str = ""


@dataclass
class Remarks:
    """What a reader left out, and what looks wrong to it."""

    #: Sentences on what was passed over and changes no number. `affinedrift check` lists them.
    ignored: list[str] = field(default_factory=list)
    #: Sentences on mechanics that were left out on purpose. Every report states them.
    assumptions: list[str] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    #: Whether neither the model's file nor the user has said which way gravity acts.
    gravity_assumed: bool = False

    def note(self, code: str, message: str, /, **fields: FieldValue) -> None:
        """Record a warning. Its fields, and not its message, must tell it from any other.

        A line does not, since a whole model may stand on one. Warnings that have a `part` are
        joined where their code and their `name` are the same.
        """
        self.notices.append(notice(code, message, False, **fields))


@dataclass(frozen=True, eq=False)
class Description:
    """A tree of links, and what a plant file adds to it.

    Attributes:
        robot: The tree as the model's own file states it.
        spec: The plant file's keys.
        files: Those that state exactly this description: the model's own, then any plant file.
        remarks: What the reader has to say about it.
    """

    robot: Robot
    spec: PlantSpec = field(default_factory=PlantSpec)
    files: tuple[Path, ...] = ()
    remarks: Remarks = field(default_factory=Remarks)

    def notices(self) -> list[Notice]:
        """Return the reader's notices, with those of one cause joined."""
        return one_a_cause(self.remarks.notices)

    def changed(self, robot: Robot | None = None, **keys: object) -> "Description":
        """Return a copy with another tree, or with other values, already checked, for its keys."""
        spec = self.spec.model_copy(update=keys)
        remarks = self.remarks
        if "gravity" in keys:
            remarks = replace(remarks, gravity_assumed=False)
        if robot is None:
            return Description(self.robot, spec, self.files, remarks)
        return Description(robot, spec, (), remarks)

    def with_curves_as_keys(self) -> "Description":
        """Move the couplings that a URDF cannot state from the tree to the plant file's keys."""
        curves = []
        freed = []
        for joint in self.robot.joints.values():
            if joint.coupling and not joint.coupling.is_linear:
                table = asdict(joint.coupling)
                polynomial = table.pop("coefficients", ())
                table["straight"] = isinstance(joint.coupling, Polyline)
                curves.append(CouplingSpec(joint=joint.name, polynomial=polynomial, **table))
                freed.append(replace(joint, coupling=None))
        if not curves:
            return self
        robot = self.robot.updated(joints=freed)
        return self.changed(robot, coupling=(*curves, *self.spec.coupling))

    def adjusted(self) -> Robot:
        """Return the tree with the plant file's friction, damping, couplings and payloads.

        Without any of those, the result is `robot` itself and not a copy.
        """
        robot = self.robot
        for key, values in (("friction", self.spec.friction), ("damping", self.spec.damping)):
            moving = [joint.name for joint in robot.moving_joints()]
            for name, value in values.items():
                if name not in moving:
                    raise AffineDriftError(f"'{key}': {unknown_name('moving joint', name, moving)}")
                robot = robot.with_joint_changed(name, **{key: value})
        for coupling in self.spec.coupling:
            robot = _with_coupling(robot, coupling)
        for payload in self.spec.payload:
            robot = _with_payload(robot, payload)
        return robot

    def with_frames(self) -> Robot:
        """Return the adjusted tree, with a massless link for each declared frame."""
        robot = self.adjusted()
        for frame in self.spec.frame:
            parents = [*robot.links, WORLD]
            with located(f"frame '{frame.name}'"):
                if frame.name in robot.links or f"{frame.name}_mount" in robot.joints:
                    raise AffineDriftError("the model already uses this name. Choose another.")
                if frame.parent not in parents:
                    raise unknown_name("link", frame.parent, parents)
            parent = GROUND if frame.parent == WORLD else frame.parent
            robot = robot.with_frame(frame.name, parent, pose(frame.xyz, frame.rpy))
        return robot


def _with_coupling(robot: Robot, declared: CouplingSpec) -> Robot:
    if declared.joint not in robot.joints:
        raise AffineDriftError(f"'coupling': {unknown_name('joint', declared.joint, robot.joints)}")
    curve: Coupling
    if declared.polynomial:
        curve = Polynomial(declared.leader, declared.polynomial)
    else:
        kind = Polyline if declared.straight else Spline
        curve = kind(declared.leader, declared.knots, declared.values)
    return robot.with_joint_changed(declared.joint, coupling=curve)


def _with_payload(robot: Robot, payload: PayloadSpec) -> Robot:
    with located(f"payload '{payload.name}'"):
        if payload.frame not in robot.links:
            raise unknown_name("link", payload.frame, robot.links)
        if payload.name in robot.links:
            raise AffineDriftError("a link or another payload has this name. Choose another.")
    robot = robot.with_frame(payload.name, payload.frame, pose(payload.xyz))
    return robot.updated([Link(payload.name, payload.mass)])
