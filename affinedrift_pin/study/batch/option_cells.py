"""An option's value, from the text of a manifest's cell."""

import re
from typing import get_origin

from ...core.errors import FileError, listed
from ...recordings import cells
from ..declaration import Option

_YES = ("true", "yes", "y", "1", "on")
_NO = ("false", "no", "n", "0", "off")
# A comma before a digit may be a decimal comma, so it does not end a NAME=VALUE pair.
_BETWEEN_PAIRS = r"[;\s]|,(?!\d)"


def cell_value(option: Option, cell: str) -> object:
    """Return the cell's value as the option's keyword takes it.

    The items of a list, and NAME=VALUE pairs, are parted by semicolons. Commas and spaces part
    them too, wherever they cannot be within one.
    """
    if option.is_dict:
        return _pairs(option, cell)
    if get_origin(option.kind) is tuple:
        items = _split(cell, _separators(option, cell))
        return [_item_value(option, item) for item in items]
    return _item_value(option, cell)


def _pairs(option: Option, cell: str) -> dict[str, object]:
    """Read a cell of NAME=VALUE pairs."""
    without_spaces = re.sub(r"\s*=\s*", "=", cell)
    values = {}
    for pair in _split(without_spaces, _BETWEEN_PAIRS):
        name, _, text = pair.rpartition("=")
        if not name:
            raise FileError(
                f"'{cell}' under '{option.name}' is not of the form NAME=VALUE. Correct it."
            )
        values[name] = _item_value(option, text)
    return values


def _separators(option: Option, cell: str) -> str:
    """Return the pattern that parts the items of this cell."""
    if option.is_file or option.name == "frame":  # their names may hold commas and spaces
        return ";"
    if option.item_kind is not float:
        return r"[;,\s]"
    has_decimal_commas = "." not in cell and (cell.count(",") == 1 or re.search(r"[;\s]", cell))
    # What comes before a letter parts a number from its unit, and not from the next number.
    return r",?[;\s](?![a-z])" if has_decimal_commas else r"[;,\s](?![a-z])"


def _split(cell: str, separators: str) -> list[str]:
    items = re.split(separators, cell.strip("()[]"))
    return [item.strip() for item in items if item.strip()]


def _item_value(option: Option, text: str) -> object:
    """Read one switch, number, word or path."""
    lower = text.lower()
    if option.item_kind is bool:
        if lower not in _YES + _NO:
            raise FileError(
                f"'{text}' under '{option.name}' is none of: {listed(_YES + _NO)}. Correct it."
            )
        return lower in _YES
    if option.item_kind in (int, float):
        decimal_mark = "," if "," in text else "."
        try:
            return cells.number(lower.removesuffix(option.unit), decimal_mark)
        except ValueError:
            raise FileError(
                f"'{text}' under '{option.name}' is not a number. Correct it."
            ) from None
    is_path = option.is_file and re.search(r"[./\\]", text)
    if option.choices or (option.ignores_case and not is_path):
        return option.spelt_out.get(lower, lower)
    return text
