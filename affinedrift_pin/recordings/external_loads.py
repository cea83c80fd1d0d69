"""Measured loads on bodies.

They come from OpenSim's ExternalLoads file, or from a table whose columns give each body's force
(BODY_fx, _fy, _fz), its point (BODY_px, _py, _pz) and a couple (BODY_tx, _ty, _tz).
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from ..contact.stances import LEAST_HELD_FORCE
from ..core.arrays import Array, norm
from ..core.errors import FileError, listed, located
from ..description.readers.osim_functions import text_in
from ..description.readers.xml_tree import Node, read_xml
from .headers import is_time, readings
from .tables import open_table
from .typed_tables import Table

_NOT_SI = re.compile(r"ms|[uµn]s|[mc]m|kN|N\W?[mc]m|lbf?", re.I)
# What may stand between BODY_ and the axis in the heading of a couple.
_COUPLE_WORDS = ("t", "t_", "torque_", "torque", "couple_", "free_moment_")
# A plate's own moments are about its middle, and are headed much like a couple. Taken for one, they
# would count twice.
_MOMENT_WORDS = ("m", "m_", "moment_")
_LIKE_A_MOMENT = re.compile(r"torq|mom|couple|tau|(^|[\W_\d])[tmcn][\W_]?[xyz1-3]($|[\W_\d])", re.I)


@dataclass(frozen=True, eq=False)
class MeasuredLoad:
    """A load on one body, in world axes.

    Attributes:
        body: The name of the body.
        time: (N,) seconds.
        values: (N, 9): the force (N), its point (m) and the couple (N·m).
    """

    body: str
    time: Array
    values: Array


def read_loads(path: Path) -> list[MeasuredLoad]:
    """Read the loads in an ExternalLoads file or a table."""
    if path.suffix.lower() == ".xml":
        return _opensim_loads(path)
    with located(path):
        table = open_table(path)
        names = [_without_unit(heading) for heading in table.headings]
        bodies = [name[:-3] for name in names if name.lower().endswith("_fx")]
        if not bodies:
            raise FileError(
                "no column is named BODY_fx. For each loaded body give BODY_fx, _fy and _fz, the "
                "point BODY_px, _py and _pz, and the couple BODY_tx, _ty and _tz. The columns "
                f"are: {listed(table.headings)}."
            )
        loads = []
        for body in bodies:
            couple = _couple_prefix(body, bodies, names)
            load = _read_load(table, body, f"{body}_f", f"{body}_p", couple)
            if couple.removeprefix(f"{body}_") in _MOMENT_WORDS and _is_moment_ambiguous(load):
                raise _unclear_moments(body, _axis_names(couple))
            loads.append(load)
        return loads


def _without_unit(heading: str) -> str:
    names = (name for name, unit in readings(heading) if unit)
    return next(names, heading.strip())


def _axis_names(prefix: str) -> list[str]:
    return [prefix + axis for axis in "xyz"]


def _couple_prefix(body: str, bodies: Sequence[str], names: Sequence[str]) -> str:
    """Return what begins the headings of a body's couple, or "" if the table plainly has none.

    Args:
        body: The body whose couple is sought.
        bodies: Every loaded body in the table.
        names: The table's headings without their units.
    """
    lower_names = {name.lower() for name in names}
    for word in _COUPLE_WORDS + _MOMENT_WORDS:
        prefix = f"{body}_{word}"
        if lower_names.intersection(_axis_names(prefix.lower())):
            return prefix
    own_names = _axis_names(f"{body.lower()}_f") + _axis_names(f"{body.lower()}_p")
    other_prefixes = tuple(f"{other.lower()}_" for other in bodies if not body.startswith(other))
    suspects = []
    for name in names:
        is_accounted_for = name.lower() in own_names or name.lower().startswith(other_prefixes)
        if _LIKE_A_MOMENT.search(name) and not is_accounted_for:
            suspects.append(name)
    if suspects:
        raise _unclear_moments(body, suspects)
    return ""


def _is_moment_ambiguous(load: MeasuredLoad) -> bool:
    """Tell whether a load's moment could be about a plate's middle instead of the load's point.

    About a point that stays still there is no doubt. Nor is there for a free moment, which has one
    axis.
    """
    is_loaded = norm(load.values[:, :3]) > LEAST_HELD_FORCE
    _, points, moments = np.hsplit(load.values[is_loaded], 3)
    point_moves = (points != points[:1]).any()
    axis_count = moments.any(axis=0).sum()
    return bool(point_moves and axis_count > 1)


def _unclear_moments(body: str, headings: Sequence[str]) -> FileError:
    return FileError(
        f"these columns may hold a moment on '{body}', but do not say about what point: "
        f"{listed(headings)}. If they are the couple about {body}_px, _py and _pz, name them "
        f"{body}_tx, _ty and _tz. If not, remove them."
    )


def _external_loads_element(path: Path) -> Node:
    root = read_xml(path)
    return root if root.tag == "ExternalLoads" else root.required("ExternalLoads")


def data_file_of(path: Path) -> Path:
    """Return the table that an ExternalLoads file names.

    The name is often a path on the machine where the file was made. If nothing is there, the table
    is taken to lie beside the file.
    """
    element = _external_loads_element(path)
    named = PureWindowsPath(element.required("datafile").content)
    as_written = path.parent / named.as_posix()
    return as_written if as_written.is_file() else path.parent / named.name


def _opensim_loads(path: Path) -> list[MeasuredLoad]:
    """Read the enabled forces of an ExternalLoads file."""
    data_file = data_file_of(path)
    forces = _enabled_forces(_external_loads_element(path))
    loads = []
    with located(data_file):
        table = open_table(data_file)
        for force in forces:
            body_path = force.required("applied_to_body").content
            load = _read_load(
                table,
                body=body_path.split("/")[-1],
                force=text_in(force, "force_identifier"),
                point=text_in(force, "point_identifier"),
                couple=text_in(force, "torque_identifier"),
            )
            loads.append(load)
    return loads


def _enabled_forces(element: Node) -> list[Node]:
    """Return the enabled <ExternalForce> elements, which must be in the ground's axes."""
    forces = []
    for force in element.required("objects").every("ExternalForce"):
        if text_in(force, "isDisabled") == "true" or text_in(force, "appliesForce") == "false":
            continue
        for tag in ("force_expressed_in_body", "point_expressed_in_body"):
            frame = text_in(force, tag).split("/")[-1]
            if frame not in ("", "ground"):
                raise force.refusal(
                    "only forces and points that are expressed in the ground are read. Convert "
                    "them."
                )
        forces.append(force)
    if not forces:
        raise element.refusal("there is no enabled <ExternalForce>. Add one for each foot.")
    return forces


