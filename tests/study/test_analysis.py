import json
import os
import pickle
import signal
import subprocess
import sys
import time
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.core.files import sha256
from affinedrift_pin.report.encoding import Packed, unpacked
from affinedrift_pin.report.view import read_view
from affinedrift_pin.results.folder import Folder
from affinedrift_pin.study.options import Skippable
from tests.mechanisms import four_bar, free_body, joint, link, write_urdf

QUICK = ("--no-open", "--branches", 1)


@pytest.fixture
def table(tmp_path, reach):
    path = tmp_path / "reach.csv"
    reach[1].to_dataframe().to_csv(path, index=False)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_tables_hold_what_python_gives(tmp_path, command, table, reach):
    plant, motion = reach
    status, printed, _ = command(
        "analyze",
        "arm_2r",
        table,
        "--out",
        tmp_path / "out",
        "--no-open",
        "--ztcf-from",
        0.2,
        "--joint",
        "elbow",
        "--increment",
        1,
        0,
        0,
    )
    assert (status, "peak speed of the tip" in printed) == (0, True)
    results, parts = (
        ad.open_results(tmp_path / "out"),
        ad.decompose(plant, motion.q, motion.v, motion.u),
    )
    assert list(results["accelerations"]) == ["time", "source", "shoulder", "elbow"]
    assert list(results["authority"]) == ["time", "dcr", "realized_ratio"]
    for name, split in (
        ("accelerations", parts),
        ("frame_tip", parts.at("tip")),
        ("joint_elbow", parts.joint_wrench("elbow")),
    ):
        for source, rows in results[name].groupby("source"):
            assert_allclose(
                rows[list(split.columns)],
                split.total if source == "total" else split[source],
                atol=1e-10,
            )
    assert_allclose(results["inputs"], np.column_stack([motion.time, motion.u]))
    assert_allclose(
        results["authority"]["dcr"], ad.authority(plant, motion.q, motion.v, frame="tip").dcr
    )
    assert_allclose(
        results["origins"].groupby("time")[["shoulder", "elbow"]].sum(), motion.v, atol=1e-5
    )
    assert_allclose(
        results["branches"].query("start == 0.2")[["shoulder", "elbow"]],
        ad.ztcf(plant, motion, 0.2).q,
        atol=1e-5,
    )
    assert_allclose(
        results["comparison"].query("source == 'difference'")[["shoulder", "elbow"]], 0, atol=1e-10
    )
    assert_allclose(results["increment"]["x_residual"], 0, atol=1e-9)
    np.testing.assert_array_equal(ad.read_motion(results.path / "motion.csv", plant).a, motion.a)
    summary = results.summary
    assert (summary["format"], summary["version"], summary["notices"]) == (2, ad.__version__, [])
    assert summary["inputs"]["motion"]["sha256"] == sha256(table)
    assert str(tmp_path) not in json.dumps(summary)


def test_parquet_tables_equal_the_csv_ones_and_read_back(tmp_path, reach):
    csv, parquet = (
        ad.analyze(*reach, tmp_path / kind, table_format=kind, branches=1)
        for kind in ("csv", "parquet")
    )
    assert csv.tables == parquet.tables
    assert_allclose(csv["origins"].iloc[:, 2:], parquet["origins"].iloc[:, 2:], atol=1e-11)
    np.testing.assert_array_equal(
        ad.read_motion(parquet.path / "motion.parquet", reach[0]).q, reach[1].q
    )


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
@pytest.mark.parametrize("kind", ["loop", "no inputs", "muscles", "one row"])
def test_every_kind_of_plant_gets_a_whole_folder_without_nan(tmp_path, kind):
    times = np.linspace(0, 0.2, 41)
    if kind == "loop":
        plant = four_bar(tmp_path, (1, 0.2, 0), prescribed=["crank"])
        start = ad.project(plant, [1.0, -0.6, -2.2], [2, 0, 0])
        motion = ad.simulate(plant, start.q, start.v, times)
    elif kind == "no inputs":
        plant = free_body(tmp_path)
        motion = ad.simulate(plant, np.eye(7)[6], np.ones(6), times)
    else:
        plant = ad.load("arm_muscles")
        motion = ad.simulate(
            plant, [0.4, 1], [0, 0], times[: 1 if kind == "one row" else None], np.full(6, 0.05)
        )
    results = ad.analyze(plant, motion, tmp_path / "out", branches=2)
    for name in set(results.tables) - {"sweep"}:
        assert not results[name].isna().any(axis=None), name
    assert all(
        plot["series"]
        for panel in read_view(results.path).stored()["panels"]
        for plot in panel["plots"]
    )
    assert pickle.loads(pickle.dumps(motion)).q.shape == motion.q.shape


