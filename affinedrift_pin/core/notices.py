"""Warnings as data.

Code acts on a notice's code, severity and fields. The message is for people alone.
"""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Literal

from .errors import listed

Severity = Literal["caution", "severe"]
FieldValue = str | int | float | list[str] | list[float] | None

# A notice with one of these fields is about one place of many, which may all have the same trouble.
# Its field "name", if it has one, tells one such trouble from another.
_PLACE_FIELDS = ("column", "marker", "part")


@dataclass(frozen=True)
class Notice:
    """One warning. Two are equal if their code, severity and fields are, whatever their messages.

    Attributes:
        code: The kind of trouble, such as "poor_fit".
        message: What a person is told.
        severity: "severe" means that the results should not be relied on.
        fields: The names, places and sizes that the message speaks of, in SI units.
    """

    code: str
    message: str = field(compare=False)
    severity: Severity = "caution"
    fields: Mapping[str, FieldValue] = field(default_factory=dict)

    @property
    def is_severe(self) -> bool:
        return self.severity == "severe"

    @property
    def subject(self) -> tuple[str, ...]:
        """What it is about. Two notices on one subject differ only in where and how much."""
        names = [value for value in self.fields.values() if isinstance(value, str)]
        return (self.code, *names)


class AffineDriftWarning(UserWarning):
    """A result was computed, but something about it needs a look.

    Attributes:
        code: The kind of trouble, such as "poor_fit".
        severity: "severe" if the result should not be relied on, and otherwise "caution".
        fields: The names, places and sizes that the message speaks of, in SI units.
    """

    code: str = ""
    severity: Severity = "caution"
    fields: Mapping[str, FieldValue] = MappingProxyType({})


_collector: ContextVar[list[Notice] | None] = ContextVar("collector", default=None)


def notice(code: str, message: str, /, severe: bool = False, **fields: FieldValue) -> Notice:
    """Make a notice without issuing it."""
    return Notice(code, message, "severe" if severe else "caution", fields)


def warn(code: str, message: str, /, severe: bool = False, **fields: FieldValue) -> None:
    """Make a notice and issue it."""
    issue([notice(code, message, severe, **fields)])


def issue(notices: Iterable[Notice]) -> None:
    """Hand the notices to the innermost `collected_warnings`, or else raise Python warnings."""
    collected = _collector.get()
    for item in notices:
        if collected is None:
            warnings.warn(_as_warning(item), stacklevel=4)
        elif item not in collected:
            collected.append(item)


def _as_warning(item: Notice) -> AffineDriftWarning:
    prefix = "Severe: " if item.is_severe else ""
    warning = AffineDriftWarning(prefix + item.message)
    warning.code = item.code
    warning.severity = item.severity
    warning.fields = dict(item.fields)
    return warning


@contextmanager
def collected_warnings() -> Iterator[list[Notice]]:
    """Gather this thread's notices, each once, instead of issuing them."""
    notices: list[Notice] = []
    token = _collector.set(notices)
    try:
        yield notices
    finally:
        _collector.reset(token)


def already_severe(*codes: str) -> bool:
    """Tell whether the innermost `collected_warnings` has a severe notice with such a code."""
    collected = _collector.get() or []
    return any(item.code in codes and item.is_severe for item in collected)


def one_a_cause(notices: Iterable[Notice]) -> list[Notice]:
    """Join the notices that report one trouble in several columns, markers or parts."""
    by_cause: dict[tuple[str, object], list[Notice]] = {}
    for item in notices:
        cause = item.fields.get("name") if _places(item) else repr(item.fields)
        by_cause.setdefault((item.code, cause), []).append(item)
    return [_joined(alike) for alike in by_cause.values()]


def _places(item: Notice) -> list[str]:
    return [str(item.fields[key]) for key in _PLACE_FIELDS if key in item.fields]


def _joined(alike: list[Notice]) -> Notice:
    """Return the gravest of the notices, which now also names the places of the others."""
    alike = sorted(alike, key=lambda item: not item.is_severe)
    gravest = alike[0]
    places = dict.fromkeys(place for item in alike for place in _places(item))
    others = list(places)[1:]
    if not others:
        return gravest
    message = f"{gravest.message} It also affects: {listed(others)}."
    return replace(gravest, message=message, fields={**gravest.fields, "others": others})


def one_a_subject(notices: Iterable[Notice]) -> list[Notice]:
    """Keep only the first notice on each subject."""
    first: dict[tuple[str, ...], Notice] = {}
    for item in notices:
        first.setdefault(item.subject, item)
    return list(first.values())
