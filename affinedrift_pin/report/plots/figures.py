"""The page's plots as SVG or PNG files, for papers and slides."""

import io
import math
import textwrap
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from ...core.arrays import Array
from ...core.errors import unknown_name
from ...core.result import file_stems
from ...results.folder import TOOL, write_sealed
from ..encoding import unpacked
from ..page import as_shown
from ..view import PanelData, PlotData, SeriesData, View

_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-.", "longdash": (0, (8, 3))}
# By image format, what marks a file as ours. Without a date, the same plot gives the same bytes.
_METADATA = {"svg": {"Creator": TOOL, "Date": None}, "png": {"Software": TOOL}}
_X_LABELS = {"time": "time (s)", "start": "branch time (s)", "percent": "normalised time (%)"}
# One m/s in each unit.
_SPEED_FACTORS = {"m/s": 1.0, "mph": 3600 / 1609.344, "km/h": 3.6}
# Of a panel with more plots than this, only the first is saved unless every one is asked for.
_MOST_PER_PANEL = 4
# Inches: a journal's full page width, the plot's height, and a row of text.
_WIDTH = 7.0
_HEIGHT = 4.0
_ROW = 0.2
_ROWS_IN_HEIGHT = 12  # named rows that fit the plot before it has to grow
# Characters that fit the width: of small text, and of the title.
_LINE = 96
_TITLE_LINE = 72
_LEGEND_KEY = 12  # characters' worth of room for a legend entry's sample of its line
_MOST_LEGEND_COLUMNS = 4


def save_plots(
    view: View, folder: Path, image_format: str, every: bool, speed_unit: str
) -> list[Path]:
    """Write a view's plots into a folder and return the files, as `Page.save_plots` describes."""
    if image_format not in _METADATA:
        raise unknown_name("image format", image_format, _METADATA)
    if speed_unit not in _SPEED_FACTORS:
        raise unknown_name("unit of speed", speed_unit, _SPEED_FACTORS)
    view = as_shown(view)
    images = {}
    for panel in view.panels:
        plots = panel.plots
        if len(plots) > _MOST_PER_PANEL and not every:
            plots = plots[:1]
        stems = file_stems(f"{panel.key}_", [plot.key.lower() for plot in plots])
        for plot in plots:
            image = io.BytesIO()
            # A "$" in a user's name must not start a formula.
            with rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
                figure = drawn(view, panel, plot, speed_unit)
                metadata = _METADATA[image_format]
                figure.savefig(image, format=image_format, dpi=300, metadata=metadata)
            stem = stems[plot.key.lower()]
            images[folder / f"{stem}.{image_format}"] = image.getvalue()
    write_sealed(images)
    return list(images)


