"""Typed models of what is read and stored, with refusals that name the key."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from .errors import AffineDriftError, FileError, listed, located, suggestion
from .files import read_text

MISPLACED_KEY = "If it is meant for the whole file, move it above the first [table]."


class Declared(BaseModel):
    """A table in which an unknown key is an error, because it is most likely a misspelt one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Stored(BaseModel):
    """What goes into a JSON file.

    A field that was never given is left out, and unknown keys are kept.
    """

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, by_alias=True, serialize_as_any=True)

    def updated(self, **changes: object) -> Self:
        """A copy with these fields set."""
        return self.model_copy(update=changes)


Model = TypeVar("Model", bound=Declared)


def read_toml(path: Path, newest: int) -> dict[str, Any]:
    """The file's table, once its `format` is known to be readable."""
    text = read_text(path, most_megabytes=5)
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
    if found not in range(1, newest + 1):
        newer = isinstance(found, int) and found > newest
        fix = (
            "Upgrade affinedrift_pin to read it."
            if newer
            else "Correct it, or make the file again."
        )
        raise FileError(
            f"the format is {found!r}, and this release reads formats up to {newest}. {fix}"
        )


def parse(model: type[Model], table: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(_plain(table))
    except RecursionError:
        raise AffineDriftError(
            "its lists or tables are nested hundreds deep. Check its keys."
        ) from None
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    place = ", ".join(
        f"entry {part + 1}" if isinstance(part, int) else f"'{part}'" for part in first["loc"]
    )
    if first["type"] == "extra_forbidden":
        valid = _keys_beside(model, first["loc"])
        misplaced = first["loc"][-1] in model.model_fields
        close = f" {MISPLACED_KEY}" if misplaced else suggestion(str(first["loc"][-1]), valid)
        raise AffineDriftError(
            f"{place}: this key is unknown.{close} The keys here are: {listed(valid)}."
        )
    if first["type"] == "missing":
        raise AffineDriftError(f"{place}: this is missing. Add it.")
    if first["type"] == "tuple_type":
        fix = (
            f"Write [[{first['loc'][-1]}]] with two brackets"
            if isinstance(first["input"], dict)
            else "Write a list in [ ]"
        )
        raise AffineDriftError(f"{place}: got {first['input']!r}. {fix}.")
    if first["type"] in ("less_than", "greater_than"):
        limit = first["msg"].replace("Input", "the value")
        raise AffineDriftError(
            f"{place}: {limit}; got {first['input']!r}. Units are metres, kilograms, radians and "
            "hertz."
        )
    if first["type"] == "value_error":
        raise AffineDriftError(f"{place}: {first['msg'].removeprefix('Value error, ')}")
    raise AffineDriftError(
        f"{place}: {first['msg'].replace('Input', 'the value')}; got {first['input']!r}."
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


def _keys_beside(model: type[Declared], location: tuple[int | str, ...]) -> list[str]:
    for part in location[:-1]:
        if isinstance(part, str) and part in model.model_fields:
            annotation = model.model_fields[part].annotation
            kinds = (annotation, *get_args(annotation))
            model = next(
                (k for k in kinds if isinstance(k, type) and issubclass(k, Declared)), model
            )
    return list(model.model_fields)
