"""What study.html shows."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote

import numpy as np

from ...core.errors import FileError, listed
from ...core.notices import Notice, notice
from ...core.version import __version__
from ...report.plots.colours import numbered_style
from ...report.plots.panels import panel_data
from ...report.presentation import Headline, Panel, Plot, Series, Table
from ...report.results import REPORT
from ...report.view import StudyView, read_view
from ...report.wording import Wording
from .comparison import GroupComparison
from .quantities import PERCENT, Quantity
from .statistics import CONFIDENCE, BySubject, estimate
from .trials import Trial, unlike_settings

_CURVE_TITLES = {
    "speed": "Speed",
    "speed_rate": "Rate of change of speed, from the drift and from the inputs",
    "ground": "Ground force",
    "input": "Inputs",
    "position": "Joint positions",
}
_TESTS = {
    "paired": (
        "A paired test uses each subject's own difference. Its p is not corrected for multiple "
        "comparisons."
    ),
    "Welch": (
        "Welch's test compares different subjects. Its p is not corrected for multiple comparisons."
    ),
    "none": (
        "There are too few subjects for a test, which needs two who are in both groups, or two "
        "in each alone."
    ),
    "not run": "No test was run, since most subjects are in only one of the groups, or it is unclear who is who.",
}


def study_view(found: GroupComparison, name: str) -> StudyView:
    wording = Wording(_words(found.used))
    used = found.used
    panels = [
        _figures_panel(found, wording),
        *_difference_panels(found, wording),
        *_curve_panels(found, wording),
    ]
    styles = {group: numbered_style(k) for k, group in enumerate(found.groups)}
    drawn, axes = panel_data(
        [*panels, _trials_panel(found)] if used else [_trials_panel(found)], styles
    )
    simulated = sum(bool(trial.summary and trial.summary.motion.simulated) for trial in used)
    return StudyView(
        title=f"{name}, by {found.group_by}",
        subtitle=(
            f"{len(used)} of {len(found.trials)} trials, from {len({x.subject for x in used})} "
            f"subjects, in {len(found.groups)} groups."
        )
        + (f" {simulated} of those trials are simulated." if simulated else ""),
        notices=list(study_notices(found)),
        methods=[_methods(found)] if used else [],
        events=found.events,
        panels=drawn,
        axes=axes,
    )


def _words(trials: list[Trial]) -> Mapping[str, str]:
    with suppress(FileError, IndexError):
        return read_view(trials[0].folder).words
    return {}


def study_notices(found: GroupComparison) -> Iterator[Notice]:
    if found.subject_heading is None:
        message = (
            "The manifest has no 'subject' column, so each trial counts as a subject of its own. "
            "If anyone has several trials, the intervals are too narrow: add that column."
        )
        yield notice("no_subjects", message, severe=True)
    if unlike := unlike_settings(found.used):
        message = (
            "The trials were not all analysed alike, so the means may mix different quantities. "
            f"They differ in: {listed(unlike)}. Run them all again in one batch."
        )
        yield notice("unlike_trials", message, severe=True, options=unlike)
    if names := [trial.folder.name for trial in found.trials if trial.left_out]:
        message = (
            f"These trials are left out of every mean: {listed(names)}. The study's list of "
            "trials says why."
        )
        yield notice("trials_left_out", message, trials=names)
    if names := [trial.folder.name for trial in found.used if trial.failure]:
        message = (
            "The last run of these trials failed, so the means hold their earlier results: "
            f"{listed(names)}."
        )
        yield notice("earlier_results", message, trials=names)
    if not found.used:
        yield notice(
            "no_trials",
            "No trial can be used. Any tables of groups are from an earlier batch.",
            severe=True,
        )
    yield from _pairing_notices(found)


def _pairing_notices(found: GroupComparison) -> Iterator[Notice]:
    if alike := [" and ".join(labels) for labels in found.look_alikes]:
        message = (
            f"These subjects' labels look like one person's: {listed(alike)}. They count as "
            "different people, and no test that holds them is run. Give each person one label, "
            "or make different people's plainly unlike."
        )
        yield notice("alike_subjects", message, severe=True, subjects=alike)
        return
    for first, second in found.pairs:
        tests = [test for _, test in found.differences(first, second) if test.unused]
        if unused := list(dict.fromkeys(subject for test in tests for subject in test.unused)):
            is_run = any(test.test != "not run" for test in tests)
            outcome = (
                "leaves out"
                if is_run
                else "is not run, since a paired test would leave out most subjects"
            )
            message = f"The test of {second} against {first} {outcome}: {listed(unused)}."
            yield notice("subjects_left_out", message, subjects=unused)


def _methods(found: GroupComparison) -> str:
    places = ", ".join(f"{name} at {percent:g}%" for name, percent in found.events.items())
    return (
        f"{len(found.used)} trials were analysed with affinedrift_pin {__version__} and grouped "
        f"by {found.group_by}; {len(found.trials) - len(found.used)} more were left out. Curves "
        f"were normalised in time, linearly between events ({places}). Each subject's trials in a "
        "group were averaged first, so the subject is the unit. Groups are given as the mean and "
        f"standard deviation over subjects, with {CONFIDENCE:.0%} confidence intervals from "
        "Student's t distribution. They were compared by a paired t test where subjects were in "
        "both, and otherwise by Welch's t test (SciPy). No correction was made for multiple "
        "comparisons."
    )


def _label(quantity: Quantity, wording: Wording) -> str:
    start = {"work": "work of ", "share": "share of the energy from "}.get(quantity.kind, "")
    return f"{start}{wording.name(quantity.name)} ({quantity.unit})"


def _number(value: float) -> str:
    return Headline(float(value), "", "").figure


def _with_interval(mean: float, low: float, high: float) -> str:
    return _number(mean) + (f" ({_number(low)} to {_number(high)})" if np.isfinite(low) else "")


def _spans(trials: list[Trial]) -> dict[str, list[float]]:
    """How long (s) each trial's figures over time cover. Those of unlike spans are hard to compare."""
    stored = [trial.summary.stored() for trial in trials if trial.summary]
    branches = [branch for x in stored if (branch := x["results"].get("branch"))]
    return {
        "The branches run for": [x["time"] - x["start"] for x in branches],
        "The work is summed over": [
            x["energy"]["end"] - x["energy"]["start"] for x in stored if "energy" in x
        ],
    }


