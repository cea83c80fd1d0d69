"""For a motion on the ground: who supports, brakes and propels."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...affine.decomposition import Decomposition, decompose_states
from ...affine.split import Split
from ...affine.wrenches import centre_of_pressure, moved_wrench
from ...analysis.energy.exchanges import IMPACT, loss_name
from ...core.arrays import Array, apply, norm, unit
from ...core.result import by_source, named_columns
from ...core.schema import Stored
from ...description.robot import plane_axes
from ...motion.events import contact_events, event_table
from ...motion.motion import Motion
from ...plant.constraints.ground import MODE_NAMES, OPEN, STICKING, ContactState
from ...report.presentation import Headline, Mark, Panel, Plot, Series, Table
from ...results.table_files import file_stems
from ..stage import Case, Run, Stage

_MODELS = ("rolling", "point", "weld")
_MOST_SHOWN = 8
_MOST_MARKS = 200
_RUNNER_UP = 0.2  # of the largest share, for a second source to be named beside it
_MEASURED_WORDS = {"touch-down": "strike", "lift-off": "toe-off"}


class GroundSection(Stored):
    contact: str
    load_filter: str
    #: N.
    peak_force: float
    peak_residual_force: float
    #: By body, the times (s) at which it comes to be held and is let go.
    strikes: dict[str, list[float]]
    lift_offs: dict[str, list[float]]
    #: By contact model and source: the mean vertical ground force, over the weight.
    support: dict[str, dict[str, float]]
    #: By source: the mean backward and forward parts of its ground force, over the weight.
    braking: dict[str, float]
    propulsion: dict[str, float]


def _with_loads_whole(split: Split, footing: ContactState) -> tuple[list[str], Array]:
    """The sources and their values, in which each measured load's six disturbances count as one."""
    groups = [contact.load_group for contact in footing.contacts if contact.load_group]
    members = {member for group in groups for member in split.plant.groups[group]}
    names = [*(name for name in split.sources if name not in members), *groups]
    return names, np.stack([split[name] for name in names], axis=1)


def summed_reaction(solution: Decomposition, footing: ContactState) -> Split:
    """The wrench of the ground on all the contacts together, about the world's origin."""
    origin = np.zeros((len(solution.states), 3))
    reactions = [solution.reaction(contact.name, origin) for contact in footing.contacts]
    return replace(reactions[0], values=np.sum([reaction.values for reaction in reactions], axis=0))


def contact_marks(motion: Motion) -> list[Mark]:
    """One for each instant. Where a foot lands as another leaves, it is named after the landing."""
    words = _MEASURED_WORDS if motion.ground and motion.ground.has_measured_loads else {}
    marks: dict[float, Mark] = {}
    for event in contact_events(motion)[:_MOST_MARKS]:
        is_onset = event.kind not in ("lift-off", "slip")
        if event.time not in marks or (is_onset and not marks[event.time].is_onset):
            marks[event.time] = Mark(
                event.time, f"{event.contact} {words.get(event.kind, event.kind)}", is_onset
            )
    return list(marks.values())


