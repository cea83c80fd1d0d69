"""Move a motion that was fitted to markers until the ground could have produced it.

Markers are fitted one frame at a time, so nothing makes the accelerations agree with the plates,
or with feet that can only push. This minimises the unmet wrench and the markers' shifts together.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ...affine.projection import close_in_place
from ...core.arrays import Array, chunks, norm
from ...core.notices import collected_warnings
from ...motion.motion import Motion
from ...motion.provenance import Consistency
from ..ground.footwork import Footwork
from ..smoothing import sample_rate
from ..states_of_postures import states_of_postures
from .spline import Offsets
from .unmet import Ground

#: m. Skin moves by at least this much, however well a marker seems to fit.
LEAST_MARKER_ERROR = 0.003
#: m: the error of what must stay where it is, such as a standing foot, a club or a loop.
HELD = 1e-4
_ANGLE_ERROR = 0.06  # rad, which settles the angles that no marker shows
_SPRING_ERROR = 1e-3  # rad, for a joint that only a spring holds
_FOOT_SIZE = 0.1  # m, which turns a foot's rotation into a shift

# N, at each step of Gauss-Newton. The first are loose, while the pushing corners are being found.
_FORCE_ERRORS = (30.0, 30.0, 10.0, 3.0, 3.0)
# Of the unmet wrench nearby. A large one comes from flesh that shakes, which no rigid body can
# follow, so it is not to be removed at any cost to the markers.
_MODEL_ERROR = 0.02
_KNOT_SPACING = 0.025  # s, which follows a heel strike as a filter leaves it
_RESISTED = 12.0  # Hz, above which a shift costs more for its acceleration than for its size
_FEWEST_SAMPLES_PER_KNOT = 2
_UNFILTERED = 20.0  # Hz, which stands in for the cut-off of markers that needed none


def made_consistent(
    motion: Motion, add_loads: Callable[[Motion], Motion], errors: Mapping[str, float]
) -> Motion:
    """Return the corrected motion with its loads. One that does not stand on feet is not moved.

    Args:
        motion: The kinematic fit, without a ground.
        add_loads: Gives such a motion its loads, measured or estimated, if it has any.
        errors: How far (m RMS) each marker's frame may be from its true place.
    """
    footwork = Footwork(motion)
    if not footwork.root.size:
        return add_loads(motion)
    with collected_warnings():  # the corrected motion gets them again
        ground = Ground(add_loads(motion), footwork)
    smoothing = motion.provenance.filter
    cutoff = min(smoothing.cutoffs if smoothing else (), default=_UNFILTERED)
    spacing = max(_KNOT_SPACING, _FEWEST_SAMPLES_PER_KNOT / sample_rate(motion.time))
    correction = Offsets(motion.time, spacing, len(motion.plant.coordinates))
    correction.resist(_stiffness(footwork, errors), _RESISTED)

    before = ground.unmet(motion, np.full(len(motion.time), _FORCE_ERRORS[-1]))
    width = max(1, round(sample_rate(motion.time) / cutoff))
    model_errors = _MODEL_ERROR * uniform_filter1d(maximum_filter1d(before.size, width), width)
    move = _Mover(motion)
    moved = motion
    # Against plates alone the problem is so nearly linear that two steps solve it.
    for force_error in _FORCE_ERRORS[-2:] if ground.is_all_measured else _FORCE_ERRORS:
        unmet = ground.unmet(moved, np.hypot(force_error, model_errors))
        correction.step(unmet.residuals, unmet.slopes)
        moved = move(correction)

    # A wrong mass or a missed load must stay a residual, and not pull the body off its markers.
    shifts = _marker_shifts(motion, moved, errors)
    excess = _rms(shifts) / _rms(np.array(list(errors.values())))
    if excess > 1:
        correction.coefficients /= excess
        moved = move(correction)
        shifts = _marker_shifts(motion, moved, errors)

    after = ground.unmet(moved, np.full(len(motion.time), _FORCE_ERRORS[-1]))
    is_angle = ~motion.plant.tree.coordinates.is_length
    record = Consistency(
        marker_shift=_rms(shifts),
        largest_marker_shift=shifts.max(),
        largest_angle_change=np.abs(correction.values[:, 0, is_angle]).max(initial=0.0),
        unmet_force=(before.rms[0], after.rms[0]),
        unmet_moment=(before.rms[1], after.rms[1]),
    )
    return add_loads(moved.with_provenance(consistent_fit=record))


def _stiffness(footwork: Footwork, errors: Mapping[str, float]) -> Array:
    """Return S (N, nv, nv), for which δq' S δq sums the squares of the shifts over their errors."""
    motion = footwork.motion
    plant = motion.plant
    tree = plant.tree
    is_sprung = np.isin(plant.coordinates, [spring.joint for spring in plant.spec.spring])
    is_driven = plant.is_driven(motion.q[0])
    own_errors = np.where(is_sprung & ~is_driven, _SPRING_ERROR, _ANGLE_ERROR) * tree.step
    stiffness = np.tile(np.diag(own_errors**-2), (len(motion.time), 1, 1))
    foot_scales = np.repeat([1, _FOOT_SIZE], 3)[:, None] / HELD
    for rows in chunks(len(motion.time)):
        frames = tree.kinematics_at_rest(motion.q[rows], list(errors)).frames
        shifts = [frames[name].jacobian[:, :3] / error for name, error in errors.items()]
        for k, name in enumerate(footwork.names):
            weights = footwork.readiness[rows, k, None, None] * foot_scales
            shifts.append(weights * footwork.frames[name].jacobian[rows])
        if plant.constraints.count:
            shifts.append(plant.constraints.rows_at(motion.q[rows]).jacobian * tree.length / HELD)
        stacked = np.concatenate(shifts, axis=1)
        stiffness[rows] += stacked.mT @ stacked
    return stiffness


class _Mover:
    """Adds offsets to a motion's postures, and the change in their rates to its own rates.

    Its own are kept, since frames beyond its ends may have gone into them.
    """

    def __init__(self, motion: Motion) -> None:
        self._motion = motion
        _, self._v, self._a, _ = states_of_postures(motion.plant, motion.time, motion.q)

    def __call__(self, offsets: Offsets) -> Motion:
        motion = self._motion
        plant = motion.plant
        postures = plant.tree.coordinates.moved(motion.q, offsets.values[:, 0])
        q, v, a, _ = states_of_postures(plant, motion.time, postures)
        v += motion.v - self._v
        a += motion.a - self._a
        close_in_place(plant, q, v, a)
        return replace(motion, q=q, v=v, a=a)


def _marker_shifts(before: Motion, after: Motion, errors: Mapping[str, float]) -> Array:
    """Return how far (N, markers) each marker's frame has moved, in metres."""
    tree = before.plant.tree
    change = tree.placements(after.q, list(errors)) - tree.placements(before.q, list(errors))
    return norm(change[..., :3, 3])


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
