"""Series by source, gathered a run of samples at a time and thinned to what a plot can show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...affine.split import BySource
from ...core.arrays import Array
from ...plant.plant import Plant
from ...report.encoding import peak_rows
from ...report.presentation import Series

_MOST_LINES = 24
_MOST_SERIES = 1500


def shown_sources(split: BySource) -> dict[str, Array]:
    """What a plot by source draws: each source and group, and the total.

    Too many inputs are added up.
    """
    plant = split.plant
    lines = split.grouped()
    width = len(split.columns)
    if len(lines) > _MOST_LINES or len(lines) * width > _MOST_SERIES:
        others = {
            name: values for name, values in lines.items() if name not in plant.input_families()
        }
        return others | {"inputs": split.total - sum(others.values()), "total": split.total}
    members = [name for group in plant.groups.values() for name in group]
    if (len(lines) + len(members)) * width <= _MOST_SERIES:
        lines |= {name: split[name] for name in members}
    return lines | {"total": split.total}


def level(plant: Plant, name: str) -> str:
    grouped = any(name in members for members in plant.groups.values())
    return "group" if name in plant.groups else "channel" if grouped else ""


def series_by_source(time: Array, split: BySource) -> list[Series]:
    """The lines of a scalar output, not thinned."""
    return [
        Series(name, time, values, name, level(split.plant, name))
        for name, values in shown_sources(split).items()
    ]


def recoloured(series: Sequence[Series], *colours: str) -> list[Series]:
    return [replace(line, colour=colour) for line, colour in zip(series, colours, strict=False)]


class Curves:
    """Keeps the least and the greatest value of each series in every `bucket` of samples."""

    def __init__(self, plant: Plant, bucket: int) -> None:
        self._plant = plant
        self._bucket = bucket
        self._names: dict[str, list[str]] = {}
        self._pieces: dict[str, list[tuple[Array, Array]]] = defaultdict(list)

    def add(self, key: str, time: Array, lines: Mapping[str, Array]) -> None:
        """Each line is (N,) or (N, columns)."""
        if not lines:
            return
        values = np.stack([line.reshape(len(time), -1) for line in lines.values()], axis=1)
        rows = peak_rows(values, self._bucket)
        self._names[key] = list(lines)
        self._pieces[key].append((time[rows], np.take_along_axis(values, rows, axis=0)))

    def series(self, key: str, column: int = 0) -> list[Series]:
        if key not in self._names:
            return []
        x, y = (
            np.concatenate([piece[k][:, :, column] for piece in self._pieces[key]]) for k in (0, 1)
        )
        return [
            Series(name, x[:, k], y[:, k], name, level(self._plant, name))
            for k, name in enumerate(self._names[key])
        ]
