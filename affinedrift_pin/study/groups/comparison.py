"""Comparing a study's groups: from its trials' folders to means and differences."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from ...core.arrays import Array
from ...core.errors import FileError
from ...results.groups import TABLES, Contrast, Estimate, GroupComparison, Quantity, Trial
from ..batch.study_table import StudyIndex
from .quantities import branch_durations, curves_of, figures_of, phases_of, work_durations
from .statistics import BySubject, difference, estimate, is_testable, subject_means, within_subjects
from .trials import look_alikes, subject_heading, trials_of, unlike_settings

__all__ = ["TABLES", "compared_groups"]

# With more groups than this, each is compared with the first alone.
_MOST_GROUPS_FOR_ALL_PAIRS = 6
# Of a figure that should be zero, integration leaves this share of the largest one in its unit.
_AS_ZERO = 1e-4

#: Each trial's curves, or its figures.
_ByTrial = Mapping[Trial, Mapping[Quantity, Array | float]]
#: The subjects' means, by quantity and then by group.
_Grouped = dict[Quantity, dict[str, BySubject]]


def compared_groups(index: StudyIndex, study: Path, group_by: str) -> GroupComparison:
    """Compare the trials in the folder `study` by the manifest's column `group_by`."""
    trials = trials_of(index, study, group_by)
    trials, events, trial_curves = _read_curves(trials)
    used = {trial: trial.summary for trial in trial_curves if trial.summary}
    curves = _grouped(trial_curves)
    figures = _grouped({trial: figures_of(summary) for trial, summary in used.items()})

    # The order is that of all the trials, so that leaving one out does not turn a difference round.
    used_groups = {trial.group for trial in used}
    groups = list(dict.fromkeys(trial.group for trial in trials if trial.group in used_groups))
    pairs = list(combinations(groups, 2))
    if len(groups) > _MOST_GROUPS_FOR_ALL_PAIRS:
        pairs = [(groups[0], other) for other in groups[1:]]

    # Without a column of subjects the labels are the trials' names, which do not say who is who.
    heading = subject_heading(index)
    alike = look_alikes(trial.subject for trial in used) if heading else []
    return GroupComparison(
        group_by=group_by,
        subject_heading=heading,
        trials=trials,
        groups=groups,
        events=events,
        curves=_estimates(curves),
        figures=_estimates(figures),
        contrasts=[_contrast(first, second, curves, figures, alike) for first, second in pairs],
        look_alikes=alike,
        unlike_settings=unlike_settings(used),
        branch_durations=branch_durations(used.values()),
        work_durations=work_durations(used.values()),
    )


def _read_curves(trials: list[Trial]) -> tuple[list[Trial], dict[str, float], _ByTrial]:
    """Read the usable trials' curves on one normalised clock.

    Returns:
        The trials, in which any whose curves cannot be read are now left out; where the events lie
        on that clock; and the curves of every trial that is still used.
    """
    usable = {trial: trial.summary for trial in trials if trial.summary and not trial.left_out}
    if not usable:
        return trials, {}, {}
    phases = phases_of(list(usable.values()))
    curves = {}
    reasons = {}
    for number, (trial, summary) in enumerate(usable.items()):
        if not len(phases.times[number]):
            reasons[trial] = f"It does not run from {' to '.join(phases.events)}, as the others do."
            continue
        try:
            curves[trial] = curves_of(trial.folder, summary, phases.instants(number))
        except FileError as error:
            reasons[trial] = str(error)
    trials = [
        replace(trial, left_out=reasons[trial]) if trial in reasons else trial for trial in trials
    ]
    return trials, phases.events, curves


def _grouped(by_trial: _ByTrial) -> _Grouped:
    by_quantity: dict[Quantity, dict[Trial, Array | float]] = defaultdict(dict)
    for trial, values in by_trial.items():
        for quantity, value in values.items():
            by_quantity[quantity][trial] = value
    return {quantity: subject_means(values) for quantity, values in by_quantity.items()}


def _estimates(grouped: _Grouped) -> dict[Quantity, dict[str, Estimate]]:
    return {
        quantity: {group: estimate(subjects) for group, subjects in by_group.items()}
        for quantity, by_group in grouped.items()
    }


def _contrast(
    first: str, second: str, curves: _Grouped, figures: _Grouped, alike: list[list[str]]
) -> Contrast:
    """Return the second group less the first, for each quantity that both have."""
    largest = _largest_by_unit(figures)
    differences = {}
    for quantity, by_group in figures.items():
        if first in by_group and second in by_group:
            least = _AS_ZERO * largest[quantity.unit]
            differences[quantity] = difference(by_group[first], by_group[second], alike, least)
    paired_curves = {}
    for quantity, by_group in curves.items():
        before = by_group.get(first, {})
        after = by_group.get(second, {})
        changes = within_subjects(before, after)
        if changes and is_testable(before, after, alike):
            paired_curves[quantity] = estimate(changes)
    return Contrast(first, second, differences, paired_curves)


def _largest_by_unit(figures: _Grouped) -> dict[str, float]:
    """Return the size of the largest figure in each unit, over every group and subject."""
    largest: dict[str, float] = defaultdict(float)
    for quantity, by_group in figures.items():
        for subjects in by_group.values():
            size = max(abs(float(value)) for value in subjects.values())
            largest[quantity.unit] = max(largest[quantity.unit], size)
    return largest
