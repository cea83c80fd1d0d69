"""Handling a page in the browser."""

import re
from xml.etree import ElementTree


def picture(page):
    return page.evaluate("report.scene.viewer.capture_image()")


def slide(page, control, value):
    page.locator(control).evaluate(
        "(node, value) => { node.value = value; node.dispatchEvent(new Event('input')); }", value
    )


def drawn(page, key):
    """A panel, once its plot is there."""
    panel = page.locator(f"#panel-{key}")
    page.evaluate("openPanel", key)
    panel.locator(".legend button").first.wait_for()
    return panel


def x_range(panel):
    return panel.locator(".graph").evaluate("(graph) => graph._fullLayout.xaxis.range")


def zoom_in(page, panel):
    """To the middle fifth of the time axis."""
    area, before = panel.locator(".nsewdrag").bounding_box(), x_range(panel)
    page.mouse.move(area["x"] + 0.4 * area["width"], area["y"] + 60)
    page.mouse.down()
    page.mouse.move(area["x"] + 0.6 * area["width"], area["y"] + 60, steps=4)
    page.mouse.up()
    page.wait_for_function(
        "([graph, low]) => graph._fullLayout.xaxis.range[0] > low",
        arg=[panel.locator(".graph").element_handle(), before[0]],
    )
    return x_range(panel)


def saved(page, button):
    with page.expect_download(timeout=60_000) as download:
        button.click()
    return download.value.suggested_filename, download.value.path()


def svg_texts(path):
    return [
        "".join(node.itertext()).strip()
        for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    ]


def rows_of(table):
    """A table's cells, by the name of their row and then by heading."""
    script = "(node) => [...node.rows].map((row) => [...row.cells].map((x) => x.textContent))"
    headings, *rows = table.evaluate(script)
    return {name: dict(zip(headings[1:], cells, strict=True)) for name, *cells in rows}


def numbers_in(text):
    return [float(number) for number in re.findall(r"(?<![\w.])[-+]?\d+(?:\.\d+)?", text)]


def video_frames(path):
    """How many frames an MP4 file's index lists."""
    data = path.read_bytes()
    sizes = data.rindex(b"stsz")
    return int.from_bytes(data[sizes + 12 : sizes + 16])
