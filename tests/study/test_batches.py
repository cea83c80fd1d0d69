import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

import affinedrift_pin as ad
from affinedrift_pin.study.batch.manifest import read_manifest


def write_motion(path, pace):
    times = np.linspace(0, 0.5, 51)
    path.parent.mkdir(exist_ok=True)
    np.savetxt(
        path,
        np.column_stack([times, np.sin(pace * times), 1 + times]),
        delimiter=",",
        header="time,shoulder,elbow",
    )
    return path


@pytest.fixture
def motions(tmp_path):
    return [write_motion(tmp_path / f"m{k}.csv", 1 + k / 4) for k in range(8)]


@pytest.fixture
def serial(tmp_path, motions):
    return ad.batch("arm_2r", motions, tmp_path / "serial", executor=1).to_dataframe()


def batch_command(motions, out, *flags):
    program = [sys.executable, "-m", "affinedrift_pin"]
    return [*program, "batch", "arm_2r", *motions, "--out", out, *flags]


def finished(folder):
    return sorted(path.parent.name for path in folder.glob("m*/summary.json"))


def test_a_bad_file_is_listed_and_a_rerun_redoes_only_what_changed(tmp_path, command, motions):
    motions[1].write_text("time,shoulder\n0,1\n")
    out = tmp_path / "study"
    status, printed, errors = command(
        "batch", "arm_2r", *motions[:4], "--out", out, "--branches", 1, "--workers", 1
    )
    assert (status, "3 analysed" in printed, "no column for 'elbow'" in errors) == (1, True, True)
    assert f"The table is {out / 'study.csv'}" in printed
    table = pd.read_csv(out / "study.csv")
    assert table["status"].tolist() == ["ok", "failed", "ok", "ok"]
    assert table["peak_speed"][2] == pytest.approx(
        ad.open_results(out / "m2").summary["results"]["peak_speed"]
    )
    write_motion(motions[2], 3)
    (out / "m3" / "power.csv").unlink()
    twin = write_motion(tmp_path / "other" / "m0.csv", 2)
    study = ad.batch("arm_2r", [twin, *motions[:4]], out, branches=1, executor=1)
    assert (study.computed, study.reused) == (("other_m0", "m2", "m3"), ("m0",))
    assert ad.batch("arm_2r", motions[:1], out, branches=1, lowpass=9, executor=1).computed == (
        "m0",
    )


def test_a_manifest_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "subjects.csv"
    rows = [
        "Study 1",
        "",
        "ID;File;Mass (kg);Gender;Club;Calibration;Note",
        "#1;a\\s.c3d;72,5;F;7-Iron;;=1+1",
    ]
    path.write_text(
        "\n".join([*rows, "2;b.c3d;NA;;;b/fitted.toml;", "3;c.c3d;heavy;;;;"]), encoding="utf-16"
    )
    first, second, third = read_manifest(path)
    assert (first.motion, first.options) == (
        tmp_path / "a/s.c3d",
        {"body_mass": 72.5, "sex": "female", "club": "7-iron"},
    )
    assert (first.labels, second.options) == (
        {"ID": "#1", "Note": "=1+1"},
        {"calibration": str(tmp_path / "b/fitted.toml")},
    )
    assert ("line 6" in third.place, "not a number" in third.fault) == (True, True)
    for text, words in (
        ("motion,mass_lb\na.c3d,160", "SI units"),
        ("motion,body_mas\na.c3d,80", "misspelt"),
        ('motion,n\na.csv,"x\nb.csv,y', "quotes"),
    ):
        path.write_text(text)
        with pytest.raises(ad.AffineDriftError, match=words):
            read_manifest(path)


def test_a_manifest_sets_options_by_row(tmp_path, motions):
    (tmp_path / "list.csv").write_text("motion,lowpass,subject\nm0.csv,5,s1\nm0.csv,,s1\n")
    study = ad.batch(
        "arm_2r",
        [],
        tmp_path / "study",
        manifest=tmp_path / "list.csv",
        lowpass=9,
        branches=0,
        executor=1,
    )
    assert [
        ad.open_results(study.path / name).summary["filter"]["cutoff_hz"] for name in study.computed
    ] == [5, 9]
    assert study.to_dataframe()["subject"].tolist() == ["s1", "s1"]


