"""Simulate a planar swing, split the clubhead's gain in speed, and write a report with its ZTCF."""

import numpy as np

import affinedrift_pin as ad

plant = ad.load("golfer_planar")


def torques(t, q, v):
    """The wrist holds the club back at first, then drives it."""
    return [60.0, -10.0 if t < 0.1 else 15.0]


def club_past_vertical(t, q, v):
    return q[0] + q[1]


swing = ad.simulate(plant, [-2.2, -1.57], [0, 0], np.arange(0, 0.5, 0.002), torques, until=club_past_vertical)
print(swing.message)

rates = ad.decompose(plant, swing.q, swing.v, swing.u).speed_rate("clubhead")
traced = ad.origins(plant, swing).speed_shares("clubhead")
for source in ("gravity", "damping", "shoulder", "wrist"):
    direct = np.trapezoid(rates[source], swing.time)
    print(f"{source:9} direct {direct:5.1f} m/s, with the velocity terms traced back {traced[source][-1]:5.1f} m/s")

what_if = ad.sweep(plant, swing, [0.22], "clubhead", horizons=[0.12])
print(f"With no torque from 0.22 s, the speed 120 ms later changes by {what_if['speed_change'][0]:.2f} m/s")
print(ad.analyze(plant, swing, "affinedrift-planar", ztcf_from=0.22))
