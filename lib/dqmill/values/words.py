"""Word lists, which are text files in `data/`. Each begins with comments that name its source."""

import os
from functools import cache

_FOLDER = os.path.join(os.path.dirname(__file__), "data")


@cache
def word_list(name: str) -> tuple[str, ...]:
    """The lines of `data/NAME.txt`, without blank lines and those that start with `#`."""
    with open(os.path.join(_FOLDER, f"{name}.txt"), encoding="utf-8") as file:
        return tuple(line for line in map(str.strip, file) if line and not line.startswith("#"))


@cache
def standard_spellings(name: str) -> dict[str, str]:
    """Each spelling's standard, from lines such as `ave: avenue, av`. A standard is its own."""
    standards: dict[str, str] = {}
    for line in word_list(name):
        standard, _, others = line.partition(": ")
        standards |= dict.fromkeys([standard, *filter(None, others.split(", "))], standard)
    return standards
