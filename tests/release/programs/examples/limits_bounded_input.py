"""When zero is outside an input's bounds, the drift is not an acceleration that the plant can have.
"""

import matplotlib.pyplot as plt
import numpy as np

import affinedrift_pin as ad

# Held level under this gravity, the pendulum obeys a = 3 + 2u.
lower, upper, reference = 1.0, 2.0, 1.5
law = {"inputs": ["u"], "function": lambda q, v, u: 2 * u}
plant = ad.load("pendulum", gravity=(0, 0, -3), passive=["pivot"], input_law=[law], bounds={"u": [lower, upper]})
q, v = [-np.pi / 2], [0.0]

reach = ad.authority(plant, q, v, reference=[reference])
drift = ad.decompose(plant, q, v).drift[0]
print(f"The drift is {drift:g} rad/s². Is zero input feasible? {reach.zero_feasible}.")
print(f"Attainable totals: {reach.totals.ravel()}. Increments about {reference}: {reach.increments.ravel()}.")

u = np.array([0.0, lower, reference, upper])
a = np.array([ad.decompose(plant, q, v, [value]).total[0] for value in u])
figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
axes.axvspan(lower, upper, color="0.92", label="allowed inputs")
axes.plot(u[:2], a[:2], ":", color="grey")
axes.plot(u[1:], a[1:], linewidth=3, label="attainable")
axes.plot(u[2], a[2], "o", color="black", label="feasible reference")
axes.plot(u[0], a[0], "o", color="C3", markerfacecolor="white", label="drift: not attainable")
axes.set(title="A bounded input whose zero is infeasible", xlabel="input u", ylabel="acceleration (rad/s²)")
axes.legend(frameon=False, loc="upper left")
figure.savefig("limits_bounded_input.png", dpi=90)
