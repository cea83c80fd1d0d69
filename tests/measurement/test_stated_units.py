"""A unit that a file states is used or refused, however the file is mapped or merged."""

import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.recordings.external_loads import read_loads

pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")


def table(path, heading, row, top=""):
    path.write_text(top + "\n".join([heading, *(f"{k / 100},{row}" for k in range(12))]) + "\n")
    return path


@pytest.mark.parametrize(
    ("heading", "row", "theirs"),
    [("time,q (deg),elbow", "9,0", "q (deg)"), ("time,q,elbow,in_degrees", "9,0,1", "q")],
)
def test_a_negated_column_keeps_its_unit(tmp_path, heading, row, theirs):
    columns = {"shoulder": {"from": theirs, "scale": -1}}
    motion = ad.read_motion(
        table(tmp_path / "a.csv", heading, row), ad.load("arm_2r"), columns=columns
    )
    assert_allclose(motion.q[:, 0], -0.15708, atol=1e-5)


def test_merged_files_take_the_unit_of_the_one_with_the_angles(tmp_path):
    angles = table(tmp_path / "q.csv", "time,shoulder,elbow", "9,0", "inDegrees=yes\nendheader\n")
    torques = table(
        tmp_path / "u.csv", "time,shoulder_torque,elbow_torque", "1,0", "inDegrees=no\nendheader\n"
    )
    assert_allclose(
        ad.read_motion([torques, angles], ad.load("arm_2r")).q[:, 0], 0.15708, atol=1e-5
    )
    speeds = table(
        tmp_path / "v.csv", "time,shoulder_vel,elbow_vel", "0,0", "inDegrees=no\nendheader\n"
    )
    with pytest.raises(ad.FileError, match="in degrees and some are not"):
        ad.read_motion([angles, speeds], ad.load("arm_2r"))


@pytest.mark.parametrize(
    ("clock", "more", "words"),
    [("time (ms)", "other", "is in ms"), ("time", "a_tz", "three columns")],
)
def test_loads_in_other_units_or_with_part_of_a_couple_are_refused(tmp_path, clock, more, words):
    path = table(
        tmp_path / "loads.csv", f"{clock},a_fx,a_fy,a_fz,a_px,a_py,a_pz,{more}", "0,0,700,0,0,0,5"
    )
    with pytest.raises(ad.FileError, match=words):
        read_loads(path)
