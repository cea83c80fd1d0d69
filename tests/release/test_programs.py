"""The programs in the manual of release 0.3.0 run unchanged.

`programs/` holds that release's examples, the Python blocks of its README and docs, and its
tutorials' commands. Never edit them. A change that breaks one needs an upgrade step in the
changelog.

Other tests run today's examples, README and tutorials. Where one of those is still the same
program, the released one is not run a second time.
"""

import ast
import re
import runpy
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import affinedrift_pin as ad
from affinedrift_pin.human_body.marker_set import read_marker_set
from tests.captures import marker_tracks, unseen_swing, write_c3d

ROOT = Path(__file__).parents[2]
RELEASED = Path(__file__).with_name("programs")
EXAMPLES = sorted(path.name for path in RELEASED.glob("examples/*.py"))
#: The pages that are whole programs. tests/test_manual.py runs today's.
WHOLE_PAGES = ["README.md", *(f"docs/tutorials/{name}.md" for name in ("robot", "walk", "golf"))]
#: The pages whose blocks take a plant, a motion and a results folder for granted.
REFERENCE_PAGES = [f"docs/{name}.md" for name in ("plant-file", "python", "results", "validation")]
WHAT_IF = "docs/what-if.md"

pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", print)


def blocks(page):
    """Return the language and the text of each block of code on a page."""
    return re.findall(r"```(python|sh)\n(.*?)```", page.read_text(), re.S)


def syntax(source):
    """Return what a program says, without its layout, comments and opening docstring."""
    module = ast.parse(source)
    statements = module.body[1:] if ast.get_docstring(module) else module.body
    return [ast.dump(statement) for statement in statements]


def steps_that_are_run(page):
    """Return the blocks that the manual's test runs. Of the README, that is its first in Python."""
    steps = [
        syntax(text) if language == "python" else text.split()
        for language, text in blocks(page)
        if language == "python" or page.name != "README.md"
    ]
    return steps[:1] if page.name == "README.md" else steps


def run_page(name, command, **scope):
    for language, text in blocks(RELEASED / name):
        if language == "python":
            exec(compile(text, name, "exec"), scope)
            continue
        for _, *arguments in map(shlex.split, text.splitlines()):
            status, *streams = command(*arguments)
            assert status == 0, streams
    return scope


def test_every_stored_page_has_a_test():
    pages = {path.relative_to(RELEASED).as_posix() for path in RELEASED.rglob("*.md")}
    assert pages == {*WHOLE_PAGES, *REFERENCE_PAGES, WHAT_IF}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example(name):
    released = RELEASED / "examples" / name
    todays = ROOT / "examples" / name
    if not todays.exists() or syntax(todays.read_text()) != syntax(released.read_text()):
        runpy.run_path(str(released), run_name="__main__")


@pytest.mark.parametrize("name", WHOLE_PAGES)
def test_the_readme_or_a_tutorial(name, command):
    todays = ROOT / name
    if not todays.exists() or steps_that_are_run(todays) != steps_that_are_run(RELEASED / name):
        run_page(name, command)


@pytest.mark.parametrize("name", REFERENCE_PAGES)
def test_a_reference_page(name, command):
    plant = ad.load("arm_2r")
    motion = ad.simulate(plant, [0.3, 0.8], [0.5, -0.4], np.linspace(0, 0.1, 11), [18, 3])
    if name == "docs/results.md":
        skip = ("branches", "sensitivity", "origins", "authority", "energy", "power")
        ad.analyze(plant, motion, "out", skip=skip)
    state = {"q": motion.q[0], "v": motion.v[0], "u": motion.u[0]}
    run_page(name, command, ad=ad, np=np, plant=plant, motion=motion, **state)


def test_the_what_if_page(command, monkeypatch):
    plant, swing = unseen_swing("driver", seed=0)
    # The page branches at 1.15 to 1.25 s, so the golfer first stands still for 0.24 s.
    postures = np.concatenate([np.repeat(swing.q[:1], 96, axis=0), swing.q])
    labels, points = marker_tracks(plant, postures, read_marker_set("gears").upper(), seed=0)
    write_c3d(Path("driver.c3d"), labels, points, 400)

    uncertainty = ad.uncertainty

    def small_ensemble(*arguments, members, **keywords):
        return uncertainty(*arguments, members=2, executor=1, **keywords)

    monkeypatch.setattr(ad, "uncertainty", small_ensemble)  # the page's 200 would take minutes
    monkeypatch.setattr(ad, "sweep", partial(ad.sweep, executor=1))
    scope = run_page(WHAT_IF, command, ad=ad)
    assert scope["table"]["start"].tolist() == pytest.approx([1.15, 1.2, 1.25])
