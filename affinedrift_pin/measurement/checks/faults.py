"""Glitches in a motion.

Each is repaired, and the doubt that is left is judged by its effect on the torques. A column's
`scale` is what stands for one radian in its unit: 1 for an angle, and a typical length for a slide.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import cumulative_trapezoid

from ...core.arrays import Array
from ...core.errors import listed
from ...core.notices import Notice, issue, notice, warn
from ...motion.motion import Motion
from ..effects import Effect, effect_on_inputs
from .angles import scalar_joints
from .clamps import Corner, clamped_spans, corners_of
from .jumps import Jump, find_jumps
from .samples import Samples

# Repairing a jump under this (rad, or typical lengths) moves an angle by under 3°, which skin
# markers do not resolve.
_WORTH_NAMING = 0.1
# A radian in this time (s) is a velocity's scale, so spikes under 0.5 rad/s are only smoothed.
_SPIKE_TIME = 0.04
# A fault is severe if it changes the torques by this share of their RMS, or any of them by this
# share of the largest.
_SEVERE_RMS = 0.15
_SEVERE_PEAK = 0.5
# The choice of a cut-off changes the torques by this share of the largest.
_NEGLIGIBLE_PEAK = 0.1


@dataclass(frozen=True)
class Fault:
    """A doubt about one position: which side of a step is right, or whether a stop was real.

    Attributes:
        notice: The warning to give, if it matters.
        in_q: The position's index in q.
        steps: Those that were eased.
        corners: Those that were rounded.
        is_large: Whether the angles alone are wrong enough to name it, however little the torques
            change.
    """

    notice: Notice
    in_q: int
    steps: Sequence[Jump] = ()
    corners: Sequence[Corner] = ()
    is_large: bool = False


def repaired_faults(samples: Samples) -> list[Fault]:
    """Repair the samples in place, and return what is left to be judged."""
    tree = samples.plant.tree
    scales = tree.position_steps
    if not samples.reported.all():
        _cut_at_large_steps(samples, scales)
    faults = [_repair_jumps(samples, in_q, scale) for in_q, scale in enumerate(scales)]
    tree.coordinates.normalised(samples.values["q"])

    travel = samples.travel()
    has_v = samples.measured("v")
    has_a = samples.measured("a")
    for in_v in np.flatnonzero(has_v & ~has_a).tolist():
        _repair_spikes(samples, in_v, travel[:, in_v])
    for in_q, in_v, joint in scalar_joints(samples.plant):
        if not has_v[in_v]:
            _check_speed(samples, in_q, joint.velocity)
        # Given rates are used as they are, and a stop that they show too is a real one.
        if not (has_v[in_v] or has_a[in_v]):
            faults.append(_repair_clamps(samples, in_q, scales[in_q]))
    return [fault for fault in faults if fault]


def _is_large(jump: Jump, scale: float) -> bool:
    return abs(jump.size) > _WORTH_NAMING * scale


def _cut_at_large_steps(samples: Samples, scales: Array) -> None:
    """Drop what lies beyond a large step outside the reported rows, so as not to ease into it."""
    for in_q, scale in enumerate(scales):
        jumps, _ = find_jumps(samples.time, samples.column("q", in_q), scale)
        breaks: list[int] = []
        for jump in jumps:
            if jump.is_step and _is_large(jump, scale):
                breaks += range(jump.first, jump.last)
        samples.cut_at_breaks(np.array(breaks, dtype=int))


def _repair_jumps(samples: Samples, in_q: int, scale: float) -> Fault | None:
    """Remove leaps from a position and ease its steps. Return the fault of any reported step."""
    column = samples.column("q", in_q)
    heading = samples.headings["q", in_q]
    jumps, continuous = find_jumps(samples.time, column, scale)
    if not jumps:
        return None
    column[:] = continuous + sum(jump.eased(samples.time) for jump in jumps)

    reported = [jump for jump in jumps if samples.reported[jump.rows].any()]
    if not reported:
        return None
    _record_repairs(samples, heading, [jump.time for jump in reported])
    reported.sort(key=lambda jump: -abs(jump.size))
    leaps = [jump for jump in reported if not jump.is_step]
    steps = [jump for jump in reported if jump.is_step]
    if leaps and _is_large(leaps[0], scale):
        _warn_of_leap(samples, "q", in_q, leaps[0])
    if not steps:
        return None
    step = steps[0]
    message = (
        f"{samples.place('q', in_q, step.row)}: the value steps by {step.lasting:.3g} (SI) at "
        f"{step.time:g} s and stays, as when inverse kinematics lands on another solution. The "
        f"step is eased over {step.easing:.2g} s, but one side of it is wrong. Correct it, or "
        "choose the right side with --start or --end."
    )
    warning = notice(
        "step",
        message,
        column=heading,
        time=step.time,
        size=step.lasting,
        start=step.time - step.easing / 2,
        end=step.time + step.easing / 2,
    )
    return Fault(warning, in_q, steps, is_large=_is_large(step, scale))


def _repair_spikes(samples: Samples, in_v: int, position: Array) -> None:
    """Take out of a given velocity the leaps that its position (N,) does not show.

    Steps are left, since a velocity really does step at an impact.
    """
    time = samples.time
    column = samples.column("v", in_v)
    jumps, _ = find_jumps(time, column, samples.plant.tree.step[in_v] / _SPIKE_TIME)
    spikes = []
    for jump in jumps:
        rows = jump.rows
        sound_rows = [row for row in (jump.first, jump.last) if 0 < row < len(time) - 1]
        if jump.is_step or not sound_rows:
            continue
        bridged = np.interp(time[rows], time[sound_rows], column[sound_rows])
        error_as_given = _integration_error(time[rows], column[rows], position[rows])
        error_if_bridged = _integration_error(time[rows], bridged, position[rows])
        if error_if_bridged < error_as_given:
            column[rows] = bridged
            if samples.reported[rows].any():
                spikes.append(jump)
    if not spikes:
        return
    _record_repairs(samples, samples.headings["v", in_v], [spike.time for spike in spikes])
    # A velocity that was differenced from a glitch in its position has no fault of its own.
    if samples.position_heading(in_v) not in samples.provenance.repaired:
        largest = max(spikes, key=lambda spike: abs(spike.size))
        _warn_of_leap(samples, "v", in_v, largest)


def _integration_error(time: Array, velocity: Array, position: Array) -> float:
    """Return how far a velocity's integral drifts from the position."""
    integral = cumulative_trapezoid(velocity, time, initial=0)
    return float(np.ptp(integral - position))


