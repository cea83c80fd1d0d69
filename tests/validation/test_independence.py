"""The independent models share no mechanics with the plant that they check."""

import ast
import json
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import numpy as np

from affinedrift_pin.validation import independent
from tests.validation.plants import every_load

PACKAGE = independent.__name__
FOLDER = Path(independent.__file__).parent
#: By module.
FILES = {
    ".".join([PACKAGE, *file.relative_to(FOLDER).with_suffix("").parts]): file
    for file in FOLDER.rglob("*.py")
}
HARMLESS = {
    "affinedrift_pin",
    "affinedrift_pin.core",
    "affinedrift_pin.core.errors",
    "affinedrift_pin.validation",
}
LIBRARIES = {"numpy", "scipy", *sys.stdlib_module_names} - {"importlib"}

ALONE = f"""
import importlib, json, sys
import numpy as np
for name in {sorted(name.removesuffix(".__init__") for name in FILES)}:
    importlib.import_module(name)
from {PACKAGE}.formulations import lagrangian, newton_euler, screw
from {PACKAGE}.mechanism import JOINTS, Mechanism, State
urdf, declaration, state = json.load(sys.stdin)
model = Mechanism(urdf, declaration)
state = State(*map(np.array, state))
solved = [newton_euler.solve(model, state)]
solved += [module.solve(model, module.terms(model, state)) for module in (lagrangian, screw)]
print(json.dumps([list(sys.modules), [outputs[JOINTS].tolist() for outputs in solved]]))
"""


def imports_of(module, file):
    """Yield the full name of each module that this one imports."""
    package = module.rpartition(".")[0]
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield resolve_name("." * node.level + (node.module or ""), package)


def test_their_source_imports_nothing_else():
    imported = set()
    for module, file in FILES.items():
        imported.update(imports_of(module, file))
    foreign = {
        name
        for name in imported
        if not name.startswith(PACKAGE) and name.split(".")[0] not in LIBRARIES
    }
    assert foreign == {"affinedrift_pin.core.errors"}


def test_they_solve_a_plant_without_loading_pinocchio(tmp_path):
    rng = np.random.default_rng(0)
    plant = every_load(tmp_path, rng)
    q = plant.tree.coordinates.random(rng, 1, 0.3)[0].tolist()
    state = [q, [0.5] * len(plant.coordinates), [1.0] * len(plant.inputs), [], [0.5]]
    given = json.dumps([plant.description.files[0].read_text(), plant.spec.model_dump(), state])
    done = subprocess.run(
        [sys.executable, "-c", ALONE], input=given, capture_output=True, text=True, check=True
    )
    modules, (by_forces, by_energies, by_screws) = json.loads(done.stdout)
    assert not {"pinocchio", "eigenpy"} & set(modules)
    ours = {name for name in modules if name.startswith("affinedrift_pin")}
    assert {name for name in ours if PACKAGE not in name} <= HARMLESS
    assert np.abs(by_forces).max() > 1
    np.testing.assert_allclose(by_energies, by_forces, rtol=1e-8, atol=1e-8)
    np.testing.assert_allclose(by_screws, by_forces, rtol=1e-8, atol=1e-8)
