"""Captures and choices that would give a wrong swing if nothing were said."""

import ezc3d
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfiltfilt

import affinedrift_pin as ad
from affinedrift_pin.measurement.markers.cleaning import interpolated
from affinedrift_pin.measurement.markers.tracks import read_markers
from tests.captures import simulated_capture, write_c3d
from tests.references import with_warnings

pytestmark = pytest.mark.filterwarnings("ignore:These markers are missing")


def test_the_real_swing_raises_no_false_alarm(tmp_path, driver):
    results, said = with_warnings(ad.analyze, ad.golfer(mass=70), driver, tmp_path, branches=0)
    assert list(said) == ["markers_unused"]
    assert "near-tie" in results.summary["notes"]["Kinematic sequence"]
    assert max(results.summary["results"]["peak_input_times"].values()) < 1.3223 - 0.011


def test_a_loaded_golfer_keeps_its_bounds(tmp_path, driver):
    golfer = ad.load("golfer", bounds={"lead_wrist": [-55, 55]})
    with_warnings(ad.analyze, golfer, driver, tmp_path, branches=0, body_mass=80)
    fitted = ad.load(tmp_path / "fitted.toml")
    assert_allclose(fitted.bounds[fitted.inputs.index("lead_wrist_flexion")], [-55, 55])


def test_an_iron_is_not_taken_for_a_driver(tmp_path):
    path = simulated_capture(tmp_path, "gears", "7-iron").path
    with pytest.raises(ad.AffineDriftError, match="--club 7-iron"):
        ad.fit_swing(path, mass=72)
    _, said = with_warnings(ad.fit_swing, path, mass=72, club="driver")
    assert said["club_mismatch"].severity == "severe"


def test_a_mass_is_never_assumed(tmp_path, driver):
    with pytest.raises(ad.AffineDriftError, match=r"driver.c3d.*--body-mass"):
        ad.analyze("golfer", driver, tmp_path)


def test_the_capture_s_own_mass_is_used(tmp_path, driver):
    markers = read_markers(driver)
    capture = ezc3d.c3d()
    capture["parameters"]["POINT"]["RATE"]["value"] = [360]
    capture["parameters"]["POINT"]["UNITS"]["value"] = ["m"]
    capture["parameters"]["POINT"]["LABELS"]["value"] = markers.labels
    capture["data"]["points"] = np.pad(
        markers.points.T, ((0, 1), (0, 0), (0, 0)), constant_values=1
    )
    capture.add_parameter("PROCESSING", "Bodymass", 67.5)
    capture.write(str(tmp_path / "stated.c3d"))
    found = ad.fit_swing(tmp_path / "stated.c3d").motion.record["capture"]
    assert found["assumed"]["mass"] == 67.5
    assert found["mass_source"] == "the capture's PROCESSING:BODYMASS"


def test_a_capture_that_was_filtered_across_impact_is_noticed(tmp_path, driver):
    markers = read_markers(driver)
    kept = np.flatnonzero(np.isnan(markers.points[..., 0]).mean(axis=0) < 0.5)
    labels = [markers.labels[column] for column in kept]
    tracks = [interpolated(markers.time, markers.points[:, column]) for column in kept]
    filtered = sosfiltfilt(butter(2, 20, fs=360, output="sos"), np.stack(tracks, axis=1), axis=0)
    path = write_c3d(tmp_path / "smooth.c3d", labels, filtered, 360)
    with pytest.raises(ad.AffineDriftError, match="filtered across impact"):
        ad.fit_swing(path, mass=80)
    _, said = with_warnings(ad.fit_swing, path, mass=80, impact=1.322)
    assert said["filtered_across_impact"].severity == "severe"


def test_several_swings_are_listed_and_one_can_be_chosen(tmp_path, driver):
    markers = read_markers(driver)
    between = np.linspace(markers.points[-1], markers.points[0], 720)[1:-1]
    points = np.concatenate([markers.points, between, markers.points])
    path = write_c3d(tmp_path / "two.c3d", markers.labels, points, 360)
    _, said = with_warnings(ad.fit_swing, path, mass=80)
    assert "--swing" in str(said["several_swings"])
    second, said = with_warnings(ad.fit_swing, path, mass=80, swing=2)
    assert second.impact == pytest.approx((len(markers.points) + len(between) + 476) / 360)
    assert "several_swings" not in said


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_a_hopeless_fit_and_too_few_markers_are_refused(tmp_path, driver):
    markers = read_markers(driver)
    order = np.r_[np.random.default_rng(0).permutation(29), 29 : len(markers.labels)]
    mixed = write_c3d(tmp_path / "mixed.c3d", markers.labels, markers.points[:, order], 360)
    with pytest.raises(ad.AffineDriftError):
        ad.fit_swing(mixed, mass=80)
    few = write_c3d(tmp_path / "few.c3d", markers.labels[20:], markers.points[:, 20:], 360)
    with pytest.raises(ad.AffineDriftError, match="markers") as refusal:
        ad.fit_swing(few, mass=80)
    assert "validation error" not in str(refusal.value)
