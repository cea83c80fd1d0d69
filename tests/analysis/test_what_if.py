import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import simpson

import affinedrift_pin as ad
from affinedrift_pin.analysis.what_if.ensemble import scattered_link
from affinedrift_pin.analysis.what_if.outcomes import Outcomes
from affinedrift_pin.core.parallel import Failure, run_all
from tests.mechanisms import joint, link, random_loop, random_tree, write_urdf
from tests.references import speed


@pytest.fixture
def slider(tmp_path):
    path = write_urdf(
        tmp_path, link("base"), link("block", 2), joint("x", "prismatic", "base", "block")
    )
    plant, time = ad.load(path, gravity=(0, 0, 1)), np.linspace(0, 1, 51)
    return plant, ad.simulate(plant, [0], [1], time, 6 * time[:, None])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, -1.125),
        ({"scale": {"x": 2}}, 1.125),
        ({"delay": {"x": 0.1}}, -0.15),
        ({"off": "gravity"}, -0.5),
    ],
)
def test_accounting_and_intervention_agree_for_a_linear_plant(slider, change, expected):
    found = ad.sweep(*slider, [0.5], "block", **change)
    assert [
        found[name][0] for name in ("speed_change", "accounting_speed_change")
    ] == pytest.approx([expected] * 2, abs=1e-6)
    assert found["replay_position_error"][0] < 1e-7


def test_they_differ_for_the_arm(reach):
    plant, motion = reach
    with pytest.warns(ad.AffineDriftWarning, match="past the motion's end"):
        found = ad.sweep(plant, motion, [0.1, 0.3], "tip", horizons=[0.1, 0.3]).to_dataframe()
    assert found["ended"].tolist() == ["completed"] * 3 + ["beyond the motion"]
    assert found["speed"][1] == pytest.approx(
        speed(plant, ad.ztcf(plant, motion, 0.1, end=0.4), "tip")[-1], abs=1e-5
    )
    assert abs(found["accounting_difference"][1]) > 0.5


def test_an_outcome_at_an_event(slider):
    found = ad.sweep(*slider, [0.8], "block", event="arrival")
    start_speed, left = 1.8 + 1.5 * 0.64, 2.0 - (0.8 + 0.32 + 0.256)
    assert found["speed"][0] == pytest.approx(np.sqrt(start_speed**2 + 2 * left))
    assert found["time"][0] == pytest.approx(0.8 + found["speed"][0] - start_speed)


def test_a_failed_branch_does_not_lose_the_rest(reach):
    def event(t, q, v):
        return 1 / 0 if t < 0.15 else t - 0.4

    with (
        pytest.warns(ad.AffineDriftWarning, match="1 of 2.*ZeroDivisionError"),
        ThreadPoolExecutor(2) as pool,
    ):
        found = ad.sweep(*reach, [0.1, 0.3], "tip", event=event, executor=pool)
    assert found["ended"].tolist() == ["failed", "event"]


def test_a_crashed_worker_loses_only_its_own_task():
    done = run_all(lambda k: os._exit(1) if k == 1 else k * k, range(4), 2, "Squares")
    assert done == [0, Failure("its worker process died"), 4, 9]


def test_origins_of_a_linear_plant_are_its_impulses(slider):
    found = ad.origins(*slider)
    assert [found[name][-1, 0] for name in ("initial", "gravity", "x")] == pytest.approx(
        [1, 1, 1.5]
    )


@pytest.fixture(scope="module", params=["loop", "floating", "muscles"])
def case(request, tmp_path_factory):
    rng, folder, time = (
        np.random.default_rng(5),
        tmp_path_factory.mktemp("case"),
        np.linspace(0, 0.2, 81),
    )
    if request.param == "muscles":
        muscles = [
            m.model_dump() | {"input": "excitation"} for m in ad.load("arm_muscles").spec.muscle
        ]
        plant = ad.load("arm_muscles", muscle=muscles)
        return (
            plant,
            ad.simulate(
                plant,
                [0.4, 1],
                [1, 1],
                time,
                [0.12, 0, 0.08, 0.02, 0.05, 0.02],
                activation=np.full(6, 0.05),
            ),
            "hand",
        )
    if request.param == "loop":
        plant, q = random_loop(folder, rng, "point", passive=False, prescribed=["j0"])
    else:
        plant, q = (
            ad.load(random_tree(folder, rng, 6, passive=False), floating_base=True),
            np.eye(13)[6],
        )
    start = ad.project(plant, q, rng.normal(size=len(plant.coordinates)))
    u = np.outer(np.cos(8 * time), rng.normal(size=len(plant.inputs)))
    return (
        plant,
        ad.simulate(
            plant, start.q, start.v, time, u, prescribed=[3.0] if plant.prescribed else None
        ),
        "l4",
    )


