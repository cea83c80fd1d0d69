"""A user's states, checked once and held as rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array, apply, in_order, numbers, rows
from ..core.errors import AffineDriftError, listed, unknown_name
from ..core.labels import by_label, labels_of
from ..core.notices import warn
from ..plant.constraints.ground import ContactState
from ..plant.loads.friction import Holding
from ..plant.one_state.packing import Packing
from ..plant.plant import Plant, Terms

ByName = Mapping[str, ArrayLike]
Groups = Mapping[str, tuple[str, ...]]
_NO_ACTIVATION = np.zeros((1, 0))


@dataclass(slots=True, eq=False)
class States:
    """N states, with the inputs and everything else that the solve needs there."""

    q: Array  # (N, nq)
    v: Array  # (N, nv)
    u: Array  # (N, nu)
    prescribed: Array  # (N, prescribed coordinates): accelerations
    activation: Array  # (N, activations)
    single: bool = False
    #: The number by which messages call the first of these states.
    first: int = 0
    ground: ContactState | None = None
    #: What friction does where a joint is at rest. Without it, the smooth law holds everywhere.
    holding: Holding | None = None
    #: (N, nv): the load that a measured motion leaves unexplained.
    residual: Array | None = None

    def __len__(self) -> int:
        return len(self.q)

    def __getitem__(self, index: slice | Array) -> "States":
        first = self.first + (index.start or 0) if isinstance(index, slice) else 0
        arrays = (
            self.q[index],
            self.v[index],
            self.u[index],
            self.prescribed[index],
            self.activation[index],
        )
        return States(
            *arrays,
            first=first,
            ground=self.ground and self.ground[index],
            holding=self.holding and self.holding[index],
            residual=None if self.residual is None else self.residual[index],
        )

    def terms(self, plant: Plant) -> Terms:
        terms = plant.terms(self.q, self.v, self.activation, self.ground)
        terms.residual = self.residual
        if self.holding:
            rows = plant.friction.rows_at(self.q)
            terms.drift_loads[:, plant.source_index["friction"]] += apply(
                rows.mT, self.holding.extra
            )
            if self.holding.is_held.any():
                terms.stuck = rows * self.holding.is_held[..., None]
        return terms

    def sources(self, plant: Plant) -> tuple[str, ...]:
        return plant.sources_with(self.residual is not None)

    def shaped(self, values: Array) -> Array:
        """Drop the leading axis if the user gave one state."""
        return values[0] if self.single else values

    def with_activation_as_input(self, plant: Plant) -> "States":
        """For inverse dynamics, where what acts for a muscle with a lag is its activation."""
        u = self.u.copy()
        u[:, plant.lagged] = self.activation
        return replace(self, u=u)

    def at_rest(self, plant: Plant) -> "States":
        """The ZVCF's states: no velocity, no control, prescribed joints and supports held still."""
        ground = self.ground and replace(self.ground, support=None)
        still = replace(self, v=0 * self.v, prescribed=0 * self.prescribed, ground=ground)
        return replace(still, u=self.u * ~plant.is_control, residual=None)


def given_columns(
    value: ArrayLike | ByName | None,
    name: str,
    columns: tuple[str, ...],
    count: int,
    groups: Groups | None = None,
) -> dict[str, Array]:
    """Return the columns (count,) that an array, a mapping or a labelled pandas object gives.

    A group takes one value for all its members, or one for each. A member's own value overrides it.
    """
    groups = groups or {}
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        labelled = by_label(value, name, (*columns, *groups))
        if labelled is None:
            return dict(zip(columns, rows(value, name, columns, count).T, strict=True))
        _refuse_stray_labels(value, name, labelled, columns, groups)
        value = labelled

    given: dict[str, Array] = {}
    for key in sorted(value, key=lambda key: key not in groups):
        if key not in columns and key not in groups:
            raise unknown_name(f"entry of {name}", key, [*columns, *groups])
        members = groups.get(key, (key,))
        place = f"{name}['{key}']"
        array = numbers(in_order(value[key], place, members), place)
        fits_members = key in groups and array.shape[-1:] == (len(members),)
        if fits_members and (array.ndim == 2 or len(members) > 1):
            if array.ndim == 1 and count == len(members) and np.ptp(array):
                raise AffineDriftError(
                    f"{place} could hold a value a state or a value a member. Give it both axes."
                )
            given |= zip(members, rows(array, place, members, count).T, strict=True)
        elif array.shape in ((), (count,)):
            given |= dict.fromkeys(members, np.broadcast_to(array, count))
        else:
            raise AffineDriftError(f"{place} has shape {array.shape}; expected () or ({count},).")
    return given


def _refuse_stray_labels(
    value: ArrayLike, name: str, matched: Collection[str], columns: tuple[str, ...], groups: Groups
) -> None:
    """Refuse a label that matches nothing while a column has no label: it may be a misspelling."""
    labels = labels_of(value) or []
    if len(matched) >= len(labels):
        return
    if len(matched) < len(columns) and groups.keys().isdisjoint(matched):
        in_order(value, name, columns)  # refuses, naming what is missing
    covered = {member for key in matched for member in groups.get(key, (key,))}
    if not covered.issuperset(columns):
        known = tuple(map(str.casefold, matched))
        strays = (label for label in labels if not label.casefold().startswith(known))
        raise unknown_name(f"entry of {name}", next(strays, labels[-1]), [*columns, *groups])


