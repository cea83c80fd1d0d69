import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfiltfilt

import affinedrift_pin as ad
from affinedrift_pin.measurement.smoothing import smoothed
from tests.mechanisms import four_bar, free_body

TIME = np.arange(101) / 100
Q = np.column_stack([0.5 * np.sin(3 * TIME), 1 + 0.8 * np.cos(2 * TIME)])
A = np.column_stack([-9 * Q[:, 0], -4 * (Q[:, 1] - 1)])
ARM = ad.load("arm_2r")


def text(heading="time,shoulder,elbow", *columns):
    rows = np.column_stack(columns or (TIME, Q))
    return "\n".join([heading, *(",".join(f"{x:.12f}" for x in row) for row in rows), ""])


CLEAN = text()
DEGREES = text("", TIME, np.degrees(Q))


def read(folder, content, plant=ARM, encoding="utf-8", **options):
    path = folder / "motion.csv"
    path.write_bytes(content.encode(encoding))
    return ad.read_motion(path, plant, **options)


def with_cell(row, column, value):
    lines = [line.split(",") for line in CLEAN.split("\n")]
    for index in np.atleast_1d(row):
        lines[index + 1][column] = value
    return "\n".join(map(",".join, lines))


SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{c.replace(".", ",")}"' for c in line.split(",")) for line in CLEAN.split()
    ),
    "tabs, CRLF": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "spaces": CLEAN.replace(",", "   "),
    "title and empty rows": "Trial 3, time 10:15\n\n" + CLEAN.replace("\n", "\n,,\n", 5),
    "case, order, padding": text(" ELBOW , Time,Shoulder", Q[:, 1], TIME, Q[:, 0]),
    "numpy's header": "# " + CLEAN,
    "true minus signs": CLEAN.replace("-", "−"),
    "units in headings": text("time [ms],shoulder (deg),elbow_deg", 1000 * TIME, np.degrees(Q)),
    "units in words": "time in s,shoulder in deg,elbow in deg" + DEGREES,
    "wrapped headings": 'time,"shoulder\n(deg)","elbow\n(deg)"' + DEGREES,
    "units below": "time,shoulder,elbow\n-,deg,deg" + DEGREES,
    "units above": "s,deg,deg\ntime,shoulder,elbow" + DEGREES,
    "opensim": (
        "x\ninDegrees=yes\nendheader\ntime\t/jointset/a/shoulder/value\t/jointset/b/elbow/value"
    )
    + DEGREES.replace(",", "\t"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(tmp_path, name):
    motion = read(tmp_path, SAVED[name], encoding="utf-16" if "tabs" in name else "utf-8-sig")
    assert_allclose([motion.time, *motion.q.T], [TIME, *Q.T], atol=1e-10)
    assert_allclose(motion.a, A, atol=1e-3)


def test_opensim_speeds_are_degrees_too_but_moments_are_not(tmp_path):
    heading = (
        "inDegrees=yes\nendheader\n"
        "time,shoulder,elbow,shoulder_u,/jointset/e/elbow/speed,shoulder_moment,elbow_moment"
    )
    v = np.column_stack([1.5 * np.cos(3 * TIME), -1.6 * np.sin(2 * TIME)])
    motion = read(tmp_path, text(heading, TIME, np.degrees(Q), np.degrees(v), Q))
    assert_allclose([motion.v, motion.u], [v, Q], atol=1e-10)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("time,shoulder,elbow" + DEGREES, r"line \d+.*column 'shoulder'.*degrees"),
        (
            text("time,shoulder,elbow", TIME, 20 - 20 * np.cos(np.pi * TIME), TIME),
            "column 'shoulder'.*degrees",
        ),
        (CLEAN.replace("elbow", "elbw"), "no column for 'elbow'.*'elbw'"),
        (CLEAN.replace("time", "clock"), "'time'"),
        (with_cell(50, 0, "0.3"), "line 52.*must increase"),
        (with_cell(range(30, 60), 2, ""), "line 32.*column 'elbow'.*gap of 30"),
        (text("time,shoulder,elbow", TIME + (TIME > 0.5), Q), "line 53.*gap"),
        (with_cell(7, 1, "0.3x"), "line 9, column 'shoulder'"),
        (with_cell(7, 1, "inf"), "line 9, column 'shoulder'"),
        (with_cell(7, 0, "noon"), "line 9, column 'time'"),
        (CLEAN[:-20], "line 102.*cut short"),
        (CLEAN.replace(".", ","), "line 2 has 6 cells"),
        (
            SAVED["semicolons and decimal commas"].replace("0,000000000000;1", "20.172;1"),
            "line 2.*decimal mark",
        ),
        (text("time,shoulder,elbow", 1000 * TIME, Q), "milliseconds"),
        (text("time,shoulder,elbow,Elbow", TIME, Q, Q[:, 1]), "both give 'elbow'"),
        (CLEAN.replace("elbow", "elbow (mm)"), "unit 'mm'"),
        (text("time,shoulder,elbow,shoulder_vel", TIME, Q, 86 * np.cos(3 * TIME)), "57.3 times"),
        ("time,shoulder,elbow\n", "no rows"),
        ("time,shoulder,elbow\n0,1,1\n", "too few"),
        ("", "empty"),
        ("time,shoulder,elbow\n" + "0,0,0\n" * 2_000_001, "2,000,000 rows"),
    ],
    ids=lambda value: value[:25],
)
def test_refusals(tmp_path, content, words):
    with pytest.raises(ad.AffineDriftError, match=f"motion.csv: .*{words}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (with_cell(40, 2, "0"), "line 42.*leaps out of line"),
        (text("time,shoulder,elbow,elbow_torqe", TIME, Q, TIME), "did you mean 'elbow_torque'"),
        (text("time,shoulder,elbow", TIME + 1.7e9, Q), "calendar"),
    ],
    ids=lambda value: value[-12:],
)
def test_warnings(tmp_path, content, words):
    with pytest.warns(ad.AffineDriftWarning, match=words):
        read(tmp_path, content)


