"""Measured samples before they become a motion: gaps, wrapped angles and wrong units."""

from dataclasses import dataclass, field

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import median_filter

from .._arrays import Array, norm
from .._errors import AffineDriftError, listed
from .._notices import warn
from ..motion.record import Record
from ..motion.trajectory import LARGE_ANGLE
from ..plant.system import System
from .markers.cleaning import spikes
from .smoothing import gaps

# A gap is long when it exceeds both.
LONGEST_GAP_SAMPLES, LONGEST_GAP_SECONDS = 10, 0.04


@dataclass
class Samples:
    """SI arrays by field, NaN where missing. A column that is all NaN was not measured."""

    plant: System
    time: Array
    values: dict[str, Array]
    #: The heading of each (field, column), for messages.
    headings: dict[tuple[str, int], str]
    #: The columns of q whose unit was stated.
    stated: set[int]
    #: Each row's line in its file, if it came from one.
    lines: Array | None = None
    record: Record = field(default_factory=Record)
    _first: int = 0

    def measured(self, name: str) -> Array:
        return np.asarray(~np.isnan(self.values[name]).all(axis=0))

    def row(self, index: int) -> str:
        return f"row {index}" if self.lines is None else f"line {self.lines[index]} (data row {index + 1})"

    def _place(self, name: str, column: int, index: int) -> str:
        return f"{self.row(self._first + int(index))}, column '{self.headings[name, column]}'"

    def clean(self) -> None:
        self._check_time()
        self._trim_ends()
        self._check_angles()
        self._check_quaternions()
        self._check_leaps()
        self._fill_gaps()
        self._check_rates()

    def _check_time(self) -> None:
        steps = np.diff(self.time)
        for index in np.flatnonzero(~(steps > 0))[:1] + 1:
            raise AffineDriftError(
                f"{self.row(index)}, column 'time': time goes from {self.time[index - 1]:g} to {self.time[index]:g} s, "
                "but it must increase. Sort the rows, remove repeated ones, or save more decimals."
            )
        if len(steps) > 2:
            usual = median_filter(steps, 11, mode="mirror") if len(steps) > 10 else np.median(steps)
            for index in (
                np.flatnonzero(steps > np.maximum((LONGEST_GAP_SAMPLES + 1.5) * usual, LONGEST_GAP_SECONDS))[:1] + 1
            ):
                raise AffineDriftError(
                    f"{self.row(index)}, column 'time': there is a gap of {steps[index - 1]:.3g} s before this row, "
                    "too long to bridge. Analyse the two parts separately."
                )

    def _long(self, first: int, stop: int) -> bool:
        span = self.time[min(stop, len(self.time) - 1)] - self.time[max(first - 1, 0)]
        return bool(stop - first > LONGEST_GAP_SAMPLES and span > LONGEST_GAP_SECONDS)

    def _trim_ends(self) -> None:
        """Drop the first and last rows while they lack a position or an input: those cannot be interpolated."""
        complete = np.ones(len(self.time), dtype=bool)
        for name, values in self.values.items():
            for column in np.flatnonzero(self.measured(name)).tolist():
                missing = np.isnan(values[:, column])
                for first, stop in gaps(missing):
                    if self._long(first, stop):
                        raise AffineDriftError(
                            f"{self._place(name, column, first)}: a gap of {stop - first} rows starts here, over "
                            f"the limit of {LONGEST_GAP_SAMPLES} rows or {LONGEST_GAP_SECONDS} s. Fill it, or "
                            "analyse the parts separately."
                        )
                    if name not in ("v", "a") and (first == 0 or stop == len(missing)):
                        complete[first:stop] = False
        if not complete.any():
            raise AffineDriftError("no row has every position and input. Fill in the blank cells.")
        if not complete.all():
            warn("samples", f"{(~complete).sum()} rows at the start or end have blank cells, and are left out.")
            self._first = int(np.argmax(complete))
            self.time, self.values = (
                self.time[complete],
                {name: x[complete] for name, x in self.values.items()},
            )

    def _check_angles(self) -> None:
        layout = self.plant.tree.coordinates
        joints = {joint.name: joint for joint in self.plant.tree.built.joints}
        outside = []
        for in_q, in_v in zip(layout.scalar_q, layout.scalar_v, strict=True):
            column, joint = self.values["q"][:, in_q], joints[layout.names[in_v]]
            seen = np.flatnonzero(~np.isnan(column))
            values, reach = column[seen], max(abs(joint.lower), abs(joint.upper))
            largest = int(np.argmax(np.abs(values)))
            if layout.is_length[in_v]:
                wrong = abs(values[largest]) > 20 * reach and "millimetres"
            else:
                wrong = self._looks_like_degrees(self.time[seen], values, reach, joint.velocity) and "degrees"
            if wrong and in_q not in self.stated:
                units = ("mm", "m") if layout.is_length[in_v] else ("deg", "rad")
                raise AffineDriftError(
                    f"{self._place('q', in_q, seen[largest])}: the value {values[largest]:g} looks like {wrong}, "
                    f"but no unit is stated. Write '{joint.name} ({units[0]})' or '{joint.name} ({units[1]})' in "
                    "the heading, and likewise for its velocity and acceleration."
                )
            if not layout.is_length[in_v]:
                if abs(values[largest]) > LARGE_ANGLE and in_q not in self.stated:
                    warn(
                        "samples",
                        f"'{joint.name}' reaches {values[largest]:.4g} with no unit stated. It is read as radians.",
                    )
                column[seen] = values = self._unwrapped(values, seen, in_v, joint.lower, joint.upper)
            slack = 0.05 * (joint.upper - joint.lower)
            outside += [joint.name] * bool(values.min() < joint.lower - slack or values.max() > joint.upper + slack)
        if outside:
            warn("samples", f"The motion leaves the model's range at: {listed(outside)}. Check the signs and units.")

    @staticmethod
    def _looks_like_degrees(time: Array, angles: Array, reach: float, top_speed: float) -> bool:
        """Beyond a turn, and either out of range or unlike a shaft that is simply spinning up from near zero."""
        largest = np.abs(angles).max()
        if largest <= LARGE_ANGLE or largest > reach + 0.5:
            return bool(largest > LARGE_ANGLE)
        rise, fall = (
            (angles - np.minimum.accumulate(angles)).max(),
            (np.maximum.accumulate(angles) - angles).max(),
        )
        rates = np.abs(np.diff(angles) / np.diff(time))
        fastest = rates.max(initial=0.0)
        comes_to_rest = rates.size > 0 and largest <= 360 and rates[len(rates) // 2 :].min() < 0.1 * fastest
        unlike_spin = abs(angles[0]) > LARGE_ANGLE or min(rise, fall) > 4 * np.pi or fastest > min(top_speed, 100.0)
        return bool((unlike_spin or (comes_to_rest and largest > 4 * np.pi)) and largest < 1000)

    def _unwrapped(self, angles: Array, seen: Array, in_v: int, lower: float, upper: float) -> Array:
        in_short_range = upper - lower < 2 * np.pi and lower <= angles.min() and angles.max() <= upper
        if np.ptp(angles) > 2 * np.pi + 1e-2 or (in_short_range and upper - lower < 6):
            return angles
        speed = np.nan_to_num(self.values["v"][seen, in_v])
        expected = (speed[1:] + speed[:-1]) / 2 * np.diff(self.time[seen])
        jumps = np.where(np.abs(np.diff(angles)) > 1.0, np.round((expected - np.diff(angles)) / (2 * np.pi)), 0.0)
        unwrapped = angles + 2 * np.pi * np.r_[0, np.cumsum(jumps)]
        if upper - lower < 2 * np.pi + 0.1:
            unwrapped += 2 * np.pi * np.round(((lower + upper) - unwrapped.max() - unwrapped.min()) / (4 * np.pi))
        if (unwrapped != angles).any():
            self.record = self.record.but(unwrapped=[*self.record.unwrapped, self.plant.coordinates[in_v]])
        return np.asarray(unwrapped)

    def _check_quaternions(self) -> None:
        layout, q = self.plant.tree.coordinates, self.values["q"]
        for start, _ in layout.floating:
            quaternion = q[:, start + 3 : start + 7]
            quaternion[np.isnan(quaternion).any(axis=1)] = np.nan
            for index in np.flatnonzero(np.abs(norm(quaternion) - 1) > 1e-2)[:1]:
                raise AffineDriftError(
                    f"{self._place('q', start + 3, index)}: the quaternion has length "
                    f"{norm(quaternion[index]):.4g}. Give a unit one."
                )
            seen = ~np.isnan(quaternion[:, 0])
            quaternion[seen] = layout.continuous(q[seen])[:, start + 3 : start + 7]

    def _check_leaps(self) -> None:
        """A dropout saved as a number would be differentiated into enormous torques."""
        layout = self.plant.tree.coordinates
        has_velocity = self.measured("v")
        limits = {joint.name: joint.velocity for joint in self.plant.tree.built.joints}
        for in_q, in_v in zip(layout.scalar_q, layout.scalar_v, strict=True):
            if has_velocity[in_v]:
                continue
            column = self.values["q"][:, in_q]
            usual = np.nanmedian(np.r_[np.abs(np.diff(column)), 0.0])
            leaps = np.flatnonzero(spikes(column[:, None], 0.02 * self.plant.tree.step[in_v] + 12 * usual))
            rates = np.nan_to_num(np.abs(np.diff(column) / np.diff(self.time)))
            if leaps.size:
                warn(
                    "samples",
                    f"UNRELIABLE: {self._place('q', in_q, leaps[0])}: the value {column[leaps[0]]:g} (SI) leaps out of "
                    "line. If it is a dropout, leave the cell blank.",
                )
            elif rates.size and np.quantile(rates, 0.9) > 1.5 * limits[layout.names[in_v]]:
                warn(
                    "samples",
                    f"'{layout.names[in_v]}' moves at up to {rates.max():.3g}, far over its velocity limit. "
                    "Check the units.",
                )

    def _fill_gaps(self) -> None:
        filled = {}
        for name, values in self.values.items():
            for column in np.flatnonzero(self.measured(name) & np.isnan(values).any(axis=0)).tolist():
                missing = np.isnan(values[:, column])
                # Positions are differentiated twice afterwards; inputs may step, and a spline would ring.
                degree = min(3 if name in ("q", "v") else 1, int((~missing).sum()) - 1)
                bridge = make_interp_spline(self.time[~missing], values[~missing, column], k=degree)
                values[missing, column] = bridge(self.time[missing])
                filled[self.headings[name, column]] = int(missing.sum())
        self.plant.tree.coordinates.normalised(self.values["q"])
        if filled:
            self.record = self.record.but(gaps_filled=filled)
            warn(
                "samples",
                f"Short gaps were filled by interpolation: {listed(f'{k} ({n} rows)' for k, n in filled.items())}.",
            )

    def _check_rates(self) -> None:
        """A rate that was given must be the derivative of the column before it."""
        layout = self.plant.tree.coordinates
        pairs = [("q", in_q, "v", in_v) for in_q, in_v in zip(layout.scalar_q, layout.scalar_v, strict=True)]
        pairs += [("v", index, "a", index) for index in range(layout.nv)]
        unrelated = []
        for base, in_base, rate, in_rate in pairs if len(self.time) > 4 else ():
            slope = self.values[rate][:, in_rate]
            summed = np.cumsum((slope[1:] + slope[:-1]) / 2 * np.diff(self.time))
            actual = self.values[base][1:, in_base] - self.values[base][0, in_base]
            if np.isnan(summed[-1] + actual[-1]) or max(np.ptp(summed), np.ptp(actual)) < 1e-2:
                continue
            ratio = summed @ actual / max(actual @ actual, 1e-300)
            proportional = norm(summed - ratio * actual) < 0.2 * norm(summed)
            if proportional and any(
                0.8 < ratio**power / factor < 1.25 for factor in (180 / np.pi, 1000) for power in (1, -1)
            ):
                raise AffineDriftError(
                    f"the column '{self.headings[rate, in_rate]}' is {ratio:.3g} times the rate of "
                    f"'{self.headings[base, in_base]}' in every row, so their units (degrees and radians, or those "
                    "of time) differ. State each unit in its heading, such as (deg/s) or (ms)."
                )
            unrelated += [self.headings[rate, in_rate]] * bool(
                norm(summed - actual) > 0.3 * max(norm(actual), norm(summed))
            )
        if unrelated:
            warn(
                "samples",
                f"These columns are not the time derivatives of their joints' columns: {listed(unrelated)}. Same-state "
                "results use them as given, but branches, work and origins are not meaningful.",
            )
