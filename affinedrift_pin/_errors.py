"""The one error and the one warning that the package raises."""

import difflib
import importlib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

_MOST_NAMES_LISTED = 40
_collector: ContextVar[list[str] | None] = ContextVar("collector", default=None)


class AffineDriftError(ValueError):
    """A refusal. The message names the file, the place and the fix."""


class AffineDriftWarning(UserWarning):
    """A result was computed, but something about it needs a look."""


def warn(message: str) -> None:
    messages = _collector.get()
    if messages is None:
        warnings.warn(message, AffineDriftWarning, stacklevel=3)
    elif message not in messages:
        messages.append(message)


def listed(names: Iterable[str]) -> str:
    """Names joined for a message, cut short when there are many."""
    names = list(names)
    hidden = len(names) - _MOST_NAMES_LISTED
    return (", ".join(names[:_MOST_NAMES_LISTED]) or "none") + (f" and {hidden} more" if hidden > 0 else "")


def suggestion(name: str, valid: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the closest valid name, or nothing."""
    close = difflib.get_close_matches(name, list(valid), n=1, cutoff=cutoff)
    return f" Did you mean '{close[0]}'?" if close else ""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> AffineDriftError:
    valid = list(valid)
    return AffineDriftError(
        f"There is no {kind} named '{name}'.{suggestion(str(name), valid)} Choose from: {listed(valid)}."
    )


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any refusal raised inside the block."""
    try:
        yield
    except AffineDriftError as error:
        if str(error).startswith(str(place)):
            raise
        raise AffineDriftError(f"{place}: {error}") from None


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Gather this thread's warnings, each once, instead of issuing them."""
    messages: list[str] = []
    token = _collector.set(messages)
    try:
        yield messages
    finally:
        _collector.reset(token)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise AffineDriftError(
            f"This needs the package '{module}'. Install it with: pip install \"affinedrift_pin[{extra}]\" "
            f'(from a checkout: pip install ".[{extra}]").'
        ) from None
