"""The load on each foot where no plate gives it: on a plate that two share, or off the plates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from ...affine.inputs.inverse import needed_load
from ...affine.wrenches import moved_wrench
from ...contact.sharing import corner_forces, raised_cost
from ...contact.stances import LEAST_HELD_FORCE
from ...core.arrays import Array, apply, chunks, cross, norm, skew, unit
from ..smoothing import gaps
from .footwork import Footwork
from .stances_on_plates import is_over

# To the sharing, a miss of this many newtons, or of this many N·m, costs as much as a newton at a
# corner. So the net force is all but met, and a moment that needs the pressure outside the soles
# does not turn the force.
_FORCE_ERROR = 0.02
_MOMENT_ERROR = 0.02
# A leg pushes far more easily along the line to the centre of mass than across it. So in double
# support the front foot brakes and the rear one propels, as they are measured to.
_SIDEWAYS_EASE = 0.5
# Of the weight, over this many seconds. The plates and the motion of a good trial differ by half.
_MISSED_STANCE = 0.3
_LASTING = 0.1


@dataclass(frozen=True, eq=False)
class SampledLoad:
    """A load on one body at a motion's samples, in world axes.

    Attributes:
        force: (N, 3) newtons, unfiltered.
        point: (N, 3) metres: where that acts.
        wrench: (N, 6): the force, and its moment about the origin, filtered like the motion.
        estimated: (N,): where it was not measured on this body alone.
    """

    body: str
    force: Array
    point: Array
    wrench: Array
    estimated: Array


def shared_between(
    load: SampledLoad, bodies: Sequence[str], footwork: Footwork
) -> list[SampledLoad]:
    """Share one plate's load between feet, with the least forces within friction."""
    feet = [k for body in bodies if (k := footwork.foot_of(body)) is not None]
    soles = _Soles(footwork, feet)
    offsets = soles.corners - load.point[:, None]
    effects = np.concatenate(
        [np.broadcast_to(np.eye(3), (*offsets.shape, 3)), skew(offsets)], axis=2
    )
    about_point = moved_wrench(load.wrench[:, None], -load.point)[:, 0]
    errors = np.repeat([_FORCE_ERROR, _MOMENT_ERROR], 3)
    is_loaded = norm(load.force) > LEAST_HELD_FORCE
    readiness = footwork.readiness[:, feet]
    effects = effects.swapaxes(1, 2) / errors[:, None, None]
    parts = soles.loads(effects, about_point / errors, readiness * is_loaded[:, None])

    # The plate measured the whole, so what the corners could not give is shared out as the rest is.
    sizes = np.array([norm(part.force) for part in parts]).T + 1e-6 * (readiness + 1e-6)
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    rest = load.wrench - np.sum([part.wrench for part in parts], axis=0)
    are_both_loaded = (sizes > LEAST_HELD_FORCE).sum(axis=1) > 1
    return [
        SampledLoad(
            body,
            force=share[:, None] * load.force,
            point=np.where(are_both_loaded[:, None], part.point, load.point),
            wrench=part.wrench + share[:, None] * rest,
            estimated=are_both_loaded,
        )
        for body, part, share in zip(bodies, parts, shares.T, strict=True)
    ]


def missed_stances(
    measured: Sequence[SampledLoad], outlines: Sequence[Array], footwork: Footwork
) -> list[SampledLoad]:
    """Estimate the loads of the stances that the plates missed, wholly or in part.

    Such a stance shows as a lasting lack of support while a foot that has no plate of its own is
    still. `outlines` are the plates' corners, where those are known.
    """
    motion = footwork.motion
    plant = motion.plant
    root = footwork.root
    # Samples that lie further apart are single instants, which cannot show that a lack lasts.
    if not root.size or np.diff(motion.time).min(initial=np.inf) > _LASTING:
        return []
    soles = _Soles(footwork, range(len(footwork.feet)))
    errors = np.where(plant.tree.coordinates.is_length[root], _FORCE_ERROR, _MOMENT_ERROR)
    effects = soles.jacobians[..., root].transpose(0, 3, 1, 2) / errors[:, None, None]
    wanted = _unexplained(footwork, measured)[:, root] / errors
    readiness = footwork.readiness * lacks_a_plate(measured, outlines, footwork)

    least = _MISSED_STANCE * plant.weight
    width = max(1, int(np.searchsorted(motion.time, motion.time[0] + _LASTING)))
    is_missed = np.zeros(readiness.shape, dtype=bool)
    for k, trial in enumerate(soles.loads(effects, wanted, readiness)):
        support = uniform_filter1d(trial.force @ plant.up, width, mode="reflect")
        for first, stop in gaps(trial.estimated):
            is_missed[first:stop, k] = support[first:stop].max() > least
    if not is_missed.any():
        return []
    loads = soles.loads(effects, wanted, readiness * is_missed)
    return [load for load in loads if load.estimated.any()]


