"""Seeded random bodies that are dropped on the ground and left to come to rest."""

import numpy as np
from scipy.spatial.transform import Rotation

import affinedrift_pin as ad

LINK = (
    '<link name="{name}"><inertial><origin xyz="0 0 {z}"/><mass value="{mass}"/>'
    '<inertia ixx="{inertia[0]}" iyy="{inertia[1]}" izz="{inertia[2]}" ixy="0" ixz="0" iyz="0"/>'
    "</inertial></link>"
)
HIP = (
    '<joint name="hip{k}" type="continuous"><parent link="trunk"/><child link="leg{k}"/>'
    '<origin xyz="{x} {y} 0"/><axis xyz="0 1 0"/></joint>'
)


def _standing_on(text, points, friction, restitution=0.0):
    """`points` are (link, position)."""
    frames = [
        {"name": f"p{k}", "parent": link, "xyz": list(xyz)} for k, (link, xyz) in enumerate(points)
    ]
    contacts = [
        {"name": f"c{k}", "frame": f"p{k}", "friction": friction, "restitution": restitution}
        for k in range(len(points))
    ]
    return ad.load(
        f'<robot name="r">{text}</robot>', floating_base=True, frame=frames, contact=contacts
    )


def legged(legs, friction):
    """A 10 kg trunk on hinged 1 kg legs, each given as its hip's x and y and its length."""
    text = LINK.format(name="trunk", z=0, mass=10, inertia=[0.3] * 3)
    for k, (x, y, length) in enumerate(legs):
        text += LINK.format(name=f"leg{k}", z=-length / 2, mass=1, inertia=[0.01] * 3)
        text += HIP.format(k=k, x=x, y=y)
    feet = [(f"leg{k}", (0, 0, -length)) for k, (_, _, length) in enumerate(legs)]
    return _standing_on(text, feet, friction)


def heights(plant, q):
    """(N, contacts): above the ground."""
    return plant.tree.placements(np.atleast_2d(q), [contact.frame for contact in plant.contacts])[
        ..., 2, 3
    ]


def random_fall(seed):
    """A plant with 2 to 8 points, and a state above the ground.

    The seeds take turns: a rigid body with scattered points, one with a flat base, and one on legs.
    """
    rng = np.random.default_rng(seed)
    count = 2 + seed % 7
    friction = float(rng.uniform(0.1, 1.1))
    if seed % 3 == 2:
        angles = 2 * np.pi * (np.arange(count) + rng.uniform(0, 0.5, count)) / count
        legs = zip(
            0.3 * np.cos(angles), 0.2 * np.sin(angles), rng.uniform(0.29, 0.33, count), strict=True
        )
        plant = legged(list(legs), friction)
        tilt = rng.normal(0, 0.03, 3)
        joints = rng.uniform(-0.4, 0.4, count)
    else:
        points = rng.uniform(-0.3, 0.3, (count, 3))
        if seed % 3 == 1:
            points[:, 2] = -0.1
        mass = rng.uniform(1, 10)
        inertia = mass * rng.uniform(0.015, 0.03, 3)
        text = LINK.format(name="trunk", z=0, mass=mass, inertia=inertia)
        restitution = float(rng.choice([0, 0, 0.3]))
        plant = _standing_on(text, [("trunk", point) for point in points], friction, restitution)
        tilt = rng.normal(0, 0.2, 3)
        joints = []
    q = np.r_[0, 0, 0, Rotation.from_rotvec(tilt).as_quat(), joints]
    q[2] = rng.uniform(0.01, 0.1) - heights(plant, q).min()
    v = np.r_[rng.normal(0, 0.5, 6), np.zeros(len(joints))]
    return plant, q, v


def total_energy(plant, motion):
    """(N,): J, straight from Pinocchio's mass matrix and centre of mass."""
    kinetic = np.einsum("ni,nij,nj->n", motion.v, plant.tree.mass_matrices(motion.q), motion.v) / 2
    return kinetic - plant.tree.moving_mass * plant.tree.centres_of_mass(motion.q) @ plant.gravity