def test_a_killed_run_resumes_on_local_processes(tmp_path, motions, serial):
    out = tmp_path / "study"
    arguments = batch_command(motions, out, "--workers", "2")
    with subprocess.Popen(arguments, start_new_session=True) as run:
        while run.poll() is None and len(finished(out)) < 2:
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGKILL)
    done = finished(out)
    study = ad.batch("arm_2r", motions, out, executor=2)
    assert (list(study.reused), len(done) < 8) == (done, True)
    pd.testing.assert_frame_equal(study.to_dataframe(), serial)


def test_a_dask_cluster_that_loses_a_worker(tmp_path, motions, serial):
    distributed = pytest.importorskip("distributed")
    out = tmp_path / "study"
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, local_directory=tmp_path, **settings
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = client.run(os.getpid)
        arguments = batch_command(motions, out, "--scheduler", cluster.scheduler_address)
        with subprocess.Popen(arguments) as run:
            while run.poll() is None and not (drafts := list(out.glob(".affinedrift-draft-*"))):
                time.sleep(0.01)
            busy = int(drafts[0].name.split("-")[2])
            assert busy in workers.values()
            psutil.Process(busy).kill()
            assert len(finished(out)) < 8
            assert run.wait() == 0
        motion = ad.read_motion(motions[0], ad.load("arm_2r"))
        here, there = (
            ad.sweep(ad.load("arm_2r"), motion, [0.1, 0.2], "tip", executor=x)
            for x in (1, client.get_executor())
        )
    pd.testing.assert_frame_equal(here.to_dataframe(), there.to_dataframe())
    assert (out / "study.csv").read_text() == (tmp_path / "serial" / "study.csv").read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_parent(tmp_path, motions, stop):
    out = tmp_path / "study"
    many = [write_motion(tmp_path / f"m{k}.csv", 1 + k / 40) for k in range(40)]
    arguments = batch_command(many, out, "--workers", "2")
    # Tests that were started in the background would pass on that they ignore Ctrl-C.
    with subprocess.Popen(
        arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        while run.poll() is None and not finished(out):
            time.sleep(0.02)
        workers = [
            x for x in psutil.Process(run.pid).children() if "popen_loky" in " ".join(x.cmdline())
        ]
        done = len(finished(out))
        run.send_signal(stop)
    left = psutil.wait_procs(workers, timeout=5)[1]
    assert (len(workers), [x for x in left if x.status() != psutil.STATUS_ZOMBIE]) == (2, [])
    assert len(finished(out)) <= done + 4


def test_a_dask_client_serves_as_an_executor_unless_it_has_no_workers(tmp_path, reach, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("affinedrift_pin.core.parallel._WAIT_FOR_WORKERS", 1)
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(
            n_workers=0, threads_per_worker=1, local_directory=tmp_path, **settings
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        with pytest.raises(ad.AffineDriftError, match="no workers"):
            ad.sweep(*reach, [0.1], "tip", executor=client)
        cluster.scale(1)
        client.wait_for_workers(1)
        here, there = (ad.sweep(*reach, [0.1], "tip", executor=x)["speed"] for x in (1, client))
    assert here == there


def test_labels_that_are_named_like_later_options_stay_labels(tmp_path):
    labels = [
        "swing",
        "load",
        "rate",
        "sample_rate",
        "start",
        "end",
        "topic",
        "contact",
        "column",
        "time_units_note",
    ]
    (tmp_path / "list.csv").write_text(f"motion,{','.join(labels)}\na.c3d{',2' * len(labels)}\n")
    entry = read_manifest(tmp_path / "list.csv")[0]
    assert (entry.options, list(entry.labels)) == ({}, labels)
