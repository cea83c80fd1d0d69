"""The golfer with legs, on the real swing and on a simulated one with plates."""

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
    return ad.analyze(
        "golfer", driver, tmp_path_factory.mktemp("whole") / "out", body="whole", **QUICK
    )


@pytest.fixture(scope="module")
def upper(driver, tmp_path_factory):
    return ad.analyze("golfer", driver, tmp_path_factory.mktemp("upper") / "out", **QUICK)


@pytest.fixture(scope="module")
def fitted(whole):
    plant = ad.load(whole.path / "fitted.toml")
    return plant, ad.read_motion(whole.path / "motion.csv", plant)


def total(table):
    return table[table.source == "total"].set_index("time")


def test_the_whole_body_has_the_whole_mass():
    masses = [
        sum(x.mass for x in ad.golfer(mass=mass, body="whole").model.inertias) for mass in (60, 100)
    ]
    assert masses[1] - masses[0] == pytest.approx(40, rel=2e-4)


def test_every_marker_is_fitted(whole, upper):
    errors, before = (x["marker_errors"].drop(columns="time") for x in (whole, upper))
    assert {"LKneeOut", "RToeIn", "HeadTop"} <= set(errors) - set(before)
    assert np.sqrt(np.nanmean(errors**2)) < 0.010
    club = [name for name in errors if name.startswith("Marker")]
    assert np.sqrt(np.nanmean(errors[club] ** 2)) == pytest.approx(
        np.sqrt(np.nanmean(before[club] ** 2)), abs=1e-4
    )


def test_the_ground_carries_the_weight_and_changes_the_momentum(whole, fitted):
    (plant, motion), events = fitted, whole.summary["events"]
    force, mass = total(whole["ground"])[["fx", "fy", "fz"]], pin.computeTotalMass(plant.model)
    assert force.fz[events["address"] : events["top"]].mean() == pytest.approx(
        80.313 * 9.81, rel=0.03
    )
    top, data = np.searchsorted(motion.time, events["top"]), plant.model.createData()
    start, end = (
        pin.computeCentroidalMomentum(plant.model, data, motion.q[k], motion.v[k]).linear.copy()
        for k in (top, -1)
    )
    impulse = np.trapezoid(force.to_numpy()[top:] + mass * plant.gravity, motion.time[top:], axis=0)
    assert np.linalg.norm(end - start) > 20
    assert_allclose(impulse, end - start, atol=0.3)


def test_the_trunk_and_arms_work_as_in_the_upper_body(whole, upper):
    work, before = (x.summary["energy"]["work"] for x in (whole, upper))
    for joint in ("trunk", "girdle", "shoulder", "elbow", "wrist"):
        found, expected = (
            sum(x for name, x in table.items() if name.endswith(joint)) for table in (work, before)
        )
        assert found == pytest.approx(expected, rel=0.1), joint
    assert whole.summary["swing"]["hand_force"] == pytest.approx(
        upper.summary["swing"]["hand_force"], rel=0.02
    )


def test_the_legs_work_reaches_the_pelvis(whole, upper, fitted):
    (plant, motion), work = fitted, whole.summary["energy"]["work"]
    model, data = plant.model, plant.model.createData()
    legs = [model.getJointId(name) for name in LEGS]

    def energies(k):
        """Of the legs, and of all that they carry."""
        pin.forwardKinematics(model, data, motion.q[k], motion.v[k])
        own = [
            inertia.vtiv(data.v[j]) / 2 + 9.81 * inertia.mass * data.oMi[j].act(inertia.lever)[2]
            for j, inertia in enumerate(model.inertias)
        ]
        return np.array([np.sum(np.take(own, legs)), np.sum(np.delete(own, legs))])

    in_legs, above = energies(-1) - energies(
        np.searchsorted(motion.time, whole.summary["events"]["top"])
    )
    by_legs = work["support"] + sum(
        x for name, x in work.items() if name.endswith(("hip", "knee", "ankle"))
    )
    by_others = sum(x for name, x in work.items() if name != "gravity") - by_legs
    assert by_legs - in_legs == pytest.approx(above - by_others, rel=0.002)
    assert by_legs - in_legs == pytest.approx(
        upper.summary["energy"]["work"]["prescribed"], rel=0.1
    )


def test_the_legs_angles_are_anatomical(whole):
    angles = np.degrees(whole["motion"][LEGS])
    for side in ("lead", "trail"):
        assert angles[f"{side}_knee_flexion"].between(10, 55).all()
        assert 20 < angles[f"{side}_hip_flexion"][0] < 45
    assert "out_of_range" not in [x["code"] for x in whole.summary["notices"]]


