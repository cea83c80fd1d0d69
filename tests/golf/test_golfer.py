"""The golfer's model, its club and the demo's swing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh

import affinedrift_pin as ad
from affinedrift_pin.description.bodies import Beam, Lump, composite
from affinedrift_pin.description.description import Description
from affinedrift_pin.description.robot import Joint, Link, Robot, pose
from affinedrift_pin.description.spec import PlantSpec, SpringSpec
from affinedrift_pin.golf.measures import Aim, hand_wrenches, kinematic_columns, shaft_columns
from affinedrift_pin.golf.model.club import checked_club
from affinedrift_pin.golf.model.recipe import recipe_of, shaft_stiffness
from affinedrift_pin.plant.plant import Plant
from tests.references import energies, position, speed


def final_gap(one, other):
    """Return the distance (m) between the clubheads at the ends of two motions."""
    ends = [position(motion.plant, motion, "clubhead")[-1] for motion in (one, other)]
    return np.linalg.norm(ends[0] - ends[1])


def test_the_bundled_golfer_is_what_the_builder_makes(demo):
    plant, swing = demo
    built = ad.golfer()
    assert len(plant.coordinates) == 27
    assert plant.spec == built.spec
    assert_allclose(plant.bounds, built.bounds)
    state = (swing.q[400], swing.v[400], swing.u[400], swing.a[400])
    expected = ad.decompose(built, *state).at("clubhead").total
    assert_allclose(ad.decompose(plant, *state).at("clubhead").total, expected, rtol=1e-8)


@pytest.mark.parametrize(("sex", "share"), [("male", 0.6028), ("female", 0.5823)])
def test_de_leva_masses(sex, share):
    plant = ad.golfer(mass=60, sex=sex, club="7-iron")
    mass = sum(inertia.mass for inertia in plant.model.inertias)
    assert mass == pytest.approx(60 * share + 0.373)


def test_a_measured_club_has_its_measured_properties():
    plant = ad.golfer(club={"mass": 0.33, "balance_point": 0.84, "inertia": 0.06, "length": 1.14})
    lumps = []
    for name, from_butt in {"club": 0.07, "club_head": 1.14}.items():
        link = plant.robot.links[name]
        lumps.append(Lump(link.mass, link.com - [0, 0, from_butt], link.inertia))
    whole = composite("", lumps)
    assert (whole.mass, -whole.com[2]) == pytest.approx((0.33, 0.84))
    assert whole.inertia[1, 1] == pytest.approx(0.06, rel=5e-3)
    for wrong in ({"frequency": 260}, {"loft": 10.5}, {"mass": 0.3}, {"like": "putter"}):
        with pytest.raises(ad.AffineDriftError):
            checked_club(wrong)


def test_the_demo_reads_as_a_swing(demo):
    plant, swing = demo
    head = position(plant, swing, "clubhead")
    speeds = speed(plant, swing, "clubhead")
    layout = plant.tree.coordinates
    top = swing.time[200 + np.argmin(speeds[200:])]
    assert (top, swing.time[-1] - top) == pytest.approx((0.8, 0.26), abs=0.02)
    assert 40 < speeds[-1] < 50
    assert np.linalg.norm(head[-1] - head[0]) < 0.02
    assert 0 < head[0, 2] < 0.06
    assert ((layout.lower <= swing.q) & (swing.q <= layout.upper)).all()
    assert (np.abs(swing.u) <= plant.bounds[:, 1]).all()
    assert swing.record["simulated"]


def test_recovered_torques_replay_and_the_loop_holds(demo):
    plant, swing = demo
    replay = ad.intervene(plant, ad.make_motion(plant, swing.time, swing.q, swing.v, swing.a), 0.8)
    assert final_gap(replay, swing) < 1e-3
    branch = ad.ztcf(plant, swing, 0.8)
    status = ad.decompose(plant, branch.q, branch.v, prescribed=branch.a).constraints
    assert status.position_residual.max() < 1e-8
    assert_allclose(branch.q[:, :6], swing.q[320:, :6], atol=1e-12)
    assert 0.8 < branch.left_range_at < 1.06


def test_only_each_hands_share_depends_on_the_allocation(demo):
    plant, swing = demo
    state = (swing.q[380], swing.v[380])
    net = []
    trail = []
    for allocation in ("min-norm", "strength", "bounded"):
        found = ad.inverse_dynamics(plant, *state, swing.a[380], allocation=allocation)
        parts = ad.decompose(plant, *state, found.u, swing.a[380])
        trail.append(-parts.reaction("trail_grip", "grip_trail").total)
        lead = parts.joint_wrench("lead_grip", "mid_grip").total
        net.append(lead - parts.reaction("trail_grip", "mid_grip").total)
        hands = hand_wrenches(parts)
        assert_allclose(hands["trail"][0].sum(axis=0), trail[-1], atol=1e-7)
        assert_allclose(hands["net"][0].sum(axis=0), net[-1], atol=1e-7)
    assert_allclose(net[1:], [net[0]] * 2, atol=1e-7)
    assert np.abs(trail[0] - trail[1]).max() > 1
    assert found.nullity == 6
    assert "spine_bend" not in found.allocation_dependent


def test_a_left_hander_is_the_mirror_image(demo):
    plant, swing = demo
    left = ad.golfer(handedness="left")
    mirror = ad.make_motion(left, swing.time, swing.q, swing.v, swing.a)
    reflected = position(plant, swing, "clubhead") * (1, -1, 1)
    assert_allclose(position(left, mirror, "clubhead"), reflected, atol=1e-9)
    assert_allclose(mirror.u, swing.u, atol=0.05)
    ours = kinematic_columns(swing.part(slice(-5, None)), Aim.of(swing))
    theirs = kinematic_columns(mirror.part(slice(-5, None)), Aim.of(mirror))
    for name in ("club_path", "attack_angle", "face_angle", "thorax_angular_speed"):
        assert_allclose(ours[name], theirs[name], atol=1e-8)


def frequencies(plant, columns, q):
    """Return the natural frequencies (Hz) of the sprung coordinates, with the rest held."""
    stiffness = np.diag([spring.stiffness for spring in plant.spec.spring])
    mass = ad.affine_map(plant, q, 0 * q).M[np.ix_(columns, columns)]
    return np.sqrt(eigh(stiffness, mass, eigvals_only=True)) / (2 * np.pi)


def reference_beam(pieces):
    """Return the natural frequencies (Hz) of a tapered tube with a head, cut into pieces."""

    def ring(s, power):
        return (0.015 - 0.0065 * s) ** power - (0.013 - 0.0065 * s) ** power

    beam = Beam(
        start=0,
        end=1,
        rigidity=lambda s: 112e9 * np.pi / 64 * ring(s, 4),
        density=lambda s: 1600 * np.pi / 4 * ring(s, 2),
    )
    stations, stiffnesses = beam.hinges(pieces)
    cuts = [0, *stations, 1]
    robot = Robot("beam", {"p0": Link("p0")}, {})
    springs = []
    for k, stiffness in enumerate(stiffnesses):
        previous, start, end = cuts[k : k + 3]
        lumps = [beam.lump(start, end, start, 0.005)]
        if end == 1:
            lumps.append(Lump(0.205, np.array([0, 0, start - 1]), 4.8e-4 * np.eye(3)))
        hinge = Joint(f"h{k}", "revolute", f"p{k}", f"p{k + 1}", pose((0, 0, previous - start)))
        robot = robot.updated([composite(hinge.child, lumps)], [hinge])
        springs.append(SpringSpec(joint=hinge.name, stiffness=stiffness))
    plant = Plant(Description(robot, PlantSpec(spring=springs)))
    return frequencies(plant, range(pieces), np.zeros(pieces))


def test_the_reference_beam_converges():
    errors = [abs(reference_beam(pieces)[0] / 5.240 - 1) for pieces in (2, 4, 8, 16)]
    assert errors[1] < 0.02
    assert errors == sorted(errors, reverse=True)
    assert_allclose(reference_beam(32)[:3], [5.240, 62.93, 137.9], rtol=5e-3)


def test_the_club_bends_at_its_stated_frequency(demo):
    plant = ad.golfer(shaft="flexible")
    q, _, _ = flexible_state(plant, demo[1], 0)
    hinges = [plant.coordinates.index(spring.joint) for spring in plant.spec.spring]
    assert frequencies(plant, hinges, q)[0] == pytest.approx(260 / 60, rel=0.02)


def flexible_state(plant, swing, rows):
    """Return a rigid swing's q, v and a at these rows, for a plant whose shaft is straight."""
    rigid = np.array([swing.q[rows], swing.v[rows], swing.a[rows]])
    state = np.zeros((*rigid.shape[:-1], len(plant.coordinates)))
    state[..., [plant.coordinates.index(name) for name in swing.plant.coordinates]] = rigid
    return state


