"""Where does the motion come from? The energy, the acceleration and the origins of speed."""

from collections.abc import Collection, Mapping

import numpy as np

from ...analysis.energy.flow import EnergyFlow
from ...analysis.sampled.accelerations import Accelerations
from ...analysis.sampled.speed_origins import SpeedOrigins
from ...description.spec import WORLD
from ..plots.panels import MOST_SOURCES
from ..presentation import EnergyTransfer, Headline, Panel, Plot, Series, Table
from .section import Narration, Section, rounded

_AT_REST = (
    0.05  # of the body's peak kinetic energy; whose such a remnant is says little about the motion
)
_MOST_DRAWN = 20  # joints in a flow diagram that can still be read
_NAMED_SOURCES = 3  # in a sentence
_LEAST_NAMED_SHARE = 0.005  # a smaller one would read as 0%
_FRAME_PLOTS = {
    "rate of change of speed": "m/s²",
    **dict.fromkeys(("x", "y", "z"), "m/s²"),
    **dict.fromkeys(("about x", "about y", "about z"), "rad/s²"),
}


def energy_section(flows: EnergyFlow, told: Narration, body: str, legs: Collection[str]) -> Section:
    """Say who generated the energy, and how it got to the leading body.

    Args:
        flows, told: The energy flow, and how to speak of it.
        body: What to call the traced body.
        legs: The joints that lead to the ground.
    """
    answer = _energy_answer(flows, told, body) + told.sharing_caveat
    doers = "the inputs"
    if told.prescribed:
        doers += f" and of {told.called('prescribed')}"
    work = sum(flows.work.get(name, 0.0) for name in ("prescribed", *told.families))

    work_lines = [
        Series(name, flows.time, values, name) for name, values in flows.work_so_far.items()
    ]
    energy_lines = [Series(name, flows.time, values) for name, values in flows.energies.items()]
    transfers = _transfers(flows, body, legs)
    panel = Panel(
        "energy",
        "What built the speed?",
        f"{_work_caveat(told)} The shares need a convention: {flows.convention}. Each segment's "
        f"balance closes to within {max(flows.closure, 1e-4):.2%} of the work. In the "
        "diagram, a joint's springs and friction count with it.",
        [
            Plot("Work so far", "J", work_lines, is_split=True),
            Plot("Kinetic energy", "J", energy_lines, is_split=True),
        ],
        answer=answer,
        table=_energy_table(flows),
        flow=transfers if len(transfers) <= _MOST_DRAWN else (),
    )
    return Section(
        headlines={"work": Headline(work, "J", f"net work of {doers}, {told.span}")},
        notes={"Energy": answer},
        methods=f"Kinetic energy was traced to its sources on the rule that {flows.convention}.",
        panels=[panel],
    )


def _work_caveat(told: Narration) -> str:
    if told.has_a_choice:
        return "The motion fixes the inputs' work in all, but not how redundant inputs share it."
    return "Work needs no convention."


def _energy_answer(flows: EnergyFlow, told: Narration, body: str) -> str:
    if flows.energy < _AT_REST * flows.energies[flows.body].max():
        work = flows.work
        ranked = sorted(work, key=lambda name: -abs(work[name]))[:_NAMED_SOURCES]
        parts = [f"{told.called(name)} {rounded(work[name], 'J')}" for name in ranked]
        return f"The {body} ends nearly at rest. The most work {told.span}: {', '.join(parts)}."
    shares = flows.shares
    ranked = sorted(shares, key=lambda name: -shares[name])[:_NAMED_SOURCES]
    parts = [
        f"{shares[name]:.0%} from {told.called(name)}"
        for name in ranked
        if shares[name] > _LEAST_NAMED_SHARE
    ]
    return (
        f"The final kinetic energy of the {body} is {rounded(flows.energy, 'J')}. Traced "
        f"{told.span}, it came {', '.join(parts)}."
    )


