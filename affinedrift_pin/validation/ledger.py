"""The relative error, and the record of where each check's was worst."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array

# Where a value is exactly zero, the complex step leaves about 1e-80 in its place.
_NOTHING = 1e-50


@dataclass(frozen=True)
class Precision:
    """Values agree within `tolerance` of their size, or within `noise` of their gross size."""

    tolerance: float
    noise: float

    def at_least(self, other: "Precision") -> "Precision":
        return Precision(max(self.tolerance, other.tolerance), max(self.noise, other.noise))


@dataclass(frozen=True)
class Check:
    """The worst disagreement of one source in one kind of output, and where it was."""

    against: str
    output: str
    source: str
    error: float
    tolerance: float
    place: str
    state: int
    value: float
    expected: float

    @property
    def agrees(self) -> bool:
        return self.error <= self.tolerance


def relative_errors(values: Array, expected: Array, floor: Array) -> Array:
    """(K, columns): each difference over its row's largest entry, or over `floor` (K,) if larger."""
    with np.errstate(invalid="ignore"):
        size = np.maximum(np.maximum(np.abs(values), np.abs(expected)).max(axis=1), floor)[:, None]
        errors = np.abs(values - expected) / np.maximum(size, _NOTHING)
    return np.where(np.isfinite(errors) & np.isfinite(size), errors, np.inf)


class Ledger:
    def __init__(self, precision: Precision, own_precision: dict[str, Precision]) -> None:
        self._precision = precision
        self._own_precision = own_precision
        self._worst: dict[tuple[str, str, str], Check] = {}
        #: Per key, the worst error without the floor, among values that stand well clear of
        #: rounding.
        self.plain_errors: dict[tuple[str, str], float] = {}

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(self._worst.values())

    def compare(
        self,
        key: tuple[str, str],
        state: int,
        labels: tuple[Sequence[str], Sequence[str]],
        values: Array,
        expected: Array,
        gross: Array,
    ) -> None:
        """`key` is what the plant is checked against, and the output.

        `labels` name the rows and columns.
        """
        if not values.size:
            return
        precision = self._precision.at_least(self._own_precision.get(key[0], self._precision))
        errors = relative_errors(values, expected, gross * precision.noise / precision.tolerance)
        clear = np.abs(expected).max(axis=1) > 100 * precision.noise * gross
        plain = relative_errors(values, expected, 0 * gross)[clear].max(initial=0.0)
        self.plain_errors[key] = max(self.plain_errors.get(key, 0.0), float(plain))
        for row, (source, column) in enumerate(zip(labels[0], errors.argmax(axis=1), strict=True)):
            error = float(errors[row, column])
            earlier = self._worst.get((*key, source))
            if earlier is None or error > earlier.error:
                pair = float(values[row, column]), float(expected[row, column])
                self._worst[*key, source] = Check(
                    *key, source, error, precision.tolerance, labels[1][column], state, *pair
                )
