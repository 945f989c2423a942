"""A package's names, each imported on first use: start-up time counts as run time."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# What a lower layer may call in a higher one, by name, and its package. `dqmill` fills this in.
OFFERED: dict[str, str] = {}


def offered(name: str) -> "Any":
    return getattr(__import__(OFFERED[name], fromlist=[name]), name)


def on_first_use(package: str) -> "Callable[[str], Any]":
    """The `__getattr__` of a package, for the names that it imports under `if TYPE_CHECKING:`.

    Type checkers, import-linter and this all read that one list.
    """
    homes: dict[str, str] = {}

    def load(name: str) -> "Any":
        if not homes:
            homes.update(_homes(str(sys.modules[package].__file__)))
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        found = getattr(__import__(homes[name], fromlist=[name]), name)
        setattr(sys.modules[package], name, found)
        return found

    return load


def _homes(init_file: str) -> dict[str, str]:
    # Split as text, because importing `ast` would slow an idle `make` by a third.
    with open(init_file, encoding="utf-8") as file:
        block = file.read().partition("\nif TYPE_CHECKING:")[2].partition("\n__")[0]
    words = block.translate(str.maketrans("(),", "   "))
    imports = [statement.split() for statement in words.split(" from ")[1:]]
    return {name: module for module, _, *names in imports for name in names}
