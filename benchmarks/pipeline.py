"""Whole tasks, as a user meets them. These use every core."""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline

import affinedrift_pin as ad
from affinedrift_pin.golf.demo import demo_swing

from .plants import chains
from .timing import SHARED, show


@contextmanager
def timed(work: str):
    started = time.perf_counter()
    yield
    show(work, f"{time.perf_counter() - started:.2f} s")


def command(work: str, *arguments: object) -> None:
    # A fresh process reports the peak: a child of this one would inherit this one's.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
        "stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    started = time.perf_counter()
    peak = subprocess.check_output(
        [
            sys.executable,
            "-c",
            measure,
            sys.executable,
            "-m",
            "affinedrift_pin",
            *map(str, arguments),
        ]
    )
    megabytes = int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    show(work, f"{time.perf_counter() - started:.2f} s, {megabytes:.0f} MB")


def capture() -> None:
    command("affinedrift --help", "--help")
    path = SHARED / "swings/driver.c3d"
    if not path.exists():
        show("From capture to report", "skipped: it needs ../shared")
        return
    warnings.simplefilter("ignore", ad.AffineDriftWarning)
    with tempfile.TemporaryDirectory() as folder:
        command(
            "Capture to report, the whole command",
            "analyze",
            "golfer",
            path,
            "--body-mass",
            80,
            "--out",
            folder,
            "--no-open",
        )
        with timed("  read, calibrate, fit and inverse dynamics"):
            fit = ad.fit_swing(path, mass=80)
        plant = fit.plant
        motion = fit.motion
        with timed("  decomposition"):
            ad.decompose(plant, motion.q, motion.v, motion.u, motion.a)
        with timed("  origins"):
            ad.origins(plant, motion)
        with timed("  sensitivity"):
            ad.sensitivity(plant, motion, "clubhead", fit.top)
        with timed("  those three with every table and the page, but no branches"):
            ad.analyze(plant, fit, folder, branches=0)
    with timed(f"A sweep of 50 branches, each with its replay, on {os.cpu_count()} cores"):
        ad.sweep(plant, motion, np.linspace(fit.top, fit.impact, 50, endpoint=False), "clubhead")
    with timed(f"An ensemble of 200 members, on {os.cpu_count()} cores"):
        ad.uncertainty(plant, motion, "clubhead", fit.top)
    flexible = ad.fit_swing(path, mass=80, shaft="flexible")
    with timed("A 100 ms branch with a flexible shaft"):
        ad.ztcf(flexible.plant, flexible.motion, fit.impact - 0.1)


def log() -> None:
    """A simulated minute of angles and torques at 1 kHz, with a load that the model lacks."""
    rng = np.random.default_rng(0)
    times = np.arange(60_000) / 1000
    pace = rng.uniform(0.5, 2, 7)
    phases = np.outer(times, pace)
    with tempfile.TemporaryDirectory() as folder:
        model = chains(1, 7)
        robot = ad.load(model, payload=[{"frame": "l0_7", "mass": 0.1}])
        state = np.sin(phases), pace * np.cos(phases), -(pace**2) * np.sin(phases)
        torques = ad.inverse_dynamics(robot, *state).u + rng.normal(0, 0.05, phases.shape)
        angles = state[0] + rng.normal(0, 1e-5, phases.shape)
        headings = ["time", *robot.coordinates, *(f"{name}_torque" for name in robot.inputs)]
        table = pd.DataFrame(np.column_stack([times, angles, torques]), columns=headings)
        table.to_csv(Path(folder, "log.csv"), index=False)
        files = (model, Path(folder, "log.csv"), "--out", Path(folder, "out"), "--no-open")
        command("60 s of a 7-joint arm at 1 kHz, with torques", "analyze", *files)


def scale() -> None:
    """The demo's backswing, played forwards and backwards for as long as is needed."""
    plant = ad.load("golfer")
    swing = demo_swing(plant)
    for count in (20_000, 200_000):
        times = np.arange(count) / 400
        postures = make_interp_spline(swing.time, swing.q, k=5)(0.4 * (1 - np.cos(2 * times)))
        table = pd.DataFrame(np.column_stack([times, postures]), columns=["time", *plant.positions])
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "long.csv"), index=False)
            options = ("--out", Path(folder, "out"), "--table-format", "parquet", "--no-open")
            command(
                f"{count:,} golfer states, CSV in and Parquet out",
                "analyze",
                "golfer",
                Path(folder, "long.csv"),
                *options,
            )
