"""Small mechanisms that touch the ground."""

import numpy as np

import affinedrift_pin as ad
from tests.mechanisms import joint, link

G = 9.81
X, Y, Z = np.eye(3)


def robot(*parts):
    return f'<robot name="robot">{"".join(parts)}</robot>'


def touching(points, parent="body", **contact):
    """Plant keys that make each point of a link a contact."""
    frames = [{"name": f"p{k}", "parent": parent, "xyz": list(xyz)} for k, xyz in enumerate(points)]
    return {
        "frame": frames,
        "contact": [{"name": x["name"], "frame": x["name"], **contact} for x in frames],
    }


def particle(mass=2.0, **contact):
    """A point mass on the slides x, y and z, each of which has a force."""
    slides = [("x", "ground", "a", X), ("y", "a", "b", Y), ("z", "b", "body", Z)]
    parts = [link("ground"), link("a"), link("b"), link("body", mass, inertia=(0.01,) * 3)]
    return ad.load(
        robot(
            *parts,
            *(
                joint(name, "prismatic", parent, child, axis=axis)
                for name, parent, child, axis in slides
            ),
        ),
        **touching([(0, 0, 0)], **contact),
    )


def planar(points, mass=2.0, inertia=0.05, gravity=(0, 0, -G), **contact):
    """A body in the x-z plane, with the coordinates x, z and pitch."""
    joints = [
        joint("x", "prismatic", "ground", "a", axis=X),
        joint("z", "prismatic", "a", "b", axis=Z),
        joint("pitch", "continuous", "b", "body", axis=Y),
    ]
    urdf = robot(
        link("ground"), link("a"), link("b"), link("body", mass, inertia=(inertia,) * 3), *joints
    )
    return ad.load(urdf, gravity=gravity, **touching(points, **contact))


def box(half=(0.2, 0.15, 0.05), gravity=(0, 0, -G), **contact):
    """A free box of 2 kg, with a contact at each of its corners."""
    corners = [
        (x * half[0], y * half[1], z * half[2]) for z in (-1, 1) for x in (-1, 1) for y in (-1, 1)
    ]
    inertia = 2 / 3 * (np.square(half).sum() - np.square(half))
    return ad.load(
        robot(link("body", 2.0, inertia=inertia)),
        floating_base=True,
        gravity=gravity,
        **touching(corners, **contact),
    )


LEGS = {"FL": (0.2, 0.1), "FR": (0.2, -0.1), "HL": (-0.2, 0.1), "HR": (-0.2, -0.1)}
STANDING = {"roll": 0.0, "hip": 0.7, "knee": -1.4}
#: Of the trunk above the feet, when it stands.
STANDING_HEIGHT = 0.4 * np.cos(0.7)


def quadruped_urdf():
    """10 kg, with three joints in each leg and a frame at each foot."""
    parts = [link("trunk", 6.0, inertia=(0.03, 0.1, 0.12))]
    for leg, (x, y) in LEGS.items():
        parts += [
            link(f"{leg}_shoulder", 0.3, inertia=(3e-4,) * 3),
            link(f"{leg}_thigh", 0.5, (0, 0, -0.06), (2e-3, 2e-3, 2e-4)),
            link(f"{leg}_shank", 0.2, (0, 0, -0.1), (8e-4, 8e-4, 5e-5)),
            link(f"{leg}_foot"),
            joint(f"{leg}_roll", "continuous", "trunk", f"{leg}_shoulder", (x, y, 0), axis=X),
            joint(f"{leg}_hip", "continuous", f"{leg}_shoulder", f"{leg}_thigh", axis=Y),
            joint(
                f"{leg}_knee", "continuous", f"{leg}_thigh", f"{leg}_shank", (0, 0, -0.2), axis=Y
            ),
            joint(f"{leg}_ankle", "fixed", f"{leg}_shank", f"{leg}_foot", (0, 0, -0.2)),
        ]
    return robot(*parts)


def quadruped(**keys):
    contacts = [{"name": leg, "frame": f"{leg}_foot", "friction": 0.8} for leg in LEGS]
    return ad.load(quadruped_urdf(), floating_base=True, contact=contacts, **keys)


def dropped_quadruped():
    """Held by joint springs and dampers, and let go a little askew from 5 cm up.

    Gives the plant, q and v.
    """
    springs = [
        {"joint": f"{leg}_{name}", "stiffness": 60.0, "damping": 3.0, "rest": rest}
        for leg in LEGS
        for name, rest in STANDING.items()
    ]
    tilt = np.array([0.03, 0.02, 0.0, 1.0])
    q = np.r_[
        0, 0, STANDING_HEIGHT + 0.05, tilt / np.linalg.norm(tilt), list(STANDING.values()) * 4
    ]
    return quadruped(spring=springs), q, np.zeros(18)
