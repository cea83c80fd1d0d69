"""Feet that a caller names, and joints that friction holds."""

from itertools import product

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.grounded import quadruped
from tests.mechanisms import random_tree
from tests.references import with_warnings


def test_named_feet_hold_wherever_they_are():
    plant = quadruped()
    model = plant.model
    rng = np.random.default_rng(0)
    q = pin.integrate(model, pin.neutral(model), rng.normal(size=model.nv))
    v = rng.normal(size=model.nv)
    u = rng.normal(size=len(plant.inputs))
    feet = plant.contacts[:3]
    names = [foot.name for foot in feet]

    frames = [model.frames[model.getFrameId(foot.frame, pin.BODY)] for foot in feet]
    kind = pin.ContactType.CONTACT_3D
    held = [pin.RigidConstraintModel(kind, model, x.parentJoint, x.placement) for x in frames]
    data = model.createData()
    held_data = [constraint.createData() for constraint in held]
    pin.initConstraintDynamics(model, data, held, held_data)
    load = np.r_[np.zeros(6), u] - model_damping(plant) * v
    expected = pin.constraintDynamics(model, data, q, v, load, held, held_data).copy()

    assert_allclose(ad.decompose(plant, q, v, u, contacts=names).total, expected, atol=1e-7)
    found = ad.affine_map(plant, q, v, contacts=names)
    assert_allclose(found.drift + found.H @ u, expected, atol=1e-7)
    assert_allclose(ad.derivatives(plant, q, v, u, contacts=names).du, found.H, atol=1e-9)
    trunk = plant.frames[0]
    reach = ad.authority(plant, q, v, u, frame=trunk, contacts=names)
    assert_allclose(reach.coupling, found.at(trunk).H[:3], atol=1e-9)
    inverse = ad.inverse_dynamics(plant, q, v, expected, contacts=names)
    assert_allclose(found.drift + found.H @ inverse.u, expected, atol=1e-6)
    flight = pin.aba(model, data, q, v, load)
    assert_allclose(ad.decompose(plant, q, v, u, contacts=[]).total, flight, atol=1e-8)
    with pytest.raises(ad.UnknownNameError):
        ad.decompose(plant, q, v, contacts=["nose"])


def model_damping(plant):
    joints = plant.robot.joints
    return np.array([joints[name].damping if name in joints else 0 for name in plant.coordinates])


@pytest.fixture(scope="module")
def rubbing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    path = random_tree(folder, np.random.default_rng(2), 3, ("revolute",), True, passive=False)
    return ad.load(path, friction={"j0": 3.0, "j1": 2.0, "j2": 1.0})


@pytest.mark.parametrize("seed", range(12))
def test_at_rest_the_one_consistent_mode_is_found(rubbing, seed):
    """Try every way for each joint to stick or to start either way."""
    rng = np.random.default_rng(seed)
    model = rubbing.model
    data = model.createData()
    q = rng.normal(size=3)
    limits = np.array([3.0, 2.0, 1.0])
    net = rng.normal(size=3) * limits * 1.3
    u = net + pin.computeGeneralizedGravity(model, data, q)
    mass = pin.crba(model, data, q)
    consistent = []
    for way in map(np.array, product((-1, 0, 1), repeat=3)):
        moves = way != 0
        a = np.zeros(3)
        a[moves] = np.linalg.solve(mass[np.ix_(moves, moves)], (net - way * limits)[moves])
        if (a * way >= 0).all() and (np.abs(mass @ a - net) <= limits + 1e-9).all():
            consistent.append((a, moves))
    [(a, moves)] = consistent
    parts = ad.decompose(rubbing, q, np.zeros(3), u)
    assert_allclose(parts.total, a, atol=1e-8)
    assert list(parts.held_by_friction) == [f"j{k}" for k in np.flatnonzero(~moves)]
    assert not parts.drift[~moves].any()
    assert parts.constraints.mobility == moves.sum()


def test_a_controller_sees_neither_holding_nor_its_smoothing(rubbing):
    q = np.array([0.3, 0.2, 0.1])
    assert_allclose(ad.derivatives(rubbing, q, np.zeros(3)).dv, 0, atol=1e-6)
    model = rubbing.model
    free = pin.aba(model, model.createData(), q, np.zeros(3), np.zeros(3))
    assert_allclose(ad.affine_map(rubbing, q, np.zeros(3)).drift, free)


def test_a_noisy_log_that_stands_still_is_held_and_a_crawl_is_not(rubbing, tmp_path):
    rng = np.random.default_rng(0)
    time = np.arange(0, 3, 0.002)
    q = np.column_stack([0.3 + 0 * time, np.sin(3 * time), 0.005 * time])
    v = np.column_stack([0 * time, 3 * np.cos(3 * time), 0.005 + 0 * time])
    a = np.column_stack([0 * time, -9 * np.sin(3 * time), 0 * time])
    # The first motor gives 2 N·m too little, which its friction makes up.
    u = ad.inverse_dynamics(rubbing, q, v, a).u - [2, 0, 0]
    log, _ = with_warnings(ad.make_motion, rubbing, time, q + rng.normal(0, 1e-5, q.shape), u=u)
    parts = log.decompose()
    assert list(parts.held_by_friction) == ["j0"]
    assert parts.held_by_friction["j0"].mean() > 0.95
    assert_allclose(parts.total, log.a, atol=1e-8)
    assert np.median(np.abs(log.residual), axis=0).max() < 0.02
    replay = ad.intervene(rubbing, log, 1, end=1.3)
    assert np.abs(replay.q - log.between(1, 1.3).q).max() < 1e-3
    results, _ = with_warnings(ad.analyze, rubbing, log.between(1, 1.5), tmp_path, branches=0)
    assert results["friction"].j0.median() == pytest.approx(-2, abs=0.05)
    assert "j0" in results.summary["notes"]["Held by friction"]
