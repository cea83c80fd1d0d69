"""Two views on one page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..core.notices import Notice, notice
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


# The page shows this many of each run's headlines.
_HEADLINES_PER_RUN = 3


def compared(first: View, second: View, names: Sequence[str]) -> View:
    """Return the first view, A, with the second, B, as its ghost and as dotted lines.

    The two are aligned at their last shared event, or else at their starts.
    """
    second_times = unpacked(second.scene.track.time)
    shared_events = [name for name in first.events if name in second.events]
    if shared_events:
        event = shared_events[-1]
        aligned = f"at {event}"
        shift = float(first.events[event] - second.events[event])
    else:
        aligned = "at their starts"
        shift = float(unpacked(first.scene.track.time)[0] - second_times[0])
    second_track = second.scene.track.updated(time=packed(second_times + shift, "<f8"))
    second_axes = [axis.updated(offset=axis.offset + shift) for axis in second.axes]

    headlines = []
    notices: list[Notice] = []
    methods = []
    for run, view in (("A", first), ("B", second)):
        leading = view.headlines[:_HEADLINES_PER_RUN]
        headlines += [line.updated(label=f"{run}: {line.label}") for line in leading]
        notices += [replace(item, message=f"{run}: {item.message}") for item in view.notices]
        methods += [f"{run}: {text}" for text in view.methods]
    if not np.allclose(first.scene.up, second.scene.up, atol=1e-3):
        notices.append(_OTHER_AXES)

    return first.updated(
        title=f"{names[0]} and {names[1]}",
        subtitle=(
            f"A is {names[0]} (solid). B is {names[1]} (ghost, dotted), aligned {aligned} on A's "
            "clock."
        ),
        headlines=headlines,
        notices=notices,
        settings=_settings_side_by_side(first, second),
        methods=methods,
        words=_merged_words(first.words, second.words),
        panels=list(_shared_panels(first, second)),
        axes=first.axes + second_axes,
        marks=[replace(mark, label=f"A: {mark.label}") for mark in first.marks],
        branches=[],
        other_ghosts=(),
        ghost_label="B",
        ghost_assumes="",
        other=second.scene.updated(track=second_track),
    )


def _settings_side_by_side(first: View, second: View) -> list[list[str]]:
    """Return rows of a title, A's setting and B's."""
    of_a = {row[0]: row[1] for row in first.settings}
    of_b = {row[0]: row[1] for row in second.settings}
    return [[title, of_a.get(title, ""), of_b.get(title, "")] for title in of_a | of_b]


def _merged_words(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """Return both runs' plain words. Where both have one, B's wins unless it is the usual one."""
    special = {name: word for name, word in second.items() if word != SOURCE_WORDS.get(name)}
    return {**second, **first, **special}


def _shared_panels(first: View, second: View) -> Iterator[PanelData]:
    """Yield the panels over time that both runs have, with the plots that both have."""
    second_panels = {panel.key: panel for panel in second.panels}
    for panel in first.panels:
        if panel.key not in second_panels or panel.x == "names":
            continue
        other = second_panels[panel.key]
        other_plots = {_timeless_label(plot): plot for plot in other.plots}
        plots = []
        for plot in panel.plots:
            other_plot = other_plots.get(_timeless_label(plot))
            if other_plot is not None:
                plots.append(_overlaid(plot, other_plot, len(first.axes)))
        if not plots and not panel.table:
            continue
        answers = {"A": panel.answer, "B": other.answer}
        yield panel.updated(
            plots=plots,
            note=_NOTES.get(panel.key) or _shared_sentences(panel.note, other.note),
            answer="\n".join(f"{run}: {answer}" for run, answer in answers.items() if answer),
            table=_captioned(panel.table, "A"),
            other_table=_captioned(other.table, "B"),
            flow=(),
        )


def _timeless_label(plot: PlotData) -> str:
    return _START.sub("", plot.label)


def _shared_sentences(note: str, other: str) -> str:
    """Return the sentences that two notes share. One that differs holds one run's figures."""
    sentences = re.split(r"(?<=\.) ", note)
    return " ".join(sentence for sentence in sentences if sentence in other)


def _captioned(table: Table | None, caption: str) -> Table | None:
    return None if table is None else replace(table, caption=caption)


def _overlaid(first: PlotData, second: PlotData, first_axis_count: int) -> PlotData:
    """Return one plot with A's lines solid and B's dotted. B's x arrays come after A's."""
    lines = [line.updated(run="A", dash="solid") for line in first.series]
    lines += [
        line.updated(run="B", dash="dot", x=line.x + first_axis_count) for line in second.series
    ]
    lines = [line for line in lines if line.level != "channel"]
    colours = _distinct_colours(lines)
    return first.updated(
        label=first.label if first.label == second.label else f"{first.label} in A",
        series=[line.updated(colour=colours[_line_name(line)]) for line in lines],
    )


def _distinct_colours(lines: Sequence[SeriesData]) -> dict[str, str]:
    """Return a colour for each line's name, keeping their own if no two share one.

    The dash tells the runs apart, so the colour alone has to tell the lines apart.
    """
    colours: dict[str, str] = {}
    for line in lines:
        colours.setdefault(_line_name(line), line.colour)
    if len(set(colours.values())) < len(colours):
        for index, name in enumerate(colours):
            if name != "total":
                colours[name], _ = numbered_style(index)
    return colours


def _line_name(line: SeriesData) -> str:
    """Return a line's name or, for a band, the name of the line that it goes with."""
    return line.name.rpartition(", ")[0] if line.band else line.name
