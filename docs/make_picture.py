"""Make the pictures of the three main pages. It needs Chromium, and the data in ../shared."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent
REFERENCE = DOCS.parents[1] / "shared/reference"
PENDULUM = REFERENCE / "double_pendulum"
COLUMNS = """format = 2
[columns]
Joint1 = "pos_meas1"
Joint2 = "pos_meas2"
Joint1_torque = "tau_meas1"
Joint2_torque = "tau_meas2"
"""
RUNS = [PENDULUM / f"trajectory_{number}.csv" for number in ("00", "01", "04", "11")]
READING = ["--columns", "map.toml", "--lowpass", "10"]
# For each picture, the commands that lead to its page. The robot's model is first fitted.
COMMANDS = {
    "swing": [["demo", "--out", "swing"]],
    "walk": [
        [
            "analyze",
            REFERENCE / "gait/subject01_simbody.osim",
            REFERENCE / "gait/subject01_walk1_ik.mot",
            *("--loads", REFERENCE / "gait/subject01_walk1_grf.xml", "--lowpass", "6"),
            *("--out", "walk"),
        ]
    ],
    "robot": [
        ["identify", PENDULUM / "double_pendulum.urdf", *RUNS[:3], *READING, "--out", "fit"],
        ["analyze", "fit/identified.toml", RUNS[3], *READING, "--end", "4", "--out", "robot"],
    ],
}

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    Path(folder, "map.toml").write_text(COLUMNS)
    flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    page = browser.new_page(viewport={"width": 1280, "height": 680})
    for name, commands in COMMANDS.items():
        for command in commands:
            arguments = [sys.executable, "-m", "affinedrift_pin", *command, "--no-open"]
            subprocess.run(arguments, check=True, cwd=folder)
        page.goto(Path(folder, name, "report.html").as_uri())
        page.wait_for_timeout(500)
        page.screenshot(path=DOCS / f"images/{name}.png")
