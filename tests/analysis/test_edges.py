"""What-ifs at the edges: of a motion, of a joint's range, and of the names that are ours."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.mechanisms import joint, link, write_urdf
from tests.references import with_warnings


def test_before_the_start_a_delayed_input_has_its_first_value():
    plant, time = ad.load("pendulum", friction={"pivot": 2.0}), np.linspace(0, 1, 101)
    # Carried back from the start, the joint would turn round after 10 ms, and its friction with it.
    q, v, a = (
        x[:, None]
        for x in (
            0.1 * np.sin(6 * time - 1.5),
            0.6 * np.cos(6 * time - 1.5),
            -3.6 * np.sin(6 * time - 1.5),
        )
    )
    motion = with_warnings(ad.make_motion, plant, time, q, v, a)[0]
    branch = ad.intervene(plant, motion, delay={"pivot": 0.1}, end=0.09)
    assert_allclose(branch.u, motion.u[0, 0], rtol=1e-9)


@pytest.fixture
def limited(tmp_path):
    """A point mass on a slide without gravity, on a spring of 1 rad/s, whose range is ±1 m."""
    slide = joint("x", "prismatic", "base", "cart", axis=(1, 0, 0), reach=1)
    return ad.load(
        write_urdf(tmp_path, link("base"), link("cart", 1), slide),
        spring=[{"joint": "x", "stiffness": 1}],
    )


def test_a_brief_breach_between_steps_is_found(limited):
    motion = ad.simulate(limited, [0.0], [1.001], [0, 3], tolerance=1e-7)
    assert motion.left_range_at == pytest.approx(np.arcsin(1 / 1.001), abs=1e-4)


def test_a_sweep_and_a_branch_leave_the_range_at_the_same_time(limited):
    # The measured motion goes to 1.5 m long before the branch, so the range is that wide for both.
    time = np.linspace(0, 12, 601)
    place = 1.5 * np.exp(-(((time - 2) / 0.5) ** 2)) + 0.5 * np.sin(4 * (time - 10)) * np.exp(
        -((time - 10) ** 2)
    )
    motion = with_warnings(ad.make_motion, limited, time, place[:, None])[0]
    swept, branch = ad.sweep(limited, motion, [10], "cart"), ad.ztcf(limited, motion, 10)
    assert [swept["left_range_at"][0], branch.left_range_at] == pytest.approx(
        [10 + np.arcsin(1.5 / 2)] * 2, abs=2e-3
    )


@pytest.mark.parametrize("name", ["speed", "x", "time"])
def test_a_measure_may_not_replace_one_of_our_outcomes(reach, name):
    with pytest.raises(ad.AffineDriftError, match="one of our own"):
        ad.sweep(*reach, [0.1], "tip", measures={name: lambda position, rotation, velocity: 0.0})


def test_an_input_named_impact_keeps_its_own_work():
    plant = ad.load("walker", input=[{"name": "impact", "joint": "hip"}])
    walk = ad.simulate(
        plant, [0, 0.5, 0, 0], [0.8, 0, 0, 1.6], np.linspace(0, 0.4, 81), {"impact": 1.5}
    )
    work = ad.energy_flow(plant, walk).work
    assert work["impact"] == pytest.approx(1.5 * (walk.q[-1, 3] - walk.q[0, 3]), rel=1e-4)
    assert work["impact_loss"] == pytest.approx(
        -sum(event.energy_lost for event in walk.events), rel=1e-6
    )


def test_the_ensemble_tries_each_prescribed_group_with_each_allocation(reach):
    """Two motors of unlike strength share each joint, so the allocation shows in the unprescribed
    joint's origins.
    """
    motors = [
        {"name": f"{x}{k}", "joint": x, "bounds": [-50 * k, 50 * k]}
        for x in ("shoulder", "elbow")
        for k in (1, 3)
    ]
    groups = {"upper": ["shoulder1", "shoulder3"], "lower": ["elbow1", "elbow3"]}
    plant, (_, reached) = ad.load("arm_2r", input=motors, groups=groups), reach
    motion = ad.make_motion(plant, reached.time, reached.q, reached.v, reached.a)
    found = ad.uncertainty(
        plant, motion, "tip", end=0.1, members=8, scatter=0, impedances=(), executor=1
    )
    samples = dict(zip(found.names, found.samples.T, strict=True))
    is_strength = samples["peak_input:upper"] > 1.2 * samples["peak_input:upper"].min()
    for group in groups:
        assert sorted(is_strength[np.isnan(samples[f"work:{group}"])]) == [False, True]
