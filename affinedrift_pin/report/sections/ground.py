"""What does the ground do?"""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...analysis.sampled.balance import Balance
from ...analysis.sampled.ground import CONTACT_MODELS, GroundForces
from ...core.arrays import norm
from ...core.errors import listed
from ..numbers import fixed
from ..plots.colours import numbered_style
from ..presentation import Mark, Panel, Plot, Series, Table
from .section import Narration, Section

if TYPE_CHECKING:
    from ...motion.events import Event

_MOST_ROWS = 8  # sources in the table
_MOST_MARKS = 200  # more would hide the clock
_RUNNER_UP = 0.2  # of the largest share, for a second source to be named beside it
# What the field calls these events in a walk or a run.
_GAIT_WORDS = {"touch-down": "strike", "lift-off": "toe-off"}
_ESTIMATE_METHODS = {
    "shared_plate": "Two feet on one plate shared its load with the least forces within friction.",
    "no_plates": (
        "No ground load was measured, so each foot's was estimated as the least pushing forces "
        "under its sole that explained the motion."
    ),
    "off_the_plates": (
        "Where a foot stood off the plates, its load was estimated as the least pushing forces "
        "under its sole that explained the motion."
    ),
}


def ground_section(found: GroundForces, told: Narration) -> Section:
    """Say which sources the ground's force comes from.

    A gait is answered by phase elsewhere, since over a whole trial its pushes cancel.
    """
    answer = "" if told.is_gait else _answer(found, told)
    residual = _residual(found)
    evidence = found.record.stances_from or {}
    return Section(
        notes={
            **({"Ground": answer} if answer else {}),
            "Plates": "; ".join(found.record.plates or ()),
            "Estimated loads": _estimates(found),
            "Contacts": "; ".join(f"{name} from {how}" for name, how in evidence.items()),
            "Residual": residual,
        },
        methods=" ".join(filter(None, [_methods(found), _estimate_methods(found)])),
        marks=contact_marks(found.events, list(found.by_contact), told.is_gait),
        panels=[_panel(found, told, answer, residual)],
    )


def contact_marks(
    events: Sequence["Event"], contacts: Sequence[str], is_a_gait: bool
) -> list[Mark]:
    """Mark each instant once. Where a foot lands as another leaves, the landing names it."""
    words = _GAIT_WORDS if is_a_gait else {}
    marks: dict[float, Mark] = {}
    for event in events[:_MOST_MARKS]:
        is_onset = event.kind not in ("lift-off", "slip")
        earlier = marks.get(event.time)
        if earlier is None or (is_onset and not earlier.is_onset):
            label = f"{event.contact} {words.get(event.kind, event.kind)}"
            colour, _ = numbered_style(contacts.index(event.contact))
            marks[event.time] = Mark(event.time, label, is_onset, colour)
    return list(marks.values())


def load_filter_words(found: GroundForces) -> str:
    """Say, for the summary, how the measured loads were filtered."""
    if found.origin != "loads" or found.record.has_no_plates:
        return "no load was measured"
    if cutoff := found.record.load_cutoff_hz:
        return f"{cutoff:.3g} Hz, as the motion"
    return "none; interpolated in straight lines"


def _estimates(found: GroundForces) -> str:
    if found.record.has_no_plates:
        return "all of the ground's, since there is no plate"
    spans = found.record.estimated_loads
    return listed(span.in_words() for span in spans) if spans else ""


def _estimate_methods(found: GroundForces) -> str:
    causes = dict.fromkeys(span.cause for span in found.record.estimated_loads)
    sentences = [_ESTIMATE_METHODS[cause] for cause in causes]
    if cutoff := found.record.steadied_hz:
        sentences.append(f"For that, the centre of mass's path was smoothed at {cutoff:g} Hz.")
    return " ".join(sentences)


def _answer(found: GroundForces, told: Narration) -> str:
    figures = found.figures

    def leaders(shares: Mapping[str, float]) -> str:
        least = max(1e-6, _RUNNER_UP * max(shares.values()))
        ranked = sorted(shares, key=lambda name: -shares[name])
        named = [told.called(name) for name in ranked[:2] if shares[name] > least]
        return " and ".join(named) or "nothing"

    answer = f"With {figures.contact} contact, support comes most from "
    answer += leaders(figures.support[figures.contact])
    if found.takes_steps and not told.events:
        answer += f", braking from {leaders(figures.braking)}"
        answer += f", and propulsion from {leaders(figures.propulsion)}"
    return f"{answer}.{told.sharing_caveat}"


def _residual(found: GroundForces) -> str:
    figures = found.figures
    # Feet that are held and not measured take up any load, so there a residual of zero says
    # nothing.
    if found.origin != "loads" and figures.peak_residual_force < 0.5:
        return ""
    if found.origin == "branch":
        loads = "It is that of the measurement which this branch started from."
    elif found.origin != "loads" or found.record.has_no_plates:
        loads = "No ground load was measured."
    elif found.record.load_cutoff_hz:
        loads = "The loads are filtered as the motion is."
    else:
        loads = "The loads are used as they were given."
    return (
        f"up to {figures.peak_residual_force:.0f} N at the root, beside a peak ground force of "
        f"{figures.peak_force:.0f} N. {loads}"
    )


