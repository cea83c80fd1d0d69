"""An option's value, from the text of a manifest's cell."""

import re
from typing import Literal, get_args, get_origin

from ...core.errors import FileError, listed
from ...recordings import cells
from ..declaration import Column, Option

_SWITCHES = dict.fromkeys(("true", "yes", "y", "1", "on"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "off"), False
)


def cell_value(option: Option, cell: str) -> object:
    """As the option's keyword takes it.

    The items of a list, and NAME=VALUE pairs, are parted by semicolons.
    """
    kind = option.kind
    members = get_args(option.kind)
    if get_origin(kind) is dict:
        pairs = [
            item.rpartition("=") for item in _items(re.sub(r"\s*=\s*", "=", cell), r"[;\s]|,(?!\d)")
        ]
        if not all(name for name, _, _ in pairs):
            raise FileError(
                f"'{cell}' under '{option.name}' is not of the form NAME=VALUE. Correct it."
            )
        return {name: _single(option, members[1], text) for name, _, text in pairs}
    if get_origin(kind) is not tuple:
        return _single(option, kind, cell)
    return [_single(option, members[0], item) for item in _items(cell, _separators(option, cell))]


def choices_of(option: Option) -> tuple[str, ...]:
    """The words that it takes, if it takes only those."""
    kind = get_args(option.kind)[0] if option.is_list else option.kind
    return get_args(kind) if get_origin(kind) is Literal else ()


def _separators(option: Option, cell: str) -> str:
    """Commas and spaces part the items too, wherever they cannot be within one."""
    if option.takes_files or option.name == "frame":
        return ";"
    if get_args(option.kind)[0] is not float:
        return r"[;,\s]"
    has_decimal_commas = "." not in cell and (cell.count(",") == 1 or re.search(r"[;\s]", cell))
    return r",?[;\s](?![a-z])" if has_decimal_commas else r"[;,\s](?![a-z])"


def _items(cell: str, separators: str) -> list[str]:
    return [item.strip() for item in re.split(separators, cell.strip("()[]")) if item.strip()]


def _single(option: Option, kind: object, text: str) -> object:
    column = option.column or Column(keeps_case=not choices_of(option))
    if kind is bool:
        if text.lower() not in _SWITCHES:
            raise FileError(
                f"'{text}' under '{option.name}' is none of: {listed(_SWITCHES)}. Correct it."
            )
        return _SWITCHES[text.lower()]
    if kind in (int, float):
        try:
            return cells.number(text.lower().removesuffix(column.unit), "," if "," in text else ".")
        except ValueError:
            raise FileError(
                f"'{text}' under '{option.name}' is not a number. Correct it."
            ) from None
    is_path = option.takes_files and re.search(r"[./\\]", text)
    return (
        text if column.keeps_case or is_path else column.spelt_out.get(text.lower(), text.lower())
    )
