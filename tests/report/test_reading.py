"""What the page says, and that it can be read and handled."""

import json
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.report.numbers import figure, in_si, speed
from affinedrift_pin.report.plots.colours import styles
from tests.report.pages import (
    drawn,
    numbers_in,
    saved,
    slide,
    svg_texts,
    video_frames,
    x_range,
    zoom_in,
)
from tests.studies import turning_study

pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
MPH = 1 / 0.44704
# The arrows' tips, or the attainable set's corners, as shares of the picture's half width and half
# height.
ON_SCREEN = """(what) => {
  const { scene } = report;
  const set = scene.accelerations;
  const corners = set.attainable.geometry.attributes.position;
  const points = what === "arrows"
    ? set.children.filter((arrow) => arrow.visible).map((arrow) => arrow.tip.clone())
    : what === "ghost" ? [scene.ghost.tip.position.clone()]
    : Array.from({ length: corners.count }, (_, k) =>
      new MeshCat.THREE.Vector3().fromBufferAttribute(corners, k));
  scene.viewer.scene.updateMatrixWorld(true);
  return points.map((point) =>
    scene.world.localToWorld(point).project(scene.viewer.camera).toArray().slice(0, 2));
}"""


def test_it_leads_with_answers_in_plain_words(show, swing):
    page = show(swing.path / "report.html")
    assert "from the pelvis and legs" in page.inner_text("#answers")
    legend = drawn(page, "acceleration").locator(".legend button")
    page.select_option("#detail", "groups")
    legend.get_by_text("lead shoulder blade").wait_for()
    legend = legend.all_inner_texts()
    assert {"pelvis and legs", "lead shoulder blade"} <= set(legend)
    assert not re.search(r"(lead|trail|spine|pelvis)_|girdle", page.text_content("main"))
    assert re.search(
        "keeps the posture.*pelvis and legs move as measured.*no muscle",
        page.text_content("#ghost-assumes"),
    )


def test_the_small_sources_are_folded_into_a_line_that_completes_the_sum(show, swing):
    page = show(swing.path / "report.html")
    lines = (
        drawn(page, "acceleration")
        .locator(".graph")
        .evaluate("(g) => g.data.map((x) => [x.name, Array.from(x.y)])")
    )
    names, values = zip(*lines, strict=True)
    assert (len(names), names[-2:]) == (8, ("the other 6", "total"))
    assert_allclose(
        np.sum(values[:-1], axis=0),
        swing["frame_clubhead"].query("source == 'total'").speed_rate,
        atol=0.01,
    )


def test_speeds_can_be_read_in_mph(show, swing):
    page = show(swing.path / "report.html")
    at_impact = swing.summary["swing"]["clubhead_speed"]
    panel = drawn(page, "speed")
    page.select_option("#speed-unit", "mph")
    page.evaluate("report.scrub(report.last)")
    for place in ("#headlines", "#readout", "#answer-delivery", "#answer-sweep"):
        assert f"{at_impact * MPH:.3g} mph" in page.inner_text(place)
    assert not re.search("m/s(?!²)|⟦", page.text_content("#answers") + page.text_content("#plots"))
    panel.locator(".ytitle >> text=mph").wait_for()
    assert panel.locator(".graph").evaluate("(g) => g.data[0].y.at(-1)") == pytest.approx(
        at_impact * MPH, rel=1e-4
    )
    assert "m/s²" in page.inner_text("#key")


def test_a_speed_is_rounded_once_and_as_python_rounds_it(show, reach, tmp_path):
    page = show(ad.show(reach[1]).save(tmp_path / "look.html"))
    values = np.random.default_rng(0).choice([-1, 1], 400) * np.geomspace(1e-3, 300, 400)
    texts = [speed(value) for value in values] + [figure(x, "m/s", 2, signed=True) for x in values]
    in_texts = "(texts) => texts.map((text) => speeds.inText(text))"
    assert page.evaluate(in_texts, texts) == [in_si(text) for text in texts]
    page.select_option("#speed-unit", "mph")
    # 36.449 m/s is 81.53 mph, and 36.4 m/s is 81.42.
    assert page.evaluate(in_texts, [speed(36.449)]) == ["81.5 mph"]


