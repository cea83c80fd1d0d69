"""Touch-down, slip and lift-off, against closed forms."""

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import affinedrift_pin as ad
from tests.grounded import LEGS, G, box, dropped_quadruped, particle, planar, robot, touching
from tests.mechanisms import joint, link
from tests.references import energies, frame_states, position, with_warnings

pytestmark = pytest.mark.filterwarnings("error::affinedrift_pin.AffineDriftWarning")
UPRIGHT = [0, 0, 0.05, 0, 0, 0, 1]
BLOCKS = {
    "one point": lambda **keys: (planar([(0, 0, 0)], **keys), [0, 0, 0]),
    "two points": lambda **keys: (
        planar([(-0.2, 0, -0.05), (0.2, 0, -0.05)], **keys),
        [0, 0.05, 0],
    ),
    "a box": lambda **keys: (box(**keys), UPRIGHT),
}


def kinds(motion):
    return [event.kind for event in motion.events]


def lowest(plant, motion, normal=(0, 0, 1)):
    points = [
        name for name in plant.frames if name.startswith(("p", "foot")) or name.endswith("foot")
    ]
    return min((position(plant, motion, name) @ normal).min() for name in points)


@pytest.mark.parametrize("restitution", [0.0, 0.5, 0.85])
def test_a_ball_bounces_and_comes_to_rest(restitution):
    time, fall = np.linspace(0, 6, 601), np.sqrt(2 / G)
    motion = ad.simulate(particle(restitution=restitution), [0, 0, 1], [0, 0, 0], time)
    speeds = G * fall * restitution ** np.arange(1.0, 200)
    landings = fall + np.r_[0, np.cumsum(2 * speeds / G)]
    flight = np.searchsorted(landings, time) - 1
    since = time - landings[flight]
    height = np.where(
        flight < 0, 1 - G * time**2 / 2, np.r_[speeds, 0][flight] * since - G * since**2 / 2
    )
    assert motion.ended == "completed"
    assert_allclose(motion.q[:, 2], np.maximum(height, 0), atol=1e-6)
    assert kinds(motion) == ["bounce"] * (len(motion.events) - 1) + ["touch-down"]
    assert_allclose(
        [event.time for event in motion.events], landings[: len(motion.events)], atol=1e-6
    )
    assert_allclose(motion.v[-1], 0, atol=1e-9)
    first = motion.events[0]
    assert_allclose(first.impulse, [0, 0, 2 * (1 + restitution) * G * fall], atol=1e-6)
    assert first.energy_lost == pytest.approx(2 * G * (1 - restitution**2), abs=1e-6)


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("slope", [0.3, np.arctan(0.5) - 1e-4, np.arctan(0.5) + 1e-4, 0.7])
def test_a_block_on_an_incline_sticks_or_slides(block, slope):
    plant, q = BLOCKS[block](friction=0.5, gravity=(G * np.sin(slope), 0, -G * np.cos(slope)))
    time = np.linspace(0, 1, 11)
    motion = ad.simulate(plant, q, np.zeros(len(plant.coordinates)), time)
    expected = np.tile(q, (11, 1)) + 0.0
    expected[:, 0] = max(G * (np.sin(slope) - 0.5 * np.cos(slope)), 0) * time**2 / 2
    assert_allclose(motion.q, expected, atol=1e-6)
    assert not motion.events


def test_a_tilted_plane_is_the_same_as_tilted_gravity():
    normal, down = np.array([0.6, 0, 0.8]), np.array([0.8, 0, -0.6])
    plant = particle(friction=0.25, normal=normal, point=[0, 0, 1])
    motion = ad.simulate(plant, [0, 0, 1], [0, 0, 0], [0, 1])
    assert_allclose(motion.q[1], [0, 0, 1] + G * (0.6 - 0.25 * 0.8) / 2 * down, atol=1e-6)


@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_slides_to_rest(block):
    plant, q = BLOCKS[block](friction=0.4)
    time, stop = np.linspace(0, 1, 101), 2 / (0.4 * G)
    motion = ad.simulate(plant, q, 2 * np.eye(len(plant.coordinates))[0], time)
    sliding = np.minimum(time, stop)
    assert_allclose(motion.q[:, 0], 2 * sliding - 0.4 * G * sliding**2 / 2, atol=1e-6)
    assert set(kinds(motion)) == {"stick"}
    assert_allclose([event.time for event in motion.events], stop, atol=1e-6)
    assert ad.energy_flow(plant, motion, body="body").work["sliding"] == pytest.approx(
        -4.0, abs=1e-6
    )


