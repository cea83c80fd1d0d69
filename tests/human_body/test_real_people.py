"""The bundled human on real captures, against their force plates and published values."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.measurement.markers.tracks import read_markers
from affinedrift_pin.motion.recovery import needed_ground_force
from tests.captures import other_side, write_c3d, write_trc

pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
# The mass (kg) and the span (s) in which all contact is on plates, from the data's own notes.
KNOWN = {
    "walk": (92, 0.8, 1.68),
    "stairs": (85, 0.58, 2.38),
    "pitch_left": (77.1, 0.21, 1.28),
    "pitch_right": (88.5, 0.61, 1.71),
}
QUICK = {"skip": ("branches", "sensitivity", "origins", "authority")}


@pytest.fixture(scope="module")
def people(shared):
    return shared / "reference/people"


@pytest.fixture(scope="module")
def fitted(people):
    @cache
    def fit(name, **options):
        ball = 0.145 if name.startswith("pitch") else None
        return ad.fit_human(people / f"{name}.c3d", ball=ball, **options)

    return fit


def on_plates(motion, name):
    _, start, end = KNOWN[name]
    return (motion.time >= start) & (motion.time <= end)


def rms(vectors):
    return np.sqrt(np.mean(np.sum(vectors**2, axis=1)))


def plates_force(motion):
    columns = [motion.plant.input_indices(f"{side}_foot_load")[:3] for side in ("left", "right")]
    return motion.u[:, columns].sum(axis=1)


@pytest.mark.parametrize("name", KNOWN)
def test_a_raw_capture_needs_nothing_else(fitted, name):
    fit = fitted(name)
    record = fit.motion.record
    is_pitch = name.startswith("pitch")
    assert fit.rms() < (0.012 if is_pitch else 0.005)
    assert record["capture"]["mass"] == pytest.approx(KNOWN[name][0], rel=0.03)
    assert record["filter"]["groups"][0]["cutoff_hz"] == (20 if is_pitch else 6)
    assert not [notice for notice in record["notices"] if notice.get("is_severe")]


@pytest.mark.parametrize(
    ("name", "share"), [("walk", 0.06), ("stairs", 0.06), ("pitch_right", 0.08)]
)
def test_hidden_plates_are_predicted(fitted, name, share):
    mass = KNOWN[name][0]
    hidden = fitted(name, loads="none", mass=mass).motion
    error = needed_ground_force(hidden) - plates_force(fitted(name).motion)
    assert rms(error[on_plates(hidden, name), 2:]) < share * mass * 9.81


@pytest.mark.parametrize(
    ("name", "force_share", "moment_share"),
    [("walk", 0.5, 0.65), ("stairs", 0.55, 0.72), ("pitch_left", 0.5, 0.5)],
)
def test_the_consistent_fit_cuts_the_residual(fitted, name, force_share, moment_share):
    """A steady offset is left, since the markers forbid moving it. The manual has the figures."""
    before = fitted(name, fit="kinematic")
    after = fitted(name)
    spans = [on_plates(after.motion, name)]
    if name.startswith("pitch"):
        spans.append(after.motion.time > KNOWN[name][2])
    for rows in spans:
        old, new = before.motion.residual[rows], after.motion.residual[rows]
        assert rms(new[:, :3]) < force_share * rms(old[:, :3])
        assert rms(new[:, 3:6]) < moment_share * rms(old[:, 3:6])
    assert after.motion.record["consistent_fit"]["marker_shift"] < 1.1 * before.rms()


def test_a_wrong_mass_stays_a_residual(fitted):
    light = fitted("walk", mass=60)
    assert light.rms() < 0.006
    assert "large_residual" in [notice["code"] for notice in light.motion.record["notices"]]


def test_a_mass_that_the_plates_contradict_is_named(people):
    with pytest.warns(ad.AffineDriftWarning, match=r"Severe: The plates weigh the person at 9\d"):
        ad.fit_human(people / "walk.c3d", mass=78, fit="kinematic")


def test_the_walk_has_ordinary_angles_and_moments(fitted):
    motion = fitted("walk").motion
    plant = motion.plant
    rows = on_plates(motion, "walk")
    for side in ("left", "right"):
        knee = np.degrees(motion.q[:, plant.positions.index(f"{side}_knee_flexion")])
        assert -6 < knee.min() < 10
        assert 55 < knee.max() < 75
        push_off = -motion.u[rows, plant.inputs.index(f"{side}_ankle_dorsiflexion")].min()
        assert 1.2 < push_off / plant.robot.mass < 1.8


def test_stances_off_the_plates_are_marked_and_not_scored(fitted, tmp_path):
    fit = fitted("walk")
    results = ad.analyze(fit.plant, fit, tmp_path / "out", **QUICK)
    contacts = results["contacts"]
    is_estimated = (contacts.left_foot_estimated | contacts.right_foot_estimated).to_numpy(bool)
    assert not is_estimated[on_plates(fit.motion, "walk")][:-1].any()
    assert is_estimated[(fit.motion.time < 0.6) | (fit.motion.time > 1.9)].all()
    measured = results["ground_net"].query("source == 'measured'")
    assert (measured.fz.isna().to_numpy() == is_estimated).all()

    saved = results.path
    again = ad.analyze(saved / "fitted.toml", saved / "motion.csv", tmp_path / "again", **QUICK)
    pd.testing.assert_frame_equal(again["cycles"], results["cycles"])


def test_a_pitch_loads_the_elbow_as_published(people, fitted, tmp_path):
    """Driveline gives 110.5 N·m. A ball of 145 g adds over 30 to what the arm alone needs."""
    fit = fitted("pitch_left")
    results = ad.analyze(fit.plant, fit, tmp_path / "ball", **QUICK)
    throw = results.summary["throw"]
    assert throw["hand"] == "right"
    assert 23 < throw["hand_speed"] < 34
    assert 150 < np.degrees(throw["peaks"]["shoulder_layback"]["value"]) < 190
    assert 700 < throw["peaks"]["shoulder_compression_force"]["value"] < 1400
    assert results.summary["events"]["release"] == fit.motion.time[-1]

    path = people / "pitch_left.c3d"
    bare = ad.analyze("human", path, tmp_path / "bare", ball=1e-4, fit="kinematic", **QUICK)
    of_the_arm = bare.summary["throw"]["peaks"]["elbow_varus_moment"]["value"]
    assert of_the_arm == pytest.approx(110.5, rel=0.05)
    assert 25 < throw["peaks"]["elbow_varus_moment"]["value"] - of_the_arm < 45


def test_other_axes_labels_and_units_give_the_same_angles(people, fitted, tmp_path):
    markers = read_markers(people / "walk.c3d")
    names = {"VSAC": "V.Sacral", "R.TO": "R_Toe", "L.TO": "L.Toe", "RASI": "R.ASIS"}
    labels = [f"Walker:{names.get(label, label)}" for label in markers.labels[:25]]
    y_up = markers.points[:, :25, [1, 2, 0]]
    other = ad.fit_human(
        write_trc(tmp_path / "y.trc", labels, y_up, 60, "m"), mass=92, fit="kinematic"
    )
    assert other.motion.record["capture"]["up"] == "+y"
    assert_allclose(
        other.motion.q[:, 4:], fitted("walk", fit="kinematic").motion.q[:, 4:], atol=0.03
    )


def test_what_cannot_be_known_is_refused(people, tmp_path):
    markers = read_markers(people / "walk.c3d")
    labels, points = markers.labels[:25], markers.points[:, :25]
    with pytest.raises(ad.AffineDriftError, match=r"mass is needed.*no plates.*--body-mass"):
        ad.fit_human(write_c3d(tmp_path / "bare.c3d", labels, points, 60))
    with pytest.raises(ad.AffineDriftError, match="no throw was found"):
        ad.fit_human(people / "walk.c3d", ball=0.145)
    swapped = [label if label in ("ROFF", "RHEA") else other_side(label) for label in labels]
    with pytest.raises(ad.AffineDriftError, match="mirrored"):
        ad.fit_human(write_c3d(tmp_path / "swapped.c3d", swapped, points, 60), mass=92)
    with pytest.raises(ad.AffineDriftError, match=r"too few markers on: pelvis.*--marker-set"):
        ad.fit_human(write_c3d(tmp_path / "few.c3d", labels[12:], points[:, 12:], 60), mass=92)
    with pytest.raises(ad.AffineDriftError, match="golf model"):
        ad.analyze("human", people / "walk.c3d", tmp_path / "out", club="driver")
