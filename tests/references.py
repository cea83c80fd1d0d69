"""Quantities derived another way than the package derives them."""

import warnings

import numpy as np
import pinocchio as pin


def frame_states(plant, q, v, frame):
    """World positions (N, 3) and velocities (N, 6) straight from Pinocchio."""
    model, data, tree = plant.model, plant.model.createData(), plant.tree
    index = model.getFrameId(frame, pin.BODY)
    positions, velocities = [], []
    for posture, speed in zip(
        tree.map.posture(np.atleast_2d(q)),
        tree.map.at(np.atleast_2d(q)).velocity(np.atleast_2d(v)),
        strict=True,
    ):
        pin.forwardKinematics(model, data, posture, speed)
        positions.append(pin.updateFramePlacement(model, data, index).translation.copy())
        velocities.append(pin.getFrameVelocity(model, data, index, pin.LOCAL_WORLD_ALIGNED).vector)
    return np.array(positions), np.array(velocities)


def position(plant, motion, frame):
    return frame_states(plant, motion.q, motion.v, frame)[0]


def speed(plant, motion, frame):
    return np.linalg.norm(frame_states(plant, motion.q, motion.v, frame)[1][:, :3], axis=1)


def energies(plant, motion):
    """Kinetic and gravitational energy, each (N,)."""
    model, data, tree = plant.model, plant.model.createData(), plant.tree
    states = list(
        zip(tree.map.posture(motion.q), tree.map.at(motion.q).velocity(motion.v), strict=True)
    )
    kinetic = [v @ pin.crba(model, data, q) @ v / 2 for q, v in states]
    return np.array(kinetic), np.array(
        [pin.computePotentialEnergy(model, data, q) for q, _ in states]
    )


def with_warnings(call, *arguments, **options):
    """What a call returns, and its warnings by code."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call(*arguments, **options)
    return result, {item.message.code: item.message for item in caught}