def _methods(found: GroundForces) -> str:
    model = found.figures.contact
    held = f"Each foot on the ground was held to its measured acceleration, with {model} contact."
    match found.origin:
        case "coulomb":
            return (
                "Contacts stuck, slid and opened by Coulomb's law, and impacts were solved by "
                "impulse and momentum."
            )
        case "planted":
            return "Each foot stayed welded to the ground."
        case "branch" if model == "measured":
            return "The ground loads and the residual of a measured motion were replayed."
        case "branch":
            return (
                "Each foot that began on the ground was held to its acceleration in a measured "
                f"motion, with {model} contact, and that motion's residual was replayed."
            )
        case "stances":
            return f"{held} {_stance_methods(found)}"
    if found.record.has_no_plates:
        return "" if model == "measured" else held
    loads = "The measured ground loads were interpolated linearly, and were not filtered further."
    if cutoff := found.record.load_cutoff_hz:
        loads = (
            f"The measured ground loads were filtered like the motion, at {cutoff:.3g} Hz, as a "
            "force and a moment about a fixed point. Contact was found from the unfiltered force."
        )
    return loads if model == "measured" else f"{loads} {held}"


def _stance_methods(found: GroundForces) -> str:
    evidence = " or ".join(dict.fromkeys((found.record.stances_from or {}).values()))
    when = f"When a foot was on the ground was found from {evidence}."
    if found.is_load_shared:
        return (
            f"{when} No ground load was measured, so the feet shared it with the least forces, "
            "within friction wherever the motion allowed that."
        )
    return f"{when} No ground load was measured, so it followed from the motion and the inputs."


def source_plots(found: GroundForces, told: Narration) -> list[Plot]:
    """Plot the ground's force by source, upwards and along any way that the body goes or aims."""
    axes = {"Upward ground force": found.up}
    if told.events:
        axes["Ground force towards the target"] = found.forwards
    elif found.takes_steps:
        axes["Forward ground force"] = found.forwards
    forces = found.forces | {"total": found.net[:, :3]}
    return [
        Plot(
            label, "N", [Series(name, found.time, own @ axis, name) for name, own in forces.items()]
        )
        for label, axis in axes.items()
    ]


def _panel(found: GroundForces, told: Narration, answer: str, residual: str) -> Panel:
    figures = found.figures
    level = {}
    title = "Where does the ground's force come from?"
    if told.events:
        level = {"From the target": figures.braking, "To the target": figures.propulsion}
    elif found.takes_steps:
        level = {"Braking": figures.braking, "Propulsion": figures.propulsion}
        title = title if told.is_gait else "Who supports, brakes and propels?"
    largest = sorted(found.forces, key=lambda name: -norm(found.forces[name]).mean())[:_MOST_ROWS]
    impacts = [name for name in figures.braking if name not in found.forces]
    columns = {
        f"Support, {model}": figures.support[model]
        for model in CONTACT_MODELS
        if model in figures.support
    }
    note = "The table has means over the whole motion, as shares of the weight."
    if len(columns) > 1:
        note += " Support is given under each contact model, since that can change it severalfold."
    if residual:
        note += f" The residual force is {residual}"
    if estimates := _estimates(found):
        note += f" These loads are estimated, and not measured: {estimates}."
    columns |= level
    rows = [
        [name, *(f"{fixed(100 * shares[name], 0)}%" for shares in columns.values())]
        for name in largest + impacts
    ]
    table = Table(["Source", *columns], rows)
    return Panel(
        "ground",
        title,
        note + told.allocation_caveat,
        source_plots(found, told),
        answer=answer,
        table=table,
        question="ground",
    )


def balance_section(found: Balance, ground: GroundForces) -> Section:
    """Say whether the ground's force agrees with the plates, and keeps within the feet."""
    figures = found.figures
    notes = {}
    if errors := figures.predicted_minus_measured_rms:
        # A motion that was moved towards the plates does not predict them.
        verb = "was fitted to" if ground.record.consistent_fit else "predicts"
        notes["Net ground force"] = (
            f"the motion {verb} the measured one within {math.hypot(*errors):.0f} N RMS."
        )
    if (distance := figures.farthest_outside_feet) is not None:
        where = f"gets up to {1000 * distance:.0f} mm outside" if distance else "stays within"
        notes["Centre of pressure"] = f"it {where} the feet."
    if figures.depends_on_sharing:
        notes["Shared load"] = (
            "the motion fixes only the net ground force and moment. Each foot's part is the "
            "least, within friction where it can be, and these depend on that choice: "
            f"{listed(figures.depends_on_sharing)}."
        )

    time = ground.time
    plots = []
    if net := found.net_force:
        for axis in np.argsort(-np.abs(ground.up), kind="stable"):
            predicted = Series("predicted", time, net.predicted[:, axis], "drift")
            measured = Series("measured", time, net.measured[:, axis], "total")
            plots.append(Plot(f"Net ground force along {'xyz'[axis]}", "N", [predicted, measured]))
    if pressure := found.pressure:
        lines = [
            Series(f"along {name}", time, 1000 * place) for name, place in pressure.along.items()
        ]
        lines.append(Series("outside the feet", time, 1000 * pressure.outside, "inputs"))
        plots.append(Plot("Centre of pressure", "mm", lines))
    note = " ".join(f"{title}: {text}" for title, text in notes.items())
    panel = Panel("balance", "Does the ground force make sense?", note, plots, question="trust")
    return Section(notes=notes, panels=[panel])
