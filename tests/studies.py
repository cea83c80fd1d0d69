"""A small simulated study: a pendulum is turned up from rest, at a steady angular acceleration."""

import numpy as np
import pandas as pd

import affinedrift_pin as ad

SUBJECTS = ("s1", "s2", "s3")
#: The final rate (rad/s) of each trial. One subject has more trials than the others.
RATES = {
    ("s1", "slow"): [1.0, 1.4],
    ("s1", "fast"): [2.0],
    ("s2", "slow"): [1.5],
    ("s2", "fast"): [2.7],
    ("s3", "slow"): [0.7],
    ("s3", "fast"): [1.6],
}


def turning_study(folder):
    """Write the trials, and return their manifest.

    It also has a missing file, a row with no condition, and a condition that is spelt untidily.
    """
    (joint,) = ad.load("pendulum").coordinates
    rows = ["motion,Subject,Condition"]
    for (subject, condition), rates in RATES.items():
        for repeat, rate in enumerate(rates):
            time = np.linspace(0, 1 / rate, 41)
            columns = {
                "time": time,
                joint: (rate * time) ** 2 / 2,
                f"{joint}_vel": rate**2 * time,
                f"{joint}_acc": rate**2,
            }
            file = f"{subject}_{condition}_{repeat}.csv"
            pd.DataFrame(columns).to_csv(folder / file, index=False)
            spelling = f"{condition.upper()} " if repeat else condition
            rows.append(f"{file},{subject},{spelling}")
    (folder / "stray.csv").write_text((folder / "s2_fast_0.csv").read_text())
    (folder / "manifest.csv").write_text("\n".join([*rows, "lost.csv,s3,fast", "stray.csv,s3,"]))
    return folder / "manifest.csv"
