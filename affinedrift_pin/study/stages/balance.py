"""Two tests of a whole fit: the ground force that the motion needs against that measured, and the
feet's outline.
"""

import numpy as np

from ...affine.wrenches import centre_of_pressure
from ...contact.stances import declared_stances
from ...core.arrays import Array, apply, norm
from ...core.errors import listed
from ...core.notices import warn
from ...core.schema import Stored
from ...measurement.ground.feet import distance_outside
from ...plant.constraints.ground import OPEN
from ...report.presentation import Panel, Plot, Series
from ..stage import Case, Run, Stage
from .ground import summed_reaction

# m. The soles are nominal, and the centre of pressure comes from twice-differentiated markers.
_OUTSIDE = 0.02


class BalanceSection(Stored):
    #: N, along the world's axes: the force that the motion needs, less the measured one, filtered
    #: alike.
    predicted_minus_measured_rms: list[float] | None = None
    #: m: how far the centre of pressure gets outside the feet, and when (s).
    farthest_outside_feet: float | None = None
    farthest_outside_at: float | None = None
    #: What the motion does not fix, since no plate says how the feet share the load.
    depends_on_sharing: list[str] | None = None


class Balance(Stage):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._wrenches: list[Array] = []
        self._section = BalanceSection()
        self._plots: list[Plot] = []

    def visit(self, run: Run) -> None:
        if (footing := run.solution.states.ground) and self.case.plant.is_supported:
            self._wrenches.append(summed_reaction(run.solution, footing).total)

    def finish(self) -> None:
        ground = self.case.motion.ground
        if ground is None or not self._wrenches:
            return
        wrench = np.concatenate(self._wrenches)
        if ground.raw_forces is not None:
            self._compare(ground.raw_forces.sum(axis=1), wrench[:, :3])
        elif self.case.is_load_shared:
            self._section = self._section.updated(depends_on_sharing=self._shared())
        if self.case.plant.feet:
            self._find_excursions(centre_of_pressure(wrench, 0 * wrench[:, :3], ground.contacts[0]))

    def _shared(self) -> list[str]:
        plant = self.case.plant
        ground = self.case.motion.ground
        assert ground is not None
        carrying = np.sum([plant.tree.moved_by(frame) for frame in ground.frames], axis=0)
        columns = {
            name: [plant.channels[k].column for k in plant.input_indices(name)]
            for name in plant.input_families()
        }
        legs = [
            name for name, own in columns.items() if any(k is not None and carrying[k] for k in own)
        ]
        return [*(contact.name for contact in ground.contacts), *legs]

    def _compare(self, measured: Array, filtered: Array) -> None:
        """Each is the net force (N, 3): as it was measured, and as it was used."""
        motion = self.case.motion
        plant = self.case.plant
        jacobian, bias = plant.tree.centre_of_mass(motion.q, motion.v)
        predicted = plant.tree.moving_mass * (apply(jacobian, motion.a) + bias - plant.gravity)
        both = {"predicted": predicted, "measured": measured}
        self.case.by_label(
            "ground_net",
            motion.time,
            both | {"filtered": filtered, "difference": predicted - filtered},
            ("fx", "fy", "fz"),
        )
        self._section = self._section.updated(
            predicted_minus_measured_rms=np.sqrt(
                ((predicted - filtered) ** 2).mean(axis=0)
            ).tolist()
        )
        for k in np.argsort(-np.abs(plant.up), kind="stable"):
            lines = [
                Series(name, motion.time, both[name][:, k], colour)
                for name, colour in zip(both, ("drift", "total"), strict=True)
            ]
            self._plots.append(Plot(f"Net ground force along {'xyz'[k]}", "N", lines))

    def _find_excursions(self, centre: Array) -> None:
        motion = self.case.motion
        doubt = self.case.framing.unreliable
        soles, _ = declared_stances(motion.plant, motion.q, motion.v)
        outside = distance_outside(motion, soles.contacts, soles.modes != OPEN, centre)
        self.case.tables.append("balance", [("time", motion.time), ("outside_feet", outside)])
        lines = [
            Series(f"along {'xyz'[int(np.abs(axis).argmax())]}", motion.time, 1000 * centre @ axis)
            for axis in soles.contacts[0].axes[1:]
        ]
        self._plots.append(
            Plot(
                "Centre of pressure",
                "mm",
                [*lines, Series("outside the feet", motion.time, 1000 * outside, "inputs")],
            )
        )
        trusted = outside * (motion.time <= doubt.start if doubt else 1)
        distance = float(trusted.max())
        time = float(motion.time[trusted.argmax()])
        self._section = self._section.updated(
            farthest_outside_feet=distance, farthest_outside_at=time if distance else None
        )
        if distance > _OUTSIDE:
            span = motion.time[trusted > _OUTSIDE]
            warn(
                "outside_feet",
                f"The centre of pressure falls outside the feet between {span[0]:.3f} and "
                f"{span[-1]:.3f} s, by up to {1000 * distance:.0f} mm at {time:.3f} s. No ground "
                "can do that, so the fit, the masses or the filter are off there. Distrust the "
                "legs' torques in that span.",
                distance=distance,
                time=time,
            )

    def sections(self) -> dict[str, Stored]:
        return {"ground": self._section} if self._wrenches else {}

    def notes(self) -> dict[str, str]:
        section = self._section
        notes = {}
        if errors := section.predicted_minus_measured_rms:
            notes["Net ground force"] = (
                f"the motion predicts the measured one to {float(norm(np.array(errors))):.0f} N "
                "RMS."
            )
        if (distance := section.farthest_outside_feet) is not None:
            where = f"gets up to {1000 * distance:.0f} mm outside" if distance else "stays within"
            notes["Centre of pressure"] = f"it {where} the feet."
        if section.depends_on_sharing:
            notes["Shared load"] = (
                "the motion fixes only the net ground force and moment. Each foot's part is the "
                "least within friction, and these depend on that choice: "
                f"{listed(section.depends_on_sharing)}."
            )
        return notes

    def panels(self) -> list[Panel]:
        words = " ".join(f"{title}: {text}" for title, text in self.notes().items())
        return (
            [
                Panel(
                    "balance",
                    "Does the ground force make sense?",
                    words,
                    self._plots,
                    question="ground",
                )
            ]
            if self._plots
            else []
        )
