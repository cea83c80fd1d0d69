"""The sentences, tables and plots of study.html, from a study's comparison of groups."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import quote

import numpy as np

from ..core.arrays import Array
from ..core.errors import FileError, listed
from ..core.notices import Notice, notice
from ..core.version import __version__
from ..results.groups import (
    CONFIDENCE,
    PERCENT,
    Contrast,
    Difference,
    Estimate,
    GroupComparison,
    Quantity,
    Trial,
)
from .cautions import placed
from .numbers import figure, number, unit_text, with_unit
from .plots.colours import numbered_style
from .plots.panels import panel_data
from .presentation import Panel, Plot, Series, Table
from .results import REPORT
from .view import StudyView, read_view
from .wording import Wording

_CURVE_TITLES = {
    "speed": "Speed",
    "speed_rate": "Rate of change of speed, from the drift and from the inputs",
    "ground": "Ground force",
    "input": "Inputs",
    "position": "Joint positions",
}
_LEAST_P = 0.001  # as journals ask
_TEST_NOTES = {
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
    "not run": (
        "No test was run, since most subjects are in only one of the groups, or it is unclear who "
        "is who."
    ),
}


def study_view(comparison: GroupComparison, name: str) -> StudyView:
    """Return everything that the page of the study called `name` shows."""
    panels = []
    methods = []
    if comparison.used:
        wording = Wording(_plain_words(comparison.used[0]))
        for place, contrast in enumerate(comparison.contrasts, 1):
            panels.append(_difference_panel(contrast, place, wording))
        panels.append(_figures_panel(comparison, wording))
        panels += _curve_panels(comparison, wording)
        panels.append(_paired_panel(comparison, wording))
        methods.append(_methods(comparison))
    panels.append(_trials_panel(comparison.trials, comparison.group_by))
    styles = {group: numbered_style(k) for k, group in enumerate(comparison.groups)}
    encoded, axes = panel_data(panels, styles)
    return StudyView(
        title=f"{name}, by {comparison.group_by}",
        subtitle=_subtitle(comparison),
        answers=[panel.key for panel in panels if panel.answer],
        cautions=placed(list(study_notices(comparison)), encoded),
        methods=methods,
        events=comparison.events,
        panels=encoded,
        axes=axes,
    )


def ungrouped_view(trials: Sequence[Trial], name: str) -> StudyView:
    """Return the page of a study that is not grouped, which only lists its trials."""
    panels, axes = panel_data([_trials_panel(trials, "")], {})
    return StudyView(
        title=name,
        subtitle="To compare groups of these trials, run the batch with --group-by.",
        answers=[],
        cautions=[],
        methods=[],
        events={},
        panels=panels,
        axes=axes,
    )


def study_notices(comparison: GroupComparison) -> Iterator[Notice]:
    """Yield what a reader has to know before trusting the means and the tests."""
    if comparison.subject_heading is None:
        message = (
            "The manifest has no 'subject' column, so each trial counts as a subject of its own. "
            "If anyone has several trials, the intervals are too narrow: add that column."
        )
        yield notice("no_subjects", message, severe=True)
    unlike = comparison.unlike_settings
    if unlike:
        message = (
            "The trials were not all analysed alike, so the means may mix different quantities. "
            f"They differ in: {listed(unlike)}. Run them all again in one batch."
        )
        yield notice("unlike_trials", message, severe=True, options=unlike)
    left_out = [trial.folder.name for trial in comparison.trials if trial.left_out]
    if left_out:
        message = (
            f"These trials are left out of every mean: {listed(left_out)}. The study's list of "
            "trials says why."
        )
        yield notice("trials_left_out", message, trials=left_out)
    failed = [trial.folder.name for trial in comparison.used if trial.failure]
    if failed:
        message = (
            "The last run of these trials failed, so the means hold their earlier results: "
            f"{listed(failed)}."
        )
        yield notice("earlier_results", message, trials=failed)
    if not comparison.used:
        message = "No trial can be used. Any tables of groups are from an earlier batch."
        yield notice("no_trials", message, severe=True)
    yield from _pairing_notices(comparison)


def _pairing_notices(comparison: GroupComparison) -> Iterator[Notice]:
    """Warn of labels that look alike or, if there are none, of subjects whom a test leaves out."""
    if comparison.look_alikes:
        alike = [" and ".join(labels) for labels in comparison.look_alikes]
        message = (
            f"These subjects' labels look like one person's: {listed(alike)}. They count as "
            "different people, and no test that holds them is run. Give each person one label, "
            "or make different people's plainly unlike."
        )
        yield notice("alike_subjects", message, severe=True, subjects=alike)
        return
    for contrast in comparison.contrasts:
        partial = [difference for difference in contrast.figures.values() if difference.unused]
        if not partial:
            continue
        if all(difference.test == "not run" for difference in partial):
            outcome = "is not run, since a paired test would leave out most subjects"
        else:
            outcome = "leaves out"
        unused = _unused_subjects(partial)
        test = f"The test of {contrast.second} against {contrast.first}"
        yield notice("subjects_left_out", f"{test} {outcome}: {listed(unused)}.", subjects=unused)


def _unused_subjects(differences: Iterable[Difference]) -> list[str]:
    subjects = (subject for difference in differences for subject in difference.unused)
    return list(dict.fromkeys(subjects))


def _plain_words(trial: Trial) -> Mapping[str, str]:
    """Return the plain words for the model's names that a trial's own page uses, if it has one."""
    try:
        return read_view(trial.folder).words
    except FileError:
        return {}


def _subtitle(comparison: GroupComparison) -> str:
    used = comparison.used
    subjects = {trial.subject for trial in used}
    simulated = [trial for trial in used if trial.summary and trial.summary.motion.simulated]
    subtitle = (
        f"{len(used)} of {len(comparison.trials)} trials, from {len(subjects)} subjects, in "
        f"{len(comparison.groups)} groups."
    )
    if simulated:
        subtitle += f" {len(simulated)} of those trials are simulated."
    return subtitle


def _methods(comparison: GroupComparison) -> str:
    """Return a paragraph for a paper's methods section."""
    used = len(comparison.used)
    left_out = len(comparison.trials) - used
    events = ", ".join(f"{name} at {percent:g}%" for name, percent in comparison.events.items())
    return (
        f"{used} trials were analysed with affinedrift_pin {__version__} and grouped "
        f"by {comparison.group_by}; {left_out} more were left out. Curves "
        f"were normalised in time, linearly between events ({events}). Each subject's trials in a "
        "group were averaged first, so the subject is the unit. Groups are given as the mean and "
        f"standard deviation over subjects, with {CONFIDENCE:.0%} confidence intervals from "
        "Student's t distribution. They were compared by a paired t test where subjects were in "
        "both, and otherwise by Welch's t test (SciPy). No correction was made for multiple "
        "comparisons."
    )