def test_what_if_flags(tmp_path, command, table, reach):
    flags = [
        "--ztcf-from",
        0.1,
        "--branches",
        0,
        "--scale",
        "elbow=0.5",
        "--off",
        "gravity",
        "--horizon",
        0.2,
        "--members",
        4,
    ]
    assert (
        command("analyze", "arm_2r", table, "--out", tmp_path / "out", "--no-open", *flags)[0] == 0
    )
    results = ad.open_results(tmp_path / "out")
    expected = ad.sweep(*reach, [0.1], "tip", horizons=[0.2], off="gravity", scale={"elbow": 0.5})
    assert_allclose(results["sweep"]["speed_change"], expected["speed_change"])
    assert results.summary["uncertainty"]["members"] == 4
    assert "ZTCF" not in read_view(results.path).ghosts[0].label


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--frame", "tipp"], "Did you mean 'tip'"),
        (["--ztcf-from", 9], "outside the motion"),
        (["--lowpass", 500], "half the sampling rate"),
        (["--lowpass", "nan"], "finite"),
        (["--off", "knee"], "no input or group named 'knee'"),
        (["--body-mass", 80], "no effect"),
    ],
)
def test_bad_input_exits_2_and_leaves_earlier_results(tmp_path, command, table, flags, words):
    command("analyze", "arm_2r", table, "--out", tmp_path / "out", *QUICK)
    before = contents(tmp_path / "out")
    status, _, errors = command(
        "analyze", "arm_2r", table, "--out", tmp_path / "out", *QUICK, *flags
    )
    assert (status, errors.count("\n"), words in errors) == (2, 1, True)
    assert contents(tmp_path / "out") == before


def test_other_peoples_files_are_never_overwritten(tmp_path, command, table):
    out = tmp_path / "out"
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    arguments = ("analyze", "arm_2r", table, "--out", out, *QUICK)
    assert command(*arguments, "--joint", "elbow")[0] == command(*arguments)[0] == 0
    assert ((out / "notes.txt").read_text(), (out / "joint_elbow.csv").exists()) == ("mine", False)
    for name, edit in (
        ("inputs.csv", "edited"),
        ("summary.json", (out / "summary.json").read_text().replace("{", '{"note": 1,', 1)),
    ):
        original = (out / name).read_text()
        (out / name).write_text(edit)
        status, _, errors = command(*arguments)
        assert (status, name in errors, (out / name).read_text()) == (2, True, edit)
        (out / name).write_text(original)


def test_a_commit_that_is_cut_short_is_finished_by_the_next_use(tmp_path, reach, monkeypatch):
    ad.analyze(*reach, tmp_path, branches=1)
    with monkeypatch.context() as patch:
        patch.setattr(
            Folder,
            "_finish",
            lambda self: (
                (self.path / ".affinedrift-ready/inputs.csv").replace(self.path / "inputs.csv")
                and 1 / 0
            ),
        )
        with pytest.raises(ZeroDivisionError):
            ad.analyze(reach[0], reach[1].between(0.1, 0.3), tmp_path, branches=1)
    assert ad.open_results(tmp_path).summary["motion"]["samples"] == 41
    assert Folder(tmp_path, "summary.json").is_whole()


def test_an_interrupted_run_leaves_earlier_results_whole(tmp_path, command, table):
    out = tmp_path / "out"
    command("analyze", "arm_2r", table, "--out", out, *QUICK)
    before = contents(out)
    arguments = [
        "analyze",
        "arm_2r",
        table,
        "--out",
        out,
        "--no-open",
        "--members",
        "100000",
        "--workers",
        "1",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "affinedrift_pin", *arguments], stderr=subprocess.PIPE, text=True
    ) as run:
        while run.poll() is None and not list(out.glob(".affinedrift-draft-*/files/sweep.csv")):
            time.sleep(0.05)
        run.send_signal(signal.SIGTERM)
        assert (run.wait(), "Traceback" in run.stderr.read()) == (130, False)
    assert (contents(out), sorted(os.listdir(out))) == (before, sorted(before))  # noqa: PTH208


