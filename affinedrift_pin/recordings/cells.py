"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

_MISSING = {
    "",
    "nan",
    "-nan",
    "-nan(ind)",
    "na",
    "n/a",
    "#n/a",
    "null",
    "none",
    "-",
    "--",
    "?",
    ".",
}
# Typeset minus signs become plain ones. Narrow spaces and apostrophes (which group thousands),
# quotes and the DOS end-of-file mark are removed.
_CLEANING = str.maketrans("−–", "--", "\u00a0\u202f\u2009'’\"\x1a")
_SPACED_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}(\D|$))")
_FORTRAN_EXPONENT = re.compile(r"(?<=\d)d(?=[+-]?\d)")
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d., ]*([ed][+-]?\d+)?")
# Numbers in which the mark cannot be one that groups thousands.
_DECIMAL_COMMA = re.compile(r"[+-]?(0?,\d+|\d+,(\d{1,2}|\d{4,})|\d+,\d+e[+-]?\d+)", re.I)
_DECIMAL_POINT = re.compile(r"[+-]?(0?\.\d+|\d+\.(\d{1,2}|\d{4,})|\d+\.\d+e[+-]?\d+)", re.I)
# By decimal mark, numbers whose other mark must group thousands. A lone 1.234 among decimal commas
# could be either, and is refused.
_GROUPED = {
    ",": re.compile(r"[+-]?[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}((,\d{3})+\.\d*|(,\d{3}){2,})"),
}


def decimal_mark(cells: Iterable[str], delimiter: str | None) -> str:
    """Return "," or ".", by a vote of the cells that can be read in only one way."""
    cleaned = [_cleaned(cell) for cell in cells if not is_json(cell)]
    commas = sum(1 for cell in cleaned if _DECIMAL_COMMA.fullmatch(cell))
    points = sum(1 for cell in cleaned if _DECIMAL_POINT.fullmatch(cell))
    if commas != points:
        return "," if commas > points else "."
    text = "".join(cleaned)
    has_only_commas = "," in text and "." not in text
    return "," if has_only_commas and delimiter != "," else "."


def number(cell: str, decimal: str) -> float:
    """Return a cell's value, or NaN if it is blank.

    Raises:
        ValueError: The cell is not a number with `decimal` as its decimal mark.
    """
    text = _SPACED_THOUSANDS.sub("", _cleaned(cell))
    if text in _MISSING:
        return float("nan")
    if text in ("true", "false"):  # a contact's flag, as pandas and spreadsheets write it
        return float(text == "true")
    thousands_mark = "." if decimal == "," else ","
    if _GROUPED[decimal].fullmatch(text):
        text = text.replace(thousands_mark, "")
    if thousands_mark in text or "_" in text:  # float() would accept 1_000
        raise ValueError(cell)
    text = text.replace(",", ".")
    return float(_FORTRAN_EXPONENT.sub("e", text))


def is_blank(cell: str) -> bool:
    """Tell whether a cell is empty or holds a usual word for a missing value."""
    return cell.strip().lower() in _MISSING


def is_json(cell: str) -> bool:
    """Tell whether a cell begins as a JSON object or array does."""
    return cell.lstrip().startswith(("{", "["))


def is_number(cell: str) -> bool:
    """Tell whether a cell looks like a number, with either decimal mark."""
    return bool(_NUMBER.fullmatch(_cleaned(cell)))


def _cleaned(cell: str) -> str:
    return cell.strip().lower().translate(_CLEANING)