def _label(quantity: Quantity, wording: Wording) -> str:
    return f"{wording.name(quantity.name)} ({unit_text(quantity.unit)})"


def _with_interval(result: Estimate | Difference, unit: str) -> str:
    """Return a mean, followed by its confidence interval if it has one."""
    mean, low, high = (
        number(float(value), unit) for value in (result.mean, result.low, result.high)
    )
    return f"{mean} ({low} to {high})" if np.isfinite(result.low) else mean


def _figures_panel(comparison: GroupComparison, wording: Wording) -> Panel:
    """Return the table of each group's headline figures."""
    rows = []
    for quantity, by_group in comparison.figures.items():
        if quantity.kind != "headline":
            continue
        row = [_label(quantity, wording)]
        for group in comparison.groups:
            own = by_group.get(group)
            row.append(f"{_with_interval(own, quantity.unit)}, n = {own.subjects}" if own else "")
        rows.append(row)
    table = Table(["Figure", *comparison.groups], rows)
    return Panel("figures", "Each group's figures", _figures_note(comparison), [], table=table)


def _figures_note(comparison: GroupComparison) -> str:
    """Return how to read the headline figures, which to doubt, and what time they cover."""
    sentences = [
        f"The mean over n subjects, with its {CONFIDENCE:.0%} confidence interval.",
        "The table named groups also has each source's work and share of the energy.",
    ]
    cautions: dict[str, str] = {}
    for trial in comparison.used:
        headlines = trial.summary.headlines if trial.summary else []
        cautions |= {line.label: line.caution for line in headlines if line.caution}
    sentences += [f"Doubt the {label}. {caution}" for label, caution in cautions.items()]
    # Figures that cover unlike spans of time are hard to compare.
    if comparison.branch_durations:
        sentences.append(f"The branches run for {_range(comparison.branch_durations)} s.")
    if comparison.work_durations:
        sentences.append(f"The work is summed over {_range(comparison.work_durations)} s.")
    return " ".join(sentences)


def _range(values: Sequence[float]) -> str:
    least = f"{min(values):.3g}"
    greatest = f"{max(values):.3g}"
    return least if least == greatest else f"{least} to {greatest}"


def _difference_panel(contrast: Contrast, place: int, wording: Wording) -> Panel:
    """Say whether two groups differ in each headline figure, and tabulate the tests."""
    shown = {
        quantity: difference
        for quantity, difference in contrast.figures.items()
        if quantity.kind == "headline"
    }
    rows = []
    for quantity, difference in shown.items():
        mean = _with_interval(difference, quantity.unit) if np.isfinite(difference.mean) else ""
        subjects = str(difference.subjects)
        rows.append([_label(quantity, wording), mean, difference.test, subjects, _p(difference.p)])
    headings = ["Figure", f"Difference ({CONFIDENCE:.0%} interval)", "Test", "n", "p"]
    sentences = [_verdict(*item, contrast, wording) for item in shown.items()]
    return Panel(
        f"difference-{place}",
        f"Does {contrast.second} differ from {contrast.first}?",
        _tests_note(list(shown.values())),
        [],
        answer="\n".join(sentences),
        table=Table(headings, rows, _title(contrast)),
    )


