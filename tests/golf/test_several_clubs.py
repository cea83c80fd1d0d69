"""One skeleton for a golfer's several clubs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.golf.capture.calibration import skeleton_of
from affinedrift_pin.measurement.markers.tracks import read_markers
from tests.captures import simulated_capture, write_c3d
from tests.references import speed

pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    return {
        club: simulated_capture(tmp_path_factory.mktemp("club"), "gears", club)
        for club in ("driver", "7-iron")
    }


def check_impact_speed(fit, capture):
    true_speed = speed(capture.plant, capture.swing, "clubhead")[-1]
    assert speed(fit.plant, fit.motion, "clubhead")[-1] == pytest.approx(true_speed, rel=0.01)


def check_fit(fit, capture):
    assert fit.body_rms < 0.005
    assert fit.club_rms < 0.003
    check_impact_speed(fit, capture)


def skeleton(fit):
    return np.array(list(skeleton_of(fit.plant.robot).values()))


def test_an_iron_is_fitted_on_the_skeleton_of_a_drive(captures):
    drive = ad.fit_swing(captures["driver"].path, mass=72)
    iron = ad.fit_swing(captures["7-iron"].path, club="7-iron", calibration=drive.plant)
    assert_allclose(skeleton(iron), skeleton(drive), atol=1e-12)
    check_fit(iron, captures["7-iron"])


def test_several_captures_give_one_skeleton(captures):
    both = [capture.path for capture in captures.values()]
    fits = {
        club: ad.fit_swing(capture.path, mass=72, club=club, calibration=both)
        for club, capture in captures.items()
    }
    assert_allclose(skeleton(fits["driver"]), skeleton(fits["7-iron"]), atol=1e-3)
    check_fit(fits["7-iron"], captures["7-iron"])


def test_a_static_trial_at_address(captures, tmp_path):
    drive = captures["driver"]
    markers = read_markers(drive.path)
    noise = np.random.default_rng(0).normal(0, 3e-4, (60, *markers.points.shape[1:]))
    static = write_c3d(tmp_path / "static.c3d", markers.labels, markers.points[0] + noise, 400)
    fit = ad.fit_swing(drive.path, mass=72, calibration=static)
    assert fit.body_rms < 0.025
    check_impact_speed(fit, drive)


def test_a_calibration_takes_a_club_that_differs_only_in_its_heads_mass(captures):
    path = captures["driver"].path
    first = ad.fit_swing(path, mass=72, club="driver")
    heavier = ad.fit_swing(
        path, club={"like": "driver", "head_mass": 0.248}, calibration=first.plant
    )
    masses = [sum(body.mass for body in fit.plant.model.inertias) for fit in (first, heavier)]
    assert masses[1] - masses[0] == pytest.approx(0.05)
