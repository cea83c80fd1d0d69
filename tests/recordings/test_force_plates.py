"""Force plates in a real C3D file."""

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
    assert [text.split(" from")[0] for text in motion.record["plates"]] == [
        "plate 1 to left",
        "plate 2 to right",
    ]
    assert motion.to_dataframe()["left_fz_input"].max() == pytest.approx(
        read_plates(walk)[0].force[:, 2].max(), rel=0.01
    )
    with pytest.raises(ad.AffineDriftError, match="no moving body named 'hoof'"):
        ad.analyze(plant, tmp_path / "heels.csv", tmp_path / "out", loads=walk, plate={"1": "hoof"})
