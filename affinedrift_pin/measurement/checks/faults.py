"""Glitches in a motion. Each is repaired, and the doubt that is left is judged by its effect on the
torques.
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
from .jumps import Jump, jumps_in
from .samples import Samples

# rad, or typical lengths. Repairing a smaller jump moves an angle by under 3°, which skin markers
# do not resolve.
_WORTH_NAMING = 0.1
# s. A radian in this time stands for a velocity's size, so spikes under 0.5 rad/s are smoothed.
_SPIKE_TIME = 0.04
# A fault is severe if it changes the torques by this share of their RMS, or any of them by this
# share of the largest.
_SEVERE_RMS = 0.15
_SEVERE_PEAK = 0.5
_NEGLIGIBLE_PEAK = 0.1  # of the largest torque; the choice of a cut-off changes as much


@dataclass(frozen=True)
class Fault:
    """What the data cannot tell about one position: which side of a step is right, or whether a
    stop was real.
    """

    notice: Notice
    in_q: int
    steps: Sequence[Jump] = ()
    corners: Sequence[Corner] = ()
    #: Whether the angles alone are wrong enough to name it, however little the torques change.
    is_large: bool = False


def repaired_faults(samples: Samples) -> list[Fault]:
    """Repair the samples in place, and return what is left to be judged."""
    radians = samples.plant.tree.position_steps
    for in_q, radian in enumerate(radians) if not samples.reported.all() else ():
        jumps = jumps_in(samples.time, samples.column("q", in_q), radian)[0]
        large = [x for x in jumps if x.is_step and abs(x.size) > _WORTH_NAMING * radian]
        samples.end_at(
            np.array([k for jump in large for k in range(jump.first, jump.last)], dtype=int)
        )
    faults = [_without_jumps(samples, in_q, radian) for in_q, radian in enumerate(radians)]
    samples.plant.tree.coordinates.normalised(samples.values["q"])
    travel = samples.travel()
    has_v = samples.measured("v")
    has_a = samples.measured("a")
    for in_v in np.flatnonzero(has_v & ~has_a).tolist():
        _without_spikes(samples, in_v, travel[:, in_v])
    for in_q, in_v, joint in scalar_joints(samples.plant):
        if not has_v[in_v]:
            _check_speed(samples, in_q, joint.velocity)
        # Given rates are used as they are, and a stop that they show too is a real one.
        if not (has_v[in_v] or has_a[in_v]):
            faults.append(_without_corners(samples, in_q, radians[in_q]))
    return [fault for fault in faults if fault]


def _without_jumps(samples: Samples, in_q: int, radian: float) -> Fault | None:
    time = samples.time
    column = samples.column("q", in_q)
    heading = samples.headings["q", in_q]
    jumps, without = jumps_in(time, column, radian)
    if not jumps:
        return None
    column[:] = without + sum(jump.eased(time) for jump in jumps)
    jumps = [jump for jump in jumps if samples.reported[jump.first : jump.last + 1].any()]
    if jumps:
        _record(samples, heading, [jump.time for jump in jumps])
    jumps.sort(key=lambda jump: -abs(jump.size))
    for leap in [
        jump for jump in jumps if not jump.is_step and abs(jump.size) > _WORTH_NAMING * radian
    ][:1]:
        _warn_of_leap(samples, "q", in_q, leap)
    if not (steps := [jump for jump in jumps if jump.is_step]):
        return None
    step = steps[0]
    place = _place(samples, "q", in_q, step)
    message = (
        f"{place}: the value steps by {step.lasting:.3g} (SI) at {step.time:g} s and stays, as "
        "when inverse kinematics lands on another solution. The step is eased over "
        f"{step.easing:.2g} s, but one side of it is wrong. Correct it, or choose the right side "
        "with --start or --end."
    )
    found = notice("step", message, column=heading, time=step.time, size=step.lasting)
    return Fault(found, in_q, steps, is_large=abs(step.size) > _WORTH_NAMING * radian)


def _without_spikes(samples: Samples, in_v: int, travel: Array) -> None:
    """A given velocity may step, at an impact.

    But it leaps out and back only if its position (N,) moves with it.
    """
    time = samples.time
    column = samples.column("v", in_v)
    heading = samples.headings["v", in_v]
    spikes = []
    for jump in jumps_in(time, column, samples.plant.tree.step[in_v] / _SPIKE_TIME)[0]:
        rows = slice(jump.first, jump.last + 1)
        sound = [row for row in (jump.first, jump.last) if 0 < row < len(time) - 1]
        if jump.is_step or not sound:
            continue
        bridged = np.interp(time[rows], time[sound], column[sound])
        with_it, without = (
            np.ptp(cumulative_trapezoid(rate, time[rows], initial=0) - travel[rows])
            for rate in (column[rows], bridged)
        )
        if without < with_it:
            column[rows] = bridged
            spikes += [jump] if samples.reported[rows].any() else []
    if spikes:
        _record(samples, heading, [spike.time for spike in spikes])
    # A velocity that was differenced from a glitch in its position has no fault of its own.
    if spikes and samples.position_heading(in_v) not in samples.provenance.repaired:
        _warn_of_leap(samples, "v", in_v, max(spikes, key=lambda spike: abs(spike.size)))


def _warn_of_leap(samples: Samples, field: str, index: int, leap: Jump) -> None:
    place = _place(samples, field, index, leap)
    message = (
        f"{place}: the value leaps out of line by {leap.size:.3g} (SI), and is treated as a gap."
    )
    warn("leap", message, column=samples.headings[field, index], time=leap.time, size=leap.size)


def _place(samples: Samples, field: str, index: int, jump: Jump) -> str:
    return samples.place(field, index, int(np.searchsorted(samples.time, jump.time)))


def _check_speed(samples: Samples, in_q: int, limit: float) -> None:
    rates = np.abs(np.diff(samples.column("q", in_q))) / np.diff(samples.time)
    if rates.size and np.quantile(rates, 0.9) > 1.5 * limit:
        heading = samples.headings["q", in_q]
        message = (
            f"'{heading}' moves at up to {rates.max():.3g}, far over its velocity limit. Check "
            "the units."
        )
        warn("too_fast", message, column=heading, speed=float(rates.max()))


def _without_corners(samples: Samples, in_q: int, radian: float) -> Fault | None:
    time = samples.time
    column = samples.column("q", in_q)
    heading = samples.headings["q", in_q]
    spans = clamped_spans(column)
    corners = [corner for span in spans for corner in corners_of(time, column, span, radian)]
    column += sum(corner.rounding(time) for corner in corners)
    spans = [(first, last) for first, last in spans if samples.reported[first : last + 1].any()]
    if not spans:
        return None
    _record(samples, heading, [float(time[first]) for first, _ in spans])
    times = listed(f"from {time[first]:g} to {time[last]:g} s" for first, last in spans[:5])
    message = (
        f"{samples.place('q', in_q, spans[0][0])}: the value is clamped at a limit {times}. Its "
        "corners are rounded, but the torques there and what lies beyond the limit are not "
        "known. Widen the range that produced it."
    )
    start, end = time[list(spans[0])].tolist()
    return Fault(
        notice("clamp", message, column=heading, start=start, end=end), in_q, corners=corners
    )


def _record(samples: Samples, heading: str, times: list[float]) -> None:
    earlier = samples.provenance.repaired
    samples.note(repaired=earlier | {heading: sorted([*earlier.get(heading, ()), *times])})


def judge_faults(faults: Sequence[Fault], motion: Motion, is_derived: Array) -> None:
    """Warn of each, as gravely as the torques would change without its steps or its corners.

    `is_derived` (nv,) marks the accelerations that came from the positions, and so hold the
    repairs.
    """
    time = motion.time
    layout = motion.plant.tree.coordinates
    for fault in faults:
        q = motion.q.copy()
        a = motion.a.copy()
        q[:, fault.in_q] -= sum(step.eased(time) for step in fault.steps)
        repairs: list[Jump | Corner] = [*fault.steps, *fault.corners]
        for in_v in layout.scalar_v[(layout.scalar_q == fault.in_q) & is_derived[layout.scalar_v]]:
            a[:, in_v] -= sum(repair.acceleration(time) for repair in repairs)
        effect = effect_on_inputs(motion, np.arange(len(time)), layout.normalised(q), a)
        if fault.is_large or (effect and effect.peak_share > _NEGLIGIBLE_PEAK):
            issue([_graded(fault.notice, effect)])


def _graded(found: Notice, effect: Effect | None) -> Notice:
    if effect is None or (effect.rms_share < _SEVERE_RMS and effect.peak_share < _SEVERE_PEAK):
        return found
    return replace(found, severity="severe")
