import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from scipy.special import ellipk

import affinedrift_pin as ad
from tests.mechanisms import bead, four_bar, free_body, joint, link, random_tree, write_urdf
from tests.references import energies, speed

TIME = np.arange(401) / 1000
PROGRAMS = [
    (lambda t: 0 * t, 34.2, 0.370),
    (lambda t: 15 + 0 * t, 28.9, 0.327),
    (lambda t: np.where(t >= 0.2, 15, 0), 38.4, 0.352),
    (lambda t: np.where(t >= 0.1, 15, -10), 38.9, 0.349),
]


def planar_swing(wrist, sampled, **options):
    plant = ad.load("golfer_planar")
    u = {"shoulder": 60, "wrist": wrist(TIME)} if sampled else lambda t, q, v: [60, wrist(t)]
    return plant, ad.simulate(plant, [-2.2, -1.57], [0, 0], TIME, u, **options)


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize(("wrist", "head_speed", "impact"), PROGRAMS)
def test_planar_golfer(wrist, head_speed, impact, sampled):
    plant, swing = planar_swing(wrist, sampled, until=lambda t, q, v: q.sum())
    assert (
        round(speed(plant, swing, "clubhead")[-1], 1),
        round(swing.time[-1], 3),
        swing.ended,
    ) == (
        head_speed,
        impact,
        "event",
    )


def test_planar_golfers_branch():
    plant, swing = planar_swing(PROGRAMS[3][0], False)
    branch = ad.ztcf(plant, swing, start=0.22)
    np.testing.assert_array_equal(branch.time, TIME[220:])
    assert speed(plant, swing, "clubhead")[340] - speed(plant, branch, "clubhead")[
        120
    ] == pytest.approx(14.20, abs=0.005)
    assert_allclose(ad.intervene(plant, swing, 0.05).q, swing.q[50:], atol=1e-7)
    assert ad.ztcf(plant, swing, 0.22, off=["wrist"]).u[5].tolist() == [60, 0]


def test_pendulums_period_and_a_tighter_tolerance():
    period = 4 * ellipk(np.sin(1.25) ** 2) / np.sqrt(9.81)
    errors = [
        abs(ad.simulate(ad.load("pendulum"), [2.5], [0], [0, 2.25 * period], tolerance=x).q[-1, 0])
        for x in (1e-6, 1e-12)
    ]
    assert errors[1] < 1e-8 < errors[0] < 1e-2


def test_a_pulse_after_a_quiet_stretch_is_not_missed():
    plant, time = ad.load("pendulum", gravity=(0, 0, 0)), np.linspace(0, 2, 201)
    for u in (lambda t, q, v: [10.0 * (1.5 <= t < 1.51)], 10.0 * (np.arange(201) == 150)[:, None]):
        assert ad.simulate(plant, [0], [0], time, u).v[-1, 0] == pytest.approx(0.1, abs=1e-7)


def test_a_tumbling_body_keeps_its_momentum_and_runs_backwards(tmp_path):
    plant, time = free_body(tmp_path, (0.1, 0, 0.2), gravity=(0, 0, 0)), np.linspace(0, 3, 31)
    motion = ad.simulate(plant, [0, 0, 0, 0, 0, 0, 1], [1, 0, 0, 0.1, 6, 0.1], time)
    data = plant.model.createData()
    momentum = [
        pin.computeCentroidalMomentum(plant.model, data, *x).vector.copy()
        for x in zip(motion.q, motion.v, strict=True)
    ]
    assert_allclose(momentum, [momentum[0]] * 31, atol=1e-7)
    assert_allclose(np.linalg.norm(motion.q[:, 3:], axis=1), 1, atol=1e-14)
    assert_allclose(
        ad.simulate(plant, motion.q[-1], -motion.v[-1], time).q[-1], motion.q[0], atol=1e-6
    )


