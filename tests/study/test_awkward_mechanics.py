"""Motions and models at the edges of what the analyses assume."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BPoly

import affinedrift_pin as ad
from tests.mechanisms import joint, link, write_urdf
from tests.references import with_warnings


def cart(folder, *more, **keys):
    parts = [link("base"), link("cart", 5), link("bob", 2, (0, 0, -0.5))]
    parts += [
        joint("slide", "prismatic", "base", "cart", axis=(1, 0, 0)),
        joint("swing", "revolute", "cart", "bob", axis=(0, 1, 0)),
    ]
    return ad.load(write_urdf(folder, *parts, *more), **keys)


def test_a_branch_does_not_step_over_prescribed_motion(tmp_path):
    plant, time = cart(tmp_path, prescribed=["slide"]), np.linspace(0, 3, 3001)
    shift = BPoly.from_derivatives(
        [0, 1.52, 1.57, 3], [[0, 0, 0], [0, 0, 0], [0.05, 0, 0], [0.05, 0, 0]]
    )
    motion = with_warnings(
        ad.make_motion,
        plant,
        time,
        *(np.column_stack([shift(time, k), 0 * time]) for k in range(3)),
    )[0]
    # So quick a shift leaves the bob behind: by m l x / I.
    assert np.abs(ad.ztcf(plant, motion, 0).q[:, 1]).max() == pytest.approx(0.05 / 0.51, rel=0.02)


def test_a_massless_frame_changes_no_torque(tmp_path):
    keys = {
        "passive": ["slide", "swing"],
        "input": [{"name": "push", "frame": "tip", "force": [1, 0, 0]}],
    }
    frames = [
        {"name": "tip", "parent": "bob", "xyz": [0, 0, -0.5]},
        {"name": "far", "parent": "bob", "xyz": [9, 0, 0]},
    ]
    found = [
        with_warnings(
            ad.inverse_dynamics,
            cart(tmp_path, frame=frames[:count], **keys),
            [0, 0.3],
            [0, 1],
            [1, 4],
        )[0]
        for count in (1, 2)
    ]
    assert np.abs(found[0].residual).max() > 1
    assert_allclose(found[0].u, found[1].u)


def test_shares_of_speed_are_not_quoted_at_rest(tmp_path, arm26):
    results = ad.analyze(
        arm26 / "arm26.urdf", arm26 / "elbow_flex.mot", tmp_path, gravity=(0, -9.8066, 0), lowpass=6
    )
    quoted = results.summary["results"]["origins_of_speed"]
    assert sum(quoted["by_source"].values()) == pytest.approx(0.595, abs=0.002)


def test_a_long_motion_keeps_all_its_branches(tmp_path):
    plant, time = ad.load("pendulum"), np.arange(0, 7.3, 0.01)
    results = ad.analyze(plant, ad.make_motion(plant, time, np.sin(time)[:, None]), tmp_path)
    assert results["sweep"]["speed"].notna().sum() == 10


def test_a_stiff_spring_is_cut_short_with_a_word(tmp_path):
    plant, time = (
        ad.load("arm_2r", spring=[{"joint": "elbow", "stiffness": 1e6}]),
        np.linspace(0, 1, 101),
    )
    motion = with_warnings(
        ad.make_motion, plant, time, np.column_stack([np.sin(time), 1e-3 * np.sin(3 * time)])
    )[0]
    said = with_warnings(ad.analyze, plant, motion, tmp_path, branches=2)[1]
    assert any("cut short" in str(warning) for warning in said.values())


def test_sensitivity_is_not_dropped_in_silence(tmp_path):
    parts = [link("l0"), *(link(f"l{k + 1}", 1, (0, 0, -0.1)) for k in range(61))]
    parts += [joint(f"j{k}", "revolute", "l0", f"l{k + 1}", axis=(0, 1, 0)) for k in range(61)]
    plant = ad.load(write_urdf(tmp_path, *parts))
    motion = ad.simulate(plant, np.full(61, 0.2), np.zeros(61), np.linspace(0, 0.05, 11))
    assert (
        "no_sensitivity"
        in with_warnings(ad.analyze, plant, motion, tmp_path / "out", branches=0)[1]
    )


def test_too_many_inputs_for_authority_are_refused():
    pushes = [
        {"name": f"p{k}", "frame": "tip", "force": [1, 0, k], "bounds": [-1, 1]} for k in range(301)
    ]
    with pytest.raises(ad.AffineDriftError, match="300"):
        ad.authority(ad.load("arm_2r", input=pushes), [0, 1], [0, 0], frame="tip")
