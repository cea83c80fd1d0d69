"""The coordinate map, and the changes that a plant takes without being built again."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.analysis.what_if.ensemble import scattered_link
from affinedrift_pin.description.couplings import Polynomial
from tests.mechanisms import random_tree

CURVE = (0.2, -0.8, 0.5, 0.3)


@pytest.fixture(scope="module")
def coupled_and_constrained(tmp_path_factory):
    """One mechanism twice: with j2 following j0 along a cubic, and with j2 free but constrained to
    that cubic.
    """
    path = random_tree(
        tmp_path_factory.mktemp("tree"), np.random.default_rng(3), 4, ("revolute",), chain=True
    )
    keys = {
        "spring": [{"joint": "j2", "stiffness": 3, "rest": 0.1}],
        "armature": {"j2": 0.05},
        "friction_velocity": 1,
    }
    free = ad.load(path, **keys)
    follower = replace(free.robot.joints["j2"], coupling=Polynomial("j0", CURVE))
    curve = {"name": "curve", "function": lambda q: [q[2] - np.polyval(CURVE[::-1], q[0])]}
    return free.changed(free.robot.updated(joints=[follower])), ad.load(
        path, constraint=[curve], passive=["j2"], **keys
    )


@given(seed=st.integers(0, 10**6))
def test_a_curved_coupling_is_the_same_as_its_constraint(coupled_and_constrained, seed):
    coupled, constrained = coupled_and_constrained
    q, v, u = np.random.default_rng(seed).uniform(-1, 1, (3, 3))
    whole_q = np.insert(q, 2, np.polyval(CURVE[::-1], q[0]))
    whole_v = np.insert(v, 2, np.polyval(np.polyder(CURVE[::-1]), q[0]) * v[0])
    ours, theirs = ad.decompose(coupled, q, v, u), ad.decompose(constrained, whole_q, whole_v, u)
    for source in coupled.sources:
        assert_allclose(ours[source], np.delete(theirs[source], 2), atol=1e-6)
        assert_allclose(ours.at("tip")[source], theirs.at("tip")[source], atol=1e-6)
        assert_allclose(ours.at_com()[source], theirs.at_com()[source], atol=1e-6)


def test_derivatives_and_origins_through_a_curved_coupling(coupled_and_constrained):
    # Every joint is well clear of a reversal, where its friction's slope is left out.
    plant = coupled_and_constrained[0].changed(friction_velocity=1e-3)
    state = np.array([0.4, -0.3, 0.8, 1.5, -1, 0.7])
    found = ad.derivatives(plant, state[:3], state[3:], [1, 2, 3])
    ahead, behind = (
        ad.decompose(plant, *np.split(state + step * np.eye(6), 2, axis=1), [1, 2, 3]).total
        for step in (1e-6, -1e-6)
    )
    assert_allclose(
        np.hstack([found.dq, found.dv]), (ahead - behind).T / 2e-6, rtol=1e-5, atol=1e-5
    )
    smooth = coupled_and_constrained[0]
    motion = ad.simulate(smooth, state[:3], state[3:], np.linspace(0, 0.02, 21))
    assert ad.origins(smooth, motion).closure < 1e-6


def test_other_inertias_are_the_plant_built_with_them(demo):
    plant, swing = demo
    links = [
        scattered_link(link, 0.3, np.random.default_rng(1))
        for link in plant.robot.links.values()
        if link.mass
    ]
    state = (swing.q[400], swing.v[400], swing.u[400], swing.a[400])
    before = ad.decompose(plant, *state).total
    swapped = ad.decompose(plant.with_inertias(links), *state)
    rebuilt = ad.decompose(plant.changed(plant.robot.updated(links)), *state)
    assert_allclose(swapped.total, rebuilt.total, rtol=1e-8)
    assert_allclose(
        swapped.joint_wrench("lead_grip").total, rebuilt.joint_wrench("lead_grip").total, rtol=1e-8
    )
    assert np.abs(swapped.total - before).max() > 1
    np.testing.assert_array_equal(ad.decompose(plant, *state).total, before)
