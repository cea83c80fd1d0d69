"""Measured loads in every form, checked against the feet, shared, and estimated where missing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.recordings.external_loads import read_loads
from tests.references import with_warnings

# OpenSim's inverse dynamics of the jog, at 0.25 and 0.65 s: each hip and ankle, left and right.
JOG = [[224.9, 206.7, -15.6, -2.6], [15.6, -2.6, -224.9, 206.7]]
WEIGHT = 72.6 * 9.81  # N, of the walker


@pytest.fixture(scope="module")
def jog(cases):
    folder = cases / "readers/ground"
    plant = ad.load(folder / "legs.osim")

    def read(loads, motion="jog.mot"):
        return with_warnings(ad.read_motion, folder / motion, plant, loads=folder / loads)

    return read


@pytest.mark.parametrize(
    "loads",
    [
        *("good.xml", "applies_False.xml", "in_body.xml", "jog_grf.mot"),
        *("good.c3d", "type1.c3d", "type3.c3d", "labelled_Nm.c3d", "spare_slot.c3d"),
        *("baseline_zero.c3d", "baseline_unstated.c3d"),
    ],
)
def test_every_form_gives_opensims_torques(jog, loads):
    motion, said = jog(loads)
    assert_allclose(motion.u[[25, 65], :4], JOG, atol=0.1)
    assert said == {}


def test_a_force_without_a_point_acts_at_its_bodys_origin(jog):
    assert_allclose(jog("no_point.xml")[0].u[25, :2], [205.2, -2.6], atol=0.1)


def test_left_and_right_exchanged_are_refused(jog):
    with pytest.raises(
        ad.FileError, match=r"swapped\.xml.*'foot_l' acts under 'foot_r'.*exchanged"
    ):
        jog("swapped.xml")


def test_two_feet_share_a_plate(jog):
    motion, said = jog("both_feet.c3d", "stand.mot")
    assert_allclose(motion.u[:, [1, 3]], 38.3, atol=0.1)
    assert list(said) == ["shared_plate"]


def test_misplaced_loads_show_in_the_roots_moment(jog):
    (warning,) = jog("shifted.xml")[1].values()
    assert (warning.code, warning.severity) == ("large_residual", "severe")
    assert warning.fields["moment"] == pytest.approx(628, rel=0.03)


def test_a_stance_that_misses_the_plates_is_estimated_and_marked(jog, cases, tmp_path):
    motion, said = jog("right_only.xml")
    assert_allclose(motion.u[[25, 65], :4], JOG, atol=1.0)
    assert "foot_l from 0.110 to 0.390 s" in str(said.pop("off_the_plates"))
    assert said == {}
    skip = ["branches", "sensitivity", "origins", "energy", "authority"]
    results, _ = with_warnings(ad.analyze, motion.plant, motion, tmp_path, skip=skip)
    marked = results["contacts"].query("foot_l_estimated == 1").time
    assert (marked.min(), marked.max()) == pytest.approx((0.11, 0.39))
    scored = results["ground_net"].query("source == 'difference'").dropna().time
    assert not scored.between(0.11, 0.39).any()


@pytest.fixture(scope="module")
def walk(gait):
    """Reads the real walk with these loads, and gives its feet's upward forces too."""
    plant = ad.load(gait / "subject01_simbody.osim")

    def read(loads):
        motion, said = with_warnings(
            ad.read_motion, gait / "subject01_walk1_ik.mot", plant, loads=loads
        )
        return motion.to_dataframe()[["calcn_r_fy_input", "calcn_l_fy_input"]].to_numpy(), said

    return read


@pytest.fixture(scope="module")
def measured(walk, gait):
    forces, said = walk(gait / "subject01_walk1_grf.xml")
    assert said == {}
    return forces, read_loads(gait / "subject01_walk1_grf.xml")


def saved(folder, time, values_by_prefix):
    columns = {"time": time}
    for prefix, values in values_by_prefix.items():
        stems = [f"{prefix}_{kind}" for kind in ("force_v", "force_p", "torque_")]
        columns |= zip([stem + axis for stem in stems for axis in "xyz"], values.T, strict=True)
    pd.DataFrame(columns).to_csv(folder / "loads.csv", index=False)
    return folder / "loads.csv"


def about_the_origin(load):
    force, point, couple = np.hsplit(load.values, 3)
    return np.hstack([force, 0 * point, couple + np.cross(point, force)])


def rms_share(found, expected):
    return np.sqrt(np.mean((found - expected) ** 2, axis=0)).max() / WEIGHT


def test_a_real_walks_bare_file_goes_to_the_right_feet(walk, measured, gait):
    forces, said = walk(gait / "subject01_walk1_grf.mot")
    assert (rms_share(forces, measured[0]) < 0.003, said) == (True, {})


def test_loads_about_the_origin_are_moved_to_their_centres(walk, measured, tmp_path):
    expected, loads = measured
    columns = {f"plate{k}": about_the_origin(load) for k, load in enumerate(loads)}
    forces, said = walk(saved(tmp_path, loads[0].time, columns))
    assert (rms_share(forces, expected) < 0.003, said) == (True, {})


def test_a_real_walk_on_one_plate_is_shared_nearly_as_it_was_measured(walk, measured, tmp_path):
    expected, loads = measured
    both = sum(map(about_the_origin, loads))
    forces, said = walk(saved(tmp_path, loads[0].time, {"belt": both}))
    assert list(said) == ["shared_plate"]
    assert rms_share(forces, expected) < 0.05
    assert_allclose(forces.sum(axis=1), expected.sum(axis=1), atol=3)


def test_a_real_walks_hidden_plate_is_estimated(walk, measured, tmp_path):
    expected, loads = measured
    forces, said = walk(saved(tmp_path, loads[0].time, {"right": loads[0].values}))
    assert list(said) == ["off_the_plates"]
    assert rms_share(forces, expected) < 0.06