@pytest.mark.parametrize("size", [(1366, 768), (390, 800)])
def test_nothing_covers_the_view_and_the_assumptions_are_short(show, real, size):
    page = show(real.path / "report.html", *size)
    page.evaluate("report.scrub(report.last)")
    assert page.locator("#alerts div").count() == 2
    covering = """() => {
      const view = byId("viewer"), box = view.getBoundingClientRect();
      const overlaps = ({ left, right, top, bottom }) =>
        left < box.right && right > box.left && top < box.bottom - 1 && bottom > box.top + 1;
      return [...document.querySelectorAll("body *")].filter((node) =>
        node.checkVisibility() && !node.contains(view) && !view.contains(node)
        && overlaps(node.getBoundingClientRect())).length;
    }"""
    assert page.evaluate(covering) == 0
    page.click("#assumptions summary")
    assert page.locator("#assumptions").bounding_box()["height"] < (1900 if size[0] < 500 else 800)
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_the_last_milliseconds_are_labelled_and_the_methods_are_written_out(show, real):
    page = show(real.path / "report.html")
    assert "In the last 11 ms" in page.text_content("#warnings")
    flagged = [line["label"] for line in real.summary["headlines"] if line.get("caution")]
    assert len(flagged) == 1 and "force of the hands" in flagged[0]
    assert "unreliable" in drawn(page, "hands").locator(".legend").inner_text()
    page.click("#assumptions summary")
    methods = page.inner_text(".methods")
    assert methods == real.summary["methods"]
    assert all(
        x in methods
        for x in ("360 Hz", "15 and 30 Hz", "80 kg", "de Leva", "inverse dynamics", ad.__version__)
    )


def test_the_inputs_arrows_can_be_seen_alone_and_never_leave_the_picture(show, swing):
    page = show(swing.path / "report.html")
    slide(page, "#time", 1.05)
    page.click("#view-options summary")
    with_drift = np.ptp(page.evaluate(ON_SCREEN, "arrows")[:-1], axis=0).max()
    page.click("#with-drift")
    assert "drift" not in page.inner_text("#key")
    for size in (0, 2.1):
        slide(page, "#arrow-size", size)
        tips = np.array(page.evaluate(ON_SCREEN, "arrows"))
        assert np.abs(tips).max() < 1
    assert np.ptp(tips, axis=0).max() > max(0.15, 2 * with_drift)


def test_the_attainable_set_leaves_room_for_the_arm(show, arm26, tmp_path):
    ad.analyze(
        arm26 / "arm26.urdf",
        arm26 / "elbow_flex.mot",
        tmp_path,
        gravity=(0, -9.8066, 0),
        lowpass=6,
        branches=0,
    )
    page = show(tmp_path / "report.html")
    page.click("#view-options summary")
    page.click("#layer-attainable")
    for time in (0, 0.5, 1):
        slide(page, "#time", time)
        corners = np.array(page.evaluate(ON_SCREEN, "attainable"))
        assert np.abs(corners).max() < 1.05 and 0.1 < np.ptp(corners, axis=0).max() < 1.5


def test_the_zoom_is_kept_and_a_double_click_only_zooms_out(show, swing):
    page = show(swing.path / "report.html")
    panel = drawn(page, "speed")
    whole, zoomed = x_range(panel), zoom_in(page, panel)
    panel.locator(".legend button").first.click()
    panel.locator('[aria-pressed="false"]').wait_for()
    slide(page, "#branch", 0)
    panel.locator(".legend >> text=from 0.800 s").wait_for()
    assert x_range(panel) == pytest.approx(zoomed)
    time, area = page.evaluate("report.time"), panel.locator(".nsewdrag").bounding_box()
    page.mouse.dblclick(area["x"] + 40, area["y"] + 40)
    page.wait_for_function("!report.charts.find(({ panel }) => panel.key === 'speed').isZoomed")
    assert (x_range(panel), page.evaluate("report.time")) == (pytest.approx(whole), time)


def test_space_plays_after_a_click_but_presses_a_button_reached_by_tab(show, swing):
    page = show(swing.path / "report.html")
    page.select_option("#rate", "0.025")
    page.click("#view-options summary")
    for control in ("text=Overhead", "#layer-paths"):
        page.evaluate("report.scrub(0)")
        page.click(control)
        page.keyboard.press("Space")
        assert page.evaluate("report.playing")
    assert not page.is_checked("#layer-paths")
    page.evaluate("report.scrub(0)")
    page.focus("#layer-ghost")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert (page.evaluate("report.playing"), page.is_checked("#layer-paths")) == (False, True)


