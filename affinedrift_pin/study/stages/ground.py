"""For a motion with measured loads: who supports, brakes and propels."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pinocchio as pin

from ..._arrays import Array, apply, norm, unit
from ..._result import by_source
from ..._schema import Stored
from ...affine.choices import ContactModel
from ...affine.parts import MOTION_COLUMNS, WRENCH_COLUMNS
from ...attribution.ground_reactions import induced
from ...measurement.ground_loads import peak_residual_force
from ...measurement.markers.axes import upwards
from ...report.presentation import Panel, Plot, Series, Table
from ...results.table_files import file_stems
from ..stage import Case, Run, Stage

_MODELS: tuple[ContactModel, ...] = ("rolling", "point", "weld")
_MOST_SHOWN = 12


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


class GroundReactions(Stage):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._ground = case.motion.ground
        self._sources: tuple[str, ...] = ()
        #: By contact model, the ground's force (N, sources, 3) in each run.
        self._forces: dict[str, list[Array]] = {}
        self._held: list[Array] = []

    def visit(self, run: Run) -> None:
        if not (ground := self._ground):
            return
        tables, by_model = (
            self.case.tables,
            {x: induced(run.motion, run.solution, x) for x in {ground.contact, *_MODELS}},
        )
        for model, split in by_model.items():
            self._forces.setdefault(model, []).append(split.ground[..., :3])
        found = by_model[ground.contact]
        self._sources = sources = found.sources
        self._held.append(found.held)
        tables.append("ground", by_source(run.time, sources, found.ground, WRENCH_COLUMNS))
        for stem, reaction in zip(file_stems("ground_", ground.bodies).values(), found.reactions, strict=True):
            tables.append(stem, by_source(run.time, sources, reaction, WRENCH_COLUMNS))
        tables.append("induced_com", by_source(run.time, sources, found.com, MOTION_COLUMNS[:3]))
        tables.append(
            "induced_accelerations", by_source(run.time, sources, found.accelerations, self.case.plant.coordinates)
        )

    @cached_property
    def _axes(self) -> Array:
        """(2, 3): up, and forwards. That is how the centre of mass passes over the held feet, on a treadmill too."""
        motion, tree, up = self.case.motion, self.case.plant.tree, upwards(self.case.plant)
        assert self._ground is not None
        passing, centre = np.zeros(3), apply(tree.centre_of_mass(motion.q, motion.v)[0], motion.v)
        for body, held in zip(self._ground.bodies, np.vstack(self._held).T, strict=True):
            passing += (centre - tree.frame_motion(motion.q, motion.v, body).velocity[:, :3])[held].sum(axis=0)
        return np.array([up, unit(passing - (passing @ up) * up)])

    def _along_axes(self, model: str) -> Array:
        """(N, sources, 2): N."""
        return np.asarray(np.concatenate(self._forces[model]) @ self._axes.T)

    @cached_property
    def _section(self) -> GroundSection:
        ground, motion = self._ground, self.case.motion
        assert ground is not None
        weight = pin.computeTotalMass(motion.plant.tree.model) * norm(motion.plant.gravity) or 1.0

        def means(forces: Array) -> dict[str, float]:
            return dict(zip(self._sources, (forces.mean(axis=0) / weight).tolist(), strict=True))

        changes, forwards = (
            np.diff(np.vstack(self._held).astype(int), axis=0).T,
            self._along_axes(ground.contact)[..., 1],
        )
        return GroundSection(
            contact=ground.contact,
            load_filter="none; interpolated in straight lines",
            peak_force=norm(np.concatenate(self._forces[ground.contact]).sum(axis=1)).max(),
            peak_residual_force=peak_residual_force(motion),
            strikes={body: motion.time[1:][x > 0].tolist() for body, x in zip(ground.bodies, changes, strict=True)},
            lift_offs={body: motion.time[1:][x < 0].tolist() for body, x in zip(ground.bodies, changes, strict=True)},
            support={model: means(self._along_axes(model)[..., 0]) for model in sorted(self._forces)},
            braking=means(np.maximum(-forwards, 0)),
            propulsion=means(np.maximum(forwards, 0)),
        )

    def sections(self) -> dict[str, Stored]:
        return {"ground": self._section} if self._ground else {}

    def _sentence(self) -> str:
        section = self._section

        def leaders(shares: Mapping[str, float]) -> str:
            return " and ".join(sorted(shares, key=lambda name: -shares[name])[:2])

        return (
            f"With {section.contact} contact, support comes most from {leaders(section.support[section.contact])}, "
            "braking "
            f"from {leaders(section.braking)}, and propulsion from {leaders(section.propulsion)}."
        )

    def notes(self) -> dict[str, str]:
        if not self._ground:
            return {}
        sizes = f"up to {self._section.peak_residual_force:.0f} N at the root, beside a peak ground force of"
        return {
            "Ground": self._sentence(),
            "Plates": "; ".join(self.case.motion.record.plates or ()),
            "Residual": f"{sizes} {self._section.peak_force:.0f} N. The loads are not filtered.",
        }

    def panels(self) -> list[Panel]:
        if not self._ground:
            return []
        section, time, forces = self._section, self.case.motion.time, self._along_axes(self._ground.contact)
        largest = np.argsort(-np.abs(forces).mean(axis=0).sum(axis=1))[:_MOST_SHOWN]
        lines = {self._sources[k]: forces[:, k] for k in largest} | {"total": forces.sum(axis=1)}
        plots = [
            Plot(label, "N", [Series(name, time, values[:, k], name) for name, values in lines.items()])
            for k, label in enumerate(("Upward ground force", "Forward ground force"))
        ]
        columns = [*(section.support[model] for model in _MODELS), section.braking, section.propulsion]
        rows = [[self._sources[k], *(f"{round(100 * x[self._sources[k]])}%" for x in columns)] for k in largest]
        note = (
            "Mean ground forces over the weight. Support is given under each contact model, since that can change it "
            f"severalfold. The residual force is {self.notes()['Residual']} The other panels and the arrows leave the "
            "loads as disturbances."
        )
        table = Table(["Source", *(f"Support, {model}" for model in _MODELS), "Braking", "Propulsion"], rows)
        return [Panel("ground", "Who supports, brakes and propels?", note, plots, answer=self._sentence(), table=table)]
