"""A view in plain words. It is stored in the model's own names, which are those of the tables."""

import re
from collections.abc import Mapping
from dataclasses import replace

from .presentation import Table
from .view import PanelData, PlotData, View

#: For the sources that any model may have.
SOURCE_WORDS = {
    "velocity": "velocity terms",
    "elastic": "springs",
    "prescribed": "prescribed joints",
    "initial": "motion at the start",
    "impact": "impacts",
    "support": "feet's own motion",
}
# In a sentence only a name with an underscore is known to be one, and not if it is a part of a
# file's name.
_NAME_IN_TEXT = re.compile(r"(?<![\w./\\-])\w+_\w+(?!\w|\.\w)")
_LABELLED_NAME = re.compile(r"^\w+(?=$|, | \()")


class Wording:
    def __init__(self, words: Mapping[str, str]) -> None:
        self._words = words

    def _word(self, match: re.Match[str]) -> str:
        return self._words.get(match[0], match[0])

    def text(self, text: str) -> str:
        return _NAME_IN_TEXT.sub(self._word, text)

    def name(self, name: str) -> str:
        """A name may be followed by a remark, after a comma or in brackets."""
        return self.text(_LABELLED_NAME.sub(self._word, name))

    def table(self, table: Table | None) -> Table | None:
        return table and replace(
            table, rows=[[self.name(name), *cells] for name, *cells in table.rows]
        )

    def plot(self, plot: PlotData) -> PlotData:
        series = [line.updated(name=self.name(line.name)) for line in plot.series]
        return plot.updated(key=plot.key or plot.label, label=self.text(plot.label), series=series)

    def panel(self, panel: PanelData) -> PanelData:
        return panel.updated(
            note=self.text(panel.note),
            answer=self.text(panel.answer),
            plots=[self.plot(plot) for plot in panel.plots],
            names=[self.name(name) for name in panel.names],
            table=self.table(panel.table),
            other_table=self.table(panel.other_table),
            flow=tuple(
                replace(x, name=self.text(x.name), start=self.text(x.start), end=self.text(x.end))
                for x in panel.flow
            ),
        )


def in_plain_words(view: View) -> View:
    wording = Wording(view.words)
    return view.updated(
        headlines=[line.updated(label=wording.text(line.label)) for line in view.headlines],
        notices=[replace(item, message=wording.text(item.message)) for item in view.notices],
        settings=[[title, *map(wording.text, values)] for title, *values in view.settings],
        panels=[wording.panel(panel) for panel in view.panels],
    )