def _warn_of_leap(samples: Samples, name: str, index: int, leap: Jump) -> None:
    place = samples.place(name, index, leap.row)
    message = (
        f"{place}: the value leaps out of line by {leap.size:.3g} (SI), and is treated as a gap."
    )
    warn("leap", message, column=samples.headings[name, index], time=leap.time, size=leap.size)


def _check_speed(samples: Samples, in_q: int, limit: float) -> None:
    """Warn if a position moves at over 1.5 times its velocity limit in a tenth of the rows."""
    speeds = np.abs(np.diff(samples.column("q", in_q))) / np.diff(samples.time)
    if speeds.size and np.quantile(speeds, 0.9) > 1.5 * limit:
        heading = samples.headings["q", in_q]
        fastest = float(speeds.max())
        message = (
            f"'{heading}' moves at up to {fastest:.3g}, far over its velocity limit. Check the "
            "units."
        )
        warn("too_fast", message, column=heading, speed=fastest)


def _repair_clamps(samples: Samples, in_q: int, scale: float) -> Fault | None:
    """Round the corners where a position is clamped. Return the fault of any reported clamp."""
    time = samples.time
    column = samples.column("q", in_q)
    heading = samples.headings["q", in_q]
    spans = clamped_spans(column)
    corners = []
    for span in spans:
        corners += corners_of(time, column, span, scale)
    column += sum(corner.rounding(time) for corner in corners)

    reported = [(first, last) for first, last in spans if samples.reported[first : last + 1].any()]
    if not reported:
        return None
    _record_repairs(samples, heading, [float(time[first]) for first, _ in reported])
    times = listed(f"from {time[first]:g} to {time[last]:g} s" for first, last in reported[:5])
    first, last = reported[0]
    message = (
        f"{samples.place('q', in_q, first)}: the value is clamped at a limit {times}. Its "
        "corners are rounded, but the torques there and what lies beyond the limit are not "
        "known. Widen the range that produced it."
    )
    start = float(time[first])
    end = float(time[last])
    warning = notice("clamp", message, column=heading, start=start, end=end)
    return Fault(warning, in_q, corners=corners)


def _record_repairs(samples: Samples, heading: str, times: list[float]) -> None:
    repaired = samples.provenance.repaired
    all_times = sorted([*repaired.get(heading, ()), *times])
    samples.note(repaired=repaired | {heading: all_times})


def judge_faults(faults: Sequence[Fault], motion: Motion, is_derived: Array) -> None:
    """Warn of each fault, as gravely as the torques would change without its steps or corners.

    `is_derived` (nv,) marks the accelerations that came from the positions, and so hold the
    repairs.
    """
    for fault in faults:
        effect = _effect_of(fault, motion, is_derived)
        is_noticeable = effect and effect.peak_share > _NEGLIGIBLE_PEAK
        if not (is_noticeable or fault.is_large):
            continue
        if effect and (effect.rms_share >= _SEVERE_RMS or effect.peak_share >= _SEVERE_PEAK):
            issue([replace(fault.notice, severity="severe")])
        else:
            issue([fault.notice])


def _effect_of(fault: Fault, motion: Motion, is_derived: Array) -> Effect | None:
    """Work out how the inputs would change had the fault's steps and corners never been there."""
    time = motion.time
    layout = motion.plant.tree.coordinates
    q = motion.q.copy()
    q[:, fault.in_q] -= sum(step.eased(time) for step in fault.steps)
    a = motion.a.copy()
    repairs: list[Jump | Corner] = [*fault.steps, *fault.corners]
    # This has one entry, or none for a floating joint's position.
    for in_v in layout.scalar_v[layout.scalar_q == fault.in_q]:
        if is_derived[in_v]:
            a[:, in_v] -= sum(repair.acceleration(time) for repair in repairs)
    return effect_on_inputs(motion, np.arange(len(time)), layout.normalised(q), a)
