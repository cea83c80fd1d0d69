"""What one analysis adds to a report, and the names and words in which it is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...core.arrays import Array
from ...core.thinning import Lines
from ...results.summary import Figure, UnreliableSpan
from ..names import body_words
from ..presentation import Headline, Mark, Panel, Series
from ..wording import SOURCE_WORDS


@dataclass(frozen=True, eq=False)
class Section:
    """Everything that the terminal, the summary and the page say about one analysis."""

    #: A later section's headline takes the place of an earlier one that has its key.
    headlines: Mapping[str, Headline] = field(default_factory=dict)
    #: Short statements, by title. An empty one is left out.
    notes: Mapping[str, str] = field(default_factory=dict)
    #: What was done, in the past tense, for a paper.
    methods: str = ""
    #: Instants to mark on the clock and in the plots, besides the named events.
    marks: Sequence[Mark] = ()
    panels: Sequence[Panel] = ()


@dataclass(frozen=True, eq=False)
class Narration:
    """What every section needs to know of the model and of the analysis, to speak of them."""

    #: The first leads the report.
    frames: tuple[str, ...]
    #: The unit of each coordinate, "m" or "rad", and of each input, in their own orders.
    coordinate_units: Mapping[str, str]
    input_units: Mapping[str, str]
    prescribed: tuple[str, ...]
    groups: Mapping[str, tuple[str, ...]]
    #: Each group, and each input that is in none.
    families: Sequence[str]
    #: The model's links and joints.
    parts: Sequence[str]
    #: The domain's plain words for the model's names and sources.
    own_words: Mapping[str, str]
    #: Named times (s), and the span (s) that the analyses over time cover.
    events: Mapping[str, float]
    start: float
    end: float
    #: Whether the mechanism is a living body.
    is_alive: bool
    #: Whether each foot's part of the ground's load was chosen and not measured.
    is_load_shared: bool = False
    #: Whether all of the ground's load was estimated from the motion.
    has_no_plates: bool = False
    #: The allocation that was used, if other inputs would give the same motion.
    allocation: str = ""
    #: Whether it is a walk or a run, whose last instant is only where the file happens to end.
    is_gait: bool = False

    @property
    def frame(self) -> str:
        return self.frames[0]

    @cached_property
    def words(self) -> dict[str, str]:
        """Plain words for names. An input or a group that has a source's name keeps it."""
        taken = {*self.input_units, *self.groups}
        usual = {name: words for name, words in SOURCE_WORDS.items() if name not in taken}
        names = [*self.input_units, *self.groups, *self.coordinate_units, *self.parts]
        return usual | body_words(names) | dict(self.own_words)

    @property
    def span(self) -> str:
        """The span of the analyses over time, as in "from top to impact"."""
        return f"from {self.time_in_words(self.start)} to {self.time_in_words(self.end)}"

    @property
    def sharing_caveat(self) -> str:
        """A sentence to follow any that names a leg's part."""
        if self.has_no_plates:
            return " No plate was used, so the ground's forces are estimates."
        if self.is_load_shared:
            return " No plate was used, so each leg's own part is an estimate."
        return ""

    @property
    def allocation_caveat(self) -> str:
        """A sentence to follow the note of any plot that shows each input's own part."""
        if not self.allocation:
            return ""
        return (
            " The motion does not fix how the inputs share a load, and the lines are those of "
            f"the {self.allocation} allocation."
        )

    def time_in_words(self, time: float, digits: str = ".4g") -> str:
        """Name a time (s) after its event, if it has one."""
        names = {event_time: name for name, event_time in self.events.items()}
        return names.get(time, f"{time:{digits}} s")

    def called(self, source: str) -> str:
        """Name a source as a sentence does."""
        words = self.words
        return f"the {words[source]}" if source in words else source

    def source_line(self, name: str, time: Array, values: Array) -> Series:
        """Return a line in a source's own colour, which folds away if it is a group's member."""
        level = ""
        if name in self.groups:
            level = "group"
        elif any(name in members for members in self.groups.values()):
            level = "channel"
        return Series(name, time, values, name, level)

    def series(self, lines: Lines, column: int = 0) -> list[Series]:
        """Return one column of thinned lines, each as a `source_line`."""
        return [
            self.source_line(name, lines.time[:, index, column], lines.values[:, index, column])
            for index, name in enumerate(lines.names)
        ]


def headlines_of(
    sections: Sequence[Section], unreliable: UnreliableSpan | None
) -> dict[str, Figure]:
    """Return the sections' headlines by key, with a caution on any that is read in that span."""
    by_key: dict[str, Headline] = {}
    for section in sections:
        by_key |= section.headlines
    if "work" in by_key:
        by_key["work"] = by_key.pop("work")  # speeds come first
    figures = {}
    for key, line in by_key.items():
        stated = {
            name: getattr(line, name) for name in ("label", "value", "unit", "remark", "panel")
        }
        figures[key] = Figure(figure=line.figure, **stated)
        read_at = line.accelerations_at
        if unreliable and read_at is not None and unreliable.start <= read_at <= unreliable.end:
            figures[key] = figures[key].updated(caution=unreliable.reason)
    return figures


def in_a_sentence(parts: Sequence[str]) -> str:
    """Join parts as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def recoloured(series: Sequence[Series], *colours: str) -> list[Series]:
    """Give lines, in turn, the colours of these sources."""
    return [replace(line, colour=colour) for line, colour in zip(series, colours, strict=False)]
