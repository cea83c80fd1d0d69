"""Fitting a swing to a capture: the real one, changed copies of it, and simulated ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import affinedrift_pin as ad
from affinedrift_pin.affine.decomposition import decompose_states
from affinedrift_pin.golf.capture.events import detect_events
from affinedrift_pin.golf.capture.record import events_of
from affinedrift_pin.golf.measures import net_wrenches
from affinedrift_pin.golf.swing import SwingCurves
from affinedrift_pin.measurement.markers.clusters import centroid
from affinedrift_pin.measurement.markers.tracks import read_markers
from tests.captures import other_side, recovery_errors, simulated_capture, write_c3d, write_trc
from tests.references import position, speed, with_warnings

pytestmark = pytest.mark.filterwarnings("ignore:These markers are missing")
# Columns of the real capture.
HEAD = [29, 30, 31]
SHAFT = [32, 33, 34]
BACK = [5, 6, 7]


@pytest.fixture(scope="module")
def markers(driver):
    return read_markers(driver)


@pytest.fixture(scope="module")
def fit(driver):
    return ad.fit_swing(driver, mass=80, club="driver")


def swing_of(fit):
    """Return the measures that a summary gives under `swing`."""
    motion = fit.motion
    net = net_wrenches(decompose_states(motion.plant, motion.states()), motion.a)
    return SwingCurves(motion, events_of(motion), net).section().stored()


def hidden(markers, columns, first, stop):
    points = markers.points.copy()
    points[first:stop, columns] = np.nan
    return points


def mirrored_label(label):
    swaps = {"Left": "Right", "Right": "Left", "LBack": "RBack", "RBack": "LBack"}
    for ending, opposite in swaps.items():
        if label.endswith(ending):
            return label.replace(ending, opposite)
    return other_side(label)


def test_the_real_swing(fit):
    plant = fit.plant
    motion = fit.motion
    assert fit.body_rms <= 0.012
    assert fit.club_rms <= 0.003

    frames = motion.record["capture"]["frames"]
    assert frames["impact"] == 476
    assert abs(frames["top"] - 397) <= 5
    assert motion.time[-1] == fit.impact

    swing = swing_of(fit)
    assert swing["head_marker_speed"] == pytest.approx(51.0, rel=0.02)
    assert 430 < swing["hand_force"] < 530
    assert swing["peak_couple"] > 20
    assert swing["couple_turns_negative"] < fit.impact - 0.011

    status = ad.decompose(plant, motion.q, motion.v, prescribed=motion.a).constraints
    assert max(status.position_residual.max(), status.velocity_residual.max()) < 1e-9
    replay = ad.intervene(plant, motion, fit.top)
    miss = position(plant, replay, "clubhead")[-1] - position(plant, motion, "clubhead")[-1]
    assert np.linalg.norm(miss) < 1e-3
    assert ad.origins(plant, motion).closure < 1e-3

    layout = plant.tree.coordinates
    assert ((layout.lower < motion.q) & (motion.q < layout.upper)).all()
    assert np.degrees(motion.q[0, plant.positions.index("lead_elbow_flexion")]) < 25


@pytest.mark.filterwarnings("ignore:The markers labelled left")
@pytest.mark.parametrize("change", ["mirrored", "left-hander", "turned, Z up, mm, prefixed", "trc"])
def test_the_same_capture_in_another_form(tmp_path, markers, fit, change):
    labels = markers.labels
    points = markers.points
    handedness = "right"
    if change in ("mirrored", "left-hander"):
        points = points * (1, 1, -1)
        handedness = "left"
    if change == "left-hander":
        labels = [mirrored_label(label) for label in labels]
    if "turned" in change:
        turn = Rotation.from_euler("xz", [90, 127], degrees=True).as_matrix()
        points = points @ turn.T + 2
        labels = [f"Ann:{label}" for label in labels]
    if change == "trc":
        path = write_trc(tmp_path / "swing.trc", labels, points, 360)
    else:
        path = write_c3d(tmp_path / "swing.c3d", labels, points, 360)

    other = ad.fit_swing(path, mass=80)
    assert other.motion.record["capture"]["handedness"] == handedness
    expected = speed(fit.plant, fit.motion, "clubhead")
    assert_allclose(speed(other.plant, other.motion, "clubhead"), expected, atol=1e-3)
    assert_allclose(other.motion.u, fit.motion.u, atol=0.1)


@pytest.mark.parametrize("club", ["driver", "7-iron"])
@pytest.mark.parametrize("marker_set", ["gears", "plug-in-gait"])
@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_a_known_swing_is_recovered(tmp_path, marker_set, club):
    path, plant, swing = simulated_capture(tmp_path, marker_set, club)
    found = ad.fit_swing(path, mass=72, club=club)
    assert found.impact == pytest.approx(1.06)
    assert found.top == pytest.approx(0.8, abs=0.015)
    true_speed = speed(plant, swing, "clubhead")[-1]
    assert speed(found.plant, found.motion, "clubhead")[-1] == pytest.approx(true_speed, rel=0.01)
    # Every angle is 10° off the fit's priors, and what the markers cannot see stays off. The manual
    # gives these figures.
    angles, torques = recovery_errors(found, swing)
    assert angles < 7
    assert torques < {"driver": 0.18, "7-iron": 0.3}[club]


def test_faults_in_the_markers_do_not_reach_the_results(tmp_path, markers, fit):
    points = hidden(markers, HEAD[:1], 0, 70)
    points[[463, 479], HEAD[1]] += 0.06  # spikes
    points[440:, [15, 20]] = points[440:, [20, 15]]  # labels swapped on the body
    points[450:, SHAFT[:2]] = points[450:, SHAFT[1::-1]]  # and on the club
    points[300:310, 1] = 0  # a gap written as zeros
    points[100:104, 14] += 0.3  # a ghost marker
    # One marker comes in two pieces with the same label.
    labels = [*markers.labels, "LElbowOut"]
    points = np.concatenate([points, hidden(markers, [13], 0, 200)[:, [13]]], axis=1)
    points[200:, 13] = np.nan

    with pytest.warns(ad.AffineDriftWarning, match="far from their tracks|Long marker gaps"):
        other = ad.fit_swing(write_c3d(tmp_path / "faulty.c3d", labels, points, 360), mass=80)
    assert other.impact == fit.impact
    found = swing_of(other)
    expected = swing_of(fit)
    tolerances = {"clubhead_speed": 0.2, "hand_force": 5, "face_angle": 0.02, "peak_couple": 1}
    for name, tolerance in tolerances.items():
        assert found[name] == pytest.approx(expected[name], abs=tolerance)
    assert np.abs(other.motion.u[-150:] - fit.motion.u[-150:]).max() < 20


def test_a_gap_in_the_downswing_is_bridged_and_flagged(tmp_path, markers, fit):
    points = hidden(markers, HEAD + SHAFT, 430, 460)
    path = write_c3d(tmp_path / "gap.c3d", markers.labels, points, 360)
    with pytest.warns(ad.AffineDriftWarning, match="^Severe: "):
        other = ad.fit_swing(path, calibration=fit.plant)
    assert np.abs(other.motion.u).max() < 1.5 * np.abs(fit.motion.u).max()


def test_a_calibration_is_reused_with_its_club_and_any_mass(tmp_path, driver, fit):
    fit.plant.save(tmp_path / "fitted.toml")
    again = ad.fit_swing(driver, calibration=tmp_path / "fitted.toml", mass=80, club="driver")
    assert_allclose(again.motion.u, fit.motion.u, atol=1e-3)
    lighter = ad.fit_swing(driver, calibration=fit.plant, mass=60)
    thorax_mass = fit.plant.robot.links["thorax"].mass
    assert lighter.plant.robot.links["thorax"].mass == pytest.approx(0.75 * thorax_mass)
    _, said = with_warnings(ad.fit_swing, driver, calibration=fit.plant, club="7-iron")
    assert "club_mismatch" in said


@pytest.mark.parametrize(
    ("options", "words"), [({"impact": 1.33}, "already slowed"), ({"lowpass": 6}, "suits gait")]
)
def test_choices_that_ruin_a_swing_are_flagged(driver, fit, options, words):
    with pytest.warns(ad.AffineDriftWarning) as caught:
        ad.fit_swing(driver, calibration=fit.plant, **options)
    said = "\n".join(str(warning.message) for warning in caught)
    assert words in said
    assert "which no golfer has" in said


@pytest.mark.parametrize("phase", [0, 1, 2])
def test_events_at_a_low_rate(markers, phase):
    with pytest.warns(ad.AffineDriftWarning, match="too low"):
        found = detect_events(markers.time[phase::3], centroid(markers.points[phase::3, HEAD]), {})
    assert found.impact == (476 - phase) // 3


def test_a_flexible_shaft_fits_better_and_keeps_its_residual(driver, fit):
    with pytest.warns(ad.AffineDriftWarning, match="residual"):
        flexible = ad.fit_swing(driver, mass=80, shaft="flexible")
    assert flexible.club_rms < 0.5 * fit.club_rms
    assert flexible.plant.inputs == fit.plant.inputs
    residuals = flexible.motion.record["inverse_dynamics"]["peak_residual"]
    assert {name[:6] for name in residuals} == {"shaft_"}
    assert swing_of(flexible)["hand_force"] == pytest.approx(swing_of(fit)["hand_force"], rel=0.1)


def test_a_compliant_grip_changes_little(driver, fit):
    def coasting_speed(swing):
        branch = ad.ztcf(swing.plant, swing.motion, swing.impact - 0.05)
        return speed(swing.plant, branch, "clubhead")[-1]

    soft = ad.fit_swing(driver, calibration=fit.plant, grip="compliant")
    assert soft.plant.spec.loop == ()
    assert coasting_speed(soft) == pytest.approx(coasting_speed(fit), rel=0.01)
    assert swing_of(soft)["hand_force"] == pytest.approx(swing_of(fit)["hand_force"], rel=1e-3)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("truncated", "truncated"),
        ("damaged", "C3D|swing"),
        ("still", "no swing"),
        ("no club", "no club markers"),
        ("unknown", "labels found are: M0.*Gears needs: WaistLeft"),
        ("hidden impact", "impact was not found"),
        ("hidden back", "cannot be bridged"),
    ],
)
def test_captures_that_cannot_be_used(tmp_path, driver, markers, fault, words):
    path = tmp_path / "bad.c3d"
    data = driver.read_bytes()
    if fault == "truncated":
        path.write_bytes(data[:300_000])
    elif fault == "damaged":
        path.write_bytes(data[:520] + b"\xff" * 900 + data[1420:])
    elif fault == "unknown":
        write_c3d(path, [f"M{k}" for k in range(38)], markers.points, 360)
    else:
        points = {
            "still": markers.points[[5] * 300],
            "no club": hidden(markers, HEAD + SHAFT, 0, 654),
            "hidden impact": hidden(markers, HEAD, 468, 482),
            "hidden back": hidden(markers, [*BACK, 11, 12, 16, 17], 445, 480),
        }
        write_c3d(path, markers.labels, points[fault], 360)
    with pytest.raises(ad.AffineDriftError, match=f"bad.c3d: .*({words})"):
        ad.fit_swing(path, mass=80)


def test_delivery_angles_do_not_depend_on_where_the_frames_fall(tmp_path, markers, fit):
    path = write_c3d(tmp_path / "cut.c3d", markers.labels, markers.points[:476], 360)
    with pytest.warns(ad.AffineDriftWarning, match="No ball contact"):
        earlier = ad.fit_swing(path, calibration=fit.plant)
    assert earlier.impact == pytest.approx(fit.impact - 1 / 360)
    for name in ("club_path", "attack_angle"):
        assert np.degrees(swing_of(earlier)[name] - swing_of(fit)[name]) == pytest.approx(0, abs=1)


def test_the_faster_cluster_is_the_head(driver, markers, fit):
    head = [markers.labels[column] for column in HEAD]
    shaft = [markers.labels[column] for column in SHAFT]
    with pytest.warns(ad.AffineDriftWarning, match="taken to be the head's"):
        other = ad.fit_swing(driver, calibration=fit.plant, head_markers=shaft, shaft_markers=head)
    assert_allclose(other.motion.q, fit.motion.q, atol=1e-6)
