"""The defaults on people: the range of every joint survives, loads are filtered alike, and no false
alarm is raised.
"""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfiltfilt

import affinedrift_pin as ad
from affinedrift_pin.measurement.cutoff import AUTOMATIC_ORDER, automatic_cutoff
from affinedrift_pin.measurement.markers.tracks import read_markers
from affinedrift_pin.measurement.smoothing import gaps, smoothed
from tests.mechanisms import joint, link, write_urdf
from tests.references import with_warnings

pytestmark = pytest.mark.filterwarnings("ignore:.*muscles", "ignore:.*triangle")
Y_UP = {"gravity": (0, -9.8066, 0)}
REAL = {
    "walk": ("opencap/LaiUhlrich2022.osim", "opencap/walking1_videoAndMocap.mot", None),
    "squats": ("opencap/LaiUhlrich2022.osim", "opencap/squats1_videoAndMocap.mot", None),
    "treadmill": ("gait/subject01_simbody.osim", "gait/subject01_walk1_ik.mot", None),
    "plates": (
        "gait/subject01_simbody.osim",
        "gait/subject01_walk1_ik.mot",
        "gait/subject01_walk1_grf.xml",
    ),
    "arm": ("arm26/arm26.urdf", "arm26/elbow_flex.mot", None),
}


def storage(path):
    return pd.read_csv(io.StringIO(path.read_text().split("endheader")[1].strip()), sep=r"\s+")


def severe(said):
    return [code for code, warning in said.items() if warning.severity == "severe"]


@pytest.mark.parametrize("name", REAL)
def test_real_angles_keep_their_range_and_raise_no_severe_warning(shared, name):
    model, file, loads = (x and shared / "reference" / x for x in REAL[name])
    plant, logged = ad.load(model, **Y_UP), storage(file)
    motion, said = with_warnings(ad.read_motion, file, plant, loads=loads)
    assert severe(said) == []
    for k, angle in enumerate(plant.positions):
        raw = logged[angle].to_numpy()
        if np.ptp(raw) > 2 and not angle.endswith(("_tx", "_ty", "_tz")):
            # In OpenCap's forearms and lumbar twist, jitter alone is 5 to 10% of the logged range.
            # Those are set against the range that its users see, at 6 Hz.
            if name in ("walk", "squats") and angle.startswith(("pro_sup", "lumbar_rotation")):
                raw = sosfiltfilt(butter(2, 6, fs=100, output="sos"), raw)
            assert np.degrees(np.ptp(motion.q[:, k])) == pytest.approx(np.ptp(raw), rel=0.05), angle


@pytest.mark.parametrize(
    "name",
    [
        "people/walk",
        "people/stairs",
        "people/pitch_left",
        "people/pitch_right",
        "plates/test_walking",
    ],
)
def test_real_markers_keep_their_range(shared, name):
    markers = read_markers(shared / "reference" / f"{name}.c3d")
    points = markers.points[:, :40]
    unseen = np.isnan(points[..., 0]).mean(axis=0)
    points = points[:, unseen <= np.median(unseen)]
    rows = slice(*max(gaps(~np.isnan(points).any(axis=(1, 2))), key=np.ptp))
    time, tracks = markers.time[rows], points[rows].reshape(rows.stop - rows.start, -1)
    kept = smoothed(time, tracks, automatic_cutoff(time, tracks).cutoff, AUTOMATIC_ORDER)(time)
    moves = np.ptp(tracks, axis=0) > 0.05
    assert moves.sum() > 20
    assert_allclose(np.ptp(kept, axis=0)[moves], np.ptp(tracks, axis=0)[moves], rtol=0.05)


