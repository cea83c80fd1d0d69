"""A whole model as plain data, whatever it was read from."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.errors import AffineDriftError, located, unknown_name
from ..core.notices import FieldValue, Notice, notice, one_a_cause
from .couplings import Polynomial, Spline
from .robot import GROUND, Link, Robot, pose
from .spec import WORLD, CouplingSpec, PlantSpec


@dataclass
class Remarks:
    """What a reader left out, and what looks wrong to it."""

    ignored: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    #: Whether neither the model's file nor the user has said which way gravity acts.
    gravity_assumed: bool = False

    def note(self, code: str, message: str, /, **fields: FieldValue) -> None:
        self.notices.append(notice(code, message, False, **fields))


@dataclass(frozen=True, eq=False)
class Description:
    """The tree, and what a plant file adds to it.

    `files` are those that state exactly this description: the model's own, then any plant file.
    """

    robot: Robot
    spec: PlantSpec = field(default_factory=PlantSpec)
    files: tuple[Path, ...] = ()
    remarks: Remarks = field(default_factory=Remarks)

    def notices(self) -> list[Notice]:
        """The reader's notices, less those of a spring or a loop that the plant file has since
        applied.
        """
        applied = {("spring_left_out", spring.joint) for spring in self.spec.spring}
        if len(self.spec.loop) >= sum(
            item.code == "loop_left_out" for item in self.remarks.notices
        ):
            applied.add(("loop_left_out", ""))
        return one_a_cause(
            x for x in self.remarks.notices if (x.code, x.fields.get("joint")) not in applied
        )

    def changed(self, robot: Robot | None = None, **keys: object) -> "Description":
        """The same with another tree, or with other checked values for plant-file keys."""
        files = self.files if robot is None else ()
        remarks = (
            replace(self.remarks, gravity_assumed=False) if "gravity" in keys else self.remarks
        )
        return Description(robot or self.robot, self.spec.model_copy(update=keys), files, remarks)

    def with_curves_as_keys(self) -> "Description":
        """The same, with the couplings that a URDF cannot state moved from the tree into the plant
        file's keys.
        """
        curved = [x for x in self.robot.joints.values() if x.coupling and not x.coupling.is_linear]
        if not curved:
            return self
        tables: list[dict[str, Any]] = [
            {"joint": x.name} | asdict(x.coupling) for x in curved if x.coupling
        ]
        keys = [CouplingSpec(polynomial=table.pop("coefficients", ()), **table) for table in tables]
        freed = self.robot.updated(joints=[replace(joint, coupling=None) for joint in curved])
        return self.changed(freed, coupling=(*keys, *self.spec.coupling))

    def adjusted(self) -> Robot:
        """The tree with the plant file's payloads, couplings, friction and damping; or, without
        any, itself.
        """
        robot = self.robot
        for key, values in (("friction", self.spec.friction), ("damping", self.spec.damping)):
            moving = [
                name
                for name, joint in robot.joints.items()
                if joint.kind not in ("fixed", "floating")
            ]
            for name, value in values.items():
                if name not in moving:
                    raise AffineDriftError(f"'{key}': {unknown_name('moving joint', name, moving)}")
                changes: Any = {key: value}
                robot = robot.updated(joints=[replace(robot.joints[name], **changes)])
        for item in self.spec.coupling:
            if item.joint not in robot.joints:
                raise AffineDriftError(
                    f"'coupling': {unknown_name('joint', item.joint, robot.joints)}"
                )
            curve = (
                Polynomial(item.leader, item.polynomial)
                if item.polynomial
                else Spline(item.leader, item.knots, item.values)
            )
            robot = robot.updated(joints=[replace(robot.joints[item.joint], coupling=curve)])
        for payload in self.spec.payload:
            with located(f"payload '{payload.name}'"):
                if payload.frame not in robot.links:
                    raise unknown_name("link", payload.frame, robot.links)
                if payload.name in robot.links:
                    raise AffineDriftError(
                        "a link or another payload has this name. Choose another."
                    )
            robot = robot.with_frame(payload.name, payload.frame, pose(payload.xyz))
            robot = robot.updated([Link(payload.name, payload.mass)])
        return robot

    def with_frames(self) -> Robot:
        """The tree, with a massless link for each declared frame."""
        robot = self.adjusted()
        for frame in self.spec.frame:
            with located(f"frame '{frame.name}'"):
                if frame.name in robot.links or f"{frame.name}_mount" in robot.joints:
                    raise AffineDriftError("the model already uses this name. Choose another.")
                if frame.parent not in (*robot.links, WORLD):
                    raise unknown_name("link", frame.parent, [*robot.links, WORLD])
            parent = GROUND if frame.parent == WORLD else frame.parent
            robot = robot.with_frame(frame.name, parent, pose(frame.xyz, frame.rpy))
        return robot
