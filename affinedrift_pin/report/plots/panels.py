"""Panels as the page holds them: coloured, thinned and packed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import Array
from ...core.thinning import peak_rows
from ..encoding import Packed, packed, unpacked
from ..numbers import NOISE
from ..presentation import CursorTable, Panel, Plot, Series
from ..view import CursorTableData, PanelData, PlotData, SeriesData, View
from .colours import FIXED_COLOURS, numbered_style

#: The plots may hold this many points in all.
MOST_POINTS = 900_000
# A line's even share of those is kept within this range.
_POINTS_PER_LINE = (100, 4000)
MOST_SOURCES = 6  # about as many colours as a reader tells apart at a glance
_MOST_COMPARED = 3  # since each is then drawn twice


def panel_data(
    panels: Sequence[Panel], style: dict[str, tuple[str, str]]
) -> tuple[list[PanelData], list[Packed]]:
    """Return the panels that show anything, and the x arrays that their lines refer to by number.

    `style` gives a source's colour and dash. Any other line is styled by its place in its plot.
    """
    line_count = sum(len(plot.series) for panel in panels for plot in panel.plots)
    most_points = int(np.clip(MOST_POINTS // max(1, line_count), *_POINTS_PER_LINE))
    # Most lines have the same x array, so each array is stored once.
    axis_numbers: dict[bytes, int] = {}

    def encoded(series: Series, place: int) -> SeriesData:
        rows = _kept_rows(series.y, most_points)
        axis = np.asarray(series.x, float)[rows].tobytes()
        colour, dash = style.get(series.colour, numbered_style(place))
        return SeriesData(
            name=series.name,
            colour=colour,
            dash="dash" if series.dashed else dash,
            level=series.level,
            x=axis_numbers.setdefault(axis, len(axis_numbers)),
            y=packed(series.y[rows]),
            band=[packed(edge[rows]) for edge in series.band] if series.band else None,
        )

    data = []
    for panel in panels:
        plots = [
            PlotData(
                label=plot.label,
                unit=plot.unit,
                series=[encoded(line, place) for place, line in enumerate(_without_noise(plot))],
                log=plot.log,
                is_split=plot.is_split,
            )
            for plot in panel.plots
            if plot.series
        ]
        if plots or panel.table:
            packed_parts = {"plots": plots, "at_cursor": _cursor_data(panel.at_cursor)}
            data.append(PanelData.model_validate(vars(panel) | packed_parts))
    return data, [_packed_axis(np.frombuffer(axis)) for axis in axis_numbers]


def _without_noise(plot: Plot) -> Sequence[Series]:
    """Return a plot's lines, with zeros for any that is mere rounding."""
    return [
        replace(line, y=0 * line.y) if not plot.log and (np.abs(line.y) < NOISE).all() else line
        for line in plot.series
    ]


def _cursor_data(table: CursorTable | None) -> CursorTableData | None:
    if table is None:
        return None
    arrays = {"time": packed(table.time, "<f8"), "values": packed(table.values)}
    return CursorTableData.model_validate(vars(table) | arrays)


def _kept_rows(values: Array, most: int) -> Array:
    """Return about `most` rows of a line (N,) at most, which hold its ends and its peaks."""
    count = len(values)
    if count <= most:
        return np.arange(count)
    bucket = math.ceil(2 * count / most)  # each bucket keeps two rows
    rows = peak_rows(values, bucket)
    if len(rows) < count:
        rows = np.unique(np.r_[0, rows, count - 1])
    return rows


def _packed_axis(values: Array) -> Packed:
    """Pack an x array from its first value on, which keeps clock times such as 1.7e9 s apart."""
    return packed(values - values[0]).updated(offset=float(values[0]))


def with_folds(view: View) -> View:
    """Return the view in which each crowded plot of parts adds its small ones up to one line."""
    axes = [unpacked(axis) for axis in view.axes]
    start = view.focus[0] if view.focus else -np.inf
    panels = []
    for panel in view.panels:
        plots = [_folded(plot, axes, start) for plot in panel.plots]
        panels.append(panel.updated(plots=plots))
    return view.updated(panels=panels)


def _folded(plot: PlotData, axes: Sequence[Array], start: float) -> PlotData:
    """Return the plot with its small parts marked "minor", and a line for each run's sum of them.

    Parts are ranked by their RMS from `start` (s) on.
    """
    parts = [line for line in plot.series if line.level != "channel" and line.name != "total"]
    names = {line.name for line in parts}
    runs = list(dict.fromkeys(line.run for line in plot.series))
    most = MOST_SOURCES if len(runs) == 1 else _MOST_COMPARED
    is_split = plot.is_split or any(line.name == "total" for line in plot.series)
    # To fold a single line would save nothing.
    if not is_split or len(names) <= most + 1:
        return plot
    minor = set(_largest_first(parts, axes, start)[most:])
    lines = [line.updated(fold="minor") if line.name in minor else line for line in plot.series]
    for run in runs:
        small = [line for line in parts if line.run == run and line.name in minor]
        if small:
            lines.append(_summed(small, axes, f"the other {len(minor)}"))
    lines.sort(key=lambda line: (runs.index(line.run), line.name == "total"))
    return plot.updated(series=lines)


def _largest_first(lines: Sequence[SeriesData], axes: Sequence[Array], start: float) -> list[str]:
    """Return the lines' names by their mean square from `start` (s) on, summed over the runs."""
    mean_squares: dict[str, float] = defaultdict(float)
    for line in lines:
        values = np.nan_to_num(unpacked(line.y))[axes[line.x] >= start]
        mean_squares[line.name] += float(values @ values) / max(1, len(values))
    return sorted(mean_squares, key=lambda name: -mean_squares[name])


def _summed(lines: Sequence[SeriesData], axes: Sequence[Array], name: str) -> SeriesData:
    """Return the sum of the lines, on the samples of the first.

    In a long record each line keeps its own peaks, and so its own samples.
    """
    first = lines[0]
    resampled = [np.interp(axes[first.x], axes[line.x], unpacked(line.y)) for line in lines]
    return first.updated(
        name=name,
        colour=FIXED_COLOURS["others"],
        dash=first.dash if first.run else "solid",
        level="",
        y=packed(np.sum(resampled, axis=0)),
        fold="rest",
    )