def test_names_stay_text_in_spreadsheets(tmp_path):
    name = "=SUM(1,2)"
    plant = ad.load(
        write_urdf(
            tmp_path,
            link("base"),
            link("../up", 1, (1, 0, 0)),
            joint(name, "prismatic", "base", "../up"),
        )
    )
    results = ad.analyze(
        plant,
        ad.simulate(plant, [0], [1], np.linspace(0, 0.1, 11), [2]),
        tmp_path / "out",
        branches=1,
    )
    assert '"\'=SUM(1,2)"' in (results.path / "accelerations.csv").read_text().split("\n")[0]
    assert name in set(results["accelerations"]["source"])
    assert ad.read_motion(results.path / "motion.csv", plant).u[0] == 2
    assert not list(tmp_path.glob("*.csv"))


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_a_long_motion_gives_a_small_page_that_keeps_its_peaks(tmp_path):
    plant, times = ad.load("pendulum"), np.arange(100_000) / 1000
    a = -np.sin(times)
    a[54_321] = 15.0
    motion = ad.make_motion(
        plant, times, np.sin(times)[:, None], np.cos(times)[:, None], a[:, None]
    )
    results = ad.analyze(
        plant, motion, tmp_path, branches=1, table_format="parquet", skip=["origins", "authority"]
    )
    assert (tmp_path / "report.html").stat().st_size < 25e6
    torques = next(
        panel for panel in read_view(results.path).stored()["panels"] if panel["key"] == "inputs"
    )
    drawn = unpacked(Packed(**torques["plots"][0]["series"][0]["y"]))
    assert (len(drawn) < 5000, drawn.max(), drawn.min()) == (
        True,
        pytest.approx(motion.u.max()),
        pytest.approx(motion.u.min()),
    )


@pytest.mark.usefixtures("every_core")
def test_a_real_capture_in_one_command_and_again_from_its_files(tmp_path, command, driver):
    out, again = tmp_path / "out", tmp_path / "again"
    assert (
        command(
            "analyze",
            "golfer",
            driver,
            "--body-mass",
            80,
            "--club",
            "driver",
            "--out",
            out,
            "--no-open",
        )[0]
        == 0
    )
    assert (
        command("analyze", out / "fitted.toml", out / "motion.csv", "--out", again, *QUICK)[0] == 0
    )
    first, second = ad.open_results(out).summary, ad.open_results(again).summary
    assert first["events"]["impact"] == pytest.approx(476 / 360) == second["events"]["impact"]
    assert (
        first["fit"]["body_rms"] < 0.012,
        first["fit"]["club_rms"] < 0.003,
        first["allocation"],
    ) == (
        True,
        True,
        "min-norm",
    )
    for key in ("clubhead_speed", "hand_force", "club_path", "face_angle"):
        assert second["swing"][key] == pytest.approx(first["swing"][key], abs=2e-3)
    assert second["unreliable"] == first["unreliable"]
    assert (out / "report.html").stat().st_size < 15e6


def test_attainable_increments_about_a_reference(tmp_path, command, table, reach):
    assert (
        command(
            "analyze", "arm_2r", table, "--out", tmp_path / "out", *QUICK, "--reference", "elbow=20"
        )[0]
        == 0
    )
    expected = ad.authority(
        reach[0], reach[1].q, reach[1].v, frame="tip", reference=[0, 20]
    ).increments[..., 1]
    found = ad.open_results(tmp_path / "out")["attainable"].query("source == 'greatest_increment'")
    assert_allclose(found[["x", "y", "z"]], expected, atol=1e-9)


def test_skipped_analyses_leave_no_table_and_change_no_other(reach, tmp_path):
    whole = ad.analyze(*reach, tmp_path / "whole", branches=2)
    part = ad.analyze(*reach, tmp_path / "part", skip=get_args(Skippable))
    written = {path.stem for path in (tmp_path / "part").glob("*.csv")}
    assert not written & {"energy", "origins", "sweep", "authority", "sensitivity", "power"}
    assert all(part[name].equals(whole[name]) for name in written)


def test_a_missing_mesh_is_named_in_the_summary(reach, tmp_path):
    plant, motion = reach
    plant.save(tmp_path / "arm.toml")
    urdf = tmp_path / "arm.urdf"
    mesh = '<visual><geometry><mesh filename="lost.stl"/></geometry></visual></link>'
    urdf.write_text(urdf.read_text().replace("</link>", mesh))
    with pytest.warns(ad.AffineDriftWarning, match="lost.stl"):
        results = ad.analyze(tmp_path / "arm.toml", motion, tmp_path / "out", branches=0)
    assert [item["code"] for item in results.summary["notices"]] == ["missing_meshes"]
