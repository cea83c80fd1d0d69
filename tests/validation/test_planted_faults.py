"""Each fault is planted in the package's own mechanics, and `validate` must find and name it."""

from dataclasses import replace

import numpy as np
import pytest

import affinedrift_pin as ad
from affinedrift_pin.affine.decomposition import Decomposition
from affinedrift_pin.affine.split import Split
from affinedrift_pin.description.readers import urdf
from affinedrift_pin.plant.constraints.constraint_set import ConstraintSet
from affinedrift_pin.plant.plant import Plant
from affinedrift_pin.plant.tree import Tree
from affinedrift_pin.validation.comparison import validate
from tests.mechanisms import four_bar, random_loop, random_tree

FORMULATIONS = {"Newton-Euler", "Lagrangian", "screw"}


@pytest.fixture
def plant_fault(monkeypatch):
    """Pass a function's result through `spoil(result, *arguments)`."""

    def plant(owner, name, spoil):
        right = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **keys: spoil(right(*args, **keys), *args))

    return plant


def failures(plant, states=2):
    """Return the rows of the checks that fail and decide the result."""
    result = validate(plant, states=states)
    assert not result.passed
    table = result.to_dataframe()
    return table[~table.agrees & (table.against != "MuJoCo")]


def blamed(table, output):
    """The sources that all three formulations find wrong in this output."""
    rows = table[(table.output == output) & (table.source != "total")]
    assert set(rows.against) == FORMULATIONS
    return set(rows.source)


def scaled_load(source, factor):
    """Return a fault for `Plant.terms` that multiplies one source's load."""

    def spoil(terms, plant, *_):
        terms.drift_loads[:, plant.sources.index(source)] *= factor
        return terms

    return spoil


def test_damping_dropped(plant_fault):
    plant_fault(Plant, "terms", scaled_load("damping", 0.0))
    plant = ad.load("golfer_planar")
    assert blamed(failures(plant), "joints") == {"damping"}
    verdict = str(validate(plant, states=1)).split("DISAGREE")[1].splitlines()[1]
    assert "source 'damping'" in verdict
    assert any(f"joint '{name}'" in verdict for name in plant.coordinates)


def test_a_source_that_the_plant_does_not_know_it_has(plant_fault):
    plant_fault(urdf, "_read_joint", lambda joint, *_: replace(joint, damping=0.0))
    plant = ad.load("golfer_planar")
    assert "damping" not in plant.sources
    assert blamed(failures(plant), "joints") == {"damping"}


def test_a_small_error_in_a_tiny_source(plant_fault):
    plant = ad.load("arm_2r", spring=[{"joint": "elbow", "damping": 1e-14}])
    assert validate(plant, states=2).passed
    plant_fault(Plant, "terms", scaled_load("damping", 1 + 1e-8))
    assert blamed(failures(plant), "joints") == {"damping"}


def test_a_small_error_in_the_golfer(plant_fault):
    plant_fault(Plant, "terms", scaled_load("gravity", 1 + 1e-8))
    assert blamed(failures(ad.load("golfer")), "joints") == {"gravity"}


def test_friction_smoothed_over_the_wrong_speed(tmp_path, plant_fault):
    plant = ad.load(random_tree(tmp_path, np.random.default_rng(0), 4))
    smoother = plant.changed(friction_velocity=1.1e-3)
    plant_fault(
        Plant, "terms", lambda terms, own, *state: smoother.terms(*state) if own is plant else terms
    )
    assert blamed(failures(plant, states=4), "joints") == {"friction"}


def test_gamma_with_the_wrong_sign(tmp_path, plant_fault):
    plant_fault(ConstraintSet, "rows", lambda rows, *_: replace(rows, gamma=-rows.gamma))
    table = failures(four_bar(tmp_path, (0.3, 0.2, 0.1)))
    assert blamed(table, "joints") == {"velocity"}
    assert "constraint acceleration" in set(table.output)


def test_j_dot_v_left_out(plant_fault):
    plant_fault(Tree, "frame_motion", lambda motion, *_: replace(motion, bias=0 * motion.bias))
    table = failures(ad.load("arm_2r"))
    assert blamed(table, "frame") == {"velocity"}
    assert "joints" not in set(table.output)


def test_an_inertia_left_unrotated(tmp_path, plant_fault):
    def unrotated(link, node, *_):
        inertial = node.optional("inertial")
        axes = np.eye(3) if inertial is None else urdf._origin(inertial)[:3, :3]
        return replace(link, inertia=axes.T @ link.inertia @ axes)

    plant_fault(urdf, "_read_link", unrotated)
    table = failures(ad.load(random_tree(tmp_path, np.random.default_rng(0), 4, ("revolute",))))
    assert {"gravity", "velocity", "j0"} <= blamed(table, "joints")
    assert "energy balance" in set(table.output)


def test_two_channels_swapped(plant_fault):
    plant_fault(
        Plant,
        "terms",
        lambda terms, *_: replace(terms, unit_loads=terms.unit_loads[:, [0, 1, 4, 3, 2, 5]]),
    )
    assert blamed(failures(ad.load("arm_muscles")), "joints") == {"brachialis", "biceps"}


def test_a_reaction_on_the_wrong_body(tmp_path, plant_fault):
    plant_fault(Decomposition, "reaction", lambda split, *_: replace(split, values=-split.values))
    table = failures(random_loop(tmp_path, np.random.default_rng(0))[0])
    assert set(table.output) == {"reaction"}
    assert "gravity" in blamed(table, "reaction")


@pytest.mark.parametrize(
    ("total", "identity"), [("drift", "superposition"), ("ztcf", "counterfactual")]
)
def test_gravity_counted_twice(monkeypatch, total, identity):
    right = getattr(Split, total).func
    monkeypatch.setattr(Split, total, property(lambda split: right(split) + split["gravity"]))
    assert identity in set(failures(ad.load("arm_2r")).output)


def test_power_that_is_slightly_off(plant_fault):
    plant_fault(
        Decomposition, "power", lambda split, *_: replace(split, values=split.values * (1 + 1e-7))
    )
    assert set(failures(ad.load("arm_2r")).output) == {"energy balance"}


def test_a_loop_closed_in_the_wrong_place(tmp_path, plant_fault):
    plant_fault(
        ConstraintSet, "rows", lambda rows, *_: replace(rows, residual=rows.residual + 1e-6)
    )
    table = failures(random_loop(tmp_path, np.random.default_rng(0), "distance")[0])
    assert list(table[table.output == "constraint residual"].source) == ["position"]


def test_a_result_that_is_not_a_number(plant_fault):
    plant_fault(Decomposition, "at", lambda split, *_: replace(split, values=split.values * np.nan))
    result = validate(ad.load("pendulum"), states=2)
    assert not result.passed
    assert '"worst_error": null' in result.to_json()
    assert "NaN" not in result.to_json()
