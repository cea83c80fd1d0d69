"""The automatic cut-off, on known motions as real sensors report them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import affinedrift_pin as ad
from tests.references import with_warnings

PENDULUM = ad.load("pendulum")
seeds = st.integers(0, 10_000)


def wave(rng):
    """A smooth motion of the pendulum, as a function of time and of the order of derivative."""
    sizes, rates, phases = rng.uniform([[0.3], [2], [0]], [[0.8], [9], [6]], (3, 2))
    return lambda t, k=0: np.sin(np.outer(t, rates) + phases + k * np.pi / 2) @ (sizes * rates**k)


def check_peak(time, readings, truth):
    motion, said = with_warnings(ad.make_motion, PENDULUM, time, readings[:, None])
    exact = ad.inverse_dynamics(PENDULUM, *(truth(time, k)[:, None] for k in range(3))).u
    assert np.abs(motion.u).max() == pytest.approx(np.abs(exact).max(), rel=0.2)
    assert [code for code, warning in said.items() if warning.severity == "severe"] == []


@given(seeds, st.sampled_from([10, 12, 14]), st.sampled_from([100, 250, 1000]))
def test_encoder_steps(seed, bits, rate):
    truth, time, count = (
        wave(np.random.default_rng(seed)),
        np.arange(0, 4, 1 / rate),
        2 * np.pi / 2**bits,
    )
    check_peak(time, np.round(truth(time) / count) * count, truth)


@given(seeds, st.sampled_from([2, 3, 8, 10]), st.sampled_from([0, 2e-4]))
def test_held_readings(seed, hold, noise):
    rng, time = np.random.default_rng(seed), np.arange(0, 3, 0.001)
    truth = wave(rng)
    readings = truth(time[::hold]) + rng.normal(0, noise, len(time[::hold]))
    check_peak(time, np.repeat(readings, hold)[: len(time)], truth)


@given(seeds, st.sampled_from([0.05, 0.15, 0.3]))
def test_stamps_that_jitter_about_a_steady_sampling(seed, jitter):
    rng, time = np.random.default_rng(seed), np.arange(0, 4, 0.005)
    truth = wave(rng)
    check_peak(time + 0.005 * jitter * rng.uniform(-1, 1, len(time)), truth(time), truth)


@given(seeds)
def test_noisy_readings_that_were_upsampled(seed):
    rng, slow, time = np.random.default_rng(seed), np.linspace(0, 4, 401), np.linspace(0, 4, 4001)
    truth = wave(rng)
    check_peak(time, np.interp(time, slow, truth(slow) + rng.normal(0, 5e-4, len(slow))), truth)


def test_a_brief_fast_movement_in_a_long_slow_log_is_kept():
    time = np.arange(0, 6, 0.001)
    pulse = 0.2 * np.exp(-(((time - 3) / 0.05) ** 2))
    noise = np.random.default_rng(0).normal(0, 1e-5, len(time))
    motion = ad.make_motion(PENDULUM, time, (0.5 * np.sin(time) + pulse + noise)[:, None])
    assert motion.a.min() == pytest.approx(-2 * 0.2 / 0.05**2, rel=0.05)


def test_torques_that_depend_on_the_cutoff_are_flagged_with_their_place():
    time = np.arange(0, 3, 0.002)
    shaking = 0.02 * np.sin(2 * np.pi * 12 * time) * np.exp(-(((time - 2) / 0.2) ** 2))
    motion, said = with_warnings(
        ad.make_motion, PENDULUM, time, (0.5 * np.sin(2 * time) + shaking)[:, None], lowpass=10
    )
    warning = said["cutoff_sensitive"]
    assert (warning.severity, warning.fields["input"]) == ("severe", PENDULUM.inputs[0])
    assert "--lowpass" in str(warning)
    assert motion.record["cutoff_sensitivity"]["time"] == pytest.approx(2, abs=0.1)


def test_a_real_pendulum_is_not_read_as_noise(shared):
    folder = shared / "reference" / "double_pendulum"
    plant, log = (
        with_warnings(ad.load, folder / "double_pendulum.urdf")[0],
        pd.read_csv(folder / "trajectory_11.csv"),
    )
    motion = ad.make_motion(plant, log.time, log[["pos_meas1", "pos_meas2"]].to_numpy())
    assert np.abs(motion.u[:, 1]).max() == pytest.approx(log.tau_meas2.abs().max(), rel=0.1)


@pytest.mark.parametrize(
    ("rate", "frequency", "size"), [(500, 25, 0.002), (1000, 30, 0.001), (200, 12, 0.003)]
)
def test_a_vibration_is_kept_or_named(rate, frequency, size):
    time = np.arange(0, 4, 1 / rate)
    angle = 0.5 * np.sin(np.pi * time) + size * np.sin(2 * np.pi * frequency * time)
    noisy = angle + np.random.default_rng(0).normal(0, size / 10, len(time))
    motion, said = with_warnings(ad.make_motion, PENDULUM, time, noisy[:, None])
    is_kept = motion.a.std() > 0.6 * size * (2 * np.pi * frequency) ** 2
    assert is_kept or said["vibration_removed"].fields["frequency"] == pytest.approx(
        frequency, rel=0.02
    )


def test_a_passive_swing_raises_no_alarm():
    swing = ad.simulate(PENDULUM, [1.0], [0.0], np.linspace(0, 4, 401))
    assert with_warnings(ad.make_motion, PENDULUM, swing.time, swing.q.round(3))[1] == {}