def _transfers(flows: EnergyFlow, body: str, legs: Collection[str]) -> list[EnergyTransfer]:
    """List the diagram's arrows.

    On the ground the energy comes up from the feet, so legs start there.
    """
    called = {flows.body: body}
    transfers = []
    for name, joint in flows.by_joint.items():
        if joint.parent == joint.child or (legs and joint.parent == WORLD):
            continue
        parent = called.get(joint.parent, joint.parent)
        child = called.get(joint.child, joint.child)
        added = joint.generated - joint.absorbed
        if name in legs:
            transfers.append(EnergyTransfer(name, child, parent, -joint.transferred, added))
        else:
            transfers.append(EnergyTransfer(name, parent, child, joint.transferred, added))
    return transfers


def _energy_table(flows: EnergyFlow) -> Table:
    """List the largest sources, and the rest added up. energy.csv has them all."""
    ranked = sorted(flows.by_source.items(), key=lambda item: -item[1].share)
    values = {
        name: np.array([row.share, row.work, row.generated, row.absorbed]) for name, row in ranked
    }
    rest = list(values)[MOST_SOURCES:]
    if len(rest) > 1:
        values[f"the other {len(rest)}"] = np.sum([values.pop(name) for name in rest], axis=0)
    rows = [
        [name, f"{share:.0%}", *map(rounded, works)] for name, (share, *works) in values.items()
    ]
    return Table(["Source", "Share", "Work (J)", "Generated", "Absorbed"], rows)


def acceleration_section(found: Accelerations, told: Narration, change: str) -> Section:
    """Plot the speed, and each acceleration by source. `change` is any ghost's, in words."""
    plots = []
    for frame, lines in found.at_frames.items():
        for column, (axis, unit) in enumerate(_FRAME_PLOTS.items()):
            plots.append(Plot(f"{frame}: {axis}", unit, told.series(lines, column)))
    for column, (name, unit) in enumerate(told.coordinate_units.items()):
        if name not in told.prescribed:
            plots.append(Plot(f"joint {name}", f"{unit}/s²", told.series(found.at_joints, column)))
    ghost_note = (
        f"The dashed line is what the {told.frame} would have done with {change} from the branch "
        "on."
    )
    speed = Panel(
        "speed",
        "Speed",
        ghost_note if change else "",
        [Plot(told.frame, "m/s", [Series("actual", found.time, found.speed, "total")])],
        question="what-if",
    )
    note = (
        "At each instant the sources add up to the total. They do not say what removing one "
        "would lead to."
    )
    return Section(
        headlines={
            "speed": Headline(float(found.speed.max()), "m/s", f"peak speed of the {told.frame}")
        },
        panels=[speed, Panel("acceleration", "Acceleration by source", note, plots)],
    )


def origins_section(found: SpeedOrigins, told: Narration) -> Section:
    """Plot the speed that each source built, and say how far other choices would move that."""
    plots = []
    span = found.span
    if span and found.is_span_late:
        lines = [told.source_line(name, span.time, share) for name, share in span.shares.items()]
        plots.append(Plot(f"{told.frame}, from {told.start:.4g} s", "m/s", lines))
    for column, frame in enumerate(told.frames):
        plots.append(Plot(f"{frame}, from the start", "m/s", told.series(found.lines, column)))
    sentences = [
        "Accounting along the actual motion: each line is the speed built so far by one source, "
        "with the velocity terms traced back to their causes.",
        "They depend on which joints are prescribed, and on how redundant inputs share a load.",
    ]
    if span:
        own = span.quoted.by_source
        sentences += [
            _moved_shares(choice, own, other, told) for choice, other in span.by_choice.items()
        ]
    return Section(
        methods=(
            "Speed was traced to its origins along the actual motion, with the velocity terms in "
            "Christoffel form."
        ),
        panels=[Panel("origins", "Origins of speed", " ".join(sentences), plots)],
    )


def _moved_shares(
    choice: str, own: Mapping[str, float], other: Mapping[str, float], told: Narration
) -> str:
    """Name the inputs whose shares fall most and rise most under another choice."""
    moves = {name: other[name] - own[name] for name in told.families}
    extremes = dict.fromkeys([min(moves, key=moves.__getitem__), max(moves, key=moves.__getitem__)])
    changes = [
        f"{told.called(name)} goes from {own[name]:.1f} m/s to {other[name]:.1f} m/s"
        for name in extremes
    ]
    return f"With {choice}, {' and '.join(changes)}."
