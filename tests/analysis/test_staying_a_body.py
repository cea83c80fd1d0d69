"""Stops, impedance and followed joints."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

import affinedrift_pin as ad
from tests.references import speed, with_warnings
from tests.validation.plants import every_load

pytestmark = pytest.mark.filterwarnings("ignore:These markers are missing")
BOUNDED = ad.load("arm_2r", bounds={"shoulder": [-60, 60], "elbow": [-20, 20]})


@pytest.fixture(scope="module")
def fit(driver):
    return ad.fit_swing(driver, mass=80)


def test_a_pendulum_rests_on_its_stop_where_the_closed_form_says():
    plant = ad.load("pendulum", stop=[{"joint": "pivot", "range": [0.5, 2], "strength": 30}])
    rest = brentq(lambda q: 30 * ((0.5 - q) / np.radians(10)) ** 2 - 9.81 * np.sin(q), 0, 0.5)
    assert ad.simulate(plant, [0.5], [0.0], [0, 120], tolerance=1e-8).q[-1, 0] == pytest.approx(
        rest, abs=1e-5
    )
    leaving = ad.decompose(plant, [0.4], [100.0])
    assert leaving["elastic"] + leaving["damping"] == pytest.approx(0)


def test_stops_are_saved_and_validated(tmp_path):
    plant = every_load(
        tmp_path,
        np.random.default_rng(0),
        stops=True,
        stop=[{"joint": "reach", "range": [-0.01, 0.01]}],
    )
    plant.save(tmp_path / "saved.toml")
    again = ad.load(tmp_path / "saved.toml").stops
    assert [vars(stop) for stop in again] == [pytest.approx(vars(stop)) for stop in plant.stops]
    assert ad.validate(plant).passed


def test_the_impedance_is_the_stated_law(reach):
    motion = reach[1]
    branch = ad.intervene(BOUNDED, motion, scale={"shoulder": 0.9}, off="elbow", impedance=2)
    pull = 2 * 60 * (motion.q - branch.q + 0.02 * (motion.v - branch.v))[:, 0]
    assert_allclose(branch.u, np.column_stack([0.9 * motion.u[:, 0] + pull, 0 * pull]), atol=1e-8)
    with pytest.raises(ad.AffineDriftError, match="bounds"):
        ad.intervene(
            ad.load("arm_2r", bounds={"shoulder": [-np.inf, np.inf], "elbow": [-np.inf, np.inf]}),
            motion,
            impedance=1,
        )


def test_a_followed_joint_moves_as_a_prescribed_one_does(reach):
    plant, motion = reach
    held = ad.load("arm_2r", prescribed=["shoulder"])
    expected = ad.ztcf(held, ad.make_motion(held, motion.time, motion.q, motion.v, motion.a), 0.1)
    assert_allclose(ad.ztcf(plant, motion, 0.1, follow=["shoulder"]).q, expected.q, atol=1e-8)
    swept = ad.sweep(plant, motion, [0.1], "tip", follow="shoulder")
    assert swept["speed"][0] == pytest.approx(speed(held, expected, "tip")[-1], rel=1e-5)


@pytest.mark.parametrize("body", [{"impedance": 1.5}, {"follow": ["elbow"]}, {"stops": True}])
def test_the_sensitivity_in_a_held_body_matches_simulations(reach, body):
    motion = reach[1]
    found = ad.sensitivity(BOUNDED, motion, "tip", **body)
    up, down = (
        ad.sweep(BOUNDED, motion, [0], "tip", scale={"shoulder": x}, tolerance=1e-11, **body)
        for x in (1.00001, 0.99999)
    )
    linear = np.trapezoid(found["speed"][:, 0] * motion.u[:, 0], motion.time)
    assert linear == pytest.approx(
        (up["speed_change"][0] - down["speed_change"][0]) / 2e-5, rel=2e-3
    )


@pytest.mark.parametrize("lead", [0.222, 0.1, 0.05])
def test_with_stops_the_real_swing_stays_near_its_ranges(fit, lead):
    layout = fit.plant.tree.coordinates
    branch = ad.ztcf(fit.plant, fit.motion, fit.impact - lead, stops=True, tolerance=1e-7)
    assert branch.ended == "completed"
    assert np.degrees(np.maximum(layout.lower - branch.q, branch.q - layout.upper).max()) < 20


def test_with_impedance_the_real_swing_answers_in_proportion(fit):
    less = [
        ad.sweep(
            fit.plant, fit.motion, [fit.top], "clubhead", scale={"trail_elbow": x}, impedance=1
        )
        for x in (0.95, 0.9)
    ]
    assert less[0]["replay_position_error"][0] < 1e-3
    assert less[1]["distance"][0] == pytest.approx(2 * less[0]["distance"][0], rel=0.1)


def test_the_report_of_the_real_swing(fit, tmp_path):
    results = with_warnings(ad.analyze, fit.plant, fit, tmp_path, branches=1, members=8)[0]
    trunk = results["responses"].set_index(["source", "impedance"]).loc["trunk"]
    simulated = ad.sweep(
        fit.plant, fit.motion, [fit.top], "clubhead", scale={"trunk": 1.05}, impedance=2
    )
    assert [trunk.speed_change[2], trunk.distance[2]] == pytest.approx(
        [simulated["speed_change"][0], simulated["distance"][0]], rel=0.05
    )
    assert not trunk.speed_sign_holds.any()

    bands = results["uncertainty"].set_index("result")
    assert bands.high["origin:trunk"] > 15
    assert not bands.rank_holds["origin:lead_girdle"]
    assert bands.high["energy_share:trunk"] - bands.low["energy_share:trunk"] < 0.1

    swing, club = results.summary["swing"], fit.motion.time >= fit.top
    held = ad.load(tmp_path / "fitted.toml")
    total = sum(club_energy(held, fit.motion))[club]
    assert swing["linear_work"] + swing["angular_work"] == pytest.approx(
        total[-1] - total[0], rel=0.002
    )
    top = results["swing_angles"].set_index("event").loc["top"]
    assert -120 < np.degrees(top.thorax_turn) < -70 < np.degrees(top.pelvis_turn) < -20


def club_energy(plant, motion):
    """For each of the club's links, its kinetic and gravitational energy (N,)."""
    robot, tree = plant.robot, plant.tree
    for part in (robot.links[name] for name in robot.beyond("club")):
        frame = tree.frame_motion(motion.q, motion.v, part.name)
        lever, spin = frame.rotation @ part.com, frame.velocity[:, 3:]
        own, velocity = (
            np.einsum("nji,nj->ni", frame.rotation, spin),
            frame.velocity[:, :3] + np.cross(spin, lever),
        )
        kinetic = part.mass * (velocity**2).sum(axis=1) + (own @ part.inertia * own).sum(axis=1)
        yield kinetic / 2 + 9.81 * part.mass * (frame.position + lever)[:, 2]
