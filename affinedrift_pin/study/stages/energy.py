"""The report's first answer: who generated the energy, and how it got to the leading body."""

from ..._schema import Stored
from ...attribution.energy import Flows, flows_along
from ...attribution.mixing import CONVENTION
from ...report.presentation import Headline, Panel, Passage, Plot, Series, Table
from ..stage import Stage

_MOST_DRAWN = 20  # joints in a flow diagram that can still be read
_NAMED_SOURCES = 3
_IN_WORDS = {"initial": "what was there at the start", "prescribed": "the prescribed joints"}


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
    _flows: Flows | None = None

    def finish(self) -> None:
        case = self.case
        if case.timing.start >= case.timing.moment or not case.plant.tree.carrier(case.frame):
            return
        self._flows = flows = flows_along(case.window, case.traced_body)
        case.tables.append("energy", flows.table("sources"))
        case.tables.append("energy_joints", flows.table("joints"))
        case.tables.append("energy_segments", flows.table("segments"))

    def sections(self) -> dict[str, Stored]:
        if not (flows := self._flows):
            return {}
        section = EnergySection(
            start=flows.time[0],
            end=flows.time[-1],
            body=flows.body,
            kinetic_energy=flows.final_energy,
            work={name: row.work for name, row in flows.sources.items() if name != "initial"},
            shares={name: row.share for name, row in flows.sources.items()},
            closure=flows.closure,
            convention=CONVENTION,
        )
        return {"energy": section}

    def headlines(self) -> dict[str, Headline]:
        if not (flows := self._flows):
            return {}
        plant = self.case.plant
        work = sum(
            flows.sources[name].work for name in ("prescribed", *plant.input_families()) if name in flows.sources
        )
        doers = f"the inputs and {self._called('prescribed')}" if plant.prescribed else "the inputs"
        return {"work": Headline(work, "J", f"net work of {doers}, {self.case.span_in_words}")}

    def notes(self) -> dict[str, str]:
        return {"Energy": self._sentence(self._flows)} if self._flows else {}

    def _called(self, name: str) -> str:
        """The prescribed joints go by their own name, where they make up one joint."""
        assert self._flows is not None
        joints = self.case.plant.prescribed
        whole = [joint for joint in self._flows.joints if joints and all(x.startswith(joint) for x in joints)]
        return f"the {whole[0]}" if name == "prescribed" and whole else _IN_WORDS.get(name, name)

    def _body(self, flows: Flows) -> str:
        return self.case.framing.body_name if self.case.traced_body == self.case.framing.body else flows.body

    def _sentence(self, flows: Flows) -> str:
        ranked = sorted(flows.sources, key=lambda name: -flows.sources[name].share)[:_NAMED_SOURCES]
        parts = [
            f"{flows.sources[x].share:.0%} from {self._called(x)}" for x in ranked if flows.sources[x].share > 0.005
        ]
        energy, span = Headline(flows.final_energy, "J", "").figure, self.case.span_in_words
        ending = f"The final kinetic energy of the {self._body(flows)} is {energy}."
        return f"{ending} Traced {span}, it came {', '.join(parts)}."

    def panels(self) -> list[Panel]:
        if not (flows := self._flows):
            return []
        rows = [
            [name, f"{row.share:.0%}", *(Headline(x, "", "").figure for x in (row.work, row.generated, row.absorbed))]
            for name, row in sorted(flows.sources.items(), key=lambda item: -item[1].share)
        ]
        called = {flows.body: self._body(flows)}
        passages = [
            Passage(
                name,
                called.get(x.parent, x.parent),
                called.get(x.child, x.child),
                x.transferred,
                x.generated - x.absorbed,
            )
            for name, x in flows.joints.items()
            if x.parent != x.child
        ]
        plots = [
            Plot("Work so far", "J", [Series(name, flows.time, x, name) for name, x in flows.work_so_far.items()]),
            Plot("Kinetic energy", "J", [Series(name, flows.time, x) for name, x in flows.energies.items()]),
        ]
        note = (
            f"Work needs no convention. The shares do: {CONVENTION}. Each segment's balance closes to "
            f"within {max(flows.closure, 1e-4):.2%} of the work."
        )
        return [
            Panel(
                "energy",
                "What built the speed?",
                note,
                plots,
                answer=self._sentence(flows),
                table=Table(["Source", "Share", "Work (J)", "Generated", "Absorbed"], rows),
                flow=passages if len(passages) <= _MOST_DRAWN else (),
            )
        ]
