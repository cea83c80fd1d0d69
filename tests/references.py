"""Quantities derived another way than the package derives them."""

import numpy as np
import pinocchio as pin


def frame_states(plant, q, v, frame):
    """World positions (N, 3) and velocities (N, 6) straight from Pinocchio."""
    model, data, layout = plant.model, plant.model.createData(), plant._tree.coordinates
    index = model.getFrameId(frame, pin.BODY)
    positions, velocities = [], []
    for posture, speed in zip(
        layout.to_model(np.atleast_2d(q)), layout.to_model_velocity(np.atleast_2d(v)), strict=True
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
    model, data, layout = plant.model, plant.model.createData(), plant._tree.coordinates
    states = list(zip(layout.to_model(motion.q), layout.to_model_velocity(motion.v), strict=True))
    kinetic = [v @ pin.crba(model, data, q) @ v / 2 for q, v in states]
    return np.array(kinetic), np.array([pin.computePotentialEnergy(model, data, q) for q, _ in states])