@pytest.mark.parametrize("run", ["00", "01", "04", "11"])
@pytest.mark.parametrize(
    "logged",
    [{"pos": ""}, {"pos": "", "vel": "_vel"}, {"pos": "", "vel": "_vel", "tau": "_torque"}],
)
def test_a_real_robot_raises_no_severe_warning(shared, run, logged):
    folder = shared / "reference" / "double_pendulum"
    columns = {
        f"Joint{k}{ours}": f"{theirs}_meas{k}" for k in (1, 2) for theirs, ours in logged.items()
    }
    plant = with_warnings(ad.load, folder / "double_pendulum.urdf")[0]
    assert (
        severe(
            with_warnings(ad.read_motion, folder / f"trajectory_{run}.csv", plant, columns=columns)[
                1
            ]
        )
        == []
    )


def test_the_body_that_is_followed_has_mass(shared):
    model, file, _ = (x and shared / "reference" / x for x in REAL["walk"])
    plant = ad.load(model)
    flow = ad.energy_flow(plant, with_warnings(ad.read_motion, file, plant)[0])
    # The kneecap's massless coordinate moves at 8.9 m/s, and the right toes, which this link
    # carries, at 3.8 m/s.
    assert flow.body == "toes_r"
    assert flow.energy > 0


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    parts = [link("ground"), link("trunk", 60, (0, 0, -0.2)), link("leg", 8, (0, 0, -0.2))]
    parts += [joint("travel", "prismatic", "ground", "trunk", axis=(1, 0, 0))]
    parts += [joint("ankle", "continuous", "trunk", "leg", axis=(0, 1, 0))]
    return ad.load(write_urdf(tmp_path_factory.mktemp("runner"), *parts))


@given(
    st.integers(0, 10_000),
    st.sampled_from([0, 3.5, 7]),
    st.sampled_from([100, 250]),
    st.sampled_from([3e-4, 3e-3]),
)
def test_a_simulated_runner_s_ankle_keeps_its_range(runner, seed, speed, rate, noise):
    rng, time, harmonics = np.random.default_rng(seed), np.arange(2 * rate) / rate, np.arange(1, 31)
    sizes = np.r_[0.25, 0.3, 0.8 * harmonics[2:] ** -2.0]
    ankle = np.sin(2 * np.pi * 1.4 * np.outer(time, harmonics) + rng.uniform(0, 6, 30)) @ sizes
    measured = np.column_stack([speed * time, ankle]) + rng.normal(0, noise, (len(time), 2)) * [
        0.1,
        1,
    ]
    kept = with_warnings(ad.make_motion, runner, time, measured)[0].q[:, 1]
    assert np.ptp(kept) == pytest.approx(np.ptp(ankle), rel=0.05)


def test_a_cutoff_that_cuts_into_the_movement_is_severe(shared):
    model, file, _ = (x and shared / "reference" / x for x in REAL["walk"])
    assert severe(with_warnings(ad.read_motion, file, ad.load(model), lowpass=1.25)[1]) == [
        "cutoff_sensitive"
    ]


def test_an_impact_that_is_filtered_out_of_the_angles_is_filtered_out_of_the_load(tmp_path):
    """A pendulum with no torque is struck at its tip, while that point slides along it."""
    plant, time = ad.load("pendulum", gravity=(0, 0, 0)), np.arange(2001) / 1000
    push = 200 * np.exp(-(((time - 1) / 0.01) ** 2))
    lever = 0.75 + 0.2 * np.tanh((time - 1) / 0.01)
    # under a hundredth of that load, and of unit inertia
    angle = np.cumsum(np.cumsum(push * lever)) / 1000**2 * 1e-2
    poses = pd.DataFrame({"time": time, "pivot": angle}).iloc[::5]
    tangent, outwards = (
        np.array([np.cos(angle), 0 * angle, np.sin(angle)]),
        np.array([np.sin(angle), 0 * angle, -np.cos(angle)]),
    )
    sign = np.sign(ad.affine_map(plant, [0.0], [0.0]).at("tip").J[0, 0])
    mirror = np.array([[sign], [1], [1]])
    values = np.vstack([1e-2 * push * tangent * mirror, lever * outwards * mirror])
    body = plant.frames[1]
    pd.DataFrame(
        {"time": time}
        | {
            f"{body}_{x}": column
            for x, column in zip(["fx", "fy", "fz", "px", "py", "pz"], values, strict=True)
        }
    ).to_csv(tmp_path / "push.csv", index=False)
    options = {"lowpass": 6, "loads": tmp_path / "push.csv", "contact": "measured"}
    alike, raw = (
        with_warnings(ad.read_motion, poses, plant, raw_loads=x, **options)[0].u[:, 0]
        for x in (False, True)
    )
    assert np.abs(raw).max() > 1
    assert np.abs(alike).max() < 0.01


