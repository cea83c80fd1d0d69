"""Result tables as CSV or Parquet, written a run of rows at a time."""

import re
from collections.abc import Sequence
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
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(value: object) -> str:
    """A cell that a spreadsheet shows as text and never runs as a formula."""
    text = str(value)
    text = f"'{text}" if text.startswith(_FORMULA_STARTS) else text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\n\r\t]', text) else text


def restored_text(value: object) -> object:
    return (
        value[1:]
        if isinstance(value, str)
        and value.startswith("'")
        and value[1:].startswith(_FORMULA_STARTS)
        else value
    )


class Tables:
    """Opens each table when its first rows come. Use it as a context manager."""

    def __init__(self, folder: Path, table_format: str) -> None:
        self._folder = folder
        self._format = checked_format(table_format)
        self._open: dict[str, Any] = {}

    def __enter__(self) -> "Tables":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for file in self._open.values():
            file.close()

    def append(self, stem: str, columns: Columns) -> None:
        path = self._folder / f"{stem}.{self._format}"
        columns = distinct(columns)
        if self._format == "parquet":
            arrow = import_extra("pyarrow", "parquet")
            table = arrow.table(
                [arrow.array(column) for _, column in columns], [name for name, _ in columns]
            )
            if stem not in self._open:
                texts = [name for name, column in columns if np.asarray(column).dtype.kind in "OU"]
                self._open[stem] = import_extra("pyarrow.parquet", "parquet").ParquetWriter(
                    path, table.schema, use_dictionary=texts
                )
            self._open[stem].write_table(table)
            return
        if stem not in self._open:
            self._open[stem] = path.open(
                "w", encoding="utf-8", errors="backslashreplace", newline=""
            )
            self._open[stem].write(",".join(csv_text(name) for name, _ in columns) + "\n")
        for rows in chunks(len(columns[0][1]), 1024):
            pieces = [(name, np.asarray(column[rows])) for name, column in columns]
            cells = [
                _numbers(list(run), stem in _EXACT)
                if is_number
                else _texts([column for _, column in run])
                for is_number, run in groupby(pieces, lambda piece: piece[1].dtype.kind == "f")
            ]
            self._open[stem].write("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")


def checked_format(table_format: str) -> str:
    if table_format not in FORMATS:
        raise unknown_name("table format", table_format, FORMATS)
    if table_format == "parquet":
        import_extra("pyarrow", "parquet")
    return table_format


def _texts(columns: list[Array]) -> list[str]:
    """Each row of neighbouring columns that do not hold floats."""
    cells = []
    for column in columns:
        spell = csv_text if column.dtype.kind in "OU" else str
        texts = {value: spell(value) for value in set(column.tolist())}
        cells.append([texts[value] for value in column.tolist()])
    return cells[0] if len(cells) == 1 else list(map(",".join, zip(*cells, strict=True)))


def _numbers(columns: Columns, exact: bool) -> list[str]:
    """Each row of neighbouring float columns.

    A JSON encoder spells floats several times faster than Python does.
    """
    values = np.column_stack(
        [column if exact or name == "time" else _rounded(column) for name, column in columns]
    )
    spelt = to_json((values + 0.0).ravel().tolist(), inf_nan_mode="constants")[1:-1] + b","
    text = bytearray(spelt if exact else spelt.replace(b".0,", b","))
    characters = np.frombuffer(text, dtype=np.uint8)
    width = len(columns)
    characters[np.flatnonzero(characters == ord(","))[width - 1 :: width]] = ord("\n")
    return text.replace(b"NaN", b"").replace(b"Infinity", b"inf").decode().split("\n")[:-1]


def _rounded(values: Array) -> Array:
    """To 13 digits, and then the nearest float, which is spelt with no more."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (12 - np.floor(np.log10(np.abs(values))))
        rounded = np.rint(values * scale) / scale
    return np.where(np.isfinite(rounded), rounded, values)


def read_table_file(file: Path, texts: Sequence[str] = ("source",)) -> "pd.DataFrame":
    """`texts` are the columns that hold names, which may look like numbers."""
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
        frame[name] = frame[name].map(restored_text)
    return frame.rename(columns=restored_text)
