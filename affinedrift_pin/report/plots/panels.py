"""Panels as the page holds them: coloured, thinned and packed."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Array
from ...core.thinning import peak_rows
from ..encoding import Packed, packed, unpacked
from ..presentation import Panel, Plot, Series
from ..view import PanelData, PlotData, SeriesData, View
from .colours import FIXED_COLOURS, numbered_style

#: The plots may hold this many points in all.
MOST_POINTS = 900_000


def panel_data(
    panels: Sequence[Panel], style: dict[str, tuple[str, str]]
) -> tuple[list[PanelData], list[Packed]]:
    """The panels, and the x arrays that their series refer to by number."""
    every = [series for panel in panels for plot in panel.plots for series in plot.series]
    most = int(np.clip(MOST_POINTS // max(1, len(every)), 100, 4000))
    axes: dict[bytes, int] = {}

    def encoded(series: Series, place: int) -> SeriesData:
        rows = peak_rows(series.y, -(-2 * len(series.y) // most))
        if len(rows) < len(series.y):
            rows = np.unique(np.r_[0, rows, len(series.y) - 1])
        colour, dash = style.get(series.colour, numbered_style(place))
        return SeriesData(
            name=series.name,
            colour=colour,
            dash="dash" if series.dashed else dash,
            level=series.level,
            x=axes.setdefault(np.asarray(series.x, float)[rows].tobytes(), len(axes)),
            y=packed(series.y[rows]),
            band=[packed(edge[rows]) for edge in series.band] if series.band else None,
        )

    def encoded_plot(plot: Plot) -> PlotData:
        series = [encoded(item, place) for place, item in enumerate(plot.series)]
        return PlotData(
            label=plot.label, unit=plot.unit, series=series, log=plot.log, is_split=plot.is_split
        )

    data = []
    for panel in panels:
        plots = [encoded_plot(plot) for plot in panel.plots if plot.series]
        if plots or panel.table:
            data.append(PanelData.model_validate(vars(panel) | {"plots": plots}))
    return data, [_axis(np.frombuffer(values)) for values in axes]


def _axis(values: Array) -> Packed:
    """Single precision from the first value on, which keeps clock times such as 1.7e9 s apart."""
    return packed(values - values[0]).updated(offset=float(values[0]))


MOST_SOURCES = 6  # about as many colours as a reader tells apart at a glance
_MOST_COMPARED = 3  # since each is then drawn twice


def with_folds(view: View) -> View:
    axes = [unpacked(axis) for axis in view.axes]
    start = view.focus[0] if view.focus else -np.inf
    return view.updated(
        panels=[
            x.updated(plots=[_folded(plot, axes, start) for plot in x.plots]) for x in view.panels
        ]
    )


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
    lines = [line.updated(fold="minor") if line.name in minor else line for line in plot.series]
    small = [[line for line in parts if line.run == run and line.name in minor] for run in runs]
    rests = [_summed(own, axes, f"the other {len(minor)}") for own in small if own]
    return plot.updated(
        series=sorted([*lines, *rests], key=lambda line: (line.run, line.name == "total"))
    )


def _summed(lines: Sequence[SeriesData], axes: Sequence[Array], name: str) -> SeriesData:
    """On the samples of the first.

    In a long record each line keeps its own peaks, and so its own samples.
    """
    total = np.sum(
        [np.interp(axes[lines[0].x], axes[line.x], unpacked(line.y)) for line in lines], axis=0
    )
    dash = "dot" if lines[0].run == "B" else "solid"
    return lines[0].updated(
        name=name, colour=FIXED_COLOURS["others"], dash=dash, level="", y=packed(total), fold="rest"
    )