def named_rows(
    value: ArrayLike | ByName | None,
    name: str,
    columns: tuple[str, ...],
    count: int,
    groups: Groups | None = None,
) -> Array:
    """(count, len(columns)), in which what is left out is zero."""
    if value is not None and not isinstance(value, Mapping) and labels_of(value) is None:
        return rows(value, name, columns, count)
    return _as_table(given_columns(value, name, columns, count, groups), columns, count)


def _as_table(given: Mapping[str, Array], columns: tuple[str, ...], count: int) -> Array:
    table = np.zeros((count, len(columns)))
    for name, column in given.items():
        table[:, columns.index(name)] = column
    return table


def checked_states(
    plant: Plant,
    q: ArrayLike,
    v: ArrayLike,
    u: ArrayLike | ByName | None = None,
    prescribed: ArrayLike | ByName | None = None,
    activation: ArrayLike | ByName | None = None,
    *,
    needs_prescribed: bool = False,
) -> States:
    """A user's arguments as rows, in which what is left out is zero.

    With `needs_prescribed`, the acceleration of a prescribed joint that is moving may not be left
    out.
    """
    positions, single = plant.tree.map.checked(q)
    count = len(positions)
    if plant.activations and activation is None:
        raise AffineDriftError(
            f"This plant's state includes activation=...: {listed(plant.activations)}."
        )
    velocities = rows(v, "v", plant.coordinates, count)
    _refuse_ground_loads(plant, u)
    inputs = named_rows(u, "u", plant.inputs, count, plant.groups)
    accelerations = _given_accelerations(plant, prescribed, count)
    if needs_prescribed:
        _refuse_missing_accelerations(plant, velocities, accelerations)
    for law in plant.laws if u is not None else ():
        applied = inputs[:, plant.input_indices(law.spec.inputs)]
        for state in zip(positions, velocities, applied, strict=True):
            law.affine_form(*state)  # refuses a law that is not affine here
    return States(
        positions,
        velocities,
        inputs,
        _as_table(accelerations, plant.prescribed, count),
        named_rows(activation, "activation", plant.activations, count),
        single,
    )


def _refuse_ground_loads(plant: Plant, u: object) -> None:
    """Refuse the inputs of a motion with measured loads, which has six more a loaded body."""
    if not isinstance(u, np.ndarray) or u.ndim == 0:
        return
    extra = u.shape[-1] - len(plant.inputs)
    if extra > 0 and extra % 6 == 0:
        raise AffineDriftError(
            f"u has shape {u.shape}, but the plant has {len(plant.inputs)} inputs: "
            f"{listed(plant.inputs)}. If u comes from a motion with measured loads, those are "
            "inputs of motion.plant. Call motion.decompose(), which also holds its feet."
        )


def _refuse_missing_accelerations(plant: Plant, v: Array, given: Mapping[str, Array]) -> None:
    """A prescribed joint at rest may be taken to stay so. Of one that moves, nothing is known."""
    is_moving: Array = np.count_nonzero(v[:, plant.tree.prescribed], axis=0) > 0
    missing = [name for name in compress(plant.prescribed, is_moving) if name not in given]
    if missing:
        raise AffineDriftError(
            "These prescribed joints are moving, and their accelerations are not given: "
            f"{listed(missing)}. For a motion, call motion.decompose() or pass "
            "prescribed=motion.a. If they keep a steady speed, pass prescribed=0."
        )


def _given_accelerations(
    plant: Plant, value: ArrayLike | ByName | None, count: int
) -> dict[str, Array]:
    """By prescribed coordinate, the accelerations (count,) that a user's `prescribed` gives.

    It may hold those coordinates alone, or a whole acceleration vector, or be a plain zero.
    """
    is_labelled = by_label(value, "prescribed", plant.prescribed)
    if value is None or isinstance(value, Mapping) or is_labelled:
        return given_columns(value, "prescribed", plant.prescribed, count)
    given = numbers(value, "prescribed")
    if given.size and not plant.prescribed:
        raise AffineDriftError(
            "This plant has no prescribed joints. List them under 'prescribed' to load it."
        )
    if given.ndim == 0 and given == 0:
        return dict.fromkeys(plant.prescribed, np.zeros(count))
    if given.shape[-1:] == (len(plant.coordinates),):
        value = rows(given, "prescribed", plant.coordinates, count)[:, plant.tree.prescribed]
    elif not plant.prescribed_in_order:
        warn(
            "prescribed_order",
            f"prescribed is read in the order {listed(plant.prescribed)}, which is not the order "
            "of the declaration. Pass a dict by name to be sure.",
        )
    return given_columns(value, "prescribed", plant.prescribed, count)


def prescribed_accelerations(plant: Plant, value: ArrayLike | ByName | None, count: int) -> Array:
    """(count, prescribed), in which what is left out is zero."""
    return _as_table(_given_accelerations(plant, value, count), plant.prescribed, count)


def unpacked_state(packing: Packing, x: Array, ground: ContactState | None = None) -> States:
    """Return the one state that is packed as x."""
    q = x[None, packing.q]
    v = x[None, packing.v]
    return States(
        q, v, x[None, packing.u], x[None, packing.prescribed], _NO_ACTIVATION, True, 0, ground
    )
