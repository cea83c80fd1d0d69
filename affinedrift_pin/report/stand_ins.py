"""What a body looks like when the model does not say: shapes from its joints and its inertia."""

import numpy as np

from ..core.arrays import Array, norm, unit
from ..description.bodies import ball, capsule, rod
from ..description.robot import Link, Visual
from ..description.spec import WORLD
from .names import body_words
from .presentation import BodyLayout

GREY = (0.6, 0.65, 0.7, 1.0)
_DARK_GREY = (0.36, 0.41, 0.48, 1.0)
# As shares of the model's size: the radii of a joint's ball and of a bone.
_JOINT_RADIUS = 0.045
_BONE_RADIUS = 0.028
# A link may reach this share of the size beyond twice its centre of mass. A wrong inertia would
# otherwise draw it across the whole scene.
_OVERHANG = 0.2
# kg/m³: that of a living body, and that of aluminium for a machine.
_FLESH = 1100.0
_METAL = 2700.0
_UNDER_MUSCLES = 0.4  # of a segment's radius, which leaves its muscles' lines outside it
_MOST_TIPS = 2  # bare frames on a body. More are markers, and rods to those would be spikes.


def stand_in(layout: BodyLayout, body: str) -> list[Visual]:
    """Return a capsule for each link's mass, and bones to a body's joints and tips."""
    robot = layout.robot
    links = [link for link in robot.links.values() if layout.body_of[link.name] == body]
    massive = [link for link in links if link.mass]
    if not massive:
        return []
    to_body = np.linalg.inv(layout.poses[body])
    visuals = [ball(np.zeros(3), _JOINT_RADIUS * layout.size, _DARK_GREY)]
    ends = []
    for link in massive:
        placed = to_body @ layout.poses[link.name]
        visuals += _flesh(layout, link, placed)
        ends.append((placed @ np.r_[link.com, 1])[:3])

    carried = [
        joint.child
        for joint in robot.joints.values()
        if layout.body_of[joint.parent or WORLD] == body != layout.body_of[joint.child]
    ]
    tips = [link.name for link in links if not link.mass and len(robot.beyond(link.name)) <= 1]
    for name in carried + (tips if len(tips) <= _MOST_TIPS else []):
        ends.append((to_body @ layout.poses[name])[:3, 3])
    for end in ends:
        if norm(end) > 1e-6 * layout.size:
            visuals.append(rod(np.zeros(3), end, _BONE_RADIUS * layout.size, GREY))
    return visuals


def _flesh(layout: BodyLayout, link: Link, placed: Array) -> list[Visual]:
    """Return the capsule that has a link's mass and inertia. `placed` (4, 4) is the link's pose."""
    centre = (placed @ np.r_[link.com, 1])[:3]
    moments, axes = np.linalg.eigh(link.inertia)
    length = np.sqrt(6 * max(moments[1] + moments[2] - moments[0], 0) / link.mass)
    volume = link.mass / (_FLESH if body_words(layout.robot.links) else _METAL)
    # A point mass is the ball of its volume.
    length = max(length, np.cbrt(4 * volume / np.pi))
    length = min(length, 2 * norm(link.com) + _OVERHANG * layout.size)
    radius = min(np.sqrt(volume / (np.pi * length)), length / 2)
    along = placed[:3, :3] @ axes[:, 0] * max(length / 2 - radius, 1e-4)
    drawn_radius = radius * (_UNDER_MUSCLES if layout.has_muscles else 1.0)
    visuals = capsule(centre - along, centre + along, drawn_radius, GREY)
    links = layout.robot.links.values()
    has_a_head = any("head" in other.name.lower() and other.mass for other in links)
    if link.name == "torso" and not has_a_head:  # OpenSim's torso includes the head
        top = centre + along * np.sign(along @ centre)
        visuals.append(ball(top + (drawn_radius + 0.6 * radius) * unit(top), 0.7 * radius, GREY))
    return visuals
