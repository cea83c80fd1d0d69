"""The relative error, and the record of where each check's was worst."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array

#: What a check is against, besides the three formulations.
IDENTITY = "identity"
MUJOCO = "MuJoCo"

# Where a value is exactly zero, the complex step leaves about 1e-80 in its place.
_NOTHING = 1e-50
# A value stands well clear of rounding if it is this many times as large.
_CLEAR_OF_ROUNDING = 100


@dataclass(frozen=True)
class Precision:
    """Values agree within `tolerance` of their size, or within `noise` of their gross size."""

    tolerance: float
    noise: float

    def loosened_to(self, other: "Precision") -> "Precision":
        """Return the precision that allows whatever either of the two allows."""
        return Precision(
            tolerance=max(self.tolerance, other.tolerance),
            noise=max(self.noise, other.noise),
        )


EXACT = Precision(tolerance=1e-9, noise=1e-13)
# Both sides take finite differences of a Python constraint, and the plant's are good to about 1e-9.
DIFFERENCED = Precision(tolerance=1e-6, noise=1e-8)
# MuJoCo works about the whole tree's centre of mass, which costs a small, distant body some digits.
_OF_MUJOCO = Precision(tolerance=1e-6, noise=1e-10)


@dataclass(frozen=True)
class Check:
    """The worst disagreement of one source in one kind of output, and where it was."""

    #: A formulation, or "identity".
    against: str
    output: str
    source: str
    error: float
    tolerance: float
    #: The coordinate or the component.
    place: str
    state: int
    #: The plant's value there, and the independent one.
    value: float
    expected: float

    @property
    def agrees(self) -> bool:
        return self.error <= self.tolerance


def _relative_errors(values: Array, expected: Array, floor: Array | float) -> Array:
    """Divide each difference (K, columns) by its row's largest entry, or a larger `floor` (K,).

    Where a value is not finite, the error is infinite.
    """
    with np.errstate(invalid="ignore"):
        largest = np.maximum(np.abs(values), np.abs(expected)).max(axis=1)
        size = np.maximum(largest, floor)[:, None]
        errors = np.abs(values - expected) / np.maximum(size, _NOTHING)
    is_finite = np.isfinite(errors) & np.isfinite(size)
    return np.where(is_finite, errors, np.inf)


class Ledger:
    """Keeps the worst check so far of each formulation or identity, output and source."""

    def __init__(self, precision: Precision, state_numbers: Array) -> None:
        """`state_numbers` (N,) are what the states are called in the checks."""
        self._precision = precision
        self._state_numbers = state_numbers
        self._worst: dict[tuple[str, str, str], Check] = {}
        #: By formulation and output: the worst error without the floor, among the values that
        #: stand well clear of rounding.
        self.plain_errors: dict[tuple[str, str], float] = {}

    @property
    def checks(self) -> list[Check]:
        return list(self._worst.values())

    def compare(
        self,
        against: str,
        output: str,
        index: int,
        *,
        sources: Sequence[str],
        places: Sequence[str],
        values: Array,
        expected: Array,
        gross: Array,
    ) -> None:
        """Compare one output at one state, and keep each source's error if it is the worst yet.

        Args:
            against: The formulation that gives `expected`, or `IDENTITY`.
            output: The kind of output, or the identity's name.
            index: Which of the states this is.
            sources, places: The names of the rows and of the columns.
            values, expected: (sources, places): the plant's, and the independent ones.
            gross: (sources,): the gross size of each row.
        """
        if not values.size:
            return
        precision = self._precision
        if against == MUJOCO:
            precision = precision.loosened_to(_OF_MUJOCO)

        is_clear = np.abs(expected).max(axis=1) > _CLEAR_OF_ROUNDING * precision.noise * gross
        plain = _relative_errors(values, expected, 0.0)[is_clear]
        so_far = self.plain_errors.get((against, output), 0.0)
        self.plain_errors[against, output] = plain.max(initial=so_far)

        floor = gross * precision.noise / precision.tolerance
        errors = _relative_errors(values, expected, floor)
        for row, (source, column) in enumerate(zip(sources, errors.argmax(axis=1), strict=True)):
            key = against, output, source
            error = float(errors[row, column])
            if key not in self._worst or error > self._worst[key].error:
                self._worst[key] = Check(
                    against=against,
                    output=output,
                    source=source,
                    error=error,
                    tolerance=precision.tolerance,
                    place=places[column],
                    state=int(self._state_numbers[index]),
                    value=float(values[row, column]),
                    expected=float(expected[row, column]),
                )