def test_a_point_thrown_across_a_slope_curves_round_and_stops():
    """Launched across the slope at v, it stops after μ g cos θ v / ((μ g cos θ)² - (g sin θ)²)."""
    plant = particle(friction=0.8, normal=[np.sin(0.3), 0, np.cos(0.3)])
    motion = ad.simulate(plant, [0, 0, 0], [0, 1.5, 0], np.linspace(0, 1, 11))
    braking, pull = 0.8 * G * np.cos(0.3), G * np.sin(0.3)
    assert kinds(motion) == ["stick"]
    assert motion.events[0].time == pytest.approx(1.5 * braking / (braking**2 - pull**2), abs=1e-6)
    assert motion.q[-1, 1] == pytest.approx(
        2 * braking * 1.5**2 / (4 * braking**2 - pull**2), abs=1e-6
    )


@pytest.mark.parametrize("block", ["one point", "two points"])
def test_a_rising_force_lifts_a_block_off_or_makes_it_slip(block):
    (plant, q), time = BLOCKS[block](friction=0.5), np.linspace(0, 1.5, 16)
    for axis, name, kind, limit in ((1, "z", "lift-off", 2 * G), (0, "x", "slip", G)):
        motion = ad.simulate(plant, q, [0, 0, 0], time, {name: 20 * time})
        assert set(kinds(motion)) == {kind}
        assert_allclose([event.time for event in motion.events], limit / 20, atol=1e-6)
        assert_allclose(
            motion.q[:, axis] - q[axis], 10 * np.maximum(time - limit / 20, 0) ** 3 / 6, atol=1e-6
        )


def test_in_sliding_each_source_carries_its_part_of_the_friction():
    parts = ad.decompose(particle(friction=0.5), [0, 0, 0], [3, 4, 0], {"z": 6.0})
    assert parts.contact("p0") == "sliding"
    assert_allclose(parts["gravity"], -0.5 * G * np.array([0.6, 0.8, 0]), atol=1e-12)
    assert_allclose(parts["z"], 0.5 * 3 * np.array([0.6, 0.8, 0]), atol=1e-12)
    assert_allclose(parts.reaction("p0")["z"][:3], [1.8, 2.4, -6], atol=1e-12)
    assert_allclose(parts.power()["z"], 0.5 * 6 * 5)
    found = ad.affine_map(particle(friction=0.5), [0, 0, 0], [3, 4, 0])
    assert_allclose(found.drift + found.H @ [0, 0, 6], parts.total, atol=1e-12)


def test_a_rimless_wheel_loses_speed_at_each_step_and_settles():
    half, slope, mass, inertia = np.pi / 8, 0.08, 2.0, 0.05
    spokes = [(-np.sin(2 * half * k), 0, -np.cos(2 * half * k)) for k in range(8)]
    plant = planar(spokes, gravity=(G * np.sin(slope), 0, -G * np.cos(slope)), friction=2.0)
    motion = ad.simulate(plant, [0, 1, 0], [1.5, 0, 1.5], np.linspace(0, 24, 481))
    about_foot, steps = (
        inertia + mass,
        [event for event in motion.events if event.kind == "touch-down"],
    )
    kept = (inertia + mass * np.cos(2 * half)) / about_foot
    gain = 4 * mass * G * np.sin(half) * np.sin(slope) / about_foot
    squares = [1.5**2 + 2 * mass * G * (np.cos(slope) - np.cos(slope + half)) / about_foot]
    for _ in steps[1:]:
        squares.append(kept**2 * squares[-1] + gain)
    found = 2 * np.array([event.energy_lost for event in steps]) / (about_foot * (1 - kept**2))
    assert_allclose(found, squares, atol=1e-6)
    assert found[-1] == pytest.approx(gain / (1 - kept**2), abs=1e-6)
    assert kinds(motion).count("lift-off") == len(steps) > 20
    assert lowest(plant, motion) > -1e-6


def test_a_rocking_wheel_comes_to_rest_on_two_spokes():
    spokes = [(-np.sin(np.pi / 4 * k), 0, -np.cos(np.pi / 4 * k)) for k in range(8)]
    motion = ad.simulate(
        planar(spokes, friction=2.0), [0, 1, 0], [0.1, 0, 0.1], np.linspace(0, 6, 61)
    )
    assert motion.ended == "completed"
    assert_allclose(
        [motion.q[-1, 1], motion.q[-1, 2], *motion.v[-1]],
        [np.cos(np.pi / 8), np.pi / 8, 0, 0, 0],
        atol=1e-6,
    )


