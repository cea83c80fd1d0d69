"""A quadruped keeps its balance through a shove, by a quadratic program over the W-map.

With four feet held, the trunk's acceleration and each foot's force are affine in the twelve
torques. So the torques that best restore the posture, within their bounds and with every force
inside its friction pyramid, are the solution of one small quadratic program.
"""

import numpy as np
import pinocchio as pin
from qpsolvers import solve_qp

import affinedrift_pin as ad

STEP = 0.004  # s
FRICTION = 0.6
SHOVE = 40.0  # N sideways, for the first 0.2 s. The controller does not know of it.
CORNERS = {"fl": (0.2, 0.1), "fr": (0.2, -0.1), "hl": (-0.2, 0.1), "hr": (-0.2, -0.1)}
FEET = [f"{leg}_foot" for leg in CORNERS]


def link(name, mass, inertia):
    moments = " ".join(f'i{axis}{axis}="{inertia}"' for axis in "xyz")
    inertial = f'<mass value="{mass}"/><inertia {moments} ixy="0" ixz="0" iyz="0"/>'
    return f'<link name="{name}"><inertial>{inertial}</inertial></link>'


def joint(parent, child, xyz, axis, kind="revolute"):
    return (
        f'<joint name="{child}_joint" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="{xyz}"/><axis xyz="{axis}"/>'
        '<limit lower="-3" upper="3" effort="20" velocity="20"/></joint>'
    )


parts = [link("trunk", 8, 0.1)]
for leg, (x, y) in CORNERS.items():
    parts += [link(f"{leg}_{name}", 0.2, 0.001) for name in ("hip", "thigh", "shin", "foot")]
    parts += [
        joint("trunk", f"{leg}_hip", f"{x} {y} 0", "1 0 0"),
        joint(f"{leg}_hip", f"{leg}_thigh", "0 0 0", "0 1 0"),
        joint(f"{leg}_thigh", f"{leg}_shin", "0 0 -0.2", "0 1 0"),
        joint(f"{leg}_shin", f"{leg}_foot", "0 0 -0.2", "0 1 0", "fixed"),
    ]
plant = ad.load(f'<robot name="quadruped">{"".join(parts)}</robot>', floating_base=True)
model = plant.model
standing = np.r_[0, 0, 0.4 * np.cos(0.7), 0, 0, 0, 1, np.tile([0, 0.7, -1.4], 4)]
# pyramid @ force ≤ 0 keeps a foot from slipping or pulling.
pyramid = np.array([[1, 0, -FRICTION], [-1, 0, -FRICTION], [0, 1, -FRICTION], [0, -1, -FRICTION]])


def balancing_torques(found, q, v):
    """Return the torques, and how far inside its pyramid the nearest foot's force is (N)."""
    wanted = 200 * pin.difference(model, q, standing)[:6] - 28 * v[:6]
    gain = found.H[:6]
    # At one unit of each torque, that torque's part of a foot's force is its gain.
    split = ad.decompose(plant, q, v, np.ones(12), contacts=FEET)
    reactions = [split.reaction(foot) for foot in FEET]
    limits = np.vstack([pyramid @ np.array([x[u][:3] for u in plant.inputs]).T for x in reactions])
    room = np.concatenate([-pyramid @ reaction.drift[:3] for reaction in reactions])
    cost = gain.T @ gain + 1e-4 * np.eye(12)
    slope = gain.T @ (found.drift[:6] - wanted)
    lower, upper = plant.bounds.T.copy()
    u = solve_qp(cost, slope, limits, room, lb=lower, ub=upper, solver="daqp")
    return u, (room - limits @ u).min()


q = standing
v = np.zeros(18)
swayed = 0.0
least_room = np.inf
for time in np.arange(0, 1.2, STEP):
    found = ad.affine_map(plant, q, v, contacts=FEET)
    u, room = balancing_torques(found, q, v)
    shove = found.at("trunk").J.T @ [0, SHOVE * (time < 0.2), 0, 0, 0, 0]
    v = v + STEP * (found.drift + found.H @ u + found.W @ shove)
    q = pin.integrate(model, q, STEP * v)
    swayed = max(swayed, abs(q[1]))
    least_room = min(least_room, room)
print(f"The trunk sways by {1000 * swayed:.0f} mm, and ends {1000 * abs(q[1]):.0f} mm off.")
print(f"Every planned force stays within its friction: {least_room > -1e-6}.")
