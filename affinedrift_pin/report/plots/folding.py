"""In a plot by source, the few largest lines stay and the rest are added up into one."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..._arrays import Array
from ..encoding import packed, unpacked
from ..view import PlotData, SeriesData, View
from .colours import FIXED_COLOURS

MOST_SOURCES = 6  # about as many colours as a reader tells apart at a glance
_MOST_COMPARED = 3  # since each is then drawn twice


def with_folds(view: View) -> View:
    axes = [unpacked(axis) for axis in view.axes]
    start = view.focus[0] if view.focus else -np.inf
    return view.but(panels=[x.but(plots=[_folded(plot, axes, start) for plot in x.plots]) for x in view.panels])


def _folded(plot: PlotData, axes: Sequence[Array], start: float) -> PlotData:
    """Lines are ranked by their RMS from `start` (s) on."""
    parts = [line for line in plot.series if line.level != "channel" and line.name != "total"]
    runs = list(dict.fromkeys(line.run for line in parts))
    most = MOST_SOURCES if len(runs) == 1 else _MOST_COMPARED
    is_split = plot.is_split or any(line.name == "total" for line in plot.series)
    if not is_split or len({line.name for line in parts}) <= most + 1:
        return plot
    sizes: dict[str, float] = defaultdict(float)
    for line in parts:
        values = np.nan_to_num(unpacked(line.y))[axes[line.x] >= start]
        sizes[line.name] += float(values @ values) / max(1, len(values))
    minor = set(sorted(sizes, key=lambda name: -sizes[name])[most:])
    lines = [line.but(fold="minor") if line.name in minor else line for line in plot.series]
    small = [[line for line in parts if line.run == run and line.name in minor] for run in runs]
    rests = [_summed(own, axes, f"the other {len(minor)}") for own in small if own]
    return plot.but(series=sorted([*lines, *rests], key=lambda line: (line.run, line.name == "total")))


def _summed(lines: Sequence[SeriesData], axes: Sequence[Array], name: str) -> SeriesData:
    """On the samples of the first. In a long record each line keeps its own peaks, and so its own samples."""
    total = np.sum([np.interp(axes[lines[0].x], axes[line.x], unpacked(line.y)) for line in lines], axis=0)
    dash = "dot" if lines[0].run == "B" else "solid"
    return lines[0].but(name=name, colour=FIXED_COLOURS["others"], dash=dash, level="", y=packed(total), fold="rest")
