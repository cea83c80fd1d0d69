"""Logs without headings, files of arrays, LeRobot datasets, and clocks that cannot be believed."""

import json

import mujoco
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

import affinedrift_pin as ad
from tests.references import with_warnings

ARM = ad.load("arm_2r")
TIME = np.linspace(0, 1, 51)
Q = np.column_stack([np.sin(2 * TIME), 0.5 * TIME**2])
V = np.column_stack([2 * np.cos(2 * TIME), TIME])
U = np.column_stack([1 + TIME, 2 - TIME])


@pytest.mark.parametrize(
    ("name", "options", "rows", "peak"),
    [
        ("repeated_stamps.bag", {}, 400, 3.45),
        ("clock_reset.bag", {}, 200, 10.7),
        ("stale_dimension.xlsx", {}, 101, 8.51),
        ("headerless.csv", {"columns": {"time": 1, "j": 2}}, 101, 8.51),
        ("headerless.csv", {"columns": {"time": "1", "j": "2"}}, 101, 8.51),
        ("log.npz", {}, 101, 8.51),
        ("log.mat", {}, 101, 8.51),
        ("lerobot", {"angle_unit": "deg"}, 101, 8.51),
        ("lerobot/data/chunk-000/file-000.parquet", {"angle_unit": "deg"}, 101, 8.51),
    ],
)
def test_the_cases_keep_every_row(cases, name, options, rows, peak):
    plant = ad.load(cases / "pendulum.urdf")
    motion, said = with_warnings(ad.read_motion, cases / "readers/logs" / name, plant, **options)
    assert (len(motion.time), np.abs(motion.u).max()) == (rows, pytest.approx(peak, rel=0.01))
    assert set(said) - {"calendar_time"} == ({"recorder_clock"} if ".bag" in name else set())


@pytest.mark.parametrize("stamps", [np.round(TIME, 1), TIME % 0.5])
def test_a_merged_file_whose_times_repeat_or_go_back_is_refused(stamps):
    angles = pd.DataFrame({"time": TIME, "shoulder": Q[:, 0], "elbow": Q[:, 1]})
    torques = pd.DataFrame({"time": stamps, "shoulder_torque": U[:, 0]})
    with pytest.raises(ad.FileError, match="repeat or go back"):
        ad.read_motion([angles, torques], ARM)


@pytest.mark.parametrize(
    ("options", "title"),
    [({}, ""), ({"delimiter": ";"}, "A title\n"), ({"delimiter": "\t", "header": "t q"}, "")],
)
def test_a_table_without_headings(tmp_path, options, title):
    np.savetxt(tmp_path / "log.txt", np.column_stack([Q, TIME]), **options)
    (tmp_path / "log.txt").write_text(title + (tmp_path / "log.txt").read_text())
    motion = ad.read_motion(
        tmp_path / "log.txt", ARM, columns={"time": 3, "shoulder": 1, "elbow": 2}
    )
    assert_allclose(motion.q, Q, atol=1e-6)


def test_numbers_that_are_headings_stay_headings(tmp_path):
    pd.DataFrame(np.column_stack([TIME, Q])).to_csv(tmp_path / "log.csv", index=False)
    columns = {"time": "0", "shoulder": "1", "elbow": "2"}
    assert_allclose(ad.read_motion(tmp_path / "log.csv", ARM, columns=columns).q, Q, atol=1e-6)


@pytest.mark.parametrize("kind", ["npz", "mat", "parquet"])
def test_an_optimal_controls_states_and_one_input_fewer(tmp_path, kind):
    path = tmp_path / f"plan.{kind}"
    states = np.hstack([Q, V])
    if kind == "npz":
        np.savez_compressed(path, ts=TIME, xs=states, us=U[:-1], note=np.array({"a": 1}))
    elif kind == "mat":
        savemat(path, {"solution": {"ts": TIME, "xs": states.T, "us": U[:-1].T, "cost": 3.0}})
    else:
        pd.DataFrame({"ts": TIME, "xs": list(states), "us": [*U[:-1], U[-2]]}).to_parquet(path)
    columns = {"time": "ts", "positions": "xs[:2]", "velocities": "xs[2:4]", "inputs": "us"}
    motion, said = with_warnings(ad.read_motion, path, ARM, columns=columns)
    assert_allclose(np.hstack([motion.q, motion.v]), states, atol=1e-6)
    assert_allclose(motion.u, [*U[:-1], U[-2]])
    assert said == {}
    with pytest.raises(ad.FileError, match="'xs', which has 4 columns"):
        ad.read_motion(path, ARM, columns=columns | {"positions": "xs"})


