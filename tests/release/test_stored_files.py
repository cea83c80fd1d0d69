"""What users stored with any release opens whole.

`stored/` has a file of every format, as the first release that had the format wrote it. Pages are
left out for their size, and `expected.json` holds what that release computed from each plant.

- 0.1.0: `plant`, `fitted`, `results/`, `study/`, `validation.json`, and the `club`, `marker_set`
  and `manifest` that it read. These are all of format 1.
- 0.2.0: `plant_2`, `golfer_2`, and the study `format_2/`, whose index and view are of format 2.
- 0.3.0: `plant_3`, `identification/`, the study `format_3/` from the manifest `format_3.csv`, its
  bundled `marker_set_2`, and the `column_map` of its manual.
"""

import json
import shutil
import tomllib

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.core.migrations import migrated, newest_format
from affinedrift_pin.description import plant_file
from affinedrift_pin.golf.model.recipe import recipe_of
from affinedrift_pin.human_body.marker_set import read_marker_set
from affinedrift_pin.report.view import read_view
from affinedrift_pin.results.folder import Folder
from affinedrift_pin.study.batch.manifest import read_manifest
from affinedrift_pin.study.batch.study_table import read_study
from affinedrift_pin.study.identifying import IdentificationSummary
from tests.captures import simulated_capture
from tests.release import STORED

