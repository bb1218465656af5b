"""Folders in which adding a module adds a feature: finding families, tabs, run kinds and commands."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any


@cache
def members(package: str, attribute: str) -> tuple[Any, ...]:
    """`attribute` of each module of `package` that has one, in the order of the modules' names."""
    names = sorted(module.name for module in iter_modules(import_module(package).__path__))
    modules = (import_module(f"{package}.{name}") for name in names if not name.startswith("_"))
    return tuple(getattr(module, attribute) for module in modules if hasattr(module, attribute))
