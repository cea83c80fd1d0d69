"""The motion as it was used, its inputs, and the parts of the torque that it needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...affine.inputs.inverse import TORQUE_PARTS, solve_inputs
from ...core.errors import listed
from ...core.schema import Stored
from ...motion.recovery import warn_of_bounds
from ...report.presentation import Panel, Plot, Series
from ..stage import Run, Stage

_MOST_BANDS = 12  # in one plot


class InputResults(Stored):
    #: Outside any span in which the inputs should not be trusted; and when (s) each peak comes.
    peak_inputs: dict[str, float]
    peak_input_times: dict[str, float]


class Inputs(Stage):
    def visit(self, run: Run) -> None:
        case = self.case
        plant = self.case.plant
        motion = run.motion
        inputs = dict(zip(plant.inputs, motion.u.T, strict=True))
        case.tables.append("motion", list(motion.columns(case.motion).items()))
        case.tables.append("inputs", [("time", run.time), *inputs.items()])
        case.curves.add("inputs", run.time, inputs)
        states = replace(motion.states_for_inverse_dynamics(), first=run.rows.start)
        needed = solve_inputs(
            plant, states, motion.a, "min-norm", np.zeros(len(plant.inputs), bool)
        )
        case.by_label(
            "torques",
            run.time,
            {name: getattr(needed, name) for name in TORQUE_PARTS},
            plant.coordinates,
        )

    def finish(self) -> None:
        warn_of_bounds(self.case.motion)

    def results(self) -> InputResults:
        motion = self.case.motion
        doubt = self.case.framing.unreliable
        names = self.case.plant.inputs
        sizes = np.abs(motion.u)
        if doubt:
            sizes[(motion.time > doubt.start) & (motion.time <= doubt.end)] = 0.0
        return InputResults(
            peak_inputs=dict(zip(names, sizes.max(axis=0), strict=True)),
            peak_input_times=dict(zip(names, motion.time[sizes.argmax(axis=0)], strict=True)),
        )

    def notes(self) -> dict[str, str]:
        record = self.case.motion.provenance
        notes = {}
        if record.filter:
            cutoffs = " and ".join(f"{cutoff:.3g} Hz" for cutoff in record.filter.cutoffs)
            chosen = f"chosen {record.filter.chosen}" if cutoffs and record.filter.chosen else ""
            notes["Filter"] = ", ".join(filter(None, [record.filter.method, cutoffs, chosen]))
        if record.repaired:
            counts = listed(
                f"{heading} ({len(times)})" for heading, times in record.repaired.items()
            )
            notes["Glitches repaired"] = counts
        places = self.case.plant.spec.locked.items()
        if places:
            notes["Locked (rad or m)"] = listed(
                f"{name} at {value:.4g}" + (" as logged" if name in record.locked else "")
                for name, value in places
            )
        origin = f"from inverse dynamics ({record.allocation})" if record.allocation else "as given"
        return notes | {"Inputs": origin if self.case.plant.inputs else "none"}

    def panels(self) -> list[Panel]:
        plant = self.case.plant
        recovery = self.case.motion.provenance.inverse_dynamics
        units = {channel.name: channel.unit or "fraction" for channel in plant.channels}
        sets = dict(plant.groups)
        for unit in dict.fromkeys(units.values()):
            sets[f"All in {unit}"] = tuple(name for name in plant.inputs if units[name] == unit)
        lines = {
            series.name: replace(series, level="") for series in self.case.curves.series("inputs")
        }
        plots = []
        for label, members in sets.items():
            unit = " or ".join(dict.fromkeys(units[name] for name in members))
            plots.append(
                Plot(label, unit, [*(lines[name] for name in members), *self._bands(members)])
            )
        note = "What each input applies."
        if recovery and recovery.nullity:
            note += (
                " The motion does not fix how they share the load; this is the stated allocation."
            )
        return [
            Panel(
                "inputs",
                "Torques" if set(units.values()) == {"N·m"} else "Inputs",
                note,
                plots,
                question="effort",
            )
        ]

    def _bands(self, names: Sequence[str]) -> Iterator[Series]:
        found = self.case.uncertainty
        if found is None or len(names) > _MOST_BANDS:
            return
        for name, column in zip(names, self.case.plant.input_indices(names), strict=True):
            low, high = found.input_bands[:, column].T
            yield Series(
                f"{name}, 95% band",
                found.time,
                self.case.window.u[:, column],
                name,
                band=(low, high),
            )
