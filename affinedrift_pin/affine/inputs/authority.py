"""What the controls could do at a state, within their bounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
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

#: Keeps a ratio finite where the controls do nothing. It is in the unit of the chosen space.
EPSILON = 1e-9
#: The work and memory for one state grow with the cube of the inputs. This many take about 0.3 s
#: and 300 MB.
MOST_INPUTS = 300
# An effect below this share of the largest one is only rounding.
_ROUNDING = 1e-12
_LINEAR = [0, 1, 2]
_ANGULAR = [3, 4, 5]


@dataclass(frozen=True, eq=False, repr=False)
class InputChoice(Result):
    """The inputs that give a wanted increment, or come closest to it."""

    u: Array  #: (..., nu)
    #: (..., k): the part of the wanted increment that these inputs do not give.
    residual: Array
    #: (..., nu, nullity): changes of u that leave the increment as it is.
    kernel: Array
    _inputs: tuple[str, ...]
    _columns: tuple[str, ...]

    def to_dataframe(self) -> "pd.DataFrame":
        """Return one row per state, with the inputs and the residual."""
        inputs = named_columns(self.u, self._inputs)
        residual = named_columns(self.residual, self._columns, "_residual")
        return data_frame(inputs | residual)


@dataclass(frozen=True, eq=False, repr=False)
class Authority(Result):
    """What the controls can do in one space P of k ≤ 3 accelerations that share a unit."""

    #: The names of those accelerations.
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

    def _gains(self) -> Array:
        """Return `coupling` as (N, k, nu), even for one state."""
        return self.coupling.reshape(len(self._reference), len(self.columns), -1)

    def vertices(self, state: int = 0) -> Array:
        """Return the corners (V, k) of one state's attainable increments about the reference."""
        count = len(self._reference)
        if not isinstance(state, int | np.integer) or not -count <= state < count:
            raise AffineDriftError(
                f"state is {state!r}, but this result holds {count} state(s), numbered from 0."
            )
        gain = self._gains()[state]
        if _unbounded_and_acting(self._plant, gain[None]).any():
            raise AffineDriftError(
                "The attainable set is unbounded. Give every control finite bounds."
            )
        centre, generators = _box_image(self._plant, gain[None])
        return zonotope.vertices(centre[0] - gain @ self._reference[state], generators[0])

    def inputs_for(
        self, increment: ArrayLike, *, allocation: Allocation = "bounded"
    ) -> InputChoice:
        """Return the controls nearest to the reference that give this increment about it.

        Where none do, they are those that come closest.
        """
        plant = self._plant
        controls = np.flatnonzero(plant.is_control)
        gains = self._gains()[:, :, controls]
        wanted = rows(increment, "increment", self.columns, len(gains))
        strength = strengths(plant, checked_allocation(plant, allocation), controls)
        u = self._reference.copy()
        residual = np.empty_like(wanted)
        null_spaces = []
        for state, gain in enumerate(gains):
            # Effects are judged against the largest. Where no control acts, any usual size will do.
            usual_effect = np.abs(gain).max() if _acts(gain[None]).any() else 1.0
            space = InputSpace(gain[None], np.full((1, len(controls)), usual_effect))
            room = None
            if allocation == "bounded":
                room = plant.bounds[controls] - u[state, controls, None]
            change = space.least(wanted[state, None], strength, room)[0]
            u[state, controls] += change
            residual[state] = wanted[state] - gain @ change
            null_spaces.append(space.null_space()[0])
        # A state with a smaller null space than the others gets columns of zeros.
        nullity = max(basis.shape[1] for basis in null_spaces)
        kernel = np.zeros((*u.shape, nullity))
        for state, basis in enumerate(null_spaces):
            kernel[state, controls, : basis.shape[1]] = basis
        shown = 0 if self._single else slice(None)
        return InputChoice(u[shown], residual[shown], kernel[shown], plant.inputs, self.columns)

    def to_dataframe(self) -> "pd.DataFrame":
        """Return one row per state, with the two ratios and the largest increment."""
        names = ("dcr", "realized_ratio", "largest_increment")
        return data_frame({name: np.atleast_1d(getattr(self, name)) for name in names})


class Space:
    """What P picks: a frame's linear or angular accelerations, or up to three coordinates'."""

    def __init__(
        self, plant: Plant, frame: str | None, part: str, coordinates: Sequence[str] | None
    ) -> None:
        if part not in ("linear", "angular") or (frame is not None and coordinates is not None):
            raise AffineDriftError(
                'Give frame= with part="linear" or "angular", or give coordinates=.'
            )
        self.frame = frame
        if frame is not None:
            self.indices = _LINEAR if part == "linear" else _ANGULAR
            self.columns = tuple(MOTION_COLUMNS[index] for index in self.indices)
            return
        layout = plant.tree.coordinates
        if isinstance(coordinates, str):
            coordinates = [coordinates]
        self.indices = layout.indices(coordinates or layout.names)
        self.columns = tuple(layout.names[index] for index in self.indices)
        mixes_units = len(set(layout.is_length[self.indices])) > 1
        if len(self.indices) > 3 or mixes_units:
            raise AffineDriftError(
                "Choose the space: frame=NAME, or at most three coordinates= that share a unit."
            )


def authority_at(
    plant: Plant, states: States, space: Space, reference: ArrayLike | ByName | None
) -> Authority:
    """Return the authority at checked states, whose mode is known."""
    about = _checked_reference(plant, reference, len(states))
    split = at_unit_controls(plant, states, space.frame)
    return _authority_in(space, split, states, about)


