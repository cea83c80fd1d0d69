"""One motion in relative and in absolute angles: the same torque seems to do different things."""

import matplotlib.pyplot as plt
import numpy as np

import affinedrift_pin as ad

plant = ad.load("golfer_planar")
times = np.linspace(0, 0.37, 112)
motion = ad.simulate(plant, [-2.2, -1.57], [0, 0], times, {"shoulder": 60.0})
parts = ad.decompose(plant, motion.q, motion.v, motion.u)

# The club's absolute angle is q1 + q2. The change is linear, so every source transforms alike.
views = {"Relative: the wrist angle": np.array([0, 1]), "Absolute: the club's angle": np.array([1, 1])}

figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
for axes, (title, row) in zip(panels, views.items(), strict=True):
    print(f"{title} gets {parts['shoulder'][75] @ row:+.0f} rad/s² from the shoulder at {times[75]:.2f} s.")
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.plot(times, parts.drift @ row, label="drift")
    axes.plot(times, parts["shoulder"] @ row, label="shoulder torque")
    axes.plot(times, parts.total @ row, color="black", linewidth=1, label="total")
    axes.set(title=title, xlabel="time (s)")
panels[0].set(ylabel="acceleration (rad/s²)")
panels[0].legend(frameon=False)
figure.savefig("limits_coordinates.png", dpi=90)
