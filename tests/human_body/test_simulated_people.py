"""The bundled human on simulated captures, whose true motion is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline

import affinedrift_pin as ad
from affinedrift_pin.human_body.marker_set import read_marker_set
from affinedrift_pin.human_body.shoulders import anatomical_angles
from affinedrift_pin.motion.recovery import needed_ground_force
from tests.captures import write_c3d
from tests.references import with_warnings

RATE = 100
PERSON = {"height": 1.7, "mass": 65}


def postures(plant, count, **degrees):
    q = np.zeros((count, len(plant.positions)))
    for name, values in degrees.items():
        for column, position in enumerate(plant.positions):
            if position.endswith(name):
                q[:, column] = np.radians(values)
    return q


def captured(path, plant, q, leave_off=(), forwards=None):
    """Write Plug-in Gait's markers, 3 mm off their places and with 0.3 mm of noise."""
    worn = read_marker_set("plug-in-gait").markers
    placing = np.random.default_rng(0)
    tracks = {}
    for label, marker in worn.items():
        place = np.array(marker.xyz) * PERSON["height"] / 1.8 + placing.normal(0, 0.003, 3)
        place[0] += (forwards or {}).get(label, 0.0)
        if not marker.link.endswith(leave_off) and not marker.also:
            tracks[label] = (plant.tree.placements(q, [marker.link])[:, 0] @ [*place, 1])[:, :3]
    points = np.stack(list(tracks.values()), axis=1)
    return write_c3d(path, tracks, points + placing.normal(0, 0.0003, points.shape), RATE)


def on_its_feet(plant, q):
    """Slide the pelvis so that the left ankle stays where it is in standing."""
    ankles = plant.tree.placements(np.vstack([0 * q[0], q]), ["left_foot"])[:, 0, :3, 3]
    q[:, :3] += ankles[0] - ankles[1:]
    return q


def squats(plant, depth, **others):
    bends = {"hip_flexion": depth, "knee_flexion": 2 * depth, "ankle_dorsiflexion": depth}
    return on_its_feet(plant, postures(plant, len(depth), **bends, **others))


@pytest.mark.filterwarnings("ignore:The feet move")
def test_the_bundled_file_is_the_builders():
    bundled = ad.load("human")
    built = ad.human()
    assert bundled.spec == built.spec
    state = np.random.default_rng(0).normal(size=(2, len(built.coordinates)))
    assert_allclose(*(ad.decompose(plant, *state).total for plant in (bundled, built)), rtol=1e-6)
    assert ad.human(mass=61, sex="female").robot.mass == pytest.approx(61, abs=0.01)


def test_an_arm_that_is_lifted_sideways_overhead_does_not_lock(tmp_path):
    plant = ad.human(**PERSON)
    time = np.arange(200) / RATE
    lift = 85 - 75 * np.cos(np.pi * time)
    q = postures(plant, len(time), shoulder_abduction=lift, elbow_flexion=40)
    fit, warned = with_warnings(ad.fit_human, captured(tmp_path / "a.c3d", plant, q), mass=65)
    assert not warned
    assert fit.motion.record["capture"]["height"] == pytest.approx(1.7, abs=0.04)
    for side in ("left", "right"):
        angles = anatomical_angles(fit.motion, side)
        assert_allclose(np.degrees(angles["elevation"]), lift, atol=6)
        assert np.abs(np.degrees(angles["plane"][np.abs(lift - 90) < 45])).max() < 8
        # The arm's weight on its own lever is about 10 N·m.
        assert np.abs(fit.motion.u[:, fit.plant.input_indices(f"{side}_shoulder")]).max() < 16


def test_a_jump_without_plates_has_no_load_in_flight(tmp_path):
    plant = ad.human(**PERSON)
    time = np.arange(200) / RATE
    flight = 0.4
    speed = 9.81 * flight / 2
    # The centre of mass dips, rises to take off at 0.8 s, falls freely, and dips again.
    height = CubicHermiteSpline(
        [0, 0.55, 0.8, 1.2, 1.45, 2],
        [-0.04, -0.28, -0.04, -0.04, -0.28, -0.04],
        [0, 0, speed, -speed, 0, 0],
    )(time)
    depths = np.linspace(0, 70, 200)
    lowering = plant.tree.centres_of_mass(squats(plant, depths))[:, 2]
    lowering -= lowering[0]
    is_flying = (time > 0.8) & (time < 1.2)
    q = squats(plant, np.interp(-np.where(is_flying, -0.04, height), -lowering, depths))
    q[is_flying, 2] += height[is_flying] + 0.04
    motion = ad.fit_human(captured(tmp_path / "jump.c3d", plant, q), mass=65).motion

    assert motion.record["filter"]["groups"][0]["cutoff_hz"] == 12
    in_the_air = (time > 0.88) & (time < 1.12)
    assert not motion.ground.modes[in_the_air].any()
    assert motion.ground.modes[(time > 0.5) & (time < 0.7)].all()
    upward = needed_ground_force(motion)[:, 2] / (65 * 9.81)
    assert np.abs(upward[in_the_air]).max() < 0.05
    assert upward.mean() == pytest.approx(1, abs=0.03)


def test_a_static_trial_tells_a_misplaced_marker_from_a_bent_knee(tmp_path):
    plant = ad.human(**PERSON)
    depth = 25 - 3 * np.cos(np.arange(60) / 10)
    misplaced = {"LKNE": 0.025, "RKNE": 0.025}
    trial = captured(tmp_path / "trial.c3d", plant, squats(plant, depth), forwards=misplaced)
    static = captured(tmp_path / "static.c3d", plant, postures(plant, 10), forwards=misplaced)

    def knee_error(**options):
        fit = ad.fit_human(trial, mass=65, fit="kinematic", **options)
        knee = fit.motion.q[:, fit.plant.positions.index("left_knee_flexion")]
        return abs(np.mean(np.degrees(knee) - 2 * depth))

    assert knee_error(calibrate_on=static) < 1.5 < knee_error()


def test_a_set_for_the_legs_alone_is_fitted_and_warned_of(tmp_path):
    plant = ad.human(**PERSON)
    depth = 25 - 20 * np.cos(np.arange(100) / 25)
    upper = ("thorax", "head", "girdle", "arm", "hand")
    path = captured(tmp_path / "legs.c3d", plant, squats(plant, depth), leave_off=upper)
    fit, warned = with_warnings(ad.fit_human, path, mass=65, start=0.2, end=0.8)
    assert list(warned) == ["unmarked_parts"]
    assert fit.motion.time[[0, -1]] == pytest.approx([0.2, 0.8])
    knee = fit.motion.q[:, fit.plant.positions.index("right_knee_flexion")]
    assert_allclose(np.degrees(knee), 2 * depth[20:81], atol=3)
