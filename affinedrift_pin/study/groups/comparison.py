"""A study's groups side by side, and the tables of that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

from ...core.arrays import Array
from ...core.errors import FileError
from ...core.result import Columns
from ..batch.study_table import StudyIndex, as_columns
from .quantities import PERCENT, Quantity, curves_of, figures_of, phases_of
from .statistics import (
    BySubject,
    Difference,
    difference,
    estimate,
    is_testable,
    subject_means,
    within_subjects,
)
from .trials import Trial, look_alikes, subject_heading, trials_of

TABLES = ("curves", "groups", "differences")
_ALL_PAIRS = 6  # groups; beyond that, each is compared with the first alone
# of the largest figure in its unit; integration leaves this much of a figure that should be zero
_AS_ZERO = 1e-4
#: By quantity and then by group.
Grouped = dict[Quantity, dict[str, BySubject]]


@dataclass(frozen=True, eq=False)
class GroupComparison:
    group_by: str
    subject_heading: str | None
    trials: list[Trial]
    #: Where each event lies on the normalised clock, in per cent.
    events: dict[str, float]
    curves: Grouped
    figures: Grouped

    @property
    def used(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.left_out]

    @property
    def groups(self) -> list[str]:
        """In the order of all the trials, so that leaving one out does not turn a difference round."""
        used = {trial.group for trial in self.used}
        return list(dict.fromkeys(trial.group for trial in self.trials if trial.group in used))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        pairs = list(combinations(self.groups, 2))
        return pairs if len(self.groups) <= _ALL_PAIRS else pairs[: len(self.groups) - 1]

    @cached_property
    def look_alikes(self) -> list[list[str]]:
        """Without a column of subjects the labels are the trials' own names, which say nothing of
        who is who.
        """
        return look_alikes(trial.subject for trial in self.used) if self.subject_heading else []

    @cached_property
    def _largest(self) -> dict[str, float]:
        """By unit, the size of the largest figure."""
        largest: dict[str, float] = {}
        for quantity, groups in self.figures.items():
            size = max(abs(float(value)) for own in groups.values() for value in own.values())
            largest[quantity.unit] = max(largest.get(quantity.unit, 0.0), size)
        return largest

    def differences(self, first: str, second: str) -> Iterator[tuple[Quantity, Difference]]:
        for quantity, groups in self.figures.items():
            if first in groups and second in groups:
                yield (
                    quantity,
                    difference(
                        groups[first],
                        groups[second],
                        self.look_alikes,
                        _AS_ZERO * self._largest[quantity.unit],
                    ),
                )

    def paired_curves(self, quantity: Quantity) -> Iterator[tuple[str, BySubject]]:
        groups = self.curves[quantity]
        for first, second in self.pairs:
            before = groups.get(first, {})
            after = groups.get(second, {})
            if (changes := within_subjects(before, after)) and is_testable(
                before, after, self.look_alikes
            ):
                yield f"{second} minus {first}", changes

    def tables(self) -> dict[str, Columns]:
        curves = [
            vars(quantity)
            | {"group": group, "percent": percent, "subjects": found.subjects}
            | {key: getattr(found, key)[k] for key in ("mean", "sd", "low", "high")}
            for quantity, groups in self.curves.items()
            for group, found in ((group, estimate(own)) for group, own in groups.items())
            for k, percent in enumerate(PERCENT)
        ]
        figures = [
            vars(quantity) | {"group": group} | vars(estimate(own))
            for quantity, groups in self.figures.items()
            for group, own in groups.items()
        ]
        differences = [
            vars(quantity)
            | {"first": first, "second": second}
            | vars(found)
            | {"unused": "; ".join(found.unused)}
            for first, second in self.pairs
            for quantity, found in self.differences(first, second)
        ]
        return {
            stem: as_columns(rows)
            for stem, rows in zip(TABLES, (curves, figures, differences), strict=True)
            if rows
        }


def compared_groups(index: StudyIndex, study: Path, group_by: str) -> GroupComparison:
    trials = trials_of(index, study, group_by)
    usable = {
        k: trial.summary for k, trial in enumerate(trials) if trial.summary and not trial.left_out
    }
    events: dict[str, float] = {}
    curves: dict[int, Mapping[Quantity, Array | float]] = {}
    if usable:
        phases = phases_of(list(usable.values()))
        events = phases.events
        for place, (k, summary) in enumerate(usable.items()):
            if not len(phases.times[place]):
                trials[k] = replace(
                    trials[k],
                    left_out=f"It does not run from {' to '.join(events)}, as the others do.",
                )
                continue
            try:
                curves[k] = curves_of(trials[k].folder, summary, phases.instants(place))
            except FileError as error:
                trials[k] = replace(trials[k], left_out=str(error))
    figures = {k: figures_of(usable[k]) for k in curves}
    return GroupComparison(
        group_by,
        subject_heading(index),
        trials,
        events,
        _grouped(trials, curves),
        _grouped(trials, figures),
    )


def _grouped(
    trials: Sequence[Trial], values: Mapping[int, Mapping[Quantity, Array | float]]
) -> Grouped:
    quantities = dict.fromkeys(quantity for own in values.values() for quantity in own)
    return {
        quantity: subject_means(
            (trials[k].group, trials[k].subject, own[quantity])
            for k, own in values.items()
            if quantity in own
        )
        for quantity in quantities
    }
