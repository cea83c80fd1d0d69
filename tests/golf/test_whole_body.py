"""The golfer with legs, on the real swing and on a simulated one with plates."""

import re

import numpy as np
import pandas as pd
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.measurement.markers.tracks import read_markers
from tests.captures import write_c3d
from tests.standing_swing import LEGS, errors, standing_swing

pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
QUICK = {
    "body_mass": 80,
    "club": "driver",
    "skip": ("branches", "sensitivity", "origins", "authority"),
}


@pytest.fixture(scope="module")
def whole(driver, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole") / "out"
    return ad.analyze("golfer", driver, folder, body="whole", **QUICK)


@pytest.fixture(scope="module")
def upper(driver, tmp_path_factory):
    return ad.analyze(
        "golfer", driver, tmp_path_factory.mktemp("upper") / "out", shaft="flexible", **QUICK
    )


@pytest.fixture(scope="module")
def fitted(whole):
    plant = ad.load(whole.path / "fitted.toml")
    return plant, ad.read_motion(whole.path / "motion.csv", plant)


def total(table):
    return table[table.source == "total"].set_index("time")


def rms(errors):
    return np.sqrt(np.nanmean(errors**2))


def work_of(results, joints):
    """Return the work (J) of the sources whose names end with `joints`, on both sides."""
    work = results.summary["energy"]["work"]
    return sum(joules for name, joules in work.items() if name.endswith(joints))


def codes(record):
    return [notice["code"] for notice in record.get("notices", [])]


def test_the_whole_body_has_the_whole_mass():
    def model_mass(mass):
        return sum(body.mass for body in ad.golfer(mass=mass, body="whole").model.inertias)

    assert model_mass(100) - model_mass(60) == pytest.approx(40, rel=2e-4)


def test_every_marker_is_fitted(whole, upper):
    of_whole = whole["marker_errors"].drop(columns="time")
    of_upper = upper["marker_errors"].drop(columns="time")
    assert {"LKneeOut", "RToeIn", "HeadTop"} <= set(of_whole) - set(of_upper)
    assert rms(of_whole) < 0.010
    club = [name for name in of_whole if name.startswith("Marker")]
    assert rms(of_whole[club]) == pytest.approx(rms(of_upper[club]), abs=1e-4)


def test_the_ground_carries_the_weight_and_changes_the_momentum(whole, fitted):
    plant, motion = fitted
    events = whole.summary["events"]
    force = total(whole["ground"])[["fx", "fy", "fz"]]
    in_backswing = force.fz[events["address"] : events["top"]]
    assert in_backswing.mean() == pytest.approx(80.313 * 9.81, rel=0.03)

    def momentum(row):
        data = plant.model.createData()
        centroidal = pin.computeCentroidalMomentum(plant.model, data, motion.q[row], motion.v[row])
        return centroidal.linear.copy()

    top = np.searchsorted(motion.time, events["top"])
    change = momentum(-1) - momentum(top)
    weight = pin.computeTotalMass(plant.model) * plant.gravity
    impulse = np.trapezoid(force.to_numpy()[top:] + weight, motion.time[top:], axis=0)
    assert np.linalg.norm(change) > 20
    assert_allclose(impulse, change, atol=0.3)


def test_the_trunk_and_arms_work_as_in_the_upper_body(whole, upper):
    for joint in ("trunk", "girdle", "shoulder", "elbow", "wrist"):
        assert work_of(whole, joint) == pytest.approx(work_of(upper, joint), rel=0.1), joint
    hand_force = upper.summary["swing"]["hand_force"]
    assert whole.summary["swing"]["hand_force"] == pytest.approx(hand_force, rel=0.02)


def test_the_legs_work_reaches_the_pelvis(whole, upper, fitted):
    plant, motion = fitted
    work = whole.summary["energy"]["work"]
    model = plant.model
    data = model.createData()
    legs = [model.getJointId(name) for name in LEGS]

    def energies(k):
        """Return the energy of the legs, and that of all that they carry."""
        pin.forwardKinematics(model, data, motion.q[k], motion.v[k])
        own = [
            inertia.vtiv(data.v[j]) / 2 + 9.81 * inertia.mass * data.oMi[j].act(inertia.lever)[2]
            for j, inertia in enumerate(model.inertias)
        ]
        return np.array([np.sum(np.take(own, legs)), np.sum(np.delete(own, legs))])

    top = np.searchsorted(motion.time, whole.summary["events"]["top"])
    in_legs, above = energies(-1) - energies(top)
    by_legs = work["support"] + work_of(whole, ("hip", "knee", "ankle"))
    by_others = sum(joules for name, joules in work.items() if name != "gravity") - by_legs
    into_pelvis = by_legs - in_legs
    assert into_pelvis == pytest.approx(above - by_others, rel=0.002)
    assert into_pelvis == pytest.approx(upper.summary["energy"]["work"]["prescribed"], rel=0.1)


def test_the_legs_angles_are_anatomical(whole):
    angles = np.degrees(whole["motion"][LEGS])
    for side in ("lead", "trail"):
        assert angles[f"{side}_knee_flexion"].between(10, 55).all()
        assert 20 < angles[f"{side}_hip_flexion"][0] < 45
    assert "out_of_range" not in codes(whole.summary)


def test_what_the_motion_cannot_fix_is_marked(whole):
    ground = whole.summary["ground"]
    assert {"lead_foot", "trail_hip", "lead_ankle"} <= set(ground["depends_on_sharing"])
    assert "trunk" not in ground["depends_on_sharing"]


def test_the_ground_could_have_produced_the_real_swing(whole):
    assert whole["balance"].outside_feet.max() < 0.02
    bounds = whole.summary["plant"]["input_bounds"]
    assert all(whole["inputs"][name].abs().max() < bounds[name][1] for name in LEGS)
    assert set(codes(whole.summary)) <= {"markers_unused"}
    assert whole.summary["motion"]["consistent_fit"]["largest_marker_shift"] < 0.005


def test_leg_torques_are_withheld_where_no_ground_could_do(driver, tmp_path):
    plain = {"body": "whole", "shaft": "rigid", "fit": "kinematic"}
    skip = (*QUICK["skip"], "energy", "power", "reactions")
    results = ad.analyze("golfer", driver, tmp_path / "out", **QUICK | plain | {"skip": skip})
    assert "outside_feet" in codes(results.summary)
    inputs = results["inputs"]
    is_trusted = inputs.time <= results.summary["unreliable"]["start"]
    is_impossible = (results["balance"].outside_feet > 0.02) & is_trusted
    assert is_impossible.any()
    assert inputs[LEGS].isna().eq(is_impossible, axis=0).all(axis=None)
    assert inputs.spine_rotation.notna().all()


def test_each_foot_keeps_within_friction_while_the_feet_can_carry_the_load(whole):
    for side in ("lead", "trail"):
        force = total(whole[f"ground_{side}_foot"])[: whole.summary["events"]["top"]]
        assert (np.hypot(force.fx, force.fy) < 1.001 * force.fz).all()


def test_it_agrees_with_the_independent_model(fitted):
    assert ad.validate(*fitted).passed


def test_the_ghost_keeps_the_legs_on_their_path_or_lets_them_go(fitted):
    plant, motion = fitted
    start = len(motion.time) - 20
    kept = ad.ztcf(plant, motion, motion.time[start], follow=["legs"])
    limp = ad.ztcf(plant, motion, motion.time[start], follow=[])
    legs = [plant.positions.index(name) for name in (*LEGS, "pelvis_z", "pelvis_yaw")]
    assert_allclose(kept.q[-1, legs], motion.q[-1, legs], atol=2e-3)
    limp_end = start + len(limp.time) - 1
    assert np.abs(limp.q[-1, legs] - motion.q[limp_end, legs]).max() > 0.01


def test_a_capture_without_leg_markers_points_to_the_upper_body(driver, tmp_path):
    markers = read_markers(driver)
    labels = [label for label in markers.labels if not re.search("Knee|Ankle|Toe", label)]
    points = markers.points[:, np.isin(markers.labels, labels)]
    path = write_c3d(tmp_path / "legless.c3d", labels, points, 360)
    with pytest.raises(ad.AffineDriftError, match=r"legless.c3d.*--body upper"):
        ad.fit_swing(path, mass=80, body="whole")


def test_an_upper_body_calibration_serves_the_whole_body(driver, upper):
    fit = ad.fit_swing(driver, body="whole", calibration=upper.path / "fitted.toml")
    assert set(LEGS) <= set(fit.plant.inputs)
    assert fit.body_rms < 0.010


@pytest.mark.parametrize(
    ("marker_set", "seed", "mirrored"),
    [("gears", 0, False), ("plug-in-gait", 1, False), ("plug-in-gait", 2, True)],
)
def test_each_foot_s_force_and_the_legs_torques_are_recovered(tmp_path, marker_set, seed, mirrored):
    """The left-hander's plates come as a table, and the others' are in the capture."""
    truth = standing_swing(tmp_path, marker_set, seed, mirrored)
    loads = truth.loads if mirrored else None
    # The simulated club is rigid.
    weighed = ad.fit_swing(truth.path, loads=loads, body="whole", shaft="rigid")
    capture = weighed.motion.record["capture"]
    assert capture["assumed"]["mass"] == pytest.approx(72, rel=0.015)
    assert capture["mass_source"] == "the force plates"
    # The truth is unfiltered, and just before impact it holds more than the cut-off lets through.
    forces, torques = errors(weighed, truth)
    assert forces < 0.08
    assert torques < 0.175

    options = {"mass": 72, "body": "whole"}
    raw = ad.fit_swing(
        truth.path, loads=loads, raw_loads=True, calibration=weighed.plant, **options
    )
    forces, torques = errors(raw, truth)
    assert forces < 0.012
    assert torques < 0.16
    assert "large_residual" not in codes(raw.motion.record)

    without_plates = ad.fit_swing(truth.path, loads="none", calibration=raw.plant, **options)
    forces, torques = errors(without_plates, truth)
    assert 0.1 < forces < 0.3
    assert torques < 0.62


def test_one_foot_s_plate_does_not_weigh_the_golfer(tmp_path):
    truth = standing_swing(tmp_path)
    pd.read_csv(truth.loads).filter(regex="time|left").to_csv(tmp_path / "left.csv", index=False)
    with pytest.raises(ad.AffineDriftError, match=r"do not carry both feet.*--body-mass"):
        ad.fit_swing(truth.path, body="whole", loads=tmp_path / "left.csv")


def test_a_saved_swing_keeps_its_plates(tmp_path):
    path = standing_swing(tmp_path).path
    skip = QUICK["skip"]
    first = ad.analyze(
        "golfer", path, tmp_path / "a", body="whole", shaft="rigid", body_mass=72, skip=skip
    )
    saved = first.path
    again = ad.analyze(saved / "fitted.toml", saved / "motion.csv", tmp_path / "b", skip=skip)
    assert max(first.summary["ground"]["predicted_minus_measured_rms"]) < 60
    columns = ["fx", "fz", "my"]
    assert_allclose(again["ground"][columns], first["ground"][columns], atol=0.5)
    work = first.summary["energy"]["work"]
    assert again.summary["energy"]["work"] == pytest.approx(work, abs=0.05)


def test_no_source_gives_the_club_more_than_it_generated(whole):
    table = whole["energy"].query("source != 'initial'")
    energy = whole.summary["energy"]["kinetic_energy"]
    assert (table.share * energy <= table.generated + 0.1).all()
    assert_allclose(table.generated - table.absorbed, table.work, atol=0.01)
