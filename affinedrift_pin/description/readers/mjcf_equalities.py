"""The equality constraints of an MJCF model, as loops, couplings and locks."""

import numpy as np
from numpy.polynomial import Polynomial as Series

from ..couplings import Polynomial
from ..robot import pose
from .mjcf_tendons import fixed_ratios
from .mjcf_tree import MjcfTree, mujoco_pose, site_pose

_CONNECT, _WELD, _JOINT, _TENDON = range(4)  # MuJoCo's mjtEq
_SITE = 6  # mjtObj
_TORQUE_SCALE = 10  # where that stands in a weld's data


def add_equalities(tree: MjcfTree) -> None:
    """Add each equality that is active at the start."""
    model = tree.model
    for equality in np.flatnonzero(model.eq_active0).tolist():
        kind = model.eq_type[equality]
        name = model.equality(equality).name or f"equality_{equality}"
        if kind in (_CONNECT, _WELD):
            _add_loop(tree, equality, name)
        elif kind == _JOINT:
            if not _tied_joints(tree, equality):
                part = f"the equality '{name}', whose joint already follows another"
                tree.cannot_read("joint_constraint", part)
        elif kind == _TENDON:
            if not _tied_tendons(tree, equality):
                part = f"the equality '{name}', which is no linear tie between two joints"
                tree.cannot_read("tendon_constraint", part)
        else:
            tree.cannot_read("flex", f"the equality '{name}' of a flexible body")


def _add_loop(tree: MjcfTree, equality: int, name: str) -> None:
    """Add a frame at each end of a connect or a weld, and a loop between the two."""
    model = tree.model
    is_weld = model.eq_type[equality] == _WELD
    ends = [model.eq_obj1id[equality], model.eq_obj2id[equality]]
    data = model.eq_data[equality]
    if model.eq_objtype[equality] == _SITE:
        bodies = model.site_bodyid[ends]
        origins = [site_pose(model, site) for site in ends]
    elif is_weld:
        # A weld's data begins with the anchor on its second body, and a connect's with the anchor
        # on its first.
        bodies = ends
        origins = [mujoco_pose(data[3:6], data[6:10]), pose(data[:3])]
    else:
        bodies = ends
        origins = [pose(data[:3]), pose(data[3:6])]
    frames = [
        tree.add_frame(f"{name}_{number}", tree.link_names[body], origin)
        for number, body, origin in zip((1, 2), bodies, origins, strict=True)
    ]
    holds_turns = is_weld and data[_TORQUE_SCALE]
    tree.add_table("loop", name=name, frames=frames, kind="weld" if holds_turns else "point")


def _tied_joints(tree: MjcfTree, equality: int) -> bool:
    """Make one joint follow another, or lock it, and tell whether that could be done."""
    model = tree.model
    follower = model.eq_obj1id[equality]
    leader = model.eq_obj2id[equality]
    # MuJoCo's quartic is in the joints' departures from their `ref`.
    refs = model.qpos0[model.jnt_qposadr]
    curve = Series(model.eq_data[equality, :5]).trim() + refs[follower]
    name = tree.joint_names[follower]
    if leader < 0:
        return _tied_linearly(tree, {name: 1.0}, curve(0))
    curve = curve(Series([-refs[leader], 1]))
    leader_name = tree.joint_names[leader]
    if curve.degree() == 1 and leader != follower:
        return _tied_linearly(tree, {name: 1.0, leader_name: -curve.coef[1]}, curve.coef[0])
    if not _may_follow(tree, name, leader_name):
        return False
    tree.couple(name, Polynomial(leader_name, tuple(curve.coef.tolist())))
    return True


def _tied_tendons(tree: MjcfTree, equality: int) -> bool:
    """Tie the joints of fixed tendons, and tell whether that could be done."""
    model = tree.model
    first = model.eq_obj1id[equality]
    second = model.eq_obj2id[equality]
    offset, slope, *higher = model.eq_data[equality, :5]
    ratios = fixed_ratios(tree, first)
    total = model.tendon_length0[first] + offset
    if second < 0:
        return _tied_linearly(tree, ratios, total)
    others = fixed_ratios(tree, second)
    if not ratios or not others or any(higher):
        return False
    for name, ratio in others.items():
        ratios[name] = ratios.get(name, 0.0) - slope * ratio
    return _tied_linearly(tree, ratios, total - slope * model.tendon_length0[second])


def _tied_linearly(tree: MjcfTree, ratios: dict[str, float], total: float) -> bool:
    """Hold Σ ratio × position at `total`, and tell whether a lock or a coupling could do so."""
    names = [name for name, ratio in ratios.items() if ratio]
    if len(names) == 1 and _may_follow(tree, names[0], None):
        tree.locked[names[0]] = total / ratios[names[0]]
        return True
    for follower, leader in (names, names[::-1]) if len(names) == 2 else ():
        if _may_follow(tree, follower, leader):
            line = (float(total / ratios[follower]), float(-ratios[leader] / ratios[follower]))
            tree.couple(follower, Polynomial(leader, line))
            return True
    return False


def _may_follow(tree: MjcfTree, follower: str, leader: str | None) -> bool:
    """Tell whether a joint is still free, and does not already lead the one it would follow."""
    joints = tree.robot.joints
    while leader and leader != follower:
        coupling = joints[leader].coupling
        leader = coupling.leader if coupling else None
    return leader is None and follower not in tree.locked and not joints[follower].coupling
