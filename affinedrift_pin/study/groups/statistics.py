"""Means and differences with the subject as the unit: a subject's trials in a group count once, as their mean."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import stats

from ..._arrays import Array

CONFIDENCE = 0.95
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
    return {group: {name: np.mean(np.array(x), axis=0) for name, x in own.items()} for group, own in gathered.items()}


def estimate(by_subject: BySubject) -> Estimate:
    values = np.array(list(by_subject.values()))
    count, mean = len(values), values.mean(axis=0)
    sd = values.std(axis=0, ddof=1) if count > 1 else np.nan * mean
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, count - 1) * sd / np.sqrt(count)
    return Estimate(count, mean, sd, mean - margin, mean + margin)


def within_subjects(first: BySubject, second: BySubject) -> BySubject:
    return {subject: second[subject] - first[subject] for subject in first if subject in second}


def difference(first: BySubject, second: BySubject) -> Difference:
    """Paired where at least two subjects are in both groups, and otherwise Welch's, on those who are in one only."""
    both = list(within_subjects(first, second))
    alone = [[subject for subject in own if subject not in both] for own in (first, second)]
    is_paired = len(both) > 1 or (bool(both) and not all(alone))
    before, after = (
        np.array([own[x] for x in (both if is_paired else names)])
        for own, names in zip((first, second), alone, strict=True)
    )
    mean, unused = float(after.mean() - before.mean()), tuple([*alone[0], *alone[1]] if is_paired else both)
    test, count = ("paired", len(both)) if is_paired else ("Welch", len(before) + len(after))
    spread = np.ptp(after - before) if is_paired else np.ptp(after) + np.ptp(before)
    # With no spread beyond rounding, a t statistic is a ratio of rounding errors.
    if min(len(before), len(after)) < 2 or spread <= 1e-10 * np.abs(np.r_[before, after]).max():
        return Difference(test, count, mean, np.nan, np.nan, np.nan, unused)
    result = stats.ttest_rel(after, before) if is_paired else stats.ttest_ind(after, before, equal_var=False)
    low, high = result.confidence_interval(CONFIDENCE)
    return Difference(test, count, mean, float(low), float(high), float(result.pvalue), unused)
