"""Redefining the input as u = m g l sin q + w moves gravity out of the drift.

The motion is the same.
"""

import matplotlib.pyplot as plt
import numpy as np

import affinedrift_pin as ad

plain = ad.load("pendulum")


def holding_torque(q):
    return ad.inverse_dynamics(plain, q, [0.0], [0.0]).u


law = {"inputs": ["w"], "function": lambda q, v, w: holding_torque(q) + w}
compensated = ad.load("pendulum", passive=["pivot"], input_law=[law])

times = np.linspace(0, 3, 91)
motion = ad.simulate(plain, [1.0], [0.0], times, [3.0])
w = motion.u - holding_torque(motion.q)
views = {
    "Input u: the whole torque": ad.decompose(plain, motion.q, motion.v, motion.u),
    "Input w: the torque beyond holding": ad.decompose(compensated, motion.q, motion.v, w),
}

figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
for axes, (title, parts) in zip(panels, views.items(), strict=True):
    print(f"{title}. The largest drift is {np.abs(parts.drift).max():.2f} rad/s².")
    axes.plot(times, parts.drift, linewidth=2.5, label="drift")
    axes.plot(times, parts[parts.sources[-1]], linewidth=2.5, label="increment")
    axes.plot(times, parts.total, "--", color="black", linewidth=1, label="total")
    axes.set(title=title, xlabel="time (s)")
panels[0].set(ylabel="acceleration (rad/s²)")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
figure.savefig("limits_gravity_compensation.png", dpi=90)