def _figures_panel(found: GroupComparison, wording: Wording) -> Panel:
    def cell(by_subject: BySubject | None) -> str:
        if not by_subject:
            return ""
        x = estimate(by_subject)
        return f"{_with_interval(float(x.mean), float(x.low), float(x.high))}, n = {x.subjects}"

    rows = [
        [_label(quantity, wording), *(cell(groups.get(group)) for group in found.groups)]
        for quantity, groups in found.figures.items()
        if quantity.kind == "headline"
    ]
    note = (
        f"The mean over n subjects, with its {CONFIDENCE:.0%} confidence interval. The table "
        "named groups also has each source's work and share of the energy."
    )
    lines = (
        line
        for trial in found.used
        if trial.summary
        for line in trial.summary.headlines
        if line.caution
    )
    for label, caution in {line.label: line.caution for line in lines}.items():
        note += f" Doubt the {label}. {caution}"
    for words, spans in _spans(found.used).items():
        if spans:
            note += (
                f" {words} "
                f"{' to '.join(dict.fromkeys(f'{x:.3g}' for x in (min(spans), max(spans))))} s."
            )
    return Panel(
        "figures", "The headline figures", note, [], table=Table(["Figure", *found.groups], rows)
    )


def _difference_panels(found: GroupComparison, wording: Wording) -> Iterator[Panel]:
    for k, (first, second) in enumerate(found.pairs):
        tests = [
            (quantity, x)
            for quantity, x in found.differences(first, second)
            if quantity.kind == "headline"
        ]
        rows = [
            [
                _label(quantity, wording),
                _with_interval(x.mean, x.low, x.high) if np.isfinite(x.mean) else "",
                x.test,
                str(x.subjects),
                f"{x.p:.2g}" if np.isfinite(x.p) else "",
            ]
            for quantity, x in tests
        ]
        note = " ".join(_TESTS[test] for test in dict.fromkeys(x.test for _, x in tests))
        if any(x.test in ("paired", "Welch") and np.isnan(x.p) for _, x in tests):
            note += (
                " There is no p where the figures, or their differences, agree to within rounding."
            )
        if unused := list(dict.fromkeys(subject for _, x in tests for subject in x.unused)):
            note += (
                " The test could not take these subjects: "
                f"{listed(f'subject {x}' for x in unused)}."
            )
        table = Table(["Figure", f"Difference ({CONFIDENCE:.0%} interval)", "Test", "n", "p"], rows)
        yield Panel(f"difference-{k + 1}", f"{second} minus {first}", note, [], table=table)


def _curve_panels(found: GroupComparison, wording: Wording) -> Iterator[Panel]:
    def lines(named: Iterable[tuple[str, BySubject]], is_interval: bool) -> Iterator[Series]:
        for name, x in ((name, estimate(own)) for name, own in named):
            band = (x.low, x.high) if is_interval else (x.mean - x.sd, x.mean + x.sd)
            yield Series(
                f"{name} (n = {x.subjects})",
                PERCENT,
                x.mean,
                name,
                band=band if x.subjects > 1 else None,
            )

    note = "Each group's mean, with a band of one standard deviation between subjects."
    for kind, title in _CURVE_TITLES.items():
        own = {
            quantity: groups for quantity, groups in found.curves.items() if quantity.kind == kind
        }
        plots = [
            Plot(wording.name(x.name), x.unit, list(lines(groups.items(), False)))
            for x, groups in own.items()
        ]
        yield Panel(kind, title, note, plots, x="percent")
    changes = [
        Plot(
            f"{x.kind.replace('_', ' ')}: {wording.name(x.name)}",
            x.unit,
            list(lines(found.paired_curves(x), True)),
        )
        for x in found.curves
    ]
    note = (
        f"The mean of each subject's own difference. Its {CONFIDENCE:.0%} interval holds at each "
        "instant, and not for the curve as a whole."
    )
    yield Panel("paired", "Differences within subjects", note, changes, x="percent")


def _trials_panel(found: GroupComparison) -> Panel:
    trials = sorted(found.trials, key=lambda trial: (not trial.left_out, not trial.failure))
    rows = [
        [
            x.folder.name,
            x.subject,
            x.group,
            "left out" if x.left_out else "used",
            x.left_out
            or (x.failure and f"These are earlier results. Its last run failed: {x.failure}"),
        ]
        for x in trials
    ]
    links = [f"{quote(x.folder.name)}/{REPORT}" if x.summary else "" for x in trials]
    table = Table(["Trial", "Subject", found.group_by, "Status", "Why"], rows, links=links)
    return Panel("trials", "The trials", "Each name links to that trial's report.", [], table=table)
