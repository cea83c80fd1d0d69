"""A shoulder torque accelerates the wrist, often by more than it accelerates the shoulder."""

import matplotlib.pyplot as plt
import numpy as np

import affinedrift_pin as ad

plant = ad.load("golfer_planar")
torque = 60.0
wrist = np.radians(np.arange(-150, 0.1, 0.5))
q = np.column_stack([np.zeros_like(wrist), wrist])
increment = ad.decompose(plant, q, [0, 0], {"shoulder": torque})["shoulder"]

for angle, (at_shoulder, at_wrist) in zip(np.degrees(wrist[[0, -1]]), increment[[0, -1]], strict=True):
    print(f"Wrist at {angle:.0f}°: the shoulder gets {at_shoulder:.0f} rad/s² and the wrist {at_wrist:.0f}.")

figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
axes.axhline(0, color="grey", linewidth=0.8)
axes.plot(np.degrees(wrist), increment, label=[f"at the {name}" for name in plant.coordinates])
axes.set(title=f"The increment of {torque:.0f} N·m at the shoulder alone")
axes.set(xlabel="wrist angle (°); 0 is the club in line with the arm", ylabel="acceleration (rad/s²)")
axes.legend(frameon=False)
figure.savefig("limits_coupling.png", dpi=90)
