"""Measured loads on bodies.

They come from OpenSim's ExternalLoads file; from a table whose columns give each body's force
(BODY_fx, _fy, _fz), its point (BODY_px, _py, _pz) and a couple (BODY_tx, _ty, _tz); or from a table
with OpenSim's usual headings, such as ground_force_vx, which name no body.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from ..contact.stances import LEAST_HELD_FORCE
from ..core.arrays import Array, norm
from ..core.errors import FileError, listed, located
from ..description.readers.osim_functions import is_enabled, text_in
from ..description.readers.xml_tree import Node, read_xml
from .headers import is_time, readings
from .tables import open_table
from .typed_tables import Table

_NOT_SI = re.compile(r"ms|[uµn]s|[mc]m|kN|N\W?[mc]m|lbf?", re.I)
_UNSET = "unassigned"  # what OpenSim writes where nothing was chosen
_OPENSIM_FORCE = re.compile(r"force.*vx$", re.I)
# What may stand between BODY_ and the axis in the heading of a couple.
_COUPLE_WORDS = ("t", "t_", "torque_", "torque", "couple_", "free_moment_")
# A plate's own moments are about its middle, and are headed much like a couple. Taken for one, they
# would count twice.
_MOMENT_WORDS = ("m", "m_", "moment_")
_LIKE_A_MOMENT = re.compile(r"torq|mom|couple|tau|(^|[\W_\d])[tmcn][\W_]?[xyz1-3]($|[\W_\d])", re.I)


@dataclass(frozen=True, eq=False)
class MeasuredLoad:
    """A load on one body.

    Attributes:
        body: The name of the body, or "" if the motion is to show which it is.
        time: (N,) seconds.
        values: (N, 9): the force (N), its point (m) and the couple (N·m).
        label: What messages call a load that has no body.
        force_frame: The frame in whose axes the force and the couple are, or "" for the world.
        point_frame: The same for the point.
        outline: The corners (4, 3) of its plate, if those are known.
    """

    body: str
    time: Array
    values: Array
    label: str = ""
    force_frame: str = ""
    point_frame: str = ""
    outline: Array | None = None


def read_loads(path: Path) -> list[MeasuredLoad]:
    """Read the loads in an ExternalLoads file or a table."""
    if path.suffix.lower() == ".xml":
        return _opensim_loads(path)
    with located(path):
        table = _opened(path)
        names = [_without_unit(heading) for heading in table.headings]
        bodies = [name[:-3] for name in names if name.lower().endswith("_fx")]
        plates = [name[:-2] for name in names if _OPENSIM_FORCE.search(name)]
        if plates and not bodies:
            return [_plate_load(table, plate, names) for plate in plates]
        if not bodies:
            raise FileError(
                "no column is named ground_force_vx or BODY_fx. For each loaded body give "
                "BODY_fx, _fy and _fz, the point BODY_px, _py and _pz, and the couple BODY_tx, "
                f"_ty and _tz. The columns are: {listed(table.headings)}."
            )
        loads = []
        for body in bodies:
            couple = _couple_prefix(body, bodies, names)
            load = _read_load(table, body, f"{body}_f", f"{body}_p", couple)
            if couple.removeprefix(f"{body}_") in _MOMENT_WORDS and _is_moment_ambiguous(load):
                raise _unclear_moments(body, _axis_names(couple))
            loads.append(load)
        return loads


def _opened(path: Path) -> Table:
    """Open a table of loads. As in OpenSim, a repeated heading gets the prefix 1_, then 2_."""
    table = open_table(path)
    seen: Counter[str] = Counter()
    headings = []
    for heading in map(str.strip, table.headings):
        headings.append(f"{seen[heading]}_{heading}" if seen[heading] else heading)
        seen[heading] += 1
    return replace(table, headings=headings)


def _plate_load(table: Table, prefix: str, names: Sequence[str]) -> MeasuredLoad:
    """Read the load whose force is headed `prefix` and vx, vy, vz, such as 1_ground_force_vx."""
    known = [name.lower() for name in names]
    stems = [prefix.lower().replace("force", word) for word in ("torque", "moment", "force")]
    couples = [stem + letter for stem in stems for letter in ("", "m", "t")]
    couple = next((couple for couple in couples if f"{couple}x" in known), "")
    suspects = [name for name in names if _LIKE_A_MOMENT.search(name)]
    if suspects and not couple:
        raise FileError(
            f"none of these columns is known to be the couple of '{prefix}v': {listed(suspects)}. "
            "Give an ExternalLoads file that names them."
        )
    load = _read_load(table, "", f"{prefix}v", f"{prefix}p", couple)
    return replace(load, label=f"{prefix}v")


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
    element = _external_loads_element(path)
    forces = list(filter(is_enabled, element.required("objects").every("ExternalForce")))
    if not forces:
        raise element.refusal("there is no enabled <ExternalForce>. Add one for each foot.")
    data_file = data_file_of(path)
    with located(data_file):
        table = _opened(data_file)
        return [_external_force(table, force) for force in forces]


def _external_force(table: Table, force: Node) -> MeasuredLoad:
    def identifier(kind: str) -> str:
        text = text_in(force, f"{kind}_identifier")
        return "" if text == _UNSET else text

    def frame(kind: str) -> str:
        name = text_in(force, f"{kind}_expressed_in_body").split("/")[-1]
        return "" if name in ("ground", _UNSET) else name

    body = force.required("applied_to_body").content.split("/")[-1]
    if not identifier("force") and not identifier("torque"):
        raise force.refusal("this names neither a force nor a torque. Give their identifiers.")
    load = _read_load(table, body, *map(identifier, ("force", "point", "torque")))
    # Without a point, a force acts at its body's origin.
    point_frame = frame("point") if identifier("point") else body
    return replace(load, force_frame=frame("force"), point_frame=point_frame)


def _read_load(table: Table, body: str, force: str, point: str, couple: str) -> MeasuredLoad:
    """Read one body's load.

    `force`, `point` and `couple` each begin the headings of three columns. One that is empty has
    none, and is zero.
    """
    headings = [heading.strip() for heading in table.headings]
    clock = next(column for column, heading in enumerate(headings) if is_time(heading))
    columns = [clock]
    for prefix in filter(None, (force, point, couple)):
        columns += _vector_columns(headings, prefix)
    for column in columns:
        _check_si(headings[column], table.unit_in_row(column))

    data, lines = table.read(columns)
    time = data[:, 0]
    if len(time) < 2 or (np.diff(time) <= 0).any():
        raise FileError(
            "the loads need at least two rows, with increasing times. Export them again."
        )
    values = np.zeros((len(time), 9))
    values[:, np.repeat([bool(force), bool(point), bool(couple)], 3)] = data[:, 1:]
    # A plate with no force on it has no centre of pressure, and many programs leave that blank.
    is_unloaded = norm(values[:, :3]) < LEAST_HELD_FORCE
    blanks = np.argwhere(np.isnan(data) & ~is_unloaded[:, None])
    if blanks.size:
        row, position = blanks[0]
        raise FileError(
            f"line {lines[row]}, column '{headings[columns[position]]}' is blank. Fill it in; zero "
            "means no load."
        )
    return MeasuredLoad(body, time, values)


def _vector_columns(headings: Sequence[str], prefix: str) -> list[int]:
    """Return the columns named `prefix` and x, y, z, or else the three that begin with it."""
    names = [_without_unit(heading).lower() for heading in headings]
    columns = [names.index(name) for name in _axis_names(prefix.lower()) if name in names]
    if not columns:
        columns = [column for column, heading in enumerate(headings) if heading.startswith(prefix)]
    if len(columns) != 3:
        raise FileError(f"three columns must begin with '{prefix}'. They are: {listed(headings)}.")
    return columns


def _check_si(heading: str, unit_in_row: str) -> None:
    """Refuse a column that states a unit other than SI, in its heading or in the row of units."""
    units = [unit for _, unit in readings(heading)]
    for unit in (*units, unit_in_row):
        if _NOT_SI.fullmatch(unit.strip("()[] ")):
            raise FileError(
                f"the column '{heading}' is in {unit}. Give the loads in s, N, m and N·m."
            )
