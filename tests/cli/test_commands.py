import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import affinedrift_pin as ad
from affinedrift_pin.study.options import every_option

ROOT = Path(__file__).resolve().parents[2]


def python(*arguments, folder):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
    )


@pytest.mark.parametrize("arguments", ["--help", "analyze --help", "analyze --help-all"])
def test_help_loads_nothing_heavy(tmp_path, arguments):
    run = python("-X", "importtime", "-m", "affinedrift_pin", *arguments.split(), folder=tmp_path)
    assert "analyze" in run.stdout
    assert not re.search(r"\b(numpy|scipy|pinocchio|pandas|meshcat|pydantic)\b", run.stderr)


@pytest.fixture
def help_text(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def printed(*arguments):
        with pytest.raises(SystemExit, match="0"):
            command(*arguments)
        return capsys.readouterr().out

    return printed


def test_every_commands_help_is_short(help_text):
    names = re.findall(r"^    (\w+) ", help_text("--help"), re.M)
    assert "batch" in names
    assert [name for name in names if help_text(name, "--help").count("\n") >= 70] == []


@pytest.mark.parametrize("name", ["analyze", "batch"])
def test_help_all_lists_every_flag(help_text, name):
    def flags(text):
        return set(re.findall(r"^  (--[a-z-]+)", text, re.M))

    common = flags(help_text(name, "--help"))
    every = flags(help_text(name, "--help-all"))
    assert {"--help-all", "--out", "--lowpass"} <= common < every
    assert {"--scheduler", *(option.flag for option in every_option().values())} <= every


def test_check_gives_each_spring_and_joins_like_warnings(command, tmp_path):
    urdf = (ROOT / "robots/urdf/arm_2r.urdf").read_text()
    urdf = urdf.replace('"shoulder"', '"j1"').replace('"elbow"', '"j2"')
    springs = [
        f'<gazebo reference="{joint}"><springStiffness>5</springStiffness></gazebo>'
        for joint in ("j1", "j2")
    ]
    urdf = urdf.replace("</robot>", "".join(springs) + "</robot>")
    (tmp_path / "arm.urdf").write_text(urdf.replace("<axis ", '<axis colour="red" '))
    printed = command("check", tmp_path / "arm.urdf")[1]
    assert printed.count("spring 5") == 2
    assert printed.count("the attribute colour") == 1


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
    program = "import affinedrift_pin as ad; print(ad.load('golfer').description.files[0])"
    where = python("-c", program, folder=tmp_path)
    assert Path(where.stdout.strip()).is_relative_to(tmp_path)
    demo = python("-m", "affinedrift_pin", "demo", "--no-open", "--out", "out", folder=tmp_path)
    assert "simulated" in demo.stdout
    assert 40 < ad.open_results(tmp_path / "out").summary["swing"]["clubhead_speed"] < 50
    assert list(tmp_path.glob("affinedrift_pin/human_body/marker_sets/gears.toml"))
