"""The figures that sum up a swing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..affine.split import accumulated
from ..core.arrays import Array, dot, norm, unit
from ..core.schema import Stored
from ..motion.motion import Motion
from .capture.record import capture_of
from .measures import SEQUENCE, Aim, at_the_ball, kinematic_columns, shaft_columns, swing_normal
from .model.builder import TARGET_LINE

DELIVERY = ("club_path", "attack_angle", "face_angle")
NEAR_TIE = 0.95  # of the highest peak; the choice of filter moves a peak by about this much
_SAME_PEAK = 0.015  # s within which two maxima are one peak


class Peak(Stored):
    """A segment's highest angular speed (rad/s) in the downswing, and its time (s)."""

    time: float
    peak: float
    #: The time (s) of a second peak that is nearly as high, if there is one.
    rival_time: float | None = None


class SwingSection(Stored):
    """A swing's figures, which are at impact unless the name says otherwise.

    docs/golf.md defines them. A flexible shaft adds its own.
    """

    clubhead_speed: float
    hand_speed: float
    club_path: float
    attack_angle: float
    face_angle: float | None
    delivery_time: float | None = None
    hand_force: float
    hand_force_drift: float
    hand_force_input: float
    couple: float
    couple_drift: float
    couple_input: float
    peak_couple: float
    couple_turns_negative: float | None
    #: Over the downswing: the work (J) of the hands' net force and couple at mid-grip, and that
    #: point's path (m).
    linear_work: float
    angular_work: float
    hand_path_length: float
    plane_normal: list[float]
    target: list[float]
    sequence: dict[str, Peak]
    head_marker_speed: float | None = None


class SwingCurves:
    """A swing's measures at every sample. `net` is from `net_wrenches`."""

    def __init__(self, motion: Motion, events: Mapping[str, float], net: Array) -> None:
        self.motion = motion
        self.events = events
        self._net = net
        self._aim = Aim.of(motion)
        is_downswing = (motion.time >= events["top"]) & (motion.time <= events["impact"])
        #: The rows from the top to impact.
        self.downswing = np.flatnonzero(is_downswing)
        self.columns = kinematic_columns(motion, self._aim)
        self.shaft = shaft_columns(motion)
        self._normal = swing_normal(motion.part(self.downswing))
        #: The hands' couple in the swing plane, and their force along the total's direction. Each
        #: is (N, 3): the drift's part, the inputs', and the total.
        self.couple = net[:, :, 3:] @ self._normal
        self.force = dot(net[:, :, :3], unit(net[:, 2:, :3]))

    def section(self) -> SwingSection:
        """Sum the curves up."""
        last = int(self.downswing[-1])
        force_drift, force_input, force = self.force[last]
        couple_drift, couple_input, couple = self.couple[last]
        couples = self.couple[self.downswing, 2]
        peak = couples.argmax()
        negative = self.downswing[peak:][couples[peak:] < 0]
        linear_work, angular_work, path_length = self._work_and_path()
        return SwingSection(
            clubhead_speed=self.columns["clubhead_speed"][last],
            hand_speed=self.columns["hand_speed"][last],
            hand_force=force,
            hand_force_drift=force_drift,
            hand_force_input=force_input,
            couple=couple,
            couple_drift=couple_drift,
            couple_input=couple_input,
            peak_couple=couples[peak],
            couple_turns_negative=self.motion.time[negative[0]] if negative.size else None,
            linear_work=linear_work,
            angular_work=angular_work,
            hand_path_length=path_length,
            plane_normal=self._normal.tolist(),
            target=self._aim.target.tolist(),
            sequence={segment: self._peak(segment) for segment in SEQUENCE},
            **self._delivery(last),
            **self._optional_figures(last),
        )

    def _work_and_path(self) -> Array:
        """Integrate the hands' linear power, angular power and speed over the downswing."""
        swing = self.motion.part(self.downswing)
        twist = swing.plant.tree.frame_motion(swing.q, swing.v, "mid_grip").velocity
        wrench = self._net[self.downswing, 2]
        powers = dot(wrench.reshape(-1, 2, 3), twist.reshape(-1, 2, 3))
        totals: Array = accumulated(np.column_stack([powers, norm(twist[:, :3])]), swing.time)[-1]
        return totals

    def _peak(self, segment: str) -> Peak:
        """Find a segment's peak angular speed in the downswing, and any that rivals it."""
        time = self.motion.time[self.downswing]
        spin = self.columns[f"{segment}_angular_speed"][self.downswing]
        peak = Peak(time=time[spin.argmax()], peak=spin.max())
        # A speed that is still rising at impact counts as a peak.
        is_rival = spin == maximum_filter1d(spin, 3)
        is_rival &= spin > NEAR_TIE * peak.peak
        is_rival &= np.abs(time - peak.time) > _SAME_PEAK
        if not is_rival.any():
            return peak
        return peak.updated(rival_time=float(time[is_rival][spin[is_rival].argmax()]))

    def _delivery(self, last: int) -> dict[str, Any]:
        """Return the delivery angles: at the ball if address shows it, or else in the last row."""
        motion = self.motion
        has_address = "address" in self.events
        if has_address:
            address = int(np.searchsorted(motion.time, self.events["address"]))
            contact = at_the_ball(motion, self._aim, address, last)
            columns = kinematic_columns(contact, self._aim)
            delivery = {name: columns[name][0] for name in DELIVERY}
            delivery["delivery_time"] = contact.time[0]
        else:
            delivery = {name: self.columns[name][last] for name in DELIVERY}
        # Markers show the face only as a change from address, and only if there are three on the
        # head.
        capture = capture_of(motion)
        has_few_markers = capture and len(capture.head_markers) < 3
        if is_from_markers(motion) and (has_few_markers or not has_address):
            delivery["face_angle"] = None
        return delivery

    def _optional_figures(self, last: int) -> dict[str, Any]:
        """Return the figures of a flexible shaft, and of the head's markers, if there are any."""
        motion = self.motion
        figures = {name: float(column[last]) for name, column in self.shaft.items()}
        if self.shaft:
            figures["peak_shaft_energy"] = float(self.shaft["shaft_energy"].max())
        capture = capture_of(motion)
        if capture and set(capture.head_markers).issubset(motion.plant.frames):
            tree = motion.plant.tree
            state = tree.kinematics(motion.q[[last]], motion.v[[last]], capture.head_markers)
            velocities = [marker.velocity[0, :3] for marker in state.frames.values()]
            figures["head_marker_speed"] = float(norm(np.mean(velocities, axis=0)))
        return figures


def is_from_markers(motion: Motion) -> bool:
    """Tell whether a golfer's motion was fitted to a capture, and not simulated."""
    return TARGET_LINE in motion.plant.frames and not motion.provenance.simulated
