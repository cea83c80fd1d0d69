"""A walking trial with force plates, against OpenSim's answers."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import simpson

import affinedrift_pin as ad
from affinedrift_pin.core.notices import collected_warnings
from affinedrift_pin.measurement.ground.grounding import with_measured_loads
from affinedrift_pin.motion.finishing import finished
from affinedrift_pin.motion.motion import Motion
from affinedrift_pin.recordings.options import ReadOptions
from tests.captures import write_trc
from tests.references import position, with_warnings

pytestmark = pytest.mark.filterwarnings("ignore:.*muscles and other forces")
FEET = ("calcn_r", "calcn_l")


@pytest.fixture(scope="module")
def plant(gait):
    return ad.load(gait / "subject01_simbody.osim")


@pytest.fixture(scope="module")
def instants(gait, plant, tmp_path_factory):
    """The reference states, with their measured loads."""
    loads = pd.read_csv(gait / "inverse.csv")
    time = np.arange(len(loads), dtype=float)  # the random states have none of their own
    states = pd.read_csv(gait / "states.csv").loc[loads.state]
    path = tmp_path_factory.mktemp("loads") / "loads.csv"
    loads.filter(like="calcn").assign(time=time).to_csv(path, index=False)
    q, v, a = (
        states[[name + suffix for name in plant.coordinates]].to_numpy()
        for suffix in ("", "_vel", "_acc")
    )
    bare = Motion(time, q, v, a, np.zeros((len(q), 17)), np.zeros((len(q), 0)), plant)
    with collected_warnings():
        return finished(with_measured_loads(ReadOptions(loads=path), bare), plant.controls)


def test_inverse_dynamics_with_measured_loads(gait, plant, instants):
    expected = pd.read_csv(gait / "inverse.csv")
    assert_allclose(instants.u[:, :17], expected[list(plant.inputs)], atol=1e-8)
    residuals = instants.record["inverse_dynamics"]["peak_residual"]
    assert residuals == pytest.approx(dict(expected.filter(like="pelvis").abs().max()), abs=1e-8)


@pytest.mark.parametrize(
    ("contact", "name"),
    [("rolling", "induced.csv"), ("point", "contact.csv"), ("weld", "contact.csv")],
)
def test_held_feet_give_opensims_accelerations_and_reactions(gait, plant, instants, contact, name):
    expected = (
        pd.read_csv(gait / name)
        .query(f"kind == '{contact}'" if name == "contact.csv" else "state >= 0")
        .copy()
    )
    found = replace(instants, ground=replace(instants.ground, model=contact)).decompose()
    torques = dict(zip(plant.inputs, instants.u.T, strict=False))
    for name, torque in torques.items():
        rows = expected.source == f"unit:{name}"
        expected.loc[rows, "pelvis_tilt":] = expected.loc[rows, "pelvis_tilt":].mul(
            torque[expected.state[rows]], axis=0
        )
        expected.loc[rows, "source"] = name
    compared = set(expected.source) & set(found.sources) - {"residual"}
    assert {"gravity", "ankle_angle_r"} <= compared
    for source in compared:
        theirs, reactions = (
            expected[expected.source == source],
            (found.reaction(foot)[source][:, :3] for foot in FEET),
        )
        ours = np.hstack([found[source], found.at_com()[source], *reactions])[theirs.state]
        columns = [
            *plant.coordinates,
            "com_x",
            "com_y",
            "com_z",
            *(f"{foot}_f{x}" for foot in FEET for x in "xyz"),
        ]
        assert_allclose(ours, theirs[columns], rtol=1e-6, atol=1e-6, err_msg=source)


def test_the_walking_command(gait, plant, tmp_path, command):
    files = (
        gait / "subject01_simbody.osim",
        gait / "subject01_walk1_ik.mot",
        "--loads",
        gait / "subject01_walk1_grf.xml",
    )
    status, _, said = command(
        "analyze", *files, "--lowpass", 6, "--raw-loads", "--out", tmp_path, "--no-open"
    )
    assert (status, "residual" in said) == (0, False)
    results, theirs, plates = (
        ad.open_results(tmp_path),
        *(read_storage(gait / x) for x in ("moments.sto", "subject01_walk1_grf.mot")),
    )
    ours = results["inputs"].iloc[6:-6]
    for name in plant.inputs:
        assert (
            np.sqrt(
                np.mean(
                    (ours[name] - np.interp(ours.time, theirs.time, theirs[f"{name}_moment"])) ** 2
                )
            )
            < 0.4
        )
    summed = results["ground"].query("source != 'total'").groupby("time").fy.sum()
    assert_allclose(
        summed,
        np.interp(summed.index, plates.time, plates.ground_force_vy + plates["1_ground_force_vy"]),
        atol=1e-6,
    )
    assert results.summary["energy"]["closure"] < 0.02
    assert results.summary["inputs"]["load_data"]["name"] == "subject01_walk1_grf.mot"


@pytest.fixture(scope="module")
def walk(gait, plant):
    return ad.read_motion(
        gait / "subject01_walk1_ik.mot", plant, lowpass=6, loads=gait / "subject01_walk1_grf.xml"
    )


def test_the_sources_add_up_to_the_motion_and_cross_changes_of_contact(plant, walk):
    assert_allclose(walk.decompose().total, walk.a, atol=1e-7)
    assert [(x.contact, x.kind) for x in walk.events[:2]] == [
        ("calcn_r", "touch-down"),
        ("calcn_l", "lift-off"),
    ]
    assert ad.origins(plant, walk).closure < 0.01
    # The belt carries a planted foot backwards at 1.15 m/s, so it does work against the forward
    # ground force.
    push = sum(walk.decompose().reaction(foot).total[:, 0] for foot in FEET)
    flow = ad.energy_flow(plant, walk, 0.85, 1.05)
    during = (walk.time >= flow.time[0]) & (walk.time <= flow.time[-1])
    assert flow.work["support"] == pytest.approx(
        -1.15 * np.trapezoid(push[during], flow.time), abs=3
    )


@pytest.mark.parametrize("contact", ["rolling", "point", "weld"])
def test_validate_covers_the_spline_knee_and_the_held_feet(gait, plant, contact):
    loads = gait / "subject01_walk1_grf.xml"
    result = ad.validate(
        plant,
        ad.read_motion(
            gait / "subject01_walk1_ik.mot", plant, lowpass=6, loads=loads, contact=contact
        ),
        states=4,
    )
    assert result.passed, result
    assert "support" in set(result.to_dataframe().query("output == 'ground load'").source)


@pytest.mark.filterwarnings("ignore:The simulation ended early")
def test_a_branch_keeps_its_feet_and_ends_when_they_would_change(plant, walk):
    strike = next(event.time for event in walk.events if event.time > 0.9)
    replay = ad.intervene(plant, walk, 1.0)
    assert (replay.ended, replay.time[-1]) == ("contact", pytest.approx(strike))
    assert "the measured 'calcn_l' touches down" in replay.message
    assert_allclose(replay.q[-1], walk.q[walk.time == strike][0], atol=2e-3)
    # Nothing holds the body up, so the swinging foot comes down before its time.
    limp = ad.ztcf(plant, walk, 0.9)
    assert (limp.ended, "would" in limp.message, 0.91 < limp.time[-1] < strike - 0.05) == (
        "contact",
        True,
        True,
    )
    start = int(np.searchsorted(walk.time, 0.9 - 1e-6))
    assert_allclose(limp.a[0], walk.decompose().ztcf[start], atol=1e-6)


@pytest.mark.filterwarnings("ignore:The sensitivity goes back")
def test_sensitivity_with_a_foot_held(plant, walk):
    found = ad.sensitivity(plant, walk, "torso", end=1.0)
    rows, ankle = np.isin(walk.time, found.time), plant.inputs.index("ankle_angle_r")
    more, less = (
        ad.intervene(plant, walk, found.time[0], scale={"ankle_angle_r": x}, end=1.0)
        for x in (1.0001, 0.9999)
    )
    rise = (position(plant, more, "torso") - position(plant, less, "torso"))[-1, 0] / 0.0002
    assert simpson(found["x"][:, ankle] * walk.u[rows, ankle], x=found.time) == pytest.approx(
        rise, rel=0.02
    )


def test_a_coordinate_that_the_motion_leaves_out_stands_at_its_default(gait, tmp_path):
    model, text = tmp_path / "model.osim", (gait / "subject01_simbody.osim").read_text()
    model.write_text(
        re.sub(
            r'(?s)(<Coordinate name="mtp_angle_r">.*?<default_value>)[^<]*',
            r"\g<1>0.25",
            text,
            count=1,
        )
    )
    plant, angles = ad.load(model), read_storage(gait / "subject01_walk1_ik.mot")
    motion, said = with_warnings(
        ad.read_motion, angles.drop(columns="mtp_angle_r"), plant, lowpass=6, angle_unit="deg"
    )
    assert said["default_positions"].fields["joints"] == ["mtp_angle_r"]
    assert_allclose(motion.q[:, plant.positions.index("mtp_angle_r")], 0.25)
    with pytest.raises(ad.FileError, match="misspelling"):
        ad.read_motion(
            angles.rename(columns={"mtp_angle_r": "mtp_angel_r"}), plant, angle_unit="deg"
        )


def read_storage(path):
    return pd.read_csv(io.StringIO(path.read_text().split("endheader")[1].strip()), sep=r"\s+")


def test_without_loads_or_feet_the_root_supports_nothing(gait, tmp_path):
    text = (gait / "subject01_simbody.osim").read_text()
    (tmp_path / "stumps.osim").write_text(text.replace("calcn", "stump"))
    plant = ad.load(tmp_path / "stumps.osim")
    said = with_warnings(ad.read_motion, gait / "subject01_walk1_ik.mot", plant, lowpass=6)[1]
    assert (said["residual"].fields["joint"], "--loads" in str(said["residual"])) == (
        "pelvis_ty",
        True,
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x[x.time < 1], "do not cover the motion"),
        (
            lambda x: x.rename(columns=lambda name: name.replace("calcn_r", "foot_r")),
            "no moving body named 'foot_r'",
        ),
        (
            lambda x: x.rename(
                columns=lambda name: {"y": name[:-1] + "z", "z": name[:-1] + "y"}.get(
                    name[-1], name
                )
            ),
            "model's axes",
        ),
        (lambda x: x.assign(calcn_r_px=1000 * x.calcn_r_px), "metres"),
    ],
)
def test_loads_that_cannot_be_right_are_refused(gait, plant, tmp_path, change, words):
    plates = read_storage(gait / "subject01_walk1_grf.mot").iloc[:, :13]
    plates.columns = [
        "time",
        *(f"{foot}_{kind}{x}" for foot in FEET for kind in "fp" for x in "xyz"),
    ]
    change(plates).to_csv(tmp_path / "loads.csv", index=False)
    with pytest.raises(ad.AffineDriftError, match=f"loads.csv.*{words}"):
        ad.read_motion(
            gait / "subject01_walk1_ik.mot", plant, lowpass=6, loads=tmp_path / "loads.csv"
        )


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_loads_go_with_markers_too(gait, tmp_path):
    # no marker shows them
    plant = ad.load(gait / "subject01_simbody.osim", locked=["mtp_angle_l", "mtp_angle_r"])
    loads = gait / "subject01_walk1_grf.xml"
    angles = ad.read_motion(
        gait / "subject01_walk1_ik.mot", plant, lowpass=6, loads=loads, raw_loads=True
    )
    labels = [name for name in plant.frames if "." in name or name == "Sternum"]
    # a capture's clock starts at zero, and the walk at 0.4 s
    lead_in = np.full((24, len(labels), 3), np.nan)
    points = np.concatenate([lead_in, plant.tree.placements(angles.q, labels)[..., :3, 3]])
    path = write_trc(tmp_path / "walk.trc", labels, points, 60)
    lines = path.read_text().replace(f"\t{len(points)}\t", f"\t{len(angles.time)}\t", 1).split("\n")
    path.write_text("\n".join(lines[:6] + lines[30:]))
    fitted = ad.fit_markers(path, plant, loads=loads, fit="kinematic").motion
    assert np.sqrt(np.mean((fitted.u - angles.u)[6:-6, :15] ** 2)) < 1


@pytest.mark.filterwarnings("ignore:.*muscles")
def test_a_wrong_mass_leaves_a_residual_that_is_warned_of(gait):
    heavier = ad.load(
        gait / "subject01_simbody.osim", payload=[{"name": "pack", "frame": "torso", "mass": 40}]
    )
    with pytest.warns(ad.AffineDriftWarning, match="lasting residual") as caught:
        ad.read_motion(
            gait / "subject01_walk1_ik.mot",
            heavier,
            lowpass=6,
            loads=gait / "subject01_walk1_grf.xml",
        )
    (found,) = (x.message for x in caught if getattr(x.message, "code", "") == "large_residual")
    assert found.fields["residual"] == pytest.approx(40 * 9.81, rel=0.4)
