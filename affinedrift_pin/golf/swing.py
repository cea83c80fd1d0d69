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
_SAME_PEAK = 0.015  # s


class Peak(Stored):
    time: float
    peak: float
    #: The time (s) of a second peak that is nearly as high, if there is one.
    rival_time: float | None = None


class SwingSection(Stored):
    """At impact, unless the name says otherwise; docs/golf.md defines them.

    A flexible shaft adds its own.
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
        self.aim = Aim.of(motion)
        self.downswing = np.flatnonzero(
            (motion.time >= events["top"]) & (motion.time <= events["impact"])
        )
        self.columns = kinematic_columns(motion, self.aim)
        self.shaft = shaft_columns(motion)
        self.normal = swing_normal(motion.part(self.downswing))
        #: Each (N, 3): the drift's part, the inputs', and the total.
        self.couple = net[:, :, 3:] @ self.normal
        self.force = dot(net[:, :, :3], unit(net[:, 2:, :3]))
        grip = motion.plant.tree.frame_motion(motion.q, motion.v, "mid_grip").velocity
        rates = np.column_stack(
            [dot(net[:, 2].reshape(-1, 2, 3), grip.reshape(-1, 2, 3)), norm(grip[:, :3])]
        )
        self._over_downswing = accumulated(rates[self.downswing], motion.time[self.downswing])[-1]

    def _peak_row(self, values: Array) -> int:
        return int(self.downswing[np.argmax(values[self.downswing])])

    def _peak(self, spin: Array) -> Peak:
        row = self._peak_row(spin)
        time = self.motion.time
        # A speed that is still rising at impact counts as a peak.
        tops = self.downswing[spin[self.downswing] == maximum_filter1d(spin[self.downswing], 3)]
        rivals = [
            k
            for k in tops
            if spin[k] > NEAR_TIE * spin[row] and abs(time[k] - time[row]) > _SAME_PEAK
        ]
        peak = Peak(time=time[row], peak=spin[row])
        return (
            peak.updated(rival_time=float(time[max(rivals, key=spin.__getitem__)]))
            if rivals
            else peak
        )

    def section(self) -> SwingSection:
        time = self.motion.time
        last = int(self.downswing[-1])
        peak = self._peak_row(self.couple[:, 2])
        negative = peak + np.flatnonzero(self.couple[peak : last + 1, 2] < 0)
        spins = {name: self.columns[f"{name}_angular_speed"] for name in SEQUENCE}
        return SwingSection(
            clubhead_speed=self.columns["clubhead_speed"][last],
            hand_speed=self.columns["hand_speed"][last],
            hand_force=self.force[last, 2],
            hand_force_drift=self.force[last, 0],
            hand_force_input=self.force[last, 1],
            couple=self.couple[last, 2],
            couple_drift=self.couple[last, 0],
            couple_input=self.couple[last, 1],
            peak_couple=self.couple[peak, 2],
            couple_turns_negative=time[negative[0]] if negative.size else None,
            linear_work=self._over_downswing[0],
            angular_work=self._over_downswing[1],
            hand_path_length=self._over_downswing[2],
            plane_normal=self.normal.tolist(),
            target=self.aim.target.tolist(),
            sequence={name: self._peak(spin) for name, spin in spins.items()},
            **self._delivery(last),
            **self._extras(last),
        )

    def _delivery(self, last: int) -> Any:
        motion = self.motion
        capture = capture_of(self.motion)
        if "address" in self.events:
            contact = at_the_ball(
                motion, self.aim, int(np.searchsorted(motion.time, self.events["address"])), last
            )
            columns = kinematic_columns(contact, self.aim)
            delivery = {name: columns[name][0] for name in DELIVERY} | {
                "delivery_time": contact.time[0]
            }
        else:
            delivery = {name: self.columns[name][last] for name in DELIVERY}
        # Markers show the face only as a change from address, and only if there are three on the
        # head.
        is_fitted = TARGET_LINE in motion.plant.frames and not motion.provenance.simulated
        if is_fitted and (
            "address" not in self.events or (capture and len(capture.head_markers) < 3)
        ):
            delivery["face_angle"] = None
        return delivery

    def _extras(self, last: int) -> Any:
        motion = self.motion
        extras = {name: float(column[last]) for name, column in self.shaft.items()}
        if self.shaft:
            extras["peak_shaft_energy"] = float(self.shaft["shaft_energy"].max())
        if (capture := capture_of(motion)) and set(capture.head_markers) <= set(
            motion.plant.frames
        ):
            markers = motion.plant.tree.kinematics(
                motion.q[[last]], motion.v[[last]], capture.head_markers
            ).frames
            extras["head_marker_speed"] = float(
                norm(np.mean([x.velocity[0, :3] for x in markers.values()], axis=0))
            )
        return extras
