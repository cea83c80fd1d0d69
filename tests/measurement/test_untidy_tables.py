"""Tables with the faults and conventions that real ones have."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import PPoly

import affinedrift_pin as ad
from tests.references import with_warnings

ARM, PENDULUM = ad.load("arm_2r"), ad.load("pendulum")
TIME = np.linspace(0, 2, 201)


def read(cases, name, model=None, **options):
    path = cases / name
    own = path.with_suffix(".urdf")
    return with_warnings(
        ad.read_motion,
        path,
        model or ad.load(own if own.exists() else cases / "pendulum.urdf"),
        **options,
    )


@pytest.mark.parametrize(
    ("name", "model", "lowpass", "peak"),
    [
        ("signals/held_x10.csv", ARM, None, 37.8),
        ("signals/one_clean_one_noisy.csv", ARM, None, 37.8),
        ("signals/wrapped.mot", None, 6, 9.81),
        ("signals/flipped.mot", None, 6, 4.96),
        ("units/timedelta_vel.parquet", ARM, None, 37.8),
    ],
)
def test_what_is_certain_is_repaired_without_a_word(cases, name, model, lowpass, peak):
    motion, said = read(cases, name, model, lowpass=lowpass)
    assert (np.abs(motion.u).max(), said) == (pytest.approx(peak, rel=0.01), {})


def test_a_twelve_bit_encoder(cases, arm26):
    motion, said = read(
        cases,
        "signals/encoder_12bit_arm26.csv",
        ad.load(arm26 / "arm26.urdf", gravity=(0, -9.8066, 0)),
    )
    assert (np.abs(motion.u).max(), said) == (pytest.approx(3.8, rel=0.02), {})


@pytest.mark.parametrize(
    ("name", "model", "code", "words"),
    [
        ("rows15.csv", ARM, "too_short_to_smooth", "--lowpass"),
        ("step.mot", None, "step", "line 159, column 'j'"),
        ("clamped.mot", None, "clamp", "from 0.29 to 0.71 s"),
        ("slow_velocity.csv", None, "rate_mismatch", "0.75 times the rate of 'j'"),
        ("sticking.csv", None, "friction_at_rest", "2.9 ± 3"),
    ],
)
def test_other_faults_are_named_once_with_their_place(cases, name, model, code, words):
    said = read(cases, f"signals/{name}", model)[1]
    assert list(said) == [code]
    assert words in str(said[code])


@pytest.mark.parametrize(
    ("name", "lowpass", "peak"),
    [("step.mot", None, 13.1), ("step.mot", 6, 13.1), ("slow_velocity.csv", None, 8.26)],
)
def test_a_fault_that_is_named_leaves_no_false_peak(cases, name, lowpass, peak):
    assert np.abs(read(cases, f"signals/{name}", lowpass=lowpass)[0].u).max() == pytest.approx(
        peak, rel=0.01
    )


def test_a_sticking_joint_has_a_steady_torque(cases):
    motion = read(cases, "signals/sticking.csv")[0]
    assert_allclose(motion.u[(motion.time > 0.1) & (motion.time < 1.8)], 2.90, atol=0.1)


@pytest.mark.parametrize("name", ["old_simm.mot", "repeated_last_row.sto", "indegrees_y.sto"])
def test_opensim_files_are_read_as_opensim_reads_them(cases, name):
    motion, said = read(cases, f"units/{name}", ARM)
    lines = (cases / "units" / name).read_text().split("endheader")[1].strip().splitlines()
    written = np.unique(np.loadtxt(lines[1:]), axis=0)[:, 1:]
    assert_allclose(
        motion.q,
        written if "repeated" in name and written.max() < 1 else np.radians(written),
        atol=1e-6,
    )
    assert said == {}


def test_nanoseconds_are_noticed_beside_a_velocity_column(cases):
    motion, said = read(cases, "units/ros_ns_with_vel.csv", ARM)
    assert (np.abs(motion.u).max(), motion.time[-1] < 10) == (pytest.approx(37.8, rel=0.01), True)
    assert "nanoseconds" in str(said["calendar_time"])


@pytest.mark.parametrize("convention", ["local", "world", "mujoco"])
def test_the_base_velocity_is_found_or_stated(cases, convention):
    leg, name = ad.load(cases / "units/leg.toml"), f"units/leg_{convention}.csv"
    (found, said), (stated, silence) = (
        read(cases, name, leg),
        read(cases, name, leg, base_velocity=convention),
    )
    assert [np.abs(motion.u).max() for motion in (found, stated)] == pytest.approx(
        [71.0, 71.0], abs=0.05
    )
    assert (list(said), silence) == ([] if convention == "local" else ["base_velocity_found"], {})


def test_units_can_be_stated_without_editing_the_file(tmp_path):
    angle, path = np.sin(TIME), tmp_path / "log.csv"
    pd.DataFrame({"time": 1000 * TIME, PENDULUM.positions[0]: np.degrees(angle)}).to_csv(
        path, index=False
    )
    from_file = ad.read_motion(path, PENDULUM, angle_unit="deg", time_unit="ms")
    from_arrays = ad.make_motion(
        PENDULUM, 1000 * TIME, np.degrees(angle)[:, None], angle_unit="deg", time_unit="ms"
    )
    for motion in (from_file, from_arrays):
        assert_allclose(motion.a[5:-5, 0], -angle[5:-5], atol=1e-4)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda q: q + 0.4 * (TIME > 1), "step"),
        (lambda q: np.minimum(q, 0.6), "clamp"),
    ],
)
def test_arrays_get_the_same_checks(change, code):
    assert (
        with_warnings(ad.make_motion, PENDULUM, TIME, change(np.sin(4 * TIME))[:, None])[1][
            code
        ].severity
        == "severe"
    )


@pytest.mark.parametrize("duration", [0.06, 0.08, 0.5])
def test_a_smooth_reach_is_no_step_and_no_clamp(duration):
    progress = np.clip((TIME - 0.5) / duration, 0, 1)
    reach = progress**3 * (10 - 15 * progress + 6 * progress**2)
    assert not {"step", "leap", "clamp"} & set(
        with_warnings(ad.make_motion, PENDULUM, TIME, reach[:, None])[1]
    )


def test_an_exact_acceleration_that_steps_between_samples_is_believed():
    profile = PPoly([[0, 10, 0, -10, 0.0]], [0, 0.501, 0.529, 1.201, 1.229, 2])
    q, v, a = (profile.antiderivative(order)(TIME)[:, None] for order in (2, 1, 0))
    assert with_warnings(ad.make_motion, PENDULUM, TIME, q, v, a)[1] == {}


def test_a_projection_that_moves_the_motion_far_is_severe():
    geared = ad.load(
        "arm_2r", constraint=[{"name": "gears", "function": lambda q: [q[1] - 2 * q[0]]}]
    )
    said = with_warnings(
        ad.make_motion, geared, TIME, np.column_stack([np.sin(TIME), np.sin(TIME)])
    )[1]
    assert said["projected_far"].severity == "severe"
