"""Everything that the page shows, as JSON. It is kept in the results folder, so the page can be rebuilt."""

import copy
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from .._arrays import Array
from .._presentation import Panel, Series
from ..plant.plant import Plant
from .encoding import packed, peak_rows, unpacked

FORMAT = 1
#: The plots may hold this many points in all.
MOST_POINTS = 900_000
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


def styles(plant: Plant) -> dict[str, tuple[str, str]]:
    """Each source's colour and dash. A group's channels share its colour and differ by dash."""
    found = {name: (colour, "solid") for name, colour in _FIXED_COLOURS.items()}
    for index, family in enumerate(plant._input_families()):
        colour, _ = found[family] = _numbered_style(index)
        found |= {member: (colour, dash) for member, dash in zip(plant.groups.get(family, ()), cycle(_DASHES))}
    return found


def panel_data(
    panels: Sequence[Panel], style: dict[str, tuple[str, str]]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The panels, and the x arrays that their series refer to by number."""
    every = [series for panel in panels for plot in panel.plots for series in plot.series]
    most = int(np.clip(MOST_POINTS // max(1, len(every)), 100, 4000))
    axes: dict[bytes, int] = {}

    def encoded(series: Series, place: int) -> dict[str, Any]:
        rows = peak_rows(series.y, -(-2 * len(series.y) // most))
        if len(rows) < len(series.y):
            rows = np.unique(np.r_[0, rows, len(series.y) - 1])
        colour, dash = style.get(series.colour, _numbered_style(place))
        return {
            "name": series.name,
            "colour": colour,
            "dash": "dash" if series.dashed else dash,
            "level": series.level,
            "x": axes.setdefault(np.asarray(series.x, float)[rows].tobytes(), len(axes)),
            "y": packed(series.y[rows]),
            "band": series.band and [packed(edge[rows]) for edge in series.band],
        }

    data = []
    for panel in panels:
        plots = [
            vars(plot) | {"series": [encoded(item, k) for k, item in enumerate(plot.series)]}
            for plot in panel.plots
            if plot.series
        ]
        data += [vars(panel) | {"plots": plots}] if plots else []
    return data, [_axis(np.frombuffer(values)) for values in axes]


def _axis(values: Array) -> dict[str, Any]:
    """Single precision from the first value on, which keeps clock times such as 1.7e9 s apart."""
    return packed(values - values[0]) | {"offset": float(values[0])}


def axis_values(entry: dict[str, Any]) -> Array:
    return np.asarray(unpacked(entry) + entry["offset"])


def compared(first: dict[str, Any], second: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """The first view with the second as its ghost and as dotted lines, aligned at their last events or their starts."""
    view, other = copy.deepcopy(first), copy.deepcopy(second)
    shared = [name for name in view["events"] if name in other["events"]]
    anchors = [
        item["events"][shared[-1]] if shared else unpacked(item["scene"]["track"]["time"])[0] for item in (view, other)
    ]
    shift = anchors[0] - anchors[1]
    track = other["scene"]["track"]
    track["time"] = packed(unpacked(track["time"]) + shift, "<f8")
    theirs = {(panel["key"], plot["label"]): plot for panel in other["panels"] for plot in panel["plots"]}
    for panel in view["panels"]:
        panel["plots"] = [
            plot for plot in panel["plots"] if (panel["key"], plot["label"]) in theirs and panel["x"] != "names"
        ]
        for plot in panel["plots"]:
            added = [
                item | {"dash": "dot", "x": item["x"] + len(view["axes"])}
                for item in theirs[panel["key"], plot["label"]]["series"]
            ]
            plot["series"] = [*_labelled(plot["series"], "A"), *_labelled(added, "B")]
    aligned = f"at {shared[-1]}" if shared else "at their starts"
    return view | {
        "title": f"{names[0]} and {names[1]}",
        "subtitle": f"A is {names[0]} (solid). B is {names[1]} (ghost, dotted), aligned {aligned} on A's clock.",
        "headlines": [
            line | {"label": f"{letter}: {line['label']}"}
            for letter, item in (("A", view), ("B", other))
            for line in item["headlines"][:3]
        ],
        "warnings": [f"{letter}: {text}" for letter, item in (("A", view), ("B", other)) for text in item["warnings"]],
        "assumptions": {"A": view["assumptions"], "B": other["assumptions"]},
        "panels": [
            panel | {"note": "A is solid and B dotted."} if panel["key"] == "speed" else panel
            for panel in view["panels"]
            if panel["plots"]
        ],
        "axes": view["axes"] + [axis | {"offset": axis["offset"] + shift} for axis in other["axes"]],
        "branches": [],
        "ghostLabel": "B",
        "other": other["scene"],
    }


def _labelled(series: Iterable[dict[str, Any]], letter: str) -> list[dict[str, Any]]:
    return [item | {"name": f"{letter}: {item['name']}"} for item in series if item["level"] != "channel"]
