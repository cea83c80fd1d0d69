"""A real log adds up and replays, because what its model misses is a source."""

import numpy as np
import pandas as pd
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.references import energies, with_warnings

ANGLES = {"Joint1": "pos_meas1", "Joint2": "pos_meas2"}
TORQUES = {"Joint1_torque": "tau_meas1", "Joint2_torque": "tau_meas2"}
RATES = {"Joint1_vel": "vel_meas1", "Joint2_vel": "vel_meas2"}


@pytest.fixture(scope="module", params=[{}, RATES], ids=["angles", "with velocities"])
def log(shared, request):
    folder = shared / "reference/double_pendulum"
    plant = ad.load(folder / "double_pendulum.urdf")
    columns = ANGLES | TORQUES | request.param
    return with_warnings(ad.read_motion, folder / "trajectory_11.csv", plant, columns=columns)[0]


def test_the_residual_is_what_pinocchio_needs_beyond_the_torques(log):
    model = log.plant.model
    data = model.createData()
    needed = [
        pin.rnea(model, data, *state).copy() for state in zip(log.q, log.v, log.a, strict=True)
    ]
    joints = [log.plant.robot.joints[name] for name in log.plant.coordinates]
    damping, friction = np.array([(joint.damping, joint.friction) for joint in joints]).T
    rubbing = damping * log.v + friction * np.tanh(log.v / 1e-3)
    assert_allclose(log.residual, needed + rubbing - log.u, atol=1e-10)
    parts = log.decompose()
    assert_allclose(parts.total, log.a, atol=1e-9)
    # It is neither drift nor control.
    free = [
        pin.aba(model, data, *state).copy() for state in zip(log.q, log.v, -rubbing, strict=True)
    ]
    assert_allclose(parts.drift, free, atol=1e-9)
    assert_allclose(parts.ztcf, free, atol=1e-9)


@pytest.mark.parametrize("start", [0, 2, 4.5])
def test_a_replay_follows_the_log(shared, log, start):
    replay = ad.intervene(log.plant, log, start, end=start + 0.3)
    rows = np.searchsorted(log.time, replay.time)
    assert np.abs(replay.q - log.q[rows]).max() < 1e-4
    assert_allclose(replay.residual, log.residual[rows], atol=1e-3)
    without = ad.intervene(log.plant, log, start, end=start + 0.3, off="residual")
    assert np.abs(without.q - log.q[rows]).max() > 0.01
    assert "residual" not in without.decompose().sources


def test_only_a_branch_that_keeps_a_control_carries_it(log):
    start = log.time[1500]
    branch = ad.ztcf(log.plant, log, start, end=start + 0.3)
    drifting = ad.simulate(log.plant, log.q[1500], log.v[1500], branch.time)
    assert_allclose(branch.q, drifting.q, atol=1e-6)
    one_off = ad.ztcf(log.plant, log, start, "Joint1", end=start + 0.3)
    assert_allclose(one_off.residual, log.residual[1500:][: len(one_off.time)], atol=1e-6)


def test_energy_and_origins_close(log):
    span = log.between(1, 2)
    flow = ad.energy_flow(log.plant, span)
    kinetic, _ = energies(log.plant, span)
    assert sum(flow.work.values()) == pytest.approx(kinetic[-1] - kinetic[0], abs=1e-5)
    assert abs(flow.work["residual"]) > 0.01
    assert_allclose(ad.origins(log.plant, span).total, span.v, atol=1e-6)


def test_the_report_of_a_log(log, tmp_path):
    results, said = with_warnings(ad.analyze, log.plant, log.between(1, 2), tmp_path, branches=2)
    assert set(said) == {"model_misses", "missing_meshes"}
    span = log.between(1, 2)
    share = np.linalg.norm(span.residual) / np.linalg.norm(span.u)
    assert results.summary["headlines"][0]["value"] == pytest.approx(100 * share)
    for table in ("accelerations", "power", "origins", "energy", "torques", "com"):
        assert "residual" in set(results[table].source), table
    cut = results["cut_outs"].set_index("motor").loc["Joint2"]
    branch = ad.ztcf(log.plant, log, cut.start, "Joint2", end=cut.start + cut.duration)
    departures = branch.q[-1] - log.q[np.searchsorted(log.time, branch.time[-1])]
    assert cut.departure == pytest.approx(departures[log.plant.positions.index(cut.joint)], 1e-3)


def test_a_good_velocity_is_kept_and_a_lagging_one_replaced():
    plant = ad.load("arm_2r")
    noise = np.random.default_rng(0)
    time = np.arange(0, 4, 0.002)
    phase = np.outer(time, [2, 3])
    q = np.sin(phase) + noise.normal(0, 2e-3, phase.shape)
    true_v = np.cos(phase) * [2, 3]
    lagging = np.cos(phase - [0, 0.3]) * [2, 3] + noise.normal(0, 1e-3, phase.shape)
    motion, _ = with_warnings(ad.make_motion, plant, time, q, lagging, u=0 * q, lowpass=8)
    alone, _ = with_warnings(ad.make_motion, plant, time, q, u=0 * q, lowpass=8)
    errors = (motion.v - true_v)[200:-200].std(axis=0)
    assert errors[0] < (alone.v - true_v)[200:-200, 0].std() / 3
    assert errors[1] < 0.03


def test_a_long_log_gets_no_analysis_of_one_movement(tmp_path):
    plant = ad.load("pendulum")
    time = np.arange(20_001) / 1000
    table = pd.DataFrame({"time": time, "pivot": np.sin(time), "pivot_torque": 0.0})
    motion, _ = with_warnings(ad.read_motion, table, plant)
    results, _ = with_warnings(ad.analyze, plant, motion, tmp_path, branches=1)
    assert {"torques", "sweep"} <= set(results.tables)
    assert not {"origins", "sensitivity"} & set(results.tables)
    assert "--start" in results.summary["notes"]["Left out"]
