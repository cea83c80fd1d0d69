"""The manual against the package: its links, its tutorials and its reference."""

import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import affinedrift_pin as ad
from affinedrift_pin.description.readers import osim_forces, osim_joints

ROOT = Path(__file__).parents[1]


def test_the_readmes_python(capsys):
    scope = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1], scope)
    assert scope["parts"].drift.shape == (2,)


def test_links_between_the_docs():
    for page in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *(ROOT / "docs").rglob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings
            ], (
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
        word.strip(" *")
        for names in re.findall(r"^    ([\w*, ]+): ", arguments, re.M)
        for word in names.split(",")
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


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
@pytest.mark.parametrize("name", ["robot", "walk", "golf", "capture"])
def test_a_tutorial_runs_and_prints_what_it_shows(
    name, tmp_path, monkeypatch, command, capsys, request
):
    if name == "walk":
        for path in request.getfixturevalue("gait").glob("subject01_*"):
            shutil.copy(path, tmp_path)
    if name == "capture":
        shared = request.getfixturevalue("shared")
        (tmp_path / "trial.c3d").symlink_to(shared / "reference/people/walk.c3d")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", print)
    scope, printed = {}, ""
    for language, block in re.findall(
        r"```(\w*)\n(.*?)```", (ROOT / f"docs/tutorials/{name}.md").read_text(), re.S
    ):
        if language == "python":
            exec(block, scope)
            printed = capsys.readouterr().out
        elif language == "sh":
            for program, *arguments in map(shlex.split, block.splitlines()):
                status, *streams = command(*arguments)
                assert (program, status) == ("affinedrift", 0), streams
                printed = "".join(streams)
        else:
            assert block.strip() in " ".join(printed.split())
    assert list(tmp_path.glob("*/report.html"))


def test_the_site_has_every_public_name_and_command(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path], cwd=ROOT, check=True
    )
    calls, classes, commands = (
        (tmp_path / f"{page}.html").read_text() for page in ("calls", "classes", "commands")
    )
    assert [name for name in public_calls() if f'.{name}"' not in calls] == []
    assert all(
        x in classes
        for x in ("Decomposition.speed_rate", "Impact.energy_lost", "Event.kind", "FileError")
    )
    # The reference says what is public, so it must leave the internal members out.
    assert ("Motion.plant" in classes, "Decomposition.ztcf" in classes) == (True, True)
    assert not re.search(r"Plant\.terms|Motion\.provenance|Decomposition\.values|HeldRows", classes)
    assert "--group-by" in commands


def test_the_citation_has_todays_version():
    assert f"\nversion: {ad.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_table_of_formats_names_all_that_the_readers_read_and_refuse():
    rows = (ROOT / "docs/formats.md").read_text().splitlines()
    cells = {row.split("|")[1].strip(" [")[:4]: row.split("|")[2:5] for row in rows if "|" in row}

    def quoted(cell):
        return set(re.findall(r"`(\w+)`", cell))

    def kinds_in(pattern):
        sources = (ROOT / "affinedrift_pin/description/readers").glob(pattern)
        text = "".join(path.read_text() for path in sources)
        return set(re.findall(r'(?:cannot_read|Unread)\(\s*"(\w+)"', text))

    assert quoted(cells["MJCF"][2]) == kinds_in("mjcf*.py")
    assert quoted(cells["URDF"][2]) == kinds_in("urdf*.py")
    read = {*osim_forces._READERS, *osim_joints._SIMPLE_JOINTS, "CustomJoint"}
    assert quoted(cells["Open"][0]) == read
