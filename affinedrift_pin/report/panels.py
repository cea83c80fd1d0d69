"""Panels as the page holds them: coloured, thinned and packed."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np

from .._arrays import Array
from .encoding import Packed, packed, peak_rows
from .presentation import Panel, Plot, Series
from .view import PanelData, PlotData, SeriesData

# Okabe and Ito's colours for the drift, and Paul Tol's muted ones for the inputs: both suit colour-blind readers.
_FIXED_COLOURS = {
    "total": "#1b1f24",
    "drift": "#0072B2",
    "inputs": "#D55E00",
    "ghost": "#E69F00",
    "gravity": "#56B4E9",
    "velocity": "#0072B2",
    "elastic": "#E69F00",
    "damping": "#8a8f98",
    "friction": "#5c4033",
    "prescribed": "#D55E00",
    "activation": "#CC79A7",
    "initial": "#b5b9c0",
    "residual": "#6b5b95",
    "support": "#a6761d",
    "others": "#8a8f98",
}
_INPUT_COLOURS = (
    "#117733",
    "#AA4499",
    "#999933",
    "#882255",
    "#44AA99",
    "#332288",
    "#CC6677",
    "#88CCEE",
    "#DDCC77",
)
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def _numbered_style(index: int) -> tuple[str, str]:
    """The colours in turn, and another dash each time that they run out."""
    turn, place = divmod(index, len(_INPUT_COLOURS))
    return _INPUT_COLOURS[place], _DASHES[turn % len(_DASHES)]


def styles(families: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, str]]:
    """Each source's colour and dash. A group's channels share its colour and differ by dash."""
    found = {name: (colour, "solid") for name, colour in _FIXED_COLOURS.items()}
    for index, family in enumerate(families):
        colour, _ = found[family] = _numbered_style(index)
        found |= {member: (colour, dash) for member, dash in zip(families[family], cycle(_DASHES))}
    return found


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
        colour, dash = style.get(series.colour, _numbered_style(place))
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
        return PlotData(label=plot.label, unit=plot.unit, series=series, log=plot.log)

    data = []
    for panel in panels:
        plots = [encoded_plot(plot) for plot in panel.plots if plot.series]
        if plots or panel.table:
            data.append(PanelData.model_validate(vars(panel) | {"plots": plots}))
    return data, [_axis(np.frombuffer(values)) for values in axes]


def _axis(values: Array) -> Packed:
    """Single precision from the first value on, which keeps clock times such as 1.7e9 s apart."""
    return packed(values - values[0]).but(offset=float(values[0]))
