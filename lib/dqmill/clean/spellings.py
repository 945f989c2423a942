"""How hand tables spell headers, and the marks for no column and no value. Loads no pandas."""

import re

from dqmill.values import CURRENCY_SIGNS, fold, snake_case

DROP = "(drop)"
MISSING = "(missing)"
_SIGNS = re.compile(rf"[{CURRENCY_SIGNS}<>≤≥]")
# `Age 1-4` is not `Age 14`, so a break between digits stays, unless it may set off thousands.
_IDLE_BREAK = re.compile(r"(?<!\d)_|_(?!\d)|_(?=\d{3}(?!\d))")


def header_identity(header: str) -> str:
    """The same for headers that differ only in letter case, spacing and punctuation."""
    return header_key(header) + signs_in(header)


def header_key(header: object) -> str:
    return _IDLE_BREAK.sub("", snake_case(str(header))) or fold(str(header))


def signs_in(header: object) -> str:
    return "".join(_SIGNS.findall(str(header)))