@pytest.mark.parametrize("seed", range(40))
def test_an_impact_keeps_the_angular_momentum_about_its_point_and_gains_no_energy(seed):
    generator = np.random.default_rng(seed)
    friction = generator.choice([0, 0.2, 1, 3])
    plant = box((0.4, 0.03, 0.05), friction=friction, restitution=generator.choice([0, 0.5, 1]))
    q, v = (
        np.r_[0, 0, 0, Rotation.random(rng=generator).as_quat()],
        generator.normal(size=6) * [1, 1, 1, 5, 5, 5],
    )
    corners = np.array([frame_states(plant, q, v, f"p{k}")[0][0] for k in range(8)])
    k = corners[:, 2].argmin()
    q[:3] -= corners[k]
    v *= -np.sign(frame_states(plant, q, v, f"p{k}")[1][0, 2])
    found, data = ad.impact(plant, q, v), plant.model.createData()

    def momentum(speed):
        whole = pin.computeCentroidalMomentum(plant.model, data, q, speed)
        return whole.linear.copy(), whole.angular + np.cross(q[:3], whole.linear)

    (linear, angular), (linear_after, angular_after) = momentum(v), momentum(found.v.copy())
    before, after = (pin.computeKineticEnergy(plant.model, data, q, x.copy()) for x in (v, found.v))
    assert_allclose(angular_after, angular, atol=1e-9)
    assert_allclose(linear_after - linear, found.impulses[k], atol=1e-9)
    assert found.energy_lost == pytest.approx(before - after, abs=1e-9)
    assert after <= before + 1e-9
    assert frame_states(plant, q, found.v, f"p{k}")[1][0, 2] > -1e-9
    assert np.linalg.norm(found.impulses[k, :2]) <= friction * found.impulses[k, 2] + 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_a_tumbling_box_settles_without_sinking_and_its_accounts_close(seed):
    generator = np.random.default_rng(seed)
    plant = box(friction=generator.uniform(0.3, 0.9), restitution=0.3 * (seed % 2))
    q, v = np.r_[0, 0, 0.4, Rotation.random(rng=generator).as_quat()], generator.normal(size=6)
    motion = ad.simulate(plant, q, v, np.linspace(0, 2.5, 501))
    energy = np.add(*energies(plant, motion))
    assert (motion.ended, lowest(plant, motion) > -1e-6, np.diff(energy).max() < 1e-6) == (
        "completed",
        True,
        True,
    )
    assert_allclose(motion.v[-1], 0, atol=1e-8)
    flow = ad.energy_flow(plant, motion, body="body")
    assert flow.work["impact"] + flow.work["sliding"] == pytest.approx(
        energy[-1] - energy[0], rel=2e-3
    )
    assert flow.closure < 2e-3
    assert ad.origins(plant, motion).closure < 5e-3


def test_a_dropped_quadruped_comes_to_rest_on_four_feet():
    plant, q, v = dropped_quadruped()
    motion = ad.simulate(plant, q, v, np.linspace(0, 2, 201))
    parts = ad.decompose(plant, motion.q[-1], motion.v[-1])
    assert [parts.contact(leg) for leg in LEGS] == ["sticking"] * 4
    assert sum(parts.reaction(leg).total[2] for leg in LEGS) == pytest.approx(10 * G, rel=1e-3)
    assert (np.abs(motion.v[-1]).max() < 1e-2, lowest(plant, motion) > -1e-6) == (True, True)


def test_painleves_rod_ends_with_the_reason():
    plant = planar([(0, 0, -0.5)], inertia=2 / 12 / 10, friction=3.0)
    motion, said = with_warnings(
        ad.simulate, plant, [0, 0.5 * np.cos(0.5), 0.5], [-3, 0, 0], np.linspace(0, 1, 11)
    )
    assert (motion.ended, set(said)) == ("contact", {"ended_early"})
    assert "no mode of the contacts p0 is consistent" in motion.message


def test_a_prescribed_joint_cannot_push_a_point_into_the_ground():
    urdf = robot(link("ground"), link("body", 1.0), joint("z", "prismatic", "ground", "body"))
    plant = ad.load(urdf, prescribed=["z"], **touching([(0, 0, 0)]))
    motion = with_warnings(
        ad.simulate, plant, [0.5], [-1.0], np.linspace(0, 1, 11), prescribed=[0.0]
    )[0]
    assert (motion.ended, motion.time[-1], motion.q.min()) == (
        "contact",
        pytest.approx(0.5),
        pytest.approx(0, abs=1e-6),
    )


