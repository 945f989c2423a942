"""The number formats that change what a cell says: padding with zeros, and percentages."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial

from dqmill.tables.cell_text import cell_text

Speller = Callable[[float], str]
# For a row of a sheet, the columns whose numbers have such a format. Both count from 0.
Spellers = dict[int, dict[int, Speller]]

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|.', re.DOTALL)
_UP_TO = re.compile(r"\[<=(\d{1,15})\]")


@lru_cache(maxsize=256)
def speller_for(code: str) -> Speller | None:
    """None for a format that only rounds, groups or decorates: the stored number is then right."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        sections.append([]) if token == ";" else sections[-1].append(token)
    if "%" in sections[0]:
        return percent
    small, bound = _mask(sections[0]), _UP_TO.search("".join(sections[0]))
    if small is None:
        return None
    large = _mask(sections[1]) if bound and len(sections) > 1 else small
    return partial(_padded, small, large, int(bound[1]) if bound else 0)


def percent(value: float) -> str:
    """With every digit that is stored, not just those shown."""
    return f"{Decimal(cell_text(value, digits=15) or 0).scaleb(2):f}%"


def _mask(tokens: list[str]) -> list[str | None] | None:
    """A code's layout, such as `000-00-0000`, with None for each digit."""
    shown = [token for token in tokens if token[0] not in "[_*"]
    if shown.count("0") < 2 or any(token[0] not in '0-/ ()"\\' for token in shown):
        return None
    return [None if token == "0" else token.strip('"').removeprefix("\\") for token in shown]


def _padded(
    small: list[str | None], large: list[str | None] | None, bound: int, value: float
) -> str:
    text, mask = cell_text(value, digits=15), small if value <= bound else large
    if mask is None or not text.isdecimal():
        return text
    digits = text.zfill(places := mask.count(None))
    pieces = iter([digits[: len(digits) - places + 1], *digits[len(digits) - places + 1 :]])
    return "".join(next(pieces) if part is None else part for part in mask)
