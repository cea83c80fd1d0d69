"""What the plant itself says, gathered through the calls that users make."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..affine.decomposition import decompose_states
from ..affine.split import Split
from ..affine.states import States
from ..analysis.at_states import affine_map, decompose
from ..core.arrays import Array, apply
from ..plant.plant import Plant


class Output(NamedTuple):
    """One of the plant's outputs at every state."""

    columns: list[str]
    #: (N, sources + 1, columns), with the total last. A source that the plant lacks is zero.
    values: Array


class PlantOutputs:
    """The plant's results at N states, with the rows in the order of `sources`."""

    def __init__(self, plant: Plant, states: States, sources: Sequence[str]) -> None:
        q = states.q
        v = states.v
        prescribed = dict(zip(plant.prescribed, states.prescribed.T, strict=True))
        parts = decompose(plant, q, v, states.u, prescribed, activation=states.activation)
        if parts.states.holding:
            # The independent models know only the smooth law of friction.
            parts = decompose_states(plant, replace(parts.states, holding=None))
        affine = affine_map(plant, q, v, prescribed, activation=states.activation)
        self.parts = parts
        #: (N, nv): the total acceleration, put together in two ways.
        self.by_affine_map: Array = affine.drift + apply(affine.H, states.u)
        self.by_sum: Array = parts.drift + sum(parts[name] for name in plant.inputs)
        #: (N,): of all the sources together (W).
        self.power = parts.power().total
        self._sources = sources
        self._outputs: dict[tuple[str, str], Output] = {}

    def output(self, kind: str, name: str) -> Output:
        """Return the output that the independent formulations give under this kind and name."""
        if (kind, name) not in self._outputs:
            split = self._split(kind, name)
            columns = [_column_label(name, column) for column in split.columns]
            rows = [split[source] for source in self._sources]
            values = np.stack([*rows, split.total], axis=1)
            self._outputs[kind, name] = Output(columns, values)
        return self._outputs[kind, name]

    def _split(self, kind: str, name: str) -> Split:
        if kind == "joints":
            return self.parts
        if kind == "frame":
            return self.parts.at(name)
        if kind == "reaction":
            return self.parts.reaction(name)
        if kind == "joint wrench":
            return self.parts.joint_wrench(name)
        return self.parts.at_com()


def _column_label(name: str, column: str) -> str:
    """Put an output's name before its column's, unless it has none or they are the same."""
    return column if name in ("", column) else f"{name} {column}"
