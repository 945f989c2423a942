"""How hand tables spell headers, and the marks for no column and no value. Loads no pandas."""

import re

from dqmill.values import CURRENCY_SIGNS, fold, snake_case

DROP = "(drop)"
MISSING = "(missing)"
_SIGNS = re.compile(rf"[{CURRENCY_SIGNS}<>≤≥]")


def header_identity(header: str) -> str:
    """The same for headers that differ only in letter case, spacing and punctuation."""
    return header_key(header) + signs_in(header)


def header_key(header: object) -> str:
    return snake_case(str(header)).replace("_", "") or fold(str(header))


def signs_in(header: object) -> str:
    return "".join(_SIGNS.findall(str(header)))
