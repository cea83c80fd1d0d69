import re
import shutil
from xml.sax.saxutils import escape

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.report.shapes import body_shapes
from affinedrift_pin.study.scene import body_layout
from tests.mechanisms import joint, link, write_urdf
from tests.references import position
from tests.release import STORED
from tests.report.pages import drawn, numbers_in, picture, slide

# The frame's marker and the club's own shapes, as drawn: from the scene graph, in the plant's world
# axes.
DRAWN = """(figure) => {
  const { scene } = report;
  scene.viewer.scene.updateMatrixWorld(true);
  const place = (node) =>
    scene.world.worldToLocal(node.getWorldPosition(new MeshCat.THREE.Vector3())).toArray();
  const shapes = [];
  scene[figure].bodies.forEach((body) =>
    body.traverse((node) => node.isMesh && shapes.push(place(node))));
  return [place(scene[figure].tip), shapes];
}"""


def test_scrubbing_and_branching_draw_what_the_tables_say(show, swing):
    page, paths, branches = (
        show(swing.path / "report.html"),
        swing["paths"],
        swing["branches_with_stops"],
    )
    pictures = set()
    for row in (0, 320, 410):
        slide(page, "#time", paths["time"][row])
        tip, shapes = page.evaluate(DRAWN, "solid")
        assert_allclose(tip, paths.loc[row, ["x", "y", "z"]].astype(float), atol=1e-5)
        assert np.linalg.norm(np.subtract(shapes, tip), axis=1).min() < 0.01, (
            "the face is drawn at the frame"
        )
        pictures.add(picture(page))
    for index, (start, rows) in enumerate(branches.groupby("start")):
        slide(page, "#branch", index)
        expected = rows[rows["time"] == paths["time"][410]][["frame_x", "frame_y", "frame_z"]]
        assert_allclose(page.evaluate(DRAWN, "ghost")[0], expected.iloc[0], atol=1e-5)
        assert page.inner_text("#branch-text") == f"from {start:.3f} s"
        assert numbers_in(page.inner_text("#answer-sweep"))[1] == pytest.approx(
            rows["frame_speed"].iloc[-1], rel=0.005
        )
        pictures.add(picture(page))
    assert len(pictures) >= 2 + branches["start"].nunique()
    slide(page, "#branch", 0)
    assert "left the range" in page.inner_text("#alerts")


def test_the_sweeps_sentence_and_colours_follow_the_kind_of_ghost(show, swing):
    page = show(swing.path / "report.html")
    results = swing.summary["results"]
    sweep = drawn(page, "sweep")
    for kind, key, assumes in (
        ("ZTCF with stops", "branch_with_stops", "Joints meet stops"),
        ("ZTCF", "branch", "Nothing holds"),
    ):
        page.select_option("#ghost-kind", kind)
        for place in ("#answer-sweep", "#panel-sweep .answer"):
            text = page.inner_text(place)
            assert f"move at {results[key]['speed']:.1f} m/s" in text
            assert numbers_in(text)[3] == pytest.approx(results[key]["distance"], rel=0.005)
            assert ("joint stops" in text) == (key == "branch_with_stops")
        assert assumes in page.text_content("#ghost-assumes")
        in_the_ghosts_colour = """(graph) => graph.data
          .filter(({ line }) => line.color === view.colours.ghost).map(({ name }) => name)"""
        assert sweep.locator(".graph").evaluate(in_the_ghosts_colour) == [kind]


def test_a_quick_look_draws_the_motion_and_its_ghost(show, reach, tmp_path):
    plant, motion = reach
    branch = ad.ztcf(plant, motion, 0.2)
    page = show(ad.show(motion, ghost=branch).save(tmp_path / "look.html"))
    page.evaluate("report.scrub(0.5)")
    assert_allclose(page.evaluate(DRAWN, "ghost")[0], position(plant, branch, "tip")[-1], atol=1e-5)


def test_the_arrows_reach_the_total(show, swing):
    page = show(swing.path / "report.html")
    slide(page, "#time", 1.0)
    chain, total = page.evaluate(
        "report.scene.accelerations.children.slice(-2).map((arrow) => arrow.tip.toArray())"
    )
    row = (
        swing["frame_clubhead"].query("time == 1.0 and source == 'total'")[["x", "y", "z"]].iloc[0]
    )
    expected = page.evaluate(DRAWN, "solid")[0] + row.to_numpy() / page.evaluate(
        "report.scene.accelerations.perMetre"
    )
    assert_allclose([chain, total], [expected] * 2, atol=1e-5)


def test_layers_views_keys_and_play(show, swing):
    page = show(swing.path / "report.html")
    page.click("#view-options summary")
    before = picture(page)
    for control in [
        *(f"#layer-{name}" for name in ("ghost", "paths", "arrows", "forces", "attainable")),
        "text=Overhead",
        "text=Down the line",
    ]:
        page.click(control)
        after = picture(page)
        assert after != before, control
        before = after
    page.click("#marks >> text=top")
    page.keyboard.press("ArrowRight")
    assert page.evaluate("report.time") == pytest.approx(0.8025)
    page.click("#back")
    assert page.evaluate("report.time") == pytest.approx(0.8)
    page.click("#play")
    page.wait_for_function("report.time > 0.85")


def test_after_back_each_menu_names_what_its_plot_shows(show, swing):
    page = show(swing.path / "report.html")
    menu = drawn(page, "acceleration").locator("select")
    menu.select_option(index=2)
    page.select_option("#speed-unit", "mph")
    page.goto("about:blank")
    page.go_back()
    shown = "report.charts.find(({ panel }) => panel.key === 'acceleration').plot.label"
    assert menu.input_value() == page.evaluate(shown)
    assert page.input_value("#speed-unit") == page.evaluate("speeds.unit")


