"""Means and differences with the subject as the unit: a subject's trials in a group count once, as
their mean.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from ...core.arrays import Array

CONFIDENCE = 0.95
# Sampling and integration move a figure by up to this share of itself. They move every trial alike,
# so a t test would find even that significant.
_RESOLUTION = 1e-3
#: By subject, a figure or a curve.
BySubject = Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class Estimate:
    """A mean with its confidence interval. What one subject cannot give is NaN."""

    subjects: int
    mean: Array
    sd: Array
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class Difference:
    """The second group less the first. `unused` are the subjects that the test could not take."""

    test: str
    subjects: int
    mean: float
    low: float
    high: float
    p: float
    unused: tuple[str, ...]


def subject_means(values: Iterable[tuple[str, str, Array | float]]) -> dict[str, BySubject]:
    """By group, from each trial's group, subject and value."""
    gathered: dict[str, dict[str, list[Array | float]]] = defaultdict(lambda: defaultdict(list))
    for group, subject, value in values:
        gathered[group][subject].append(value)
    return {
        group: {name: np.mean(np.array(x), axis=0) for name, x in own.items()}
        for group, own in gathered.items()
    }


def estimate(by_subject: BySubject) -> Estimate:
    values = np.array(list(by_subject.values()))
    count = len(values)
    mean = values.mean(axis=0)
    sd = values.std(axis=0, ddof=1) if count > 1 else np.nan * mean
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, count - 1) * sd / np.sqrt(count)
    return Estimate(count, mean, sd, mean - margin, mean + margin)


def within_subjects(first: BySubject, second: BySubject) -> BySubject:
    return {subject: second[subject] - first[subject] for subject in first if subject in second}


def is_testable(first: BySubject, second: BySubject, look_alikes: Iterable[Sequence[str]]) -> bool:
    """Not if it is unclear who is who, nor if a paired test would drop most subjects: the rest may
    be unlike them.
    """
    everyone = {*first, *second}
    both = set(first) & set(second)
    is_unclear = any(len(everyone.intersection(labels)) > 1 for labels in look_alikes)
    return not is_unclear and not 1 < len(both) < len(everyone) / 2


def difference(
    first: BySubject,
    second: BySubject,
    look_alikes: Iterable[Sequence[str]] = (),
    least: float = 0.0,
) -> Difference:
    """Paired where at least two subjects are in both groups, and otherwise Welch's, on those who
    are in one only.

    With too few subjects for either, it is the difference of the groups' means, and the test is
    "none". Where the groups are not `is_testable` there is no difference at all, and the test is
    "not run". A difference under `least` is only rounding.
    """
    both = list(within_subjects(first, second))
    alone = [[subject for subject in own if subject not in both] for own in (first, second)]
    if not is_testable(first, second, look_alikes):
        return Difference(
            "not run", len(both), np.nan, np.nan, np.nan, np.nan, (*alone[0], *alone[1])
        )
    if len(both) > 1:
        test = "paired"
        used = [both, both]
    elif min(map(len, alone)) > 1:
        test = "Welch"
        used = alone
    else:
        test = "none"
        used = [list(first), list(second)]
    before = np.array([first[x] for x in used[0]])
    after = np.array([second[x] for x in used[1]])
    subjects = {*used[0], *used[1]}
    unused = tuple(subject for subject in {**first, **second} if subject not in subjects)
    untested = Difference(
        test, len(subjects), float(after.mean() - before.mean()), np.nan, np.nan, np.nan, unused
    )
    spread = np.ptp(after - before) if test == "paired" else np.ptp(after) + np.ptp(before)
    size = np.abs(np.r_[before, after]).max()
    # With no spread beyond rounding, a t statistic is a ratio of rounding errors.
    is_rounding = spread <= 1e-10 * size or spread + abs(untested.mean) <= max(
        _RESOLUTION * size, least
    )
    if test == "none" or is_rounding:
        return untested
    result = (
        stats.ttest_rel(after, before)
        if test == "paired"
        else stats.ttest_ind(after, before, equal_var=False)
    )
    low, high = result.confidence_interval(CONFIDENCE)
    return replace(untested, low=float(low), high=float(high), p=float(result.pvalue))
