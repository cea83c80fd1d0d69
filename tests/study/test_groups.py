"""Studies by group, on reaches whose speeds and torques are known in closed form."""

import json
import shutil
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import affinedrift_pin as ad
from affinedrift_pin.report.study_page import study_notices
from affinedrift_pin.results.folder import Folder
from affinedrift_pin.results.summary import MotionSummary, Summary
from affinedrift_pin.study.batch.study_table import read_study
from affinedrift_pin.study.groups.comparison import compared_groups
from affinedrift_pin.study.groups.quantities import phases_of
from affinedrift_pin.study.groups.statistics import difference
from affinedrift_pin.study.groups.trials import look_alikes
from tests.studies import RATES, SUBJECTS, turning_study

pytestmark = pytest.mark.filterwarnings("ignore:These trials")
QUICK = {"branches": 0, "skip": ("sensitivity", "origins", "authority"), "executor": 1}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    return ad.batch(
        "pendulum",
        [],
        folder / "out",
        manifest=turning_study(folder),
        group_by="condition",
        **QUICK,
    )


def table(study, stem, kind):
    return pd.read_csv(study.path / f"{stem}.csv").query("kind == @kind")


def peak_speeds(study):
    """By condition: each subject's mean."""
    length = (
        ad.open_results(study.path / "s1_slow_0")["paths"].speed.iloc[-1] / RATES["s1", "slow"][0]
    )

    return {
        x: length * np.array([np.mean(RATES[name, x]) for name in SUBJECTS])
        for x in ("slow", "fast")
    }


def test_the_subject_is_the_unit(study):
    found = table(study, "groups", "headline").query("unit == 'm/s'").set_index("group")
    for group, speeds in peak_speeds(study).items():
        interval = stats.ttest_1samp(speeds, 0).confidence_interval()
        expected = [3, speeds.mean(), speeds.std(ddof=1), *interval]
        assert_allclose(
            found.loc[group, ["subjects", "mean", "sd", "low", "high"]].astype(float),
            expected,
            rtol=1e-6,
        )


def test_differences_are_paired_within_subjects(study):
    speeds, found = (
        peak_speeds(study),
        table(study, "differences", "headline").query("unit == 'm/s'").iloc[0],
    )
    changes = speeds["fast"] - speeds["slow"]
    # Student's t with two degrees of freedom, from a table
    margin = 4.302653 * changes.std(ddof=1) / np.sqrt(3)
    assert (found["first"], found.second, found.test, found.subjects) == (
        "slow",
        "fast",
        "paired",
        3,
    )
    assert_allclose(
        [found["mean"], found.low, found.high],
        changes.mean() + margin * np.array([0, -1, 1]),
        rtol=1e-5,
    )


def test_curves_of_different_durations_share_one_clock(study):
    curves = table(study, "curves", "speed")
    for group, speeds in peak_speeds(study).items():
        own = curves[curves.group == group]
        assert own.percent.tolist() == list(range(101))
        assert_allclose(own["mean"], speeds.mean() * own.percent / 100, atol=1e-6)
        assert_allclose(own.sd, speeds.std(ddof=1) * own.percent / 100, atol=1e-6)
    rates = table(study, "curves", "speed_rate").pivot(
        index=["group", "percent"], columns="name", values="mean"
    )
    assert_allclose(rates.drift + rates.inputs, rates.total, atol=1e-8)
    assert rates.drift.abs().max() > 1


def test_a_later_batch_keeps_the_comparison_up_to_date(tmp_path):
    manifest = turning_study(tmp_path)
    lines = manifest.read_text().splitlines()
    for rows, options, subjects in (
        (lines[1:4], {"group_by": "Condition"}, 1),
        (lines[1:6], {}, 2),
    ):
        manifest.write_text("\n".join([lines[0], *rows]))
        study = ad.batch("pendulum", [], tmp_path / "out", manifest=manifest, **options, **QUICK)
        assert table(study, "groups", "headline").subjects.max() == subjects


def test_an_unknown_column_is_refused_before_any_work(tmp_path, command):
    code, _, error = command(
        "batch",
        "pendulum",
        "--manifest",
        turning_study(tmp_path),
        "--group-by",
        "conditon",
        "--out",
        tmp_path / "out",
    )
    assert (code, "manifest.csv" in error, "condition" in error.lower()) == (2, True, True)
    assert not (tmp_path / "out").exists()


def test_without_subjects_the_page_says_so_and_an_option_can_be_the_group(tmp_path):
    turning_study(tmp_path)
    (tmp_path / "m.csv").write_text(
        "motion,allocation\ns1_slow_0.csv,min-norm\ns1_fast_0.csv,strength\n"
    )
    with pytest.warns(ad.AffineDriftWarning, match="no 'subject' column"):
        study = ad.batch(
            "pendulum",
            [],
            tmp_path / "out",
            manifest=tmp_path / "m.csv",
            group_by="allocation",
            **QUICK,
        )
    assert set(table(study, "groups", "headline").group) == {"min-norm", "strength"}


