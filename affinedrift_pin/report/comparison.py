"""Two views on one page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..core.notices import notice
from .encoding import packed, unpacked
from .plots.colours import numbered_style
from .presentation import Table
from .view import PanelData, PlotData, SeriesData, View
from .wording import SOURCE_WORDS

_NOTES = {
    "speed": "A is solid and B dotted.",
    "sweep": (
        "Each point is one simulation from that time on. A is solid and B dotted. Click to go to "
        "that time."
    ),
}
_OTHER_AXES = notice(
    "other_axes",
    "The two models have different vertical axes. B is drawn in A's, so it may lie on its side.",
)
# A plot that starts at an event is labelled with its time, which differs from run to run.
_START = re.compile(r"from [-+.\de]+ s$")


def compared(first: View, second: View, names: Sequence[str]) -> View:
    """The first view with the second as its ghost and as dotted lines, aligned at their last events
    or their starts.
    """
    shared = [name for name in first.events if name in second.events]
    anchors = [
        view.events[shared[-1]] if shared else unpacked(view.scene.track.time)[0]
        for view in (first, second)
    ]
    shift = float(anchors[0] - anchors[1])
    track = second.scene.track.updated(
        time=packed(unpacked(second.scene.track.time) + shift, "<f8")
    )
    aligned = f"at {shared[-1]}" if shared else "at their starts"
    both = {"A": first, "B": second}
    settings = [{row[0]: row[1] for row in view.settings} for view in both.values()]
    return first.updated(
        title=f"{names[0]} and {names[1]}",
        subtitle=(
            f"A is {names[0]} (solid). B is {names[1]} (ghost, dotted), aligned {aligned} on A's "
            "clock."
        ),
        headlines=[
            line.updated(label=f"{letter}: {line.label}")
            for letter, view in both.items()
            for line in view.headlines[:3]
        ],
        notices=[
            replace(item, message=f"{letter}: {item.message}")
            for letter, view in both.items()
            for item in view.notices
        ]
        + ([] if np.allclose(first.scene.up, second.scene.up, atol=1e-3) else [_OTHER_AXES]),
        settings=[
            [title, *(own.get(title, "") for own in settings)]
            for title in settings[0] | settings[1]
        ],
        methods=[f"{letter}: {text}" for letter, view in both.items() for text in view.methods],
        words={**second.words, **first.words}
        | {k: x for k, x in second.words.items() if x != SOURCE_WORDS.get(k)},
        panels=list(_shared_panels(first, second)),
        axes=first.axes + [axis.updated(offset=axis.offset + shift) for axis in second.axes],
        marks=[replace(mark, label=f"A: {mark.label}") for mark in first.marks],
        branches=[],
        other_ghosts=(),
        ghost_label="B",
        ghost_assumes="",
        other=second.scene.updated(track=track),
    )


def _shared_panels(first: View, second: View) -> Iterator[PanelData]:
    others = {panel.key: panel for panel in second.panels}
    for panel in (x for x in first.panels if x.key in others and x.x != "names"):
        other = others[panel.key]
        theirs = {_timeless(plot): plot for plot in other.plots}
        plots = [
            _both(x, theirs[_timeless(x)], len(first.axes))
            for x in panel.plots
            if _timeless(x) in theirs
        ]
        if plots or panel.table:
            yield panel.updated(
                plots=plots,
                note=_NOTES.get(panel.key) or " ".join(_shared_sentences(panel.note, other.note)),
                answer="\n".join(
                    f"{run}: {x.answer}" for run, x in (("A", panel), ("B", other)) if x.answer
                ),
                table=_captioned(panel.table, "A"),
                other_table=_captioned(other.table, "B"),
                flow=(),
            )


def _timeless(plot: PlotData) -> str:
    return _START.sub("", plot.label)


def _shared_sentences(note: str, other: str) -> list[str]:
    """A sentence that differs holds one run's figures."""
    return [sentence for sentence in re.split(r"(?<=\.) ", note) if sentence in other]


def _captioned(table: Table | None, caption: str) -> Table | None:
    return table and replace(table, caption=caption)


def _both(first: PlotData, second: PlotData, axis_count: int) -> PlotData:
    """The dash tells the runs apart, so the colour alone has to tell the lines apart."""
    lines = [line.updated(run="A") for line in first.series if line.level != "channel"]
    lines += [
        line.updated(run="B", x=line.x + axis_count)
        for line in second.series
        if line.level != "channel"
    ]
    colours: dict[str, str] = {}
    for line in lines:
        colours.setdefault(_subject(line), line.colour)
    if len(set(colours.values())) < len(colours):
        colours = {
            name: colours[name] if name == "total" else numbered_style(k)[0]
            for k, name in enumerate(colours)
        }
    dashes = {"A": "solid", "B": "dot"}
    label = first.label if first.label == second.label else f"{first.label} in A"
    return first.updated(
        label=label,
        series=[x.updated(colour=colours[_subject(x)], dash=dashes[x.run]) for x in lines],
    )


def _subject(line: SeriesData) -> str:
    """A band goes with its line."""
    return line.name.rpartition(", ")[0] if line.band else line.name
