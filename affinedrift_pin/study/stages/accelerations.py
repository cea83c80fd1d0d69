"""The acceleration by source, at the frames, the centre of mass and the joints."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from ...affine.split import Split
from ...core.arrays import Array, norm
from ...core.result import by_source, long_columns
from ...core.schema import Stored
from ...motion.signals import Signal
from ...plant.plant import Plant
from ...report.presentation import Headline, Panel, Plot, Series
from ...results.table_files import file_stems
from ..showing.curves import shown_sources
from ..stage import Case, Run, Stage
from .branches import intervention_words

_FRAME_AXES = {
    "rate of change of speed": "m/s²",
    **dict.fromkeys(("x", "y", "z"), "m/s²"),
    **dict.fromkeys(("about x", "about y", "about z"), "rad/s²"),
}


class SpeedSplit(Stored):
    """Each source's and group's part (m/s) of the speed, counted from one time to another (s)."""

    start: float = Field(serialization_alias="from")
    to: float
    by_source: dict[str, float]


class SpeedResults(Stored):
    peak_speed: float
    outcome_time: float
    speed_accounting: SpeedSplit | None = None


def acceleration_units(plant: Plant) -> list[str]:
    return ["m/s²" if is_length else "rad/s²" for is_length in plant.tree.coordinates.is_length]


class Accelerations(Stage):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._speed_rate = np.empty((len(case.motion.time), len(case.plant.sources)))

    def visit(self, run: Run) -> None:
        case = self.case
        plant = self.case.plant
        solution = run.solution
        joints = solution
        case.tables.append("accelerations", joints.table(run.time))
        counterfactuals = {
            "drift": joints.drift,
            "ztcf": joints.ztcf,
            "zvcf": solution.at_rest.total,
        }
        case.by_label("counterfactuals", run.time, counterfactuals, plant.coordinates)
        case.curves.add("joints", run.time, shown_sources(joints))
        if any(link.mass for name, link in plant.robot.links.items() if plant.tree.carrier(name)):
            self._write_point("com", run.time, solution.at_com(), solution.speed_rate())
        for frame, table in file_stems("frame_", case.frames).items():
            split = self._write_point(
                table, run.time, solution.at(frame), solution.speed_rate(frame)
            )
            case.curves.add(f"frame {frame}", run.time, shown_sources(split))
            if frame == case.frame:
                self._speed_rate[run.rows] = split.values[..., 0]
        self._write_paths(run)

    def _write_point(self, table: str, time: Array, acceleration: Split, rate: Split) -> Split:
        """Returns both as one output, with the rate of change of speed first."""
        values = np.concatenate([acceleration.values, rate.values[..., None]], axis=2)
        self.case.tables.append(
            table, by_source(time, rate.sources, values, (*acceleration.columns, "speed_rate"))
        )
        return replace(
            rate, columns=("speed_rate", *acceleration.columns), values=np.roll(values, 1, axis=2)
        )

    def _write_paths(self, run: Run) -> None:
        case = self.case
        moving = case.plant.tree.kinematics(run.motion.q, run.motion.v, case.frames).frames.values()
        paths = np.stack(
            [
                np.column_stack([m.position, m.velocity[:, :3], norm(m.velocity[:, :3])])
                for m in moving
            ],
            1,
        )
        names = ("x", "y", "z", "vx", "vy", "vz", "speed")
        case.tables.append(
            "paths", long_columns(("time", run.time), ("frame", case.frames), paths, names)
        )
        case.speed[run.rows] = paths[:, 0, -1]

    def results(self) -> SpeedResults:
        case = self.case
        timing = self.case.timing
        time = self.case.motion.time
        results = SpeedResults(peak_speed=case.speed.max(), outcome_time=timing.moment)
        window = (time >= timing.start) & (time <= timing.moment)
        if window.sum() < 2:
            return results
        gained = Signal(time[window], self._speed_rate[window]).integral(timing.moment)
        shares = {
            name: share[0]
            for name, share in Split.of(case.plant, ("speed",), gained[None]).grouped().items()
        }
        return results.updated(
            speed_accounting=SpeedSplit(start=timing.start, to=timing.moment, by_source=shares)
        )

    def headlines(self) -> dict[str, Headline]:
        return {
            "speed": Headline(
                float(self.case.speed.max()), "m/s", f"peak speed of the {self.case.frame}"
            )
        }

    def panels(self) -> list[Panel]:
        case = self.case
        plant = self.case.plant
        curves = self.case.curves
        at_frames = [
            Plot(f"{frame}: {axis}", unit, curves.series(f"frame {frame}", column))
            for frame in case.frames
            for column, (axis, unit) in enumerate(_FRAME_AXES.items())
        ]
        at_joints = [
            Plot(f"joint {name}", unit, curves.series("joints", column))
            for column, (name, unit) in enumerate(
                zip(plant.coordinates, acceleration_units(plant), strict=True)
            )
            if name not in plant.prescribed
        ]
        ghost = (
            f"The dashed line is what the {case.frame} would have done with "
            f"{intervention_words(case.options)}"
        )
        speed = Plot(case.frame, "m/s", [Series("actual", case.motion.time, case.speed, "total")])
        note = (
            "At each instant the sources add up to the total. They do not say what removing one "
            "would lead to."
        )
        return [
            Panel("speed", "Speed", f"{ghost} from the branch on.", [speed], question="what-if"),
            Panel("acceleration", "Acceleration by source", note, at_frames + at_joints),
        ]
