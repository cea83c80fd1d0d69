"""Measured loads on bodies: OpenSim's ExternalLoads, or a table with columns BODY_fx, BODY_px,
BODY_tx and so on.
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
_COUPLE_WORDS = ("t", "t_", "torque_", "torque", "couple_", "free_moment_")
# A plate's own moments are about its middle, and are headed much like a couple. Taken for one, they
# would count twice.
_MOMENT_WORDS = ("m", "m_", "moment_")
_LIKE_A_MOMENT = re.compile(r"torq|mom|couple|tau|(^|[\W_\d])[tmcn][\W_]?[xyz1-3]($|[\W_\d])", re.I)


@dataclass(frozen=True, eq=False)
class MeasuredLoad:
    """`values` (N, 9) are the force (N), its point (m) and the couple (N·m), in world axes, at
    `time` (s).
    """

    body: str
    time: Array
    values: Array


def read_loads(path: Path) -> list[MeasuredLoad]:
    if path.suffix.lower() == ".xml":
        return _external_loads(read_xml(path), path)
    with located(path):
        table = open_table(path)
        names = [_name(heading) for heading in table.headings]
        bodies = [name[:-3] for name in names if name.lower().endswith("_fx")]
        if not bodies:
            raise FileError(
                "no column is named BODY_fx. For each loaded body give BODY_fx, _fy and _fz, the "
                "point BODY_px, _py and _pz, and the couple BODY_tx, _ty and _tz. The columns "
                f"are: {listed(table.headings)}."
            )
        return [_table_load(table, body, _couple_prefix(body, bodies, names)) for body in bodies]


def _table_load(table: Table, body: str, couple: str) -> MeasuredLoad:
    load = _load(table, body, (f"{body}_f", f"{body}_p", couple))
    if couple.removeprefix(f"{body}_") in _MOMENT_WORDS:
        _, points, moments = np.hsplit(load.values[norm(load.values[:, :3]) > LEAST_HELD_FORCE], 3)
        # About a point that stays still there is no doubt. Nor is there for a free moment, which
        # has one axis.
        if (points != points[:1]).any() and moments.any(axis=0).sum() > 1:
            raise _unclear_moments(body, [couple + axis for axis in "xyz"])
    return load


def _unclear_moments(body: str, headings: Sequence[str]) -> FileError:
    return FileError(
        f"these columns may hold a moment on '{body}', but do not say about what point: "
        f"{listed(headings)}. If they are the couple about {body}_px, _py and _pz, name them "
        f"{body}_tx, _ty and _tz. If not, remove them."
    )


def _name(heading: str) -> str:
    """A heading without its unit."""
    return next((name for name, unit in readings(heading) if unit), heading.strip())


def _couple_prefix(body: str, bodies: Sequence[str], names: Sequence[str]) -> str:
    """What begins the headings of a body's couple, or nothing if the table plainly has none."""
    folded = [name.lower() for name in names]
    for prefix in (f"{body}_{word}" for word in (*_COUPLE_WORDS, *_MOMENT_WORDS)):
        if any(f"{prefix}{axis}".lower() in folded for axis in "xyz"):
            return prefix
    others = tuple(f"{other}_".lower() for other in bodies if not body.startswith(other))
    own = [f"{body}_{kind}{axis}".lower() for kind in "fp" for axis in "xyz"]
    unread = [
        name for name in names if name.lower() not in own and not name.lower().startswith(others)
    ]
    if suspects := [name for name in unread if _LIKE_A_MOMENT.search(name)]:
        raise _unclear_moments(body, suspects)
    return ""


def _holder(root: Node) -> Node:
    return root if root.tag == "ExternalLoads" else root.required("ExternalLoads")


def data_file_of(path: Path) -> Path:
    """The table that an ExternalLoads file names, often by a path on the machine that it was made
    on.
    """
    named = PureWindowsPath(_holder(read_xml(path)).required("datafile").content)
    as_written = path.parent / named.as_posix()
    return as_written if as_written.is_file() else path.parent / named.name


def _external_loads(root: Node, path: Path) -> list[MeasuredLoad]:
    holder = _holder(root)
    data = data_file_of(path)
    forces = [
        x
        for x in holder.required("objects").every("ExternalForce")
        if text_in(x, "isDisabled") != "true" and text_in(x, "appliesForce") != "false"
    ]
    for force in forces:
        if {
            text_in(force, f"{x}_expressed_in_body").split("/")[-1] or "ground"
            for x in ("force", "point")
        } != {"ground"}:
            raise force.refusal(
                "only forces and points that are expressed in the ground are read. Convert them."
            )
    if not forces:
        raise holder.refusal("there is no enabled <ExternalForce>. Add one for each foot.")
    with located(data):
        table = open_table(data)
        prefixes = [
            [text_in(x, f"{kind}_identifier") for kind in ("force", "point", "torque")]
            for x in forces
        ]
        return [
            _load(table, x.required("applied_to_body").content.split("/")[-1], own)
            for x, own in zip(forces, prefixes, strict=True)
        ]


def _load(table: Table, body: str, prefixes: Sequence[str]) -> MeasuredLoad:
    """Each prefix begins the headings of three columns. The couple's may be empty."""
    headings = [heading.strip() for heading in table.headings]
    folded = [_name(heading).lower() for heading in headings]
    columns = [next(k for k, heading in enumerate(headings) if is_time(heading))]
    for prefix in prefixes if prefixes[2] else prefixes[:2]:
        exact = [
            folded.index(name) for axis in "xyz" if (name := f"{prefix}{axis}".lower()) in folded
        ]
        found = exact or [
            k for k, heading in enumerate(headings) if prefix and heading.startswith(prefix)
        ]
        if len(found) != 3:
            raise FileError(
                f"three columns must begin with '{prefix}', for the load on '{body}'. They are: "
                f"{listed(headings)}."
            )
        columns += found
    for k in columns:
        stated = [*(unit for _, unit in readings(headings[k])), *table.units[k : k + 1]]
        if other := next((unit for unit in stated if _NOT_SI.fullmatch(unit.strip("()[] "))), None):
            raise FileError(
                f"the column '{headings[k]}' is in {other}. Give the loads in s, N, m and N·m."
            )
    data, lines = table.read(columns)
    if len(data) < 2 or (np.diff(data[:, 0]) <= 0).any():
        raise FileError(
            "the loads need at least two rows, with increasing times. Export them again."
        )
    # A plate with no force on it has no centre of pressure, and many programs leave that blank.
    is_loaded = ~(norm(data[:, 1:4]) < LEAST_HELD_FORCE)
    for row, column in np.argwhere(np.isnan(data) & is_loaded[:, None])[:1]:
        raise FileError(
            f"line {lines[row]}, column '{headings[columns[column]]}' is blank. Fill it in; zero "
            "means no load."
        )
    return MeasuredLoad(body, data[:, 0], np.pad(data[:, 1:], ((0, 0), (0, 10 - data.shape[1]))))