@pytest.fixture(scope="module")
def walk(gait, tmp_path_factory):
    options = {
        "loads": gait / "subject01_walk1_grf.xml",
        "lowpass": 6,
        "branches": 0,
        "skip": ("sensitivity", "origins"),
    }
    model, out = gait / "subject01_simbody.osim", tmp_path_factory.mktemp("walk")
    return with_warnings(ad.analyze, model, gait / "subject01_walk1_ik.mot", out, **options)[0]


def test_a_walk_s_loads_are_filtered_but_its_contacts_and_its_measurement_are_raw(gait, walk):
    plates = storage(gait / "subject01_walk1_grf.mot")
    upward, net = (
        plates.ground_force_vy + plates["1_ground_force_vy"],
        walk["ground_net"].set_index("source"),
    )
    time, filtered = net.time["measured"], sosfiltfilt(butter(3, 6, fs=600, output="sos"), upward)
    assert_allclose(net.fy["measured"], np.interp(time, plates.time, upward), atol=1e-6)
    assert_allclose(
        walk["ground"].query("source == 'total'").fy, np.interp(time, plates.time, filtered), atol=2
    )
    force = np.linalg.norm(
        [np.interp(time, plates.time, plates[f"ground_force_v{x}"]) for x in "xyz"], axis=0
    )
    assert (walk["contacts"].calcn_r == "sticking").tolist() == (force > 15).tolist()
    assert "filtered like the motion, at 6 Hz" in walk.summary["methods"]


def test_a_saved_walk_has_its_loads_filtered_as_it_was(gait, walk):
    plant = ad.load(gait / "subject01_simbody.osim")
    path = walk.path / "motion.csv"
    again = with_warnings(ad.read_motion, path, plant, loads=gait / "subject01_walk1_grf.xml")[0]
    assert_allclose(again.u, walk["inputs"].to_numpy()[:, 1:], atol=1e-6)


def test_the_constraints_table_counts_the_ground_s_rows(walk):
    held = (walk["contacts"][["calcn_r", "calcn_l"]] == "sticking").sum(axis=1)
    assert set(held) == {1, 2}
    assert walk["constraints"]["rank"].tolist() == (4 * held).tolist()
    assert walk["constraints"]["mobility"].tolist() == (23 - 4 * held).tolist()


@pytest.mark.parametrize("file", ["elbow_flex.mot", "elbow_flex.trc"])
def test_an_arm_on_its_side_is_named_unless_gravity_was_stated(arm26, tmp_path, file):
    options = {"branches": 0, "skip": ("sensitivity", "origins")}
    said = with_warnings(ad.analyze, arm26 / "arm26.urdf", arm26 / file, tmp_path, **options)[1]
    assert (said["on_its_side"].severity, severe(said)) == ("caution", [])
    assert "lies on its side" in (tmp_path / "view.json").read_text()
    read = ad.read_motion if file.endswith(".mot") else ad.fit_markers
    for gravity in ((0, -9.81, 0), (0, 0, -9.81)):
        assert (
            with_warnings(read, arm26 / file, ad.load(arm26 / "arm26.urdf", gravity=gravity))[1]
            == {}
        )
