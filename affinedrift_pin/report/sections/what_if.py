"""What if the inputs were different? The branches, the sensitivity and the responses."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...analysis.sampled.accelerations import Accelerations
from ...analysis.what_if.ghosts import GhostRules, Ghosts
from ...analysis.what_if.responses import MORE, STIFFNESSES, LateSensitivity, Responses
from ...analysis.what_if.sensitivity import Sensitivity
from ...analysis.what_if.sweep_rows import SweepRow
from ...analysis.what_if.sweeps import SWEEP_TOLERANCE
from ...core.arrays import Array, norm
from ...core.errors import listed
from ..presentation import Headline, Panel, Plot, Series, Table
from ..wording import Wording
from .section import Narration, Section, rounded

_OUTCOME_UNITS = {"speed": "m/s", "x": "m", "y": "m", "z": "m"}
# Lines that a plot of sizes, and one with signs, can hold and still be read.
_MOST_LINES = 12
_MOST_SIGNED_LINES = 8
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
    plain: Ghosts, stopped: Ghosts | None, actual: Accelerations, told: Narration, change: str
) -> Section:
    """Say what would have happened from each start.

    Args:
        plain: The branches that were asked for.
        stopped: For a living body, the same with joint stops. They take the headline.
        actual: For the speed that the frame really had.
        told: How to speak of them.
        change: From `change_words`.
    """
    opening = stopped or plain
    headlines = {}
    for ghosts in (plain, opening):
        if ghosts.shown:
            headlines["branch"] = _headline(ghosts.shown, ghosts.rules, actual, told, change)
    answer = ""
    if row := opening.shown:
        held = ", but with joint stops," if opening.rules.restraints.stops else ""
        answer = (
            f"With {change}{held} from {row.start:.3f} s on, the {told.frame} would move at "
            f"{rounded(row.speed, 'm/s')} at {told.time_in_words(row.time, '.3f')}, instead of "
            f"{rounded(_speed_at(actual, row.time), 'm/s')}. It would be "
            f"{rounded(row.distance, 'm')} from its real place."
        )
    note = (
        f"Each point is one simulation with {change} from that time on. Adding up same-state "
        "terms (dashed) gives another answer. Click a point to show its branch."
    )
    panel = Panel(
        "sweep",
        "What if, from each moment",
        note,
        _sweep_plots(plain, stopped),
        x="start",
        answer=answer,
        question="what-if",
    )

    kind = "Zero-torque counterfactuals" if change == NO_TORQUE else "Counterfactuals"
    rules = " ".join(_rules(opening.rules, told)).replace("the ghost", "the simulated body")
    methods = (
        f"{kind} were simulated with {change} from {len(plain.starts)} of the motion's states "
        f"({' and '.join(plain.solver_methods)}, tolerance {SWEEP_TOLERANCE:g}). "
        f"{Wording(told.words).text(rules)}"
    )
    return Section(headlines=headlines, methods=methods, panels=[panel])


def _speed_at(actual: Accelerations, time: float) -> float:
    return float(np.interp(time, actual.time, actual.speed))


def _headline(
    row: SweepRow, rules: GhostRules, actual: Accelerations, told: Narration, change: str
) -> Headline:
    if told.events and row.time == told.end:
        when = f"for the last {1000 * (row.time - row.start):.0f} ms before {list(told.events)[-1]}"
    else:
        speed = round(_speed_at(actual, row.time), 4)
        when = f"from {row.start:.4g} s on, at {row.time:.4g} s (actual: {speed:.3g} m/s)"
    label = f"its speed with {change} {when}"
    if rules.restraints.stops:
        label += ", with joint stops"
    if rules.legs == "followed":
        label += " and the legs on their path"
    return Headline(row.speed, "m/s", label)


def _sweep_plots(plain: Ghosts, stopped: Ghosts | None) -> list[Plot]:
    starts = plain.last_rows("start")
    # The ghost's colour goes to the kind of branch that the page opens on.
    colour = "drift" if stopped else "ghost"
    speed = [
        Series("simulated change", starts, plain.last_rows("speed_change"), colour),
        Series(
            "same-state terms added up",
            starts,
            plain.last_rows("accounting_speed_change"),
            "damping",
            dashed=True,
        ),
    ]
    if stopped:
        speed.insert(0, Series("with stops", starts, stopped.last_rows("speed_change"), "ghost"))
    distance = Series("distance", starts, (stopped or plain).last_rows("distance"), "ghost")
    error = Series("distance", starts, 1000 * plain.last_rows("replay_position_error"), "total")
    return [
        Plot("Change in final speed", "m/s", speed),
        Plot("Change in final position", "m", [distance]),
        Plot("Error of the replay", "mm", [error]),
    ]


def sensitivity_section(
    found: LateSensitivity, told: Narration, more_units: Mapping[str, str]
) -> Section:
    """Plot how each outcome responds to each input. `more_units` are those of further outcomes."""
    first = found.sensitivity.time[0]
    note = (
        "What a tiny extra push at each time does to the outcome. A steep rise to the left means "
        "that fixed inputs are unstable; large pushes do not scale from it."
    )
    span = told.span
    extent = ""
    if first > told.start:
        span = f"from {first:.4g} s on"
        extent = f"starts at {first:.4g} s."
        if found.stops_at_a_change:
            extent = f"stops at the last change of contact, so it {extent}"
        note += f" It {extent}"
    plots: list[Plot] = []
    for outcome, unit in {**_OUTCOME_UNITS, **more_units}.items():
        plots += _sensitivity_plots(found.sensitivity, outcome, unit, told)
    panels = [_responses_panel(found.responses, span)] if found.responses else []
    panels.append(Panel("sensitivity", "Sensitivity", note, plots, question="what-if"))
    return Section(notes={"Sensitivity": extent}, panels=panels)


def _sensitivity_plots(
    found: Sensitivity, outcome: str, unit: str, told: Narration
) -> Iterator[Plot]:
    gradient = found[outcome]
    if np.abs(gradient).max() < 1e-12:
        return
    name = outcome.replace("_", " ")
    by_input = dict(zip(found.inputs, gradient.T, strict=True))
    strongest = _largest(
        {source: float(norm(values)) for source, values in by_input.items()}, _MOST_SIGNED_LINES
    )
    input_units = dict.fromkeys(told.input_units[source] or "unit" for source in strongest)
    gradient_unit = f"{unit} per {' or '.join(input_units)}·s"

    sizes = {}
    for family in told.families:
        members = told.groups.get(family, (family,))
        sizes[family] = norm(np.column_stack([by_input[member] for member in members]))
    largest = _largest({family: size.max() for family, size in sizes.items()}, _MOST_LINES)
    lines = [_on_log_axis(family, found.time, sizes[family], family) for family in largest]
    yield Plot(f"Final {name}: size", gradient_unit, lines, log=True)

    lines = [Series(source, found.time, by_input[source], source) for source in strongest]
    yield Plot(f"Final {name}: with sign", gradient_unit, lines)

    down, up = np.abs(found.correction[:, found.outcomes.index(outcome)]).T
    if np.isfinite([down, up]).all():
        lines = [
            _on_log_axis("down", found.time, down, "drift"),
            _on_log_axis("up", found.time, up, "inputs"),
        ]
        yield Plot(f"Room left to correct {name}", unit, lines, log=True)


def _largest(sizes: Mapping[str, float], count: int) -> list[str]:
    """Return the names of the largest, in their own order."""
    chosen = sorted(sizes, key=lambda name: -sizes[name])[:count]
    return [name for name in sizes if name in chosen]


def _on_log_axis(name: str, time: Array, size: Array, colour: str) -> Series:
    """Leave out what is only rounding, which would stretch the axis by many decades."""
    return Series(name, time, np.where(size > 1e-9 * size.max(), size, np.nan), colour)


def _responses_panel(found: Responses, span: str) -> Panel:
    def cells(outcome: str, factor: float, digits: int) -> list[str]:
        texts = []
        for changes, keeps_sign in zip(
            found.signed[outcome], found.keeps_its_sign(outcome), strict=True
        ):
            text = " ".join(f"{factor * change:+.{digits}f}" for change in changes)
            texts.append(text if keeps_sign else f"{text} ⚠")
        return texts

    speed, *angles = found.signed
    columns = {
        "Speed (m/s)": cells(speed, 1.0, 2),
        "Position (mm)": [
            " ".join(f"{1000 * distance:.0f}" for distance in row) for row in found.distances
        ],
    }
    for name in angles:
        columns[f"{name.replace('_', ' ').capitalize()} (°)"] = cells(name, np.degrees(1.0), 1)
    levels = ", ".join(f"{stiffness:g}" for stiffness in STIFFNESSES)
    note = (
        f"The first-order effect of {MORE:.0%} more torque {span}, while every control pulls "
        f"towards the measured motion with an impedance K. Each cell has K = {levels}. ⚠ marks an "
        "effect whose sign depends on K."
    )
    table = Table(["Group", *columns], list(zip(found.groups, *columns.values(), strict=True)))
    return Panel(
        "responses",
        f"What if a group gave {MORE:.0%} more?",
        note,
        [],
        table=table,
        question="what-if",
    )