def _unexplained(footwork: Footwork, measured: Sequence[SampledLoad]) -> Array:
    """Return the load (N, nv) that the motion needs beyond its disturbances and these loads."""
    motion = footwork.motion
    plant = motion.plant
    needed = np.empty_like(motion.a)
    bodies = [load.body for load in measured]
    for rows in chunks(len(needed)):
        q = motion.q[rows]
        terms = plant.terms(q, motion.v[rows])
        needed[rows] = needed_load(plant, terms, motion.a[rows], motion.u[rows] * ~plant.is_control)
        frames = plant.tree.kinematics(q, motion.v[rows], list(dict.fromkeys(bodies))).frames
        for load in measured:
            frame = frames[load.body]
            about_origin = moved_wrench(load.wrench[rows, None], -frame.position)[:, 0]
            needed[rows] -= apply(frame.jacobian.mT, about_origin)
    return needed


def lacks_a_plate(
    measured: Sequence[SampledLoad], outlines: Sequence[Array], footwork: Footwork
) -> Array:
    """Mark (N, K) the feet that have no measured load, or whose sole reaches beyond the plates."""
    is_measured = np.zeros(footwork.readiness.shape, dtype=bool)
    for load in measured:
        if (k := footwork.foot_of(load.body)) is not None:
            is_measured[:, k] |= norm(load.force) > LEAST_HELD_FORCE
    up = footwork.motion.plant.up
    for k, sole in enumerate(footwork.soles if outlines else ()):
        is_on_a_plate = np.any([is_over(outline, sole, up) for outline in outlines], axis=0)
        # A nominal sole may overhang a little where the real one does not.
        is_measured[:, k] &= is_on_a_plate.mean(axis=1) > 0.85
    return ~is_measured


class _Soles:
    """The P corners of some of the feet, one foot after another."""

    def __init__(self, footwork: Footwork, feet: Sequence[int]) -> None:
        self._feet = [footwork.feet[k] for k in feet]
        self._owners = np.repeat(np.arange(len(feet)), [len(foot.patch) for foot in self._feet])
        corners = []
        jacobians = []
        costs = []
        for k, foot in zip(feet, self._feet, strict=True):
            frame = footwork.frames[foot.frame]
            levers = footwork.levers(k, foot.patch)
            linear, angular = np.split(frame.jacobian[:, None], 2, axis=2)
            corners.append(frame.position[:, None] + levers)
            jacobians.append(linear - skew(levers) @ angular)
            costs.append(raised_cost(levers @ foot.normal))
        #: (N, P, 3) in the world, and their Jacobians (N, P, 3, nv).
        self.corners = np.concatenate(corners, axis=1)
        self.jacobians = np.concatenate(jacobians, axis=1)
        motion = footwork.motion
        along_leg = unit(motion.plant.tree.centres_of_mass(motion.q)[:, None] - self.corners)
        towards_body = along_leg[..., :, None] * along_leg[..., None, :]
        ease = towards_body + _SIDEWAYS_EASE * (np.eye(3) - towards_body)
        self._ease = ease / np.hstack(costs)[..., None, None]

    def loads(self, effects: Array, wanted: Array, readiness: Array) -> list[SampledLoad]:
        """Return each foot's part of `corner_forces`, given how ready (N, feet) it is for load."""
        ease = readiness[:, self._owners, None, None] * self._ease
        forces = corner_forces(self._feet[0], effects, wanted, ease)
        loads = []
        for k, foot in enumerate(self._feet):
            own = forces[:, self._owners == k]
            corners = self.corners[:, self._owners == k]
            pressing = np.maximum(own @ foot.normal, 1e-9)[..., None]
            point = (pressing * corners).sum(axis=1) / pressing.sum(axis=1)
            force = own.sum(axis=1)
            wrench = np.hstack([force, cross(corners, own).sum(axis=1)])
            loads.append(
                SampledLoad(foot.frame, force, point, wrench, norm(force) > LEAST_HELD_FORCE)
            )
        return loads
