"""The sweep of branches: what would have happened, from each of several moments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...analysis.what_if.branches import CONTROLS, Intervention, Restraints
from ...analysis.what_if.sweep_rows import QUICK, SweepRow, SweepSetup
from ...analysis.what_if.sweeps import SWEEP_TOLERANCE, Schedule, Sweep, run_sweep
from ...core.arrays import norm
from ...core.errors import listed
from ...core.notices import warn
from ...core.result import named_columns
from ...core.schema import Stored
from ...motion.motion import Motion
from ...plant.plant import LEGS
from ...report.presentation import Headline, Panel, Plot, Series
from ...report.wording import Wording
from ..options import Options
from ..stage import Case, Stage

#: A replay that ends within this share of the model's typical length counts as following the
#: motion.
CLOSE_REPLAY = 0.01


class BranchResults(Stored):
    #: The sweep's row for the branch that is shown.
    branch: dict[str, float | str] | None


class SolverSection(Stored):
    methods: list[str]
    tolerance: float
    input_interpolation: str
    intervention: str
    branch_starts: list[float]
    horizons: list[float]
    #: The joints and groups that keep to their measured paths.
    follow: list[str]


def intervention_words(options: Options) -> str:
    """What the branches change, to follow the word "with"."""
    changes = [f"{name} off" for name in options.off or ()]
    changes += [f"{name} × {factor:g}" for name, factor in (options.scale or {}).items()]
    changes += [f"{name} delayed {lag:g} s" for name, lag in (options.delay or {}).items()]
    return "no torque" if options.is_ztcf else ", ".join(changes) or "nothing changed"


def assumption_words(body: Restraints, case: Case) -> str:
    """What a ghost keeps and assumes."""
    sentences = [
        "The ghost keeps the posture and the speed that it starts with, and gravity and any "
        "springs still act."
    ]
    sentences += _held_by(body, case)
    if (
        case.framing.is_alive
        or case.plant.spec.muscle
        or (case.motion.ground and not case.plant.contacts)
    ):
        sentences.append(
            'Zero torque is not "no muscle": muscles can pull against each other with no net '
            "torque."
        )
    return " ".join(sentences)


def _held_by(body: Restraints, case: Case) -> list[str]:
    plant = case.plant
    motion = case.motion
    if body.stops or plant.stops:
        sentences = [
            "Joints meet stops at the ends of their ranges, which reach full strength 10° beyond "
            "them."
        ]
    else:
        sentences = [
            "Nothing holds a joint within its range, so the ghost may take postures that the "
            "real one cannot."
        ]
    if body.impedance:
        sentences.append(
            "The controls that are not off pull towards the measured motion, with K = "
            f"{body.impedance:g}."
        )
    if plant.feet and set(plant.joints_of(LEGS)) <= set(plant.joints_of(body.follow)):
        return [*sentences, "The legs keep to their measured path, and so the pelvis does too."]
    if plant.feet:
        sentences.append("The legs are not kept on their path.")
    is_named = "prescribed" in case.framing.words
    if is_named:
        sentences.append(f"The {case.words['prescribed']} move as measured.")
    if followed := [*(() if is_named else plant.spec.prescribed), *plant.joints_of(body.follow)]:
        sentences.append(f"These move as measured: {listed(followed)}.")
    if plant.contacts:
        sentences.append("Its contacts land, slip and lift off by Coulomb's law.")
    elif motion.ground and not motion.ground.count:
        sentences.append("The measured ground loads are replayed, wherever its feet go.")
    elif motion.ground:
        sentences.append(
            "It keeps the feet that it starts on, and ends when one would lift off or touch down."
        )
    return sentences


def _shown_row(swept: Sweep | None, case: Case) -> SweepRow | None:
    rows = [row for row in (swept.rows if swept else ()) if row.start == case.timing.shown]
    return rows[-1] if rows and np.isfinite(rows[-1].speed) else None


def _solver_methods(swept: Sweep | None) -> list[str]:
    return sorted(
        {
            x.provenance.solver.method
            for x in (swept.branches if swept else ())
            if x and x.provenance.solver
        }
    )


class Branches(Stage):
    name = "branches"

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        options = case.options
        removed = CONTROLS if options.is_ztcf else options.off or ()
        self._change = Intervention.of(case.plant, removed, options.scale, options.delay)
        self._swept: Sweep | None = None

    def finish(self) -> None:
        if self.case.timing.starts:
            self.case.swept = self._run(self.case.branch_body, "")
            self._warn_of_replays(self.case.swept)

    def _run(self, body: Restraints, suffix: str, replays: Sequence[Motion | None] = ()) -> Sweep:
        """`suffix` goes on the names of its tables."""
        case = self.case
        timing = self.case.timing
        schedule = Schedule(
            timing.starts,
            at=None if timing.horizons else max(timing.moment, *timing.starts),
            horizons=np.unique(timing.horizons) if timing.horizons else None,
            event="arrival" if case.options.arrival else None,
        )
        change = self._change.held_by(body, case.motion)
        trial = SweepSetup(change, change.replay(), case.outcomes, SWEEP_TOLERANCE, QUICK)
        self._swept = swept = run_sweep(case.motion, trial, schedule, case.executor, replays)
        case.tables.append(f"sweep{suffix}", list(swept.columns.items()))
        for start, branch in zip(timing.starts, swept.branches, strict=True):
            if branch is not None:
                self._write_branch(f"branches{suffix}", start, branch)
        return swept

    def _write_branch(self, table: str, start: float, branch: Motion) -> None:
        frame = self.case.plant.tree.frame_motion(branch.q, branch.v, self.case.frame)
        times = {"time": branch.time, "start": np.full(len(branch.time), start)}
        path = named_columns(frame.position, ("frame_x", "frame_y", "frame_z"))
        path["frame_speed"] = norm(frame.velocity[:, :3])
        self.case.tables.append(
            table, list((times | branch.state_columns([*times, *path]) | path).items())
        )

    def _warn_of_replays(self, swept: Sweep) -> None:
        worst = swept.rows[int(np.nan_to_num(swept.columns["replay_position_error"]).argmax())]
        if worst.replay_position_error > CLOSE_REPLAY * self.case.plant.tree.length:
            warn(
                "replay_misses",
                f"Replaying the inputs from {worst.start:.4g} s misses the measured "
                f"'{self.case.frame}' by {1000 * worst.replay_position_error:.3g} mm: the plant "
                "is unstable under fixed inputs, or they do not reproduce the motion. The "
                "sweep's changes are from the replay; its table gives each replay's error.",
                start=worst.start,
                distance=worst.replay_position_error,
            )

    @property
    def _shown(self) -> SweepRow | None:
        return _shown_row(self._swept, self.case)

    def results(self) -> Stored:
        return BranchResults(branch=self._shown.cells(self.case.outcomes) if self._shown else None)

    def sections(self) -> dict[str, Stored]:
        case = self.case

        section = SolverSection(
            methods=_solver_methods(case.swept),
            tolerance=SWEEP_TOLERANCE,
            input_interpolation="cubic spline, cut at steps",
            intervention="branched ZTCF"
            if case.options.is_ztcf
            else intervention_words(case.options),
            branch_starts=case.timing.starts,
            horizons=list(case.timing.horizons),
            follow=list(case.branch_body.follow),
        )
        return {"solver": section}

    def headlines(self) -> dict[str, Headline]:
        case = self.case
        row = self._shown
        if row is None:
            return {}
        event = next(reversed(list(case.framing.events)), None)
        if event and row.time == case.timing.moment:
            when = f"for the last {1000 * (row.time - row.start):.0f} ms before {event}"
        else:
            actual = np.interp(row.time, case.motion.time, case.speed).round(4)
            when = f"from {row.start:.4g} s on, at {row.time:.4g} s (actual: {actual:.3g} m/s)"
        held = (
            ", with joint stops"
            if case.options.stops or case.swept_with_stops is self._swept
            else ""
        )
        held += " and the legs on their path" if LEGS in case.branch_body.follow else ""
        return {
            "branch": Headline(
                row.speed, "m/s", f"its speed with {intervention_words(case.options)} {when}{held}"
            )
        }

    def panels(self) -> list[Panel]:
        swept = self.case.swept
        if swept is None:
            return []
        per_start = len(swept.rows) // len(swept.branches)
        last = {name: column[per_start - 1 :: per_start] for name, column in swept.columns.items()}
        speed = [
            Series("simulated change", last["start"], last["speed_change"], "ghost"),
            Series(
                "same-state terms added up",
                last["start"],
                last["accounting_speed_change"],
                "damping",
                dashed=True,
            ),
        ]
        if stopped := self.case.swept_with_stops:
            speed.insert(
                0,
                Series(
                    "with stops",
                    last["start"],
                    stopped.columns["speed_change"][per_start - 1 :: per_start],
                    "drift",
                ),
            )
        error = Series("distance", last["start"], 1000 * last["replay_position_error"], "total")
        plots = [
            Plot("Change in final speed", "m/s", speed),
            Plot(
                "Change in final position",
                "m",
                [Series("distance", last["start"], last["distance"], "ghost")],
            ),
            Plot("Error of the replay", "mm", [error]),
        ]
        note = (
            f"Each point is one simulation with {intervention_words(self.case.options)} from that "
            "time on. Adding up same-state terms (dashed) gives another answer. Click a point to "
            "show its branch."
        )
        return [
            Panel(
                "sweep",
                "What if, from each moment",
                note,
                plots,
                x="start",
                answer=self._answer(),
                question="what-if",
            )
        ]

    def _answer(self) -> str:
        """For the branch that the page opens on."""
        case = self.case
        row = _shown_row(case.swept_with_stops or case.swept, case)
        if row is None:
            return ""
        names = {time: name for name, time in case.framing.events.items()}
        speeds = [
            Headline(x, "m/s", "").figure
            for x in (row.speed, float(np.interp(row.time, case.motion.time, case.speed)))
        ]
        return (
            f"With {intervention_words(case.options)} from {row.start:.3f} s on, the {case.frame} "
            f"would move at {speeds[0]} at {names.get(row.time, f'{row.time:.3f} s')}, instead of "
            f"{speeds[1]}."
        )

    def methods(self) -> str:
        case = self.case
        if case.swept is None:
            return ""
        kind = "Zero-torque counterfactuals" if case.options.is_ztcf else "Counterfactuals"
        body = replace(case.branch_body, stops=True) if case.swept_with_stops else case.branch_body
        solvers = _solver_methods(case.swept)
        starts = len(case.timing.starts)
        return (
            f"{kind} were simulated with {intervention_words(case.options)} from {starts} of the "
            f"motion's states ({' and '.join(solvers)}, tolerance {SWEEP_TOLERANCE:g}). "
        ) + Wording(case.words).text(
            " ".join(_held_by(body, case)).replace("the ghost", "the simulated body")
        )


class StoppedResults(Stored):
    branch_with_stops: dict[str, float | str]


class BranchesWithStops(Branches):
    """For a living body, the same branches again with joint stops.

    They take the headline and open the page.
    """

    def finish(self) -> None:
        case = self.case
        if case.swept and case.framing.is_alive and not case.options.stops:
            # A replay that kept within the ranges would never have met a stop.
            replays = [x if x and x.left_range_at is None else None for x in case.swept.replays]
            case.swept_with_stops = self._run(
                replace(case.branch_body, stops=True), "_with_stops", replays
            )

    def results(self) -> Stored:
        return (
            StoppedResults(branch_with_stops=self._shown.cells(self.case.outcomes))
            if self._shown
            else Stored()
        )

    def sections(self) -> dict[str, Stored]:
        return {}

    def methods(self) -> str:
        return ""

    def panels(self) -> list[Panel]:
        return []
