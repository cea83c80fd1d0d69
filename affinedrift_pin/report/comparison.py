"""Two views on one page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..results.summary import Summary
from .cautions import cautions_of
from .differences import differences
from .encoding import packed, unpacked
from .plots.colours import numbered_style
from .plots.panels import panel_data
from .presentation import Table
from .view import Caution, PanelData, PlotData, SeriesData, View
from .wording import SOURCE_WORDS

_NOTES = {
    "speed": "",
    "sweep": "Each point is one simulation from that time on. Click to go to that time.",
}
# A plot that starts at an event is labelled with its time, which differs from run to run.
_START = re.compile(r"from [-+.\de]+ s$")


def compared(views: Sequence[View], summaries: Sequence[Summary], names: Sequence[str]) -> View:
    """Return the first of two views, with the second as its ghost and as dotted lines.

    The two are aligned at their last shared event, or else at their starts.
    """
    first, second = views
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

    cautions = [*_named_cautions(first, names[0], 0.0), *_named_cautions(second, names[1], shift)]
    words = _merged_words(first.words, second.words)
    headlines, answers = differences(
        summaries, names, words, [line.label for line in first.headlines]
    )
    leading, _ = panel_data([replace(panel, question="difference") for panel in answers], {})
    runs = list(zip(names, views, strict=True))
    return first.updated(
        title=f"{names[0]} and {names[1]}",
        subtitle=(
            f"{names[0]} is solid. {names[1]} is the ghost and the dotted lines, aligned "
            f"{aligned} on the other's clock."
        ),
        headlines=headlines,
        answers=[panel.key for panel in leading],
        cautions=cautions,
        settings=_settings_side_by_side(first, second),
        methods=[f"{name}: {text}" for name, view in runs for text in view.methods],
        words=words,
        panels=[*leading, *_shared_panels(first, second, names)],
        axes=first.axes + second_axes,
        marks=[replace(mark, label=f"{names[0]}: {mark.label}") for mark in first.marks],
        ghosts=(),
        runs=list(names),
        other=second.scene.updated(track=second_track),
    )


def _named_cautions(view: View, name: str, shift: float) -> Iterator[Caution]:
    """Yield a run's warnings under its name, with their spans `shift` (s) later."""
    for caution in cautions_of(view):
        spoils = [*caution.spoils, *(f"{key}_difference" for key in caution.spoils)]
        yield caution.updated(
            message=f"{name}: {caution.message}",
            label=f"{name}: {caution.label}",
            spoils=spoils,
            spans=[(start + shift, end + shift) for start, end in caution.spans],
        )


def _settings_side_by_side(first: View, second: View) -> list[list[str]]:
    """Return rows of a title, the first run's setting and the second's."""
    of_first = {row[0]: row[1] for row in first.settings}
    of_second = {row[0]: row[1] for row in second.settings}
    return [
        [title, of_first.get(title, ""), of_second.get(title, "")] for title in of_first | of_second
    ]


def _merged_words(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """Return both runs' plain words. The second's win, unless they are the usual ones."""
    special = {name: word for name, word in second.items() if word != SOURCE_WORDS.get(name)}
    return {**second, **first, **special}


def _shared_panels(first: View, second: View, names: Sequence[str]) -> Iterator[PanelData]:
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
                plots.append(_overlaid(plot, other_plot, names, len(first.axes)))
        if not plots and not panel.table:
            continue
        answers = zip(names, (panel.answer, other.answer), strict=True)
        yield panel.updated(
            plots=plots,
            note=_NOTES.get(panel.key, _shared_sentences(panel.note, other.note)),
            answer="\n".join(f"{name}: {answer}" for name, answer in answers if answer),
            table=_captioned(panel.glance or panel.table, names[0]),
            other_table=_captioned(other.glance or other.table, names[1]),
            glance=None,
            at_cursor=None,
            flow=(),
        )


def _timeless_label(plot: PlotData) -> str:
    return _START.sub("", plot.label)


def _shared_sentences(note: str, other: str) -> str:
    """Return the sentences that two notes share. One that differs holds one run's figures."""
    sentences = re.split(r"(?<=\.) ", note)
    return " ".join(sentence for sentence in sentences if sentence in other)


def _captioned(table: Table | None, name: str) -> Table | None:
    return table and replace(table, caption=": ".join(filter(None, [name, table.caption])))


def _overlaid(
    first: PlotData, second: PlotData, names: Sequence[str], first_axis_count: int
) -> PlotData:
    """Return one plot with the first's lines solid and the second's dotted.

    The second run's x arrays come after the first's.
    """
    lines = [line.updated(run=names[0], dash="solid") for line in first.series]
    lines += [
        line.updated(run=names[1], dash="dot", x=line.x + first_axis_count)
        for line in second.series
    ]
    lines = [line for line in lines if line.level != "channel"]
    colours = _distinct_colours(lines)
    return first.updated(
        label=first.label if first.label == second.label else f"{first.label} in {names[0]}",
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
