"""Where does the motion come from? The energy and the acceleration, by source."""

from collections.abc import Collection, Iterable, Sequence

from ...analysis.energy.flow import EnergyFlow
from ...analysis.sampled.accelerations import Accelerations
from ...description.spec import WORLD
from ..numbers import decimals_for, rounded, span_of
from ..plots.panels import MOST_SOURCES
from ..presentation import EnergyTransfer, Headline, Panel, Plot, Series, Table
from .section import Narration, Section, in_a_sentence

# Of the body's peak kinetic energy. Whose such a remnant is says little about the motion.
_AT_REST = 0.05
_MOST_DRAWN = 20  # joints in a flow diagram that can still be read
_NAMED_SOURCES = 3  # in a sentence
_LEAST_NAMED_SHARE = 0.005  # a smaller one would read as 0%
_FRAME_PLOTS = {
    "rate of change of speed": "m/s²",
    **dict.fromkeys(("x", "y", "z"), "m/s²"),
    **dict.fromkeys(("about x", "about y", "about z"), "rad/s²"),
}
ORIGINS_METHODS = (
    "Speed was traced to its origins along the actual motion, with the velocity terms in "
    "Christoffel form."
)


class _Ranges:
    """Writes each figure of an energy flow as its range over the allocations.

    The sentence and the table both take their figures from here.
    """

    def __init__(self, by_allocation: Sequence[EnergyFlow]) -> None:
        self._flows = by_allocation
        rows = by_allocation[0].by_source.values()
        self._decimals = decimals_for(max(row.generated, row.absorbed) for row in rows)

    def _sums(self, column: str, sources: Iterable[str]) -> list[float]:
        # One allocation may leave a residual where another has none.
        return [
            sum(getattr(flows.by_source[name], column) for name in sources if name in flows.shares)
            for flows in self._flows
        ]

    def share(self, *sources: str) -> str:
        return span_of([100 * share for share in self._sums("share", sources)], "%", 0) + "%"

    def joules(self, column: str, *sources: str) -> str:
        return span_of(self._sums(column, sources), "J", self._decimals)

    def row(self, name: str, *sources: str) -> list[str]:
        works = [self.joules(column, *sources) for column in ("work", "generated", "absorbed")]
        return [name, self.share(*sources), *works]


def energy_section(
    by_allocation: Sequence[EnergyFlow],
    told: Narration,
    body: str,
    leg_joints: Collection[str],
    leg_inputs: Sequence[str],
) -> Section:
    """Say who generated the energy, and how it got to the leading body.

    Args:
        by_allocation: The motion's own energy flow, and then those of any other allocations.
        told: How to speak of it.
        body: What to call the traced body.
        leg_joints, leg_inputs: The joints that lead to the ground, and the sources that drive them.
    """
    flows = by_allocation[0]
    ranges = _Ranges(by_allocation)
    # Where every input is a leg's, their sum says nothing.
    legs = leg_inputs if len(leg_inputs) < len(told.families) else ()
    is_at_rest = flows.energy < _AT_REST * flows.energies[flows.body].max()
    # The last instant's energy says nothing of a gait, or of a body that has stopped.
    has_shares = not (is_at_rest or told.is_gait)
    if told.is_gait:
        answer = ""
    elif is_at_rest:
        answer = _work_answer(flows, ranges, told, body) + told.sharing_caveat
    else:
        answer = _share_answer(flows, ranges, told, body, legs) + told.sharing_caveat

    work_lines = [
        Series(name, flows.time, values, name) for name, values in flows.work_so_far.items()
    ]
    energy_lines = [Series(name, flows.time, values) for name, values in flows.energies.items()]
    transfers = _transfers(flows, body, leg_joints)
    panel = Panel(
        "energy",
        "Who built the speed?" if has_shares else "Who did the work?",
        _energy_note(by_allocation, told, has_shares),
        [
            Plot("Work so far", "J", work_lines, is_split=True),
            Plot("Kinetic energy", "J", energy_lines, is_split=True),
        ],
        answer=answer,
        table=_energy_table(flows, ranges, legs, has_shares),
        flow=transfers if len(transfers) <= _MOST_DRAWN else (),
        read_over=[(told.start, told.end)],
    )
    return Section(
        headlines={} if told.is_gait else {"work": _work_headline(flows, told)},
        notes={"Energy": answer},
        methods=f"Kinetic energy was traced to its sources on the rule that {flows.convention}.",
        panels=[panel],
    )


