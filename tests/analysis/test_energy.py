"""Energy flow, against closed forms and against an independent prototype's figures for the real
swing.
"""

import numpy as np
import pandas as pd
import pytest

import affinedrift_pin as ad
from affinedrift_pin.analysis.what_if.choices import with_prescribed
from tests.mechanisms import random_loop
from tests.references import energies
from tests.validation.plants import every_load

pytestmark = pytest.mark.filterwarnings("ignore:These markers are missing")


def test_a_driven_pendulum_that_falls_owes_its_energy_to_its_torque_and_to_gravity():
    plant = ad.load("pendulum")
    motion = ad.simulate(plant, [-1.2], [0.0], np.linspace(0, 0.35, 351), [2.0])
    flow, (kinetic, potential) = ad.energy_flow(plant, motion), energies(plant, motion)
    torque, gravity = 2 * (motion.q[-1, 0] + 1.2), potential[0] - potential[-1]
    assert flow.work == pytest.approx({plant.inputs[0]: torque, "gravity": gravity}, rel=1e-8)
    # Neither takes any back, so each one's share is its part of the work.
    assert flow.shares[plant.inputs[0]] == pytest.approx(torque / kinetic[-1], abs=1e-4)
    assert (flow.energy, flow.closure) == pytest.approx((kinetic[-1], 0), abs=1e-7)


def test_the_elbow_of_the_2r_arm_transfers_what_the_closed_form_says():
    plant, time = ad.load("arm_2r", gravity=(0, 0, 0)), np.linspace(0, 0.4, 401)
    motion = ad.simulate(plant, [0.3, 0.8], [0.5, 0.2], time, [5.0, 0.0])
    flow = ad.energy_flow(plant, motion)
    first, both = motion.v[:, 0], motion.v.sum(axis=1)
    forearm = first**2 / 2 + both**2 / 6 + first * both * np.cos(motion.q[:, 1]) / 2
    elbow = flow.joints().set_index("joint").loc["elbow"]
    assert [elbow.by_force, elbow.by_moment, elbow.generated] == pytest.approx(
        [forearm[-1] - forearm[0], 0, 0], abs=1e-6
    )
    assert flow.work["shoulder"] == pytest.approx(5 * (motion.q[-1, 0] - 0.3))


@pytest.mark.parametrize("kind", ["every load", "loop", "prescribed", "residual"])
@pytest.mark.filterwarnings("ignore:The inputs cannot produce")
def test_balances_close_on_every_kind_of_plant(tmp_path, kind):
    rng, time = np.random.default_rng(1), np.linspace(0, 0.05, 201)
    if kind == "every load":
        plant = every_load(tmp_path, rng, stops=True, friction_velocity=0.5)
    else:
        plant = random_loop(
            tmp_path, rng, "point", passive=False, prescribed=["j0"] if kind == "prescribed" else []
        )[0]
    q = (
        plant.constraints.assembled(1)[0]
        if plant.constraints.count
        else plant.tree.coordinates.neutral()
    )
    v, u = (
        ad.project(plant, q, rng.normal(size=len(plant.coordinates))).v,
        rng.random(len(plant.inputs)),
    )
    motion = ad.simulate(
        plant,
        q,
        v,
        time,
        u,
        prescribed=[3.0] * len(plant.prescribed),
        activation=[0.3] * len(plant.activations),
    )
    if kind == "residual":
        motion = ad.make_motion(plant, time, motion.q, motion.v, motion.a, 0 * motion.u)
    flow, kinetic = ad.energy_flow(plant, motion), energies(plant, motion)[0]
    assert flow.closure < 1e-4
    assert sum(flow.work.values()) == pytest.approx(kinetic[-1] - kinetic[0], rel=1e-4)
    assert (sum(flow.shares.values()), "residual" in flow.work) == (
        pytest.approx(1),
        kind == "residual",
    )


def shares(plant, motion, start):
    found = ad.energy_flow(plant, motion, start).shares
    return pd.Series(found).groupby(lambda name: name.split("_")[-1]).sum()


def test_the_real_swing_agrees_with_the_prototype_whatever_is_chosen(driver):
    fit = ad.fit_swing(driver, mass=80)
    flow, usual = (
        ad.energy_flow(fit.plant, fit.motion, fit.top),
        shares(fit.plant, fit.motion, fit.top),
    )
    assert (flow.energy, flow.work["prescribed"], flow.work["trunk"]) == pytest.approx(
        (329, 257, 77), rel=0.03
    )
    assert flow.closure < 0.005
    prototype = {
        "prescribed": 46,
        "trunk": 11,
        "girdle": 0,
        "shoulder": 19,
        "elbow": 8,
        "wrist": 3,
        "gravity": 11,
        "initial": 1,
    }
    assert dict(100 * usual) == pytest.approx(prototype, abs=5)

    others = [
        ad.fit_swing(driver, calibration=fit.plant, **x)
        for x in ({"allocation": "strength"}, {"lowpass": 12}, {"lowpass": 20})
    ]
    girdles = ("lead_girdle", "trail_girdle")
    held = fit.plant.following(fit.plant.joints_of(girdles))
    found = [shares(other.plant, other.motion, fit.top) for other in others]
    found.append(shares(held, with_prescribed(fit.motion, girdles, held, None), fit.top))
    for other in found:
        assert dict(other) == pytest.approx(dict(usual), abs=0.05)
