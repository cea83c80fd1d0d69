"""Give a motion the loads that the ground was measured to apply, as inputs and as contacts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...affine.wrenches import moved_wrench
from ...contact.stances import LEAST_HELD_FORCE, loaded_stances
from ...contact.support import load_group, with_ground_loads
from ...core.arrays import Array, apply, cross, norm, resampled, unit
from ...core.choices import ContactModel
from ...core.errors import FileError, listed, unknown_name
from ...core.notices import warn
from ...description.spec import WORLD
from ...motion.motion import Motion
from ...motion.provenance import Cause, EstimatedLoad
from ...motion.recovery import needed_ground_force
from ...recordings.external_loads import MeasuredLoad
from ..checks.clock import pauses
from ..smoothing import FEWEST_SAMPLES, gaps, sample_rate, smoothed
from .estimates import SampledLoad, lacks_a_plate, missed_stances, shared_between
from .footwork import Footwork
from .stances_on_plates import stances_of

_FARTHEST_POINT = 0.6  # m from the body's origin; a foot is under half as long
_SLIGHT_SHIFT = 0.01  # m on average, which is about the error of a plate's centre of pressure
_MOST_TILT = np.radians(45)  # of the mean force from the vertical
_MAY_BEAR = 0.3  # of a foot's readiness, which it passes within 30 ms of landing
_SHORTEST_WEIGHING = 0.25  # s of the body's weight, which is about a runner's one stance
_POINT = slice(3, 6)  # among a load's values, between the force and the couple
_TROUBLES = {
    "shared_plate": (
        "Two feet stand on one plate, so each one's part of its load is unknown: {}. They are "
        "given the least forces within friction, and the legs' torques depend on that choice."
    ),
    "off_the_plates": (
        "The plates miss all or part of a stance: {}. That load is estimated from the motion, and "
        "the leg's torques there are not measured ones."
    ),
}


def with_loads(
    motion: Motion, loads: Sequence[MeasuredLoad], model: ContactModel, raw: bool
) -> Motion:
    """Add the loads to a motion. Unless they are to stay `raw`, filter them as it was filtered.

    Inverse dynamics sets the loads against the accelerations, so an impact that is filtered out of
    one alone turns up as a false torque. When and where a body is held comes from the raw loads,
    since a filter smears and rings. What no plate gives of a foot's load is estimated. The motion's
    controls are left as they are, to be recovered afterwards.
    """
    plant = motion.plant
    footwork = Footwork(motion)
    for load in loads:
        if load.body and (load.body not in plant.frames or not plant.tree.carrier(load.body)):
            raise unknown_name("moving body", load.body, filter(plant.tree.carrier, plant.frames))
        _check_coverage(load.time, footwork.time)
    stances = stances_of(
        [_at_its_centre(_in_the_world(load, footwork), footwork) for load in loads], footwork
    )
    smoother = None if raw else _smoother(motion, loads)
    sampled = []
    for stance in stances:
        whole = _sampled(stance.load, stance.bodies[0], footwork, smoother)
        is_shared = len(stance.bodies) > 1
        sampled += shared_between(whole, stance.bodies, footwork) if is_shared else [whole]
    _check_direction(np.sum([load.force for load in sampled], axis=(0, 1)), plant.gravity)
    outlines = [load.outline for load in loads if load.outline is not None]
    missed = missed_stances(sampled, outlines, footwork)

    record: dict[str, object] = {}
    if decisions := [stance.decision for stance in stances if stance.decision]:
        record["plates"] = decisions
    if outlines:
        record["plate_corners"] = [outline.tolist() for outline in outlines]
    if smoother:
        record["load_cutoff_hz"] = smoother[0]
    if spans := _spans(motion, sampled, "shared_plate") + _spans(motion, missed, "off_the_plates"):
        record["estimated_loads"] = spans
        _warn_of_estimates(spans)
    return _with_sampled_loads(motion, sampled + missed, model).with_provenance(**record)


def with_estimated_loads(motion: Motion, model: ContactModel) -> Motion:
    """Give a motion without plates the loads that its feet must have borne, if it has any feet."""
    loads = missed_stances([], [], Footwork(motion))
    if not loads:
        return motion
    spans = _spans(motion, loads, "no_plates")
    return _with_sampled_loads(motion, loads, model).with_provenance(estimated_loads=spans)


def _with_sampled_loads(
    motion: Motion, loads: Sequence[SampledLoad], model: ContactModel
) -> Motion:
    """Add up the loads on each body, as six of its inputs and as its contact."""
    plant = motion.plant
    bodies = tuple(dict.fromkeys(load.body for load in loads))
    origins = plant.tree.placements(motion.q, bodies)[..., :3, 3]
    wrenches = np.zeros((len(motion.time), len(bodies), 6))
    forces = np.zeros_like(origins)
    # Where several loads act on one body, its point is their mean, weighted by their sizes.
    levers = np.zeros_like(origins)
    sizes = np.zeros(origins.shape[:2])
    for load in loads:
        k = bodies.index(load.body)
        lever = load.point - origins[:, k]
        size = norm(load.force)
        _check_distance(load.body, size, lever)
        wrenches[:, k] += moved_wrench(load.wrench[:, None], -origins[:, k])[:, 0]
        forces[:, k] += load.force
        levers[:, k] += size[:, None] * lever
        sizes[:, k] += size
    points = origins + levers / np.maximum(sizes, 1e-300)[..., None]

    loaded = with_ground_loads(plant, bodies)
    u = np.zeros((len(motion.time), len(loaded.inputs)))
    u[:, loaded.input_indices(plant.inputs)] = motion.u
    u[:, loaded.input_indices(map(load_group, bodies))] = wrenches.reshape(len(u), -1)
    ground = loaded_stances(loaded, motion.time, motion.q, bodies, forces, points, model)
    return replace(motion, plant=loaded, u=u, ground=ground)


def _in_the_world(load: MeasuredLoad, footwork: Footwork) -> MeasuredLoad:
    """Return a load in world axes, if it was given in a body's."""
    if not load.force_frame and not load.point_frame:
        return load
    tree = footwork.motion.plant.tree
    layout = tree.coordinates
    q = layout.normalised(resampled(load.time, footwork.time, layout.continuous(footwork.motion.q)))
    frames = [load.force_frame or WORLD, load.point_frame or WORLD]
    of_force, of_point = tree.placements(q, frames).swapaxes(0, 1)
    force, point, couple = np.hsplit(load.values, 3)
    axes = of_force[:, :3, :3]
    point = apply(of_point[:, :3, :3], point) + of_point[:, :3, 3]
    return replace(load, values=np.hstack([apply(axes, force), point, apply(axes, couple)]))


