from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull

import affinedrift_pin as ad
from affinedrift_pin.affine.inputs.zonotope import farthest
from tests.mechanisms import joint, link, random_loop, write_urdf


def test_bounded_input(tmp_path):
    path = write_urdf(
        tmp_path, link("base"), link("block", 0.5), joint("x", "prismatic", "base", "block")
    )
    plant = ad.load(path, gravity=(0, 0, 3), bounds={"x": [1, 2]})
    found = ad.authority(plant, [0], [0], [1.5], reference=[1.5])
    assert_allclose(
        [found.increments[0], found.totals[0], np.sort(found.vertices()[:, 0])],
        [[-1, 1], [5, 7], [-1, 1]],
    )
    assert not found.zero_feasible
    assert (found.dcr, found.realized_ratio) == pytest.approx((3 / 4, 1))
    choice = found.inputs_for([1.5])
    assert (choice.u, choice.residual) == (pytest.approx([2]), pytest.approx([0.5]))
    with pytest.raises(ad.AffineDriftError, match="outside the bounds"):
        ad.authority(plant, [0], [0], reference=[0])


@given(st.integers(0, 10**6), st.sampled_from(["linear", "angular"]))
def test_dcr_and_attainable_set_against_every_corner(tmp_path_factory, seed, part):
    rng = np.random.default_rng(seed)
    limits = np.sort(rng.uniform(-5, 5, (9, 2)))
    plant, q = random_loop(
        tmp_path_factory.mktemp("loop"),
        rng,
        "point",
        bounds={f"j{k}": b for k, b in enumerate(limits)},
    )
    state = ad.project(plant, q, rng.normal(size=9))
    split = ad.decompose(plant, [state.q] * 512, state.v, list(product(*limits))).at("l5")
    columns = slice(0, 3) if part == "linear" else slice(3, 6)
    corners = (split.total - split.drift)[:, columns]
    found = ad.authority(plant, state.q, state.v, frame="l5", part=part)
    assert found.dcr == pytest.approx(
        np.linalg.norm(split.drift[0, columns]) / np.linalg.norm(corners, axis=1).max(), rel=1e-7
    )
    assert_allclose(found.increments.T, [corners.min(axis=0), corners.max(axis=0)], atol=1e-8)
    if np.linalg.matrix_rank(corners, 1e-6) == 3:
        assert ConvexHull(found.vertices()).volume == pytest.approx(ConvexHull(corners).volume)


@given(st.integers(0, 10**6))
def test_parallel_coplanar_and_idle_inputs(seed):
    rng = np.random.default_rng(seed)
    generators, centre = (
        rng.integers(-1, 2, (40, 8, 3)) * rng.integers(0, 2, (40, 1, 3)) * 1.0,
        rng.normal(size=(40, 3)),
    )
    corners = centre[:, None] + np.array(list(product([-1, 1], repeat=8))) @ generators
    assert_allclose(
        farthest(centre, generators), np.linalg.norm(corners, axis=2).max(axis=1), rtol=1e-12
    )


def test_the_inverse_question_has_a_kernel_and_a_residual():
    plant = ad.load(
        "arm_2r", input=[{"name": "push", "frame": "tip", "force": [1, 0, 0], "bounds": [-9, 9]}]
    )
    choice = ad.authority(plant, [0.3, 0.8], [0, 0], frame="tip").inputs_for([1, 2, 3])
    assert_allclose(choice.residual, [0, 2, 0], atol=1e-10)
    parts = ad.decompose(plant, [0.3, 0.8], [0, 0], choice.u + choice.kernel[:, 0]).at("tip")
    assert_allclose((parts.total - parts.drift)[:3], [1, 0, 3], atol=1e-10)


def test_an_unbounded_control_is_named():
    with pytest.warns(ad.AffineDriftWarning, match="without bounds acts .elbow"):
        assert (
            ad.authority(
                ad.load("arm_2r", bounds={"elbow": [-np.inf, np.inf]}),
                [0.3, 0.8],
                [1, 1],
                frame="tip",
            ).dcr
            == 0
        )


@pytest.mark.parametrize("allocation", ["min-norm", "strength", "bounded"])
def test_inputs_for_a_frame_that_no_control_moves(allocation):
    plant = ad.load("arm_2r")
    authority = ad.authority(plant, [0.3, 0.8], [0, 0], frame=plant.frames[0], reference=[1, 2])
    choice = authority.inputs_for([1, 2, 3], allocation=allocation)
    assert_allclose(choice.u, [1, 2], atol=1e-9)
    assert_allclose(choice.residual, [1, 2, 3])
    assert_allclose(choice.kernel @ choice.kernel.T, np.eye(2), atol=1e-12)
