"""The page's plots as SVG or PNG files, for papers and slides."""

import io
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from .._errors import unknown_name
from ..results.folder import TOOL
from ..results.seals import write_sealed
from ..results.table_files import file_stems
from .encoding import unpacked
from .view import PanelData, PlotData, View

_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-.", "longdash": (0, (8, 3))}
_SIGNED = {"svg": {"Creator": TOOL, "Date": None}, "png": {"Software": TOOL}}
_MOST_PER_PANEL = 4


def save_plots(view: View, folder: Path, image_format: str, every: bool) -> list[Path]:
    if image_format not in _SIGNED:
        raise unknown_name("image format", image_format, _SIGNED)
    images = {}
    for panel in view.panels:
        plots = panel.plots if every or len(panel.plots) <= _MOST_PER_PANEL else panel.plots[:1]
        stems = file_stems(f"{panel.key}_", [plot.label.lower() for plot in plots])
        for plot in plots:
            image = io.BytesIO()
            # A "$" in a user's name must not start a formula.
            with rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
                _figure(view, panel, plot).savefig(image, format=image_format, dpi=200, metadata=_SIGNED[image_format])
            images[folder / f"{stems[plot.label.lower()]}.{image_format}"] = image.getvalue()
    write_sealed(images)
    return list(images)


def _figure(view: View, panel: PanelData, plot: PlotData) -> Figure:
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for series in (item for item in plot.series if item.level != "channel"):
        x, y = unpacked(view.axes[series.x]), unpacked(series.y)
        band = [unpacked(edge) for edge in series.band or ()]
        if panel.x == "names":
            axes.hlines(x, band[0], band[1], color=series.colour, linewidth=4, alpha=0.5)
            axes.plot(y, x, "o", color=series.colour)
            axes.set_yticks(x, [panel.names[round(k)] for k in x])
            continue
        marker = "o" if panel.x == "start" else ""
        axes.plot(
            x,
            y,
            marker=marker,
            color=series.colour,
            linestyle=_DASHES[series.dash],
            label=f" {series.name}",
        )
        if band:
            axes.fill_between(x, band[0], band[1], color=series.colour, alpha=0.2, linewidth=0)
    axes.set_title(f"{panel.title}: {plot.label}", loc="left")
    figure.supxlabel(view.subtitle if view.other else view.title, fontsize="x-small", color="0.4")
    axes.spines[["top", "right"]].set_visible(False)
    if panel.x == "names":
        axes.set_xlabel(plot.unit)
        axes.invert_yaxis()
        return figure
    if panel.key == "speed" and view.branches:
        branch = view.branches[view.first_branch]
        label = f"{view.ghost_label} from {branch.start:.3f} s"
        axes.plot(
            unpacked(branch.time),
            unpacked(branch.speed),
            "--",
            color=view.colours["ghost"],
            label=label,
        )
    if plot.log:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    low, high = axes.get_xlim()
    for time in view.events.values():
        axes.axvline(time, color="0.75", linewidth=0.8, zorder=0)
    if view.unreliable:
        axes.axvspan(*view.unreliable[:2], color="0.9", zorder=0)
    axes.set(
        xlim=(low, high),
        xlabel="branch time (s)" if panel.x == "start" else "time (s)",
        ylabel=plot.unit,
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return figure
