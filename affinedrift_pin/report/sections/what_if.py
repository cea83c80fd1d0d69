"""What if the inputs were different? The branches."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...analysis.sampled.accelerations import Accelerations
from ...analysis.what_if.ghosts import GhostRules, Ghosts
from ...analysis.what_if.sweep_rows import SweepRow
from ...analysis.what_if.sweeps import SWEEP_TOLERANCE
from ...core.errors import listed
from ..numbers import SPEED_UNIT, decimals_for, rounded, span_of, speed
from ..presentation import Headline, Panel, Plot, Series
from ..wording import Wording
from .section import Narration, Section

_GROUND_RULES = {
    "coulomb": "Its contacts land, slip and lift off by Coulomb's law.",
    "kept": "It keeps the feet that it starts on, and ends when one would lift off or touch down.",
    "replayed": "The measured ground loads are replayed, wherever its feet go.",
}
#: What `change_words` says of a plain ZTCF.
NO_TORQUE = "no torque"


def change_words(
    off: Sequence[str] | None, scale: Mapping[str, float] | None, delay: Mapping[str, float] | None
) -> str:
    """Say what the branches change, to follow the word "with"."""
    if off is None and not scale and not delay:
        return NO_TORQUE
    changes = [f"{name} off" for name in off or ()]
    changes += [f"{name} × {factor:g}" for name, factor in (scale or {}).items()]
    changes += [f"{name} delayed {lag:g} s" for name, lag in (delay or {}).items()]
    return ", ".join(changes) or "nothing changed"


def ghost_label(change: str, has_stops: bool) -> str:
    """Name a set of branches for the page's switch. `change` is from `change_words`."""
    label = "ZTCF" if change == NO_TORQUE else change
    return f"{label} with stops" if has_stops else label


def ghost_assumptions(rules: GhostRules, told: Narration) -> str:
    """Say what a ghost keeps and assumes."""
    sentences = [
        "The ghost keeps the posture and the speed that it starts with, and gravity and any "
        "springs still act.",
        *_rules(rules, told),
    ]
    if told.is_alive or rules.has_muscles or rules.ground in ("kept", "replayed"):
        sentences.append(
            'Zero torque is not "no muscle": muscles can pull against each other with no net '
            "torque."
        )
    return Wording(told.words).text(" ".join(sentences))


def _rules(rules: GhostRules, told: Narration) -> Iterator[str]:
    if rules.has_stops:
        yield (
            "Joints meet stops at the ends of their ranges, which reach full strength 10° beyond "
            "them."
        )
    else:
        yield (
            "Nothing holds a joint within its range, so the ghost may take postures that the "
            "real one cannot."
        )
    if stiffness := rules.restraints.impedance:
        yield (
            "The controls that are not off pull towards the measured motion, "
            f"with K = {stiffness:g}."
        )
    if rules.legs == "followed":
        yield "The legs keep to their measured path, and so the pelvis does too."
        return
    if rules.legs == "free":
        yield "The legs are not kept on their path."
    as_measured = rules.prescribed + rules.followed
    if "prescribed" in told.own_words:
        yield f"The {told.own_words['prescribed']} move as measured."
        as_measured = rules.followed
    if as_measured:
        yield f"These move as measured: {listed(as_measured)}."
    if rules.ground in _GROUND_RULES:
        yield _GROUND_RULES[rules.ground]


def branch_section(
    kinds: Sequence[Sequence[Ghosts]], actual: Accelerations, told: Narration, change: str
) -> Section:
    """Say what would have happened from each start.

    Args:
        kinds: Each kind of branch, led by the one that the page opens on. A kind has the motion's
            own sweep, and then those of any other allocations.
        actual: For the speed that the frame really had.
        told: How to speak of them.
        change: From `change_words`.
    """
    opening = kinds[0][0]
    plain = kinds[-1][0]
    headlines = {}
    answer = ""
    read_over = []
    for by_allocation in reversed(kinds):
        if row := by_allocation[0].shown:
            headlines["branch"] = _headline(row, by_allocation, actual, told, change)
            answer = branch_answer(row.start, by_allocation, actual, told, change)
            read_over = [(row.start, row.time)]
    note = (
        f"Each point is one simulation with {change} from that time on. Adding up same-state "
        "terms (dashed) gives another answer. Click a point to show its branch."
    )
    if np.isnan(opening.last_rows("speed")).any():
        note += " A point is missing where its branch ended early, as when a foot would land."
    panel = Panel(
        "sweep",
        "What if the torques stopped?" if change == NO_TORQUE else "What if the inputs changed?",
        note,
        _sweep_plots([by_allocation[0] for by_allocation in kinds], change),
        x="start",
        answer=answer,
        question="what-if",
        read_over=read_over,
    )

    kind = "Zero-torque counterfactuals" if change == NO_TORQUE else "Counterfactuals"
    rules = " ".join(_rules(opening.rules, told)).replace("the ghost", "the simulated body")
    methods = (
        f"{kind} were simulated with {change} from {len(plain.starts)} of the motion's states "
        f"({' and '.join(plain.solver_methods)}, tolerance {SWEEP_TOLERANCE:g}). "
        f"{Wording(told.words).text(rules)}"
    )
    return Section(headlines=headlines, methods=methods, panels=[panel])