def test_plots_follow_and_drive_the_clock(show, swing):
    page = show(swing.path / "report.html")
    area = drawn(page, "speed").locator(".nsewdrag").bounding_box()
    page.mouse.click(area["x"] + area["width"] / 2, area["y"] + 30)
    assert page.evaluate("report.time") == pytest.approx((0.748 + 1.06) / 2, abs=0.003)
    page.keyboard.press("End")
    assert page.locator("#panel-speed .cursor").bounding_box()["x"] == pytest.approx(
        area["x"] + area["width"], abs=2
    )
    legend = drawn(page, "acceleration").locator(".legend")
    assert "lead wrist" in legend.inner_text() and "lead wrist flexion" not in legend.inner_text()
    page.select_option("#detail", "channels")
    legend.locator("text=lead wrist flexion").wait_for()
    with page.expect_download() as download:
        page.click("#panel-speed >> text=SVG")
    assert "ZTCF" in download.value.path().read_text()
    for key in page.evaluate("report.charts.map(({ panel }) => panel.key)"):
        drawn(page, key)
    area = drawn(page, "sweep").locator(".nsewdrag").bounding_box()
    page.mouse.click(area["x"] + 8, area["y"] + 30)
    assert page.evaluate("report.branch.start") == 0.8


def test_markup_in_names_is_text_and_a_robot_has_no_golf_words(show, tmp_path):
    name = "</script><img src=x onerror=alert(1)><b>{{title}}"
    quoted = escape(name)
    plant = ad.load(
        write_urdf(
            tmp_path,
            link("base"),
            link(quoted, 1, (1, 0, 0)),
            joint(f"j{quoted}", "prismatic", "base", quoted),
        )
    )
    table = tmp_path / "<i>&amp;.csv"
    ad.simulate(plant, [0], [1], np.linspace(0, 0.1, 11), [2]).to_dataframe().to_csv(
        table, index=False
    )
    page = show(ad.analyze(plant, table, tmp_path / "out", branches=1).path / "report.html")
    drawn(page, "acceleration")
    assert (
        table.name in page.inner_text("h1"),
        name in page.inner_text("#panel-acceleration .legend"),
    ) == (True, True)
    assert page.locator("img, h1 i, .legend b, #answers span b, .answer b").count() == 0
    words = page.text_content("header") + page.text_content("main")
    assert not re.search("golf|club|swing|impact|hand", words, re.I)


def test_two_results_align_at_impact_and_show_inline(show, swing, demo, tmp_path):
    plant, motion = demo
    rows = slice(200, None)
    later = ad.make_motion(
        plant, motion.time[rows] + 2, motion.q[rows], motion.v[rows], motion.a[rows]
    )
    both = ad.compare(swing, ad.analyze(plant, later, tmp_path / "later", branches=0))
    (tmp_path / "notebook.html").write_text(both._repr_html_())
    frame = show(tmp_path / "notebook.html").frames[1]
    assert "later: actual" in drawn(frame, "speed").inner_text()
    slide(frame, "#time", 1.0)
    assert_allclose(frame.evaluate(DRAWN, "ghost")[0], frame.evaluate(DRAWN, "solid")[0], atol=1e-4)


@pytest.mark.filterwarnings("error")
def test_reopening_saves_plots_and_rebuilds_the_page(swing, command, tmp_path):
    assert command("view", swing.path, "--plots", tmp_path, "--out", tmp_path / "page.html")[0] == 0
    assert (tmp_path / "page.html").read_text() == (swing.path / "report.html").read_text()
    assert "ZTCF with stops from" in (tmp_path / "speed_clubhead.svg").read_text()
    assert "mathdefault" not in (tmp_path / "authority_clubhead.svg").read_text()
    (tmp_path / "mine.html").write_text("mine")
    assert command("view", swing.path, "--out", tmp_path / "mine.html", "--no-open")[0] == 2


def test_meshes_are_drawn_and_a_missing_one_becomes_plain_shapes(real_robots, tmp_path):
    urdf = real_robots / "panda_description/urdf/panda.urdf"
    shapes = body_shapes(body_layout(ad.load(urdf)))
    assert all(shape.faces is not None for found in shapes.values() for shape in found)
    assert (
        0.1
        < np.ptp(np.vstack([shape.vertices for shape in shapes["panda_link3"]]), axis=0).max()
        < 0.3
    )
    with pytest.warns(ad.AffineDriftWarning, match="plain shapes"):
        bare = body_shapes(body_layout(ad.load(shutil.copy(urdf, tmp_path))))
    assert {shape.visual.shape for shape in bare["panda_link3"]} == {"sphere", "cylinder"}


def test_no_server_is_started(reach, tmp_path):
    process = psutil.Process()
    before = set(process.children())
    ad.analyze(*reach, tmp_path, branches=1)
    assert set(process.children()) <= before
    assert not [
        socket
        for socket in process.net_connections()
        if socket.status == "LISTEN" and socket.laddr.ip != "127.0.0.1"
    ]


@pytest.mark.parametrize("folder", ["results", "format_2/first"])
def test_an_older_folder_gets_todays_page(show, tmp_path, folder):
    page = show(ad.open_results(STORED / folder).save(tmp_path / "old.html"))
    assert "gravity" in drawn(page, "acceleration").inner_text()
    assert "reach.csv" in page.text_content("#assumptions table")