def frame_authority(
    split: Split, states: States, frame: str, reference: ByName | None
) -> tuple[Authority, Authority]:
    """Return the authority over a frame's linear and over its angular acceleration.

    `split` comes from `at_unit_controls`. Only the linear one warns.
    """
    plant = split.plant
    about = _checked_reference(plant, reference, len(states))
    linear = _authority_in(Space(plant, frame, "linear", None), split, states, about)
    with collected_warnings():
        angular = _authority_in(Space(plant, frame, "angular", None), split, states, about)
    return linear, angular


def attainable_totals(split: Split) -> tuple[Array, Array]:
    """Return the set of linear accelerations that the bounded controls can give a frame.

    `split` comes from `at_unit_controls`. The set is a centre (N, 3) and its generators
    (N, controls, 3).
    """
    plant = split.plant
    centre, generators = _box_image(plant, _control_gain(split, _LINEAR))
    return split.ztcf[:, :3] + centre, generators[:, plant.is_control]


def at_unit_controls(plant: Plant, states: States, frame: str | None) -> Split:
    """Return the split with every control at one, where its increment is its column of H."""
    u = np.where(plant.is_control, 1.0, states.u)
    # What the controls could do is the model's to say, and a joint that they move is not held.
    at_one = replace(states, u=u, single=False, holding=None, residual=None)
    parts = decompose_states(plant, at_one, contacts=False)
    return parts if frame is None else parts.at(frame)


def _checked_reference(plant: Plant, reference: ArrayLike | ByName | None, count: int) -> Array:
    """Return a user's reference as (count, nu), with zero for the disturbances."""
    given = named_rows(reference, "reference", plant.inputs, count, plant.groups)
    about: Array = given * plant.is_control
    lower, upper = plant.bounds.T
    is_outside = (about < lower) | (about > upper)
    offending = list(compress(plant.inputs, is_outside.any(axis=0) & plant.is_control))
    if reference is not None and offending:
        raise AffineDriftError(f"The reference is outside the bounds of {listed(offending)}.")
    return about


def _control_gain(split: Split, indices: list[int]) -> Array:
    """Return P H (N, len(indices), nu), with zero for the disturbances."""
    plant = split.plant
    increments = split.values[:, len(plant.drift_sources) :, indices]
    return np.asarray(increments.mT * plant.is_control)


def _authority_in(space: Space, split: Split, states: States, reference: Array) -> Authority:
    """Return the authority in one space, from the split at unit controls."""
    plant = split.plant
    gain = _control_gain(split, space.indices)
    drift_size = norm(split.drift[:, space.indices])
    applied_size = norm(apply(gain, states.u))
    largest = _largest_increment(plant, gain)
    reach = _reach(plant, gain)
    uncontrolled = split.ztcf[:, space.indices]
    lower, upper = plant.bounds[plant.is_control].T
    return Authority(
        columns=space.columns,
        dcr=states.shaped(drift_size / (largest + EPSILON)),
        realized_ratio=states.shaped(drift_size / (applied_size + EPSILON)),
        largest_increment=states.shaped(largest),
        coupling=states.shaped(gain),
        increments=states.shaped(reach - apply(gain, reference)[..., None]),
        totals=states.shaped(reach + uncontrolled[..., None]),
        zero_feasible=bool(np.all(lower <= 0) and np.all(upper >= 0)),
        _plant=plant,
        _reference=reference,
        _single=states.single,
    )


def _largest_increment(plant: Plant, gain: Array) -> Array:
    """Return max ‖P H u‖ (N,). Where an unbounded control acts it is infinite, with a warning."""
    largest = zonotope.farthest(*_box_image(plant, gain))
    unbounded = _unbounded_and_acting(plant, gain)
    if unbounded.any():
        largest[unbounded.any(axis=1)] = np.inf
        names = [plant.inputs[index] for index in np.flatnonzero(unbounded.any(axis=0))]
        warn(
            "unbounded_control",
            f"The DCR is 0 wherever a control without bounds acts ({listed(names)}). Give effort "
            "limits or [bounds].",
            inputs=names,
        )
    return largest


def _reach(plant: Plant, gain: Array) -> Array:
    """Return the least and the greatest P H u (N, k, 2) along each column, within the bounds."""
    # An effect that is only rounding counts as none, or an infinite bound would make it infinite.
    is_in_column = np.abs(gain) > _ROUNDING * norm(gain.mT)[:, None]
    is_effective = (_acts(gain)[:, None] & is_in_column)[..., None]
    effects = np.where(is_effective, gain[..., None], 0.0)
    bounds = np.where(is_effective, plant.bounds, 0.0)
    return np.asarray(np.sort(effects * bounds, axis=-1).sum(axis=2))


def _acts(gain: Array) -> Array:
    """Return whether each input's effect is more than rounding, as (N, nu)."""
    size = norm(gain.mT)
    # Where no input acts, the effects must not be judged against their own rounding.
    largest = size.max(axis=1, keepdims=True, initial=1e-3)
    return np.asarray(size > _ROUNDING * largest)


def _is_bounded(plant: Plant) -> Array:
    return np.asarray(np.isfinite(plant.bounds).all(axis=1))


def _unbounded_and_acting(plant: Plant, gain: Array) -> Array:
    """Return whether each input both lacks a bound and acts, as (N, nu)."""
    return np.asarray(_acts(gain) & ~_is_bounded(plant))


def _box_image(plant: Plant, gain: Array) -> tuple[Array, Array]:
    """Return the centre (N, k) and the generators (N, nu, k) of the bounded inputs' image."""
    bounds = np.where(_is_bounded(plant)[:, None], plant.bounds, 0.0)
    centre = gain @ bounds.mean(axis=1)
    generators = gain.mT * np.diff(bounds) / 2
    return centre, generators