def test_on_a_phone_a_swipe_scrolls_until_turning_is_asked_for(show, swing):
    page = show(swing.path / "report.html", 390, 800)
    touch = page.context.new_cdp_session(page)

    def swipe():
        """Returns whether the page scrolled, and whether the camera moved."""
        page.evaluate("byId('viewer').scrollIntoView({ block: 'center' })")
        state = (
            "[scrollY, report.scene.viewer.camera.position.toArray().map((x) => "
            "x.toFixed(4)).join()]"
        )
        before = page.evaluate(state)
        for kind, y in [
            ("touchStart", 500),
            *(("touchMove", y) for y in range(480, 300, -30)),
            ("touchEnd", None),
        ]:
            touch.send(
                "Input.dispatchTouchEvent",
                {"type": kind, "touchPoints": [{"x": 200, "y": y}] if y else []},
            )
        page.wait_for_timeout(700)
        return [x != y for x, y in zip(before, page.evaluate(state), strict=True)]

    assert swipe() == [True, False]
    page.click("#turn")
    assert swipe() == [False, True]


def test_the_sources_colours_are_far_apart():
    def lab(colour):
        rgb = np.array([int(colour[k : k + 2], 16) for k in (1, 3, 5)]) / 255
        linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
        x, y, z = np.cbrt(
            np.array([[0.434, 0.376, 0.19], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]) @ linear
        )
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    plant = ad.golfer(body="whole")
    style = styles(plant.groups)
    names = [
        *plant.groups,
        "gravity",
        "velocity",
        "prescribed",
        "elastic",
        "damping",
        "support",
        "residual",
        "others",
    ]
    assert (
        min(np.linalg.norm(lab(style[a][0]) - lab(style[b][0])) for a, b in combinations(names, 2))
        > 20
    )


@pytest.mark.parametrize("codecs", ["", "VIDEO_CODECS.shift()"])
def test_a_video_has_every_frame_however_slow_the_machine(show, reach, tmp_path, codecs):
    page = show(ad.show(reach[1]).save(tmp_path / "look.html"))
    page.evaluate(codecs)
    page.select_option("#rate", "1")
    page.evaluate("""() => {
      const show = report.scene.show.bind(report.scene);
      window.drawnAt = [];
      report.scene.show = (time, ghost) => {
        for (const until = performance.now() + 70; performance.now() < until; );
        drawnAt.push(time);
        show(time, ghost);
      };
    }""")
    name, path = saved(page, page.locator("#video"))
    assert name == "arm-2r.mp4"
    assert_allclose(page.evaluate("drawnAt"), np.arange(16) / 30)  # half a second
    assert video_frames(path) == 15 + 16 + 15
    # Played back in a blank page, its first and last frames show the arm in different places.
    frames = """async (bytes) => {
      const video = Object.assign(document.createElement("video"),
      { muted: true, src: URL.createObjectURL(new Blob([new Uint8Array(bytes)])) });
      const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
      const context = canvas.getContext("2d");
      const frame = () => {
        context.drawImage(video, 0, 0, 64, 64);
        return Array.from(context.getImageData(0, 0, 64, 50).data);
      };
      await video.play();
      await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
      const first = frame();
      await new Promise((resolve) => (video.onended = resolve));
      return [video.videoWidth, video.currentTime, first, frame()];
    }"""
    width, seconds, first, last = page.context.new_page().evaluate(frames, list(path.read_bytes()))
    assert width == 1280 and seconds == pytest.approx(46 / 30, abs=0.01)
    assert (np.abs(np.subtract(first, last)) > 40).sum() > 20


def test_a_walk_shows_its_ground_forces_and_marks_its_steps(show, walk):
    results = walk
    page = show(walk.path / "report.html")
    assert "right foot strike" in drawn(page, "ground").locator(".legend").inner_text()
    assert page.locator("#panel-ground .annotation").all_text_contents() == ["▼", "△", "▼", "△"]
    page.click("#view-options summary")
    page.click("#by-source")
    page.click("#marks [title^='right foot toe-off']")
    assert page.evaluate("report.time") == results.summary["ground"]["lift_offs"]["calcn_r"][0]
    slide(page, "#time", 1.0)
    ends = page.evaluate("""() => {
      const set = report.scene.groundForces, segments = set.segments(locate(report.times, 1));
      const own = segments.filter((_, k) => set.forces[k].chain === "calcn_r");
      const last = own.at(-1).arrow.tip.clone().sub(own.at(-1).base);
      return [own.length, last.multiplyScalar(set.perMetre).toArray()];
    }""")
    total = results["ground_calcn_r"].query("source == 'total' and abs(time - 1) < 1e-6")[
        ["fx", "fy", "fz"]
    ]
    assert ends[0] == 6
    assert_allclose(ends[1], total.iloc[0], atol=0.05)


