"""Glitches are repaired, and a warning is as grave as their effect on the torques."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import cumulative_trapezoid

import affinedrift_pin as ad
from tests.mechanisms import joint, link, write_urdf
from tests.references import with_warnings

PENDULUM = ad.load("pendulum")
TIME = np.arange(301) / 100
ROWS = np.arange(len(TIME))
ANGLE = 0.8 * np.sin(4 * TIME)
TORQUE = 9.81 * np.sin(ANGLE) - 16 * ANGLE


def noisy(angles, seed=0):
    return angles + np.random.default_rng(seed).normal(0, 2e-4, np.shape(angles))


@given(st.integers(0, 300), st.integers(1, 3), st.sampled_from([0.03, -0.08, 0.4, -2.0]))
def test_a_leap_is_taken_out(row, length, size):
    row = row if length == 1 else int(np.clip(row, 5, 290))
    leaping = noisy(ANGLE, row) + size * ((row <= ROWS) & (row + length > ROWS))
    motion, said = with_warnings(ad.make_motion, PENDULUM, TIME, leaping[:, None], lowpass=5)
    assert_allclose(motion.u[15:-15, 0], TORQUE[15:-15], atol=0.3)
    # The noise alone costs up to 0.46 N·m at the automatic cut-off.
    automatic = with_warnings(ad.make_motion, PENDULUM, TIME, leaping[:, None])[0]
    assert_allclose(automatic.u[15:-15, 0], TORQUE[15:-15], atol=0.5)
    assert {code: x.severity for code, x in said.items()} == (
        {"leap": "caution"} if abs(size) > 0.1 else {}
    )
    assert list(motion.record["repaired"]) == ["pivot"]


@pytest.mark.parametrize("is_differenced", [False, True])
def test_a_spike_in_a_given_velocity_is_taken_out(is_differenced):
    angles = noisy(ANGLE) + 0.3 * is_differenced * (ROWS == 150)
    velocity = (
        np.gradient(angles, TIME) if is_differenced else 3.2 * np.cos(4 * TIME) + 5 * (ROWS == 150)
    )
    motion, said = with_warnings(ad.make_motion, PENDULUM, TIME, angles[:, None], velocity[:, None])
    assert_allclose(motion.v[15:-15, 0], 3.2 * np.cos(4 * TIME[15:-15]), atol=0.1)
    assert_allclose(motion.u[15:-15, 0], TORQUE[15:-15], atol=0.4)
    assert list(said) == ["leap"]


def test_a_flick_that_the_position_shows_too_is_kept():
    velocity = 0.1 + 1.0 * np.isin(ROWS, (150, 151))
    angles = cumulative_trapezoid(velocity, TIME, initial=0)
    motion = with_warnings(ad.make_motion, PENDULUM, TIME, angles[:, None], velocity[:, None])[0]
    assert_allclose(motion.v[:, 0], velocity)


def test_a_small_step_is_as_grave_as_its_effect():
    slow = 0.1 * np.sin(TIME)
    said = with_warnings(ad.make_motion, PENDULUM, TIME, noisy(slow + 0.08 * (TIME > 1))[:, None])[
        1
    ]
    assert {code: x.severity for code, x in said.items()} == {"step": "severe"}


@pytest.mark.parametrize(("frequency", "height"), [(5, 0.1), (12, 0.004)])
def test_a_long_log_keeps_a_quick_movement_far_from_its_largest_one(frequency, height):
    time = np.arange(60_000) / 1000
    early, late = (np.exp(-(((time - middle) / 3) ** 2)) for middle in (9, 51))
    angles = 2.5 * early * np.sin(3 * time) + height * late * np.sin(2 * np.pi * frequency * time)
    table = pd.DataFrame(
        {"time": time, "pivot": angles + np.random.default_rng(0).normal(0, 1e-5, len(time))}
    )
    motion = ad.read_motion(table, PENDULUM, start=50.5, end=51.5)
    assert np.ptp(motion.q) == pytest.approx(2 * height, rel=0.02)
    assert np.abs(motion.a).max() == pytest.approx(height * (2 * np.pi * frequency) ** 2, rel=0.05)


@pytest.fixture(scope="module")
def leg(tmp_path_factory):
    parts = [link("pelvis"), link("leg", 12, (0, 0, -0.4)), link("toes", 0.2, (0.03, 0, 0))]
    parts += [joint("hip", "continuous", "pelvis", "leg", axis=(0, 1, 0))]
    parts += [joint("toe", "continuous", "leg", "toes", xyz=(0, 0, -0.9), axis=(0, 1, 0))]
    return ad.load(write_urdf(tmp_path_factory.mktemp("leg"), *parts))


@pytest.mark.parametrize(
    ("column", "change", "expected"),
    [
        (1, lambda q: q + 0.025 * (TIME > 1), {}),
        (1, lambda q: q + 0.5 * (TIME > 1), {"step": "caution"}),
        (1, lambda q: np.minimum(q, 0.4), {}),
        (0, lambda q: q + 0.025 * (TIME > 1), {"step": "caution"}),
        (0, lambda q: q + 0.5 * (TIME > 1), {"step": "severe"}),
        (0, lambda q: np.minimum(q, 0.4), {"clamp": "severe"}),
    ],
)
def test_the_same_fault_is_grave_at_a_hip_and_not_at_a_toe(leg, column, change, expected):
    angles = noisy(np.column_stack([ANGLE, ANGLE]))
    angles[:, column] = change(angles[:, column])
    said = with_warnings(ad.make_motion, leg, TIME, angles)[1]
    assert {code: x.severity for code, x in said.items()} == expected


def test_one_cause_in_two_columns_gives_one_message(leg):
    settings = noisy(np.column_stack([ANGLE, ANGLE])) + 0.5 * (TIME > 1)[:, None]
    too_slow = 0.7 * np.column_stack([3.2 * np.cos(4 * TIME)] * 2)
    for given_too, code in (
        ([settings], "step"),
        ([np.column_stack([ANGLE, ANGLE]), too_slow], "rate_mismatch"),
    ):
        notices = with_warnings(ad.make_motion, leg, TIME, *given_too)[0].record["notices"]
        assert [x["code"] for x in notices] == [code]
        assert "hip" in notices[0]["message"] and "toe" in notices[0]["message"]


def test_one_fault_in_many_links_gives_one_message(tmp_path):
    parts = [
        link("base"),
        *(link(name, 1, inertia=(1, 1, size)) for name, size in (("a", 3), ("b", 4))),
    ]
    parts += [joint("j", "revolute", "base", "a"), joint("k", "revolute", "a", "b")]
    with pytest.warns(
        ad.AffineDriftWarning, match="link 'a'.*triangle.*also affects: link 'b'"
    ) as caught:
        ad.load(write_urdf(tmp_path, *parts))
    assert len(caught) == 1


@pytest.mark.parametrize("lowpass", [None, 4])
def test_a_span_is_a_part_of_the_whole(lowpass):
    log = pd.DataFrame({"time": TIME, "pivot": noisy(ANGLE)})
    whole, part = (
        ad.read_motion(log, PENDULUM, lowpass=lowpass, **x)
        for x in ({}, {"start": 0.5, "end": 1.0})
    )
    assert_allclose(part.time, TIME[50:101])
    assert_allclose(part.u, whole.u[50:101], atol=1e-10)
    assert_allclose(part.u[:, 0], TORQUE[50:101], atol=0.15)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda log: log.assign(pivot=log["pivot"].mask((TIME > 2) & (TIME < 2.5))),
        lambda log: log.assign(pivot=log["pivot"] + 1.0 * (TIME > 2)),
        lambda log: log.assign(time=TIME + 5 * (TIME > 2)),
        lambda log: log.assign(pivot=log["pivot"].mask(ROWS == 250)),
    ],
)
def test_trouble_outside_the_span_does_it_no_harm(spoil):
    log = spoil(pd.DataFrame({"time": TIME, "pivot": noisy(ANGLE)}))
    motion, said = with_warnings(ad.read_motion, log, PENDULUM, end=1.85)
    assert said == {}
    assert_allclose(motion.u[15:, 0], TORQUE[15:186], atol=0.2)
