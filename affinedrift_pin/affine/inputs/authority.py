"""What the controls could do at a state, within their bounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Array, apply, norm, rows
from ...core.choices import Allocation
from ...core.errors import AffineDriftError, listed
from ...core.notices import collected_warnings, warn
from ...core.result import Result, data_frame, named_columns
from ...plant.plant import Plant
from ..decomposition import decompose_states
from ..split import MOTION_COLUMNS, Split
from ..states import ByName, States, named_rows
from . import zonotope
from .allocation import InputSpace, checked_allocation, strengths

if TYPE_CHECKING:
    import pandas as pd

EPSILON = 1e-9  # in the unit of the chosen space
#: The work and memory for one state grow with the cube of the inputs. This many take about 0.3 s
#: and 300 MB.
MOST_INPUTS = 300


@dataclass(frozen=True, eq=False, repr=False)
class InputChoice(Result):
    u: Array  #: (..., nu)
    #: (..., k): the part of the wanted increment that these inputs do not give.
    residual: Array
    #: (..., nu, nullity): changes of u that leave the increment as it is.
    kernel: Array
    _inputs: tuple[str, ...]
    _columns: tuple[str, ...]

    def to_dataframe(self) -> "pd.DataFrame":
        return data_frame(
            named_columns(self.u, self._inputs)
            | named_columns(self.residual, self._columns, "_residual")
        )


@dataclass(frozen=True, eq=False, repr=False)
class Authority(Result):
    """In one space P of k ≤ 3 accelerations that share a unit, named by `columns`."""

    columns: tuple[str, ...]
    #: ‖P drift‖ / (max ‖P H u‖ over allowed controls + ε).
    dcr: Array
    #: ‖P drift‖ / (‖P H u‖ + ε), with the applied controls.
    realized_ratio: Array
    #: max ‖P H u‖ over allowed controls.
    largest_increment: Array
    #: (..., k, nu): the coupling matrix P H. A disturbance's column is zero.
    coupling: Array
    #: (..., k, 2): the least and greatest increment about the reference, along each column.
    increments: Array
    #: (..., k, 2): the least and greatest total acceleration along each column.
    totals: Array
    #: Whether every control may be zero.
    zero_feasible: bool
    _plant: Plant
    _reference: Array  # (N, nu)
    _single: bool

    def vertices(self, state: int = 0) -> Array:
        """(V, k): the corners of one state's attainable set of increments about the reference."""
        count = len(self._reference)
        if not isinstance(state, int | np.integer) or not -count <= state < count:
            raise AffineDriftError(
                f"state is {state!r}, but this result holds {count} state(s), numbered from 0."
            )
        gain = self.coupling.reshape(-1, *self.coupling.shape[-2:])[state]
        centre, generators, unbounded = _box_image(self._plant, gain[None])
        if unbounded.any():
            raise AffineDriftError(
                "The attainable set is unbounded. Give every control finite bounds."
            )
        return zonotope.vertices(centre[0] - gain @ self._reference[state], generators[0])

    def inputs_for(
        self, increment: ArrayLike, *, allocation: Allocation = "bounded"
    ) -> InputChoice:
        """The controls nearest to the reference that give this increment about it, or come closest."""
        plant = self._plant
        free = np.flatnonzero(self._plant.is_control)
        gain = self.coupling.reshape(len(self._reference), len(self.columns), -1)[:, :, free]
        wanted = rows(increment, "increment", self.columns, len(gain))
        strength = strengths(plant, checked_allocation(plant, allocation), free)
        u = self._reference.copy()
        residual = np.empty_like(wanted)
        kernels = []
        for state, effects in enumerate(gain):
            space = InputSpace(
                effects[None], np.full((1, len(free)), np.abs(effects).max(initial=1e-300))
            )
            room = plant.bounds[free] - u[state, free, None] if allocation == "bounded" else None
            change = space.least(wanted[state, None], strength, room)[0]
            u[state, free] += change
            residual[state] = wanted[state] - effects @ change
            kernels.append(space.null_space()[0])
        kernel = np.zeros((*u.shape, max(basis.shape[1] for basis in kernels)))
        for state, basis in enumerate(kernels):
            kernel[state, free, : basis.shape[1]] = basis
        u, residual, kernel = (x[0] if self._single else x for x in (u, residual, kernel))
        return InputChoice(u, residual, kernel, plant.inputs, self.columns)

    def to_dataframe(self) -> "pd.DataFrame":
        return data_frame(
            {
                key: np.atleast_1d(getattr(self, key))
                for key in ("dcr", "realized_ratio", "largest_increment")
            }
        )


def _checked_reference(plant: Plant, reference: ArrayLike | ByName | None, count: int) -> Array:
    about = named_rows(reference, "reference", plant.inputs, count, plant.groups) * plant.is_control
    outside = ((about < plant.bounds[:, 0]) | (about > plant.bounds[:, 1])).any(
        axis=0
    ) & plant.is_control
    if reference is not None and outside.any():
        raise AffineDriftError(
            f"The reference is outside the bounds of {listed(np.array(plant.inputs)[outside])}."
        )
    return np.asarray(about)


