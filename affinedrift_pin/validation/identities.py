"""Identities that the plant's results must obey.

In each, one side is the plant's and the other comes from an independent model, so none holds by
construction.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, norm
from .independent.formulations import lagrangian
from .independent.mechanism import JOINTS, VELOCITY
from .ledger import IDENTITY, Ledger
from .plant_outputs import PlantOutputs
from .reference import Reference


@dataclass(frozen=True, eq=False)
class Identities:
    """The identities at one state, which is row `index` of the plant's outputs."""

    reference: Reference
    outputs: PlantOutputs
    index: int
    ledger: Ledger

    def check_superposition(self, all_at_once: Array) -> None:
        """Check that the drift, once, plus every increment is what all loads give together."""
        gross = self.reference.gross.joints
        totals = {
            "sum of parts": self.outputs.by_sum,
            "drift + H u": self.outputs.by_affine_map,
        }
        for name, values in totals.items():
            self._compare_totals("superposition", name, values, all_at_once, gross)

    def check_counterfactuals(self) -> None:
        """Check that the ZTCF and the ZVCF are the totals of the states that define them."""
        mechanism = self.reference.mechanism
        state = self.reference.state
        is_disturbance = [name in mechanism.disturbances for name in mechanism.inputs]
        uncontrolled = replace(state, u=state.u * is_disturbance)
        at_rest = replace(uncontrolled, v=0 * state.v, prescribed=0 * state.prescribed)
        for name, changed in (("ztcf", uncontrolled), ("zvcf", at_rest)):
            values = getattr(self.outputs.parts, name)
            reference = Reference(mechanism, changed)
            expected = reference.accelerations[-1]
            self._compare_totals("counterfactual", name, values, expected, reference.gross.joints)

    def check_energy(self, terms: lagrangian.Terms) -> None:
        """Check that the power is the rate of the Lagrangian's T under the plant's acceleration."""
        gross = self.reference.gross
        v = self.reference.state.v
        a = self.outputs.parts.total[self.index]
        kinetic_rate = v @ (terms.mass @ a - terms.loads[VELOCITY])
        gross_power = np.abs(v) @ gross.loads[-1]
        gross_rate = np.abs(v @ terms.mass).sum() * gross.joints[-1]
        self.ledger.compare(
            IDENTITY,
            "energy balance",
            self.index,
            sources=["total"],
            places=["power"],
            values=np.array([[self.outputs.power[self.index]]]),
            expected=np.array([[kinetic_rate]]),
            gross=np.array([gross_power + gross_rate]),
        )

    def check_constraints(self) -> None:
        """Check that the state closes the independent rows, and that each source keeps them so."""
        rows = self.reference.terms.rows
        if not rows.names:
            return
        mechanism = self.reference.mechanism
        steps = mechanism.steps
        v = self.reference.state.v
        jacobian = rows.jacobian / rows.scales[:, None]
        right = rows.right / rows.scales

        position_residual = rows.residual / rows.scales
        velocity_residual = jacobian @ v * ~rows.is_prescribed
        sizes = np.array([1.0, norm(v / steps)])
        self._compare_with_zero(
            "constraint residual",
            sources=["position", "velocity"],
            residuals=np.array([position_residual, velocity_residual]),
            sizes=sizes,
            gross=sizes,
        )

        a = self.outputs.output(*JOINTS).values[self.index]
        self._compare_with_zero(
            "constraint acceleration",
            sources=[*mechanism.sources, "total"],
            residuals=a @ jacobian.T - right,
            sizes=np.abs(np.hstack([a / steps, right])).max(axis=1),
            gross=self.reference.gross.frames / steps.min(),
        )

    def _compare_totals(
        self,
        identity: str,
        name: str,
        values: Array,
        expected: Array,
        gross: Array,
    ) -> None:
        """Compare this state's row of the plant's accelerations (N, nv) with `expected` (nv,).

        Of `gross` (sources + 1,), the total's entry is used.
        """
        self.ledger.compare(
            IDENTITY,
            identity,
            self.index,
            sources=[name],
            places=self.reference.mechanism.coordinates,
            values=values[[self.index]],
            expected=expected[None],
            gross=gross[-1:],
        )

    def _compare_with_zero(
        self,
        identity: str,
        sources: Sequence[str],
        residuals: Array,
        sizes: Array,
        gross: Array,
    ) -> None:
        """Compare residuals (sources, rows) with zero.

        A residual has no size of its own, so the size (sources,) of what it constrains stands
        beside it on both sides.
        """
        self.ledger.compare(
            IDENTITY,
            identity,
            self.index,
            sources=sources,
            places=[*self.reference.terms.rows.names, ""],
            values=np.column_stack([residuals, sizes]),
            expected=np.column_stack([0 * residuals, sizes]),
            gross=gross,
        )
