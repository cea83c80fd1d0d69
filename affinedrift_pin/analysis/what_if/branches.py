"""Branches: simulations that start from a measured state, with something changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from ...contact.modes import changes_mode
from ...core.arrays import Array, scalar
from ...core.errors import AffineDriftError, located
from ...motion.motion import Motion, checked_motion
from ...motion.signals import JointPath, MeasuredInputs, MeasuredResidual, Signal, states_at
from ...plant.channels import RESIDUAL
from ...plant.constraints.ground import OPEN
from ...plant.plant import Plant
from ...simulation.flow import Drive
from ...simulation.forward import warn_if_ended_early
from ...simulation.hybrid import integrate
from ...simulation.integration import SolverSettings, Start
from ...simulation.kept_contacts import KeptContacts, is_immovable, with_root_carried
from ...simulation.monitors import Until
from .impedance import Feedback, impedance_gains

CONTROLS = "controls"
# Measured inputs are smooth only to their second derivative, so a tighter default would buy
# nothing.
BRANCH_TOLERANCE = 1e-9


#: What the ground does to a branch. Under "coulomb" the plant's own contacts land, slip and lift
#: off. Under "kept" the feet that it starts on are held until that would change. Under "replayed"
#: the measured loads act, wherever the feet go.
BranchGround = Literal["none", "coulomb", "kept", "replayed"]


def branch_ground(motion: Motion) -> BranchGround:
    """Decide what the ground does to the branches of this motion."""
    if changes_mode(motion.plant):
        return "coulomb"
    if motion.ground is None:
        return "none"
    return "kept" if motion.ground.count else "replayed"


@dataclass(frozen=True)
class Restraints:
    """What keeps a branch a body. `intervene` explains the fields."""

    stops: bool = False
    impedance: float = 0.0
    follow: str | Sequence[str] = ()

    def __post_init__(self) -> None:
        if scalar(self.impedance, "impedance") < 0:
            raise AffineDriftError(
                f"impedance is {self.impedance:g}. Give zero or more; 1 is a firm hold."
            )
        if not isinstance(self.stops, bool | np.bool_):
            raise AffineDriftError(
                "stops is True or False. Declare single stops in the plant, with stop=[...]."
            )

    def plant_for(self, plant: Plant, motion: Motion) -> Plant:
        """Add the followed joints, and stops that leave the measured motion alone."""
        if joints := plant.joints_of(self.follow):
            with located("follow"):
                plant = with_root_carried(plant.following(joints), motion.ground)
        return plant.with_stops_around(motion.q) if self.stops else plant


@dataclass(frozen=True, eq=False)
class Intervention:
    """A change to a measured motion: each input becomes gain × u(t - delay)."""

    #: The plant to simulate, perhaps with another gravity.
    plant: Plant
    gain: Array  # (nu,)
    delay: Array  # (nu,) s
    #: (nu, nv): see `impedance_gains`.
    impedance: Array
    #: The plant with its own gravity, where `plant` has another.
    weighted: Plant | None = None
    #: (2, nq): how far the whole measured motion goes. A branch leaves its range only beyond that.
    visited: Array | None = None
    #: The factor on the motion's residual.
    residual_gain: float = 1.0

    @classmethod
    def of(
        cls,
        plant: Plant,
        off: str | Sequence[str] = (),
        scale: Mapping[str, float] | None = None,
        delay: Mapping[str, float] | None = None,
    ) -> "Intervention":
        """Read the arguments of `intervene` that have these names."""

        def indices(name: str) -> Array | list[int]:
            return plant.is_control if name == CONTROLS else plant.input_indices(name)

        gains = np.ones(len(plant.inputs))
        lags = np.zeros_like(gains)
        factors = {"gravity": 1.0, RESIDUAL: 1.0}
        removed = dict.fromkeys([off] if isinstance(off, str) else off, 0.0)
        for name, given in (*removed.items(), *(scale or {}).items()):
            factor = scalar(given, f"The scale of '{name}'")
            if name in factors:
                factors[name] *= factor
            else:
                gains[indices(name)] *= factor
        for name, lag in (delay or {}).items():
            lags[indices(name)] = scalar(lag, f"The delay of '{name}'")
        # A full ZTCF is the model's drift alone. The residual may well be an error of the torques.
        keeps_a_control = (
            gains[plant.is_control].any() if plant.controls else CONTROLS not in removed
        )
        if not keeps_a_control and RESIDUAL not in (scale or {}):
            factors[RESIDUAL] = 0.0

        no_impedance = np.zeros((len(gains), len(plant.coordinates)))
        change = cls(plant, gains, lags, no_impedance, residual_gain=factors[RESIDUAL])
        if factors["gravity"] == 1:
            return change
        lighter = plant.changed(gravity=tuple(factors["gravity"] * plant.gravity))
        return replace(change, plant=lighter, weighted=plant)

    def held_by(self, restraints: Restraints, motion: Motion) -> "Intervention":
        """Return the same change, in a body that is restrained about this motion."""
        return replace(
            self,
            impedance=impedance_gains(self.plant, restraints.impedance, self.gain != 0),
            plant=restraints.plant_for(self.plant, motion),
            weighted=self.weighted and restraints.plant_for(self.weighted, motion),
            visited=motion.extremes(),
        )

    def replay(self) -> "Intervention":
        """Return the intervention that changes nothing, in the same body.

        Only the controls that react in this intervention react in its replay.
        """
        return replace(
            self,
            plant=self.weighted or self.plant,
            gain=np.ones_like(self.gain),
            delay=0 * self.delay,
            weighted=None,
            residual_gain=1.0,
        )

    def _controller(
        self, samples: Signal, path: JointPath
    ) -> Callable[[float | Array, Array, Array], Array]:
        """Return the inputs as a function of (t, q, v), with no more work in it than is needed."""
        if not self.gain.any():
            return lambda time, q, v: np.zeros((*q.shape[:-1], len(self.gain)))
        if not self.impedance.any():
            return lambda time, q, v: self.inputs(samples, time)
        feedback = Feedback(self.plant, self.impedance, path)
        return lambda time, q, v: self.inputs(samples, time) + feedback(time, q, v)

    def inputs(self, samples: Signal, time: float | Array) -> Array:
        """Return the changed inputs (..., nu) at one time or at N."""
        if not self.delay.any():
            return self.gain * samples(time)
        # Every input is read at every lag, and the diagonal has each at its own.
        return self.gain * samples(np.subtract.outer(time, self.delay)).diagonal(0, -2, -1)

    def branch(
        self, motion: Motion, start: float, times: Array, settings: SolverSettings
    ) -> Motion:
        """Simulate from the motion's state at `start` (s), and sample at `times`.

        Past the motion's end, inputs hold their last values and prescribed joints coast.
        """
        ground = motion.ground
        is_coulomb = branch_ground(motion) == "coulomb"
        has_loads = ground is not None and ground.has_measured_loads
        if is_coulomb and ground and has_loads:
            # The declared contacts give the ground's forces, so the measured ones must not act as
            # well.
            loads = self.plant.input_indices(contact.load_group for contact in ground.contacts)
            if self.gain[loads].any():
                gain = self.gain.copy()
                gain[loads] = 0.0
                return replace(self, gain=gain).branch(motion, start, times, settings)

        reach = abs(self.delay).max(initial=0.0)
        near = motion.around(start - reach, times[-1] + reach)
        drive = self._drive(near, float(motion.time[-1]))
        first = states_at(near, np.array([start]))
        begin = Start.at(start, first, self.visited)
        plant = self.plant
        kept = None
        if is_coulomb:
            plant = plant.supported(False)
            if first.ground and motion.plant.is_supported and not has_loads:
                begin = replace(begin, resting=first.ground.modes[0] != OPEN)
        elif ground is None or all(is_immovable(plant, frame) for frame in ground.frames):
            plant = plant.off_the_ground()
        elif plant.is_supported:
            kept = KeptContacts(near, start, times[-1], self.gain)
            if drive.residual and kept.residual and not near.has_measured_controls:
                drive = replace(drive, residual=partial(_scaled, self.residual_gain, kept.residual))
        return integrate(plant, drive, begin, times, settings, kept)

    def _drive(self, near: Motion, end: float) -> Drive:
        """Return the changed inputs and the prescribed path, for a motion that ends at `end`."""
        samples = MeasuredInputs(near)
        path = JointPath(near)
        steps = [samples.breaks + lag for lag in set(self.delay[self.gain != 0])]
        driven = self.plant.tree.prescribed
        imposed = np.hstack([near.u * self.gain, near.v[:, driven], near.a[:, driven]])
        reacts = bool(self.impedance.any())
        residual = None
        if near.has_residual and self.residual_gain:
            measured = MeasuredResidual(near, samples, path)
            steps.append(measured.breaks)
            residual = partial(_scaled, self.residual_gain, measured)
        largest_step = np.inf
        if reacts or residual or np.ptp(imposed, axis=0).any():
            # A long step could jump a pulse that comes after a quiet stretch.
            largest_step = 5 * float(np.median(np.diff(near.time)))
        breaks = np.concatenate([*steps, [end]])
        return Drive(self._controller(samples, path), path, breaks, largest_step, reacts, residual)


def _scaled(factor: float, signal: MeasuredResidual | Signal, time: float | Array) -> Array:
    return factor * signal(time)


def intervene(
    plant: Plant,
    motion: Motion,
    start: float | None = None,
    *,
    off: str | Sequence[str] = (),
    scale: Mapping[str, float] | None = None,
    delay: Mapping[str, float] | None = None,
    stops: bool = False,
    impedance: float = 0.0,
    follow: str | Sequence[str] = (),
    end: float | None = None,
    until: Until | None = None,
    tolerance: float = BRANCH_TOLERANCE,
    method: str = "auto",
) -> Motion:
    """Simulate from a measured state, with each input changed to gain × u(t - delay).

    Every other input, and the prescribed joints, stay as measured. So does the motion's residual,
    unless every control is off. With nothing changed this is a replay, whose departure from the
    motion shows the error of the method.

    Args:
        plant: From `load`.
        motion: The measured motion.
        start, end: When (s) to branch and to stop. By default they are the motion's own ends.
        off: The inputs or groups to remove, or "controls", "gravity" or "residual".
        scale: A factor for each of those names.
        delay: A lag (s) for inputs, groups or "controls". Before the motion's start, an input has
            its first value.
        stops: Whether every joint range, widened to hold the measured motion, ends in a stop.
        impedance: K. Each control that is not off adds K × bound × ((q* - q) + 0.02 s × (v* - v)),
            which draws its joint back to the measured q* and v*.
        follow: The joints or groups to keep on their measured paths, whatever load that takes.
        until, tolerance, method: As in `simulate`.

    Returns:
        The branch, sampled at the motion's own times.
    """
    measured = checked_motion(motion, plant)
    first = measured.instant(start, "start")
    last = measured.instant(end, "end", -1)
    times = measured.time[(measured.time >= first) & (measured.time <= last)]
    if not times.size:
        raise AffineDriftError(
            f"There is no sample from start ({first:g} s) to end ({last:g} s). Widen that span."
        )
    change = Intervention.of(measured.plant, off, scale, delay)
    change = change.held_by(Restraints(stops, impedance, follow), measured)
    branch = change.branch(measured, first, times, SolverSettings(tolerance, method, until))
    warn_if_ended_early(branch)
    return branch


def ztcf(
    plant: Plant,
    motion: Motion,
    start: float | None = None,
    off: str | Sequence[str] | None = None,
    *,
    stops: bool = False,
    impedance: float = 0.0,
    follow: str | Sequence[str] = (),
    end: float | None = None,
    until: Until | None = None,
    tolerance: float = BRANCH_TOLERANCE,
    method: str = "auto",
) -> Motion:
    """Simulate from a measured state with u = 0 for every control.

    This is the branched Zero-Torque Counterfactual.

    Args:
        plant, motion, start, stops, impedance, follow, end, until, tolerance, method: As in
            `intervene`.
        off: The inputs or groups to remove, in place of every control.

    Returns:
        The branch, sampled at the motion's own times. Passive loads, disturbances and prescribed
        motion stay. The motion's residual stays only if a control does.
    """
    return intervene(
        plant,
        motion,
        start,
        off=CONTROLS if off is None else off,
        stops=stops,
        impedance=impedance,
        follow=follow,
        end=end,
        until=until,
        tolerance=tolerance,
        method=method,
    )
