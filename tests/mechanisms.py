"""URDFs for tests: small hand-made ones, and seeded random trees and loops."""

import numpy as np
import pinocchio as pin

import affinedrift_pin as ad


def words(values):
    return " ".join(repr(float(value)) for value in np.atleast_1d(values))


def link(name, mass=None, com=(0, 0, 0), inertia=(0.01, 0.01, 0.01), rpy=(0, 0, 0)):
    if mass is None:
        return f'<link name="{name}"/>'
    xx, yy, zz = map(words, inertia)
    return (
        f'<link name="{name}"><inertial><origin xyz="{words(com)}" rpy="{words(rpy)}"/>'
        f'<mass value="{words(mass)}"/><inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" '
        'iyz="0"/>'
        "</inertial></link>"
    )


def joint(
    name, kind, parent, child, xyz=(0, 0, 0), rpy=(0, 0, 0), axis=(0, 0, 1), extra="", reach=30
):
    limit = f'<limit lower="{-reach}" upper="{reach}" effort="10" velocity="10"/>'
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child '
        f'link="{child}"/><origin xyz="{words(xyz)}" rpy="{words(rpy)}"/><axis '
        f'xyz="{words(axis)}"/>{limit}{extra}</joint>'
    )


def write_urdf(folder, *parts, name="model"):
    path = folder / f"{name}.urdf"
    path.write_text("\n".join([f'<robot name="{name}">', *parts, "</robot>"]), encoding="utf-8")
    return path


def random_link(name, rng):
    return link(
        name,
        rng.uniform(0.5, 3),
        rng.uniform(-0.2, 0.2, 3),
        rng.uniform(0.03, 0.05, 3),
        rng.uniform(-1, 1, 3),
    )


def random_tree(
    folder, rng, joints=6, kinds=("revolute", "continuous", "prismatic"), chain=False, passive=True
):
    """Joints j0, j1, ... carry links l0, l1, ... The frame `tip` is on the last link."""
    parts = [random_link("base", rng)]
    for k in range(joints):
        parent = "base" if k == 0 else f"l{k - 1 if chain else rng.integers(max(0, k - 3), k)}"
        dynamics = (
            f'<dynamics damping="{rng.uniform(0, 0.5)}" friction="{rng.uniform(0, 0.3)}"/>'
            if passive
            else ""
        )
        placement = (rng.uniform(-0.4, 0.4, 3), rng.uniform(-2, 2, 3), rng.normal(size=3))
        parts += [
            random_link(f"l{k}", rng),
            joint(f"j{k}", rng.choice(kinds), parent, f"l{k}", *placement, dynamics),
        ]
    mount = joint(
        "tip_mount",
        "fixed",
        f"l{joints - 1}",
        "tip",
        rng.uniform(-0.3, 0.3, 3),
        rng.uniform(-1, 1, 3),
    )
    return write_urdf(folder, *parts, link("tip"), mount)


def random_loop(folder, rng, kind="weld", rows=None, to_world=False, passive=True, **keys):
    """A nine-joint chain whose tip is held to its first link or to the world, and a posture that
    closes it.
    """
    path = random_tree(
        folder, rng, 9, ("revolute", "revolute", "continuous", "prismatic"), True, passive
    )
    model = ad.load(path).model
    step = rng.uniform(-1, 1, model.nv)
    data = model.createData()
    pin.framesForwardKinematics(model, data, pin.integrate(model, pin.neutral(model), step))
    tip = data.oMf[model.getFrameId("tip")]
    anchor = tip if to_world else data.oMf[model.getFrameId("l0")].inverse() * tip
    offset = np.array([0.3, 0.0, 0.4]) * (kind == "distance")
    frame = {
        "name": "anchor",
        "parent": "world" if to_world else "l0",
        "xyz": anchor.translation + offset,
        "rpy": pin.rpy.matrixToRpy(anchor.rotation),
    }
    loop = {"name": "cut", "frames": ["tip", "anchor"], "kind": kind, "rows": rows}
    return ad.load(
        path, frame=[frame], loop=[loop | ({"length": 0.5} if offset.any() else {})], **keys
    ), step


def four_bar(folder, tilt=(0, 0, 0), size=1.0, lengths=(0.4, 1.0, 0.8, 1.0), loop=None, **keys):
    """Crank, coupler and rocker as a chain in a tilted plane, closed on the ground by a point loop."""
    parts = [link("base"), link("ground"), joint("tilt", "fixed", "base", "ground", rpy=tilt)]
    parent, reach = "ground", 0.0
    for name, length in zip(
        ("crank", "coupler", "rocker"), size * np.array(lengths[:3]), strict=True
    ):
        parts.append(link(f"{name}_link", 1.0, (length / 2, 0, 0), [length**2 / 12] * 3))
        parts.append(joint(name, "continuous", parent, f"{name}_link", (reach, 0, 0)))
        parent, reach = f"{name}_link", length
    parts += [link("tip"), joint("tip_mount", "fixed", parent, "tip", (reach, 0, 0))]
    parts += [
        link("anchor"),
        joint("anchor_mount", "fixed", "ground", "anchor", (size * lengths[3], 0, 0)),
    ]
    closure = {"name": "cut", "frames": ["tip", "anchor"], "kind": "point"} | (loop or {})
    return ad.load(write_urdf(folder, *parts), loop=[closure], **keys)


def bead(folder, **loop):
    """2 kg, free in the x-y plane but for a distance loop to the origin."""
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
    return ad.load(
        write_urdf(folder, link("body", 2.0, com, (0.1, 0.2, 0.25))), floating_base=True, **keys
    )
