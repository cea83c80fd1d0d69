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
    """Returns the manifest, which also has a missing file and a row with no condition."""
    (joint,), rows = ad.load("pendulum").coordinates, ["motion,Subject,Condition"]
    for (subject, condition), rates in RATES.items():
        for k, rate in enumerate(rates):
            time = np.linspace(0, 1 / rate, 41)
            columns = {
                joint: (rate * time) ** 2 / 2,
                f"{joint}_vel": rate**2 * time,
                f"{joint}_acc": rate**2,
            }
            pd.DataFrame({"time": time} | columns).to_csv(
                folder / f"{subject}_{condition}_{k}.csv", index=False
            )
            rows.append(
                f"{subject}_{condition}_{k}.csv,{subject},{condition.upper() + ' ' if k else condition}"
            )
    (folder / "stray.csv").write_text((folder / "s2_fast_0.csv").read_text())
    (folder / "manifest.csv").write_text("\n".join([*rows, "lost.csv,s3,fast", "stray.csv,s3,"]))
    return folder / "manifest.csv"
