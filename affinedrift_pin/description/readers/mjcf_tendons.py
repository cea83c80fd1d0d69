"""The tendons of an MJCF model. A fixed one sums joints, and a spatial one runs through sites."""

from typing import Any

import numpy as np

from .mjcf_tree import MjcfTree

_JOINT, _PULLEY, _SITE = 1, 2, 3  # MuJoCo's mjtWrap; the others are shapes to wrap round
# Limits that lie closer than this (m or rad) tie joints together all the time, as an equality does.
_NARROW_RANGE = 0.01


def tendon_name(model: Any, tendon: int) -> str:
    return str(model.tendon(tendon).name or f"tendon_{tendon}")


def _steps(model: Any, tendon: int) -> list[tuple[int, int, float]]:
    """List the kind, the object and the number of each step along a tendon."""
    first = model.tendon_adr[tendon]
    span = slice(first, first + model.tendon_num[tendon])
    columns = (model.wrap_type[span], model.wrap_objid[span], model.wrap_prm[span])
    return list(zip(*(column.tolist() for column in columns), strict=True))


def fixed_ratios(tree: MjcfTree, tendon: int) -> dict[str, float]:
    """Return each joint's coefficient in a fixed tendon's length. A spatial tendon has none."""
    ratios: dict[str, float] = {}
    for kind, joint, coefficient in _steps(tree.model, tendon):
        if kind == _JOINT:
            name = tree.joint_names[joint]
            ratios[name] = ratios.get(name, 0.0) + coefficient
    return ratios


def is_wrapped(model: Any, tendon: int) -> bool:
    """Tell whether a tendon wraps round a shape, or rubs where it bends."""
    wraps = any(kind > _SITE for kind, _, _ in _steps(model, tendon))
    return bool(wraps or model.tendon_capnum[tendon])


def add_tendons(tree: MjcfTree) -> None:
    """Add each tendon that bears a passive load, or that an input has been given."""
    model = tree.model
    driven = {table.get("tendon") for table in tree.tables["input"]}
    for tendon in range(model.ntendon):
        name = tendon_name(model, tendon)
        lower, upper = model.tendon_range[tendon]
        if model.tendon_limited[tendon] and upper - lower < _NARROW_RANGE:
            tree.cannot_read("tendon_constraint", f"the tight limits of the tendon '{name}'")
        if model.tendon_armature[tendon] and not _is_given_to_a_motor(tree, tendon):
            tree.cannot_read("tendon_armature", f"the armature of the tendon '{name}'")
        passives = {
            "stiffness": model.tendon_stiffness[tendon],
            "damping": model.tendon_damping[tendon],
            "friction": model.tendon_frictionloss[tendon],
        }
        if not any(passives.values()) and name not in driven:
            continue
        if is_wrapped(model, tendon):
            tree.cannot_read("wrapping", f"the tendon '{name}', which wraps round a shape")
            continue
        tree.add_table(
            "tendon",
            name=name,
            joints=fixed_ratios(tree, tendon),
            path=_path(tree, tendon),
            rest=model.tendon_lengthspring[tendon],
            **passives,
        )


def _is_given_to_a_motor(tree: MjcfTree, tendon: int) -> bool:
    """Give a fixed tendon's armature to a motor that turns with it, if there is one."""
    ratios = fixed_ratios(tree, tendon)
    own = np.array(list(ratios.values()))
    for table in tree.tables["transmission"]:
        if list(table["joints"]) == list(ratios) and own.any():
            row = np.array(table["ratios"][0])
            gear = row @ own / (own @ own)
            if np.allclose(row, gear * own):
                earlier = table.get("inertia", [0.0])[0]
                table["inertia"] = [earlier + float(tree.model.tendon_armature[tendon] / gear**2)]
                return True
    return False


def _path(tree: MjcfTree, tendon: int) -> list[dict[str, Any]]:
    """Return the points of a spatial tendon. A fixed one has none."""
    model = tree.model
    points = []
    pulley = None
    for kind, site, number in _steps(model, tendon):
        if kind == _PULLEY:
            pulley = number
        elif kind == _SITE:
            link = tree.link_names[model.site_bodyid[site]]
            points.append({"frame": link, "xyz": model.site_pos[site], "pulley": pulley})
            pulley = None
    return points