def test_a_start_in_the_ground_is_lifted_with_a_warning():
    motion, said = with_warnings(ad.simulate, particle(), [0, 0, -0.002], [0, 0, 0], [0, 0.1])
    assert (said["start_projected"].fields["contact"], np.abs(motion.q).max() < 1e-9) == (
        "p0",
        True,
    )


@pytest.fixture(scope="module")
def walk():
    plant = ad.load("walker")
    return plant, ad.simulate(
        plant, [0, 0.5, 0, 0], [0.8, 0, 0, 1.6], np.linspace(0, 3, 301), [1.0]
    )


def test_a_branch_lands_by_the_same_rules(walk):
    plant, motion = walk
    replay, limp = ad.intervene(plant, motion, 1.0), ad.ztcf(plant, motion, 1.0)
    assert_allclose(replay.q, motion.q[100:], atol=1e-6)
    assert_allclose(
        limp.q, ad.simulate(plant, motion.q[100], motion.v[100], motion.time[100:]).q, atol=1e-6
    )
    assert 2 <= kinds(limp).count("touch-down") <= kinds(replay).count("touch-down")
    assert limp.q[-1, 0] < replay.q[-1, 0] - 0.05


def test_origins_and_energy_cross_impacts(walk):
    plant, motion = walk
    flow, (kinetic, _) = ad.energy_flow(plant, motion, body="legs"), energies(plant, motion)
    assert flow.work["impact"] == pytest.approx(
        -sum(event.energy_lost for event in motion.events), rel=1e-9
    )
    assert flow.work["hip"] == pytest.approx(motion.q[-1, 3], rel=1e-5)
    assert sum(flow.work.values()) == pytest.approx(kinetic[-1] - kinetic[0], abs=1e-4)
    assert (flow.closure < 1e-5, ad.origins(plant, motion).closure < 1e-5) == (True, True)


def test_sensitivity_stops_at_the_last_change_and_is_right_after_it(walk):
    plant, motion = walk
    found, said = with_warnings(ad.sensitivity, plant, motion, "hub")
    assert said["sensitivity_stops"].fields["time"] == found.time[0] >= motion.events[-1].time
    more, less = (
        ad.intervene(plant, motion, found.time[0], scale={"hip": x}).q[-1, 0]
        for x in (1.001, 0.999)
    )
    assert np.trapezoid(found["x"][:, 0], found.time) == pytest.approx(
        (more - less) / 0.002, rel=2e-3
    )


def test_every_mode_agrees_with_the_independent_models(walk):
    for result in (
        ad.validate(*walk),
        ad.validate(dropped_quadruped()[0], states=6),
        ad.validate(particle()),
    ):
        assert result.passed, result
        assert "held joints" in set(result.to_dataframe().output)


def test_contacts_are_saved(tmp_path):
    ad.load("walker").save(tmp_path / "saved.toml")
    assert "format = 4" in (tmp_path / "saved.toml").read_text()
    assert (
        ad.decompose(ad.load(tmp_path / "saved.toml"), [0, 0.5, 0, 0], [0] * 4).contact("foot_1")
        == "sticking"
    )


@pytest.mark.parametrize(
    ("contact", "words"),
    [
        ({"frame": "toe"}, "contact 'foot'.*no frame named 'toe'"),
        ({"frame": "world"}, "fixed to the world"),
        ({"frame": "tip", "restitution": 1.5}, "restitution"),
        ({"frame": "tip", "friction": -1}, "friction"),
    ],
)
def test_a_bad_contact_is_refused(contact, words):
    with pytest.raises(ad.AffineDriftError, match=words):
        ad.load("arm_2r", contact=[{"name": "foot", **contact}])


def test_the_mean_support_counts_the_impacts(walk, tmp_path):
    plant, motion = walk
    results = ad.analyze(plant, motion, tmp_path, branches=0, skip=["sensitivity", "origins"])
    support, jacobians = (
        results.summary["ground"]["support"]["point"],
        plant.tree.centre_of_mass(motion.q, motion.v)[0],
    )
    rising = [jacobians[k, 2] @ motion.v[k] for k in (0, -1)]
    assert support["impact"] > 0.1
    assert sum(support.values()) == pytest.approx(
        1 + (rising[1] - rising[0]) / (G * np.ptp(motion.time)), abs=0.01
    )