def drawn(view: View, panel: PanelData, plot: PlotData, speed_unit: str = "m/s") -> Figure:
    """Return one plot as a figure, which is as tall as its legend and its titles need."""
    figure = Figure(figsize=(_WIDTH, _HEIGHT), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    title = textwrap.fill(f"{panel.title} · {plot.label}", _TITLE_LINE)
    subtitle = textwrap.fill(view.subtitle if view.other else view.title, _LINE)
    figure.suptitle(title, fontsize="medium", fontweight="bold")
    axes.set_title(subtitle, fontsize="small", color="0.4", pad=24)

    is_speed = plot.unit == "m/s"
    unit = speed_unit if is_speed else plot.unit
    factor = _SPEED_FACTORS[speed_unit] if is_speed else 1.0
    if panel.x == "names":
        named_rows = _draw_ranges(axes, view, panel, plot, factor)
        axes.set_xlabel(unit)
        extra_rows = max(named_rows - _ROWS_IN_HEIGHT, 0)
    else:
        _draw_lines(axes, view, panel, plot, factor)
        axes.set_xlabel(_X_LABELS[panel.x])
        axes.set_ylabel(unit)
        if panel.x != "percent":
            _mark_times(axes, view)
        extra_rows = _draw_legend(figure, axes)
    extra_rows += subtitle.count("\n")
    figure.set_figheight(_HEIGHT + _ROW * extra_rows)
    return figure


def _draw_legend(figure: Figure, axes: Axes) -> int:
    """Draw the legend below the plot, and return how many rows of text it takes."""
    _, labels = axes.get_legend_handles_labels()
    entry_width = max(map(len, labels)) + _LEGEND_KEY
    columns = int(np.clip(_LINE // entry_width, 1, _MOST_LEGEND_COLUMNS))
    figure.legend(loc="outside lower center", ncols=columns, frameon=False, fontsize="small")
    line_breaks = sum(label.count("\n") for label in labels)
    return math.ceil(len(labels) / columns) + line_breaks


def _draw_ranges(axes: Axes, view: View, panel: PanelData, plot: PlotData, factor: float) -> int:
    """Draw a value and its range for each of the panel's names, and return how many there are."""
    series = plot.series[0]
    indices = unpacked(view.axes[series.x])
    names = [textwrap.shorten(panel.names[round(index)], 50) for index in indices]
    rows = range(len(names))
    low, high = (factor * unpacked(edge) for edge in series.band or ())
    axes.hlines(rows, low, high, color=series.colour, linewidth=4, alpha=0.5)
    axes.plot(factor * unpacked(series.y), rows, "o", color=series.colour)
    axes.set_yticks(rows, names, fontsize="small")
    axes.invert_yaxis()
    return len(names)


def _draw_lines(axes: Axes, view: View, panel: PanelData, plot: PlotData, factor: float) -> None:
    """Draw the lines that the page shows when it opens, with values multiplied by `factor`."""
    marker = "o" if panel.x == "start" else ""
    for series in plot.series:
        if series.level != "channel" and series.fold != "minor":
            _draw_series(axes, view, series, factor, marker)
    if panel.key == "speed" and view.ghosts:
        branch = view.ghosts[0].branches[view.first_branch]
        speed = factor * unpacked(branch.speed)
        label = f"{view.ghosts[0].label} from {branch.start:.3f} s"
        axes.plot(unpacked(branch.time), speed, "--", color=view.colours["ghost"], label=label)
    if plot.log:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.margins(x=0.02)


def _draw_series(axes: Axes, view: View, series: SeriesData, factor: float, marker: str) -> None:
    """Draw one line or band, only over the span that the page opens on, so that it fills that."""
    time = unpacked(view.axes[series.x])
    rows: Array | slice = slice(None)
    if view.focus and time[-1] > view.focus[0]:
        rows = time >= view.focus[0]
    time = time[rows]
    name = f"{series.run}: {series.name}" if series.run else series.name
    # Matplotlib leaves out a label that starts with an underscore, hence the space.
    label = " " + textwrap.fill(name, _LINE - _LEGEND_KEY)
    if series.band:
        low, high = (factor * unpacked(edge)[rows] for edge in series.band)
        axes.fill_between(time, low, high, color=series.colour, alpha=0.2, linewidth=0, label=label)
    else:
        values = factor * unpacked(series.y)[rows]
        dash = _DASHES[series.dash]
        axes.plot(time, values, marker=marker, color=series.colour, linestyle=dash, label=label)


def _mark_times(axes: Axes, view: View) -> None:
    """Draw the events, the minor marks and the warnings' spans, with no label among the data."""
    low, high = axes.get_xlim()
    # Labels are placed by a time and by a share of the plot's height.
    transform = axes.get_xaxis_transform()
    for name, time in view.events.items():
        if low <= time <= high:
            axes.axvline(time, color="0.6", linewidth=0.8, zorder=0)
            axes.text(time, 1.04, name, transform=transform, ha="center", fontsize="small")
    marks = [mark for mark in view.marks if low <= mark.time <= high]
    for label, kind in {mark.label: mark for mark in marks}.items():
        times = [mark.time for mark in marks if mark.label == label]
        symbol = "v" if kind.is_onset else "^"
        (line,) = axes.plot(
            times, [1.02] * len(times), symbol, color=kind.colour, transform=transform
        )
        line.set(label=f" {label}", clip_on=False, markersize=4)
        line.set_fillstyle("full" if kind.is_onset else "none")
        for time in times:
            axes.axvline(time, color="0.85", linewidth=0.6, zorder=0)
    for caution in view.cautions or ():
        spans = [(start, end) for start, end in caution.spans if start <= high and end >= low]
        for place, (start, end) in enumerate(spans):
            label = "" if place else f" {caution.label}"
            axes.axvspan(start, end, color="#E69F00", alpha=0.2, zorder=0, label=label)
    axes.set_xlim(low, high)
