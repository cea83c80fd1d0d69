"""Values that are legal, but that look like degrees or millimetres."""

import math
from collections.abc import Iterator

import numpy as np

from ..core.errors import listed
from ..core.notices import Notice, notice
from .robot import Robot
from .spec import PlantSpec

_LARGEST_OFFSET = 90.0  # m
_LARGEST_GRAVITY = 200.0  # m/s²


def looks_like_degrees(angle: float) -> bool:
    return 15 <= abs(angle) <= 360 and angle % 5 == 0


def implausible_values(robot: Robot, spec: PlantSpec) -> Iterator[Notice]:
    turning = {
        name: joint
        for name, joint in robot.joints.items()
        if joint.kind in ("revolute", "continuous")
    }
    angles = [*spec.locked.items(), *((spring.joint, spring.rest) for spring in spec.spring)]
    # Symmetric wide limits, such as ±100, are a common way to say "no limit".
    angles += [
        (name, j.upper)
        for name, j in turning.items()
        if j.upper != -j.lower or j.upper in (45, 90, 135, 180, 360)
    ]
    suspect = [name for name, angle in angles if name in turning and looks_like_degrees(angle)]
    suspect += [frame.name for frame in spec.frame if any(map(looks_like_degrees, frame.rpy))]
    if suspect:
        names = list(dict.fromkeys(suspect))
        message = (
            f"an angle or limit looks like degrees, but is read as radians, at: {listed(names)}."
        )
        yield notice("suspect_unit", message, names=names)
    outside = [
        name
        for name, value in spec.locked.items()
        if not robot.joints[name].lower <= value <= robot.joints[name].upper
    ]
    if outside:
        message = f"these joints are locked outside their ranges: {listed(outside)}."
        yield notice("locked_out_of_range", message, joints=outside)
    far = [
        name
        for name, joint in robot.joints.items()
        if np.abs(joint.origin[:3, 3]).max() > _LARGEST_OFFSET
    ]
    if far:
        message = f"an offset looks like millimetres, but is read as metres, at: {listed(far)}."
        yield notice("suspect_unit", message, names=far)
    if math.hypot(*spec.gravity) > _LARGEST_GRAVITY:
        message = f"gravity is {math.hypot(*spec.gravity):g}, and is read as m/s²."
        yield notice("suspect_unit", message, names=["gravity"])
