"""Robots' logs as they come. Each gives the motion that a plain table of the same numbers gives."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

import affinedrift_pin as ad
from tests.references import with_warnings

pytestmark = pytest.mark.filterwarnings("ignore:The times are calendar times")
ARM, TIME = ad.load("arm_2r"), np.arange(201) / 100


def log_at(time):
    return pd.DataFrame(
        {
            "time": time,
            "shoulder": np.sin(time),
            "elbow": np.cos(2 * time),
            "shoulder_torque": 9 + time,
            "elbow_torque": 2 - time,
        }
    )


LOG = log_at(TIME)


def check(motion, within=1e-9):
    expected = log_at(motion.time).to_numpy()
    assert len(motion.time) > 0.95 * len(TIME)
    assert_allclose(np.hstack([motion.q, motion.u]), expected[:, 1:], atol=within)


def write_bag(path, kind, apart=False):
    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.LATEST)
    state, header, stamp = (
        store.types[x]
        for x in (
            "sensor_msgs/msg/JointState",
            "std_msgs/msg/Header",
            "builtin_interfaces/msg/Time",
        )
    )
    storage = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
    with (
        rosbag1.Writer(path)
        if kind == "ros1"
        else rosbag2.Writer(path, version=8, storage_plugin=storage) as writer
    ):
        connection = writer.add_connection("/arm/joint_states", state.__msgtype__, typestore=store)
        for time in TIME:
            for names, at in (
                ((["shoulder"], time), (["elbow"], time + 0.003))
                if apart
                else ((["elbow", "shoulder"], time),)
            ):
                row, nanoseconds = (
                    log_at(np.array([at])).iloc[0],
                    1_700_000_000 * 10**9 + round(at * 1e9),
                )
                head = header(*[0][: kind == "ros1"], stamp(*divmod(nanoseconds, 10**9)), "")
                message = state(
                    head,
                    names,
                    row[names].to_numpy(),
                    np.zeros(0),
                    row[[f"{x}_torque" for x in names]].to_numpy(),
                )
                raw = (store.serialize_ros1 if kind == "ros1" else store.serialize_cdr)(
                    message, state.__msgtype__
                )
                writer.write(connection, nanoseconds + 5000, raw)
    return path


@pytest.mark.parametrize(
    ("kind", "name"), [("ros1", "log.bag"), ("mcap", "log"), ("sqlite", "log")]
)
def test_bags(tmp_path, kind, name):
    bag = write_bag(tmp_path / name, kind)
    check(ad.read_motion(bag, ARM))
    assert_allclose(ad.read_motion(bag, ARM).a, ad.read_motion(LOG, ARM).a, atol=1e-6)
    for file in bag.glob("log.[md]*") if bag.is_dir() else ():
        check(ad.read_motion(file, ARM))
    assert len(ad.analyze(ARM, bag, tmp_path / "out", branches=0, start=0.5, end=1)["inputs"]) == 51
    with pytest.raises(
        ad.AffineDriftError, match=r"'/other'.*/arm/joint_states \(sensor_msgs.*--topic"
    ):
        ad.read_motion(bag, ARM, topic="/other")


def test_joints_in_separate_messages(tmp_path):
    motion = ad.read_motion(write_bag(tmp_path / "log.bag", "ros1", apart=True), ARM)
    assert_allclose(motion.q, log_at(motion.time + 0.01)[["shoulder", "elbow"]], atol=1e-5)


@pytest.mark.parametrize("name", ["plotjuggler.csv", "rostopic.csv", "matlab_timetable.csv"])
def test_other_programs_exports(cases, name):
    motion, said = with_warnings(ad.read_motion, cases / "exports" / name, ARM)
    assert (np.abs(motion.u).max(), set(said) - {"calendar_time"}) == (
        pytest.approx(37.8, rel=0.01),
        set(),
    )


@pytest.mark.parametrize("name", ["vicon.csv", "motive.csv", "qtm.tsv"])
def test_marker_tables_are_known_for_what_they_are(cases, name):
    with pytest.raises(ad.AffineDriftError, match="C3D or TRC"):
        ad.read_motion(cases / "exports" / name, ARM)


def test_workbooks_and_data_frames(tmp_path):
    LOG.to_excel(tmp_path / "log.xlsx", index=False, startrow=2)
    dated = LOG.drop(columns="time").set_index(
        pd.Timestamp("2020-01-01") + pd.to_timedelta(TIME, unit="s")
    )
    for source in (tmp_path / "log.xlsx", LOG, LOG.set_index("time"), dated):
        check(ad.read_motion(source, ARM), 1e-8)


def test_a_column_map_and_a_rate(tmp_path):
    log = LOG.assign(
        motor=-50 * (LOG.shoulder - 0.2), amps=LOG.shoulder_torque / 0.54, shoulder=7.0, junk=1.0
    )
    log.drop(columns=["time", "shoulder_torque"]).to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "map.toml").write_text(
        'format = 1\n[columns]\nshoulder = { from = "motor", scale = -0.02, offset = 0.2 }\n'
        'shoulder_torque = { from = "amps", scale = 0.54 }'
    )
    check(ad.read_motion(tmp_path / "log.csv", ARM, columns=tmp_path / "map.toml", rate=100))
    check(ad.read_motion(LOG.rename(columns={"time": "clock"}), ARM, columns={"time": "clock"}))
    with pytest.raises(ad.AffineDriftError, match=r"'elbo'.*The columns are"):
        ad.read_motion(LOG, ARM, columns={"elbow": "elbo"})


def test_torques_at_another_rate_in_another_file_or_the_same(tmp_path):
    torques = log_at(np.arange(0, 2.01, 1 / 30))[["time", "shoulder_torque", "elbow_torque"]]
    positions = LOG[["time", "shoulder", "elbow"]]
    torques.to_csv(tmp_path / "torques.csv", index=False)
    check(ad.read_motion([positions, tmp_path / "torques.csv"], ARM))
    check(ad.read_motion(positions.merge(torques.round(9), how="outer"), ARM), 1e-8)


def test_a_joint_that_was_not_logged_can_be_locked(tmp_path, command):
    LOG[["time", "shoulder"]].to_csv(tmp_path / "log.csv", index=False)
    arguments = (
        "analyze",
        "arm_2r",
        tmp_path / "log.csv",
        "--out",
        tmp_path / "out",
        "--no-open",
        "--branches",
        0,
    )
    assert "--lock" in command(*arguments)[2]
    assert command(*arguments, "--lock", "elbow")[0] == 0
    torque = ad.open_results(tmp_path / "out")["inputs"].shoulder[100]
    assert torque == pytest.approx(-8 / 3 * np.sin(1) + 2 * 9.81 * np.cos(np.sin(1)), rel=1e-4)


@pytest.mark.parametrize("suffix", ["", ".csv", ".parquet"])
def test_logs_with_dates_are_merged_on_those_dates(tmp_path, suffix):
    dated = LOG.assign(time=pd.Timestamp("2020-01-01") + pd.to_timedelta(TIME, unit="s"))
    parts = [
        dated[["time", "shoulder", "elbow"]],
        dated[["time", "shoulder_torque", "elbow_torque"]][50:],
    ]
    for k, part in enumerate(parts) if suffix else ():
        parts[k] = tmp_path / f"{k}{suffix}"
        getattr(part, f"to_{suffix[1:]}")(parts[k], index=False)
    motion, said = with_warnings(ad.read_motion, parts, ARM)
    assert_allclose(np.sin(motion.u[:, 0] - 9), motion.q[:, 0], atol=1e-5)
    assert "ends_dropped" in said


def test_a_rate_that_contradicts_the_clock_is_noticed():
    assert "100 Hz" in str(with_warnings(ad.read_motion, LOG, ARM, rate=50)[1]["clock_replaced"])


def test_a_bag_without_messages_is_refused(tmp_path):
    store = get_typestore(Stores.LATEST)
    with rosbag2.Writer(tmp_path / "log", version=8) as writer:
        writer.add_connection("/joint_states", "sensor_msgs/msg/JointState", typestore=store)
    with pytest.raises(ad.AffineDriftError, match=r"no JointState messages.*Record the log again"):
        ad.read_motion(tmp_path / "log", ARM)
