"""No run destroys or forgets what an earlier one made."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.mechanisms import joint, link, write_urdf
from tests.references import with_warnings


def write_motion(path, pace=1.0, step=0.0):
    time = np.linspace(0, 1, 101)
    path.parent.mkdir(exist_ok=True)
    columns = {
        "time": time,
        "shoulder": np.sin(pace * time) + step * (time > 0.5),
        "elbow": 1 + time,
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def test_a_study_grows(tmp_path):
    for pace, name in enumerate(["s01/swing1.csv", "other.csv", "s02/swing1.csv"], 1):
        ad.batch("arm_2r", [write_motion(tmp_path / name, pace)], tmp_path / "study", branches=0)
    assert len(pd.read_csv(tmp_path / "study/study.csv")) == 3
    ends = [
        pd.read_csv(path)["shoulder_vel"][0] for path in (tmp_path / "study").glob("*/motion.csv")
    ]
    assert sorted(ends) == pytest.approx([1, 2, 3], abs=0.01)


def test_a_folder_does_not_overwrite_its_own_input(tmp_path):
    ad.analyze("arm_2r", write_motion(tmp_path / "m.csv"), tmp_path / "out", branches=0)
    with pytest.raises(ad.AffineDriftError, match="--out"):
        ad.analyze("arm_2r", tmp_path / "out/motion.csv", tmp_path / "out")


def test_warnings_travel_with_the_motion(tmp_path):
    with_warnings(
        ad.analyze,
        "arm_2r",
        write_motion(tmp_path / "m.csv", step=0.5),
        tmp_path / "out",
        branches=0,
    )
    again, said = with_warnings(
        ad.analyze, "arm_2r", tmp_path / "out/motion.csv", tmp_path / "again", branches=0
    )
    assert said["step"].severity == "severe"
    assert any(item["severity"] == "severe" for item in again.summary["notices"])


def test_an_edited_picture_is_kept(tmp_path):
    results = ad.analyze("arm_2r", write_motion(tmp_path / "m.csv"), tmp_path / "out", branches=0)
    results.save_plots(tmp_path / "plots")
    picture = results.save_plots(tmp_path / "plots")[0]
    edited = picture.read_text().replace("</svg>", "<text>mine</text></svg>")
    picture.write_text(edited)
    with pytest.raises(ad.AffineDriftError, match=picture.name):
        results.save_plots(tmp_path / "plots")
    assert picture.read_text() == edited


def test_no_absolute_folder_reaches_the_results(tmp_path):
    private = tmp_path / "private_meshes"
    private.mkdir()
    ad.analyze(
        ad.load("arm_2r", package_dirs=[private]),
        write_motion(tmp_path / "m.csv"),
        tmp_path / "out",
    )
    assert [
        path.name for path in (tmp_path / "out").iterdir() if str(tmp_path) in path.read_text()
    ] == []


@pytest.mark.parametrize("name", ["start", "time", "in_degrees", "source"])
def test_a_joint_may_share_a_name_with_one_of_our_columns(tmp_path, name):
    plant = ad.load(
        write_urdf(
            tmp_path,
            link("base"),
            link("arm", 1, (0.5, 0, 0)),
            joint(name, "revolute", "base", "arm", axis=(0, 1, 0)),
        )
    )
    motion = ad.simulate(plant, [0.3], [0.0], np.linspace(0, 0.3, 31), [1.0])
    results = ad.analyze(plant, motion, tmp_path / "out", branches=2)
    assert_allclose(ad.read_motion(tmp_path / "out/motion.csv", plant).q, motion.q)
    assert_allclose(results["accelerations"]["time"].unique(), motion.time)
    assert results["branches"]["start"].nunique() == 2


def test_an_analysis_does_not_replace_an_identified_model(reach, command, tmp_path):
    reach[1].to_dataframe().to_csv(tmp_path / "log.csv", index=False)
    assert command("identify", "arm_2r", tmp_path / "log.csv", "--out", tmp_path / "fit")[0] == 0
    status, _, said = command("analyze", "arm_2r", tmp_path / "log.csv", "--out", tmp_path / "fit")
    assert (status, "would be lost" in said, (tmp_path / "fit/identified.toml").exists()) == (
        2,
        True,
        True,
    )
