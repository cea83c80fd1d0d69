"""A control barrier function at 1 kHz: the 2R arm reaches for a point below a floor, and stops at
the floor.
"""

import time

import numpy as np

import affinedrift_pin as ad

FLOOR, TARGET, STEP = -0.5, np.array([-1.2, 0.6]), 0.001  # m, rad, s
APPROACH = 10.0  # 1/s: how fast the tip may close on the floor
plant = ad.load("arm_2r")
up = -plant.gravity / np.linalg.norm(plant.gravity)


def reach(found, q, v):
    """The inputs that would take the joints straight to the target."""
    return np.linalg.solve(found.H, 25 * (TARGET - q) - 10 * v - found.drift)


def made_safe(found, u):
    """The nearest inputs for which the height h keeps to h'' + 2 k h' + k² h ≥ 0."""
    tip = found.at("tip")
    height, rate = up @ tip.position - FLOOR, up @ tip.velocity[:3]
    gain = up @ tip.H[:3]
    margin = up @ tip.drift[:3] + gain @ u + 2 * APPROACH * rate + APPROACH**2 * height
    return u - min(margin, 0) * gain / (gain @ gain)


for name, guard in (("Without", lambda found, u: u), ("With", made_safe)):
    q, v, lowest = np.array([0.3, 0.8]), np.zeros(2), np.inf
    started = time.perf_counter()
    for _ in range(2000):
        found = ad.affine_map(plant, q, v)
        v = v + STEP * (found.drift + found.H @ guard(found, reach(found, q, v)))
        q = q + STEP * v
        lowest = min(lowest, up @ found.at("tip").position)
    spent = (time.perf_counter() - started) / 2000
    print(f"{name} the barrier, the tip gets down to {lowest:.3f} m. A step takes {1e6 * spent:.0f} µs.")
