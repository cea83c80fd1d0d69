import re
import subprocess
import sys
import zipfile
from pathlib import Path

import affinedrift_pin as ad

ROOT = Path(__file__).resolve().parents[2]


def python(*arguments, folder):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
    )


def test_help_loads_nothing_heavy(tmp_path):
    run = python("-X", "importtime", "-m", "affinedrift_pin", "--help", folder=tmp_path)
    assert "analyze" in run.stdout
    assert not re.search(r"\b(numpy|scipy|pinocchio|pandas|meshcat|pydantic)\b", run.stderr)


def test_check(command, real_robots):
    status, printed, _ = command("check", "golfer")
    assert (status, "mobility 15" in printed, "Nothing looks wrong" in printed) == (0, True, True)
    printed = command("check", real_robots / "panda_description/urdf/panda.urdf")[1]
    assert ("mimicked by panda_finger_joint2" in printed, "collision" in printed) == (True, True)
    assert command("check", "motion.csv")[::2] == (
        2,
        "error: motion.csv: this is a motion, not a model. The model comes first: a URDF or a "
        "plant file.\n",
    )


def test_the_demo_runs_from_the_wheel_alone(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT, folder=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    where = python(
        "-c",
        "import affinedrift_pin as ad; print(ad.load('golfer')._inner.description.files[0])",
        folder=tmp_path,
    )
    assert Path(where.stdout.strip()).is_relative_to(tmp_path)
    assert (
        "simulated"
        in python(
            "-m", "affinedrift_pin", "demo", "--no-open", "--out", "out", folder=tmp_path
        ).stdout
    )
    assert 40 < ad.open_results(tmp_path / "out").summary["swing"]["clubhead_speed"] < 50
    assert list(tmp_path.glob("affinedrift_pin/golf/marker_sets/gears.toml"))
