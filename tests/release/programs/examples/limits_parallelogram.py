"""Increments add as a parallelogram at one state. Trajectories do not add."""

import matplotlib.pyplot as plt
import numpy as np

import affinedrift_pin as ad

plant = ad.load("double_pendulum")
q0, v0 = [0.5, -1.8], [1.0, -0.5]
programs = {"no torque": [0, 0], "shoulder": [4, 0], "elbow": [0, 1], "both": [4, 1]}

# Four separate solves, so the parallelogram is a result and not a construction.
a = {name: ad.decompose(plant, q0, v0, u).total for name, u in programs.items()}
a_added = a["shoulder"] + a["elbow"] - a["no torque"]

times = np.linspace(0, 1.5, 151)
elbow = {name: ad.simulate(plant, q0, v0, times, u).q[:, 1] for name, u in programs.items()}
elbow_added = elbow["shoulder"] + elbow["elbow"] - elbow["no torque"]

print(f"Added accelerations miss by {np.abs(a_added - a['both']).max():.0e} rad/s².")
print(f"Added trajectories miss by up to {np.abs(elbow_added - elbow['both']).max():.2f} rad.")

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
corners = np.array([a["no torque"], a["shoulder"], a_added, a["elbow"], a["no torque"]])
left.plot(*corners.T, "--", color="black", linewidth=1)
for name in programs:
    left.plot(*a[name], "o", markersize=8)
    right.plot(times, elbow[name], label=name)
right.plot(times, elbow_added, "--", color="black", linewidth=1, label="both, by adding")
left.set(title="At one state, increments add", xlabel="shoulder (rad/s²)", ylabel="elbow (rad/s²)")
right.set(title="Over time, their effects do not", xlabel="time (s)", ylabel="elbow angle (rad)")
figure.legend(loc="outside right center", frameon=False)
figure.savefig("limits_parallelogram.png", dpi=90)
