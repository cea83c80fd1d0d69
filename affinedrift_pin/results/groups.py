"""A study's groups side by side, as the records that its tables and its page are made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..core.arrays import Array
from ..core.result import Columns, as_columns
from .summary import Summary

TABLES = ("curves", "groups", "differences")
#: The level of every confidence interval.
CONFIDENCE = 0.95
#: The normalised clock on which curves are sampled.
PERCENT = np.arange(101.0)

#: The t test that was used. With too few subjects for one it is "none". It is "not run" where a
#: paired test would drop most subjects, or where it is unclear who is who.
TTest = Literal["paired", "Welch", "none", "not run"]
_Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Trial:
    """One results folder of a study, with its place in the comparison."""

    folder: Path
    group: str
    subject: str
    #: None if its results cannot be read.
    summary: Summary | None
    #: Why it is in no mean, if it is not.
    left_out: str = ""
    #: The options that its row of the manifest set, and that are so meant to vary.
    own_options: tuple[str, ...] = ()
    #: Why its last run failed, if it did. Its results are then those of an earlier one.
    failure: str = ""


@dataclass(frozen=True)
class Quantity:
    """A curve or a single figure that is compared between groups."""

    #: The table, or the section of the summary, that it comes from.
    kind: str
    name: str
    unit: str


@dataclass(frozen=True, eq=False)
class Estimate:
    """A mean over subjects with its confidence interval. What one subject cannot give is NaN.

    The arrays are scalars for a figure, and (101,) for a curve.
    """

    subjects: int
    mean: Array
    sd: Array
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class Difference:
    """A figure in the second group less the same in the first, with its confidence interval."""

    test: TTest
    subjects: int
    mean: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    #: The subjects that the test could not take.
    unused: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Contrast:
    """Every difference between two groups, as the second less the first."""

    first: str
    second: str
    figures: dict[Quantity, Difference]
    #: The mean of each subject's own difference, for the curves that can be paired.
    curves: dict[Quantity, Estimate]


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """A study's means by group, and the differences between its groups."""

    #: The manifest's columns that name each trial's group and, if there is one, its subject.
    group_by: str
    subject_heading: str | None
    trials: list[Trial]
    #: The groups that have a used trial.
    groups: list[str]
    #: Where each event lies on the normalised clock, in per cent.
    events: dict[str, float]
    #: By quantity and then by group.
    curves: dict[Quantity, dict[str, Estimate]]
    figures: dict[Quantity, dict[str, Estimate]]
    contrasts: list[Contrast]
    #: The sets of subjects' labels that may be one person's.
    look_alikes: list[list[str]]
    #: The settings that differ between the used trials, though the manifest did not ask for that.
    unlike_settings: list[str]
    #: How long (s) the used trials' branches run, and over how long their work is summed.
    branch_durations: list[float]
    work_durations: list[float]

    @property
    def used(self) -> list[Trial]:
        """The trials that are in the means."""
        return [trial for trial in self.trials if not trial.left_out]

    def tables(self) -> dict[str, Columns]:
        """Return those of the `TABLES` that have any rows."""
        contents = (self._curve_rows(), self._figure_rows(), self._difference_rows())
        by_name = zip(TABLES, map(list, contents), strict=True)
        return {name: as_columns(rows) for name, rows in by_name if rows}

    def _curve_rows(self) -> Iterator[_Row]:
        for quantity, by_group in self.curves.items():
            for group, curve in by_group.items():
                for k, percent in enumerate(PERCENT):
                    yield vars(quantity) | {
                        "group": group,
                        "percent": percent,
                        "subjects": curve.subjects,
                        "mean": curve.mean[k],
                        "sd": curve.sd[k],
                        "low": curve.low[k],
                        "high": curve.high[k],
                    }

    def _figure_rows(self) -> Iterator[_Row]:
        for quantity, by_group in self.figures.items():
            for group, figure in by_group.items():
                yield vars(quantity) | {"group": group} | vars(figure)

    def _difference_rows(self) -> Iterator[_Row]:
        for contrast in self.contrasts:
            groups = {"first": contrast.first, "second": contrast.second}
            for quantity, difference in contrast.figures.items():
                row = vars(quantity) | groups | vars(difference)
                row["unused"] = "; ".join(difference.unused)
                yield row
