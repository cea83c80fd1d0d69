"""The wrench that a motion needs from the ground, and that the ground did not or cannot give."""

from dataclasses import dataclass

import numpy as np

from ...affine.wrenches import moved_wrench
from ...contact.stances import declared_stances
from ...core.arrays import Array, apply, cross, norm, skew, unit
from ...core.least_norm import least_pushes
from ...motion.motion import Motion
from ...plant.constraints.ground import OPEN, Contact
from ..ground.footwork import Footwork

# A moment of 1 N·m counts as much as this many newtons.
_PER_METRE = 2.5
_WEIGHTS = np.repeat([1.0, _PER_METRE], 3)
# N. A corner's push of this size costs as much as an error, so pushing is all but free.
_LARGE_PUSH = 3000.0
# For feet that stay put, the fit aims well inside what a shoe can do. Those that step may have
# spikes, or a pitcher's rubber to push on, so their force may lie much flatter.
_STANDING_FRICTION = 0.6
_STEPPING_FRICTION = 2.0
_MARKERS_ERROR = 30.0  # N, by which markers alone miss a plate in a walk
_INSET = 0.01  # m from the sole's edge
_EDGES = 8  # of each corner's pyramid of friction


@dataclass(frozen=True, eq=False)
class Unmet:
    """The unmet wrench at N samples, about the centre of mass."""

    #: (N, 6): the force (N) and the moment (N·m).
    wrench: Array
    #: (N, m), and (N, 3, m, nv) by q, v and a: what least squares is to make small.
    residuals: Array
    slopes: Array

    @property
    def size(self) -> Array:
        """(N,): the force and the moment together, in newtons."""
        return norm(self.wrench * _WEIGHTS)

    @property
    def rms(self) -> tuple[float, float]:
        """The RMS force (N) and moment (N·m)."""
        force, moment = np.sqrt(np.mean(norm(self.wrench.reshape(-1, 2, 3)) ** 2, axis=0))
        return float(force), float(moment)


class Ground:
    """What the plates measured under a motion, and where its feet may push unmeasured."""

    def __init__(self, loaded: Motion, footwork: Footwork) -> None:
        self._plant = footwork.motion.plant
        #: (N, 6), about the world's origin.
        self._measured = np.zeros((len(loaded.time), 6))
        self._may_push = np.zeros(footwork.readiness.shape, dtype=bool)
        if loaded.ground and loaded.ground.has_measured_loads:
            self._take_loads(loaded, footwork)
            if loaded.provenance.has_no_plates:
                # Nothing measured says when a stance ends, and a foot that drags still bears load.
                self._may_push |= footwork.readiness > 0
        elif self._plant.feet:
            self._may_push = declared_stances(self._plant, loaded.q, loaded.v)[0].modes != OPEN
        else:
            self._may_push = footwork.readiness > 0
        #: (N, edges, 6): the wrench of a newton along each edge at each corner of each foot. It is
        #: zero where that foot may not push.
        self._pushes = np.hstack(
            [
                _pushes(foot, footwork) * may_push[:, None, None]
                for foot, may_push in zip(footwork.feet, self._may_push.T, strict=True)
            ]
        )
        motion = footwork.motion
        self._of_markers, _ = self._needed(motion)
        self._projector = _free_directions(footwork)

    @property
    def is_all_measured(self) -> bool:
        return not self._may_push.any()

    def _take_loads(self, loaded: Motion, footwork: Footwork) -> None:
        assert loaded.ground is not None
        plant = loaded.plant
        for contact in loaded.ground.contacts:
            origin = plant.tree.placements(loaded.q, [contact.frame])[:, 0, :3, 3]
            wrench = loaded.u[:, None, plant.input_indices(contact.load_group)]
            is_estimated = loaded.provenance.is_estimated(loaded.time, contact.frame, shared=False)
            self._measured += moved_wrench(wrench, origin)[:, 0] * ~is_estimated[:, None]
            if (k := footwork.foot_of(contact.frame)) is not None:
                self._may_push[:, k] |= is_estimated

    def _needed(self, motion: Motion) -> tuple[Array, Array]:
        """Return the wrench (N, 6) that is needed, and the unmet one's slopes (N, 3, 6, nv)."""
        mass = self._plant.tree.moving_mass
        needed, slopes = self._plant.tree.momentum_rate(motion.q, motion.v, motion.a)
        needed[:, :3] -= mass * self._plant.gravity
        # The ground stays where it is, so its moment changes as the centre of mass moves.
        slopes[:, 0, 3:] -= skew(needed[:, :3]) @ slopes[:, 2, :3] / mass
        return needed, slopes

    def unmet(self, motion: Motion, errors: Array) -> Unmet:
        """Compare a motion's needs with the ground's wrench, whose errors (N,) are in newtons."""
        centres = self._plant.tree.centres_of_mass(motion.q)
        needed, slopes = self._needed(motion)
        lacking = needed - moved_wrench(self._measured[:, None], -centres)[:, 0]

        scales = self._projector * _WEIGHTS / errors[:, None, None]
        unmet = lacking.copy()
        if not self.is_all_measured:
            pushes = moved_wrench(self._pushes, -centres)
            effects = _LARGE_PUSH * scales @ pushes.mT
            forces = least_pushes(effects, apply(scales, lacking))
            unmet -= _LARGE_PUSH * apply(pushes.mT, forces)
            # What the edges that push can take up costs only as much as their pushing.
            active = effects * (forces > 0)[:, None]
            scales = np.linalg.solve(np.linalg.cholesky(np.eye(6) + active @ active.mT), scales)
        unmet = apply(self._projector, unmet * _WEIGHTS) / _WEIGHTS
        # Where no plate says otherwise, the markers' own wrench is still the best estimate.
        keeping = np.multiply.outer(self._may_push.any(axis=1), np.diag(_WEIGHTS / _MARKERS_ERROR))
        residuals = np.hstack([apply(scales, lacking), apply(keeping, needed - self._of_markers)])
        return Unmet(unmet, residuals, np.hstack([scales, keeping])[:, None] @ slopes)


def _pushes(foot: Contact, footwork: Footwork) -> Array:
    """Return the wrenches (N, edges, 6) about the origin of a foot's pushes."""
    frame = footwork.frames[foot.frame]
    inwards = unit(foot.patch.mean(axis=0) - foot.patch)
    corners = frame.position[:, None] + (foot.patch + _INSET * inwards) @ frame.rotation.mT
    angles = 2 * np.pi * np.arange(_EDGES) / _EDGES
    slant = min(_STANDING_FRICTION, foot.friction) if footwork.stays_put else _STEPPING_FRICTION
    edges = np.column_stack([np.ones(_EDGES), slant * np.cos(angles), slant * np.sin(angles)])
    forces = np.broadcast_to(edges @ foot.axes, (*corners.shape[:2], _EDGES, 3))
    wrenches = np.concatenate([forces, cross(corners[:, :, None], forces)], axis=-1)
    return wrenches.reshape(len(corners), -1, 6)


def _free_directions(footwork: Footwork) -> Array:
    """Return the projector (N, 6, 6) on the weighted wrenches that move the root.

    A planar model's joints take up the others.
    """
    motion = footwork.motion
    frame = footwork.frames[footwork.names[0]]
    twists = frame.jacobian[..., footwork.root]
    levers = motion.plant.tree.centres_of_mass(motion.q) - frame.position
    twists[:, :3] -= skew(levers) @ twists[:, 3:]
    basis, _ = np.linalg.qr(twists / _WEIGHTS[:, None])
    return np.asarray(basis @ basis.mT)