def test_other_subjects_in_each_group_get_welch_s_test():
    first, second = {"a": 1.0, "b": 2.0, "c": 4.0, "x": 100.0}, {"d": 5.0, "e": 9.0, "x": 0.0}
    found = difference(first, second)
    assert (found.test, found.unused, found.mean) == ("Welch", ("x",), pytest.approx(7 - 7 / 3))
    variances = np.array([7 / 3 / 3, 8 / 2])
    freedom = variances.sum() ** 2 / (variances**2 / [2, 1]).sum()
    assert found.p == pytest.approx(2 * stats.t.sf(found.mean / np.sqrt(variances.sum()), freedom))


def summary(events=None, strikes=None):
    motion = MotionSummary(samples=2, start=0, end=9)
    return Summary.model_construct(
        events=events or {}, motion=motion, ground={"strikes": strikes or {}}
    )


def test_events_fall_on_the_same_per_cent_in_every_trial():
    swings = [{"address": 0, "top": 0.8, "impact": 1}, {"address": 1, "top": 2.4, "impact": 3}, {}]
    phases = phases_of([summary(events) for events in swings])
    assert phases.events == {"address": 0, "top": 75, "impact": 100}
    assert_allclose(phases.instants(1)[0, [0, 75, 100]], [1, 2.4, 3])
    assert len(phases.times[2]) == 0
    late_start = summary({"top": 0.1, "impact": 0.4})
    assert list(phases_of([summary(swings[0]), late_start]).events) == ["top", "impact"]


def test_a_walk_is_cut_into_strides():
    phases = phases_of([summary(strikes={"left": [0.5], "right": [1, 2, 3.2]})])
    assert_allclose(phases.instants(0)[:, [0, 50, 100]], [[1, 1.5, 2], [2, 2.6, 3.2]])


def test_a_paired_test_that_would_drop_most_subjects_is_not_run():
    before = {f"s{k}": float(k) for k in range(8)}
    few = difference(before, {"s0": -0.7, "s1": 0.2})
    assert (few.test, np.isnan([few.mean, few.p]).all(), len(few.unused)) == ("not run", True, 6)
    assert difference(before, {f"s{k}": k + 1 / (1 + k) for k in range(4)}).test == "paired"


def test_labels_that_look_like_one_person_stop_the_test():
    alike = look_alikes(["s3", "S-03", "subject 3", "p3", "c3", "s30", "1-1", "11", "Zoë", "zoe"])
    assert alike == [["s3", "S-03", "subject 3"], ["Zoë", "zoe"]]
    first, second = {"s1": 1.0, "s2": 2.0}, {"s01": 3.0, "s02": 5.0}
    assert difference(first, second, look_alikes([*first, *second])).test == "not run"


def test_too_few_subjects_get_no_test():
    found = difference({"a": 1.0, "b": 3.0}, {"a": 5.0, "c": 7.0})
    assert (found.test, found.subjects, found.mean, found.unused) == ("none", 3, 4, ())
    assert np.isnan(found.p)


def test_trials_that_are_unlike_or_gone_are_named(tmp_path):
    lines = turning_study(tmp_path).read_text().splitlines()

    def run(rows, name="first.csv", **options):
        manifest = tmp_path / name
        manifest.write_text(
            "\n".join([lines[0] + ",lowpass", *(f"{row},{9 + k}" for k, row in enumerate(rows))])
        )
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            ad.batch(
                "pendulum",
                [],
                tmp_path / "out",
                manifest=manifest,
                group_by="condition",
                **QUICK,
                **options,
            )
        return {
            x.message.code: x.message.fields for x in caught if x.category is ad.AffineDriftWarning
        }

    assert run(lines[1:3]) == {}
    shutil.rmtree(tmp_path / "out/s1_slow_1")
    assert run(lines[3:4], "second.csv", gravity=(0, 0, -1)) == {
        "trials_removed": {"trials": ["s1_slow_1"]},
        "unlike_trials": {"options": ["gravity"]},
    }


def test_two_frames_speeds_are_not_averaged(tmp_path):
    turning_study(tmp_path)
    (tmp_path / "m.csv").write_text(
        "motion,subject,frame\ns1_slow_0.csv,a,tip\ns2_slow_0.csv,a,end\n"
    )
    ad.load("pendulum", frame=[{"name": "end", "parent": "tip", "xyz": [0, 0, -1]}]).save(
        tmp_path / "long.toml"
    )
    options = QUICK | {"branches": 1, "manifest": tmp_path / "m.csv", "group_by": "subject"}
    names = table(
        ad.batch(tmp_path / "long.toml", [], tmp_path / "out", **options), "groups", "headline"
    ).name
    assert {"speed of the tip with no torque", "speed of the end with no torque"} <= set(names)


def test_a_trial_with_any_severe_warning_is_left_out(study, tmp_path):
    copy = shutil.copytree(study.path, tmp_path / "copy")
    for name, code in (("s2_fast_0", "poor_fit"), ("s3_fast_0", "cutoff_sensitive")):
        stored = json.loads((copy / name / "summary.json").read_text())
        stored["notices"] = [{"code": code, "message": "Bad.", "severity": "severe"}]
        (copy / name / "summary.json").write_text(json.dumps(stored))
    found = compared_groups(read_study(Folder(copy, "study.json")), copy, "condition")
    assert {trial.subject for trial in found.used if trial.group == "fast"} == {"s1"}
    assert next(iter(found.figures.values()))["fast"].subjects == 1
    assert {x.code: x.fields["trials"] for x in study_notices(found)} == {
        "trials_left_out": ["s2_fast_0", "s3_fast_0", "lost", "stray"],
    }
