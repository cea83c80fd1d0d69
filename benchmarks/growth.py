"""How a whole command's time and memory grow with the length, the coordinates and the muscles."""

import copy
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

import affinedrift_pin as ad

from .plants import chains
from .timing import GAIT, command, show


def length() -> None:
    for seconds in (60, 600):
        _simulated_log(f"{seconds} s of a 7-joint arm at 1 kHz", chains(1, 7), seconds)


def coordinates() -> None:
    for count in (2, 20):
        _simulated_log(f"2 s of {10 * count} joints at 1 kHz", chains(count, 10), 2)


def many_muscles() -> None:
    if not GAIT.is_dir():
        show("The walk by muscle", "skipped: it needs ../shared")
        return
    motion = (GAIT / "subject01_walk1_ik.mot", "--loads", GAIT / "subject01_walk1_grf.xml")
    for strands in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model.osim")
            count = _split_muscles(GAIT / "subject01_simbody.osim", strands, model)
            options = ("--muscles", "--lowpass", 6, "--out", Path(folder, "out"), "--no-open")
            command(f"The walk with {count} muscles", "analyze", model, *motion, *options)


def _simulated_log(work: str, model: Path, seconds: int) -> None:
    """Analyse noisy angles and torques of sine waves, made with a load that the model lacks."""
    rng = np.random.default_rng(0)
    robot = ad.load(model, payload=[{"frame": "l0_7", "mass": 0.1}])
    times = np.arange(1000 * seconds) / 1000
    pace = rng.uniform(0.5, 2, len(robot.coordinates))
    phases = np.outer(times, pace)
    state = np.sin(phases), pace * np.cos(phases), -(pace**2) * np.sin(phases)
    torques = ad.inverse_dynamics(robot, *state).u + rng.normal(0, 0.05, phases.shape)
    angles = state[0] + rng.normal(0, 1e-5, phases.shape)
    headings = ["time", *robot.coordinates, *(f"{name}_torque" for name in robot.inputs)]
    table = pd.DataFrame(np.column_stack([times, angles, torques]), columns=headings)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        table.to_csv(log, index=False)
        command(work, "analyze", model, log, "--out", Path(folder, "out"), "--no-open")


def _split_muscles(source: Path, strands: int, target: Path) -> int:
    """Save the model with each muscle as equal strands that share its force, and count them."""
    document = ElementTree.parse(source)
    forces = document.find(".//ForceSet/objects")
    muscles = [force for force in forces if force.find("max_isometric_force") is not None]
    for muscle in muscles:
        strength = muscle.find("max_isometric_force")
        strength.text = str(float(strength.text) / strands)
        for number in range(1, strands):
            strand = copy.deepcopy(muscle)
            strand.set("name", f"strand{number}_{muscle.get('name')}")
            forces.append(strand)
    document.write(target)
    return strands * len(muscles)
