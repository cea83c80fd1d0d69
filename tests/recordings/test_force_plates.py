"""Force plates in a real C3D file."""

import re
from dataclasses import replace

import ezc3d
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.measurement.markers.tracks import read_markers
from affinedrift_pin.recordings.force_plates import read_plates
from tests.mechanisms import joint, link, write_urdf


@pytest.fixture(scope="module")
def walk(shared):
    return shared / "reference/plates/test_walking.c3d"


def test_the_plates_match_their_reference(walk):
    expected = pd.read_csv(walk.with_name("test_walking_grf.csv"))
    for number, plate in enumerate(read_plates(walk), start=1):
        force, moment, point, couple = (
            expected[[f"plate{number}_{kind}{x}" for x in "xyz"]]
            for kind in ("f", "m", "cop_", "t")
        )
        rows, loaded = expected["sample"].to_numpy(), force.iloc[:, 2] > 50
        # The reference keeps the empty plate's offset, which we take off.
        is_empty = force.iloc[:, 2] < 0
        assert plate.baseline[2] < -10
        assert abs(np.median(plate.force[rows[is_empty], 2])) < 1
        plate = replace(
            plate, force=plate.force + plate.baseline[:3], moment=plate.moment + plate.baseline[3:]
        )
        assert_allclose(plate.time[rows], expected.time, atol=1e-9)
        assert_allclose(
            np.hstack([plate.force[rows], plate.moment[rows]]),
            np.hstack([force, moment]),
            atol=1e-5,
        )
        assert_allclose(
            np.hstack(plate.centre_of_pressure(rows[loaded])),
            np.hstack([point, couple])[loaded],
            atol=1e-5,
        )


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_each_plate_goes_to_the_foot_that_stands_on_it(walk, tmp_path):
    markers, parts, columns = read_markers(walk), [link("ground")], {}
    for foot, heel in (("left", "LCAL"), ("right", "RCAL")):
        chain = ["ground", f"{foot}_a", f"{foot}_b", foot]
        parts += [link(chain[1]), link(chain[2]), link(foot, 30)]
        parts += [
            joint(f"{foot}_{x}", "prismatic", *chain[k : k + 2], axis=np.eye(3)[k])
            for k, x in enumerate("xyz")
        ]
        columns |= zip((f"{foot}_{x}" for x in "xyz"), markers.find([heel])[heel].T, strict=True)
    plant = ad.load(write_urdf(tmp_path, *parts))
    pd.DataFrame(columns).assign(time=markers.time)[310:558].to_csv(
        tmp_path / "heels.csv", index=False
    )
    motion = ad.read_motion(tmp_path / "heels.csv", plant, lowpass=8, loads=walk)
    assert [re.sub(r" \(.*\)| from.*", "", text) for text in motion.record["plates"]] == [
        "plate 1 to left",
        "plate 2 to right",
    ]
    assert motion.to_dataframe()["left_fz_input"].max() == pytest.approx(
        read_plates(walk)[0].force[:, 2].max(), rel=0.01
    )
    with pytest.raises(ad.AffineDriftError, match="no moving body named 'hoof'"):
        ad.analyze(plant, tmp_path / "heels.csv", tmp_path / "out", loads=walk, plate={"1": "hoof"})


def kistler(folder, depth):
    """Write a plate of type 3, pressed straight down with 600 N at (0.1, -0.05) m in its axes."""
    a, b = 0.2, 0.3
    weights = [
        (1 + sx * 0.1 / a) * (1 + sy * -0.05 / b) for sx, sy in ((1, 1), (-1, 1), (-1, -1), (1, -1))
    ]
    capture = ezc3d.c3d()
    parameters = capture["parameters"]
    parameters["POINT"]["RATE"]["value"] = [100]
    parameters["POINT"]["LABELS"]["value"] = ["m"]
    parameters["POINT"]["UNITS"]["value"] = ["mm"]
    parameters["ANALOG"]["RATE"]["value"] = [100]
    parameters["ANALOG"]["LABELS"]["value"] = list("abcdefgh")
    capture["data"]["points"] = np.ones((4, 1, 10))
    capture["data"]["analogs"] = np.tile(np.r_[0, 0, 0, 0, -150 * np.array(weights)], (1, 10, 1)).mT
    plate = parameters["FORCE_PLATFORM"]
    plate["USED"]["value"] = [1]
    plate["TYPE"]["value"] = [3]
    plate["CHANNEL"]["value"] = np.arange(1, 9)[:, None]
    plate["ORIGIN"]["value"] = np.array([[1000 * a], [1000 * b], [depth]], dtype=float)
    corners = [[300, -400, 0], [-300, -400, 0], [-300, 400, 0], [300, 400, 0]]
    plate["CORNERS"]["value"] = np.array(corners, dtype=float).T[..., None]
    capture.write(str(folder / "kistler.c3d"))
    return folder / "kistler.c3d"


@pytest.mark.parametrize("depth", [-40, 40])
def test_the_sign_of_a_kistler_plates_depth_does_not_mirror_its_pressure(tmp_path, depth):
    (plate,) = read_plates(kistler(tmp_path, depth))
    assert_allclose(plate.force[0], [0, 0, 600], atol=1e-3)
    assert_allclose(plate.centre_of_pressure(np.array([0]))[0], [[0.1, 0.05, 0]], atol=1e-6)


def test_a_plate_that_is_never_empty_keeps_its_load(shared, cases):
    standing = read_plates(cases / "readers/ground/both_feet.c3d")[0]
    assert not standing.baseline.any()
    # The stairs' plates each read their own offset, and the pitcher stands on one at the start.
    path = shared / "reference/people/stairs.c3d"
    raw = ezc3d.c3d(str(path), extract_forceplat_data=True)["data"]["platform"]
    for plate, theirs in zip(read_plates(path), raw, strict=True):
        before_the_first_step = theirs["force"][2][plate.time < 0.25]
        assert plate.baseline[2] == pytest.approx(before_the_first_step.mean(), abs=1)
    for plate in read_plates(shared / "reference/people/pitch_left.c3d"):
        assert np.linalg.norm(plate.baseline[:3]) < 10
