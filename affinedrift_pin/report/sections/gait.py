"""Who supports, brakes and propels in each phase of a gait?"""

from collections.abc import Mapping
from statistics import fmean

import numpy as np

from ...analysis.gait.phases import PERCENT, Side
from ...analysis.sampled.accelerations import Accelerations
from ...analysis.sampled.ground import GroundForces
from ...core.errors import listed
from ..names import stem_words
from ..numbers import fixed
from ..presentation import Headline, Panel, Plot, Question, Series, Table
from .ground import source_plots
from .section import Narration, Section

_PHASE_WORDS = {"pre_swing": "pre-swing", "mid_stance": "mid-stance"}
_CURVES = {
    "ground": ("Ground force on the whole body", "body weights"),
    "moment": ("Joint moments", "N·m/kg"),
    "power": ("Joint powers", "W/kg"),
    "angle": ("Joint angles", "°"),
}
_QUESTIONS: dict[str, Question] = {
    "ground": "ground",
    "moment": "effort",
    "power": "effort",
    "angle": "motion",
}
_COLOURS = {"left": "drift", "right": "inputs"}
_ON_THE_SPOT = 0.5  # of the speed over the ground. A body that is slower than that is on a belt.
_LEAST_FORCE = 0.005  # body weights; a smaller one would read as 0.00


def gait_section(
    sides: Mapping[str, Side], ground: GroundForces, actual: Accelerations, told: Narration
) -> Section:
    """Answer by phase for the side that is best known, and set left against right."""
    name = max(
        sides, key=lambda name: (not sides[name].figures.estimated, sides[name].figures.count, name)
    )
    side = sides[name]
    by_phase = " ".join(_sentence(side, phase, told) for phase in side.forces)
    basis = _basis(sides)
    tables = {own_name: _phase_table(own_name, own, told) for own_name, own in sides.items()}
    phases = Panel(
        "phases",
        "Who supports, brakes and propels in each phase?",
        f"{basis} The force is that on the whole body, so the other leg's sources count too.",
        source_plots(ground, told),
        answer=_answer(name, side, told) + told.sharing_caveat,
        question="ground",
        glance=tables.pop(name),
        table=next(iter(tables.values()), None),
        read_over=side.stances,
    )
    methods = "Stances were divided at the other foot's lift-off and strike, and midway between."
    if "braking" in side.forces:
        methods = (
            "Stances were divided where the forward ground force turned from braking to propelling."
        )
    return Section(
        headlines=_headlines(name, side, actual),
        notes={"Ground": by_phase.replace("In ", f"In the {name} foot's ", 1), "Cycles": basis},
        methods=methods,
        panels=[phases, *(_curve_panel(sides, kind, basis) for kind in _CURVES)],
    )


def _headlines(name: str, side: Side, actual: Accelerations) -> dict[str, Headline]:
    figures = side.figures
    foot = f"{name} foot"
    stance_time = fmean([end - start for start, end in side.stances])
    belt = "a treadmill's belt" if actual.speed.mean() < _ON_THE_SPOT * figures.speed else ""
    speed = Headline(figures.speed, "m/s", "speed over the ground", "phases", belt)
    headlines = {"gait_speed": speed}
    if figures.stride_length and figures.stance_share:
        share = 100 * figures.stance_share
        headlines["stride"] = Headline(figures.stride_length, "m", "stride length", "feet", foot)
        headlines["stance"] = Headline(share, "%", "of the cycle in stance", "feet", foot)
    headlines["stance_time"] = Headline(stance_time, "s", "stance time", "feet", foot)
    return headlines


def _phase_table(name: str, side: Side, told: Narration) -> Table:
    rows = [
        [_phase_words(phase), *_leaders(side, phase, told), fixed(own["total"][1], 2, signed=True)]
        for phase, own in side.forces.items()
    ]
    return Table(
        ["Phase", "Supports most", "Brakes most", "Propels most", "Net forward"],
        rows,
        f"The {name} foot's stance, with mean forces in body weights",
    )


def _answer(name: str, side: Side, told: Narration) -> str:
    """Say in which phases the body is braked and propelled most, and by what."""
    forward = {phase: forces["total"][1] for phase, forces in side.forces.items()}
    clauses = []
    for verb, sign in (("braked", -1), ("propelled", 1)):
        _, phase = max((sign * force, phase) for phase, force in forward.items())
        if sign * forward[phase] > 0:
            leader, _ = _leader(side, phase, told, 1, sign)
            clauses.append(f"{verb} most in {_phase_words(phase)}, chiefly by {leader}")
    if not clauses:
        return "The body is neither braked nor propelled."
    return f"On the {name} foot, the body is {', and '.join(clauses)}."


def _phase_words(phase: str) -> str:
    return _PHASE_WORDS.get(phase, phase.replace("_", " "))


def _basis(sides: Mapping[str, Side]) -> str:
    counts = []
    for name, side in sides.items():
        figures = side.figures
        noun = figures.basis if figures.count > 1 else figures.basis[:-1]
        remark = " with estimated loads" if figures.estimated else ""
        counts.append(f"{figures.count} whole {name} {noun}{remark}")
    return f"The means are over {listed(counts)}."


def _leader(side: Side, phase: str, told: Narration, axis: int, sign: int) -> tuple[str, float]:
    """Name the source or group that pushes most along one direction, and give its force."""
    members = {member for group in told.groups.values() for member in group}
    forces = {
        name: sign * force[axis]
        for name, force in side.forces[phase].items()
        if name not in members and name != "total"
    }
    name = max(forces, key=forces.__getitem__)
    words = told.called(name)
    if sense := side.senses[phase].get(name):
        words = f"{words}'s {sense} moment"
    return words, forces[name]


def _leaders(side: Side, phase: str, told: Narration) -> list[str]:
    found = [_leader(side, phase, told, axis, sign) for axis, sign in ((0, 1), (1, -1), (1, 1))]
    return [
        f"{words.removeprefix('the ')}, {force:.2f}" if force >= _LEAST_FORCE else "none"
        for words, force in found
    ]


def _sentence(side: Side, phase: str, told: Narration) -> str:
    """Say who supports in a phase, and who leads whichever of braking and propelling prevails."""
    propels = side.forces[phase]["total"][1] > 0
    supporter, _ = _leader(side, phase, told, 0, 1)
    pusher, _ = _leader(side, phase, told, 1, 1 if propels else -1)
    verb = "propulsion" if propels else "braking"
    if pusher == supporter:
        return f"In {_phase_words(phase)}, support and {verb} come most from {supporter}."
    return (
        f"In {_phase_words(phase)}, support comes most from {supporter}, and {verb} from {pusher}."
    )


def _curve_panel(sides: Mapping[str, Side], kind: str, basis: str) -> Panel:
    title, unit = _CURVES[kind]
    factor = np.degrees(1) if unit == "°" else 1.0
    names = dict.fromkeys(name for side in sides.values() for name in side.curves[kind])
    plots = []
    for name in names:
        lines = [
            Series(
                f"{label} {side.figures.basis[:-1]}",
                PERCENT,
                factor * side.curves[kind][name],
                _COLOURS[label],
            )
            for label, side in sides.items()
            if name in side.curves[kind]
        ]
        plots.append(Plot(stem_words(name), unit, lines))
    note = f"{basis} Each runs from its own foot's strike. Signs are those of the model's joints."
    question = _QUESTIONS[kind]
    return Panel(
        f"cycle_{kind}", f"{title}, left against right", note, plots, x="percent", question=question
    )
