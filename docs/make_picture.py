"""Make the README's picture from the demo. It needs Chromium on PATH."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    subprocess.run(
        [sys.executable, "-m", "affinedrift_pin", "demo", "--no-open", "--out", folder], check=True
    )
    flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    page = browser.new_page(viewport={"width": 1280, "height": 850})
    page.goto(Path(folder, "report.html").as_uri())
    page.wait_for_selector("#panel-energy .legend button")
    page.evaluate("report.scrub(1.01)")
    page.locator("main").evaluate("node => scrollTo(0, node.offsetTop - 8)")
    page.wait_for_timeout(500)
    height = page.locator("#stage").bounding_box()["height"] + 16
    page.screenshot(
        path=Path(__file__).parent / "images/demo.png",
        clip={"x": 0, "y": 0, "width": 1280, "height": height},
    )