def test_what_the_motion_cannot_fix_is_marked(whole):
    ground = whole.summary["ground"]
    assert {"lead_foot", "trail_hip", "lead_ankle"} <= set(ground["depends_on_sharing"])
    assert "trunk" not in ground["depends_on_sharing"]
    outside = whole["balance"].set_index("time").outside_feet
    assert outside[: whole.summary["events"]["top"]].max() == 0
    assert ground["farthest_outside_feet"] > 0.1
    codes = [x["code"] for x in whole.summary["notices"]]
    assert "outside_feet" in codes and "impossible_torque" not in codes


def test_each_foot_keeps_within_friction_while_the_feet_can_carry_the_load(whole):
    for side in ("lead", "trail"):
        force = total(whole[f"ground_{side}_foot"])[: whole.summary["events"]["top"]]
        assert (np.hypot(force.fx, force.fy) < 1.001 * force.fz).all()


def test_it_agrees_with_the_independent_model(fitted):
    assert ad.validate(*fitted).passed


def test_the_ghost_keeps_the_legs_on_their_path_or_lets_them_go(fitted):
    plant, motion = fitted
    kept, limp = (
        ad.ztcf(plant, motion, motion.time[-20], follow=follow) for follow in (["legs"], [])
    )
    legs = [plant.positions.index(name) for name in (*LEGS, "pelvis_z", "pelvis_yaw")]
    assert_allclose(kept.q[-1, legs], motion.q[-1, legs], atol=2e-3)
    assert (
        np.abs(limp.q[-1, legs] - motion.q[len(motion.time) - 21 + len(limp.time), legs]).max()
        > 0.01
    )


def test_a_capture_without_leg_markers_points_to_the_upper_body(driver, tmp_path):
    markers = read_markers(driver)
    kept = [
        k
        for k, label in enumerate(markers.labels)
        if not any(x in label for x in ("Knee", "Ankle", "Toe"))
    ]
    path = write_c3d(
        tmp_path / "legless.c3d", [markers.labels[k] for k in kept], markers.points[:, kept], 360
    )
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
    truth, options = (
        standing_swing(tmp_path, marker_set, seed, mirrored),
        {"mass": 72, "body": "whole"},
    )
    loads = truth.loads if mirrored else None
    weighed = ad.fit_swing(truth.path, loads=loads, body="whole")
    capture = weighed.motion.record["capture"]
    assert (capture["assumed"]["mass"], capture["mass_source"]) == (
        pytest.approx(72, rel=0.015),
        "the force plates",
    )
    # The truth is unfiltered, and just before impact it holds more than the default cut-off lets
    # through.
    forces, torques = errors(weighed, truth)
    assert forces < 0.08 and torques < 0.175
    fit = ad.fit_swing(
        truth.path, loads=loads, raw_loads=True, calibration=weighed.plant, **options
    )
    forces, torques = errors(fit, truth)
    assert forces < 0.012 and torques < 0.16
    assert "large_residual" not in [x["code"] for x in fit.motion.record.get("notices", [])]
    forces, torques = errors(
        ad.fit_swing(truth.path, loads="none", calibration=fit.plant, **options), truth
    )
    assert 0.1 < forces < 0.3 and torques < 0.62


def test_one_foot_s_plate_does_not_weigh_the_golfer(tmp_path):
    truth = standing_swing(tmp_path)
    pd.read_csv(truth.loads).filter(regex="time|left").to_csv(tmp_path / "left.csv", index=False)
    with pytest.raises(ad.AffineDriftError, match=r"do not carry both feet.*--body-mass"):
        ad.fit_swing(truth.path, body="whole", loads=tmp_path / "left.csv")


def test_a_saved_swing_keeps_its_plates(tmp_path):
    path, options = standing_swing(tmp_path).path, {"skip": QUICK["skip"]}
    first = ad.analyze("golfer", path, tmp_path / "a", body="whole", body_mass=72, **options)
    again = ad.analyze(
        first.path / "fitted.toml", first.path / "motion.csv", tmp_path / "b", **options
    )
    assert max(first.summary["ground"]["predicted_minus_measured_rms"]) < 60
    assert_allclose(
        again["ground"][["fx", "fz", "my"]], first["ground"][["fx", "fz", "my"]], atol=0.5
    )
    assert again.summary["energy"]["work"] == pytest.approx(
        first.summary["energy"]["work"], abs=0.05
    )


def test_no_source_gives_the_club_more_than_it_generated(whole):
    table, energy = (
        whole["energy"].query("source != 'initial'"),
        whole.summary["energy"]["kinetic_energy"],
    )
    assert (table.share * energy <= table.generated + 0.1).all()
    assert_allclose(table.generated - table.absorbed, table.work, atol=0.01)