def test_origins_add_up_and_stay_on_the_loops(case):
    plant, motion, frame = case
    found = ad.origins(plant, motion)
    assert "residual" not in found.sources
    assert_allclose(found.total, motion.v, atol=1e-5)
    assert_allclose(found.speed_shares(frame).total, speed(plant, motion, frame), atol=1e-5)
    prescribed = motion.a if plant.prescribed else None
    jacobian = ad.affine_map(plant, motion.q, motion.v, prescribed, activation=motion.activation).Jc
    assert_allclose(jacobian @ found["gravity"][..., None], 0, atol=1e-6)


def test_origins_close_when_the_inputs_do_not_give_the_motion(reach):
    plant, motion = reach
    found = ad.origins(plant, replace(motion, u=1.1 * motion.u).with_residual_judged())
    assert found.closure < 1e-3
    # What the residual takes back is the tenth by which the inputs are too strong.
    assert_allclose(found["residual"], -(found["shoulder"] + found["elbow"]) / 11, atol=1e-3)


def test_origins_close_across_the_reversals_of_friction(tmp_path):
    plant, time = (
        ad.load(random_tree(tmp_path, np.random.default_rng(1), 4)),
        np.linspace(0, 2, 101),
    )
    motion = ad.make_motion(plant, time, 0.3 * np.sin(3 * time[:, None] + np.arange(4)))
    assert ad.origins(plant, motion).closure < 1e-4


def assert_sensitivity_matches_simulations(plant, motion, frame, size, tolerance=1e-4):
    found = ad.sensitivity(plant, motion, frame)
    phase = (motion.time - motion.time[0]) / np.ptp(motion.time)
    push = size * np.outer(
        np.sin(np.pi * phase) ** 2, np.random.default_rng(0).normal(size=len(plant.inputs))
    )
    ahead, back = (
        ad.intervene(plant, replace(motion, u=motion.u + side * push), tolerance=1e-12)
        for side in (1, -1)
    )
    simulated = (
        Outcomes(frame, {}).changes(plant, ahead.q[-1:], ahead.v[-1:], back.q[-1:], back.v[-1:])[0]
        / 2
    )
    predicted = simpson((found.gradient @ push[..., None])[..., 0], x=motion.time, axis=0)
    for part in (slice(0, 1), slice(1, 4), slice(4, 7)):
        assert_allclose(
            predicted[part], simulated[part], atol=tolerance * np.abs(simulated[part]).max()
        )


def test_sensitivity(case):
    assert_sensitivity_matches_simulations(*case, 1e-4)


def test_sensitivity_of_the_two_handed_golfer(demo):
    plant, swing = demo
    assert_sensitivity_matches_simulations(plant, swing.between(0.94, None), "clubhead", 1e-3)


def test_sensitivity_across_the_reversals_of_friction(tmp_path):
    dynamics = '<dynamics friction="0.4"/>'
    path = write_urdf(
        tmp_path,
        link("base"),
        link("bob", 1, (0, 0, -0.3)),
        joint("j", "revolute", "base", "bob", axis=(0, 1, 0), extra=dynamics),
    )
    plant = ad.load(path, frame=[{"name": "tip", "parent": "bob", "xyz": [0, 0, -0.3]}])
    motion = ad.simulate(plant, [0.6], [2], np.linspace(0, 0.4, 401), [0.1])
    assert motion.v[0, 0] > 0 > motion.v[-1, 0]
    assert_sensitivity_matches_simulations(plant, motion, "tip", 1e-2, tolerance=2e-3)


def test_sensitivity_holds_the_residual_when_the_inputs_do_not_give_the_motion(reach):
    plant, motion = reach
    stronger = replace(motion, u=1.1 * motion.u).with_residual_judged()
    as_measured = ad.sensitivity(plant, motion, "tip").gradient
    assert_allclose(ad.sensitivity(plant, stronger, "tip").gradient, as_measured, atol=1e-6)