def _at_its_centre(load: MeasuredLoad, footwork: Footwork) -> MeasuredLoad:
    """Move a foot's load along the level to its centre of pressure, where no couple tips it.

    Most are there already. Some programs give a force at the origin, with its moment about that.
    """
    load = _without_blanks(load)
    is_on_a_foot = footwork.foot_of(load.body) is not None if load.body else bool(footwork.feet)
    if not is_on_a_foot or (load.body and load.point_frame == load.body):
        return load
    up = footwork.motion.plant.up
    force, point, couple = np.hsplit(load.values, 3)
    pressing = force @ up
    shift = cross(up, couple) / np.where(pressing > LEAST_HELD_FORCE, pressing, np.inf)[:, None]
    if np.abs(pressing) @ norm(shift) <= _SLIGHT_SHIFT * np.abs(pressing).sum():
        return load
    return replace(load, values=np.hstack([force, point + shift, couple - cross(shift, force)]))


def weighed_mass(motion: Motion, loads: Sequence[MeasuredLoad]) -> float | None:
    """Return the mass (kg) that gives a motion these loads' impulse, where they carry all of it.

    It is None if they never do for long enough. The plant's own mass does not matter.
    """
    plant = motion.plant
    footwork = Footwork(motion)
    placed = [_at_its_centre(_in_the_world(load, footwork), footwork) for load in loads]
    smoother = _smoother(motion, loads)
    sampled = []
    upward = np.zeros(len(motion.time))
    for stance in stances_of(placed, footwork):
        whole = _sampled(stance.load, stance.bodies[0], footwork, smoother)
        sampled += [replace(whole, body=body) for body in stance.bodies]
        upward += whole.wrench[:, :3] @ plant.up
    outlines = [load.outline for load in loads if load.outline is not None]
    may_bear = footwork.readiness * lacks_a_plate(sampled, outlines, footwork) > _MAY_BEAR
    is_carried = ~may_bear.any(axis=1)
    per_kilogram = needed_ground_force(motion) @ plant.up / plant.tree.moving_mass
    seconds = np.gradient(motion.time)[is_carried]
    if seconds @ per_kilogram[is_carried] < _SHORTEST_WEIGHING * norm(plant.gravity):
        return None
    return float(seconds @ upward[is_carried] / (seconds @ per_kilogram[is_carried]))


def _sampled(
    load: MeasuredLoad, body: str, footwork: Footwork, smoother: tuple[float, int] | None
) -> SampledLoad:
    """Bring a load to the motion's samples."""
    time = footwork.time
    load = _without_blanks(load)
    force, point, couple = np.hsplit(resampled(time, load.time, load.values), 3)
    if smoother:
        wrench = _filtered_wrench(load, footwork.motion, smoother, time)
    else:
        wrench = np.hstack([force, couple + cross(point, force)])
    return SampledLoad(body, force, point, wrench, np.zeros(len(time), dtype=bool))


