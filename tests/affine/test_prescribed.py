"""A prescribed joint that is moving needs its acceleration. One at rest may be left out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.mechanisms import random_tree

pytestmark = pytest.mark.filterwarnings("error::affinedrift_pin.AffineDriftWarning")

Q = np.array([0.3, -0.5, 0.8, 0.2])
BOTH_MOVING = np.array([1.0, 0.7, -0.4, 0.5])
J0_MOVING = np.array([1.0, 0.7, 0.0, 0.5])
NEITHER_MOVING = np.array([0.0, 0.7, 0.0, 0.5])

# Each call, reduced to a result that depends on the prescribed accelerations.
CALLS = {
    "decompose": lambda *state, **keys: ad.decompose(*state, **keys).total,
    "affine_map": lambda *state, **keys: ad.affine_map(*state, **keys).drift,
    "derivatives": lambda *state, **keys: ad.derivatives(*state, **keys).dq,
    "authority": lambda *state, **keys: ad.authority(*state, frame="tip", **keys).totals,
}


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chain")
    path = random_tree(folder, np.random.default_rng(0), 4, ("revolute",), chain=True)
    return ad.load(path, prescribed=["j0", "j2"], bounds={"j1": (-5, 5), "j3": (-5, 5)})


@pytest.fixture(params=CALLS)
def call(request):
    return CALLS[request.param]


def test_one_state_with_moving_joints_is_refused(plant, call):
    with pytest.raises(ad.AffineDriftError, match=r"not given: j0, j2\. .*prescribed=0"):
        call(plant, Q, BOTH_MOVING)


def test_many_states_are_refused_if_a_joint_moves_in_any(plant, call):
    with pytest.raises(ad.AffineDriftError, match=r"not given: j0\. "):
        call(plant, [Q, Q, Q], [NEITHER_MOVING, NEITHER_MOVING, J0_MOVING])


def test_a_dict_that_leaves_a_moving_joint_out_is_refused(plant, call):
    with pytest.raises(ad.AffineDriftError, match=r"not given: j2\. "):
        call(plant, Q, BOTH_MOVING, prescribed={"j0": 2.0})


def test_a_joint_at_rest_may_be_left_out_and_stays_so(plant, call):
    partly_given = call(plant, Q, J0_MOVING, prescribed={"j0": 2.0})
    assert_allclose(partly_given, call(plant, Q, J0_MOVING, prescribed=[2.0, 0.0]), atol=1e-9)
    not_given = call(plant, Q, NEITHER_MOVING)
    assert_allclose(not_given, call(plant, Q, NEITHER_MOVING, prescribed=[0.0, 0.0]), atol=1e-9)


@pytest.mark.parametrize("q", [Q, [Q, Q]], ids=["one state", "many states"])
def test_zero_stands_for_a_steady_speed(plant, call, q):
    steady = call(plant, q, BOTH_MOVING, prescribed=0)
    assert_allclose(steady, call(plant, q, BOTH_MOVING, prescribed=[0.0, 0.0]), atol=1e-9)
    assert not np.allclose(steady, call(plant, q, BOTH_MOVING, prescribed=[2.0, 0.0]))