def test_an_event_that_comes_and_goes_within_a_step():
    plant = ad.load("pendulum")
    motion = ad.simulate(plant, [-1], [0], np.linspace(0, 2, 401))
    assert ad.ztcf(plant, motion, until=lambda t, q, v: q[0] - 0.999).ended == "event"


def test_arrival_means_the_last_approach(demo):
    found = ad.sweep(*demo, [0.75], "clubhead", event="arrival", scale={"trunk": 1}, tolerance=1e-9)
    assert found["time"][0] == pytest.approx(1.06, abs=1e-3)


def test_the_ensemble_uses_the_plant_that_it_is_given(reach):
    filtered = ad.make_motion(reach[0], reach[1].time, reach[1].q, lowpass=10)
    with pytest.warns(ad.AffineDriftWarning, match="differ from this motion's own"):
        found = ad.uncertainty(
            ad.load("arm_2r", gravity=(0, 0, 0)), filtered, "tip", members=8, scatter=0, executor=1
        )
    assert not found.samples[:, found.names.index("accounting:gravity")].any()
    assert np.ptp(found.samples[:, found.names.index("peak_input:shoulder")]) > 0, (
        "the cut-off varies"
    )


def test_the_correction_that_bounds_allow(slider):
    found = ad.sensitivity(*slider, "block")
    assert_allclose(
        found.correction[[0, -1], 0], [[(-10 - 3) / 2, (10 - 3) / 2], [0, 0]], atol=1e-6
    )


def test_derivatives_against_differences_of_decompose():
    plant, state = ad.load("arm_muscles"), np.array([0.5, 1.1, 1, -2, *[0.3] * 6])
    found = ad.derivatives(plant, state[:2], state[2:4], state[4:])
    ahead, behind = (
        ad.decompose(plant, *np.split(state + step * np.eye(10), [2, 4], axis=1)).total
        for step in (1e-6, -1e-6)
    )
    assert_allclose(
        np.hstack([found.dq, found.dv, found.du]), (ahead - behind).T / 2e-6, rtol=1e-6, atol=1e-6
    )


def test_the_ensemble_is_seeded_and_its_bands_follow_the_scatter(slider):
    plant, motion = slider
    measured = ad.make_motion(plant, motion.time, motion.q, motion.v, motion.a)
    first, again, other = (
        ad.uncertainty(plant, measured, "block", members=40, seed=s, executor=1) for s in (1, 1, 2)
    )
    np.testing.assert_array_equal(first.samples, again.samples)
    assert not np.array_equal(first.samples, other.samples)
    force = first.samples[:, first.names.index("peak_input:x")]
    assert (np.log(force / 6).mean(), np.log(force).std()) == pytest.approx((0, 0.1), abs=0.03)
    assert first.unstable_signs == ()


def test_the_ensemble_names_what_does_not_survive(reach):
    def headlines(plant, motion):
        mass = plant.model.inertias[2].mass
        if mass > 1.12:
            raise ad.AffineDriftError("too heavy")
        return {"excess": mass - 1, "pair:a": mass, "pair:b": 1.01, "pair:c": 5.0}

    with pytest.warns(ad.AffineDriftWarning, match="members failed.*too heavy"):
        found = ad.uncertainty(*reach, "tip", members=30, headlines=headlines, executor=1)
    assert len(found.failures) + len(found.samples) == 30
    assert "excess" in found.unstable_signs
    assert [pair for pair in found.unstable_rankings if "pair" in pair[0]] == [("pair:b", "pair:a")]


def test_scattered_inertias_stay_physical():
    generator = np.random.default_rng(0)
    for body in ad.load("golfer").robot.links.values():
        low, middle, high = np.linalg.eigvalsh(scattered_link(body, 0.5, generator).inertia)
        assert low >= 0
        assert low + middle >= high - 1e-12


def test_the_coriolis_matrix_is_the_christoffel_one(tmp_path):
    rng = np.random.default_rng(0)
    tree, (q, v, w) = ad.load(random_tree(tmp_path, rng)).tree, rng.normal(size=(3, 1, 6))
    assert_allclose(
        tree.coriolis_matrices(q, v) @ w[0], tree.coriolis_matrices(q, w) @ v[0], atol=1e-12
    )
