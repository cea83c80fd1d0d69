"""The keys of a plant file, its refusals, and saving one."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import affinedrift_pin as ad
from affinedrift_pin.description.reading import bundled_models
from tests.mechanisms import four_bar, random_loop

ARM = bundled_models()["arm_2r"]


def load_file(folder, body, head="format = 1"):
    path = folder / "plant.toml"
    path.write_text(f"{head}\nurdf = '{ARM}'\n{body}")
    return ad.load(path)


def test_every_kind_of_key(tmp_path):
    plant = load_file(
        tmp_path,
        """gravity = [0, 0, -1]
        locked = { elbow = 1.5707963267948966 }
        armature = { shoulder = 0.5 }
        bounds = { shoulder = [-1, 2] }
        groups = { all = ["shoulder", "load"] }
        spring = [{ joint = "shoulder", stiffness = 4, rest = 0.25, damping = 0.1 }]
        input = [{ name = "load", frame = "tip", force = [0, 0, 2], role = "disturbance" }]""",
    )
    inertia = 1 / 3 + (1 / 12 + 1.25) + 0.5
    parts = ad.decompose(plant, [0], [2], {"shoulder": 3, "load": 5})
    expected = {"gravity": -1.5, "elastic": 1, "damping": -0.2, "shoulder": 3, "load": 5, "all": 8}
    assert {name: parts[name][0] * inertia for name in expected} == pytest.approx(expected)
    assert parts.ztcf * inertia == pytest.approx([4.3])
    assert parts.zvcf * inertia == pytest.approx([4.5])
    assert plant.bounds.tolist() == [[-1, 2], [-np.inf, np.inf]]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("gravty = [0, 0, 1]", "Did you mean 'gravity'"),
        ("gravity = [0, 0]", "'gravity'"),
        ("gravity = [0, 0, nan]", "finite"),
        ("[groups]\npassive = ['elbow']", "above the first"),
        ("[spring]\njoint = 'elbow'", "two brackets"),
        ("gravity = 9,81", "line 3"),
        ("prescribed = ['elbw']", "Did you mean 'elbow'"),
        ("bounds = { elbow = [2, 1] }", "lower, upper"),
        ("groups = { arm = ['elbow', 'knee'] }", "no input named 'knee'"),
        ("input = [{ name = 'total', joint = 'elbow' }]", "'total' is already taken"),
        ("input = [{ name = 'f', frame = 'tip' }]", "force, couple and wrench"),
        ("loop = [{ name = 'l', frames = ['tipp', 'world'] }]", "loop 'l'.*Did you mean 'tip'"),
        ("loop = [{ name = 'l', frames = ['tip', 'forearm'] }]", "same rigid body"),
        (
            "loop = [{ name = 'l', frames = ['tip', 'world'], knd = 'point' }]",
            "entry 1, 'knd'.*'kind'",
        ),
    ],
)
def test_refusals(tmp_path, body, words):
    with pytest.raises(ad.AffineDriftError, match=f"plant.toml.*{words}"):
        load_file(tmp_path, body)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ad.AffineDriftError, match="Upgrade"):
        load_file(tmp_path, "", head="format = 5")


def test_a_loop_that_cannot_close(tmp_path):
    with pytest.raises(ad.AffineDriftError, match=r"'cut' cannot close.*gap of 0\.8"):
        four_bar(tmp_path, lengths=(0.4, 1.0, 0.8, 3.0))


def test_contradictory_constraints():
    rings = [
        {"name": f"ring{k}", "frames": ["tip", "world"], "kind": "distance", "length": k / 2}
        for k in (1, 2)
    ]
    with pytest.raises(ad.AffineDriftError, match="ring1, ring2 contradict"):
        ad.load("arm_2r", loop=rings)


def test_a_saved_plant_loads_back_and_overwrites_nothing(tmp_path):
    plant, q = random_loop(tmp_path, np.random.default_rng(1), "point", prescribed=["j1"])
    plant.save(tmp_path / "saved.toml")
    state = ad.project(plant, q, np.ones(9))
    expected = ad.decompose(plant, state.q, state.v, prescribed=0).total
    for copy in (ad.load(tmp_path / "saved.toml"), pickle.loads(pickle.dumps(plant))):
        total = ad.decompose(copy, state.q, state.v, prescribed=0).total
        np.testing.assert_allclose(total, expected, atol=1e-9)
    with pytest.raises(ad.AffineDriftError, match="exists"):
        plant.save(tmp_path / "saved.toml")


def test_threads_do_not_share_a_workspace():
    plant = ad.load("arm_2r")
    states = np.random.default_rng(0).normal(size=(4, 2, 4000, 2))

    def tip(state):
        return ad.decompose(plant, *state).at("tip").total

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(tip, states)), [tip(state) for state in states])


def test_changing_the_public_model_does_not_half_change_the_plant():
    plant = ad.load("pendulum")
    plant.model.inertias[1].mass = 5.0
    assert ad.decompose(plant, [0.5], [0], [1]).total == pytest.approx([1 - 9.81 * np.sin(0.5)])