class GroundReactions(Stage):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._ground = case.motion.ground
        self._events = contact_events(case.motion)
        #: By contact model, each source's and group's ground force (N, 3) in each run.
        self._forces: dict[str, list[dict[str, Array]]] = {}
        self._peak_residual = 0.0

    def visit(self, run: Run) -> None:
        plant = self.case.plant
        footing = run.solution.states.ground
        if footing is None or run.motion.ground is None:
            return
        summed = summed_reaction(run.solution, footing)
        self._write_tables(run, footing, summed)
        if footing.residual is not None:
            sliding = footing.residual[:, plant.tree.coordinates.is_length]
            self._peak_residual = max(self._peak_residual, float(norm(sliding).max(initial=0.0)))
        # Only a measured centre of pressure gives the other models a point to hold.
        by_model = {footing.model: summed}
        for model in (x for x in _MODELS if footing.has_measured_loads and x != footing.model):
            other = replace(run.motion, ground=replace(run.motion.ground, model=model))
            by_model[model] = summed_reaction(
                decompose_states(plant, other.states(), contacts=False), footing
            )
        for model, split in by_model.items():
            self._forces.setdefault(model, []).append(
                {name: x[:, :3] for name, x in split.grouped().items()}
            )

    def _write_tables(self, run: Run, footing: ContactState, summed: Split) -> None:
        tables = self.case.tables
        solution = run.solution
        names = [contact.name for contact in footing.contacts]
        centres = self.case.plant.tree.centres_of_mass(run.motion.q)
        splits = {
            "ground": summed,
            "com_moment": replace(summed, values=moved_wrench(summed.values, -centres)),
        }
        splits |= {
            stem: solution.reaction(name) for name, stem in file_stems("ground_", names).items()
        }
        if footing.has_measured_loads:
            splits |= {"induced_com": solution.at_com(), "induced_accelerations": solution}
        for stem, split in splits.items():
            tables.append(
                stem, by_source(run.time, *_with_loads_whole(split, footing), split.columns)
            )
        pressure = centre_of_pressure(summed.total, 0 * centres, footing.contacts[0])
        # in flight, a filtered load is only ringing
        pressure[(footing.modes == OPEN).all(axis=1)] = np.nan
        modes = named_columns(np.array(MODE_NAMES, dtype=object)[footing.modes], names)
        columns = {"time": run.time} | named_columns(pressure, ("cop_x", "cop_y", "cop_z"))
        tables.append("contacts", [*columns.items(), *modes.items()])

    def finish(self) -> None:
        if self._events:
            self.case.tables.append("events", event_table(self._events))

    @cached_property
    def _axes(self) -> Array:
        """(2, 3): up, and forwards.

        That is how the centre of mass passes over the held feet, on a treadmill too.
        """
        motion = self.case.motion
        tree = self.case.plant.tree
        up = self.case.plant.up
        assert self._ground is not None
        if self.case.framing.forwards is not None:
            return np.array([up, self.case.framing.forwards])
        passing = np.zeros(3)
        centre = apply(tree.centre_of_mass(motion.q, motion.v)[0], motion.v)
        for body, modes in zip(self._ground.frames, self._ground.modes.T, strict=True):
            passing += (centre - tree.frame_motion(motion.q, motion.v, body).velocity[:, :3])[
                modes == STICKING
            ].sum(axis=0)
        level = passing - (passing @ up) * up
        return np.array([up, unit(level) if level.any() else plane_axes(up)[0]])

    def _whole(self, model: str) -> dict[str, Array]:
        """By source, (N, 3): N."""
        runs = self._forces[model]
        return {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}

    @cached_property
    def _section(self) -> GroundSection:
        ground = self._ground
        plant = self.case.plant
        (up, forwards) = self._axes
        assert ground is not None
        weight = plant.tree.moving_mass * float(norm(plant.gravity)) or 1.0
        own = self._whole(ground.model)

        spans = np.gradient(self.case.motion.time) if len(self.case.motion.time) > 1 else None

        def means(
            forces: Mapping[str, Array], direction: Array, least: float = -np.inf
        ) -> dict[str, float]:
            shares = {
                name: float(np.average(np.maximum(x @ direction, least), weights=spans)) / weight
                for name, x in forces.items()
            }
            # An impact falls between the samples, and is spread over the whole time here.
            if impulses := [
                max(float(x.impulse @ direction), least)
                for x in self._events
                if np.abs(x.impulse).sum() > 0
            ]:
                shares[loss_name(plant, IMPACT)] = (
                    sum(impulses) / float(np.ptp(self.case.motion.time)) / weight
                )
            return shares

        def times(kind: str) -> dict[str, list[float]]:
            return {
                c.name: [x.time for x in self._events if (x.contact, x.kind) == (c.name, kind)]
                for c in ground.contacts
            }

        net = (
            np.sum(list(own.values()), axis=0)
            if ground.raw_forces is None
            else ground.raw_forces.sum(axis=1)
        )
        return GroundSection(
            contact=ground.model,
            load_filter=self._load_filter,
            peak_force=norm(net).max(),
            peak_residual_force=self._peak_residual,
            strikes=times("touch-down"),
            lift_offs=times("lift-off"),
            support={model: means(self._whole(model), up) for model in sorted(self._forces)},
            braking=means(own, -forwards, 0.0),
            propulsion=means(own, forwards, 0.0),
        )

    @property
    def _load_filter(self) -> str:
        if not (self._ground and self._ground.has_measured_loads):
            return "no load was measured"
        cutoff = self.case.motion.provenance.load_cutoff_hz
        return (
            f"{cutoff:.3g} Hz, as the motion" if cutoff else "none; interpolated in straight lines"
        )

    def sections(self) -> dict[str, Stored]:
        return {"ground": self._section} if self._ground else {}

    def headlines(self) -> dict[str, Headline]:
        if not self._ground or self.case.framing.opens_on != "ground":
            return {}
        return {"ground": Headline(self._section.peak_force, "N", "peak ground force")}

    def _sentence(self) -> str:
        section = self._section

        def leaders(shares: Mapping[str, float]) -> str:
            ranked = [
                name
                for name in sorted(shares, key=lambda name: -shares[name])
                if shares[name] > max(1e-6, _RUNNER_UP * max(shares.values()))
            ]
            return " and ".join(map(self.case.called, ranked[:2])) or "nothing"

        return (
            f"With {section.contact} contact, support comes most from "
            f"{leaders(section.support[section.contact])}, braking from "
            f"{leaders(section.braking)}, and propulsion from "
            f"{leaders(section.propulsion)}.{self.case.sharing_caveat}"
        )

    def notes(self) -> dict[str, str]:
        if not (ground := self._ground):
            return {}
        record = self.case.motion.provenance
        section = self._section
        notes = {"Ground": self._sentence(), "Plates": "; ".join(record.plates or ())}
        notes["Contacts"] = "; ".join(
            f"{name} from {how}" for name, how in (record.stances_from or {}).items()
        )
        # Feet that are welded and not measured take up any load, so there a residual of zero says
        # nothing.
        if self.case.plant.is_supported and (
            ground.has_measured_loads or section.peak_residual_force >= 0.5
        ):
            sizes = (
                f"up to {section.peak_residual_force:.0f} N at the root, beside a peak ground "
                "force of"
            )
            treated = (
                "filtered as the motion is" if record.load_cutoff_hz else "used as they were given"
            )
            loads = (
                f"The loads are {treated}."
                if ground.has_measured_loads
                else "No ground load was measured."
            )
            notes["Residual"] = f"{sizes} {section.peak_force:.0f} N. {loads}"
        return notes

    def marks(self) -> list[Mark]:
        return contact_marks(self.case.motion)

    def methods(self) -> str:
        if not (ground := self._ground):
            return ""
        if ground.support is not None:
            return (
                "Contacts stuck, slid and opened by Coulomb's law, and impacts were solved by "
                "impulse and momentum."
            )
        held = (
            f"Each foot on the ground was held to its measured acceleration, with {ground.model} "
            "contact."
        )
        if not ground.has_measured_loads:
            return (
                f"{held} No ground load was measured, so the feet shared it with the least forces "
                "within friction."
            )
        loads = (
            "The measured ground loads were interpolated linearly, and were not filtered further."
        )
        if cutoff := self.case.motion.provenance.load_cutoff_hz:
            loads = (
                f"The measured ground loads were filtered like the motion, at {cutoff:.3g} Hz, as "
                "a force and a moment about a fixed point. Contact was found from the unfiltered "
                "force."
            )
        return f"{loads} {held}" if ground.count else loads

    def panels(self) -> list[Panel]:
        if not self._ground:
            return []
        section = self._section
        time = self.case.motion.time
        forces = self._whole(self._ground.model)
        lines = forces | {"total": np.sum(list(forces.values()), axis=0)}
        plots = [
            Plot(
                label,
                "N",
                [Series(name, time, values @ axis, name) for name, values in lines.items()],
            )
            for label, axis in zip(
                ("Upward ground force", "Forward ground force"), self._axes, strict=True
            )
        ]
        largest = sorted(forces, key=lambda name: -norm(forces[name]).mean())[:_MOST_SHOWN]
        impact = loss_name(self.case.plant, IMPACT)
        largest += [impact] if impact in section.braking else []
        models = [model for model in _MODELS if model in section.support]
        columns = [
            *(section.support[model] for model in models),
            section.braking,
            section.propulsion,
        ]
        rows = [
            [name, *(f"{round(100 * shares[name])}%" for shares in columns)] for name in largest
        ]
        note = "Mean ground forces over the weight."
        if len(models) > 1:
            note += (
                " Support is given under each contact model, since that can change it severalfold."
            )
        if residual := self.notes().get("Residual"):
            note += f" The residual force is {residual}"
        table = Table(
            ["Source", *(f"Support, {model}" for model in models), "Braking", "Propulsion"], rows
        )
        return [
            Panel(
                "ground",
                "Who supports, brakes and propels?",
                note,
                plots,
                answer=self._sentence(),
                table=table,
                question="ground",
            )
        ]
