"""A whole model as plain data, whatever it was read from."""

from dataclasses import dataclass, field
from pathlib import Path

from .._errors import AffineDriftError, located, unknown_name
from .._notices import FieldValue, Notice, notice
from .robot import GROUND, Robot, pose
from .spec import WORLD, PlantSpec


@dataclass
class Remarks:
    """What a reader left out, and what looks wrong to it."""

    ignored: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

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
        """The reader's notices, less those of a spring or a loop that the plant file has since applied."""
        applied = {("spring_left_out", spring.joint) for spring in self.spec.spring}
        applied |= {("loop_left_out", "") for _ in self.spec.loop}
        return [item for item in self.remarks.notices if (item.code, item.fields.get("joint")) not in applied]

    def changed(self, robot: Robot | None = None, **keys: object) -> "Description":
        """The same with another tree, or with other checked values for plant-file keys."""
        files = self.files if robot is None else ()
        return Description(robot or self.robot, self.spec.model_copy(update=keys), files, self.remarks)

    def with_frames(self) -> Robot:
        """The tree, with a massless link for each declared frame."""
        robot = self.robot
        for frame in self.spec.frame:
            with located(f"frame '{frame.name}'"):
                if frame.name in robot.links or f"{frame.name}_mount" in robot.joints:
                    raise AffineDriftError("the model already uses this name. Choose another.")
                if frame.parent not in (*robot.links, WORLD):
                    raise unknown_name("link", frame.parent, [*robot.links, WORLD])
            parent = GROUND if frame.parent == WORLD else frame.parent
            robot = robot.with_frame(frame.name, parent, pose(frame.xyz, frame.rpy))
        return robot
