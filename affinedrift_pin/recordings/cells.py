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
_CLEANING = str.maketrans(
    {
        "−": "-",
        "–": "-",
        "\u00a0": "",
        "\u202f": "",
        "\u2009": "",
        "'": "",
        "’": "",
        '"': "",
        "\x1a": "",
    }
)
_SPACED_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}(\D|$))")
_ONLY_A_DECIMAL = {
    mark: re.compile(
        rf"[+-]?(0?{mark}\d+|\d+{mark}(\d{{1,2}}|\d{{4,}})|\d+{mark}\d+e[+-]?\d+)", re.I
    )
    for mark in (",", r"\.")
}
# Only what must be thousands: a lone 1.234 among decimal commas could be either, and is refused.
_GROUPED = {
    ",": re.compile(r"[+-]?[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}((,\d{3})+\.\d*|(,\d{3}){2,})"),
}


def decimal_mark(cells: Iterable[str], delimiter: str | None) -> str:
    """ "," or ".", from the cells that can be read in only one way."""
    cells = [cell.strip().translate(_CLEANING) for cell in cells if not is_json(cell)]
    commas, points = (
        sum(bool(pattern.fullmatch(cell)) for cell in cells) for pattern in _ONLY_A_DECIMAL.values()
    )
    if commas == points:
        return (
            ","
            if delimiter != ","
            and not any("." in cell for cell in cells)
            and any("," in cell for cell in cells)
            else "."
        )
    return "," if commas > points else "."


def number(cell: str, decimal: str) -> float:
    """The cell's value, or NaN where it is left blank. Raises ValueError for anything else."""
    text = _SPACED_THOUSANDS.sub("", cell.strip().lower().translate(_CLEANING))
    if text in _MISSING:
        return float("nan")
    if text in ("true", "false"):  # a contact's flag, as pandas and spreadsheets write it
        return float(text == "true")
    other = "." if decimal == "," else ","
    if _GROUPED[decimal].fullmatch(text):
        text = text.replace(other, "")
    if other in text or "_" in text:
        raise ValueError(cell)
    return float(re.sub(r"(?<=\d)d(?=[+-]?\d)", "e", text.replace(",", ".")))


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def is_json(cell: str) -> bool:
    """Whether a cell begins as a JSON object or array does."""
    return cell.lstrip().startswith(("{", "["))


def is_number(cell: str) -> bool:
    return bool(
        re.fullmatch(
            r"[+-]?[.,]?\d[\d., ]*([ed][+-]?\d+)?", cell.strip().lower().translate(_CLEANING)
        )
    )
