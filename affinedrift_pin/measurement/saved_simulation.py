"""A simulation with contacts, read back from its table with its modes and its impacts."""

import json
from collections.abc import Sequence

import numpy as np
from pydantic import ValidationError

from ..affine.inputs.allocation import free_motion_projector
from ..contact.impacts import Jump
from ..contact.modes import changes_mode
from ..core.arrays import Array, norm
from ..core.errors import FileError, located
from ..core.notices import warn
from ..core.schema import check_format
from ..motion.finishing import finished
from ..motion.mode_column import MODE_COLUMN, MODE_FORMAT, ModeCell, SavedChange, SavedState
from ..motion.motion import Change, Motion
from ..plant.constraints.ground import MODE_NAMES, OPEN, SLIDING, STICKING, ContactState
from ..plant.plant import Plant
from ..recordings.options import ReadOptions
from .checks.samples import Samples

# Of an impact's change of momentum. The table keeps every digit, so only another plant misses by
# more.
_MOMENTUM_TOLERANCE = 1e-6


class _MismatchError(Exception):
    """The table is no longer the simulation that was saved. The message says why."""


def saved_simulation(samples: Samples, texts: Sequence[str], reading: ReadOptions) -> Motion | None:
    """Rebuild the simulation from its samples and the texts of its column of modes.

    It is not checked or smoothed as a measurement is, since its velocities really jump.

    Returns:
        The motion, or None if the table has since been changed and must be read as a measurement.
    """
    if not any(texts):
        return None
    cells = _parsed(texts, samples)
    try:
        motion = _rebuilt(samples, cells, reading)
    except _MismatchError as error:
        if not cells[-1].count:
            return None
        warn(
            "impacts_left_out",
            f"This table is a simulation with impacts, but {error}. So it is read as a "
            "measurement, and its energy and origins leave the impacts out. Read it unchanged, "
            "with the plant that made it.",
            severe=True,
        )
        return None
    if reading.start is not None or reading.end is not None:
        first = None if reading.start is None else max(reading.start, motion.time[0])
        last = None if reading.end is None else min(reading.end, motion.time[-1])
        motion = motion.between(first, last)
    return finished(motion)


def _parsed(texts: Sequence[str], samples: Samples) -> list[ModeCell]:
    cells = []
    for row, text in enumerate(texts):
        with located(f"{samples.row(row)}, column '{MODE_COLUMN}'"):
            try:
                content = json.loads(text)
                check_format(content["format"], MODE_FORMAT)
                cells.append(ModeCell.model_validate(content))
            except (json.JSONDecodeError, ValidationError, KeyError, TypeError, RecursionError):
                raise FileError(
                    "this cell is damaged. Save the motion again, or remove the column to read "
                    "the table as a measurement."
                ) from None
    return cells


def _rebuilt(samples: Samples, cells: Sequence[ModeCell], reading: ReadOptions) -> Motion:
    plant = samples.plant.supported(False)
    _check_unchanged(samples, cells, reading)
    flags = [samples.extras["contact", index] for index in range(len(plant.contacts))]
    modes = np.where(np.column_stack(flags) > 0.5, STICKING, OPEN)
    slip = np.zeros((*modes.shape, 3))
    for row, cell in enumerate(cells):
        for index, contact in enumerate(plant.contacts):
            if contact.name in cell.sliding:
                modes[row, index] = SLIDING
                slip[row, index] = cell.sliding[contact.name]

    values = {name: np.array(array) for name, array in samples.values.items()}
    values["q"] = plant.tree.map.checked(values["q"])[0]
    return Motion(
        time=samples.time,
        **values,  # type: ignore[arg-type]
        plant=plant,
        provenance=samples.provenance.updated(simulated=True),
        ground=ContactState.of(plant.contacts, modes, slip),
        changes=tuple(_change(plant, saved) for cell in cells for saved in cell.changes),
    )


def _check_unchanged(samples: Samples, cells: Sequence[ModeCell], reading: ReadOptions) -> None:
    plant = samples.plant
    if not changes_mode(plant):
        raise _MismatchError("this plant has no contact points")
    for option in ("lowpass", "loads", "allocation"):
        if getattr(reading, option) is not None:
            raise _MismatchError(f"--{option} was given")
    has_flags = all(("contact", index) in samples.extras for index in range(len(plant.contacts)))
    if not has_flags or any(np.isnan(array).any() for array in samples.values.values()):
        raise _MismatchError("some of its columns or cells are missing")

    earlier_times = np.r_[-np.inf, samples.time[:-1]]
    count = cells[0].count - len(cells[0].changes)
    for cell, earlier, time in zip(cells, earlier_times, samples.time, strict=True):
        count += len(cell.changes)
        # A spreadsheet keeps 15 digits of a time.
        slack = 1e-12 * abs(time)
        is_in_place = all(earlier - slack < change.time <= time + slack for change in cell.changes)
        if count != cell.count or not earlier < time or not is_in_place:
            raise _MismatchError("rows were taken out, or its clock was changed")


def _change(plant: Plant, saved: SavedChange) -> Change:
    names = tuple(contact.name for contact in plant.contacts)
    if (saved.coordinates, saved.contacts, len(saved.after.u)) != (
        plant.coordinates,
        names,
        len(plant.inputs),
    ):
        raise _MismatchError("they are those of a plant with other joints, inputs or contacts")
    jump = Jump(np.array(saved.transfer), np.array(saved.impulses), _mode_numbers(saved.during))
    before = _sample(plant, saved.time, saved.before)
    after = _sample(plant, saved.time, saved.after)
    _check_momentum(before, jump)
    return Change(before, after, jump, np.array(saved.losses))


def _sample(plant: Plant, time: float, saved: SavedState) -> Motion:
    rows = [np.array([values]) for values in (saved.q, saved.v, saved.a, saved.u, saved.activation)]
    ground = ContactState.of(
        plant.contacts, _mode_numbers(saved.modes)[None], np.array([saved.slip])
    )
    q, v, a, u, activation = rows
    return Motion(np.array([time]), q, v, a, u, activation, plant, ground=ground)


def _mode_numbers(names: Sequence[str]) -> Array:
    return np.array([MODE_NAMES.index(name) for name in names])


def _check_momentum(before: Motion, jump: Jump) -> None:
    """Refuse an impact whose impulses would not give this plant its change of velocity."""
    plant = before.plant
    v = before.v[0]
    momentum = plant.tree.mass_matrices(before.q)[0] @ (jump.transfer @ v - v)
    missed = momentum.copy()
    for contact, impulse in zip(plant.contacts, jump.impulses, strict=True):
        missed -= (
            impulse @ plant.tree.frame_motion(before.q, before.v, contact.frame).jacobian[0, :3]
        )
    # Loops and prescribed joints take up their own part.
    projector = free_motion_projector(plant, plant.terms(before.q, before.v))[0]
    step = plant.tree.step
    if norm(projector @ (missed * step)) > _MOMENTUM_TOLERANCE * norm(momentum * step) + 1e-9:
        raise _MismatchError("they are those of a plant with other masses or lengths")
