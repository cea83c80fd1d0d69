"""Means and differences with the subject as the unit.

A subject's trials in a group count once, as their mean.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from ...core.arrays import Array
from ...results.groups import CONFIDENCE, Difference, Estimate, Trial, TTest

# Sampling and integration move a figure by up to this share of itself. They move every trial alike,
# so a t test would find even that significant.
_RESOLUTION = 1e-3
# With no spread beyond this share of the figures, a t statistic is a ratio of rounding errors.
_LEAST_SPREAD = 1e-10
#: By subject, a figure or a curve.
BySubject = Mapping[str, Array]


def subject_means(by_trial: Mapping[Trial, Array | float]) -> dict[str, BySubject]:
    """Return, by group, the mean of each subject's trials."""
    gathered: dict[str, dict[str, list[Array | float]]] = defaultdict(lambda: defaultdict(list))
    for trial, value in by_trial.items():
        gathered[trial.group][trial.subject].append(value)
    return {
        group: {subject: np.array(values).mean(axis=0) for subject, values in subjects.items()}
        for group, subjects in gathered.items()
    }


def estimate(by_subject: BySubject) -> Estimate:
    """Return the mean over subjects, with its confidence interval from Student's t."""
    values = np.array(list(by_subject.values()))
    count = len(values)
    mean = values.mean(axis=0)
    sd = values.std(axis=0, ddof=1) if count > 1 else np.nan * mean
    critical_t = stats.t.ppf((1 + CONFIDENCE) / 2, count - 1)
    margin = critical_t * sd / np.sqrt(count)
    return Estimate(count, mean, sd, mean - margin, mean + margin)


def within_subjects(first: BySubject, second: BySubject) -> BySubject:
    """Return the second less the first, for each subject who is in both."""
    return {subject: second[subject] - first[subject] for subject in first if subject in second}


def is_testable(first: BySubject, second: BySubject, look_alikes: Iterable[Sequence[str]]) -> bool:
    """Return whether two groups may be compared.

    They may not if it is unclear who is who. Nor may they if a paired test would drop most
    subjects, since the rest may be unlike those.
    """
    everyone = first.keys() | second.keys()
    in_both = first.keys() & second.keys()
    is_unclear = any(len(everyone.intersection(labels)) > 1 for labels in look_alikes)
    drops_most = 1 < len(in_both) < len(everyone) / 2
    return not is_unclear and not drops_most


def difference(
    first: BySubject,
    second: BySubject,
    look_alikes: Iterable[Sequence[str]] = (),
    least: float = 0.0,
) -> Difference:
    """Return a figure in the second group less the same in the first, with a t test.

    The test is paired where at least two subjects are in both groups. Otherwise it is Welch's, on
    those who are in one only. With too few subjects for either, the test is "none", and the
    difference is that of the groups' means. Where the groups are not `is_testable`, the test is
    "not run", and there is no difference at all.

    Args:
        first, second: Each subject's figure.
        look_alikes: The sets of labels that may be one person's.
        least: A difference under this is only rounding, and gets no interval and no p.
    """
    in_both = [subject for subject in first if subject in second]
    first_only = [subject for subject in first if subject not in second]
    second_only = [subject for subject in second if subject not in first]
    if not is_testable(first, second, look_alikes):
        return Difference("not run", len(in_both), np.nan, unused=(*first_only, *second_only))

    test: TTest
    if len(in_both) > 1:
        test = "paired"
        used = in_both
        unused = first_only + second_only
    elif len(first_only) > 1 and len(second_only) > 1:
        test = "Welch"
        used = first_only + second_only
        unused = in_both
    else:
        mean = float(estimate(second).mean - estimate(first).mean)
        return Difference("none", len(first) + len(second_only), mean)
    before = np.array([first[subject] for subject in used if subject in first])
    after = np.array([second[subject] for subject in used if subject in second])
    mean = float(after.mean() - before.mean())
    untested = Difference(test, len(used), mean, unused=tuple(unused))

    spread = np.ptp(after - before) if test == "paired" else np.ptp(after) + np.ptp(before)
    size = np.abs(np.r_[before, after]).max()
    resolution = max(_RESOLUTION * size, least)
    if spread <= _LEAST_SPREAD * size or spread + abs(mean) <= resolution:
        return untested
    if test == "paired":
        result = stats.ttest_rel(after, before)
    else:
        result = stats.ttest_ind(after, before, equal_var=False)
    low, high = result.confidence_interval(CONFIDENCE)
    return replace(untested, low=float(low), high=float(high), p=float(result.pvalue))