def test_arrays_with_one_input_fewer():
    for u in (U[:-1], {"shoulder": U[:-1, 0], "elbow": U[:-1, 1]}):
        assert_allclose(ad.make_motion(ARM, TIME, Q, V, u=u).u, [*U[:-1], U[-2]])


def test_mujocos_own_arrays_are_converted(cases, tmp_path):
    path = cases / "readers/mjcf/w_first.xml"
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    data.qvel = [1, 0, 2, 0.5, 1, 2, 1]
    data.ctrl = 0.3
    log = {"time": [], "qpos": [], "qvel": [], "qacc": []}
    for _ in range(100):
        mujoco.mj_forward(model, data)
        for name, rows in log.items():
            rows.append(np.copy(getattr(data, name)))
        mujoco.mj_step(model, data)
    np.savez(tmp_path / "log.npz", **log)
    motion, said = with_warnings(ad.read_motion, tmp_path / "log.npz", ad.load(path))
    assert_allclose(motion.u, 0.3, atol=1e-8)
    assert said == {}


def test_a_lerobot_dataset_is_read_an_episode_at_a_time(tmp_path):
    (tmp_path / "meta").mkdir()
    (tmp_path / "data/chunk-000").mkdir(parents=True)
    names = {"names": {"motors": ["elbow.pos", "shoulder.pos"]}}
    info = {"fps": 50, "features": {"observation.state": names, "action": names}}
    (tmp_path / "meta/info.json").write_text(json.dumps(info))
    for episode in (0, 1):
        state = list(np.degrees(Q[:, ::-1]) * (1 + episode))
        rows = {"observation.state": state, "action": list(Q), "frame_index": range(51)}
        table = pd.DataFrame(rows).assign(episode_index=episode)
        table.to_parquet(tmp_path / f"data/chunk-000/episode_{episode}.parquet")
    motion = ad.read_motion(tmp_path, ARM, episode=1, angle_unit="deg")
    assert_allclose(motion.q, 2 * Q, atol=1e-6)
    with pytest.raises(ad.FileError, match=r"--episode N.*0, 1"):
        ad.read_motion(tmp_path, ARM, angle_unit="deg")
    with pytest.raises(ad.FileError, match="does not record the unit"):
        ad.read_motion(tmp_path, ARM, episode=1)


def test_one_flag_locks_what_was_not_logged_and_lists_it(real_robots, tmp_path, command):
    urdf = real_robots / "panda_description/urdf/panda.urdf"
    log = {f"panda_joint{k}": 0.3 * np.sin(k * TIME) - 1.5 * (k == 4) for k in range(1, 6)}
    pd.DataFrame({"time": TIME} | log).to_csv(tmp_path / "log.csv", index=False)
    arguments = ("analyze", urdf, tmp_path / "log.csv", "--out", tmp_path / "out", "--branches", 0)
    assert "--lock-unlogged" in command(*arguments)[2]
    printed = " ".join(command(*arguments, "--lock-unlogged")[1].split())
    for name in ("joint6", "joint7", "finger_joint1"):
        assert f"panda_{name} at 0 (not logged)" in printed


def test_a_spare_column_beside_a_missing_coordinate_is_refused(cases):
    folder = cases / "readers/osim"
    with pytest.raises(ad.FileError, match=r"no column for 'bend'.*bend_flexion"):
        ad.read_motion(folder / "misnamed.mot", ad.load(folder / "two.osim"))
