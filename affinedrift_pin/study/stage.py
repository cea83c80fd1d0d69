"""A stage of an analysis, and what it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..affine.decomposition import Decomposition
from ..affine.inputs.authority import at_unit_controls
from ..affine.split import Split
from ..analysis.what_if.branches import Restraints
from ..analysis.what_if.ensemble import Uncertainty
from ..analysis.what_if.outcomes import Outcomes
from ..analysis.what_if.sweeps import Sweep
from ..core.arrays import Array
from ..core.parallel import Workers
from ..core.result import long_columns
from ..core.schema import Stored
from ..measurement.markers.fit import MarkerFit
from ..motion.motion import Motion
from ..report.presentation import Headline, Mark, Panel
from ..report.wording import SOURCE_WORDS
from ..results.table_files import Tables
from .framing import MotionContext
from .options import Options, Skippable
from .showing.curves import Curves
from .timing import Timing

# of the largest array, which keeps memory flat however long the motion is
_VALUES_PER_RUN = 600_000
_PLOTTED_SAMPLES = 1200


@dataclass(eq=False)
class Case:
    """One motion under analysis. The first of `frames` leads the report."""

    motion: Motion
    fit: MarkerFit | None
    framing: MotionContext
    frames: tuple[str, ...]
    options: Options
    timing: Timing
    tables: Tables
    executor: Workers
    #: What a stage leaves for later ones.
    speed: Array = field(init=False)
    swept: Sweep | None = None
    swept_with_stops: Sweep | None = None
    uncertainty: Uncertainty | None = None

    def __post_init__(self) -> None:
        self.plant = self.motion.plant
        self.frame = self.frames[0]
        count = len(self.motion.time)
        self.speed = np.empty(count)
        bucket = -(-2 * count // _PLOTTED_SAMPLES)
        self.curves = Curves(self.plant, bucket)
        most = max(16, _VALUES_PER_RUN // (len(self.plant.sources) * len(self.plant.coordinates)))
        #: How many samples a run has: a whole number of the plots' buckets.
        self.run_length = min(most, 8192) // bucket * bucket or most

    @property
    def window(self) -> Motion:
        """The span that the analyses over time cover."""
        return self.motion.between(self.timing.start, self.timing.moment)

    @property
    def is_window_whole(self) -> bool:
        return bool(
            self.timing.start <= self.motion.time[0] and self.timing.moment >= self.motion.time[-1]
        )

    @property
    def body(self) -> Restraints:
        return Restraints(self.options.stops, self.options.impedance, self.options.follow)

    @property
    def branch_body(self) -> Restraints:
        """`body`, with what the domain keeps on its path in a plain ZTCF."""
        return (
            replace(self.body, follow=self.framing.follow)
            if self.options.is_ztcf and not self.options.follow
            else self.body
        )

    @property
    def traced_body(self) -> tuple[str, ...]:
        """The frames of the body whose energy is traced."""
        return self.framing.body if self.frame in self.framing.body else (self.frame,)

    @property
    def span_in_words(self) -> str:
        """Of `window`."""
        names = {time: name for name, time in self.framing.events.items()}
        start, end = (
            names.get(time, f"{time:.4g} s") for time in (self.timing.start, self.timing.moment)
        )
        return f"from {start} to {end}"

    @property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.frame, self.framing.measures)

    @property
    def is_load_shared(self) -> bool:
        """Whether each foot's part of the ground's load was chosen, since neither a plate nor the
        motion fixes it.
        """
        ground = self.motion.ground
        recovery = self.motion.provenance.inverse_dynamics
        if ground is None or ground.has_measured_loads or not self.plant.is_supported:
            return False
        return bool(self.plant.feet or (recovery and recovery.nullity))

    @property
    def sharing_caveat(self) -> str:
        return (
            " No plate was used, so each leg's own part is an estimate."
            if self.is_load_shared
            else ""
        )

    @property
    def words(self) -> dict[str, str]:
        ours = {
            name: words
            for name, words in SOURCE_WORDS.items()
            if name not in (*self.plant.inputs, *self.plant.groups)
        }
        return ours | dict(self.framing.words)

    def called(self, source: str) -> str:
        """A source as a sentence names it."""
        return f"the {self.words[source]}" if source in self.words else source

    def by_label(
        self, table: str, time: Array, rows: Mapping[str, Array], names: Sequence[str]
    ) -> None:
        """Append to a table one row for each time and label, from arrays (N, names)."""
        values = np.stack(list(rows.values()), axis=1)
        self.tables.append(
            table, long_columns(("time", time), ("source", list(rows)), values, names)
        )


@dataclass(eq=False)
class Run:
    """Consecutive samples of the motion, with their split."""

    rows: slice
    motion: Motion
    solution: Decomposition
    frame: str

    @property
    def time(self) -> Array:
        return self.motion.time

    @cached_property
    def at_unit_controls(self) -> Split:
        """At the leading frame, with every control at one."""
        return at_unit_controls(self.solution.plant, self.solution.states, self.frame)


class Stage:
    """Every stage visits each run in turn, then every stage finishes, and then each is asked what
    it has.
    """

    #: The name by which a user may leave the stage out. Later stages cannot do without one that has
    #: none.
    name: ClassVar[Skippable | None] = None

    def __init__(self, case: Case) -> None:
        self.case = case

    def visit(self, run: Run) -> None:
        """Write the tables that hold one state at a time."""

    def finish(self) -> None:
        """Do what needs the whole motion."""

    def results(self) -> Stored:
        """Entries for the summary's `results`."""
        return Stored()

    def sections(self) -> Mapping[str, Stored]:
        """Whole sections of the summary. Those of one name from several stages are joined."""
        return {}

    def headlines(self) -> Mapping[str, Headline]:
        """A later stage's headline takes the place of an earlier one that has its key."""
        return {}

    def notes(self) -> Mapping[str, str]:
        """Short statements for the terminal, the summary and the page's table of assumptions, by
        title.
        """
        return {}

    def methods(self) -> str:
        """What it did, in the past tense, for a paper."""
        return ""

    def marks(self) -> Sequence[Mark]:
        """Instants to mark on the clock and in the plots, besides the named events."""
        return ()

    def panels(self) -> Sequence[Panel]:
        return ()
