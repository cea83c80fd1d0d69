"""Logs that give the motors' angles in place of the joints', or the joints' torques for theirs."""

from collections.abc import Collection, Mapping

import numpy as np

from ..core.arrays import Array
from ..plant.plant import Plant
from ..recordings.headers import JOINT_LOAD, MOTOR_FIELDS, Quantity
from .checks.samples import ColumnKey, Samples

# A joint is fixed by the motors if this share of it, or less, is left open.
_ROUNDING = 1e-9


def _ratios(plant: Plant) -> Array:
    """Return each motor's rate per unit of each of the plant's (motors, nv)."""
    tree = plant.tree
    rows = np.reshape([motor.row for motor in tree.motors], (1, len(tree.motors), tree.model.nv))
    return np.asarray(tree.map.at(tree.coordinates.neutral()[None]).reduced(rows)[0])


def _solution(ratios: Array, is_given: Array, is_known: Array) -> tuple[Array, Array]:
    """Solve ratios @ x = y for the entries of x that are not known, from those of y that are given.

    Returns:
        The inverse (len(x), len(y)), and which entries of x it fixes.
    """
    usable = ratios * is_given[:, None] * ~is_known
    inverse = np.linalg.pinv(usable)
    inverse[np.abs(inverse) < _ROUNDING * np.abs(inverse).max(initial=0.0)] = 0.0
    return inverse, np.abs((inverse @ usable).diagonal() - 1) < _ROUNDING


def positions_from_motors(plant: Plant, columns: Collection[Quantity]) -> set[str]:
    """Name the joints without a column of their own whose positions the motors' angles give."""
    given = {(quantity.field, quantity.index) for quantity in columns}
    layout = plant.tree.coordinates
    is_given = np.array([(MOTOR_FIELDS["q"], k) in given for k in range(len(plant.tree.motors))])
    if not is_given.any() or not plant.tree.map.is_linear:
        return set()
    is_known = np.ones(layout.nv, dtype=bool)
    is_known[layout.scalar_v] = [("q", index) in given for index in layout.scalar_q]
    _, is_fixed = _solution(_ratios(plant), is_given, is_known)
    return {layout.names[index] for index in np.flatnonzero(is_fixed)}


def fill_from_motors(samples: Samples, columns: Mapping[ColumnKey, Array]) -> None:
    """Fill in the joints' motion and the motors' torques that follow from other columns (N,)."""
    plant = samples.plant
    tree = plant.tree
    layout = tree.coordinates
    if not columns or not tree.map.is_linear:
        return
    ratios = _ratios(plant)
    count = len(tree.motors)
    at_zero = tree.map.joint_positions(layout.neutral()[None])[0]
    angles_at_zero = np.array([motor.row @ at_zero + motor.offset for motor in tree.motors])
    for field, motor_field in MOTOR_FIELDS.items():
        places = layout.scalar_q if field == "q" else layout.scalar_v
        targets = [(field, int(place)) for place in places]
        given = [(motor_field, index) for index in range(count)]
        offsets = angles_at_zero * (field == "q")
        _fill(samples, columns, ratios[:, layout.scalar_v], targets, given, offsets)
    torques = [("u", plant.inputs.index(motor.name)) for motor in tree.motors]
    loads = [(JOINT_LOAD, index) for index in range(layout.nv)]
    _fill(samples, columns, ratios.T, torques, loads, np.zeros(layout.nv))


def _fill(
    samples: Samples,
    columns: Mapping[ColumnKey, Array],
    ratios: Array,
    targets: list[ColumnKey],
    given: list[ColumnKey],
    offsets: Array,
) -> None:
    """Solve ratios @ targets + offsets = given, for the targets that have no column."""
    is_given = np.array([key in columns for key in given])
    if not is_given.any():
        return
    field = targets[0][0]
    samples.values[field] = values = samples.values[field].copy()
    is_known = samples.measured(field)[[index for _, index in targets]]
    inverse, is_fixed = _solution(ratios, is_given, is_known)
    for target in np.flatnonzero(is_fixed):
        used = np.flatnonzero(inverse[target])
        column = np.zeros(len(values))
        for row in used:
            # Only the columns that count are read, so that a blank in another does not spread.
            known = np.flatnonzero(ratios[row] * is_known)
            of_known = values[:, [targets[k][1] for k in known]] @ ratios[row, known]
            column += inverse[target, row] * (columns[given[row]] - offsets[row] - of_known)
        values[:, targets[target][1]] = column
        samples.headings[targets[target]] = " and ".join(samples.headings[given[k]] for k in used)
        if all(given[row] in samples.stated for row in used):
            samples.stated.add(targets[target])
