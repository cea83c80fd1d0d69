"""Typed models of what is read and stored, with refusals that name the key."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from .errors import AffineDriftError, FileError, listed, located, suggestion
from .files import read_text

MISPLACED_KEY = "If it is meant for the whole file, move it above the first [table]."
# A TOML file holds settings, so a larger one is some other file that was named by mistake.
_MOST_MEGABYTES = 5


class Declared(BaseModel):
    """A table in which an unknown key is an error, because it is most likely a misspelt one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Stored(BaseModel):
    """A record that goes into a JSON file. Keys that it does not declare are kept."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    def stored(self) -> dict[str, Any]:
        """Return its content as a dict, without the fields that were never given."""
        return self.model_dump(exclude_unset=True, by_alias=True, serialize_as_any=True)

    def updated(self, **changes: object) -> Self:
        """Return a copy with these fields set. They are not checked."""
        return self.model_copy(update=changes)


Model = TypeVar("Model", bound=Declared)


def read_toml(path: Path, newest: int) -> dict[str, Any]:
    """Return a TOML file's table without its `format`, which may be at most `newest`."""
    text = read_text(path, _MOST_MEGABYTES)
    with located(path):
        try:
            table = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise FileError(
                f"this is not valid TOML: {error}. Quote text with ' (Windows paths too) and "
                "write numbers with a decimal point."
            ) from None
        except RecursionError:
            raise FileError(
                "its lists or tables are nested hundreds deep. Check its brackets."
            ) from None
        check_format(table.pop("format", newest), newest)
    return table


def check_format(found: object, newest: int) -> None:
    """Refuse a file's format unless it is a number from 1 to `newest`."""
    if found in range(1, newest + 1):
        return
    if isinstance(found, int) and found > newest:
        fix = "Upgrade affinedrift_pin to read it."
    else:
        fix = "Correct it, or make the file again."
    raise FileError(
        f"the format is {found!r}, and this release reads formats up to {newest}. {fix}"
    )


def parse(model: type[Model], table: Mapping[str, Any]) -> Model:
    """Check a user's table against a model, and refuse its first fault by the key's name."""
    try:
        return model.model_validate(_builtin(table))
    except RecursionError:
        raise AffineDriftError(
            "its lists or tables are nested hundreds deep. Check its keys."
        ) from None
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    steps = [f"entry {step + 1}" if isinstance(step, int) else f"'{step}'" for step in fault["loc"]]
    raise AffineDriftError(f"{', '.join(steps)}: {_explanation(model, fault)}")


def _explanation(model: type[Declared], fault: ErrorDetails) -> str:
    """Say in our own words what Pydantic found wrong, and how to correct it."""
    given = fault["input"]
    message = fault["msg"].replace("Input", "the value")
    match fault["type"]:
        case "extra_forbidden":
            *parents, key = fault["loc"]
            valid = _keys_under(model, parents)
            hint = f" {MISPLACED_KEY}" if key in model.model_fields else suggestion(str(key), valid)
            return f"this key is unknown.{hint} The keys here are: {listed(valid)}."
        case "missing":
            return "this is missing. Add it."
        case "tuple_type" if isinstance(given, dict):
            return f"got {given!r}. Write [[{fault['loc'][-1]}]] with two brackets."
        case "tuple_type":
            return f"got {given!r}. Write a list in [ ]."
        case "less_than" | "greater_than":
            return f"{message}; got {given!r}. Units are metres, kilograms, radians and hertz."
        case "value_error":
            return fault["msg"].removeprefix("Value error, ")
    return f"{message}; got {given!r}."


def _builtin(value: Any) -> Any:
    """Return the value with its arrays, tuples and paths as lists and strings."""
    if isinstance(value, Mapping):
        return {key: _builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_builtin(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


def _keys_under(model: type[Declared], parents: Sequence[int | str]) -> list[str]:
    """Return the keys of the inner table that these keys and list indices lead to."""
    for parent in parents:
        if isinstance(parent, int) or parent not in model.model_fields:
            continue
        annotation = model.model_fields[parent].annotation
        for kind in (annotation, *get_args(annotation)):
            if isinstance(kind, type) and issubclass(kind, Declared):
                model = kind
                break
    return list(model.model_fields)
