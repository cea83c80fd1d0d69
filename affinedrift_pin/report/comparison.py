"""Two views on one page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from .encoding import packed, unpacked
from .view import PanelData, SeriesData, View


def compared(first: View, second: View, names: Sequence[str]) -> View:
    """The first view with the second as its ghost and as dotted lines, aligned at their last events or their starts."""
    shared = [name for name in first.events if name in second.events]
    anchors = [view.events[shared[-1]] if shared else unpacked(view.scene.track.time)[0] for view in (first, second)]
    shift = float(anchors[0] - anchors[1])
    track = second.scene.track.but(time=packed(unpacked(second.scene.track.time) + shift, "<f8"))
    aligned = f"at {shared[-1]}" if shared else "at their starts"
    both = {"A": first, "B": second}
    return first.but(
        title=f"{names[0]} and {names[1]}",
        subtitle=f"A is {names[0]} (solid). B is {names[1]} (ghost, dotted), aligned {aligned} on A's clock.",
        headlines=[
            line.but(label=f"{letter}: {line.label}") for letter, view in both.items() for line in view.headlines[:3]
        ],
        notices=[
            replace(item, message=f"{letter}: {item.message}") for letter, view in both.items() for item in view.notices
        ],
        assumptions={letter: view.assumptions for letter, view in both.items()},
        panels=list(_shared_panels(first, second)),
        axes=first.axes + [axis.but(offset=axis.offset + shift) for axis in second.axes],
        branches=[],
        other_ghosts=(),
        ghost_label="B",
        other=second.scene.but(track=track),
    )


def _shared_panels(first: View, second: View) -> Iterator[PanelData]:
    theirs = {(panel.key, plot.label): plot for panel in second.panels for plot in panel.plots}
    for panel in first.panels:
        plots = []
        for plot in panel.plots:
            if (other := theirs.get((panel.key, plot.label))) and panel.x != "names":
                dotted = [series.but(dash="dot", x=series.x + len(first.axes)) for series in other.series]
                plots.append(plot.but(series=[*_labelled(plot.series, "A"), *_labelled(dotted, "B")]))
        if plots:
            note = "A is solid and B dotted." if panel.key == "speed" else panel.note
            yield panel.but(plots=plots, note=note, answer="", table=None, flow=())


def _labelled(series: Iterable[SeriesData], letter: str) -> list[SeriesData]:
    return [item.but(name=f"{letter}: {item.name}") for item in series if item.level != "channel"]
