"""Everything that a program can rely on, gathered by running the package.

`stored/surface.json` is what this gave at the first release.
"""

import contextlib
import inspect
import io
import re
import warnings
from pathlib import Path

import numpy as np

import affinedrift_pin as ad
from affinedrift_pin.cli.main import main

STORED = Path(__file__).with_name("stored")
COMMANDS = ("demo", "check", "analyze", "validate", "batch", "view")


def parameters(function):
    """Each parameter's name, kind and default, in order."""
    found = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in found]


def flags(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([command, "--help"])
    return sorted(set(re.findall(r"^  (--[a-z-]+)", printed.getvalue(), re.M)))


def key_paths(tree, prefix=""):
    """The dotted path of every key of nested dicts."""
    for key, value in tree.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from key_paths(value, f"{prefix}{key}.")


def results_of_every_kind(folder, capture):
    plant, time = ad.load("arm_2r"), np.linspace(0, 0.2, 21)
    motion = ad.simulate(plant, [0.3, 0.8], [0.5, -0.4], time, [18, 3])
    state = (plant, motion.q, motion.v)
    parts, room, traced = (
        ad.decompose(*state, motion.u),
        ad.authority(*state, frame="tip"),
        ad.origins(plant, motion),
    )
    motion.to_dataframe().to_csv(folder / "motion.csv", index=False)
    options = {"joint": "elbow", "increment": (1, 0, 0), "members": 3, "branches": 2, "executor": 1}
    arm = ad.analyze("arm_2r", folder / "motion.csv", folder / "arm", **options)
    fit = ad.fit_swing(capture, mass=72)
    return {
        "plant": plant,
        "motion": motion,
        "measured motion": ad.make_motion(plant, time, motion.q, lowpass=10),
        "fitted motion": fit.motion,
        "decompose": parts,
        "split": parts.at("tip"),
        "constraints": parts.constraints,
        "affine_map": ad.affine_map(*state),
        "inverse_dynamics": ad.inverse_dynamics(*state, motion.a),
        "project": ad.project(*state),
        "authority": room,
        "inputs_for": room.inputs_for([1, 0, 0]),
        "derivatives": ad.derivatives(*state),
        "origins": traced,
        "speed_shares": traced.speed_shares("tip"),
        "sweep": ad.sweep(plant, motion, [0.1], "tip"),
        "sensitivity": ad.sensitivity(plant, motion, "tip"),
        "uncertainty": ad.uncertainty(plant, motion, "tip", members=2, executor=1),
        "validate": ad.validate(plant, states=1),
        "fit_swing": fit,
        "analyze": arm,
        "analyze a swing": ad.analyze(fit.plant, fit, folder / "swing", branches=1, executor=1),
        "compare": ad.compare(arm, arm),
        "batch": ad.batch(
            "arm_2r", [folder / "motion.csv"], folder / "study", branches=1, executor=1
        ),
    }


def surface(folder, capture):
    """`names` are sets that may only grow, and `calls` are the parameters of functions and methods."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ad.AffineDriftWarning)
        results = results_of_every_kind(folder, capture)
    names = {"package": list(ad.__all__)} | {
        f"flags of {command}": flags(command) for command in COMMANDS
    }
    calls = {
        name: parameters(getattr(ad, name))
        for name in ad.__all__
        if inspect.isfunction(getattr(ad, name))
    }
    for kind, result in results.items():
        public = names[f"attributes of {kind}"] = [
            name for name in dir(result) if not name.startswith("_")
        ]
        methods = [name for name in public if inspect.isfunction(getattr(type(result), name, None))]
        calls |= {f"{kind}.{name}": parameters(getattr(result, name)) for name in methods}
        if "to_dataframe" in public:
            names[f"columns of {kind}"] = list(result.to_dataframe())
        if "record" in public:
            names[f"record of {kind}"] = list(key_paths(result.record))
        if "tables" in public:
            names[f"summary of {kind}"] = list(key_paths(result.summary))
            names |= {f"columns of {kind}: {table}": list(result[table]) for table in result.tables}
    return {"names": names, "calls": calls}