EXPECTED = json.loads((STORED / "expected.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    """Simulated markers of the golfer whom the stored calibration was fitted to."""
    return simulated_capture(tmp_path_factory.mktemp("capture"), "gears", "driver")[0]


def content_of(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text())


@pytest.mark.parametrize(
    ("kind", "pattern"),
    [
        ("summary", "results/summary.json"),
        ("identification", "identification/summary.json"),
        ("view", "**/view.json"),
        ("study", "*/study.json"),
    ],
)
def test_every_format_that_is_migrated_has_a_stored_file(kind, pattern):
    formats = {content_of(path)["format"] for path in STORED.glob(pattern)}
    assert formats >= set(range(1, newest_format(kind)))


def test_every_older_format_of_a_plant_file_is_stored_and_only_the_newest_is_written(tmp_path):
    formats = {content_of(STORED / name)["format"] for name in EXPECTED}
    assert formats == set(range(1, plant_file.FORMAT))
    ad.load("pendulum").save(tmp_path / "saved.toml")
    assert content_of(tmp_path / "saved.toml")["format"] == plant_file.FORMAT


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
        same_columns = new[name][list(old[name])]
        pd.testing.assert_frame_equal(old[name], same_columns, atol=1e-8, check_dtype=False)
    assert command("view", old.path, "--no-open")[0] == 0
    assert "reach.csv" in (old.path / "report.html").read_text()
    for number, pair in enumerate([(old, new), (new, old)]):
        ad.compare(*pair).save_plots(stored / f"plots{number}")
        drawn = (stored / f"plots{number}/speed_tip.svg").read_text()
        assert ("results: actual" in drawn, "new: actual" in drawn) == (True, True)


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


def test_a_golfer_of_format_2_keeps_its_recipe():
    recipe = recipe_of(ad.load(STORED / "golfer_2.toml"))
    assert (recipe.build.mass, recipe.build.sex, recipe.build.body) == (61, "female", "upper")
    assert recipe.club.like == "7-iron"


def test_a_marker_set_of_format_2_keeps_every_marker():
    stated = content_of(STORED / "marker_set_2.toml")["markers"]
    markers = read_marker_set(STORED / "marker_set_2.toml").markers
    assert {label: (marker.link, list(marker.xyz)) for label, marker in markers.items()} == {
        label: (table["link"], table["xyz"]) for label, table in stated.items()
    }
    assert "head" in {marker.link for marker in markers.values()}


def test_a_column_map(tmp_path):
    urdf = (STORED / "plant_2.urdf").read_text()
    plant = ad.load(urdf.replace('"shoulder"', '"Joint1"'))
    log = pd.read_csv(STORED / "reach.csv").rename(columns={"shoulder": "pos_meas1"})
    log.assign(current1=10.0, elbow_torque=1.0).to_csv(tmp_path / "log.csv", index=False)
    motion = ad.read_motion(tmp_path / "log.csv", plant, columns=STORED / "column_map.toml")
    assert_allclose(motion.q[:, 0], log["pos_meas1"], atol=1e-3)
    assert_allclose(motion.u[:, 0], 5.4)


@pytest.mark.parametrize("folder", ["results", "format_2/first", "format_3/reach"])
def test_a_summary_and_a_view_lose_nothing(folder):
    old = content_of(STORED / folder / "summary.json")
    summary = ad.open_results(STORED / folder).summary
    view = read_view(STORED / folder)
    messages = old.pop("warnings")
    assert [item["message"] for item in summary["notices"]] == messages
    assert [item.message for item in view.notices] == messages
    assert "warnings" not in summary
    changed = {key for key in old if summary[key] != old[key]}
    assert changed <= {"format", "headlines"}
    for before, now in zip(old["headlines"], summary["headlines"], strict=True):
        assert before.items() <= now.items()
        assert f"{now['value']:.3g} {now['unit']}" == before["figure"]
    assert (summary["format"], view.format) == (newest_format("summary"), newest_format("view"))
    assert "reach.csv" in dict(view.settings)["Files"]


def test_a_severe_warning_without_a_code_stays_with_its_motion(stored):
    path = stored / "results/summary.json"
    path.write_text(path.read_text().replace("The sign of these", "POOR FIT: The sign of these"))
    notices = ad.open_results(stored / "results").summary["notices"]
    assert [item["severity"] for item in notices] == ["severe", "caution"]
    with pytest.warns(ad.AffineDriftWarning, match="Severe: POOR FIT"):
        motion = ad.read_motion(stored / "results/motion.csv", ad.load("arm_2r"))
        ad.analyze("arm_2r", motion, stored / "again", skip=("branches", "sensitivity"))


@pytest.mark.parametrize(
    ("change", "words"),
    [({"format": 99}, "Upgrade"), ({"headlines": None}, "damaged"), ({"warnings": [1]}, "damaged")],
)
def test_a_summary_that_cannot_be_migrated_is_refused(stored, change, words):
    path = stored / "results/summary.json"
    path.write_text(json.dumps(content_of(path) | change))
    with pytest.raises(ad.AffineDriftError, match=f"summary.json: .*{words}"):
        ad.open_results(stored / "results")


def test_an_identification_keeps_its_warnings_and_may_be_replaced(stored, command):
    out = stored / "identification"
    old = content_of(out / "summary.json")
    summary = IdentificationSummary.model_validate(migrated("identification", old))
    assert [item.message for item in summary.notices] == old["warnings"] != []
    assert summary.errors == old["errors"]
    assert command("identify", "arm_2r", stored / "torques.csv", "--out", out, "--no-open")[0] == 0
    new = content_of(out / "summary.json")
    assert set(new) >= set(summary.stored())
    assert new["format"] == summary.format
    assert all(item["code"] != "stored" for item in new["notices"])
    assert new["causes"][0]["mass"] == pytest.approx(old["causes"][0]["mass"], rel=0.01)


@pytest.mark.parametrize("folder", ["study", "format_2", "format_3"])
def test_a_studys_index_holds_all_of_its_table(folder):
    (row,) = read_study(Folder(STORED / folder, "study.json")).rows.values()
    table = pd.read_csv(STORED / folder / "study.csv", dtype=str, keep_default_na=False)
    assert list(row) == list(table)
    for heading, cell in row.items():
        text = table[heading][0]
        assert cell == (text if isinstance(cell, str) else pytest.approx(float(text))), heading


def test_a_manifest_of_format_1_means_what_it_meant(tmp_path):
    options = {
        "Cut-off (Hz)": ("8", "lowpass", 8),
        "log_rate": ("100", "rate", 100),
        "log_start": ("0.1", "start", 0.1),
        "log_end": ("2 s", "end", 2),
        "bag_topic": ("/Arm", "topic", "/Arm"),
        "marker_subject": ("Ann", "subject", "Ann"),
        "Weight": ("70 kg", "body_mass", 70),
        "stature_m": ("1.7", "height", 1.7),
        "gender": ("F", "sex", "female"),
        "hand": ("L", "handedness", "left"),
        "club_type": ("Driver", "club", "driver"),
        "swing_in_file": ("2", "swing", 2),
        "body": ("Whole", "body", "whole"),
        "contact_model": ("weld", "contact", "weld"),
        "up": ("Y", "up", "y"),
    }
    labels = {"subject": "s1", "start": "3", "contact": "phone", "delay (ms)": "5", "skip": "power"}
    row = {"file": "a.c3d"} | {heading: cell for heading, (cell, _, _) in options.items()} | labels
    pd.DataFrame([row]).to_csv(tmp_path / "trials.csv", index=False)
    (entry,) = read_manifest(tmp_path / "trials.csv")
    assert entry.options == {name: value for _, name, value in options.values()}
    assert (entry.typed, entry.labels) == ("a.c3d", labels)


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