def _work_headline(flows: EnergyFlow, told: Narration) -> Headline:
    doers = "the inputs"
    if told.prescribed:
        doers += f" and of {told.called('prescribed')}"
    work = sum(flows.work.get(name, 0.0) for name in ("prescribed", *told.families))
    return Headline(work, "J", f"net work of {doers}, {told.span}", "energy")


def _energy_note(by_allocation: Sequence[EnergyFlow], told: Narration, has_shares: bool) -> str:
    flows = by_allocation[0]
    sentences = []
    if has_shares:
        sentences.append(f"A share is of the final energy, on the rule that {flows.convention}.")
    if told.allocation:
        sentences.append("The motion fixes the inputs' work in all, but not how they share it.")
        shown = "Everything here is"
        if len(by_allocation) > 1:
            sentences.append("A range covers the allocations.")
            shown = "The diagram and the plots are"
        sentences.append(f"{shown} for the {told.allocation} allocation.")
    sentences += [
        "In the diagram, a joint's springs and friction count with it.",
        f"Each segment's balance closes to within {max(flows.closure, 1e-4):.2%} of the work.",
    ]
    return " ".join(sentences)


def _work_answer(flows: EnergyFlow, ranges: _Ranges, told: Narration, body: str) -> str:
    work = flows.work
    ranked = sorted(work, key=lambda name: -abs(work[name]))[:_NAMED_SOURCES]
    amounts = {name: ranges.joules("work", name) for name in ranked}
    parts = [f"{told.called(name)} {text} J" for name, text in amounts.items() if text.strip("0.")]
    if not parts:
        return f"The {body} ends nearly at rest, and no source does any net work."
    return f"The {body} ends nearly at rest. The most net work {told.span}: {in_a_sentence(parts)}."


def _share_answer(
    flows: EnergyFlow, ranges: _Ranges, told: Narration, body: str, legs: Sequence[str]
) -> str:
    shares = flows.shares
    ranked = sorted(shares, key=lambda name: -shares[name])[:_NAMED_SOURCES]
    parts = [
        f"{ranges.share(name)} from {told.called(name)}"
        for name in ranked
        if shares[name] > _LEAST_NAMED_SHARE
    ]
    answer = (
        f"The final kinetic energy of the {body} is {rounded(flows.energy, 'J')}. Traced "
        f"{told.span}, it came {in_a_sentence(parts)}."
    )
    if legs:
        answer += f" The legs gave {ranges.share(*legs)} in all."
    if " to " in "".join(ranges.share(name) for name in ranked):
        answer += " A range covers the ways in which the inputs may share a load."
    return answer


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


def _energy_table(
    flows: EnergyFlow, ranges: _Ranges, legs: Sequence[str], has_shares: bool
) -> Table:
    """List the sources of most share, or else of most work, and the rest added up."""
    sizes = flows.shares if has_shares else {name: abs(work) for name, work in flows.work.items()}
    ranked = sorted(sizes, key=lambda name: -sizes[name])
    rest = ranked[MOST_SOURCES:] if len(ranked) > MOST_SOURCES + 1 else []
    rows = [ranges.row(name, name) for name in ranked if name not in rest]
    if rest:
        rows.append(ranges.row("all the others", *rest))
    if legs:
        rows.append(ranges.row("the legs in all", *legs))
    headings = ["Source", "Share", "Net work (J)", "Generated (J)", "Absorbed (J)"]
    if not has_shares:
        headings, *rows = ([name, *works] for name, _, *works in (headings, *rows))
    return Table(headings, rows)


def acceleration_section(found: Accelerations, told: Narration, has_ghosts: bool) -> Section:
    """Plot the speed, and each acceleration by source."""
    plots = []
    for frame, lines in found.at_frames.items():
        for column, (axis, unit) in enumerate(_FRAME_PLOTS.items()):
            plots.append(Plot(f"{frame}: {axis}", unit, told.series(lines, column)))
    for column, (name, unit) in enumerate(told.coordinate_units.items()):
        if name not in told.prescribed:
            plots.append(Plot(f"joint {name}", f"{unit}/s²", told.series(found.at_joints, column)))
    speed = Panel(
        "speed",
        "Speed",
        "The dashed line is the ghost of the 3D view." if has_ghosts else "",
        [Plot(told.frame, "m/s", [Series("actual", found.time, found.speed, "total")])],
        question="motion",
    )
    note = (
        "At each instant the sources add up to the total. They do not say what removing one "
        f"would lead to.{told.allocation_caveat}"
    )
    peak = Headline(float(found.speed.max()), "m/s", f"peak speed of the {told.frame}", "speed")
    return Section(
        headlines={} if told.is_gait else {"speed": peak},
        panels=[speed, Panel("acceleration", "Acceleration by source", note, plots)],
    )
