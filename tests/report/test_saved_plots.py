"""Saved pictures, from the page and from `view --plots`."""

import numpy as np
import pytest
from matplotlib.image import imread

import affinedrift_pin as ad
from affinedrift_pin.report.page import as_shown
from affinedrift_pin.report.plots.figures import drawn as drawn_figure
from affinedrift_pin.report.view import read_view
from tests.report.pages import drawn, saved, svg_texts, zoom_in

# Whether each legend entry of an SVG file lies within its picture, and is not clipped away.
ENTRIES_SEEN = """(svg) => {
  document.body.innerHTML = svg;
  const inside = (a, b) =>
    a.left >= b.left && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const [picture, legend] = ["svg", ".legend .bg"].map((name) =>
    document.querySelector(name).getBoundingClientRect());
  return [...document.querySelectorAll(".legendtext")].map((text) =>
    [picture, legend].every((box) => inside(text.getBoundingClientRect(), box)));
}"""


def test_a_saved_plot_has_the_zoom_the_whole_legend_and_a_name_of_its_own(show, swing):
    page = show(swing.path / "report.html")
    panel = drawn(page, "acceleration")
    page.select_option("#detail", "channels")
    whole_name, _ = saved(page, panel.locator("text=SVG"))
    low, high = zoom_in(page, panel)
    zoomed_name, path = saved(page, panel.locator("text=SVG"))
    legend, texts = panel.locator(".legend button").all_inner_texts(), svg_texts(path)
    assert len(legend) == 25 and set(legend) <= set(texts)
    assert page.context.new_page().evaluate(ENTRIES_SEEN, path.read_text()) == [True] * 25
    times = [
        float(text)
        for text in texts[: texts.index("total")]
        if text.startswith("0.") and len(text) > 2
    ]
    assert len(times) > 2 and low <= min(times) and max(times) <= high
    assert any("Simulated motion · golfer" in text for text in texts)

    page.bring_to_front()
    panel.locator("select").select_option(index=1)
    other_name, picture = saved(page, panel.locator("text=PNG"))
    assert len({name.rsplit(".", 1)[0] for name in (whole_name, zoomed_name, other_name)}) == 3
    pixels = imread(picture, format="png")[..., :3]
    assert pixels.shape[1] > 2400 and pixels.std() > 0.05
    assert min(edge.min() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1])) > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("is_pair", [False, True])
def test_every_figure_holds_all_of_itself_and_is_given_to_the_downswing(swing, is_pair):
    view = as_shown(ad.compare(swing, swing)._view() if is_pair else read_view(swing.path))
    for panel in (panel for panel in view.panels if panel.plots):
        figure = drawn_figure(
            view, panel, panel.plots[-1] if panel.key == "inputs" else panel.plots[0]
        )
        figure.draw_without_rendering()
        box, (axes,) = figure.get_tightbbox(), figure.axes
        assert (box.min >= 0).all() and (box.max <= figure.get_size_inches()).all(), panel.key
        assert axes.get_window_extent().height / figure.dpi > 2.3
        assert len(figure.legends[0].get_texts()) >= len(
            [x for x in axes.lines if len(x.get_xdata()) > 2]
        )
        assert 0.26 / np.ptp(axes.get_xlim()) > 0.75
        assert ("again is the ghost" in axes.get_title()) == is_pair


def test_saved_speeds_can_be_in_mph(swing):
    view = as_shown(read_view(swing.path))
    panel = next(panel for panel in view.panels if panel.key == "speed")
    (axes,) = drawn_figure(view, panel, panel.plots[0], "mph").axes
    assert axes.get_ylabel() == "mph"
    assert axes.lines[0].get_ydata()[-1] == pytest.approx(
        swing.summary["swing"]["clubhead_speed"] / 0.44704, rel=1e-5
    )
