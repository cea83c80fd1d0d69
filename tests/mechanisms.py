"""URDFs for tests: small hand-made ones, and seeded random trees and loops."""

import numpy as np
import pinocchio as pin

import affinedrift_pin as ad


def words(values):
    """Write numbers as the value of an attribute, with every digit."""
    return " ".join(repr(float(value)) for value in np.atleast_1d(values))


def link(name, mass=None, com=(0, 0, 0), inertia=(0.01, 0.01, 0.01), rpy=(0, 0, 0)):
    """Write a <link> with these principal moments of inertia. Without `mass` it is empty."""
    if mass is None:
        return f'<link name="{name}"/>'
    xx, yy, zz = map(words, inertia)
    return (
        f'<link name="{name}"><inertial><origin xyz="{words(com)}" rpy="{words(rpy)}"/>'
        f'<mass value="{words(mass)}"/>'
        f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/>'
        "</inertial></link>"
    )


def joint(
    name, kind, parent, child, xyz=(0, 0, 0), rpy=(0, 0, 0), axis=(0, 0, 1), extra="", reach=30
):
    """Write a <joint> whose range is ±`reach`, with any `extra` tags inside it."""
    limit = f'<limit lower="{-reach}" upper="{reach}" effort="10" velocity="10"/>'
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{words(xyz)}" rpy="{words(rpy)}"/><axis xyz="{words(axis)}"/>'
        f"{limit}{extra}</joint>"
    )


def write_urdf(folder, *parts, name="model"):
    """Write a robot with one part on each line, and return its path."""
    path = folder / f"{name}.urdf"
    path.write_text("\n".join([f'<robot name="{name}">', *parts, "</robot>"]), encoding="utf-8")
    return path


def random_link(name, rng):
    return link(
        name,
        mass=rng.uniform(0.5, 3),
        com=rng.uniform(-0.2, 0.2, 3),
        inertia=rng.uniform(0.03, 0.05, 3),
        rpy=rng.uniform(-1, 1, 3),
    )


def random_tree(
    folder, rng, joints=6, kinds=("revolute", "continuous", "prismatic"), chain=False, passive=True
):
    """Write a tree in which the joints j0, j1, ... carry the links l0, l1, ...

    The frame `tip` is on the last link. With `chain` there are no branches, and with `passive`
    each joint has damping and friction.
    """
    parts = [random_link("base", rng)]
    for k in range(joints):
        if k == 0:
            parent = "base"
        elif chain:
            parent = f"l{k - 1}"
        else:
            parent = f"l{rng.integers(max(0, k - 3), k)}"
        dynamics = ""
        if passive:
            damping = rng.uniform(0, 0.5)
            friction = rng.uniform(0, 0.3)
            dynamics = f'<dynamics damping="{damping}" friction="{friction}"/>'
        xyz = rng.uniform(-0.4, 0.4, 3)
        rpy = rng.uniform(-2, 2, 3)
        axis = rng.normal(size=3)
        parts.append(random_link(f"l{k}", rng))
        parts.append(joint(f"j{k}", rng.choice(kinds), parent, f"l{k}", xyz, rpy, axis, dynamics))
    xyz = rng.uniform(-0.3, 0.3, 3)
    rpy = rng.uniform(-1, 1, 3)
    mount = joint("tip_mount", "fixed", f"l{joints - 1}", "tip", xyz, rpy)
    return write_urdf(folder, *parts, link("tip"), mount)


def random_loop(folder, rng, kind="weld", rows=None, to_world=False, passive=True, **keys):
    """Return a nine-joint chain that is closed in a loop, and a posture that closes it.

    Its tip is held to its first link, or to the world.
    """
    kinds = ("revolute", "revolute", "continuous", "prismatic")
    path = random_tree(folder, rng, 9, kinds, chain=True, passive=passive)
    model = ad.load(path).model
    posture = rng.uniform(-1, 1, model.nv)
    data = model.createData()
    pin.framesForwardKinematics(model, data, pin.integrate(model, pin.neutral(model), posture))
    tip = data.oMf[model.getFrameId("tip")]
    anchor = tip if to_world else data.oMf[model.getFrameId("l0")].inverse() * tip
    loop = {"name": "cut", "frames": ["tip", "anchor"], "kind": kind, "rows": rows}
    offset = np.zeros(3)
    if kind == "distance":
        offset = np.array([0.3, 0.0, 0.4])
        loop["length"] = 0.5
    frame = {
        "name": "anchor",
        "parent": "world" if to_world else "l0",
        "xyz": anchor.translation + offset,
        "rpy": pin.rpy.matrixToRpy(anchor.rotation),
    }
    return ad.load(path, frame=[frame], loop=[loop], **keys), posture


def four_bar(folder, tilt=(0, 0, 0), size=1.0, lengths=(0.4, 1.0, 0.8, 1.0), loop=None, **keys):
    """Return a crank, coupler and rocker in a tilted plane, closed on the ground by a point loop.

    The last of `lengths` is the ground's. `loop` changes the keys of the loop.
    """
    *bar_lengths, ground_length = size * np.array(lengths)
    parts = [link("base"), link("ground"), joint("tilt", "fixed", "base", "ground", rpy=tilt)]
    parent = "ground"
    parent_end = (0, 0, 0)
    for name, length in zip(("crank", "coupler", "rocker"), bar_lengths, strict=True):
        bar = f"{name}_link"
        parts.append(link(bar, 1.0, (length / 2, 0, 0), [length**2 / 12] * 3))
        parts.append(joint(name, "continuous", parent, bar, parent_end))
        parent = bar
        parent_end = (length, 0, 0)
    parts += [
        link("tip"),
        joint("tip_mount", "fixed", parent, "tip", parent_end),
        link("anchor"),
        joint("anchor_mount", "fixed", "ground", "anchor", (ground_length, 0, 0)),
    ]
    closure = {"name": "cut", "frames": ["tip", "anchor"], "kind": "point"} | (loop or {})
    return ad.load(write_urdf(folder, *parts), loop=[closure], **keys)


def bead(folder, **loop):
    """Return 2 kg that is free in the x-y plane, but for a distance loop to the origin."""
    path = write_urdf(
        folder,
        link("base"),
        link("carriage"),
        link("bead", 2.0, inertia=(0, 0, 0)),
        joint("x", "prismatic", "base", "carriage", axis=(1, 0, 0)),
        joint("y", "prismatic", "carriage", "bead", axis=(0, 1, 0)),
    )
    gravity = loop.pop("gravity", (0, 0, 0))
    ring = {"name": "ring", "frames": ["bead", "world"], "kind": "distance", "length": 1.0} | loop
    return ad.load(path, gravity=gravity, loop=[ring])


def free_body(folder, com=(0, 0, 0), **keys):
    """Return one floating body of 2 kg, with three different moments of inertia."""
    path = write_urdf(folder, link("body", 2.0, com, (0.1, 0.2, 0.25)))
    return ad.load(path, floating_base=True, **keys)