def test_a_passive_loop_keeps_its_energy_and_stays_closed(tmp_path):
    plant = four_bar(tmp_path, (1.2, 0.3, -0.5))
    start = ad.project(plant, [1.0, -0.6, -2.2], [6, 0, 0])
    motion = ad.simulate(plant, start.q, start.v, np.linspace(0, 5, 101))
    assert motion.ended == "completed"
    assert np.ptp(np.add(*energies(plant, motion))) < 1e-6
    status = ad.decompose(plant, motion.q, motion.v).constraints
    assert max(status.position_residual.max(), status.velocity_residual.max()) < 1e-8


def test_a_bead_leaves_a_dome_at_two_thirds_of_its_height(tmp_path):
    plant = bead(tmp_path, gravity=(0, -9.81, 0), contact={})
    with pytest.warns(ad.AffineDriftWarning, match="would pull"):
        motion = ad.simulate(plant, [np.sin(0.1), np.cos(0.1)], [0, 0], np.linspace(0, 3, 31))
    assert (motion.ended, motion.q[-1, 1]) == (
        "contact",
        pytest.approx(2 / 3 * np.cos(0.1), abs=1e-8),
    )


@pytest.mark.parametrize("prescribed", [[], ["crank"]], ids=["change point", "dead point"])
def test_a_singularity_ends_the_run(tmp_path, prescribed):
    lengths, q = (
        ((0.8, 0.5, 0.6, 1.0), [0.3, 1.0, -2.6])
        if prescribed
        else ((0.5, 1, 0.5, 1), [2.0, -2.0, 2.0 + np.pi])
    )
    plant = four_bar(tmp_path, lengths=lengths, prescribed=prescribed)
    start = ad.project(plant, q, [3, -3, 3])
    with pytest.warns(ad.AffineDriftWarning, match="singularity"):
        motion = ad.simulate(plant, start.q, start.v, np.linspace(0, 2, 201))
    assert motion.ended == "singularity"
    assert motion.q[-1, 0] == pytest.approx(
        np.arccos((1.64 - 1.21) / 1.6) if prescribed else np.pi, abs=0.04
    )


def test_chatter_stalls_and_a_range_is_noted(tmp_path):
    with pytest.warns(ad.AffineDriftWarning, match="collapsed"):
        assert (
            ad.simulate(
                ad.load("pendulum"), [0.1], [1], [0, 1], lambda t, q, v: -5 * np.sign(v)
            ).ended
            == "stalled"
        )
    path = write_urdf(
        tmp_path,
        link("base"),
        link("block", 1),
        joint("drop", "prismatic", "base", "block", reach=1),
    )
    motion = ad.simulate(ad.load(path), [0], [0], [0, 1])
    assert (motion.left_range_joint, motion.left_range_at) == (
        "drop",
        pytest.approx(np.sqrt(2 / 9.81)),
    )


def test_a_prescribed_floating_base_follows_its_path_in_a_branch(tmp_path):
    path, time = (
        random_tree(tmp_path, np.random.default_rng(2), 3, passive=False),
        np.linspace(0, 0.5, 101),
    )
    free = ad.load(path, floating_base=True)
    flight = ad.simulate(
        free, [0, 0, 0, 0, 0, 0, 1, 0, 0, 0], np.linspace(-2, 2, 9), time, [0.3, -0.2, 0.1]
    )
    carried = ad.load(path, floating_base=True, prescribed=["base"])
    assert_allclose(ad.intervene(carried, flight, 0.1025).q, flight.q[21:], atol=1e-7)
    branch = ad.ztcf(carried, flight, 0.1)
    assert_allclose(branch.q[:, :7], flight.q[20:, :7], atol=1e-12)
    assert np.abs(branch.q - flight.q[20:]).max() > 0.01


def test_a_start_outside_the_motion(reach):
    with pytest.raises(ad.AffineDriftError, match=r"from 0 to 0\.5 s"):
        ad.ztcf(*reach, start=220)
