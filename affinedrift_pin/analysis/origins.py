"""Origins of velocity: the velocity terms, traced back to the loads that built the velocity.

Along the measured motion, each source's part v_i obeys

    M v_i' + C(q, v) v_i = load_i + Jc' λ_i        Jc v_i' + Jc_dot v_i = its prescribed accelerations

with the Christoffel C. The equations are linear in v_i and add up to the equation of motion, so the
parts add up to v. At an impact each part jumps as the whole does. This is accounting under that
convention, not what removing a source would do.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..affine.solve import Response, source_rows
from ..affine.split import BySource
from ..affine.states import States
from ..affine.wrenches import held_rows
from ..core.arrays import Array, apply, chunks, norm, unit
from ..core.notices import warn
from ..motion.motion import Motion, checked_motion
from ..motion.recovery import unexplained_acceleration
from ..motion.signals import MeasuredStates, Signal
from ..motion.stretches import stretches
from ..plant.plant import Plant

if TYPE_CHECKING:
    import pandas as pd

CONVENTION = "accounting along the measured motion, with the Christoffel form of C"
# Shares of the fastest speed so far: below the first a direction is noise, and below the second a
# frame is stopping.
_AT_REST = 0.02
_STOPPING = 0.1
_LARGEST_TURN = 0.1  # rad per integration step


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Origins(BySource):
    """Each source's accumulated part of the velocity, (N, nv).

    `initial` is the velocity at the start. `residual` appears when the inputs do not reproduce the
    measured acceleration. There is no `velocity` source: it has been shared out among the others.
    """

    time: Array
    #: The largest gap between the parts' sum and the measured velocity, over the peak velocity.
    closure: float
    motion: Motion

    def speed_shares(self, frame: str) -> BySource:
        """Each source's part of a frame's speed, (J v_i) · v / |v|.

        Args:
            frame: A link or a declared frame.

        Returns:
            Parts (N,) in m/s, along the measured direction of travel. Where the frame has all but
            stopped, that is the direction that it last had.
        """
        return Travel.of(self.motion, frame).shares(self)

    def to_dataframe(self, time: ArrayLike | None = None) -> "pd.DataFrame":
        return super().to_dataframe(self.time if time is None else time)


def origins(
    plant: Plant, motion: Motion, start: float | None = None, end: float | None = None
) -> Origins:
    """Trace the velocity to its sources, by integrating M v_i' + C(q, v) v_i = load_i + Jc' λ_i for
    each.

    Args:
        plant: From `load`.
        motion: The measured motion.
        start, end: The span (s) to trace. By default it is the whole motion.

    Returns:
        Each source's part of the velocity, (N, nv). This is accounting, not what removing the
        source would do. It can move by most of the speed with the choice of prescribed joints:
        `uncertainty` shows how far, and `energy_flow` does not depend on that choice.
    """
    window = checked_motion(motion, plant).between(start, end)
    tracer = Tracer(window)
    values = np.concatenate([parts.values for _, parts in tracer.chunks()])
    names = window.plant.coordinates
    return Origins(
        window.plant,
        tracer.sources,
        names,
        values,
        time=window.time,
        closure=tracer.closure,
        motion=window,
    )


@dataclass(frozen=True, eq=False)
class Travel:
    """A frame's speed (N,), and `along` (N, nv): its speed in its direction of travel, per unit of
    each velocity.
    """

    speed: Array
    along: Array

    @classmethod
    def of(cls, motion: Motion, frame: str) -> "Travel":
        """Nearly at rest, the direction is noise and can turn right round, so the last clear one is
        kept.
        """
        speed = np.zeros(len(motion.time))
        along = np.empty_like(motion.v)
        heading = np.zeros((1, 3))
        for rows in chunks(len(speed), 1024):
            state = motion.plant.tree.frame_motion(motion.q[rows], motion.v[rows], frame)
            speed[rows] = norm(state.velocity[:, :3])
            is_clear = speed[rows] > _AT_REST * np.maximum.accumulate(speed[: rows.stop])[rows]
            last_clear = np.maximum.accumulate(is_clear * np.arange(1, len(is_clear) + 1))
            heading = np.vstack([heading[-1], unit(state.velocity[:, :3])])[last_clear]
            along[rows] = apply(state.jacobian[:, :3].mT, heading)
        return cls(speed, along)

    def shares(self, velocities: BySource, rows: slice = slice(None)) -> BySource:
        speeds = apply(velocities.values, self.along[rows])
        return BySource(velocities.plant, velocities.sources, ("speed",), speeds)

    def traced_shares(self, motion: Motion) -> BySource:
        """The shares all along its own motion, whose far larger parts of the velocity are never
        held whole.
        """
        pieces = [self.shares(velocities, rows) for rows, velocities in Tracer(motion).chunks()]
        return replace(pieces[0], values=np.concatenate([piece.values for piece in pieces]))

    def quoted(self, shares: BySource) -> dict[str, float]:
        """Each source's and group's share of the speed (m/s) at `quoted_row`."""
        return {name: float(share[self.quoted_row]) for name, share in shares.grouped().items()}

    @property
    def quoted_row(self) -> int:
        """Where shares are worth quoting: at the end or, if the frame has all but stopped by then,
        at its fastest.
        """
        return (
            len(self.speed) - 1
            if self.speed[-1] >= _STOPPING * self.speed.max()
            else int(self.speed.argmax())
        )


class Tracer:
    """Integrates the parts a chunk at a time, so that a long motion never has to be held whole."""

    def __init__(self, motion: Motion) -> None:
        self._motion = motion
        self._plant = motion.plant
        self._unexplained = unexplained_acceleration(motion)
        named = ["initial" if name == "velocity" else name for name in self._plant.sources]
        self.sources = tuple(
            dict.fromkeys([*named, *([] if self._unexplained is None else ["residual"])])
        )
        self.closure = 0.0

    def chunks(self, size: int = 512) -> Iterator[tuple[slice, BySource]]:
        """Rows of the motion, and the parts of the velocity there."""
        motion = self._motion
        at_samples = self._at_samples()
        peak = max(float(np.abs(motion.v).max()), 1e-12)
        for rows in chunks(len(motion.time), size):
            values = np.array(list(islice(at_samples, rows.stop - rows.start)))
            self.closure = max(
                self.closure, float(np.abs(values.sum(axis=1) - motion.v[rows]).max()) / peak
            )
            yield rows, BySource(self._plant, self.sources, self._plant.coordinates, values)
        if self.closure > 1e-2:
            warn(
                "origins_open",
                f"The origins miss the measured velocity by {self.closure:.1%} of its peak, so do "
                "not rely on them. The sampling is too coarse, the accelerations are not the "
                "derivative of the velocities, or the model is far from explaining the measured "
                "inputs.",
                closure=self.closure,
            )

    def _at_samples(self) -> Iterator[Array]:
        """The parts (sources, nv) at each of the motion's samples in turn."""
        parts = self._initial_parts()
        for stretch in stretches(self._motion):
            smooth = stretch.motion
            wanted = range(stretch.samples.start, stretch.samples.stop)
            for row, reached in enumerate(chain([parts], self._advanced(parts, smooth))):
                if row in wanted:
                    yield reached
            parts = reached @ stretch.ends_in.jump.transfer.T if stretch.ends_in else reached

    def _initial_parts(self) -> Array:
        """The prescribed joints' initial velocity, with what it drags along, belongs to
        `prescribed`.
        """
        plant = self._plant
        first = self._motion.states()[:1]
        parts = np.zeros((len(self.sources), len(plant.coordinates)))
        if plant.prescribed:
            terms = first.terms(plant)
            loads, right_sides = source_rows(
                plant, terms, first.u, first.v[:, plant.constraints.prescribed]
            )
            index = plant.source_index["prescribed"]
            parts[index] = Response(plant, terms).solve(loads, right_sides)[0][0, index]
        parts[self.sources.index("initial")] = first.v[0] - parts.sum(axis=0)
        return parts

    def _advanced(self, parts: Array, motion: Motion) -> Iterator[Array]:
        """The parts at each later sample of a motion without jumps, by classical Runge-Kutta steps."""
        time = motion.time
        turn = np.abs(motion.v[1:] / self._plant.tree.step).max(axis=1) * np.diff(time)
        for block in chunks(len(turn), 64):
            measured = MeasuredStates(motion, time[block.start], time[block.stop])
            steps = int(np.clip(np.ceil(turn[block].max() / _LARGEST_TURN), 1, 16))
            grid = time[:-1][block, None] + np.diff(time)[block, None] * np.linspace(
                0, 1, 2 * steps + 1
            )
            # an input that steps at a sample has not yet done so
            grid[:, -1] = np.nextafter(time[1:][block], -np.inf)
            forcing, coupling = self._equations(grid.ravel(), measured(grid.ravel()))
            forcing, coupling = (
                x.reshape(-1, grid.shape[1], *x.shape[1:]) for x in (forcing, coupling)
            )
            for push, mix, h in zip(forcing, coupling, np.diff(time)[block] / steps, strict=True):
                for k in range(0, 2 * steps, 2):
                    first = push[k] + parts @ mix[k]
                    second = push[k + 1] + (parts + h / 2 * first) @ mix[k + 1]
                    third = push[k + 1] + (parts + h / 2 * second) @ mix[k + 1]
                    fourth = push[k + 2] + (parts + h * third) @ mix[k + 2]
                    parts = parts + h / 6 * (first + 2 * (second + third) + fourth)
                yield parts

    def _equations(self, time: Array, states: States) -> tuple[Array, Array]:
        """v_i' = forcing[i] + v_i @ coupling, at times (N,)."""
        plant = self._plant
        motion = self._motion
        terms = states.terms(plant)
        response = Response(plant, terms, steady=True)
        (loads, right_sides) = source_rows(plant, terms, states.u, states.prescribed)
        rate = _jacobian_rate(plant, states)
        if terms.held is not None and plant.is_supported:
            # The rule against twisting has a term that no Jacobian's rate gives. It goes with what
            # was measured.
            held = slice(plant.constraints.count, None)
            right_sides[:, plant.source_index["support"], held] += (
                apply(rate.mT, states.v)[:, held] - terms.held.gamma
            )
        forcing = response.solve(loads, right_sides)[0]
        forcing[:, plant.source_index["velocity"]] = 0.0
        if self._unexplained is not None:
            first, last = np.searchsorted(motion.time, time[[0, -1]])
            near = slice(max(0, first - 8), last + 8)
            residual = Signal(motion.time[near], self._unexplained[near])(time)
            forcing = np.pad(forcing, ((0, 0), (0, len(self.sources) - len(plant.sources)), (0, 0)))
            forcing[:, self.sources.index("residual")] += residual
        coriolis = plant.tree.coriolis_matrices(states.q, states.v)
        return forcing, response.solve(-coriolis.mT, -rate)[0]


def _jacobian_rate(plant: Plant, states: States) -> Array:
    """(N, nv, rows): the transpose of Jc_dot, by a central difference along the motion."""
    span = 1e-5 / (1 + norm(states.v / plant.tree.step))[:, None]

    def jacobian(side: int) -> Array:
        q = plant.tree.coordinates.moved(states.q, side * span * states.v)
        blocks = [np.zeros((len(states), 0, len(plant.coordinates)))]
        blocks += [plant.constraints.rows_at(q).jacobian] if plant.constraints.count else []
        blocks += [held_rows(plant, replace(states, q=q)).jacobian] if states.ground else []
        return np.concatenate(blocks, axis=1)

    return np.asarray((jacobian(1) - jacobian(-1)).mT / (2 * span[:, None]))
