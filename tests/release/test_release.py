"""The two promises: stored files keep opening, and programs keep running.

`stored/` was written by release 0.1.0, and `stored/format_2` with the second formats of a view and
a study. `stored/format_3` is a study of release 0.3.0, from `format_3.csv`, a manifest whose labels
are named like options.
"""

import json
import shutil

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.captures import simulated_capture
from tests.release.surface import STORED, surface

EXPECTED = json.loads((STORED / "expected.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    """Simulated markers of the golfer whom the stored calibration was fitted to."""
    return simulated_capture(tmp_path_factory.mktemp("capture"), "gears", "driver")[0]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_plant_file_opens_whole(name):
    plant, expected = ad.load(STORED / name), EXPECTED[name]
    parts = ad.decompose(plant, **expected["state"])
    assert (list(plant.sources), list(plant.frames)) == (expected["sources"], expected["frames"])
    assert {group: list(members) for group, members in plant.groups.items()} == expected["groups"]
    assert plant.bounds.tolist() == expected["bounds"]
    assert_allclose(
        [parts.drift, parts.total], [expected["drift"], expected["total"]], rtol=1e-7, atol=1e-7
    )


def test_the_fitted_golfer_is_still_a_calibration(capture):
    earlier = ad.load(STORED / "fitted.toml")
    fit = ad.fit_swing(capture, calibration=STORED / "fitted.toml")
    assumed = fit.motion.record["capture"]["assumed"]
    assert (assumed["mass"], assumed["sex"], assumed["shaft"]) == (72, "female", "rigid")
    assert fit.body_rms < 0.005
    for ours, theirs in zip(fit.plant.model.inertias, earlier.model.inertias, strict=True):
        assert_allclose(ours.matrix(), theirs.matrix(), atol=1e-12)


def test_a_club_file_and_a_marker_set(capture, demo, tmp_path):
    demo[1].to_dataframe().iloc[:40, :28].to_csv(tmp_path / "address.csv", index=False)
    options = {"club": STORED / "club.toml", "shaft": "rigid", "branches": 0}
    results = ad.analyze("golfer", tmp_path / "address.csv", tmp_path / "out", **options)
    assert results.summary["plant"]["mass"] == pytest.approx(0.6028 * 80 + 0.26 + 0.072 + 0.048)
    fit = ad.fit_swing(
        capture, calibration=STORED / "fitted.toml", marker_set=STORED / "marker_set.toml"
    )
    assert (fit.motion.record["capture"]["marker_set"], len(fit.markers)) == ("Own", 23)


def test_a_results_folder_opens_and_compares_with_a_new_one(stored, command):
    old = ad.open_results(stored / "results")
    new = ad.analyze("arm_2r", stored / "reach.csv", stored / "new", branches=1, lowpass=10)
    assert set(old.tables) == {path.stem for path in old.path.glob("*.csv")}
    assert all(len(old[name]) for name in old.tables)
    for name in ("accelerations", "frame_tip", "power", "origins", "authority"):
        pd.testing.assert_frame_equal(old[name], new[name][list(old[name])], atol=1e-8)
    assert command("view", old.path, "--no-open")[0] == 0
    assert "reach.csv" in (old.path / "report.html").read_text()
    for number, pair in enumerate([(old, new), (new, old)]):
        ad.compare(*pair).save_plots(stored / f"plots{number}")
        drawn = (stored / f"plots{number}/speed_tip.svg").read_text()
        assert ("A: actual" in drawn, "B: actual" in drawn) == (True, True)


def test_a_study_resumes_from_its_manifest(stored):
    before = pd.read_csv(stored / "study/study.csv")
    assert ad.open_results(stored / "study/first").summary["filter"]["cutoff_hz"] == 8
    study = ad.batch(
        "arm_2r", [], stored / "study", manifest=stored / "manifest.csv", branches=0, executor=1
    )
    row = study.to_dataframe().iloc[-1]
    assert set(before) <= set(row.index)
    assert (row["subject"], row["branch.start"]) == ("s01", 0.05)
    assert row["peak_inputs.elbow"] == pytest.approx(before["peak_inputs.elbow"][0])


def test_a_validation_keeps_its_keys_and_may_be_replaced(stored, command):
    old = json.loads((stored / "validation.json").read_text())
    assert (
        command("validate", "pendulum", "--states", 1, "--out", stored / "validation.json")[0] == 0
    )
    new = json.loads((stored / "validation.json").read_text())
    assert (set(old) <= set(new), set(old["checks"][0]) <= set(new["checks"][0])) == (True, True)


def test_nothing_public_is_lost(tmp_path, capture):
    released, now = json.loads((STORED / "surface.json").read_text()), surface(tmp_path, capture)
    lost = {
        kind: set(names) - set(now["names"].get(kind, ()))
        for kind, names in released["names"].items()
    }
    assert {kind: names for kind, names in lost.items() if names} == {}
    for call, before in released["calls"].items():
        after = now["calls"][call]
        positional = [parameter for parameter in before if parameter[1] == "POSITIONAL_OR_KEYWORD"]
        assert after[: len(positional)] == positional, call
        assert [parameter for parameter in before if parameter not in after] == [], call
        assert all(
            default is not None for _, _, default in (new for new in after if new not in before)
        ), call


@pytest.mark.parametrize("folder", ["study", "format_2"])
def test_an_older_study_can_be_grouped_by_its_labels(stored, folder):
    (stored / "more.csv").write_text("motion,name,subject\nreach.csv,second,s02\n")
    options = {"manifest": stored / "more.csv", "group_by": "subject", "branches": 0, "executor": 1}
    study = ad.batch("arm_2r", [], stored / folder, **options)
    speeds = (
        pd.read_csv(study.path / "curves.csv")
        .query("kind == 'speed' and percent == 100")
        .set_index("group")
    )
    assert speeds["mean"]["s01"] == pytest.approx(
        ad.open_results(study.path / "first")["paths"].speed.iloc[-1]
    )
    assert set(pd.read_csv(study.path / "groups.csv").group) == {"s01", "s02"}


def test_a_format_3_study_keeps_its_labels_and_options(stored, monkeypatch):
    monkeypatch.chdir(stored)
    for named in ({"motions": ["reach.csv"]}, {"motions": [], "manifest": "format_3.csv"}):
        row = (
            ad.batch("arm_2r", out="format_3", branches=0, executor=1, **named)
            .to_dataframe()
            .iloc[0]
        )
        assert row[["name", "subject", "start", "impedance"]].tolist() == [
            "reach",
            "s01",
            "0.05",
            "2",
        ]
        assert ad.open_results("format_3/reach").summary["options"] == {"lowpass": 8, "branches": 0}
