"""A package's public names, each imported on first use: start-up time counts as run time."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any


def on_first_use(
    package: str, names_by_module: "Mapping[str, Sequence[str]]"
) -> "Callable[[str], Any]":
    """The `__getattr__` of `package`. A module's name may be relative, as in `.dates`."""
    homes = {name: module for module, names in names_by_module.items() for name in names}

    def load(name: str) -> "Any":
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        from importlib import import_module

        found = getattr(import_module(homes[name], package), name)
        setattr(sys.modules[package], name, found)
        return found

    return load