def _spans(motion: Motion, loads: Sequence[SampledLoad], cause: Cause) -> list[EstimatedLoad]:
    """List when each of these loads was estimated."""
    return [
        EstimatedLoad(
            body=load.body, start=motion.time[first], end=motion.time[stop - 1], cause=cause
        )
        for load in loads
        for first, stop in gaps(load.estimated)
    ]


def _warn_of_estimates(spans: Sequence[EstimatedLoad]) -> None:
    for cause, trouble in _TROUBLES.items():
        own = [span for span in spans if span.cause == cause]
        if own:
            when = listed(span.in_words() for span in own)
            warn(
                cause,
                trouble.format(when),
                bodies=list(dict.fromkeys(span.body for span in own)),
                starts=[span.start for span in own],
                ends=[span.end for span in own],
            )


def _smoother(motion: Motion, loads: Sequence[MeasuredLoad]) -> tuple[float, int] | None:
    """Return the motion's cut-off (Hz) and order, or None if the loads cannot be so filtered."""
    used = motion.provenance.filter
    if used is None or used.lowest is None:
        return None
    for load in loads:
        # A load that was sampled more coarsely holds nothing above the cut-off.
        if len(load.time) < FEWEST_SAMPLES or sample_rate(load.time) / 2 <= used.lowest[0]:
            return None
    return used.lowest


def _filtered_wrench(
    load: MeasuredLoad, motion: Motion, smoother: tuple[float, int], time: Array
) -> Array:
    """Filter a load at its own rate, and return it at `time` as a wrench (N, 6) about the origin.

    Filtering the force and its point apart would not filter their product, which is the moment.
    """
    # A swing's markers are cut at impact, so that nothing is smoothed across it. Its loads end
    # there too.
    end = motion.time[-1] if motion.provenance.capture else np.inf
    count = max(int(np.searchsorted(load.time, end - 1e-9)) + 1, FEWEST_SAMPLES)
    own_time = load.time[:count]
    force, point, couple = np.hsplit(load.values[:count], 3)
    spline = smoothed(own_time, np.hstack([force, couple + cross(point, force)]), *smoother)
    wrench: Array = spline(time.clip(own_time[0], own_time[-1]))
    return wrench


def _check_coverage(own_time: Array, time: Array) -> None:
    """Refuse a load whose own times do not span the motion's, or pause during them."""
    slack = 1.5 * np.median(np.diff(own_time))  # the times in such files are rounded
    if time[0] < own_time[0] - slack or time[-1] > own_time[-1] + slack:
        raise FileError(
            f"the loads run from {own_time[0]:g} to {own_time[-1]:g} s, and do not cover the "
            f"motion, which runs from {time[0]:g} to {time[-1]:g} s. Put them on one clock, or "
            "crop the motion with --start and --end."
        )
    for row in pauses(own_time):
        before, after = own_time[row : row + 2]
        if ((time > before + slack) & (time < after - slack)).any():
            raise FileError(
                f"the loads have no rows from {before:g} to {after:g} s, which is too long to "
                "bridge. Export them again, or choose one side with --start or --end."
            )


def _without_blanks(load: MeasuredLoad) -> MeasuredLoad:
    """Take a blank force or couple as zero, and interpolate the points that are not known."""
    values = np.nan_to_num(load.values)
    # The point of a sample without force is a filler, which must not drag its neighbour's towards
    # it.
    has_point = (norm(values[:, :3]) > 0) & ~np.isnan(load.values[:, _POINT]).any(axis=1)
    if has_point.any():
        values[:, _POINT] = resampled(load.time, load.time[has_point], values[has_point, _POINT])
    else:
        values[:, :6] = 0.0
    return replace(load, values=values)


def _check_distance(body: str, size: Array, lever: Array) -> None:
    """Refuse a force of this size (N,) whose lever (N, 3) takes it far from its body."""
    is_held = size > LEAST_HELD_FORCE
    if not is_held.any():
        return
    distance = np.average(norm(lever), weights=size * is_held)
    if distance > _FARTHEST_POINT:
        raise FileError(
            f"the load on '{body}' acts {distance:.3g} m away from that body, on average. Check "
            "that its points are in metres and in the model's axes, and that the plate belongs "
            "to this body."
        )


def _check_direction(force: Array, gravity: Array) -> None:
    """Refuse loads whose total force (3,) does not hold the body up."""
    if force.any() and gravity.any() and unit(force) @ unit(-gravity) < np.cos(_MOST_TILT):
        raise FileError(
            f"the mean load points along {np.round(unit(force), 2).tolist()}, and gravity along "
            f"{np.round(unit(gravity), 2).tolist()}. Give the force on the body, in the model's "
            "axes."
        )
