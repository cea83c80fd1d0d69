"""A view in plain words. It is stored in the model's own names, which are those of the tables."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ..results.summary import Figure
from .presentation import Table
from .view import BranchData, CursorTableData, GhostKind, PanelData, PlotData, View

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
    """Puts plain words in the place of a model's names, in each kind of thing on a page."""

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
            table,
            headings=[self.text(heading) for heading in table.headings],
            rows=[[self.name(name), *map(self.text, cells)] for name, *cells in table.rows],
        )

    def cursor_table(self, table: CursorTableData | None) -> CursorTableData | None:
        return table and table.updated(rows=[self.name(name) for name in table.rows])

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
            glance=self.table(panel.glance),
            at_cursor=self.cursor_table(panel.at_cursor),
            flow=tuple(
                replace(x, name=self.text(x.name), start=self.text(x.start), end=self.text(x.end))
                for x in panel.flow
            ),
        )

    def headline(self, line: Figure) -> Figure:
        return line.updated(label=self.text(line.label), remark=self.text(line.remark))

    def branch(self, branch: BranchData) -> BranchData:
        return branch.updated(stopped=self.text(branch.stopped), answer=self.text(branch.answer))

    def ghost_kind(self, kind: GhostKind) -> GhostKind:
        return kind.updated(
            label=self.text(kind.label),
            assumes=self.text(kind.assumes),
            branches=[self.branch(branch) for branch in kind.branches],
        )


def in_plain_words(view: View) -> View:
    """Return a view with its plain words in the place of the model's names."""
    wording = Wording(view.words)
    return view.updated(
        headlines=[wording.headline(line) for line in view.headlines],
        cautions=[item.updated(message=wording.text(item.message)) for item in view.cautions or ()],
        settings=[[title, *map(wording.text, values)] for title, *values in view.settings],
        marks=[replace(mark, label=wording.text(mark.label)) for mark in view.marks],
        panels=[wording.panel(panel) for panel in view.panels],
        ghosts=[wording.ghost_kind(kind) for kind in view.ghosts],
    )
