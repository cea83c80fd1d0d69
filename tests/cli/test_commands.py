import inspect
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import affinedrift_pin as ad

ROOT = Path(__file__).resolve().parents[2]


def python(*arguments, folder):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True, check=True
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
        "error: motion.csv: this is a motion, not a model. The model comes first: a URDF or a plant file.\n",
    )


def test_the_demo_runs_from_the_wheel_alone(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT, folder=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    where = python(
        "-c", "import affinedrift_pin as ad; print(ad.load('golfer')._inner.description.files[0])", folder=tmp_path
    )
    assert Path(where.stdout.strip()).is_relative_to(tmp_path)
    assert "simulated" in python("-m", "affinedrift_pin", "demo", "--no-open", "--out", "out", folder=tmp_path).stdout
    assert 40 < ad.open_results(tmp_path / "out").summary["swing"]["clubhead_speed"] < 50
    assert list(tmp_path.glob("affinedrift_pin/golf/marker_sets/gears.toml"))


def test_the_readmes_python(capsys):
    scope = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1], scope)
    assert scope["branch"].time[0] == 0.2


def test_links_between_the_docs():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings], (
                page.name,
                anchor,
            )


def public_calls():
    return [name for name in ad.__all__ if inspect.isfunction(getattr(ad, name))]


@pytest.mark.parametrize("name", public_calls())
def test_a_docstring_explains_every_argument_and_the_result(name):
    call = getattr(ad, name)
    arguments, _, result = inspect.getdoc(call).partition("\nArgs:\n")[2].partition("\nReturns:\n")
    explained = [
        word.strip(" *") for names in re.findall(r"^    ([\w*, ]+): ", arguments, re.M) for word in names.split(",")
    ]
    assert sorted(explained) == sorted(inspect.signature(call).parameters)
    assert result.strip()


def test_the_manuals_table_of_calls_is_the_packages():
    """Each public call has a row, and each argument that a row shows exists, in that order."""
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/python.md").read_text(), re.M)
    shown = [call for cell in cells for call in re.findall(r"`(\w+)(?:\((.*?)\))?`", cell)]
    assert {name for name, _ in shown} == set(public_calls())
    for name, arguments in shown:
        remaining = iter(inspect.signature(getattr(ad, name)).parameters)
        assert all(argument in remaining for argument in re.findall(r"\w+", arguments)), name
