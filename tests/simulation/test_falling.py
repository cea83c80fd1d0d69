"""Contact simulation finishes on ordinary bodies."""

import numpy as np
import pytest

import affinedrift_pin as ad
from tests.falling_bodies import heights, legged, random_fall, total_energy

UNEQUAL_LEGS = [(0.3, 0.15, 0.30), (0.3, -0.15, 0.31), (-0.3, 0.15, 0.32), (-0.3, -0.15, 0.305)]


def check_fall(plant, q, v, duration):
    motion = ad.simulate(plant, q, v, np.linspace(0, duration, 61))
    assert (motion.ended, motion.time[-1]) == ("completed", duration)
    assert motion.events
    # The samples, with the states on both sides of every change among them.
    sides = [side for change in motion.changes for side in (change.before, change.after)]
    states = sides[0].followed_by([*sides[1:], motion])
    states = states.part(np.argsort(states.time, kind="stable"))
    assert heights(plant, states.q).min() > -1e-6
    energy = total_energy(plant, states)
    assert np.diff(energy).max() < 1e-6 * np.ptp(energy)
    return motion


@pytest.mark.parametrize("seed", range(7))
def test_a_random_body_falls_to_the_end_without_sinking_or_gaining_energy(seed):
    plant, q, v = random_fall(seed)
    assert len(plant.contacts) == 2 + seed
    check_fall(plant, q, v, 0.4)


@pytest.mark.parametrize(
    ("friction", "hips"),
    [(0.2, [0.3, 0.2, 0.3, 0.4]), (0.3, [-0.3, -0.2, 0.3, 0.4]), (1.0, [-0.3, -0.2, 0.3, 0.4])],
)
def test_a_body_on_unequal_legs_collapses(friction, hips):
    check_fall(legged(UNEQUAL_LEGS, friction), [0, 0, 0.35, 0, 0, 0, 1, *hips], np.zeros(10), 0.4)
