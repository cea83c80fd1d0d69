"""Origins of velocity: the velocity terms, traced back to the loads that built the velocity.

Along the measured motion, each source's part v_i obeys

    M v_i' + C(q, v) v_i = load_i + Jc' λ_i
    Jc v_i' + Jc_dot v_i = its prescribed accelerations

with the Christoffel C. The equations are linear in v_i and add up to the equation of motion, so the
parts add up to v. At an impact each part jumps as the whole does. This is accounting under that
convention, not what removing a source would do.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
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
from ..motion.signals import MeasuredStates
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
_MOST_STEPS = 16  # between two samples
_OPEN = 1e-2  # of the peak velocity: parts that miss it by more are warned of


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Origins(BySource):
    """Each source's accumulated part of the velocity, (N, nv).

    `initial` is the velocity at the start. There is no `velocity` source: it has been shared out
    among the others.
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
    """Trace the velocity to its sources.

    For each source it integrates M v_i' + C(q, v) v_i = load_i + Jc' λ_i.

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
    return Origins(
        window.plant,
        tracer.sources,
        window.plant.coordinates,
        values,
        time=window.time,
        closure=tracer.closure,
        motion=window,
    )


@dataclass(frozen=True, eq=False)
class Travel:
    """How fast and which way a frame goes along a motion."""

    speed: Array  # (N,)
    #: (N, nv): its speed in its direction of travel, per unit of each velocity.
    along: Array

    @classmethod
    def of(cls, motion: Motion, frame: str) -> "Travel":
        """Follow a frame along a motion.

        Nearly at rest, the direction is noise and can turn right round, so the last clear one is
        kept.
        """
        speed = np.zeros_like(motion.time)
        along = np.empty_like(motion.v)
        heading = np.zeros((1, 3))
        for rows in chunks(len(speed), 1024):
            state = motion.plant.tree.frame_motion(motion.q[rows], motion.v[rows], frame)
            velocity = state.velocity[:, :3]
            speed[rows] = norm(velocity)
            fastest_so_far = np.maximum.accumulate(speed[: rows.stop])[rows]
            is_clear = speed[rows] > _AT_REST * fastest_so_far
            # Row 0 stands for the heading with which the chunk before ended.
            last_clear = np.maximum.accumulate(is_clear * np.arange(1, len(is_clear) + 1))
            heading = np.vstack([heading[-1], unit(velocity)])[last_clear]
            along[rows] = apply(state.jacobian[:, :3].mT, heading)
        return cls(speed, along)

    def shares(self, velocities: BySource, rows: slice = slice(None)) -> BySource:
        """Return each source's part of the speed, from its part of the velocity at these rows."""
        speeds = apply(velocities.values, self.along[rows])
        return BySource(velocities.plant, velocities.sources, ("speed",), speeds)

    def traced_shares(self, motion: Motion) -> BySource:
        """Trace the shares along its own motion, without holding the velocity's parts whole."""
        pieces = [self.shares(velocities, rows) for rows, velocities in Tracer(motion).chunks()]
        return replace(pieces[0], values=np.concatenate([piece.values for piece in pieces]))

    def quoted(self, shares: BySource) -> dict[str, float]:
        """Return each source's and group's share of the speed (m/s) at `quoted_row`."""
        return {name: float(share[self.quoted_row]) for name, share in shares.grouped().items()}

    @property
    def quoted_row(self) -> int:
        """The last row or, if the frame has all but stopped by then, the row of its top speed."""
        if self.speed[-1] >= _STOPPING * self.speed.max():
            return len(self.speed) - 1
        return int(self.speed.argmax())