def branch_answer(
    start: float,
    by_allocation: Sequence[Ghosts],
    actual: Accelerations,
    told: Narration,
    change: str,
) -> str:
    """Say what the branch from `start` (s) leads to. It has a range if the allocation matters."""
    row = by_allocation[0].last_row(start)
    opening = f"With {change} {_from_when(row, told)}{_holds(by_allocation[0].rules, 'but ')}"
    if not np.isfinite(row.speed):
        return f"{opening}, there is no outcome. {row.message}"
    speeds, distances = _outcomes(start, by_allocation)
    return (
        f"{opening}, the {told.frame} would move at {speeds} at "
        f"{told.time_in_words(row.time, '.3f')}, instead of {speed(_speed_at(actual, row.time))}. "
        f"It would be {distances} from its real place."
    )


def _holds(rules: GhostRules, lead: str = "") -> str:
    """Say, as a clause after a comma, what keeps a branch a body."""
    holds = ["joint stops"] * rules.restraints.stops
    holds += ["the legs on their path"] * (rules.legs == "followed")
    return f", {lead}with {' and '.join(holds)}" if holds else ""


def _outcomes(start: float, by_allocation: Sequence[Ghosts]) -> tuple[str, str]:
    """Write a branch's final speed and its distance from the real motion, with their units."""
    rows = [ghosts.last_row(start) for ghosts in by_allocation]
    speeds = [row.speed for row in rows if np.isfinite(row.speed)]
    distances = [row.distance for row in rows if np.isfinite(row.speed)]
    if len(speeds) == 1:
        return speed(speeds[0]), rounded(round(distances[0], 6), "m")
    return (
        f"{span_of(speeds, 'm/s', decimals_for(speeds))} {SPEED_UNIT}",
        f"{span_of(distances, 'm', decimals_for([*distances, 1e-3]))} m",
    )


def _from_when(row: SweepRow, told: Narration) -> str:
    if told.events and row.time == told.end:
        return f"for the last {1000 * (row.time - row.start):.0f} ms before {list(told.events)[-1]}"
    return f"from {row.start:.3f} s on"


def _speed_at(actual: Accelerations, time: float) -> float:
    return float(np.interp(time, actual.time, actual.speed))


def _headline(
    row: SweepRow,
    by_allocation: Sequence[Ghosts],
    actual: Accelerations,
    told: Narration,
    change: str,
) -> Headline:
    rules = by_allocation[0].rules
    speeds, distances = _outcomes(row.start, by_allocation)
    label = f"its speed with {change} {_from_when(row, told)}"
    remarks = [f"{distances} from its real place"]
    if not told.events or row.time != told.end:
        label += f", at {row.time:.3f} s"
        remarks.insert(0, f"really {speed(_speed_at(actual, row.time))}")
    label += _holds(rules)
    return Headline(row.speed, "m/s", label, "sweep", "; ".join(remarks), text=speeds)


def _sweep_plots(kinds: Sequence[Ghosts], change: str) -> list[Plot]:
    """Plot the outcomes by start. The page gives the ghost's colour to the kind that it shows."""
    plain = kinds[-1]
    starts = plain.last_rows("start")

    def lines(column: str) -> list[Series]:
        return [
            Series(
                ghost_label(change, ghosts.rules.restraints.stops),
                starts,
                ghosts.last_rows(column),
                "ghost" if ghosts is kinds[0] else "drift",
            )
            for ghosts in kinds
        ]

    added_up = plain.last_rows("accounting_speed_change")
    accounting = Series("same-state terms added up", starts, added_up, "damping", dashed=True)
    error = Series("distance", starts, 1000 * plain.last_rows("replay_position_error"), "total")
    return [
        Plot("Change in final speed", "m/s", [*lines("speed_change"), accounting]),
        Plot("Change in final position", "m", lines("distance")),
        Plot("Error of the replay", "mm", [error]),
    ]
