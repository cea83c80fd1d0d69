"""Identities that the plant's results must obey.

In each, one side is the plant's and the other comes from an independent model, so none holds by
construction.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, norm
from .independent.formulations import lagrangian, screw
from .independent.mechanism import DRIFT, JOINTS, VELOCITY, Mechanism, State
from .ledger import Ledger
from .plant_outputs import PlantOutputs
from .rounding import GrossSizes, gross_sizes

IDENTITY = "identity"


@dataclass(frozen=True, eq=False)
class Identities:
    """At one state: row `index` of the plant's outputs, reported as state `number`."""

    mechanism: Mechanism
    state: State
    outputs: PlantOutputs
    index: int
    number: int
    ledger: Ledger

    def _equal(
        self, identity: str, what: str, values: Array, expected: Array, gross: Array
    ) -> None:
        """Of two joint accelerations (nv,)."""
        labels = ([what], self.mechanism.coordinates)
        self.ledger.compare(
            (IDENTITY, identity), self.number, labels, values[None], expected[None], gross
        )

    def superposition(self, all_at_once: Array, gross: GrossSizes) -> None:
        """The drift, once, plus every increment is what all loads give when they act together."""
        for what, values in (
            ("sum of parts", self.outputs.by_sum),
            ("drift + H u", self.outputs.by_affine_map),
        ):
            self._equal("superposition", what, values[self.index], all_at_once, gross.joints[-1:])

    def counterfactuals(self) -> None:
        """The ZTCF and ZVCF are the totals of the states that define them."""
        mechanism = self.mechanism
        state = self.state
        parts = self.outputs.parts
        uncontrolled = replace(
            state, u=state.u * [name in mechanism.disturbances for name in mechanism.inputs]
        )
        at_rest = replace(uncontrolled, v=0 * state.v, prescribed=0 * state.prescribed)
        for what, values, changed in (
            ("ztcf", parts.ztcf, uncontrolled),
            ("zvcf", parts.zvcf, at_rest),
        ):
            terms = screw.terms(mechanism, changed)
            a = screw.solve(mechanism, terms)[JOINTS]
            gross = gross_sizes(mechanism, changed, terms, a).joints[-1:]
            self._equal("counterfactual", what, values[self.index], a[-1], gross)

    def energy(self, terms: lagrangian.Terms, gross: GrossSizes) -> None:
        """The sources' power is the rate of the Lagrangian's T under the plant's acceleration."""
        v = self.state.v
        a = self.outputs.parts.total[self.index]
        rate = v @ (terms.mass @ a - terms.loads[VELOCITY])
        size = np.abs(v) @ gross.loads[-1] + np.abs(v @ terms.mass).sum() * gross.joints[-1]
        sides = np.array([[self.outputs.power[self.index]]]), np.array([[rate]])
        labels = (["total"], ["power"])
        self.ledger.compare(
            (IDENTITY, "energy balance"), self.number, labels, *sides, np.array([size])
        )

    def constraints(self, terms: screw.Terms, gross: GrossSizes) -> None:
        """The state closes the independent rows, and each source's acceleration keeps them closed."""
        rows = terms.rows
        steps = self.mechanism.steps
        if not rows.names:
            return
        jacobian = rows.jacobian / rows.units[:, None]
        accelerations = self.outputs.output(*JOINTS)[1][self.index]

        def residuals(
            output: str, what: list[str], values: Array, sizes: Array, floor: Array
        ) -> None:
            # A residual has no size of its own, so the size of what it constrains stands beside it.
            values, expected = (np.column_stack([side, sizes]) for side in (values, 0 * values))
            labels = (what, [*rows.names, ""])
            self.ledger.compare((IDENTITY, output), self.number, labels, values, expected, floor)

        state = np.array([rows.gap / rows.units, jacobian @ self.state.v * ~rows.is_prescribed])
        sizes = np.array([1.0, norm(self.state.v / steps)])
        residuals("constraint residual", ["position", "velocity"], state, sizes, sizes)
        unmet = accelerations @ jacobian.T - rows.right / rows.units
        sizes = np.abs(np.hstack([accelerations / steps, rows.right / rows.units])).max(axis=1)
        names = [*DRIFT, *self.mechanism.inputs, "total"]
        residuals("constraint acceleration", names, unmet, sizes, gross.frames / steps.min())