def test_a_short_gap_is_filled(tmp_path):
    with pytest.warns(ad.AffineDriftWarning, match="elbow .3 rows"):
        assert_allclose(read(tmp_path, with_cell([40, 41, 42], 2, "NaN")).a, A, atol=0.02)


def test_wrapped_angles_and_a_spin_that_reads_back(tmp_path):
    spin = np.column_stack([20 * TIME, -9 * TIME])
    motion = read(tmp_path, text("time,shoulder,elbow", TIME, (spin + np.pi) % (2 * np.pi) - np.pi))
    assert_allclose(motion.q, spin, atol=1e-9)
    again = read(tmp_path, motion.to_dataframe()[50:].to_csv(index=False))
    assert_allclose(
        [again.q, again.v, again.u], [motion.q[50:], motion.v[50:], motion.u[50:]], atol=1e-12
    )


def test_uneven_noisy_samples_are_smoothed_and_that_is_recorded():
    rng = np.random.default_rng(0)
    time = np.cumsum(rng.uniform(0.002, 0.008, 400))
    q = np.column_stack([np.sin(5 * time), np.cos(4 * time)])
    motion = ad.make_motion(ARM, time, q + rng.normal(0, 1e-3, q.shape))
    assert np.sqrt(np.mean((motion.a + q * [25, 16])[30:-30] ** 2)) < 0.2
    assert 2 < motion.record["filter"]["cutoff_hz"] < 10


@pytest.mark.parametrize("rate", [100, 5000])
def test_a_stated_cutoff_is_a_zero_lag_butterworth(rate):
    time = np.arange(4 * rate) / rate
    waves = np.sin(2 * np.pi * np.outer(time, [2, 6, 10]))
    expected = sosfiltfilt(butter(3, 6, fs=rate, output="sos"), waves, axis=0)
    assert_allclose(smoothed(time, waves, 6)(time)[rate:-rate], expected[rate:-rate], atol=0.01)
    with pytest.raises(ad.AffineDriftError, match="half the sampling rate"):
        smoothed(time, waves, rate / 2 + 1)


def test_a_floating_body_from_positions_alone(tmp_path):
    plant = free_body(tmp_path)
    flight = ad.simulate(plant, [0, 0, 0, 0, 0, 0, 1], [1, 2, 3, 2, 6, 1], TIME, tolerance=1e-12)
    q = flight.q.copy()
    q[40:, 3:] *= -1
    motion = read(tmp_path, text(",".join(["time", *plant.positions]), TIME, q), plant)
    assert_allclose([motion.v[3:-3], motion.a[3:-3]], [flight.v[3:-3], flight.a[3:-3]], atol=1e-4)


def test_a_measured_loop_is_closed_and_the_correction_reported(tmp_path):
    plant = four_bar(tmp_path)
    start = ad.project(plant, [1.0, -0.6, -2.2], [2, 0, 0])
    true = ad.simulate(plant, start.q, start.v, TIME)
    with pytest.warns(ad.AffineDriftWarning, match="projected"):
        motion = ad.make_motion(plant, TIME, true.q + np.array([0, 0.002, 0]))
    assert 1e-4 < motion.record["projection"]["position"] < 0.003
    found = ad.affine_map(plant, motion.q, motion.v)
    assert (
        max(found.constraints.position_residual.max(), found.constraints.velocity_residual.max())
        < 1e-10
    )
    assert_allclose((found.Jc @ motion.a[..., None])[..., 0], -found.gamma, atol=1e-9)


def test_a_disturbance_must_be_measured(tmp_path):
    plant = ad.load(
        "arm_2r",
        input=[{"name": "load", "frame": "tip", "force": [0, 0, -1], "role": "disturbance"}],
    )
    with pytest.raises(ad.AffineDriftError, match="load_input"):
        read(tmp_path, CLEAN, plant)
    motion = read(tmp_path, text("time,shoulder,elbow,load_input", TIME, Q, 5 + TIME), plant)
    assert_allclose(ad.ztcf(plant, motion, 0.5).u[:, 2], 5 + TIME[50:])
    assert_allclose(
        motion.u[:, 1] - read(tmp_path, CLEAN).u[:, 1],
        (5 + TIME) * np.cos(Q.sum(axis=1)),
        atol=1e-9,
    )