def _read_load(table: Table, body: str, force: str, point: str, couple: str) -> MeasuredLoad:
    """Read one body's load.

    `force`, `point` and `couple` each begin the headings of three columns. An empty `couple` means
    that there is none.
    """
    headings = [heading.strip() for heading in table.headings]
    clock = next(column for column, heading in enumerate(headings) if is_time(heading))
    columns = [clock]
    columns += _vector_columns(headings, force, body)
    columns += _vector_columns(headings, point, body)
    if couple:
        columns += _vector_columns(headings, couple, body)
    for column in columns:
        _check_si(headings[column], table.unit_in_row(column))

    data, lines = table.read(columns)
    time = data[:, 0]
    if len(time) < 2 or (np.diff(time) <= 0).any():
        raise FileError(
            "the loads need at least two rows, with increasing times. Export them again."
        )
    # A plate with no force on it has no centre of pressure, and many programs leave that blank.
    is_unloaded = norm(data[:, 1:4]) < LEAST_HELD_FORCE
    blanks = np.argwhere(np.isnan(data) & ~is_unloaded[:, None])
    if blanks.size:
        row, position = blanks[0]
        raise FileError(
            f"line {lines[row]}, column '{headings[columns[position]]}' is blank. Fill it in; zero "
            "means no load."
        )
    values = np.zeros((len(time), 9))
    values[:, : len(columns) - 1] = data[:, 1:]
    return MeasuredLoad(body, time, values)


def _vector_columns(headings: Sequence[str], prefix: str, body: str) -> list[int]:
    """Return the columns named `prefix` and x, y, z, or else the three that begin with it."""
    names = [_without_unit(heading).lower() for heading in headings]
    columns = [names.index(name) for name in _axis_names(prefix.lower()) if name in names]
    if prefix and not columns:
        columns = [column for column, heading in enumerate(headings) if heading.startswith(prefix)]
    if len(columns) != 3:
        raise FileError(
            f"three columns must begin with '{prefix}', for the load on '{body}'. They are: "
            f"{listed(headings)}."
        )
    return columns


def _check_si(heading: str, unit_in_row: str) -> None:
    """Refuse a column that states a unit other than SI, in its heading or in the row of units."""
    units = [unit for _, unit in readings(heading)]
    for unit in (*units, unit_in_row):
        if _NOT_SI.fullmatch(unit.strip("()[] ")):
            raise FileError(
                f"the column '{heading}' is in {unit}. Give the loads in s, N, m and N·m."
            )
