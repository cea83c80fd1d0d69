"""What a little more from each group does, when the other inputs hold the motion with an impedance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...affine.split import MOTION_COLUMNS, accumulated
from ...analysis.what_if.sensitivity import Sensitivity
from ...core.arrays import Array, norm
from ...core.result import Columns, named_columns
from ...motion.motion import Motion
from ...report.presentation import Panel, Table

STIFFNESSES = (0.5, 1.0, 2.0)
_MORE = 0.05


@dataclass(frozen=True, eq=False)
class Responses:
    """`changes` is (groups, stiffnesses, outcomes), to first order."""

    groups: list[str]
    outcomes: tuple[str, ...]
    changes: Array

    @classmethod
    def of(cls, motion: Motion, by_stiffness: Sequence[Sensitivity]) -> "Responses":
        plant = motion.plant
        groups = [
            name
            for name in plant.input_families()
            if plant.is_control[plant.input_indices(name)].all()
        ]
        by_input = np.array(
            [
                accumulated(x.gradient * _MORE * motion.u[:, None], motion.time)[-1]
                for x in by_stiffness
            ]
        )
        changes = np.array(
            [by_input[..., plant.input_indices(name)].sum(axis=-1) for name in groups]
        )
        return cls(groups, by_stiffness[0].outcomes, changes)

    @property
    def _distances(self) -> Array:
        return norm(self.changes[..., 1:4])

    @property
    def _signed(self) -> dict[str, Array]:
        """The speed's changes and each further measure's, (groups, stiffnesses)."""
        return {
            name: self.changes[..., k]
            for k, name in enumerate(self.outcomes)
            if name not in MOTION_COLUMNS
        }

    def columns(self) -> Columns:
        keys = [
            ("source", np.repeat(np.array(self.groups, dtype=object), len(STIFFNESSES))),
            ("impedance", np.tile(STIFFNESSES, len(self.groups))),
        ]
        holds = [
            (f"{name}_sign_holds", np.repeat(_one_sign(x), len(STIFFNESSES)))
            for name, x in self._signed.items()
        ]
        changes = named_columns(self.changes, self.outcomes, "_change")
        return [*keys, *changes.items(), ("distance", self._distances.ravel()), *holds]

    def panel(self, span: str) -> Panel:
        def cells(values: Array, digits: int) -> list[str]:
            return [
                " ".join(f"{x:+.{digits}f}" for x in row) + ("" if _one_sign(row) else " ⚠")
                for row in values
            ]

        speed, *measures = self._signed.items()
        columns = {"Speed (m/s)": cells(speed[1], 2)}
        columns["Position (mm)"] = [
            " ".join(f"{1000 * x:.0f}" for x in row) for row in self._distances
        ]
        columns |= {
            f"{name.replace('_', ' ').capitalize()} (°)": cells(np.degrees(x), 1)
            for name, x in measures
        }
        levels = ", ".join(f"{stiffness:g}" for stiffness in STIFFNESSES)
        note = (
            f"The first-order effect of {_MORE:.0%} more torque {span}, while every control pulls "
            f"towards the measured motion with an impedance K. Each cell has K = {levels}. ⚠ "
            "marks an effect whose sign depends on K."
        )
        table = Table(["Group", *columns], list(zip(self.groups, *columns.values(), strict=True)))
        return Panel(
            "responses",
            f"What if a group gave {_MORE:.0%} more?",
            note,
            [],
            table=table,
            question="what-if",
        )


def _one_sign(values: Array) -> Array:
    return np.asarray(values.min(axis=-1) * values.max(axis=-1) >= 0)
