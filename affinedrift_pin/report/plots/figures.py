"""The page's plots as SVG or PNG files, for papers and slides."""

import io
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from ...core.errors import unknown_name
from ...core.result import file_stems
from ...results.folder import TOOL, write_sealed
from ..encoding import unpacked
from ..page import as_shown
from ..view import PanelData, PlotData, View

_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-.", "longdash": (0, (8, 3))}
_SIGNED = {"svg": {"Creator": TOOL, "Date": None}, "png": {"Software": TOOL}}
_PER_METRE_A_SECOND = {"m/s": 1.0, "mph": 3600 / 1609.344, "km/h": 3.6}
_MOST_PER_PANEL = 4
# inches: a journal's full page width, the plot, and a row of text
_WIDTH = 7.0
_HEIGHT = 4.0
_ROW = 0.2
_LINE = 96  # characters of small text that fit that width
_MOST_MARKS = 12  # that can be labelled along one axis


def save_plots(
    view: View, folder: Path, image_format: str, every: bool, speed_unit: str
) -> list[Path]:
    if image_format not in _SIGNED:
        raise unknown_name("image format", image_format, _SIGNED)
    if speed_unit not in _PER_METRE_A_SECOND:
        raise unknown_name("unit of speed", speed_unit, _PER_METRE_A_SECOND)
    view = as_shown(view)
    images = {}
    for panel in view.panels:
        plots = panel.plots if every or len(panel.plots) <= _MOST_PER_PANEL else panel.plots[:1]
        stems = file_stems(f"{panel.key}_", [plot.key.lower() for plot in plots])
        for plot in plots:
            image = io.BytesIO()
            # A "$" in a user's name must not start a formula.
            with rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
                figure = drawn(view, panel, plot, speed_unit)
                figure.savefig(image, format=image_format, dpi=300, metadata=_SIGNED[image_format])
            images[folder / f"{stems[plot.key.lower()]}.{image_format}"] = image.getvalue()
    write_sealed(images)
    return list(images)


def drawn(view: View, panel: PanelData, plot: PlotData, speed_unit: str = "m/s") -> Figure:
    """The figure is made as tall as its legend and its titles need."""
    figure = Figure(figsize=(_WIDTH, _HEIGHT), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    unit, factor = (
        (speed_unit, _PER_METRE_A_SECOND[speed_unit]) if plot.unit == "m/s" else (plot.unit, 1.0)
    )
    origin = textwrap.fill(view.subtitle if view.other else view.title, _LINE)
    figure.suptitle(
        textwrap.fill(f"{panel.title} · {plot.label}", 72), fontsize="medium", fontweight="bold"
    )
    axes.set_title(origin, fontsize="small", color="0.4", pad=16)
    if panel.x == "names":
        rows = _draw_ranges(axes, view, panel, plot, factor) - 12
        axes.set_xlabel(unit)
    else:
        _draw_lines(axes, view, panel, plot, factor)
        axes.set(xlabel="branch time (s)" if panel.x == "start" else "time (s)", ylabel=unit)
        _mark_times(axes, view, panel.is_shaded)
        labels = axes.get_legend_handles_labels()[1]
        columns = int(np.clip(_LINE // (max(map(len, labels)) + 12), 1, 4))
        figure.legend(loc="outside lower center", ncols=columns, frameon=False, fontsize="small")
        rows = -(-len(labels) // columns) + sum(label.count("\n") for label in labels)
    figure.set_figheight(_HEIGHT + _ROW * (max(rows, 0) + origin.count("\n")))
    return figure


def _draw_ranges(axes: Axes, view: View, panel: PanelData, plot: PlotData, factor: float) -> int:
    """Returns how many rows it drew."""
    series = plot.series[0]
    names = [textwrap.shorten(panel.names[round(k)], 50) for k in unpacked(view.axes[series.x])]
    low, high = (factor * unpacked(edge) for edge in series.band or ())
    axes.hlines(range(len(names)), low, high, color=series.colour, linewidth=4, alpha=0.5)
    axes.plot(factor * unpacked(series.y), range(len(names)), "o", color=series.colour)
    axes.set_yticks(range(len(names)), names, fontsize="small")
    axes.invert_yaxis()
    return len(names)


def _draw_lines(axes: Axes, view: View, panel: PanelData, plot: PlotData, factor: float) -> None:
    """Only the span that the page opens on is drawn, so that it fills the picture both ways."""
    for series in (
        item for item in plot.series if item.level != "channel" and item.fold != "minor"
    ):
        x = unpacked(view.axes[series.x])
        y = factor * unpacked(series.y)
        rows = x >= view.focus[0] if view.focus and x[-1] > view.focus[0] else slice(None)
        # Matplotlib leaves out a label that starts with an underscore.
        label = " " + textwrap.fill(
            f"{series.run}: {series.name}" if series.run else series.name, _LINE - 12
        )
        if series.band:
            low, high = (factor * unpacked(edge)[rows] for edge in series.band)
            axes.fill_between(
                x[rows], low, high, color=series.colour, alpha=0.2, linewidth=0, label=label
            )
            continue
        marker = "o" if panel.x == "start" else ""
        axes.plot(
            x[rows],
            y[rows],
            marker=marker,
            color=series.colour,
            linestyle=_DASHES[series.dash],
            label=label,
        )
    if panel.key == "speed" and view.branches:
        branch = view.branches[view.first_branch]
        label = f"{view.ghost_label} from {branch.start:.3f} s"
        axes.plot(
            unpacked(branch.time),
            factor * unpacked(branch.speed),
            "--",
            color=view.colours["ghost"],
            label=label,
        )
    if plot.log:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.margins(x=0.02)


def _mark_times(axes: Axes, view: View, is_shaded: bool) -> None:
    low, high = axes.get_xlim()
    for name, time in view.events.items():
        if low <= time <= high:
            axes.axvline(time, color="0.6", linewidth=0.8, zorder=0)
            axes.text(
                time,
                1.01,
                name,
                transform=axes.get_xaxis_transform(),
                ha="center",
                fontsize="small",
            )
    marks = [mark for mark in view.marks if low <= mark.time <= high]
    for mark in marks:
        axes.axvline(
            mark.time,
            color="0.75",
            linewidth=0.8,
            linestyle="-" if mark.is_onset else ":",
            zorder=0,
        )
        if len(marks) <= _MOST_MARKS:
            place: dict[str, Any] = {
                "transform": axes.get_xaxis_transform(),
                "rotation": 90,
                "ha": "right",
                "va": "top",
            }
            axes.text(
                mark.time, 0.99, mark.label, fontsize="x-small", color="0.4", zorder=0, **place
            )
    if is_shaded and view.unreliable and view.unreliable[0] < high:
        start, end, _ = view.unreliable
        axes.axvspan(
            start,
            end,
            color="#E69F00",
            alpha=0.2,
            linewidth=0,
            zorder=0,
            label=f" last {1000 * (end - start):.0f} ms: unreliable",
        )

    axes.set_xlim(low, high)
