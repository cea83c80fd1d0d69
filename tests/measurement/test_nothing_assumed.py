"""Units, locked joints and couples are read rightly or refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.cli.main import main
from tests.mechanisms import joint, link, write_urdf

ARM = ad.load("arm_2r")
TIME = np.arange(101) / 100
QUICK = {"branches": 0, "skip": ("sensitivity", "origins", "authority")}
BEND, RATE = 0.8 * (TIME - 0.5) ** 2, 1.6 * (TIME - 0.5)


def shoulder_torque(shoulder, elbow, elbow_acceleration=0.0):
    """Two uniform unit rods, at an instant when they are at rest."""
    weight = 9.81 * (1.5 * np.cos(shoulder) + 0.5 * np.cos(shoulder + elbow))
    return weight + (1 / 3 + np.cos(elbow) / 2) * elbow_acceleration


def log(**columns):
    return pd.DataFrame({"time": TIME} | columns)


@pytest.mark.parametrize(
    "columns",
    [
        {"elbow (deg)": np.degrees(BEND), "elbow_acc": np.degrees(1.6)},
        {"elbow (deg)": np.degrees(BEND), "elbow_acc": 1.6},
        {"elbow (deg)": np.degrees(BEND), "elbow_vel": np.degrees(RATE), "elbow_acc": 1.6},
        {"elbow": BEND, "elbow_vel (deg/s)": np.degrees(RATE)},
        {"elbow": np.degrees(BEND), "elbow_vel (deg/s)": np.degrees(RATE)},
    ],
)
def test_a_bare_column_takes_the_unit_that_its_joint_shows(columns):
    motion = ad.read_motion(log(**{"shoulder (deg)": 30} | columns), ARM)
    assert motion.u[50, 0] == pytest.approx(shoulder_torque(np.pi / 6, 0, 1.6), abs=1e-3)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"shoulder (deg)": 30, "elbow": 3}, "state no unit: elbow"),
        ({"shoulder (deg)": 30, "elbow (deg)": 3, "elbow_acc": 5}, "state no unit: elbow_acc"),
        (
            {"shoulder": 0.3, "elbow": BEND, "elbow_acc": np.degrees(1.6)},
            "57.3 times the acceleration",
        ),
    ],
)
def test_a_column_whose_unit_cannot_be_told_is_refused(columns, words):
    with pytest.raises(ad.AffineDriftError, match=words):
        ad.read_motion(log(**columns), ARM)


def test_one_column_in_degrees_gets_advice_for_itself_alone():
    with pytest.raises(ad.AffineDriftError, match=r"'elbow \(deg\)'") as refusal:
        ad.read_motion(log(shoulder=1.2, elbow=60), ARM)
    assert "--angle-unit" not in str(refusal.value)
    with pytest.raises(ad.AffineDriftError, match="--angle-unit"):
        ad.read_motion(log(shoulder=40, elbow=60), ARM)


def test_arrays_in_degrees_are_refused_as_a_file_is():
    with pytest.raises(ad.AffineDriftError, match="looks like degrees"):
        ad.make_motion(ARM, TIME, np.degrees(np.column_stack([np.sin(4 * TIME), 1 + BEND])))


@pytest.mark.parametrize(
    "column", [{"elbow": 2.0}, {"elbow (deg)": np.degrees(2.0), "elbow_vel": 0.0}]
)
def test_a_locked_joint_stands_where_the_log_has_it(tmp_path, column):
    log(shoulder=0.0, **column).to_csv(tmp_path / "hold.csv", index=False)
    first = ad.analyze("arm_2r", tmp_path / "hold.csv", tmp_path / "first", lock="elbow", **QUICK)
    again = ad.analyze(
        "arm_2r", first.path / "motion.csv", tmp_path / "again", lock="elbow", **QUICK
    )
    for results in (first, again):
        assert_allclose(results["inputs"].shoulder, shoulder_torque(0, 2))
        assert (results.summary["notices"], results.summary["notes"]["Locked (rad or m)"]) == (
            [],
            "elbow at 2 as logged",
        )


@pytest.mark.parametrize(
    ("column", "angle"), [(2.0 * (TIME != 0.5), 2), (np.where(TIME < 0.6, np.pi, -np.pi), np.pi)]
)
def test_a_locked_joint_s_column_may_drop_a_reading_or_wrap(column, angle):
    plant = ad.load("arm_2r", locked={"elbow": angle})
    assert_allclose(
        ad.read_motion(log(shoulder=0.0, elbow=column), plant).u, shoulder_torque(0, angle)
    )


def test_validate_locks_a_joint_where_the_log_has_it(tmp_path):
    log(shoulder=BEND, elbow=2.0).to_csv(tmp_path / "a.csv", index=False)
    words = [
        "validate",
        "arm_2r",
        tmp_path / "a.csv",
        "--lock",
        "elbow",
        "--out",
        tmp_path / "validation.json",
    ]
    assert main(list(map(str, words))) == 0


def test_a_lock_that_the_log_contradicts_is_refused():
    with pytest.raises(ad.AffineDriftError, match=r"locked=\{'elbow': 2\}"):
        ad.read_motion(log(shoulder=0.0, elbow=2.0), ad.load("arm_2r", locked=["elbow"]))
    with pytest.raises(ad.AffineDriftError, match="its column moves"):
        ad.read_motion(log(shoulder=0.0, elbow=TIME - 0.5), ad.load("arm_2r", locked=["elbow"]))


@pytest.fixture(scope="module")
def lever(tmp_path_factory):
    parts = [link("base"), link("arm", 1, (0.2, 0, 0)), link("finger", 0.001, (0, 0, 0))]
    parts += [joint("j", "continuous", "base", "arm", axis=(0, 1, 0))]
    parts += [joint("grip", "continuous", "arm", "finger", axis=(0, 1, 0))]
    return ad.load(write_urdf(tmp_path_factory.mktemp("lever"), *parts), locked=["grip"])


def test_a_finger_may_be_locked_though_it_moves(lever):
    assert_allclose(ad.read_motion(log(j=0.0, grip=TIME), lever).u, -0.2 * 9.81)


def test_a_hole_in_the_loads_is_refused_unless_it_lies_outside_the_span(lever, tmp_path):
    loads = log(arm_fx=0, arm_fy=0, arm_fz=50, arm_px=0.2, arm_py=0, arm_pz=0)
    loads.drop(range(60, 80)).to_csv(tmp_path / "loads.csv", index=False)
    options = {"loads": tmp_path / "loads.csv", "contact": "measured"}
    with pytest.raises(ad.AffineDriftError, match=r"no rows from 0\.59 to 0\.8 s"):
        ad.read_motion(log(j=0.0), lever, **options)
    assert_allclose(
        ad.read_motion(log(j=0.0), lever, end=0.59, **options).u[:, 0], 0.2 * (50 - 9.81)
    )


def with_couple(lever, folder, headings, couple=(0, 5, 0), point=0.2):
    names = [
        "arm_fx",
        "arm_fy",
        "arm_fz",
        "arm_px",
        "arm_py",
        "arm_pz",
        *(headings.format(axis) for axis in "xyz"),
    ]
    log(**dict(zip(names, (0, 0, 50, point, 0, 0, *couple), strict=True))).to_csv(
        folder / "loads.csv", index=False
    )
    return ad.read_motion(log(j=0.0), lever, loads=folder / "loads.csv", contact="measured").u[:, 0]


@pytest.mark.parametrize(
    "headings", ["arm_t{}", "arm_m{}", "arm_T{}", "arm_torque_{}", "arm_t{} (Nm)"]
)
def test_a_couple_is_read_under_any_usual_heading(lever, tmp_path, headings):
    assert_allclose(with_couple(lever, tmp_path, headings), 0.2 * (50 - 9.81) - 5)


@pytest.mark.parametrize("headings", ["T{}", "plate1_moment_{}", "arm_m{}"])
def test_a_moment_about_an_unknown_point_is_refused(lever, tmp_path, headings):
    with pytest.raises(ad.AffineDriftError, match="do not say about what point"):
        with_couple(lever, tmp_path, headings, couple=(1, 5 * TIME, 0), point=0.1 * TIME)