def _p(p: float) -> str:
    if not np.isfinite(p):
        return ""
    return f"{p:.2g}" if p >= _LEAST_P else f"< {_LEAST_P:g}"


def _verdict(quantity: Quantity, found: Difference, contrast: Contrast, wording: Wording) -> str:
    """Say in a sentence how one figure differs, with its interval."""
    name = wording.name(quantity.name)
    subject = name[0].upper() + name[1:]
    if name.startswith("of "):
        subject = f"The share {name.replace(' is ', ' that is ', 1)}"
    unit = quantity.unit
    if not np.isfinite(found.mean):
        return f"{subject}: not compared, since no test could be run."
    change = f"{figure(abs(found.mean), unit)} {'lower' if found.mean < 0 else 'higher'}"
    change += f" in {contrast.second}"
    if not np.isfinite(found.low):
        if found.test in ("paired", "Welch"):
            return f"{subject}: {change}, alike in every subject."
        return f"{subject}: {change}, with too few subjects for an interval."
    ends = [number(end, unit, signed=True) for end in (found.low, found.high)]
    interval = f"{CONFIDENCE:.0%} interval {with_unit(' to '.join(ends), unit_text(unit))}"
    if found.low <= 0 <= found.high or not np.isfinite(found.p):
        return f"{subject}: no clear difference ({change}; {interval})."
    return f"{subject}: {change} ({interval})."


def _title(contrast: Contrast) -> str:
    return f"{contrast.second} minus {contrast.first}"


def _tests_note(differences: Sequence[Difference]) -> str:
    """Return which tests were used, why a p is missing, and who was left out."""
    tests = dict.fromkeys(difference.test for difference in differences)
    sentences = [_TEST_NOTES[test] for test in tests]
    tested = [difference for difference in differences if difference.test in ("paired", "Welch")]
    if any(np.isnan(difference.p) for difference in tested):
        sentences.append(
            "There is no p where the figures, or their differences, agree to within rounding."
        )
    unused = [f"subject {subject}" for subject in _unused_subjects(differences)]
    if unused:
        sentences.append(f"The test could not take these subjects: {listed(unused)}.")
    return " ".join(sentences)


def _mean_line(name: str, curve: Estimate, low: Array, high: Array) -> Series:
    """Return a mean curve, with a band from `low` to `high` if it has several subjects."""
    band = (low, high) if curve.subjects > 1 else None
    return Series(f"{name} (n = {curve.subjects})", PERCENT, curve.mean, name, band=band)


def _curve_panels(comparison: GroupComparison, wording: Wording) -> list[Panel]:
    """Return a panel for each kind of curve, with a line for each group."""
    plots: dict[str, list[Plot]] = {kind: [] for kind in _CURVE_TITLES}
    for quantity, by_group in comparison.curves.items():
        lines = [
            _mean_line(group, curve, curve.mean - curve.sd, curve.mean + curve.sd)
            for group, curve in by_group.items()
        ]
        plots[quantity.kind].append(Plot(wording.name(quantity.name), quantity.unit, lines))
    note = "Each group's mean, with a band of one standard deviation between subjects."
    return [
        Panel(kind, title, note, plots[kind], x="percent") for kind, title in _CURVE_TITLES.items()
    ]


def _paired_panel(comparison: GroupComparison, wording: Wording) -> Panel:
    """Return the curves' differences within subjects, with a line for each pair of groups."""
    plots = []
    for quantity in comparison.curves:
        lines = []
        for contrast in comparison.contrasts:
            if quantity in contrast.curves:
                curve = contrast.curves[quantity]
                lines.append(_mean_line(_title(contrast), curve, curve.low, curve.high))
        label = f"{quantity.kind.replace('_', ' ')}: {wording.name(quantity.name)}"
        plots.append(Plot(label, quantity.unit, lines))
    note = (
        f"The mean of each subject's own difference. Its {CONFIDENCE:.0%} interval holds at each "
        "instant, and not for the curve as a whole."
    )
    return Panel("paired", "Differences within subjects", note, plots, x="percent")


def _trials_panel(every: Sequence[Trial], group_by: str) -> Panel:
    """Return the list of the trials, led by those that are left out or whose last run failed."""
    trials = sorted(every, key=lambda trial: (not trial.left_out, not trial.failure))
    rows = []
    links = []
    for trial in trials:
        name = trial.folder.name
        status = "left out" if trial.left_out else "used"
        why = trial.left_out
        if trial.failure and not trial.left_out:
            why = f"These are earlier results. Its last run failed: {trial.failure}"
        rows.append([name, *([trial.subject, trial.group] if group_by else []), status, why])
        links.append(f"{quote(name)}/{REPORT}" if trial.summary else "")
    labels = ["Subject", group_by] if group_by else []
    table = Table(["Trial", *labels, "Status", "Why"], rows, links=links)
    return Panel("trials", "The trials", "Each name links to that trial's report.", [], table=table)