@pytest.fixture(scope="module")
def pair(swing, demo, tmp_path_factory):
    """The second swing stands 2 m away, on another clock, and has a severe warning."""
    (plant, motion), folder, rows = demo, tmp_path_factory.mktemp("pair"), slice(200, None)
    q = motion.q[rows] + 2.0 * (np.array(plant.positions) == "pelvis_y")
    later = ad.make_motion(plant, motion.time[rows] + 2, q, motion.v[rows], motion.a[rows])
    ad.analyze(plant, later, folder / "moved", branches=2, skip=["sensitivity"])
    view = json.loads((folder / "moved/view.json").read_text())
    view["notices"] = [
        {"code": "a", "message": "Mild."},
        {"code": "b", "message": "Bad.", "severity": "severe"},
    ]
    (folder / "moved/view.json").write_text(json.dumps(view))
    return ad.compare(swing, folder / "moved").save(folder / "pair.html")


def test_a_comparison_tells_every_line_and_warning_apart(show, pair, swing):
    page = show(pair)
    assert page.inner_text("#severe") == "Severe: moved: Bad."
    assert page.text_content("#warnings li") == "moved: Mild."
    looks = (
        drawn(page, "inputs")
        .locator(".graph")
        .evaluate("(g) => g.data.map((x) => x.line.color + x.line.dash)")
    )
    assert len(set(looks)) == len(looks) == 6
    _, path = saved(page, drawn(page, "speed").locator("text=SVG"))
    texts = " ".join(svg_texts(path))
    assert f"{swing.path.name} is solid" in texts and "moved: actual" in texts


def test_in_a_comparison_the_sweep_sets_the_clock_and_both_swings_stay_in_view(show, pair):
    page = show(pair)
    area = drawn(page, "sweep").locator(".nsewdrag").bounding_box()
    page.mouse.click(area["x"] + 0.03 * area["width"], area["y"] + 30)
    assert page.evaluate("report.time") == pytest.approx(0.8, abs=0.01)
    for time in np.linspace(0.55, 1.06, 8):
        slide(page, "#time", time)
        assert np.abs(page.evaluate(ON_SCREEN, "ghost")).max() < 1


@pytest.mark.parametrize("width", [1366, 390])
def test_a_study_s_page_lists_what_was_left_out_and_links_to_the_reports(show, tmp_path, width):
    manifest = turning_study(tmp_path)
    manifest.write_text(manifest.read_text().replace(",fast", ",<b>fast"))
    study = ad.batch(
        "pendulum",
        [],
        tmp_path / "out",
        manifest=manifest,
        group_by="condition",
        branches=0,
        executor=1,
    )
    page = show(study.path / "study.html", width)
    assert drawn(page, "speed").locator(".legend button").all_inner_texts() == [
        "slow (n = 3)",
        "<b>fast (n = 3)",
    ]
    trials = page.text_content("#panel-trials")
    assert re.search("lost.*left out.*It failed", trials) and re.search(
        "stray.*left out.*is empty", trials
    )
    assert str(tmp_path) not in (study.path / "study.html").read_text()
    page.select_option("#speed-unit", "km/h")
    found = pd.read_csv(study.path / "differences.csv").query("kind == 'headline'")
    sentences = page.locator("#answer-difference-1 .answer").all_inner_texts()
    assert len(sentences) == len(found) == 3
    for sentence, row in zip(sentences, found.itertuples(), strict=True):
        expected = np.array([abs(row.mean), row.low, row.high]) * (3.6 if row.unit == "m/s" else 1)
        mean, level, low, high = numbers_in(sentence)
        assert_allclose([mean, low, high], expected, rtol=0.005)
        assert ("no clear difference" in sentence, level) == (row.p > 0.05, 95)
        assert f"{'higher' if row.mean > 0 else 'lower'} in <b>fast" in sentence
    page.click("#panel-trials summary")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.click("#panel-trials >> text=s2_slow_0")
    assert "s2_slow_0.csv" in page.inner_text("h1")
    page.click("text=Back to the study")
    assert page.inner_text("h1") == "out, by condition"
