"""What must not grow with the number of joints."""

import json
import pickle

import numpy as np
import psutil

import affinedrift_pin as ad
from tests.mechanisms import random_tree


def test_plants_that_workers_send_back_take_little_memory(tmp_path):
    process = psutil.Process()
    plant = ad.load(random_tree(tmp_path, np.random.default_rng(0), 120))
    sent = pickle.dumps(plant)
    before = process.memory_info().rss
    copies = [pickle.loads(sent) for _ in range(10)]
    # Pinocchio's scratch data takes 55 MB for each.
    assert process.memory_info().rss - before < 200e6
    rest = np.zeros(120)
    np.testing.assert_array_equal(
        ad.affine_map(copies[-1], rest, rest).f, ad.affine_map(plant, rest, rest).f
    )


def test_every_motor_is_cut_and_the_page_plays_those_that_stray_the_most(tmp_path):
    rng = np.random.default_rng(0)
    plant = ad.load(random_tree(tmp_path, rng, 14, ("continuous",), chain=True, passive=False))
    time = np.arange(0, 0.4, 0.01)
    angles = 0.3 * np.sin(np.outer(time, rng.uniform(1, 3, 14)))
    log = ad.make_motion(plant, time, angles).to_dataframe()
    columns = ["time", *plant.coordinates, *(f"{name}_torque" for name in plant.inputs)]
    log[columns].to_csv(tmp_path / "log.csv", index=False)
    skip = ["sensitivity", "origins", "authority", "energy"]
    results = ad.analyze(
        plant, tmp_path / "log.csv", tmp_path / "out", branches=1, skip=skip, executor=1
    )
    table = results["cut_outs"].sort_values("distance")
    assert set(table.motor) == set(plant.inputs)
    view = json.loads((tmp_path / "out/view.json").read_text())
    played = {kind["label"] for kind in view["ghosts"] if kind["label"].endswith("cut out")}
    assert played == {f"{motor} cut out" for motor in table.motor[-12:]}
