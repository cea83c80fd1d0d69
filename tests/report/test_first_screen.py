"""Each page answers its reader's questions on its first screen, as its tables on disk do."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.report.cautions import cautions_of
from affinedrift_pin.report.encoding import unpacked
from affinedrift_pin.report.view import read_view
from tests.report.pages import drawn, numbers_in, rows_of, slide

pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
LAPTOP = (1366, 768)
QUICK = ["sensitivity", "origins", "authority"]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Two noisy simulated logs of the 2R arm, which carries a tool that its model lacks."""
    folder = tmp_path_factory.mktemp("logs")
    robot = ad.load("arm_2r", payload=[{"name": "tool", "frame": "tip", "mass": 0.5}])
    robot.save(folder / "true.toml")
    time = np.arange(0, 3.5, 0.01)
    noise = np.random.default_rng(0)
    for name, pace in (("slow", 1.0), ("fast", 1.3)):
        angles = np.column_stack([np.sin(2 * pace * time), 1.4 + 0.7 * np.sin(3 * pace * time)])
        log = ad.make_motion(robot, time, angles).to_dataframe()
        log = log[["time", "shoulder", "elbow", "shoulder_torque", "elbow_torque"]]
        log += noise.normal(0, [0, 1e-5, 1e-5, 0.02, 0.02], log.shape)
        log.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def robot(logs):
    return ad.analyze("arm_2r", logs / "slow.csv", logs / "robot", branches=2)


@pytest.fixture(scope="module")
def throw(shared, tmp_path_factory):
    options = {"ball": 0.145, "body_mass": 88.5, "fit": "kinematic", "branches": 1, "skip": QUICK}
    capture = shared / "reference/people/pitch_right.c3d"
    return ad.analyze("human", capture, tmp_path_factory.mktemp("throw"), **options)


