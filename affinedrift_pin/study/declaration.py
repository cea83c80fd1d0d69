"""How an option is declared.

Its keyword, flag, help and manifest column all follow from one dataclass field.

This module is light, so that `--help` loads nothing heavy.
"""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints


@dataclass(frozen=True)
class Column:
    """How a manifest gives an option, besides under its own name.

    Format 1 has only the options that declare one.

    `headings` are other names for it. If it is `renamed`, format 1 takes its own name for a label.
    `unit` is a number's. `spelt_out` maps short forms of its values to the full ones.
    """

    headings: tuple[str, ...] = ()
    unit: str = ""
    spelt_out: Mapping[str, str] = field(default_factory=dict)
    renamed: bool = False
    keeps_case: bool = False


@dataclass(frozen=True)
class Option:
    """`is_file` says that a value may be a path.

    With `in_one_flag`, a list's items follow a single flag.
    """

    help: str
    metavar: str | tuple[str, ...] | None = None
    section: str = ""
    column: Column | None = None
    is_file: bool = False
    in_one_flag: bool = False
    name: str = ""
    annotation: object = None

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def kind(self) -> object:
        """The type of a given value, without None and without bounds."""
        kind = self.annotation
        if get_origin(kind) in (Union, UnionType):
            kind = next(member for member in get_args(kind) if member is not NoneType)
        return get_args(kind)[0] if get_origin(kind) is Annotated else kind

    @property
    def takes_files(self) -> bool:
        return self.is_file or self.metavar == "FILE"

    @property
    def is_list(self) -> bool:
        return get_args(self.kind)[-1:] == (Ellipsis,)


def option(
    default: object, help: str, metavar: str | tuple[str, ...] | None = None, **more: Any
) -> Any:
    """A dataclass field that is an option. `more` are fields of `Option`."""
    return field(default=default, metadata={"option": Option(help, metavar, **more)})


def options_of(holder: type) -> list[Option]:
    hints = get_type_hints(holder, include_extras=True)
    declared = [item for item in fields(holder) if "option" in item.metadata]
    return [
        replace(item.metadata["option"], name=item.name, annotation=hints[item.name])
        for item in declared
    ]


def given_values(options: Any) -> dict[str, object]:
    """The options of a dataclass that differ from their defaults."""
    declared = [item for item in fields(options) if "option" in item.metadata]
    return {
        item.name: getattr(options, item.name)
        for item in declared
        if getattr(options, item.name) != item.default
    }


_DOMAINS = ("golf",)


def domain_modules(module: str) -> dict[str, ModuleType]:
    return {name: importlib.import_module(f"..{name}.{module}", __package__) for name in _DOMAINS}
