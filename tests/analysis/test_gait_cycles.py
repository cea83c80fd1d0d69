"""Gait by cycle and phase, with plates and without, and from markers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.motion.recovery import needed_ground_force
from tests.captures import write_c3d
from tests.references import with_warnings

QUICK = {"skip": ("branches", "sensitivity", "origins", "authority", "energy")}


@pytest.fixture(scope="module")
def plant(gait):
    return ad.load(gait / "subject01_simbody.osim")


@pytest.fixture(scope="module")
def walk(gait, plant):
    loads = gait / "subject01_walk1_grf.xml"
    return ad.read_motion(gait / "subject01_walk1_ik.mot", plant, loads=loads, lowpass=6)


def upward(motion, foot):
    return motion.u[:, motion.plant.inputs.index(f"{foot}_fy")]


def test_a_treadmill_walk_by_phase(plant, walk, tmp_path):
    results = ad.analyze(plant, walk, tmp_path / "out", **QUICK)
    (stance,) = results["cycles"].itertuples()
    assert (stance.side, np.isnan(stance.end)) == ("right", True)
    assert stance.speed == pytest.approx(1.15, abs=0.04)  # the belt's
    assert "1 whole right stance" in results.summary["notes"]["Cycles"]

    # A prototype, written apart from this, gave these in per cent of the weight.
    forward = 100 * results["phases"].pivot(index="source", columns="phase", values="forward")
    phases = ["loading", "mid_stance", "terminal_stance", "pre_swing"]
    assert_allclose(forward.loc["ankle_angle_r", phases], [-4.2, 4.3, -6.5, 9.8], atol=2.5)
    assert_allclose(forward.loc["knee_angle_r", phases], [-0.9, -1.9, 17.1, 5.1], atol=2.5)
    answer = results.summary["notes"]["Ground"]
    assert "propulsion from the right knee's flexor moment" in answer
    assert "right ankle's plantarflexor moment" in answer


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_whole_measured_cycles_stand_for_a_walk_over_the_ground(shared, tmp_path):
    results = ad.analyze("human", shared / "reference/people/walk.c3d", tmp_path / "out", **QUICK)
    used = results["cycles"].query("used == 1")
    assert used.side.tolist() == ["left", "right"]
    assert_allclose(used.start, [0.56, 1.15], atol=0.02)  # as the plates have them
    assert used.stance_share.between(0.58, 0.65).all()
    heel = results["motion"].set_index("time").pelvis_x
    travel = np.interp(used.end, heel.index, heel) - np.interp(used.start, heel.index, heel)
    assert_allclose(used.stride_length, travel, rtol=0.02)
    totals = results["phases"].query("source == 'total'").set_index(["side", "phase"])
    curves = results["cycle_curves"].query("kind == 'moment' and name == 'ankle_dorsiflexion'")
    for side in ("left", "right"):
        assert totals.forward[side, "mid_stance"] < 0 < totals.forward[side, "terminal_stance"]
        assert totals.sideways[side, "mid_stance"] > 0
        push = curves[curves.side == side].set_index("percent").value
        assert 42 < push.idxmin() < 56
        assert -1.8 < push.min() < -1.2


def test_hidden_plates_are_estimated(gait, plant, walk):
    hidden, warned = with_warnings(
        ad.read_motion, gait / "subject01_walk1_ik.mot", plant, lowpass=6
    )
    assert not warned
    assert {span["cause"] for span in hidden.record["estimated_loads"]} == {"no_plates"}
    for foot in ("calcn_r", "calcn_l"):
        error = upward(hidden, foot) - upward(walk, foot)
        assert np.sqrt(np.mean(error**2)) < 0.06 * plant.robot.mass * 9.81
    (stance,) = ad.gait_cycles(hidden).cycles
    assert (stance.start, stance.toe_off) == pytest.approx((0.617, 1.417), abs=0.05)


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_a_walk_from_video_is_steadied_and_a_squat_is_no_gait(shared):
    folder = shared / "reference/opencap"
    model = ad.load(folder / "LaiUhlrich2022.osim")
    video = ad.read_motion(folder / "walking1_videoAndMocap.mot", model)
    support = needed_ground_force(video)[:, 1] / (model.robot.mass * 9.81)
    assert video.record["steadied_hz"] == 4.5
    assert 0.6 < support.min() < support.max() < 1.5
    assert ad.gait_cycles(video).cycles[0].side == "left"
    with pytest.raises(ad.AffineDriftError, match="no whole stance"):
        ad.gait_cycles(ad.read_motion(folder / "squats1_videoAndMocap.mot", model, end=3))


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_markers_in_a_laboratorys_axes_work_as_they_come(plant, walk, tmp_path):
    labels = list(plant.spec.markers)
    z_up = plant.tree.placements(walk.q, labels)[..., :3, 3][..., [0, 2, 1]] * [1, -1, 1]
    path = write_c3d(tmp_path / "walk.c3d", labels, z_up, 60)
    motion = ad.fit_markers(path, plant, start=0.1, end=1.1).motion
    assert sorted(motion.record["unlogged"]) == ["mtp_angle_l", "mtp_angle_r"]
    assert motion.time[[0, -1]] == pytest.approx([0.1, 1.1])
    knee = [own.q[:, own.plant.positions.index("knee_angle_r")] for own in (motion, walk)]
    assert_allclose(knee[0], knee[1][6:67], atol=0.02)
    error = upward(motion, "calcn_r") - upward(walk, "calcn_r")[6:67]
    assert np.sqrt(np.mean(error**2)) < 0.06 * plant.robot.mass * 9.81
