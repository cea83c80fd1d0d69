"""The report's first answer: who generated the energy, and how it got to the leading body."""

import numpy as np

from ...analysis.energy.account import CONVENTION
from ...analysis.energy.flow import EnergyFlow, energy_table, flows_along
from ...core.schema import Stored
from ...description.spec import WORLD
from ...report.plots.panels import MOST_SOURCES
from ...report.presentation import EnergyTransfer, Headline, Panel, Plot, Series, Table
from ..stage import Stage

# of the body's peak kinetic energy; whose such a remnant is says little about the motion
_AT_REST = 0.05
_MOST_DRAWN = 20  # joints in a flow diagram that can still be read
_NAMED_SOURCES = 3


class EnergySection(Stored):
    start: float
    end: float
    body: str
    #: J.
    kinetic_energy: float
    work: dict[str, float]
    shares: dict[str, float]
    closure: float
    convention: str


class Energy(Stage):
    name = "energy"
    _flows: EnergyFlow | None = None

    def finish(self) -> None:
        case = self.case
        if case.timing.start >= case.timing.moment or not case.plant.tree.carrier(case.frame):
            return
        self._flows = flows = flows_along(case.window, case.traced_body)
        case.tables.append("energy", energy_table("source", flows.by_source))
        case.tables.append("energy_joints", energy_table("joint", flows.by_joint))
        case.tables.append("energy_segments", energy_table("segment", flows.by_segment))

    def sections(self) -> dict[str, Stored]:
        if not (flows := self._flows):
            return {}
        section = EnergySection(
            start=flows.time[0],
            end=flows.time[-1],
            body=flows.body,
            kinetic_energy=flows.energy,
            work={name: row.work for name, row in flows.by_source.items() if name != "initial"},
            shares={name: row.share for name, row in flows.by_source.items()},
            closure=flows.closure,
            convention=CONVENTION,
        )
        return {"energy": section}

    def headlines(self) -> dict[str, Headline]:
        if not (flows := self._flows):
            return {}
        plant = self.case.plant
        work = sum(
            flows.by_source[name].work
            for name in ("prescribed", *plant.input_families())
            if name in flows.by_source
        )
        doers = (
            f"the inputs and of {self.case.called('prescribed')}"
            if plant.prescribed
            else "the inputs"
        )
        return {"work": Headline(work, "J", f"net work of {doers}, {self.case.span_in_words}")}

    def notes(self) -> dict[str, str]:
        return {"Energy": self._sentence(self._flows)} if self._flows else {}

    def _body(self, flows: EnergyFlow) -> str:
        return (
            self.case.framing.body_name
            if self.case.traced_body == self.case.framing.body
            else flows.body
        )

    def _sentence(self, flows: EnergyFlow) -> str:
        is_at_rest = flows.energy < _AT_REST * flows.energies[flows.body].max()
        return (
            self._of_work(flows) if is_at_rest else self._of_shares(flows)
        ) + self.case.sharing_caveat

    def _of_work(self, flows: EnergyFlow) -> str:
        works = {name: row.work for name, row in flows.by_source.items() if name != "initial"}
        ranked = sorted(works, key=lambda name: -abs(works[name]))[:_NAMED_SOURCES]
        parts = [
            f"{self.case.called(name)} {Headline(works[name], 'J', '').figure}" for name in ranked
        ]
        return (
            f"The {self._body(flows)} ends nearly at rest. The most work "
            f"{self.case.span_in_words}: {', '.join(parts)}."
        )

    def _of_shares(self, flows: EnergyFlow) -> str:
        ranked = sorted(flows.by_source, key=lambda name: -flows.by_source[name].share)[
            :_NAMED_SOURCES
        ]
        parts = [
            f"{flows.by_source[x].share:.0%} from {self.case.called(x)}"
            for x in ranked
            if flows.by_source[x].share > 0.005
        ]
        energy = Headline(flows.energy, "J", "").figure
        span = self.case.span_in_words
        ending = f"The final kinetic energy of the {self._body(flows)} is {energy}."
        return f"{ending} Traced {span}, it came {', '.join(parts)}."

    def methods(self) -> str:
        return (
            f"Kinetic energy was traced to its sources on the rule that {CONVENTION}."
            if self._flows
            else ""
        )

    def _passages(self, flows: EnergyFlow) -> list[EnergyTransfer]:
        """On the ground the energy comes up from the feet, so the legs are drawn from there."""
        called = {flows.body: self._body(flows)}
        ground = self.case.motion.ground
        tree = self.case.plant.tree
        feet = [tree.moved_by(frame) for frame in (ground.frames if ground else ())]
        passages = []
        for name, x in flows.by_joint.items():
            if x.parent == x.child or (feet and x.parent == WORLD):
                continue
            parent, child = (called.get(part, part) for part in (x.parent, x.child))
            is_leg = x.child in tree.robot.links and any(
                (foot >= tree.moved_by(x.child)).all() for foot in feet
            )
            ends, passed = (
                ((child, parent), -x.transferred) if is_leg else ((parent, child), x.transferred)
            )
            passages.append(EnergyTransfer(name, *ends, passed, x.generated - x.absorbed))
        return passages

    def panels(self) -> list[Panel]:
        if not (flows := self._flows):
            return []
        passages = self._passages(flows)
        plots = [
            Plot(
                "Work so far",
                "J",
                [Series(name, flows.time, x, name) for name, x in flows.work_so_far.items()],
                is_split=True,
            ),
            Plot(
                "Kinetic energy",
                "J",
                [Series(name, flows.time, x) for name, x in flows.energies.items()],
                is_split=True,
            ),
        ]
        note = (
            f"Work needs no convention. The shares do: {CONVENTION}. Each segment's balance "
            f"closes to within {max(flows.closure, 1e-4):.2%} of the work. In the diagram, a "
            "joint's springs and friction count with it."
        )
        return [
            Panel(
                "energy",
                "What built the speed?",
                note,
                plots,
                answer=self._sentence(flows),
                table=Table(["Source", "Share", "Work (J)", "Generated", "Absorbed"], _rows(flows)),
                flow=passages if len(passages) <= _MOST_DRAWN else (),
            )
        ]


def _rows(flows: EnergyFlow) -> list[list[str]]:
    """The largest sources, and the rest added up. energy.csv has them all."""
    ranked = sorted(flows.by_source.items(), key=lambda item: -item[1].share)
    values = {name: np.array([x.share, x.work, x.generated, x.absorbed]) for name, x in ranked}
    if len(rest := list(values)[MOST_SOURCES:]) > 1:
        values[f"the other {len(rest)}"] = np.sum([values.pop(name) for name in rest], axis=0)
    return [
        [name, f"{x[0]:.0%}", *(Headline(y, "", "").figure for y in x[1:])]
        for name, x in values.items()
    ]
