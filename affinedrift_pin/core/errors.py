"""The refusals that the package raises, and help with wording them."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

_MOST_NAMES_LISTED = 40


class AffineDriftError(ValueError):
    """A refusal. The message names the file, the place and the fix."""


class FileError(AffineDriftError):
    """A file cannot be read as what it should be, or cannot be written without loss."""


class UnknownNameError(AffineDriftError):
    """A name matches nothing. `valid` holds the names that would."""

    valid: tuple[str, ...] = ()


class NoEffectError(AffineDriftError):
    """An option would do nothing. `options` holds the keywords."""

    options: tuple[str, ...] = ()


class SingularStateError(AffineDriftError):
    """The plant's equations have no answer at this state. A simulation ends there."""


class MissingPackageError(AffineDriftError):
    """An optional package is needed and is not installed."""


def listed(names: Iterable[str]) -> str:
    """Join names for a message, and cut the list short when there are many."""
    names = list(names)
    shown = ", ".join(names[:_MOST_NAMES_LISTED]) or "none"
    hidden = len(names) - _MOST_NAMES_LISTED
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def suggestion(name: str, valid: Iterable[str], cutoff: float = 0.6) -> str:
    """Return a sentence, after a space, that offers the closest valid name.

    It is empty if no name's similarity, from 0 to 1, reaches `cutoff`.
    """
    close = difflib.get_close_matches(name, list(valid), n=1, cutoff=cutoff)
    return f" Did you mean '{close[0]}'?" if close else ""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> UnknownNameError:
    """Build the refusal of a name that no `kind` of thing, such as "joint", has."""
    valid = tuple(valid)
    close = suggestion(str(name), valid)
    error = UnknownNameError(
        f"There is no {kind} named '{name}'.{close} Choose from: {listed(valid)}."
    )
    error.valid = valid
    return error


def no_effect(options: Iterable[str], reason: str) -> NoEffectError:
    """Build the refusal of options, named as keywords, that would do nothing."""
    names = tuple(options)
    flags = listed("--" + name.replace("_", "-") for name in names)
    error = NoEffectError(f"{flags} would have no effect: {reason}. Leave it out.")
    error.options = names
    return error


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any refusal raised inside the block."""
    try:
        yield
    except AffineDriftError as error:
        if not str(error).startswith(str(place)):
            error.args = (f"{place}: {error}",)
        raise


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MissingPackageError(
            f"This needs the package '{module}'. In your clone of affinedrift_pin, run: "
            f'pip install ".[{extra}]"'
        ) from None