class Space:
    """The accelerations that P picks: a frame's linear or angular ones, or up to three
    coordinates'.
    """

    def __init__(
        self, plant: Plant, frame: str | None, part: str, coordinates: Sequence[str] | None
    ) -> None:
        if part not in ("linear", "angular") or (frame is not None and coordinates is not None):
            raise AffineDriftError(
                'Give frame= with part="linear" or "angular", or give coordinates=.'
            )
        self.frame = frame
        if frame is not None:
            self.indices = [0, 1, 2] if part == "linear" else [3, 4, 5]
            self.columns = tuple(MOTION_COLUMNS[k] for k in self.indices)
            return
        layout = plant.tree.coordinates
        self.indices = layout.indices(
            [coordinates] if isinstance(coordinates, str) else coordinates or layout.names
        )
        self.columns = tuple(layout.names[k] for k in self.indices)
        if len(self.indices) > 3 or len(set(layout.is_length[self.indices])) > 1:
            raise AffineDriftError(
                "Choose the space: frame=NAME, or at most three coordinates= that share a unit."
            )


def authority_at(
    plant: Plant, states: States, space: Space, reference: ArrayLike | ByName | None
) -> Authority:
    """The authority at checked states, whose mode is known."""
    about = _checked_reference(plant, reference, len(states))
    return _authority_in(space, at_unit_controls(plant, states, space.frame), states, about)


def frame_authority(
    split: Split, states: States, frame: str, reference: ByName | None
) -> tuple[Authority, Authority]:
    """Over the frame's linear and its angular acceleration, from `at_unit_controls`.

    Only the linear one warns.
    """
    plant = split.plant
    about = _checked_reference(plant, reference, len(states))
    linear = _authority_in(Space(plant, frame, "linear", None), split, states, about)
    with collected_warnings():
        return linear, _authority_in(Space(plant, frame, "angular", None), split, states, about)


def attainable_totals(split: Split) -> tuple[Array, Array]:
    """Centre (N, 3) and generators (N, controls, 3) of the frame's linear accelerations, for
    bounded controls.
    """
    plant = split.plant
    centre, generators, _ = _box_image(plant, _control_gain(split, [0, 1, 2]))
    return split.ztcf[:, :3] + centre, generators[:, plant.is_control]


def at_unit_controls(plant: Plant, states: States, frame: str | None) -> Split:
    """The split with every control at one, so that each control's increment is its column of H."""
    unit_controls = replace(states, u=np.where(plant.is_control, 1.0, states.u), single=False)
    parts = decompose_states(plant, unit_controls, contacts=False)
    return parts if frame is None else parts.at(frame)


def _control_gain(split: Split, indices: list[int]) -> Array:
    """(N, len(indices), nu), with zero for the disturbances."""
    plant = split.plant
    return np.asarray(split.values[:, len(plant.drift_sources) :, indices].mT * plant.is_control)


def _authority_in(space: Space, split: Split, states: States, reference: Array) -> Authority:
    plant = split.plant
    gain = _control_gain(split, space.indices)
    drift = split.drift[:, space.indices]
    uncontrolled = split.ztcf[:, space.indices]
    centre, generators, unbounded = _box_image(plant, gain)
    largest = np.where(unbounded.sum(axis=1), np.inf, zonotope.farthest(centre, generators))
    if unbounded.any():
        names = [name for name, acts in zip(plant.inputs, unbounded.T, strict=True) if acts.any()]
        warn(
            "unbounded_control",
            f"The DCR is 0 wherever a control without bounds acts ({listed(names)}). Give effort "
            "limits or [bounds].",
            inputs=names,
        )
    effective = np.where(
        _acts(gain)[:, None] & (np.abs(gain) > 1e-12 * norm(gain.mT)[:, None]), gain, 0.0
    )
    ends = effective[..., None] * np.where(effective[..., None] != 0, plant.bounds, 0.0)
    reach = np.sort(ends, axis=-1).sum(axis=2)
    limits = plant.bounds[plant.is_control]
    return Authority(
        columns=space.columns,
        dcr=states.shaped(norm(drift) / (largest + EPSILON)),
        realized_ratio=states.shaped(norm(drift) / (norm(apply(gain, states.u)) + EPSILON)),
        largest_increment=states.shaped(largest),
        coupling=states.shaped(gain),
        increments=states.shaped(reach - apply(gain, reference)[..., None]),
        totals=states.shaped(reach + uncontrolled[..., None]),
        zero_feasible=bool(((limits[:, 0] <= 0) & (limits[:, 1] >= 0)).all()),
        _plant=plant,
        _reference=reference,
        _single=states.single,
    )


def _acts(gain: Array) -> Array:
    """(N, nu): whether each input's effect is more than rounding."""
    size = norm(gain.mT)
    return np.asarray(size > 1e-12 * size.max(axis=1, keepdims=True, initial=1e-3))


def _box_image(plant: Plant, gain: Array) -> tuple[Array, Array, Array]:
    """Centre (N, k) and generators (N, nu, k) of the bounded inputs' image, and which unbounded
    inputs act.
    """
    finite = np.isfinite(np.diff(plant.bounds)[:, 0])
    bounds = np.where(finite[:, None], plant.bounds, 0.0)
    return gain @ bounds.mean(axis=1), gain.mT * np.diff(bounds) / 2, _acts(gain) & ~finite
