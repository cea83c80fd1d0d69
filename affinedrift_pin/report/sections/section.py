"""What one analysis adds to a report, and the names and words in which it is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...core.arrays import Array
from ...core.thinning import Lines
from ..presentation import Headline, Mark, Panel, Series
from ..wording import SOURCE_WORDS

# The muscles that OpenSim's leg models abbreviate, and that are too few to form a group.
_MUSCLE_WORDS = {
    "med_gas": "medial gastrocnemius",
    "tib_ant": "tibialis anterior",
    "tib_post": "tibialis posterior",
    "vas_int": "vastus intermedius",
    "rect_fem": "rectus femoris",
    "recfem": "rectus femoris",
    "bifemlh": "long head of biceps femoris",
    "bifemsh": "short head of biceps femoris",
    "bfsh": "short head of biceps femoris",
    "ercspn": "erector spinae",
}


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
    #: Whether other inputs than the recovered ones would give the same motion.
    has_a_choice: bool = False

    @property
    def frame(self) -> str:
        return self.frames[0]

    @property
    def words(self) -> dict[str, str]:
        """Plain words for names. An input or a group that has a source's name keeps it."""
        taken = {*self.input_units, *self.groups}
        usual = {name: words for name, words in SOURCE_WORDS.items() if name not in taken}
        sided = {name: words for name in taken if (words := _side_first(name))}
        return usual | sided | dict(self.own_words)

    @property
    def span(self) -> str:
        """The span of the analyses over time, as in "from top to impact"."""
        return f"from {self.time_in_words(self.start)} to {self.time_in_words(self.end)}"

    @property
    def sharing_caveat(self) -> str:
        """A sentence to follow any that names a leg's part."""
        return (
            " No plate was used, so each leg's own part is an estimate."
            if self.is_load_shared
            else ""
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


def _side_first(name: str) -> str:
    """Turn OpenSim's knee_angle_r into "right knee". A name without such a side gives nothing."""
    stem, _, side = name.rpartition("_")
    if side not in ("l", "r"):
        return ""
    words = _MUSCLE_WORDS.get(stem) or stem.removesuffix("_angle").replace("_", " ")
    return f"{'left' if side == 'l' else 'right'} {words}"


def recoloured(series: Sequence[Series], *colours: str) -> list[Series]:
    """Give lines, in turn, the colours of these sources."""
    return [replace(line, colour=colour) for line, colour in zip(series, colours, strict=False)]


def rounded(value: float, unit: str = "") -> str:
    """Write a figure as a headline does."""
    return Headline(value, unit, "").figure
