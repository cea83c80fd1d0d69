"""However a motion was made, it can be split, analysed and saved with nothing beside it."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import affinedrift_pin as ad
from tests.grounded import X, Y, Z, planar, robot
from tests.mechanisms import joint, link
from tests.references import with_warnings

QUICK = {"branches": 0, "executor": 1, "skip": ["sensitivity", "authority"]}
pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")


def test_a_prescribed_base_keeps_its_acceleration():
    parts = [link("base"), link("cart", 1.0), link("bob", 1.0, (0, 0, -1), (1e-6,) * 3)]
    joints = [
        joint("rail", "prismatic", "base", "cart", axis=X),
        joint("swing", "continuous", "cart", "bob", axis=Y),
    ]
    plant = ad.load(robot(*parts, *joints), prescribed=["rail"])
    time = np.linspace(0, 1, 51)
    q, v, a = (np.c_[values, 0 * time] for values in (1.5 * time**2, 3 * time, 3 + 0 * time))
    motion = ad.make_motion(plant, time, q, v, a)
    assert motion.plant is plant
    assert_allclose(motion.decompose().total, a, atol=1e-9)
    # The cart's 3 m/s² alone would swing a 1 m pendulum at 3 rad/s².
    assert_allclose(np.abs(motion.decompose()["prescribed"][:, 1]), 3, rtol=1e-5)
    with pytest.raises(ad.AffineDriftError, match=r"motion\.decompose\(\)"):
        ad.decompose(plant, motion.q, motion.v, motion.u)


@pytest.fixture(scope="module")
def bobbing(tmp_path_factory):
    """A 60 kg trunk bobs on a 2 kg foot that stands on a plate. Gives the plant and its files."""
    folder = tmp_path_factory.mktemp("bobbing")
    leg = joint("leg", "prismatic", "trunk", "foot", axis=-Z)
    plant = ad.load(robot(link("trunk", 60.0), link("foot", 2.0), leg), floating_base=True)
    time = np.arange(61) / 100
    height = 0.9 + 0.02 * np.sin(6 * time)
    positions = dict(zip(plant.positions, (0, 0, height, 0, 0, 0, 1, height - 0.05), strict=True))
    pd.DataFrame({"time": time, **positions}).to_csv(folder / "bob.csv", index=False)
    loads = dict.fromkeys(["foot_fx", "foot_fy", "foot_px", "foot_py", "foot_pz"], 0.0)
    loads["foot_fz"] = 62 * 9.81 - 60 * 0.72 * np.sin(6 * time)
    pd.DataFrame({"time": time, **loads}).to_csv(folder / "plate.csv", index=False)
    return plant, folder / "bob.csv", folder / "plate.csv"


def test_a_motion_on_a_plate_splits_and_the_unsafe_call_says_how(bobbing):
    plant, angles, plate = bobbing
    motion = ad.read_motion(angles, plant, loads=plate)
    assert motion.decompose().total[30, 2] == pytest.approx(-0.72 * np.sin(1.8), abs=1e-3)
    assert motion.plant.inputs[-1] == "foot_mz"
    with pytest.raises(ad.AffineDriftError, match=r"Call motion\.decompose\(\)"):
        ad.decompose(plant, motion.q, motion.v, motion.u)


def test_a_branch_on_a_plate_bears_its_own_load(bobbing, tmp_path):
    plant, angles, plate = bobbing
    branch = ad.ztcf(plant, ad.read_motion(angles, plant, loads=plate), 0.2, end=0.4)
    # With no force in the leg the trunk falls freely, and the plate bears the foot alone.
    assert_allclose(branch.decompose().total[:, 2], -9.81, atol=0.01)
    assert_allclose(branch.u[:, branch.plant.inputs.index("foot_fz")], 2 * 9.81, atol=0.2)
    summary = ad.analyze(plant, branch, tmp_path / "out", **QUICK).summary
    assert summary["ground"]["peak_force"] == pytest.approx(2 * 9.81, abs=0.2)
    assert summary["energy"]["work"]["gravity"] == pytest.approx(
        60 * 9.81 * (branch.q[0, 2] - branch.q[-1, 2]), rel=1e-3
    )
    assert "began on the ground" in summary["methods"]
    assert "measured ground loads" not in summary["methods"]


# Under replayed loads, any other torque flings a foot faster than these samples can follow.
@pytest.mark.parametrize(("contact", "scale"), [("rolling", 0.9), ("weld", 0.9), ("measured", 1)])
def test_a_walks_branch_is_a_motion_like_any_other(gait, contact, scale, tmp_path):
    plant = ad.load(gait / "subject01_simbody.osim")
    files = {"loads": gait / "subject01_walk1_grf.xml", "lowpass": 6, "contact": contact}
    walk = ad.read_motion(gait / "subject01_walk1_ik.mot", plant, **files)
    branch = ad.intervene(plant, walk, 0.85, scale={"controls": scale}, end=0.95)
    assert len(branch.time) > 4
    assert_allclose(branch.decompose().total, branch.a, atol=1e-6)
    # Inverse dynamics under the branch's own loads gives back the torques that drove it.
    loads = {
        name: branch.u[:, index]
        for index, name in enumerate(branch.plant.inputs)
        if name not in plant.inputs
    }
    needed = ad.inverse_dynamics(branch.plant, branch.q, branch.v, branch.a, known=loads)
    assert_allclose(needed.u, branch.u, atol=1e-3)
    summary = ad.analyze(plant, branch, tmp_path / "out", **QUICK).summary
    assert summary["motion"]["simulated"]
    assert summary["energy"]["closure"] < 0.02


@pytest.fixture(scope="module")
def walked():
    walker = ad.load("walker")
    return walker, ad.simulate(
        walker, [0, 0.5, 0, 0], [0.8, 0, 0, 1.6], np.linspace(0, 1.5, 151), u={"hip": 1.5}
    )


@pytest.fixture(scope="module")
def skidded():
    """A rod that bounces many times between two samples, slides and comes to rest."""
    plant = planar([(0.3, 0, 0), (-0.3, 0, 0)], friction=0.3, restitution=0.4)
    return plant, ad.simulate(plant, [0, 0.1, 0.2], [1.5, 0, 0], np.linspace(0, 0.8, 41))


def assert_same_events(found, expected):
    assert [(x.time, x.contact, x.kind) for x in found] == [
        (x.time, x.contact, x.kind) for x in expected
    ]
    for ours, theirs in zip(found, expected, strict=True):
        assert_array_equal([*ours.impulse, ours.energy_lost], [*theirs.impulse, theirs.energy_lost])


@pytest.mark.parametrize("case", ["walked", "skidded"])
@pytest.mark.parametrize("suffix", ["csv", "parquet", "frame"])
def test_a_simulation_with_impacts_reads_back_whole(case, suffix, request, tmp_path):
    plant, motion = request.getfixturevalue(case)
    saved = motion.to_dataframe()
    assert len(saved) == len(motion.time)
    if suffix != "frame":
        getattr(saved, f"to_{suffix}")(tmp_path / f"motion.{suffix}", index=False)
        saved = tmp_path / f"motion.{suffix}"
    again, said = with_warnings(ad.read_motion, saved, plant)
    assert (said, again.record["simulated"]) == ({}, True)
    assert any(event.energy_lost > 0.01 for event in again.events)
    assert_same_events(again.events, motion.events)
    assert_allclose(again.decompose().values, motion.decompose().values, atol=1e-9)
    assert ad.energy_flow(plant, again).work == pytest.approx(
        ad.energy_flow(plant, motion).work, abs=1e-9
    )


def test_the_results_own_table_gives_the_same_results_and_true_methods(walked, tmp_path):
    plant, motion = walked
    first = ad.analyze(plant, motion, tmp_path / "first", **QUICK).summary
    again = ad.analyze(plant, tmp_path / "first/motion.csv", tmp_path / "again", **QUICK).summary
    assert again["notices"] == []
    assert again["energy"]["work"] == pytest.approx(first["energy"]["work"], abs=1e-9)
    assert first["energy"]["work"]["impact"] == pytest.approx(
        -sum(event.energy_lost for event in motion.events)
    )
    for summary in (first, again):
        assert "Coulomb's law" in summary["methods"]
        assert "measured acceleration" not in summary["methods"]


def test_a_span_of_the_table_keeps_its_own_events(walked):
    plant, motion = walked
    expected = [event for event in motion.events if 0.7 <= event.time <= 1.4]
    assert 0 < len(expected) < len(motion.events)
    table = motion.to_dataframe()
    assert_same_events(ad.read_motion(table, plant, start=0.7, end=1.4).events, expected)
    assert_same_events(ad.read_motion(table.iloc[70:141], plant).events, expected)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (
            lambda table: table[~table.contact_changes.str.contains("transfer")],
            "rows were taken out",
        ),
        (lambda table: table.assign(time=table.time + 1), "clock was changed"),
        (lambda table: table.drop(columns="hip_torque"), "columns or cells are missing"),
    ],
)
def test_an_edited_table_says_that_its_impacts_are_lost(walked, edit, cause):
    plant, motion = walked
    _, said = with_warnings(ad.read_motion, edit(motion.to_dataframe()), plant)
    assert said["impacts_left_out"].severity == "severe"
    assert cause in str(said["impacts_left_out"])


def test_the_impacts_of_another_plant_are_not_taken_over(skidded):
    heavier = planar([(0.3, 0, 0), (-0.3, 0, 0)], mass=3.0, friction=0.3, restitution=0.4)
    _, said = with_warnings(ad.read_motion, skidded[1].to_dataframe(), heavier)
    assert "other masses" in str(said["impacts_left_out"])


@pytest.mark.parametrize(
    ("cell", "fix"), [('{"format":1', "remove the column"), (json.dumps({"format": 2}), "Upgrade")]
)
def test_a_damaged_or_newer_cell_is_refused_by_its_place(walked, cell, fix, tmp_path):
    plant, motion = walked
    table = motion.to_dataframe()
    table.loc[3, "contact_changes"] = cell
    table.to_csv(tmp_path / "motion.csv", index=False)
    with pytest.raises(
        ad.FileError, match=rf"motion\.csv.*line 5, column 'contact_changes'.*{fix}"
    ):
        ad.read_motion(tmp_path / "motion.csv", plant)
