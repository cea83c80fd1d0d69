"""Whole tasks, as a user meets them. These use every core."""

import os
import tempfile
import time
import warnings
from contextlib import contextmanager

import numpy as np

import affinedrift_pin as ad

from .timing import SHARED, command, show


@contextmanager
def timed(work: str):
    started = time.perf_counter()
    yield
    show(work, f"{time.perf_counter() - started:.2f} s")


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
