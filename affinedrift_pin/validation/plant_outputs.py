"""What the plant itself says, gathered through the calls that users make."""

from collections.abc import Sequence

import numpy as np

from ..affine.split import Split
from ..affine.states import States
from ..analysis.at_states import affine_map, decompose
from ..core.arrays import Array
from ..plant.plant import Plant


class PlantOutputs:
    """Arrays are (N, ...).

    Outputs follow `sources`, then the total. A source the plant lacks is zero.
    """

    def __init__(self, plant: Plant, states: States, sources: Sequence[str]) -> None:
        named = {name: states.prescribed[:, k] for k, name in enumerate(plant.prescribed)}
        self.parts = parts = decompose(
            plant, states.q, states.v, states.u, named, activation=states.activation
        )
        affine = affine_map(plant, states.q, states.v, named, activation=states.activation)
        self.by_affine_map: Array = affine.drift + (affine.H @ states.u[..., None])[..., 0]
        self.by_sum: Array = parts.drift + sum(parts[name] for name in plant.inputs)
        self.power = parts.power().total
        self._sources = sources
        self._found: dict[tuple[str, str], tuple[list[str], Array]] = {}

    def output(self, kind: str, name: str) -> tuple[list[str], Array]:
        """The names of its columns, and its values (N, sources + 1, columns)."""
        if (kind, name) not in self._found:
            split = self._split(kind, name)
            columns = [
                column if name in ("", column) else f"{name} {column}" for column in split.columns
            ]
            values = np.stack([*(split[source] for source in self._sources), split.total], axis=1)
            self._found[kind, name] = columns, values
        return self._found[kind, name]

    def _split(self, kind: str, name: str) -> Split:
        parts = self.parts
        if kind == "frame":
            return parts.at(name)
        if kind == "reaction":
            return parts.reaction(name)
        if kind == "joint wrench":
            return parts.joint_wrench(name)
        return parts if kind == "joints" else parts.at_com()
