"""Panels as the page holds them: coloured, thinned and packed."""

from collections.abc import Sequence

import numpy as np

from ..._arrays import Array
from ..encoding import Packed, packed, peak_rows
from ..presentation import Panel, Plot, Series
from ..view import PanelData, PlotData, SeriesData
from .colours import numbered_style

#: The plots may hold this many points in all.
MOST_POINTS = 900_000


def panel_data(panels: Sequence[Panel], style: dict[str, tuple[str, str]]) -> tuple[list[PanelData], list[Packed]]:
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
        return PlotData(label=plot.label, unit=plot.unit, series=series, log=plot.log, is_split=plot.is_split)

    data = []
    for panel in panels:
        plots = [encoded_plot(plot) for plot in panel.plots if plot.series]
        if plots or panel.table:
            data.append(PanelData.model_validate(vars(panel) | {"plots": plots}))
    return data, [_axis(np.frombuffer(values)) for values in axes]


def _axis(values: Array) -> Packed:
    """Single precision from the first value on, which keeps clock times such as 1.7e9 s apart."""
    return packed(values - values[0]).but(offset=float(values[0]))
