"""Result tables as CSV or Parquet, written a run of rows at a time."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import to_json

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
_ROWS_AT_ONCE = 1024  # bounds the memory that a table takes as text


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
            self._open[path] = path.open(
                "w", encoding="utf-8", errors="backslashreplace", newline=""
            )
            self._open[path].write(",".join(_text_cell(name) for name, _ in columns) + "\n")
        _, first_column = columns[0]
        for rows in chunks(len(first_column), _ROWS_AT_ONCE):
            part = [(name, np.asarray(column[rows])) for name, column in columns]
            lines = _csv_lines(part, is_exact=path.stem in _EXACT)
            self._open[path].write("\n".join(lines) + "\n")


def _holds_text(column: Array) -> bool:
    return np.asarray(column).dtype.kind in "OU"


def _csv_lines(columns: Columns, is_exact: bool) -> Iterable[str]:
    """Spell each row. Neighbouring columns of floats are spelt together, which is faster."""
    pieces = []
    for holds_floats, neighbours in groupby(columns, lambda named: named[1].dtype.kind == "f"):
        if holds_floats:
            pieces.append(_float_cells(list(neighbours), is_exact))
        else:
            pieces += [_other_cells(column) for _, column in neighbours]
    return map(",".join, zip(*pieces, strict=True))


def _other_cells(column: Array) -> list[str]:
    """Spell a column that does not hold floats. Its values repeat, so each is spelt only once."""
    spell = _text_cell if _holds_text(column) else str
    values = column.tolist()
    cells = {value: spell(value) for value in set(values)}
    return [cells[value] for value in values]


def _text_cell(value: object) -> str:
    """Return a cell that a spreadsheet shows as text and never runs as a formula."""
    text = str(value)
    if text.startswith(_FORMULA_STARTS):
        text = f"'{text}"
    if re.search(r'[",;\n\r\t]', text):
        text = '"' + text.replace('"', '""') + '"'
    return text


def _restored_text(cell: object) -> object:
    """Take off the apostrophe that `_text_cell` puts before what looks like a formula."""
    if isinstance(cell, str) and cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS):
        return cell[1:]
    return cell


def _float_cells(columns: Columns, is_exact: bool) -> list[str]:
    """Spell columns of floats, as one text with commas for each row. NaN is left blank."""
    values = np.column_stack(
        [column if is_exact or name == "time" else _rounded(column) for name, column in columns]
    )
    values = values + 0.0  # turns -0.0 into 0.0
    # A JSON encoder spells floats several times faster than Python does.
    json_list = to_json(values.ravel().tolist(), inf_nan_mode="constants")
    cells = json_list[1:-1] + b","
    if not is_exact:
        cells = cells.replace(b".0,", b",")
    # The comma after each row's last cell becomes the end of its line.
    text = bytearray(cells)
    characters = np.frombuffer(text, dtype=np.uint8)
    commas = np.flatnonzero(characters == ord(","))
    width = len(columns)
    characters[commas[width - 1 :: width]] = ord("\n")
    text = text.replace(b"NaN", b"").replace(b"Infinity", b"inf")
    return text.decode().split("\n")[:-1]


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
