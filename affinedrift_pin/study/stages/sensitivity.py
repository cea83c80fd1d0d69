"""How the outcomes respond to each input at each earlier time."""

from collections.abc import Iterator

import numpy as np

from ...analysis.what_if.branches import Intervention
from ...analysis.what_if.impedance import can_react, impedance_gains
from ...analysis.what_if.sensitivity import (
    Sensitivity,
    sensitivities_along,
    sensitivity_table,
    since_last_change,
)
from ...analysis.what_if.sweep_rows import QUICK
from ...core.arrays import Array, norm
from ...core.errors import AffineDriftError
from ...core.notices import warn
from ...motion.events import contact_events
from ...motion.motion import Motion
from ...motion.recovery import unexplained_acceleration
from ...plant.plant import Plant
from ...report.presentation import Panel, Plot, Series
from ..stage import Stage
from .branches import CLOSE_REPLAY
from .responses import STIFFNESSES, Responses

_OUTCOME_UNITS = {"speed": "m/s", "x": "m", "y": "m", "z": "m"}
_MOST_COORDINATES = 60  # the work grows with their cube
_MOST_LINES = 12
_MOST_SIGNED_LINES = 8


class OutcomeSensitivity(Stage):
    name = "sensitivity"

    _found: Sensitivity | None = None
    _responses: Responses | None = None

    def finish(self) -> None:
        case = self.case
        if case.timing.recent >= case.timing.moment or not case.plant.inputs:
            return
        if (count := len(case.plant.coordinates)) > _MOST_COORDINATES:
            warn(
                "no_sensitivity",
                f"There is no sensitivity table, because the plant has {count} coordinates and "
                f"analyze makes one for up to {_MOST_COORDINATES}. Call sensitivity(...) for it.",
                coordinates=count,
            )
            return
        try:
            window = since_last_change(case.motion.between(self._start(), case.timing.moment))
            held = Intervention.of(case.plant).held_by(case.body, case.motion)
            gains = [
                impedance_gains(case.plant, stiffness, can_react(case.plant))
                for stiffness in self._stiffnesses(window)
            ]
            self._found, *firm = sensitivities_along(
                window, held, case.outcomes, QUICK.evaluations(len(window.time)), gains
            )
        except AffineDriftError as error:
            warn("no_sensitivity", str(error))
        else:
            case.tables.append("sensitivity", sensitivity_table(self._found))
            if firm:
                self._responses = Responses.of(window, firm)
                case.tables.append("responses", self._responses.columns())

    def _stiffnesses(self, window: Motion) -> tuple[float, ...]:
        """Responses share the motion's own linearisation, so the inputs must reproduce it."""
        is_wanted = self.case.framing.is_alive or self.case.options.impedance
        return (
            STIFFNESSES
            if is_wanted
            and can_react(window.plant).any()
            and unexplained_acceleration(window) is None
            else ()
        )

    def _start(self) -> float:
        """A replay's sensitivity begins only where one still resembles the motion, or at the last
        branch.
        """
        case = self.case
        start = self.case.timing.recent
        if (
            case.swept is None
            or case.timing.horizons
            or unexplained_acceleration(case.window) is None
        ):
            return start
        allowed = CLOSE_REPLAY * case.plant.tree.length
        close = [
            row.start
            for row in case.swept.rows
            if row.start >= start and row.replay_position_error < allowed
        ]
        return min(close, default=case.timing.starts[-1])

    def notes(self) -> dict[str, str]:
        timing = self.case.timing
        if self._found is None or self._found.time[0] <= timing.start:
            return {}
        start = f"starts at {self._found.time[0]:.4g} s."
        if any(x.time > timing.recent for x in contact_events(self.case.window)):
            return {"Sensitivity": f"stops at the last change of contact, so it {start}"}
        return {"Sensitivity": start}

    def panels(self) -> list[Panel]:
        if self._found is None:
            return []
        units = {**_OUTCOME_UNITS, **self.case.framing.units}
        plots = [
            plot
            for outcome, unit in units.items()
            for plot in _plots(self.case.plant, self._found, outcome, unit)
        ]
        note = (
            "What a tiny extra push at each time does to the outcome. A steep rise to the left "
            "means that fixed inputs are unstable; large pushes do not scale from it."
        )
        if stop := self.notes().get("Sensitivity"):
            note += f" It {stop}"
        span = self.case.span_in_words if not stop else f"from {self._found.time[0]:.4g} s on"
        responses = [self._responses.panel(span)] if self._responses else []
        return [*responses, Panel("sensitivity", "Sensitivity", note, plots, question="what-if")]


def _plots(plant: Plant, found: Sensitivity, outcome: str, unit: str) -> Iterator[Plot]:
    gradient = found[outcome]
    name = outcome.replace("_", " ")
    if np.abs(gradient).max() < 1e-12:
        return
    strongest = sorted(np.argsort(-norm(gradient.T))[:_MOST_SIGNED_LINES])
    per = " or ".join(dict.fromkeys(plant.channels[k].unit or "unit" for k in strongest))
    sizes = {
        family: norm(gradient[:, plant.input_indices(family)]) for family in plant.input_families()
    }
    largest = sorted(sizes, key=lambda family: -sizes[family].max())[:_MOST_LINES]
    lines = [
        _on_log_axis(family, found.time, size, family)
        for family, size in sizes.items()
        if family in largest
    ]
    yield Plot(f"Final {name}: size", f"{unit} per {per}·s", lines, log=True)
    lines = [
        Series(plant.inputs[k], found.time, gradient[:, k], plant.inputs[k]) for k in strongest
    ]
    yield Plot(f"Final {name}: with sign", f"{unit} per {per}·s", lines)
    down, up = np.abs(found.correction[:, found.outcomes.index(outcome)]).T
    if np.isfinite([down, up]).all():
        lines = [
            _on_log_axis("down", found.time, down, "drift"),
            _on_log_axis("up", found.time, up, "inputs"),
        ]
        yield Plot(f"Room left to correct {name}", unit, lines, log=True)


def _on_log_axis(name: str, time: Array, size: Array, colour: str) -> Series:
    return Series(name, time, np.where(size > 1e-9 * size.max(), size, np.nan), colour)
