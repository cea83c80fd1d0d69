"""Values that are legal, but that look like degrees or millimetres."""

import math
from collections.abc import Iterator

import numpy as np

from ..core.errors import listed
from ..core.notices import Notice, notice
from .robot import Robot
from .spec import PlantSpec

# Beyond these, a joint's offset and gravity are taken to be in a smaller unit than the metre.
_LARGEST_OFFSET = 90.0  # m
_LARGEST_GRAVITY = 200.0  # m/s²
_COMMON_LIMITS_IN_DEGREES = (45, 90, 135, 180, 360)


def looks_like_degrees(angle: float) -> bool:
    """Tell whether an angle is a round number of degrees, and over two turns as radians."""
    return 15 <= abs(angle) <= 360 and angle % 5 == 0


def implausible_values(robot: Robot, spec: PlantSpec) -> Iterator[Notice]:
    """Yield a notice for each suspect unit, and one for joints locked outside their ranges."""
    in_degrees = _names_in_degrees(robot, spec)
    if in_degrees:
        message = (
            "an angle or limit looks like degrees, but is read as radians, at: "
            f"{listed(in_degrees)}."
        )
        yield notice("suspect_unit", message, quantity="angle", names=in_degrees)

    outside = []
    for name, position in spec.locked.items():
        joint = robot.joints[name]
        if not joint.lower <= position <= joint.upper:
            outside.append(name)
    if outside:
        message = f"these joints are locked outside their ranges: {listed(outside)}."
        yield notice("locked_out_of_range", message, joints=outside)

    far = []
    for name, joint in robot.joints.items():
        offset = joint.origin[:3, 3]
        if np.abs(offset).max() > _LARGEST_OFFSET:
            far.append(name)
    if far:
        message = f"an offset looks like millimetres, but is read as metres, at: {listed(far)}."
        yield notice("suspect_unit", message, quantity="offset", names=far)

    gravity = math.hypot(*spec.gravity)
    if gravity > _LARGEST_GRAVITY:
        message = f"gravity is {gravity:g}, and is read as m/s²."
        yield notice("suspect_unit", message, quantity="gravity", names=["gravity"])


def _names_in_degrees(robot: Robot, spec: PlantSpec) -> list[str]:
    """List the joints and frames whose lock, rest angle, limit or rotation looks like degrees."""
    angles = list(spec.locked.items())
    angles += [(spring.joint, spring.rest) for spring in spec.spring]
    hinges = set()
    for name, joint in robot.joints.items():
        if joint.kind in ("revolute", "continuous"):
            hinges.add(name)
        # Symmetric wide limits, such as ±100, are a common way to say "no limit".
        if joint.upper != -joint.lower or joint.upper in _COMMON_LIMITS_IN_DEGREES:
            angles.append((name, joint.upper))
    names = [name for name, angle in angles if name in hinges and looks_like_degrees(angle)]
    names += [frame.name for frame in spec.frame if any(map(looks_like_degrees, frame.rpy))]
    return list(dict.fromkeys(names))