def test_a_stiffer_shaft_tends_to_the_rigid_one(demo):
    plant, swing = demo
    rigid = ad.intervene(plant, swing, 0.97, end=1.0)
    rows = slice(380, 410)
    errors = []
    for frequency in (4, 12, 36):
        flexible = ad.golfer(shaft="flexible", club={"frequency": frequency, "damping_time": 1e-3})
        q, v, a = flexible_state(flexible, swing, rows)
        motion = ad.make_motion(flexible, swing.time[rows], q, v, a, swing.u[rows])
        # The residual is what would keep the shaft straight.
        branch = ad.intervene(flexible, motion, 0.97, off="residual", end=1.0, tolerance=1e-7)
        errors.append(final_gap(branch, rigid))
    assert errors[0] > 2 * errors[1] > 10 * errors[2]
    assert errors[2] < 1e-3


def test_an_undamped_shaft_conserves_energy(demo):
    plant = ad.golfer(shaft="flexible", club={"damping_time": 0, "pieces": 2})
    q = flexible_state(plant, demo[1], 0)[0] + 0.05 * np.char.startswith(plant.coordinates, "shaft")
    motion = ad.simulate(plant, q, 0 * q, np.linspace(0, 0.03, 16))
    shaft = shaft_columns(motion)
    assert shaft["shaft_lead"][0] > 0.03
    assert shaft["shaft_toe_down"][0] > 0.03
    assert np.ptp(shaft["shaft_energy"]) > 0.1
    assert np.ptp(np.add(*energies(plant, motion)) + shaft["shaft_energy"]) < 1e-6


