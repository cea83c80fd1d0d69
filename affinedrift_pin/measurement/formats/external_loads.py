"""Measured loads on bodies: OpenSim's ExternalLoads, or a table with columns BODY_fx, BODY_px, BODY_tx and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from ..._arrays import Array, norm
from ..._errors import FileError, listed, located
from ...description.readers.osim_functions import text_in
from ...description.readers.xml_tree import Node, read_xml
from ...motion.ground import LEAST_HELD_FORCE
from .headers import is_time, readings
from .tables import open_table
from .typed_tables import Table

_NOT_SI = re.compile(r"ms|[uµn]s|[mc]m|kN|N\W?[mc]m|lbf?", re.I)


@dataclass(frozen=True, eq=False)
class MeasuredLoad:
    """`values` (N, 9) are the force (N), its point (m) and the couple (N·m), in world axes, at `time` (s)."""

    body: str
    time: Array
    values: Array


def read_loads(path: Path) -> list[MeasuredLoad]:
    if path.suffix.lower() == ".xml":
        return _external_loads(read_xml(path), path)
    with located(path):
        table = open_table(path)
        bodies = [heading.strip().removesuffix("_fx") for heading in table.headings if heading.strip().endswith("_fx")]
        if not bodies:
            raise FileError(
                "no column is named BODY_fx. For each loaded body give BODY_fx, _fy and _fz, the point BODY_px, _py "
                "and "
                f"_pz, and the couple BODY_tx, _ty and _tz. The columns are: {listed(table.headings)}."
            )
        has_couple = [any(f"{body}_t{axis}" in map(str.strip, table.headings) for axis in "xyz") for body in bodies]
        return [
            _load(table, body, (f"{body}_f", f"{body}_p", f"{body}_t" if own else ""))
            for body, own in zip(bodies, has_couple, strict=True)
        ]


def _holder(root: Node) -> Node:
    return root if root.tag == "ExternalLoads" else root.required("ExternalLoads")


def data_file_of(path: Path) -> Path:
    """The table that an ExternalLoads file names, often by a path on the machine that it was made on."""
    named = PureWindowsPath(_holder(read_xml(path)).required("datafile").content)
    as_written = path.parent / named.as_posix()
    return as_written if as_written.is_file() else path.parent / named.name


def _external_loads(root: Node, path: Path) -> list[MeasuredLoad]:
    holder, data = _holder(root), data_file_of(path)
    forces = [
        x
        for x in holder.required("objects").every("ExternalForce")
        if text_in(x, "isDisabled") != "true" and text_in(x, "appliesForce") != "false"
    ]
    for force in forces:
        if {text_in(force, f"{x}_expressed_in_body").split("/")[-1] or "ground" for x in ("force", "point")} != {
            "ground"
        }:
            raise force.refusal("only forces and points that are expressed in the ground are read. Convert them.")
    if not forces:
        raise holder.refusal("there is no enabled <ExternalForce>. Add one for each foot.")
    with located(data):
        table = open_table(data)
        prefixes = [[text_in(x, f"{kind}_identifier") for kind in ("force", "point", "torque")] for x in forces]
        return [
            _load(table, x.required("applied_to_body").content.split("/")[-1], own)
            for x, own in zip(forces, prefixes, strict=True)
        ]


def _load(table: Table, body: str, prefixes: Sequence[str]) -> MeasuredLoad:
    """Each prefix begins the headings of three columns. The couple's may be empty."""
    headings = [heading.strip() for heading in table.headings]
    columns = [next(k for k, heading in enumerate(headings) if is_time(heading))]
    for prefix in prefixes if prefixes[2] else prefixes[:2]:
        exact = [headings.index(prefix + axis) for axis in "xyz" if prefix + axis in headings]
        found = exact or [k for k, heading in enumerate(headings) if prefix and heading.startswith(prefix)]
        if len(found) != 3:
            raise FileError(
                f"three columns must begin with '{prefix}', for the load on '{body}'. They are: {listed(headings)}."
            )
        columns += found
    for k in columns:
        stated = [*(unit for _, unit in readings(headings[k])), *table.units[k : k + 1]]
        if other := next((unit for unit in stated if _NOT_SI.fullmatch(unit.strip("()[] "))), None):
            raise FileError(f"the column '{headings[k]}' is in {other}. Give the loads in s, N, m and N·m.")
    data, lines = table.read(columns)
    if len(data) < 2 or (np.diff(data[:, 0]) <= 0).any():
        raise FileError("the loads need at least two rows, with increasing times. Export them again.")
    # A plate with no force on it has no centre of pressure, and many programs leave that blank.
    is_loaded = ~(norm(data[:, 1:4]) < LEAST_HELD_FORCE)
    for row, column in np.argwhere(np.isnan(data) & is_loaded[:, None])[:1]:
        raise FileError(
            f"line {lines[row]}, column '{headings[columns[column]]}' is blank. Fill it in; zero means no load."
        )
    return MeasuredLoad(body, data[:, 0], np.pad(data[:, 1:], ((0, 0), (0, 10 - data.shape[1]))))
