"""A throw's measures: the ball's speed, and the loads at the elbow and the shoulder."""

from dataclasses import dataclass

import numpy as np

from ..analysis.sampled.chunks import Chunks, TableWriter
from ..analysis.what_if.outcomes import frame_speed
from ..core.arrays import Array, apply
from ..core.schema import Stored
from .builder import BALL, person_of
from .chains import OUTWARD
from .shoulders import anatomical_angles


class Peak(Stored):
    value: float
    time: float


class ThrowSection(Stored):
    """A throw's figures in SI units, as the summary stores them."""

    hand: str
    #: Of the ball's centre, which the model fixes in the hand.
    hand_speed: float
    peaks: dict[str, Peak]


@dataclass(frozen=True, eq=False)
class Throw:
    time: Array
    #: (N,) each, in SI units. docs/people.md explains them.
    columns: dict[str, Array]
    figures: ThrowSection


def throw_findings(samples: Chunks, write: TableWriter) -> Throw:
    """Write the table throw, for a motion that ends at release."""
    motion = samples.motion
    tree = motion.plant.tree
    side = person_of(motion.plant).hand
    joints = (f"{side}_elbow_flexion", motion.plant.groups[f"{side}_shoulder"][-1])
    pieces = [
        [chunk.parts.joint_wrench(joint).total for joint in joints]
        for chunk in samples.each("Throw")
    ]
    at_elbow, at_shoulder = np.concatenate(pieces, axis=1)
    # The elbow's axes bend with the forearm, and do not turn with its pronation.
    links = [f"{side}_elbow_flexion_link", f"{side}_upper_arm"]
    to_elbow, to_arm = tree.placements(motion.q, links)[..., :3, :3].swapaxes(0, 1).mT
    elbow_moment = apply(to_elbow, at_elbow[:, 3:])
    shoulder_moment = apply(to_arm, at_shoulder[:, 3:])
    inward = -OUTWARD[side]
    angles = anatomical_angles(motion, side)
    columns = {
        "hand_speed": frame_speed(motion.plant, motion.q, motion.v, BALL),
        "elbow_varus_moment": inward * elbow_moment[:, 0],
        "elbow_flexion_moment": -elbow_moment[:, 1],
        "elbow_compression_force": apply(to_elbow, at_elbow[:, :3])[:, 2],
        "shoulder_rotation_moment": inward * shoulder_moment[:, 2],
        "shoulder_compression_force": apply(to_arm, at_shoulder[:, :3])[:, 2],
        "shoulder_layback": -angles["rotation"],
        "shoulder_rotation_rate": angles["rotation_rate"],
    }
    write("throw", [("time", motion.time), *columns.items()])
    peaks = {
        name: Peak(value=values.max(), time=motion.time[values.argmax()])
        for name, values in columns.items()
    }
    figures = ThrowSection(hand=side, hand_speed=columns["hand_speed"][-1], peaks=peaks)
    return Throw(motion.time, columns, figures)