def test_a_golfer_stores_what_it_was_built_from(tmp_path):
    ad.golfer(mass=61, sex="female", club="7-iron", shaft="flexible").save(tmp_path / "golfer.toml")
    urdf = tmp_path / "golfer.urdf"
    # A heavy glove makes the hand's mass look like a man's.
    urdf.write_text(urdf.read_text().replace(f'"{61 * 0.0056:.4f}"', f'"{61 * 0.0061:.4f}"'))
    recipe = recipe_of(ad.load(tmp_path / "golfer.toml"))
    assert recipe.build.sex == "female"
    assert recipe.build.mass == 61
    assert recipe.club.length == 0.95
    assert len(recipe.shaft_hinges) == 9


def test_a_spring_of_the_users_own_is_no_shaft():
    braced = ad.load("golfer", spring=[{"joint": "lead_elbow_flexion", "stiffness": 5}])
    assert shaft_stiffness(braced) == {}


def test_the_head_sits_where_de_leva_puts_it():
    plant = ad.golfer(height=1.741, mass=100)
    upright = plant.tree.coordinates.neutral()[None]
    hips, waist = plant.tree.placements(upright, ["pelvis", "thorax"])[0, :, 2, 3]
    thorax = plant.robot.links["thorax"]
    # The thorax is the middle trunk, the upper trunk and the head. Heights are above the hips.
    head_mass = 6.94
    middle_mass = 16.33
    upper_mass = thorax.mass - middle_mass - head_mass
    head_moment = thorax.mass * (waist + thorax.com[2] - hips)
    head_moment -= middle_mass * (0.1457 + 0.5498 * 0.2155)
    head_moment -= upper_mass * (0.3612 + 0.7001 * 0.1707)
    assert head_moment / head_mass == pytest.approx(0.725, abs=0.015)
