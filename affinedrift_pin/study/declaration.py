"""How an option is declared.

Its keyword, flag, help and manifest column all follow from one dataclass field.

This module is light, so that `--help` loads nothing heavy.
"""

import importlib
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

# The sub-packages that plug into an analysis.
_DOMAINS = ("human_body", "golf")


@dataclass(frozen=True)
class Option:
    """One option of an analysis.

    Attributes:
        help: The flag's help.
        metavar: What the help calls its value, or each of its values.
        section: The heading under which the help lists it.
        is_common: Whether `--help` lists it, and not only `--help-all`.
        in_one_flag: Whether a list's items follow a single flag, instead of one flag each.
        is_file: Whether a value may be a path.
        heading: Its column in a manifest, if that cannot be its name.
        unit: The unit that such a column, or a cell of it, may state.
        ignores_case: Whether a cell is put in lower case unless it is a path. A choice always is.
        spelt_out: The full value for each short form that a cell may hold.
        name, annotation: Those of its dataclass field, which `options_of` fills in.
    """

    help: str
    metavar: str | tuple[str, ...] | None = None
    section: str = ""
    is_common: bool = False
    in_one_flag: bool = False
    is_file: bool = False
    heading: str = ""
    unit: str = ""
    ignores_case: bool = False
    spelt_out: Mapping[str, str] = field(default_factory=dict)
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
        if get_origin(kind) is Annotated:
            kind = get_args(kind)[0]
        return kind

    @property
    def item_kind(self) -> object:
        """The type of a tuple's items or of a dict's values, or else of the value itself."""
        if get_origin(self.kind) is tuple:
            return get_args(self.kind)[0]
        if self.is_dict:
            return get_args(self.kind)[1]
        return self.kind

    @property
    def is_list(self) -> bool:
        """Whether it takes any number of items."""
        return Ellipsis in get_args(self.kind)

    @property
    def is_dict(self) -> bool:
        return get_origin(self.kind) is dict

    @property
    def choices(self) -> tuple[str, ...]:
        """The words that it takes, if it takes only those."""
        return get_args(self.item_kind) if get_origin(self.item_kind) is Literal else ()


def option(
    default: object, help: str, metavar: str | tuple[str, ...] | None = None, **more: Any
) -> Any:
    """Return a dataclass field that is an option. `more` are attributes of `Option`."""
    return field(default=default, metadata={"option": Option(help, metavar, **more)})


def _option_fields(holder: Any) -> list[Field[Any]]:
    return [item for item in fields(holder) if "option" in item.metadata]


def options_of(holder: type) -> list[Option]:
    """Return the options that a dataclass declares, in order."""
    hints = get_type_hints(holder, include_extras=True)
    return [
        replace(item.metadata["option"], name=item.name, annotation=hints[item.name])
        for item in _option_fields(holder)
    ]


def given_values(options: Any) -> dict[str, object]:
    """Return the options of a dataclass instance that differ from their defaults."""
    given = {}
    for item in _option_fields(options):
        value = getattr(options, item.name)
        if value != item.default:
            given[item.name] = value
    return given


def domain_modules(module: str) -> dict[str, ModuleType]:
    """Import each domain's module of this name, and return them by the domain's name."""
    return {name: importlib.import_module(f"..{name}.{module}", __package__) for name in _DOMAINS}