@pytest.fixture(scope="module")
def pair(real, swing, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    ad.compare(swing, real).save(folder / "report.html")
    return folder


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("real", ["delivery", "energy", "sweep"]),
        ("throw", ["energy", "feet", "sweep", "arm"]),
        ("walk", ["phases", "feet"]),
        ("robot", ["torques", "cut_outs", "sweep"]),
        ("pair", [f"{name}_difference" for name in ("figures", "energy", "inputs", "settings")]),
    ],
)
def test_the_first_screen_holds_the_answers_and_a_phone_cuts_no_table(show, request, kind, answers):
    results = request.getfixturevalue(kind)
    page = show(getattr(results, "path", results) / "report.html", *LAPTOP)
    assert 3 <= page.locator("#headlines > button").count() <= 5
    assert page.locator("#sentences > li").evaluate_all("(x) => x.map(({ id }) => id)") == [
        f"answer-{key}" for key in answers
    ]
    for part in ("#answers", "#viewer", "#playing"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= LAPTOP[1], part
    assert page.locator("details[open]").count() == 0
    page.click(f"#answer-{answers[-1]} .question")
    assert page.locator("details[open]").get_attribute("id") == f"panel-{answers[-1]}"

    text = page.text_content("main")
    assert not re.search(r"\de-\d\d(?!\))|(?<![\d.])-0(\.0+)?(?![\d.])|⟦|NaN|nan\b|undefined", text)
    assert "Origins of speed" not in text
    page.set_viewport_size({"width": 360, "height": 740})
    page.evaluate("document.querySelectorAll('details').forEach((node) => (node.open = true))")
    page.wait_for_function("""() => document.documentElement.scrollWidth <= 360
      && [...document.querySelectorAll("td, th")].every((cell) =>
        cell.getBoundingClientRect().right
          <= cell.closest(".table").getBoundingClientRect().right + 1
        && cell.scrollWidth <= cell.clientWidth + 1)""")


def test_a_swings_delivery_is_that_of_its_summary(show, real):
    page = show(real.path / "report.html")
    swing = real.summary["swing"]
    angles = np.degrees([swing[name] for name in ("club_path", "attack_angle", "face_angle")])
    answer = page.inner_text("#answer-delivery")
    assert_allclose(numbers_in(answer), [swing["clubhead_speed"], *angles], atol=0.051)
    assert re.search("in-to-out.*up.*open", answer)
    ball, line = (unpacked(prop.points)[0] for prop in read_view(real.path).scene.props[-2:])
    at_impact = real["paths"].iloc[-1][["x", "y", "z"]].astype(float)
    assert np.linalg.norm(ball[0] - at_impact) < 0.1
    assert_allclose(np.diff(line, axis=0)[0] / 1.5, swing["target"], atol=1e-5)


def test_a_figure_that_depends_on_the_allocation_has_its_range(show, swing, demo):
    plant, motion = demo
    works = []
    shares = []
    peaks = []
    for allocation in ("min-norm", "strength", "bounded"):
        other = ad.make_motion(
            plant, motion.time, motion.q, motion.v, motion.a, allocation=allocation
        )
        flows = ad.energy_flow(plant, other, 0.8, body=["clubhead", *plant.robot.beyond("club")])
        works.append(flows.work["lead_shoulder"])
        shares.append(100 * flows.shares["lead_shoulder"])
        peaks.append(np.abs(other.u[:, plant.inputs.index("lead_elbow_flexion")]).max())
    assert np.ptp(works) > 3

    page = show(swing.path / "report.html")
    row = rows_of(page.locator("#panel-energy table"))["lead shoulder"]
    assert_allclose(numbers_in(row["Net work (J)"]), [min(works), max(works)], atol=0.51)
    assert_allclose(numbers_in(row["Share"]), [min(shares), max(shares)], atol=0.51)
    assert f"{row['Share']} from the lead shoulder" in page.inner_text("#answer-energy")
    (peak,) = rows_of(page.locator("#panel-inputs table"))["lead elbow flexion"].values()
    assert_allclose(numbers_in(peak), [min(peaks), max(peaks)], rtol=0.005)
    by_strength = swing["energy_strength"].set_index("source")["work"]
    assert by_strength["lead_shoulder"] == pytest.approx(works[1], rel=1e-3)


def test_a_branch_that_keeps_some_controls_has_a_range_too(demo, tmp_path):
    results = ad.analyze(*demo, tmp_path, off="trail_elbow", ztcf_from=1.0, branches=0, skip=QUICK)
    speeds = [results[f"sweep_with_stops{end}"]["speed"].item() for end in ("", "_strength")]
    (answer,) = [panel.answer for panel in read_view(tmp_path).panels if panel.key == "sweep"]
    assert abs(speeds[0] - speeds[1]) > 0.1
    assert_allclose(list(map(float, re.findall(r"⟦([\d.]+):", answer))), sorted(speeds))


def test_a_throw_says_what_each_foot_and_the_legs_give_without_a_word_of_walking(show, throw):
    page = show(throw.path / "report.html")
    feet = rows_of(page.locator("#panel-feet table"))
    answer = page.inner_text("#answer-feet")
    for side in ("left", "right"):
        total = throw[f"ground_{side}_foot"].query("source == 'total'")
        row = feet[f"{side} foot"]
        # The table on disk is filtered, and the page's peak is not.
        assert float(row["Peak (N)"]) == pytest.approx(
            np.linalg.norm(total[["fx", "fy", "fz"]], axis=1).max(), rel=0.1
        )
        assert f"{side} foot with up to {row['Peak (N)']} N ({row['Body weights']} body" in answer
    assert float(feet["left foot"]["To the target (N)"]) < -500

    energy = throw["energy"]
    legs = energy[energy["source"].str.contains("hip|knee|ankle")]["share"].sum()
    assert f"The legs gave {legs:.0%} in all" in page.inner_text("#answer-energy")
    assert not re.search("walk|brak|propel|propuls|toe-off|stride", page.text_content("main"), re.I)
    assert len(read_view(throw.path).scene.plates) == 3


def test_a_warning_that_spoils_an_answer_stands_beside_it_and_is_shaded(show, throw):
    (estimate,) = throw.summary["motion"]["estimated_loads"]
    page = show(throw.path / "report.html")
    assert "The plates miss" in page.inner_text("#answer-energy")
    assert "The plates miss" not in page.text_content("#answer-feet") + page.text_content(
        "#warnings"
    )
    shaded = "(g) => g.layout.shapes.filter(({ type }) => type === 'rect').map((x) => [x.x0, x.x1])"
    for key in ("energy", "speed", "inputs"):
        spans = drawn(page, key).locator(".graph").evaluate(shaded)
        assert spans == [[estimate["start"], estimate["end"]]]

    view = read_view(throw.path)
    (missed,) = [item for item in view.notices if item.code == "off_the_plates"]
    later = replace(missed, fields={"starts": [3.0], "ends": [4.0]})
    (caution,) = cautions_of(view.updated(notices=[later]))
    assert "energy" not in caution.spoils


def test_a_walks_table_names_the_leaders_of_its_phases(show, walk):
    page = show(walk.path / "report.html")
    shown = rows_of(page.locator("#answer-phases table"))
    assert list(shown) == ["loading", "mid-stance", "terminal stance", "pre-swing"]
    words = read_view(walk.path).words
    for row, (_, phase) in zip(
        shown.values(), walk["phases"].groupby("phase", sort=False), strict=True
    ):
        forces = phase.set_index("source")
        total = forces.loc["total", "forward"]
        forces = forces.drop("total")
        columns = (forces["support"], -forces["forward"], forces["forward"])
        for cell, column in zip(row.values(), columns, strict=False):
            assert cell.startswith(words.get(column.idxmax(), column.idxmax()))
            assert cell.endswith(f"{column.max():.2f}")
        assert row["Net forward"] == f"{total:+.2f}"
    net = {name: float(row["Net forward"]) for name, row in shown.items()}
    assert f"braked most in {min(net, key=net.get)}" in page.inner_text("#answer-phases")

    text = page.text_content("#answers") + page.inner_text("#stage") + page.text_content("#plots")
    assert re.findall(r"\w+_\w+", text) == []
    assert not re.search("branch|ghost|ZTCF", page.inner_text("main"), re.I), "none was made"
    assert "treadmill" in page.inner_text("#headlines")
    lines = (
        drawn(page, "feet")
        .locator(".graph")
        .evaluate("(g) => g.data.map((x) => [x.name, x.line.color])")
    )
    colours = dict(lines)
    for mark in page.evaluate("view.marks"):
        assert mark["colour"] == colours[mark["label"].rpartition(" ")[0]]
    side, front, _ = page.evaluate("view.scene.views").values()
    assert front[0] > 0.95 and abs(side[2]) > 0.95  # the walk goes along x


def test_a_robots_table_follows_the_cursor(show, robot):
    page = show(robot.path / "report.html")
    for time in (0.5, 2.25):
        slide(page, "#time", time)
        shown = rows_of(page.locator("#answer-torques table"))["shoulder (N·m)"]
        parts = robot["torques"].query("abs(time - @time) < 1e-6").set_index("source")["shoulder"]
        applied = robot["inputs"].query("abs(time - @time) < 1e-6")["shoulder"].item()
        expected = [
            applied,
            parts["gravity"],
            parts["inertial"],
            parts["velocity"],
            -parts["residual"],
        ]
        assert list(shown) == ["Torque", "Gravity", "Inertia", "Velocity terms", "Residual"]
        assert_allclose(list(map(float, shown.values())), expected, atol=0.051)
    worst = robot["cut_outs"].sort_values("distance").iloc[-1]
    answer = page.inner_text("#answer-cut_outs")
    assert f"Losing {worst.motor} matters most" in answer
    assert_allclose(numbers_in(answer), [worst.start, worst.distance, worst.duration], rtol=0.005)


def test_a_comparison_subtracts_only_like_from_like(show, pair, real, swing, robot, logs):
    page = show(pair / "report.html")
    rows = rows_of(page.locator("#panel-figures_difference table"))
    speeds = [own.summary["swing"]["clubhead_speed"] for own in (swing, real)]
    assert rows["clubhead speed at impact"] == {
        swing.path.name: f"{speeds[0]:.1f} m/s",
        real.path.name: f"{speeds[1]:.1f} m/s",
        "Difference": f"{speeds[1] - speeds[0]:+.1f} m/s",
    }
    assert not re.search(r"\b[AB]:", page.text_content("main"))

    later = ad.analyze("arm_2r", logs / "slow.csv", logs / "later", ztcf_from=2.0, branches=0)
    page = show(ad.compare(robot, later).save(logs / "pair.html"))
    rows = rows_of(page.locator("#panel-figures_difference table"))
    assert [row["Difference"] for name, row in rows.items() if "no torque" in name] == ["", ""]
    assert "agree in all the figures" in page.inner_text("#answer-figures_difference")


def test_the_shown_branch_is_as_long_at_any_sample_rate(demo, tmp_path):
    plant, motion = demo
    rows = slice(1, None, 3)  # every 7.5 ms, so no sample lies 100 ms before impact
    coarse = ad.make_motion(
        plant, motion.time[rows], motion.q[rows], motion.v[rows], motion.a[rows]
    )
    results = ad.analyze(plant, coarse, tmp_path, branches=1, skip=[*QUICK, "energy"])
    branch = results.summary["results"]["branch"]
    assert branch["time"] - branch["start"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("model", "verdict"),
    [("arm_2r", "payload of about 0.5 kg"), ("true.toml", "Nothing was found")],
)
def test_an_identification_says_what_was_wrong_or_that_nothing_was(
    show, command, logs, model, verdict
):
    model = logs / model if model.endswith("toml") else model
    out = logs / "fit"
    arguments = (logs / "slow.csv", "--held-out", logs / "fast.csv", "--out", out, "--no-open")
    assert command("identify", model, *arguments)[0] == 0
    page = show(out / "report.html")
    assert verdict in page.inner_text("#answer-cause")
    errors = pd.read_csv(out / "errors.csv")
    sizes = np.linalg.norm(errors[["before", "after", "measured"]], axis=0)
    shown = [numbers_in(text)[0] for text in page.locator("#headlines b").all_inner_texts()]
    assert_allclose(shown[:2], 100 * sizes[:2] / sizes[2], rtol=0.005)
    assert json.loads((out / "summary.json").read_text())["kept"] == (verdict[0] == "N")


def test_a_ghost_ends_where_it_would_sink_into_the_floor(gait):
    plant = ad.load(gait / "subject01_simbody.osim")
    loads = gait / "subject01_walk1_grf.xml"
    motion = ad.read_motion(gait / "subject01_walk1_ik.mot", plant, loads=loads, lowpass=6)
    drop = 0.5 * (motion.time - 1.0).clip(0)  # m; it sinks at 0.5 m/s from 1 s on
    sinking = replace(motion, q=motion.q - np.outer(drop, np.array(plant.positions) == "pelvis_ty"))
    (ghost,) = ad.show(motion, ghost=sinking)._view().ghosts[0].branches
    assert 1.02 < unpacked(ghost.time)[-1] < 1.2
    assert re.match("Its (calcn|toes)_r would sink into the floor", ghost.stopped)
    (same,) = ad.show(motion, ghost=motion)._view().ghosts[0].branches
    assert (len(unpacked(same.time)), same.stopped) == (len(motion.time), "")


def test_a_model_without_meshes_or_markers_is_drawn_as_one_body(shared, tmp_path):
    plant = ad.load(shared / "reference/opencap/LaiUhlrich2022.osim")
    motion = ad.read_motion(shared / "reference/opencap/walking1_videoAndMocap.mot", plant)
    scene = ad.show(motion.between(None, motion.time[3]))._view().scene
    heights = unpacked(scene.outline)[:, 1]
    assert 1.6 < np.ptp(heights) < 2.1, "from the soles to the top of a head, with nothing afloat"
    assert np.ptp(unpacked(scene.outline)[:, [0, 2]], axis=0).max() < 1
