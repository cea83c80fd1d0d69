"""The result, the refusals and the command."""

import dataclasses
import json
import sys

import numpy as np
import pytest
import sympy

import affinedrift_pin as ad
from affinedrift_pin.cli.main import main
from affinedrift_pin.plant.plant import Plant
from affinedrift_pin.validation.comparison import validate
from affinedrift_pin.validation.independent.formulations.mujoco_terms import MujocoTree
from tests.mechanisms import bead, random_tree


@pytest.fixture(scope="module")
def arm():
    return ad.load("arm_2r")


def test_the_result(arm):
    result = validate(arm, states=3, seed=5)
    record = json.loads(result.to_json())
    assert (record["format"], record["passed"], record["states"], record["seed"]) == (1, True, 3, 5)
    assert record["checks"] == result.to_dataframe().to_dict("records")
    lines = str(result).splitlines()
    assert lines[2].split() == ["source", "Newton-Euler", "Lagrangian", "screw", "MuJoCo"]
    assert lines[-1].startswith("AGREE")
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.tolerance = 1.0


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_a_source_that_only_one_formulation_has_is_printed(gait):
    plant = ad.load(gait / "subject01_simbody.osim")
    motion = ad.read_motion(
        gait / "subject01_walk1_ik.mot",
        plant,
        lowpass=6,
        loads=gait / "subject01_walk1_grf.xml",
        contact="point",
    )
    lines = str(validate(plant, motion, states=1)).splitlines()
    row = next(line for line in lines if line.startswith("support"))
    _, newton_euler, lagrangian, screw, *_ = row.split()
    assert newton_euler == lagrangian == "-"
    assert float(screw) < 1e-9


def test_the_seed_fixes_the_states(arm):
    first, again, other = (
        validate(arm, states=2, seed=seed).to_dataframe().value for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_the_printed_equations_are_the_plants(tmp_path):
    rng = np.random.default_rng(4)
    path = random_tree(tmp_path, rng, 3, ("revolute", "prismatic"), chain=True, passive=False)
    plant = ad.load(path, armature={"j1": 0.3})
    q, v = rng.normal(size=(2, 3))
    point = dict(zip(["q1", "q2", "q3", "v1", "v2", "v3"], [*q, *v], strict=True))
    lines = [line.split(" = ") for line in validate(plant, states=1).equations().splitlines()[2:]]
    printed = [float(sympy.sympify(text, locals=point)) for _, text in lines]
    needed = ad.inverse_dynamics(plant, q, v, np.zeros(3))
    expected = [
        *ad.affine_map(plant, q, v).M[np.triu_indices(3)],
        *needed.velocity,
        *needed.gravity,
    ]
    np.testing.assert_allclose(printed, expected, atol=1e-7)


def test_equations_are_refused_for_a_large_model(tmp_path):
    result = validate(ad.load(random_tree(tmp_path, np.random.default_rng(0), 4)), states=1)
    with pytest.raises(ad.AffineDriftError, match="at most 3 moving joints"):
        result.equations()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": 0}, "states must be"),
        ({"states": 2.5}, "states must be"),
        ({"seed": -1}, "seed must be"),
        ({"motion": "swing.csv"}, "Expected a motion"),
    ],
)
def test_bad_arguments(arm, options, message):
    with pytest.raises(ad.AffineDriftError, match=message):
        validate(arm, **options)


def test_a_motion_of_another_plant(arm):
    with pytest.raises(ad.AffineDriftError, match="Read the motion with this plant"):
        validate(arm, ad.simulate(ad.load("pendulum"), [1.0], [0.0], [0, 0.1]))


def test_samples_off_the_constraint_are_put_on_it(tmp_path):
    plant = bead(tmp_path)
    motion = ad.simulate(plant, [1, 0], [0, 3], np.linspace(0, 0.2, 3))
    result = validate(plant, dataclasses.replace(motion, q=motion.q * 1.001))
    assert (result.passed, result.states) == (True, 3)
    assert "put on the constraints" in result.notes[0]


def test_a_urdf_that_changed_after_loading(tmp_path):
    path = random_tree(tmp_path, np.random.default_rng(0), 2)
    plant = ad.load(path)
    path.write_text(path.read_text().replace('"j1"', '"renamed"'))
    result = validate(plant)
    assert not result.passed
    assert "'j1' where the URDF now gives 'renamed'" in str(result)
    path.write_text("<robot>")
    with pytest.raises(ad.AffineDriftError, match="load the plant again"):
        validate(plant)


@pytest.mark.parametrize("package", ["urchin", "sympy"])
def test_a_missing_package_gives_the_install_command(arm, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ad.AffineDriftError, match=r"pip install \"\.\[validate\]\""):
        validate(arm)


def test_mujoco_is_optional(arm, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    result = validate(arm, states=1)
    assert result.passed
    assert "MuJoCo" not in str(result)


def test_mujoco_is_heard_but_does_not_vote(arm, monkeypatch):
    right = MujocoTree.rigid_terms
    monkeypatch.setattr(
        MujocoTree, "rigid_terms", lambda *arguments: [1.1 * x for x in right(*arguments)]
    )
    result = validate(arm, states=1)
    assert result.passed
    assert "MuJoCo disagrees" in result.notes[0]


class TestCommand:
    @pytest.fixture(autouse=True)
    def _in_an_empty_folder(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)

    def test_it_prints_the_table_and_replaces_its_own_file(self, tmp_path, capsys):
        for seed in (1, 2):
            flags = ["--states", "2", "--seed", str(seed), "--equations"]
            assert main(["validate", "pendulum", *flags]) == 0
            assert json.loads((tmp_path / "validation.json").read_text())["seed"] == seed
        printed = capsys.readouterr().out
        assert "g[1] = 9.81*sin(q1)" in printed
        assert "AGREE" in printed
        assert [path.name for path in tmp_path.iterdir()] == ["validation.json"]

    def test_it_reads_a_motion(self, arm, tmp_path):
        motion = ad.simulate(arm, [0.1, 0.2], [0, 0], np.linspace(0, 0.3, 31), [1, 1])
        motion.to_dataframe().to_csv("motion.csv", index=False)
        flags = ["--states", "3", "--out", "new/result.json"]
        assert main(["validate", "arm_2r", "motion.csv", *flags]) == 0
        record = json.loads((tmp_path / "new/result.json").read_text())
        assert (record["seed"], record["states"]) == (None, 3)

    def test_it_exits_1_on_disagreement(self, tmp_path, monkeypatch, capsys):
        right = Plant.terms

        def doubled(*arguments):
            terms = right(*arguments)
            return dataclasses.replace(terms, unit_loads=2 * terms.unit_loads)

        monkeypatch.setattr(Plant, "terms", doubled)
        assert main(["validate", "pendulum", "--states", "1"]) == 1
        assert "source 'pivot', joint 'pivot'" in capsys.readouterr().out
        assert json.loads((tmp_path / "validation.json").read_text())["passed"] is False

    @pytest.mark.parametrize("content", [b'{"format": 1}', b"[]", b"\xff notes", b""])
    def test_it_leaves_other_files_alone(self, tmp_path, capsys, content):
        (tmp_path / "validation.json").write_bytes(content)
        assert main(["validate", "pendulum"]) == 2
        assert "--out" in capsys.readouterr().err
        assert (tmp_path / "validation.json").read_bytes() == content

    def test_a_folder_that_cannot_be_made(self, tmp_path, capsys):
        (tmp_path / "file").touch()
        assert main(["validate", "pendulum", "--states", "1", "--out", "file/result.json"]) == 2
        assert "cannot be written" in capsys.readouterr().err
