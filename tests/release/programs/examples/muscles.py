"""Activations from a simulated reach, co-contraction, and a ZTCF in which the muscles take time to
let go.
"""

import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import affinedrift_pin as ad

plant = ad.load("arm_muscles")
time = np.linspace(0, 0.6, 61)
blend = (1 - np.cos(np.pi * time / 0.6)) / 2
reach = ad.make_motion(plant, time, np.array([0.1, 0.6]) + np.outer(blend, [0.6, 0.7]))
print("Peak activations:", dict(zip(plant.inputs, reach.u.max(axis=0).round(3).tolist(), strict=True)))

needed = ad.inverse_dynamics(plant, reach.q[30], reach.v[30], reach.a[30])
print(
    f"{needed.nullity} patterns of co-contraction leave the motion as it is. One:",
    needed.null_space[:, 0].round(2),
)

with TemporaryDirectory() as folder:
    plant.save(Path(folder, "arm.toml"))
    muscles = tomllib.loads(Path(folder, "arm.toml").read_text())["muscle"]
lagged = ad.load("arm_muscles", muscle=[muscle | {"input": "excitation"} for muscle in muscles])
branch = ad.ztcf(lagged, ad.make_motion(lagged, time, reach.q), start=0.2, end=0.32)
remaining = branch.activation.sum(axis=1) / branch.activation[0].sum()
for moment, share in zip(branch.time[::4], remaining[::4], strict=True):
    print(f"At {moment:.2f} s, {share:.0%} of the activation is left")
