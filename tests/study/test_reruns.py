"""What later batches do to a study, and what its manifest decides."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import affinedrift_pin as ad
from affinedrift_pin.results.privacy import without_folders
from affinedrift_pin.study.batch.manifest import read_manifest
from affinedrift_pin.study.options import checked_options, every_option
from tests.references import with_warnings

QUICK = {"branches": 0, "skip": ("sensitivity", "origins", "authority"), "executor": 1}
TOPS = {"a1": 1.0, "a2": 1.1, "b1": 0.9, "b2": 1.2}


def write_lift(path, top, rate=40, unit=1.0):
    """The pendulum is lifted from rest to rest in 2 s, which takes the work m g l (1 - cos top)."""
    s = np.linspace(0, 1, 2 * rate + 1)
    pd.DataFrame({"time": 2 * s, "pivot": unit * top * (10 * s**3 - 15 * s**4 + 6 * s**5)}).to_csv(
        path, index=False
    )
    return path


def work(*tops):
    return 9.81 * np.mean(1 - np.cos(tops))


def run(folder, motions=(), manifest="trials.csv", **options):
    manifest = manifest and folder / manifest
    return with_warnings(
        ad.batch, "pendulum", motions, folder / "study", manifest=manifest, **QUICK | options
    )


def mean_work(folder, group):
    groups = pd.read_csv(folder / "study/groups.csv").query("kind == 'work' and name == 'pivot'")
    return groups.set_index("group")["mean"][group]


def rows(folder):
    return pd.read_csv(folder / "study/study.csv", keep_default_na=False).set_index("name")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """Two subjects in two conditions, logged in hundredths of a radian, as the manifest's column
    map says.
    """
    folder = tmp_path_factory.mktemp("first")
    (folder / "map.toml").write_text('[columns]\npivot = { from = "pivot", scale = 0.01 }')
    for name, top in TOPS.items():
        write_lift(folder / f"{name}.csv", top, unit=100)
    lines = [f"{name}.csv,{name[0]},c{name[1]},map.toml\n" for name in TOPS]
    (folder / "trials.csv").write_text("motion,subject,condition,columns\n" + "".join(lines))
    assert run(folder, group_by="condition")[1] == {}
    return folder


@pytest.fixture
def folder(first, tmp_path):
    moved = shutil.copytree(first, tmp_path / "moved")
    assert run(moved)[0].reused == tuple(TOPS)
    return moved


def test_a_failed_run_loses_nothing(folder):
    before, tables = rows(folder), {x: x.read_text() for x in (folder / "study").glob("[cdg]*.csv")}
    study, said = run(folder, ztcf_from=99)
    assert (len(study.failures), list(said), len(tables)) == (4, ["earlier_results"], 3)
    assert {path: path.read_text() for path in tables} == tables
    pd.testing.assert_frame_equal(
        *(x.drop(columns=["status", "cause"]) for x in (before, rows(folder)))
    )


def test_results_of_a_file_that_changed_and_now_fails_are_in_no_mean(folder):
    (folder / "a1.csv").write_text("time,other\n0,1\n")
    run(folder)
    assert mean_work(folder, "c1") == pytest.approx(work(TOPS["b1"]), rel=1e-4)
    assert "changed since" in rows(folder).left_out["a1"]


def test_a_trial_that_is_named_without_the_manifest_keeps_its_row(folder):
    write_lift(folder / "a1.csv", 0.05, unit=100)
    assert run(folder, [folder / "a1.csv"], manifest=None)[0].computed == ("a1",)
    assert rows(folder).loc["a1", ["subject", "condition"]].tolist() == ["a", "c1"]
    assert mean_work(folder, "c1") == pytest.approx(work(0.05, TOPS["b1"]), rel=1e-4)


@pytest.mark.parametrize("manifest", ["trials.csv", "edited.csv"])
def test_the_manifest_says_who_is_in_the_study(folder, manifest):
    whole = (folder / "trials.csv").read_text()
    (folder / manifest).write_text(whole.replace("b1.csv", "#b1.csv"))
    assert run(folder, manifest=manifest)[1]["trials_left_out"].fields["trials"] == ["b1"]
    assert mean_work(folder, "c1") == pytest.approx(work(TOPS["a1"]), rel=1e-4)
    assert (
        (folder / "study/b1/summary.json").exists(),
        "no longer" in rows(folder).left_out["b1"],
    ) == (True, True)
    (folder / manifest).write_text(whole)
    assert run(folder, manifest=manifest)[1] == {}


def test_no_absolute_path_reaches_a_study(folder):
    away = "/no such disk/private person"
    extra = f"{folder}/a1.csv,x,c1,{away}/map.toml\nmissing.csv,y,c1,\n{away}/z.csv,z,c1,\n"
    (folder / "trials.csv").write_text((folder / "trials.csv").read_text() + extra)
    assert len(run(folder, [folder / "gone.csv"])[0].failures) == 4
    texts = {
        path.name: path.read_text() for path in (folder / "study").rglob("*.*") if path.is_file()
    }
    leaks = [
        name
        for name, text in texts.items()
        if str(folder.parent) in text or "private person" in text
    ]
    assert leaks == []


@pytest.mark.parametrize(
    ("text", "public"),
    [
        (
            "file:///home/someone/my_robot/arm.stl, package://arm/hand.stl",
            "arm.stl, package://arm/hand.stl",
        ),
        (r"see C:\Users\some one\v.mp4 or \\server\some one\w.mp4", "see v.mp4 or w.mp4"),
        (
            "/arm/joint_states in m/s, 1/2.5 of data/a.csv",
            "/arm/joint_states in m/s, 1/2.5 of data/a.csv",
        ),
    ],
)
def test_a_path_of_another_machine_is_cut_to_its_name(text, public):
    assert without_folders(text) == public


def test_a_study_that_moves_with_its_files_counts_each_trial_once(first, tmp_path):
    moved = shutil.copytree(first, tmp_path / "moved")
    for name, top in TOPS.items():
        write_lift(moved / f"{name}.csv", top / 2, unit=100)
    run(moved)
    assert list(rows(moved).index) == list(TOPS)
    assert mean_work(moved, "c1") == pytest.approx(work(0.5, 0.45), rel=1e-4)


def test_renamed_files_on_a_new_manifest_count_once(folder):
    text = (folder / "trials.csv").read_text()
    for name in TOPS:
        (folder / f"{name}.csv").rename(folder / f"new_{name}.csv")
        text = text.replace(name, f"new_{name}")
    (folder / "new.csv").write_text(text)
    run(folder, manifest="new.csv")
    assert list(rows(folder).query("left_out == ''").index) == [f"new_{name}" for name in TOPS]


def test_a_row_that_cannot_be_read_keeps_no_results_of_a_changed_file_in_the_means(folder):
    (folder / "map.toml").write_text('[columns]\npivot = { from = "pivot", scale = 0.005 }')
    manifest = folder / "trials.csv"
    manifest.write_text(
        manifest.read_text().replace("a,c1,map.toml", "a,c1,map.toml,a cell too many")
    )
    run(folder)
    assert mean_work(folder, "c1") == pytest.approx(work(0.45), rel=1e-4)
    assert set(pd.read_csv(folder / "study/differences.csv")["first"]) == {"c1"}


def test_an_option_that_a_remembered_row_overrides_is_refused(folder):
    shutil.copy(folder / "map.toml", folder / "other.toml")
    with pytest.raises(ad.AffineDriftError, match="--columns would have no effect"):
        run(folder, [folder / "a1.csv"], None, columns=folder / "other.toml")
    assert run(folder, [folder / "a1.csv"], None, columns=folder / "map.toml")[0].reused == ("a1",)


def test_a_parquet_study_stays_one(tmp_path):
    run(tmp_path, [write_lift(tmp_path / "a.csv", 1)], None, table_format="parquet")
    study, _ = run(tmp_path, [tmp_path / "a.csv", write_lift(tmp_path / "b.csv", 1)], None)
    assert study.reused == ("a",)
    assert study.table_path == tmp_path / "study/study.parquet"
    assert [path.name for path in sorted((tmp_path / "study").glob("study.*"))] == [
        "study.html",
        "study.json",
        "study.parquet",
    ]


def test_two_batches_at_once_lose_no_row(tmp_path):
    second = threading.Thread(
        target=ad.batch,
        args=("pendulum", [write_lift(tmp_path / "b.csv", 1)], tmp_path / "study"),
        kwargs=QUICK,
    )

    class Overtaken(ThreadPoolExecutor):
        def submit(self, *work):
            second.start()
            second.join(1.5)  # long enough to finish, if nothing held it back
            return super().submit(*work)

    with Overtaken(1) as executor:
        run(tmp_path, [write_lift(tmp_path / "a.csv", 1)], None, executor=executor)
    second.join()
    assert list(rows(tmp_path).index) == ["a", "b"]


def test_a_change_to_an_included_file_is_noticed(tmp_path):
    (tmp_path / "arm.xml").write_text(
        '<mujoco><worldbody><body><joint name="pivot" axis="0 1 0"/><include '
        'file="mass.xml"/></body></worldbody><actuator><motor joint="pivot"/></actuator></mujoco>'
    )
    for mass, reused in ((1, ()), (3, ()), (3, ("lift",))):
        (tmp_path / "mass.xml").write_text(
            f'<mujoco><geom size="0.05" pos="0 0 -1" mass="{mass}"/></mujoco>'
        )
        study = ad.batch(
            tmp_path / "arm.xml",
            [write_lift(tmp_path / "lift.csv", 1)],
            tmp_path / "study",
            **QUICK,
        )
        assert (study.reused, study.to_dataframe()["work.pivot"][0]) == (
            reused,
            pytest.approx(mass * work(1), rel=1e-4),
        )


def test_the_sampling_rate_makes_no_difference_to_a_study(tmp_path):
    trials = [
        (subject, top, rate) for subject, top in enumerate((1.5, 1.4, 1.6)) for rate in (100, 400)
    ]
    lines = [
        f"{write_lift(tmp_path / f'{x}_{rate}.csv', top, rate).name},{x},{rate}\n"
        for x, top, rate in trials
    ]
    (tmp_path / "trials.csv").write_text("motion,subject,logger\n" + "".join(lines))
    run(tmp_path, group_by="logger")
    assert [mean_work(tmp_path, rate) for rate in (100, 400)] == pytest.approx(
        [work(1.5, 1.4, 1.6)] * 2, rel=1e-5
    )
    assert pd.read_csv(tmp_path / "study/differences.csv").query("p < 0.05").name.tolist() == []


CELLS = {
    "gravity": ("0 -9,81 0", (0, -9.81, 0)),
    "increment": ("1,0,-0.5", (1, 0, -0.5)),
    "horizon": ("0.1; 0.2", (0.1, 0.2)),
    "ztcf_from": ("0,25 s", (0.25,)),
    "lock": ("Left_Hip, knee", ("Left_Hip", "knee")),
    "skip": ("Energy power", ("energy", "power")),
    "scale": ("elbow=0,5; hip = 2", {"elbow": 0.5, "hip": 2}),
    "xacro_arg": ("tool=Big", {"tool": "Big"}),
    "stops": ("Yes", True),
    "raw_loads": ("TRUE", True),
    "members": ("20", 20),
    "start": ("0.5", 0.5),
    "topic": ("/Arm/joint_states", "/Arm/joint_states"),
}


def test_format_2_takes_every_option_under_its_own_name(tmp_path):
    row = {"motion": "a.csv", "format": "2"} | dict.fromkeys(every_option(), "")
    pd.DataFrame([row | {name: cell for name, (cell, _) in CELLS.items()}]).to_csv(
        tmp_path / "m.csv", index=False
    )
    (entry,) = read_manifest(tmp_path / "m.csv")
    assert list(entry.labels) == ["subject"]
    assert checked_options(entry.options).given() == {
        name: value for name, (_, value) in CELLS.items()
    }


@pytest.mark.parametrize(
    ("version", "start", "said"), [("2", 0.5, []), ("1", 0, []), ("", 0, ["options_as_labels"])]
)
def test_a_format_1_label_stays_one(tmp_path, version, start, said):
    write_lift(tmp_path / "a.csv", 1)
    (tmp_path / "trials.csv").write_text(f"motion,start,format\na.csv,0.5,{version}\n")
    assert list(run(tmp_path)[1]) == said
    assert ad.open_results(tmp_path / "study/a").summary["motion"]["start"] == start


def test_format_2_takes_ordinary_words_for_labels(tmp_path):
    (tmp_path / "m.csv").write_text(
        "format,motion,speed,load,state,rater\n2.0,a.csv,1,20,tired,B\n"
    )
    assert list(read_manifest(tmp_path / "m.csv")[0].labels) == ["speed", "load", "state", "rater"]
    (tmp_path / "m.csv").write_text("format,motion,raw_load\n2,a.csv,yes\n")
    with pytest.raises(ad.AffineDriftError, match="Did you mean 'raw_loads'"):
        read_manifest(tmp_path / "m.csv")


@pytest.mark.parametrize(("former", "name"), [("log_start", "start"), ("Gender", "sex")])
def test_format_2_does_not_take_a_former_heading_for_a_label(tmp_path, former, name):
    (tmp_path / "m.csv").write_text(f"format,motion,{former}\n2,a.csv,1\n")
    with pytest.raises(ad.AffineDriftError, match=f"'{former}' is called '{name}'"):
        read_manifest(tmp_path / "m.csv")


def test_a_column_that_would_have_no_effect_is_refused(tmp_path):
    (tmp_path / "trials.csv").write_text("motion,seed\na.csv,3\n")
    with pytest.raises(
        ad.AffineDriftError, match=r"line 2: --seed would have no effect.*column 'seed' as a label"
    ):
        run(tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        {"length_unit": "mm"},
        {"subject": "x"},
        {"base_velocity": "world"},
        {"angle_unit": "deg"},
        {"time_unit": "ms"},
        {"raw_loads": True},
        {"allocation": "strength"},
        {"seed": 3},
        {"off": "pivot"},
        {"scale": {"pivot": 0.5}},
        {"horizon": 0.1},
        {"arrival": True},
        {"stops": True},
        {"joint": "pivot", "skip": "reactions"},
        {"increment": (1, 0, 0), "skip": "authority"},
        {"impedance": 1, "skip": "sensitivity"},
        {"ztcf_from": 0.1, "skip": "branches"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_that_would_have_no_effect_is_refused(tmp_path, options):
    time = np.arange(20) / 100
    pd.DataFrame({"time (s)": time, "pivot (rad)": time, "pivot_torque": 1}).to_csv(
        tmp_path / "a.csv", index=False
    )
    with pytest.raises(
        ad.AffineDriftError, match=f"--{next(iter(options)).replace('_', '-')} would have no effect"
    ):
        ad.analyze("pendulum", tmp_path / "a.csv", tmp_path / "out", branches=0, **options)
