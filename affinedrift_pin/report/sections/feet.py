"""What does each foot push with?"""

import numpy as np

from ...analysis.sampled.ground import GroundForces
from ...core.arrays import Array, cross, norm
from ..numbers import NOISE, fixed, rounded
from ..presentation import Headline, Panel, Plot, Series, Table
from .section import Narration, Section, in_a_sentence

_MOST_NAMED = 4  # contacts in a sentence


def feet_section(found: GroundForces, told: Narration, trusted_until: float) -> Section:
    """Give each contact's peak force, leaving out the samples after `trusted_until` (s)."""
    time = found.time
    forces = dict(found.by_contact)
    is_trusted = (time <= trusted_until) | (time == time[0])
    peaks = {
        name: int((norm(force) * (is_trusted & found.is_telling[name])).argmax())
        for name, force in forces.items()
    }
    sizes = {name: float(norm(forces[name][row])) for name, row in peaks.items()}
    axes = _axes(found, told)

    rows = []
    for name, row in peaks.items():
        along = [fixed(forces[name][row] @ axis, 0) for axis in axes.values()]
        in_weights = fixed(sizes[name] / found.weight, 2)
        rows.append([name, rounded(sizes[name]), in_weights, f"{time[row]:.3f}", *along])
    headings = ["Foot", "Peak (N)", "Body weights", "At (s)", *(f"{name} (N)" for name in axes)]
    loaded = [name for name in peaks if sizes[name] > NOISE]
    parts = [
        f"{told.called(name)} with up to {rounded(sizes[name], 'N')} "
        f"({fixed(sizes[name] / found.weight, 2)} body weights)"
        for name in sorted(loaded, key=lambda name: -sizes[name])[:_MOST_NAMED]
    ]
    answer = f"The ground pushes on {in_a_sentence(parts)}.{told.sharing_caveat}" if parts else ""

    if len(forces) > 1:
        forces["all together"] = np.sum(list(forces.values()), axis=0)
    colours = {"all together": "total"}

    def lines(values: dict[str, Array]) -> list[Series]:
        return [Series(name, time, own, colours.get(name, "")) for name, own in values.items()]

    plots = [Plot("Whole force", "N", lines({name: norm(force) for name, force in forces.items()}))]
    for label, axis in axes.items():
        plots.append(Plot(label, "N", lines({name: own @ axis for name, own in forces.items()})))
    note = "The ground's force on each foot. The foot pushes back with its opposite."
    note += " A peak is read from measured and whole stances, where a foot has any."
    if found.record.load_cutoff_hz:
        note += " Measured forces are shown as they were before filtering."
    panel = Panel(
        "feet",
        "What does each foot push with?",
        note,
        plots,
        answer=answer,
        table=Table(headings, rows),
        question="ground",
        read_over=[(time[row], time[row]) for row in peaks.values()],
    )
    remark = "all the feet together" if len(peaks) > 1 else ""
    peak = Headline(found.figures.peak_force, "N", "peak ground force", "feet", remark)
    headlines = {} if told.events else {"ground": peak}
    if told.is_gait:
        hardest = max(sizes, key=sizes.__getitem__)
        label = "peak force on one foot"
        headlines["foot"] = Headline(
            sizes[hardest], "N", label, "feet", told.words.get(hardest, "")
        )
    return Section(headlines=headlines, panels=[panel])


def _axes(found: GroundForces, told: Narration) -> dict[str, Array]:
    """Name the directions of the force. A body that stays on the spot has no forwards."""
    axes = {"Up": found.up}
    if told.events or found.takes_steps:
        axes["To the target" if told.events else "Forwards"] = found.forwards
        axes["To the left"] = cross(found.up, found.forwards)
    return axes
