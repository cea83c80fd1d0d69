"""The domains that plug into a study. Each is a folder with a light `options` module and a `domain` module."""

import importlib
from types import ModuleType

_DOMAINS = ("golf",)


def domain_modules(module: str) -> dict[str, ModuleType]:
    return {name: importlib.import_module(f"{__package__}.{name}.{module}") for name in _DOMAINS}
