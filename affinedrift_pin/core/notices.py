"""Warnings as data. Code acts on a notice's code, severity and fields; the message is for people
alone.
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
FieldValue = str | int | float | list[str] | None


@dataclass(frozen=True)
class Notice:
    """One warning. Two with the same code, severity and fields are the same, however they are
    worded.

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
        return (self.code, *(value for value in self.fields.values() if isinstance(value, str)))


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
    return Notice(code, message, "severe" if severe else "caution", fields)


def warn(code: str, message: str, /, severe: bool = False, **fields: FieldValue) -> None:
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
    warning = AffineDriftWarning(f"Severe: {item.message}" if item.is_severe else item.message)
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
    """Whether the innermost `collected_warnings` holds a severe notice of one of these kinds."""
    return any(item.code in codes and item.is_severe for item in _collector.get() or ())


# A notice with one of these fields is about one place of many, which may all have the same trouble.
# Its field "name", if it has one, tells one such trouble from another.
_PLACES = ("column", "marker", "part")


def one_a_cause(notices: Iterable[Notice]) -> list[Notice]:
    """Join notices of one kind about several columns, markers or parts.

    The gravest stands for them all, and names the others.
    """
    causes: dict[tuple[str, object], list[Notice]] = {}
    for item in notices:
        has_place = any(key in item.fields for key in _PLACES)
        cause = item.fields.get("name") if has_place else repr(item.fields)
        causes.setdefault((item.code, cause), []).append(item)
    return [_merged(alike) for alike in causes.values()]


def _merged(alike: list[Notice]) -> Notice:
    first, *rest = sorted(alike, key=lambda item: not item.is_severe)
    places = dict.fromkeys(
        str(x.fields[key]) for x in (first, *rest) for key in _PLACES if key in x.fields
    )
    if not (others := list(places)[1:]):
        return first
    message = f"{first.message} It also affects: {listed(others)}."
    return replace(first, message=message, fields={**first.fields, "others": others})


def one_a_subject(notices: Iterable[Notice]) -> list[Notice]:
    """The first notice on each subject."""
    first: dict[tuple[str, ...], Notice] = {}
    for item in notices:
        first.setdefault(item.subject, item)
    return list(first.values())


# Before warnings had a severity, these words began the severe ones.
_SEVERE_OPENINGS = ("POOR FIT", "UNRELIABLE")


def notices_from_messages(messages: Iterable[str]) -> list[Notice]:
    """For what the first release stored, which is the messages alone."""
    return [
        notice("stored", message, message.startswith(_SEVERE_OPENINGS), number=number)
        for number, message in enumerate(messages, 1)
    ]
