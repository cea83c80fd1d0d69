"""Result tables as CSV or Parquet, written a run of rows at a time."""

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from ..core.arrays import Array, chunks
from ..core.errors import FileError, import_extra, unknown_name
from ..core.result import Columns, distinct

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("csv", "parquet")
# These read back into the tool, so they keep every digit. The others keep 13.
_EXACT = ("motion", "inputs")
# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_AT_ONCE = 4096  # bounds the memory that a table takes as text
_LARGEST = sys.float_info.max


def checked_format(table_format: str) -> str:
    """Return the table format, once it is known that tables can be written in it."""
    if table_format not in FORMATS:
        raise unknown_name("table format", table_format, FORMATS)
    if table_format == "parquet":
        import_extra("pyarrow", "parquet")
    return table_format


class Tables:
    """A writer that opens each table when its first rows come. Use it as a context manager."""

    def __init__(self, folder: Path, table_format: str) -> None:
        self._folder = folder
        self._format = checked_format(table_format)
        self._open: dict[Path, Any] = {}

    def __enter__(self) -> "Tables":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for file in self._open.values():
            file.close()

    def append(self, stem: str, columns: Columns) -> None:
        """Add rows to the table that has this file stem."""
        path = self._folder / f"{stem}.{self._format}"
        if self._format == "parquet":
            self._append_parquet(path, distinct(columns))
        else:
            self._append_csv(path, distinct(columns))

    def _append_parquet(self, path: Path, columns: Columns) -> None:
        arrow = import_extra("pyarrow", "parquet")
        table = arrow.table({name: arrow.array(column) for name, column in columns})
        if path not in self._open:
            parquet = import_extra("pyarrow.parquet", "parquet")
            texts = [name for name, column in columns if _holds_text(column)]
            self._open[path] = parquet.ParquetWriter(path, table.schema, use_dictionary=texts)
        self._open[path].write_table(table)

    def _append_csv(self, path: Path, columns: Columns) -> None:
        if path not in self._open:
            self._open[path] = path.open("wb")
            self._open[path].write(b",".join(_text_cell(name) for name, _ in columns) + b"\n")
        _, first_column = columns[0]
        for rows in chunks(len(first_column), _ROWS_AT_ONCE):
            part = [(name, np.asarray(column[rows])) for name, column in columns]
            lines = _csv_lines(part, is_exact=path.stem in _EXACT)
            self._open[path].write(b"\n".join(lines) + b"\n")


def _holds_text(column: Array) -> bool:
    return np.asarray(column).dtype.kind in "OU"


def _csv_lines(columns: Columns, is_exact: bool) -> Iterable[bytes]:
    """Spell each row. Neighbouring columns of floats are spelt together, which is faster."""
    pieces = []
    for holds_floats, neighbours in groupby(columns, lambda named: named[1].dtype.kind == "f"):
        if holds_floats:
            pieces.append(_float_cells(list(neighbours), is_exact))
        else:
            pieces += [_other_cells(column) for _, column in neighbours]
    return map(b",".join, zip(*pieces, strict=True))


def _other_cells(column: Array) -> list[bytes]:
    """Spell a column that does not hold floats. Its values repeat, so each is spelt only once."""
    values = column.tolist()
    is_text = _holds_text(column)
    cells = {value: _text_cell(value) if is_text else str(value).encode() for value in set(values)}
    return list(map(cells.__getitem__, values))


def _text_cell(value: object) -> bytes:
    """Return a cell that a spreadsheet shows as text and never runs as a formula."""
    text = str(value)
    if text.startswith(_FORMULA_STARTS):
        text = f"'{text}"
    if re.search(r'[",;\n\r\t]', text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="backslashreplace")


def _restored_text(cell: object) -> object:
    """Take off the apostrophe that `_text_cell` puts before what looks like a formula."""
    if isinstance(cell, str) and cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS):
        return cell[1:]
    return cell


def _float_cells(columns: Columns, is_exact: bool) -> list[bytes]:
    """Spell columns of floats, as one text with commas for each row. NaN is left blank."""
    values = np.column_stack(
        [column if is_exact or name == "time" else _rounded(column) for name, column in columns]
    )
    values = values.astype(float) + 0.0  # turns -0.0 into 0.0
    # A JSON encoder spells floats ten times faster than Python does. It has no word for infinity.
    text = orjson.dumps(values.clip(-_LARGEST, _LARGEST), option=orjson.OPT_SERIALIZE_NUMPY)
    if not np.isfinite(values).all():
        text = text.replace(b"null", b"").replace(orjson.dumps(_LARGEST), b"inf")
    return text[2:-2].split(b"],[")


def _rounded(values: Array) -> Array:
    """Round to 13 digits. The nearest float to that is spelt with no more."""
    with np.errstate(all="ignore"):
        exponent = np.floor(np.log10(np.abs(values)))
        scale = 10.0 ** (12 - exponent)
        rounded = np.rint(values * scale) / scale
    return np.where(np.isfinite(rounded), rounded, values)


def read_table_file(file: Path, texts: Sequence[str] = ("source",)) -> "pd.DataFrame":
    """Read a result table. The columns in `texts` hold names, which may look like numbers."""
    import pandas as pd  # slow to import

    try:
        if file.suffix == ".parquet":
            return pd.read_parquet(file)
        frame = pd.read_csv(
            file, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(texts, str)
        )
    except (OSError, ValueError) as error:
        raise FileError(
            f"{file}: this table cannot be read ({error}). Run the analysis again."
        ) from None
    for name in set(texts) & set(frame):
        frame[name] = frame[name].map(_restored_text)
    return frame.rename(columns=_restored_text)