class Tracer:
    """Integrates the parts a chunk at a time, so that a long motion never has to be held whole."""

    def __init__(self, motion: Motion) -> None:
        self._motion = motion
        self._plant = motion.plant
        self.sources = tuple("initial" if name == "velocity" else name for name in motion.sources)
        #: See `Origins.closure`. It covers the chunks that have been given so far.
        self.closure = 0.0

    def chunks(self, size: int = 512) -> Iterator[tuple[slice, BySource]]:
        """Yield rows of the motion, and the parts of the velocity there."""
        motion = self._motion
        at_samples = self._at_samples()
        peak = max(abs(motion.v).max(), 1e-12)
        for rows in chunks(len(motion.time), size):
            values = np.array(list(islice(at_samples, rows.stop - rows.start)))
            gap = abs(values.sum(axis=1) - motion.v[rows]).max()
            self.closure = max(self.closure, float(gap / peak))
            yield rows, BySource(self._plant, self.sources, self._plant.coordinates, values)
        if self.closure > _OPEN:
            warn(
                "origins_open",
                f"The origins miss the measured velocity by {self.closure:.1%} of its peak, so do "
                "not rely on them. The sampling is too coarse, or the accelerations are not the "
                "derivative of the velocities.",
                closure=self.closure,
            )

    def _at_samples(self) -> Iterator[Array]:
        """Yield the parts (sources, nv) at each of the motion's samples in turn."""
        parts = self._initial_parts()
        for stretch in stretches(self._motion):
            for row, reached in enumerate(self._integrated(parts, stretch.motion)):
                if stretch.samples.start <= row < stretch.samples.stop:
                    yield reached
            if stretch.ends_in:
                parts = reached @ stretch.ends_in.jump.transfer.T

    def _initial_parts(self) -> Array:
        """Split the first velocity into parts (sources, nv).

        The prescribed joints' velocity, with what it drags along, belongs to `prescribed`. The rest
        is `initial`.
        """
        plant = self._plant
        first = self._motion.states()[:1]
        parts = np.zeros((len(self.sources), len(plant.coordinates)))
        if plant.prescribed:
            terms = first.terms(plant)
            # A velocity follows from an impulse as an acceleration does from a load.
            impulses = source_rows(plant, terms, first.u, first.v[:, plant.tree.prescribed])
            velocities, _ = Response(plant, terms).solve(*impulses)
            index = plant.source_index["prescribed"]
            parts[index] = velocities[0, index]
        parts[self.sources.index("initial")] = first.v[0] - parts.sum(axis=0)
        return parts

    def _integrated(self, parts: Array, motion: Motion) -> Iterator[Array]:
        """Yield the parts at each sample of a motion without jumps, from those at the first."""
        yield parts
        time = motion.time
        spans = np.diff(time)
        turns = abs(motion.v[1:] / self._plant.tree.step).max(axis=1) * spans
        for block in chunks(len(spans), 64):
            measured = MeasuredStates(motion, time[block.start], time[block.stop])
            steps = int(np.clip(np.ceil(turns[block].max() / _LARGEST_TURN), 1, _MOST_STEPS))
            # Each interval has a row, with the ends and the middles of its steps.
            grid = time[block, None] + spans[block, None] * np.linspace(0, 1, 2 * steps + 1)
            # An input that steps at a sample has not yet done so.
            grid[:, -1] = np.nextafter(time[1:][block], -np.inf)
            equations = self._equations(grid.ravel(), measured(grid.ravel()))
            forcings, couplings = (np.split(values, len(grid)) for values in equations)
            for forcing, coupling, span in zip(forcings, couplings, spans[block], strict=True):
                parts = _runge_kutta(parts, forcing, coupling, span / steps)
                yield parts

    def _equations(self, time: Array, states: States) -> tuple[Array, Array]:
        """Return the terms of v_i' = forcing[i] + v_i @ coupling, at times (N,)."""
        plant = self._plant
        terms = states.terms(plant)
        response = Response(plant, terms, steady=True)
        loads, right_sides = source_rows(plant, terms, states.u, states.prescribed)
        rate = _jacobian_rate(plant, states)
        if terms.held is not None and plant.is_supported:
            # The rule against twisting has a term that no Jacobian's rate gives. It goes with what
            # was measured.
            held = slice(plant.constraints.count, None)
            twisting = apply(rate.mT, states.v)[:, held] - terms.held.gamma
            right_sides[:, plant.source_index["support"], held] += twisting
        forcing, _ = response.solve(loads, right_sides)
        forcing[:, plant.source_index["velocity"]] = 0.0
        coriolis = plant.tree.coriolis_matrices(states.q, states.v)
        return forcing, response.solve(-coriolis.mT, -rate)[0]


def _runge_kutta(parts: Array, forcing: Array, coupling: Array, h: float) -> Array:
    """Take classical steps of length h (s), given the equations' terms at every half step."""
    for k in range(1, len(forcing), 2):
        first = forcing[k - 1] + parts @ coupling[k - 1]
        second = forcing[k] + (parts + h / 2 * first) @ coupling[k]
        third = forcing[k] + (parts + h / 2 * second) @ coupling[k]
        fourth = forcing[k + 1] + (parts + h * third) @ coupling[k + 1]
        parts = parts + h / 6 * (first + 2 * (second + third) + fourth)
    return parts


def _jacobian_rate(plant: Plant, states: States) -> Array:
    """Return the transpose (N, nv, rows) of Jc_dot, by a central difference along the motion."""
    span = 1e-5 / (1 + norm(states.v / plant.tree.step))[:, None]

    def jacobian_after(lapse: Array) -> Array:
        q = plant.tree.coordinates.moved(states.q, lapse * states.v)
        blocks = [np.zeros((len(q), 0, len(plant.coordinates)))]
        if plant.constraints.count:
            blocks.append(plant.constraints.rows_at(q).jacobian)
        if states.ground:
            blocks.append(held_rows(plant, replace(states, q=q)).jacobian)
        return np.hstack(blocks)

    return np.asarray((jacobian_after(span) - jacobian_after(-span)).mT / (2 * span[:, None]))
