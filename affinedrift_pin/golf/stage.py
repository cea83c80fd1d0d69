"""Golf's stage of an analysis: the hands' forces and the swing's measures."""

from functools import cached_property

import numpy as np

from ..affine.split import WRENCH_COLUMNS
from ..core.arrays import Array
from ..core.result import by_source, long_columns
from ..core.schema import Stored
from ..human.chains import SIDES
from ..report.presentation import Headline, Panel, Plot, Series
from ..study.stage import Case, Run, Stage
from .capture.record import capture_of
from .measures import SEQUENCE, Aim, hand_wrenches, kinematic_columns, net_wrenches, shaft_columns
from .model.recipe import recipe_of
from .postures import angles_panel, event_angles
from .swing import DELIVERY, SwingCurves, SwingSection, sequence_in_words

_HAND_TABLES = {"lead": "hand_lead", "trail": "hand_trail", "net": "hands_net"}
_POWER_JOINTS = (
    "spine_rotation",
    *(
        f"{side}_{joint}"
        for side in SIDES
        for joint in ("shoulder_rotation", "forearm_pronation", "wrist_deviation")
    ),
)
_DELIVERY_SHOWN = 0.03  # s before impact; earlier, the angles wrap round


class SwingMeasures(Stage):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._aim = Aim.of(case.motion)
        self._net: list[Array] = []
        self._curves: SwingCurves | None = None
        self._angles: dict[str, Array] = {}

    def visit(self, run: Run) -> None:
        tables = self.case.tables
        solution = run.solution
        for key, values in hand_wrenches(solution).items():
            tables.append(
                _HAND_TABLES[key],
                by_source(run.time, solution.plant.sources, values, WRENCH_COLUMNS),
            )
        columns = (
            {"time": run.time}
            | kinematic_columns(run.motion, self._aim)
            | shaft_columns(run.motion)
        )
        tables.append("swing", list(columns.items()))
        if self.case.framing.events:
            self._net.append(net_wrenches(solution, run.motion.a))
            flows = np.stack([solution.joint_power(joint).total for joint in _POWER_JOINTS], axis=1)
            by_joint = long_columns(
                ("time", run.time), ("joint", _POWER_JOINTS), flows, ("by_force", "by_moment")
            )
            tables.append("joint_power", by_joint)

    def finish(self) -> None:
        if self._net:
            events = self.case.framing.events
            self._curves = SwingCurves(self.case.motion, events, np.concatenate(self._net))
            self._angles = event_angles(self.case.motion, events)
            self.case.tables.append(
                "swing_angles",
                [("event", np.array(list(events), dtype=object)), *self._angles.items()],
            )

    @cached_property
    def _section(self) -> SwingSection | None:
        return self._curves.section() if self._curves else None

    def sections(self) -> dict[str, Stored]:
        return {"swing": self._section} if self._section else {}

    def headlines(self) -> dict[str, Headline]:
        if not (swing := self._section):
            return {}
        return {
            "speed": Headline(swing.clubhead_speed, "m/s", "clubhead speed at impact"),
            "hand_force": Headline(
                swing.hand_force,
                "N",
                "net force of the hands on the club at impact",
                self.case.framing.events["impact"],
            ),
        }

    def notes(self) -> dict[str, str]:
        club = recipe_of(self.case.plant).club
        notes = {}
        if capture := capture_of(self.case.motion):
            notes["Capture"] = (
                f"{capture.marker_set} markers, {capture.handedness}-handed, up is {capture.up}, "
                f"the target line is {capture.target_source}"
            )
            if capture.mass_source:
                notes["Body mass"] = f"{capture.assumed.mass:.4g} kg, from {capture.mass_source}"
        mass = self.case.plant.robot.mass_beyond("club")
        kind = f"{club.like}, {club.length:.2f} m" if club else "the model's own"
        notes["Club assumed"] = f"{kind}, {1000 * mass:.0f} g"
        if self._section:
            notes["Kinematic sequence"] = sequence_in_words(self._section.sequence)
        return notes

    def panels(self) -> list[Panel]:
        if self._curves is None or self._section is None:
            return []
        panels = [
            _hand_panel(self._curves, self._section),
            angles_panel(self._angles, list(self.case.framing.events)),
            _sequence_panel(self._curves, sequence_in_words(self._section.sequence)),
        ]
        return [*panels, _shaft_panel(self._curves)] if self._curves.shaft else panels


def _hand_panel(swing: SwingCurves, section: SwingSection) -> Panel:
    def split(values: Array) -> list[Series]:
        names = ("drift", "inputs", "total")
        return [Series(name, swing.motion.time, values[:, k], name) for k, name in enumerate(names)]

    plots = [
        Plot("Force, along its own direction", "N", split(swing.force)),
        Plot("Couple in the swing plane", "N·m", split(swing.couple)),
    ]
    note = (
        "What both hands together apply at mid-grip. A positive couple turns the club towards "
        "the ball."
    )
    answer = (
        f"In the downswing the hands do {section.linear_work:.0f} J of linear work on the club, "
        f"along a path of {section.hand_path_length:.2f} m, and {section.angular_work:.0f} J of "
        "angular work."
    )
    return Panel("hands", "Hand force and couple", note, plots, answer=answer, question="effort")


def _sequence_panel(swing: SwingCurves, order: str) -> Panel:
    time = swing.motion.time
    columns = swing.columns
    late = swing.downswing[time[swing.downswing] > swing.events["impact"] - _DELIVERY_SHOWN]
    spins = [Series(name, time, np.degrees(columns[f"{name}_angular_speed"])) for name in SEQUENCE]
    plots = [
        Plot("Angular speed", "°/s", spins),
        Plot("Hand speed", "m/s", [Series("mid-grip", time, columns["hand_speed"])]),
        Plot(
            "Delivery",
            "°",
            [Series(name, time[late], np.degrees(columns[name][late])) for name in DELIVERY],
        ),
    ]
    note = (
        f"The segments reach their peaks in this order: {order} Delivery angles are positive when "
        "open, in-to-out or rising."
    )
    return Panel("sequence", "Kinematic sequence and delivery", note, plots, question="motion")


def _shaft_panel(swing: SwingCurves) -> Panel:
    time = swing.motion.time
    shaft = swing.shaft
    bend = [
        Series("lead", time, 1000 * shaft["shaft_lead"]),
        Series("toe down", time, 1000 * shaft["shaft_toe_down"]),
    ]
    plots = [
        Plot("Bend", "mm", bend),
        Plot("Stored energy", "J", [Series("energy", time, shaft["shaft_energy"])]),
        Plot("Part in clubhead speed", "m/s", [Series("shaft", time, shaft["shaft_speed"])]),
    ]
    note = (
        "Bend is the head's offset from the grip's line. The shaft's speed is what its unbending "
        "adds to the head's."
    )
    return Panel("shaft", "Shaft", note, plots, question="motion")
