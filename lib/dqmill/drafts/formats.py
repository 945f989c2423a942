"""Drafts for amounts and dates as people spell them, such as 64,226.95 and 02/03/2021.

A suite's ranges take only plain numbers and ISO dates, so these are held to patterns.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.drafts.figures import TAIL
from dqmill.drafts.ranges import drifts, range_of
from dqmill.tables import Shapes, amounts_of, mask_of, misfits_of, profile_column, trimmed
from dqmill.values import decimal_mark, number_kind

AN_AMOUNT = "An amount"
_SPACES = " \xa0\u202f"
_GROUPERS = f"'’{_SPACES}"
_UNIT = re.compile(r"[^-+()\d\s.,'’]+\.?")
_DIRECTIVES = {
    "%d": r"(0?[1-9]|[12]\d|3[01])",
    "%m": r"(0?[1-9]|1[0-2])",
    "%Y": r"\d{4}",
    "%b": "[A-Za-z]{3,9}",
    "%B": "[A-Za-z]{3,9}",
    "%H": r"\d\d?",
    **dict.fromkeys(["%y", "%M", "%S"], r"\d\d"),
}


class Shape(NamedTuple):
    """`kind` is `regex` or `strftime_format`. `share` of each batch's values should fit."""

    kind: str
    form: str
    share: float
    # In words, for whoever reads the draft.
    meaning: str = ""
    is_range: bool = False


def shapes_of(batches: Sequence[pa.ChunkedArray]) -> list[Shape]:
    """Of one column's filled cells. Empty if the profile finds neither amounts nor dates."""
    bare = [trimmed(cells).drop_null() for cells in batches]
    pooled = _pooled(bare)
    whole = profile_column("", pooled)
    if whole.type in ("amount", "number"):
        return list(_amounts(batches, bare, Shapes(pooled.combine_chunks())))
    # Batches are profiled one by one only where they may differ in their format.
    starts = np.cumsum([0, *map(len, bare)])
    misfits = np.searchsorted(misfits_of(pooled), starts) if whole.misfits else 0 * starts
    profiles = []
    for cells, is_odd in zip(bare, np.diff(misfits) > 0, strict=True):
        is_alike = len(whole.formats) == 1 and not is_odd
        profiles.append(replace(whole, misfits=0) if is_alike else profile_column("", cells))
        if not profiles[-1].formats:
            return []
    # One batch's 13/03 settles the order of another's 02/03.
    settled = {found.formats[0] for found in profiles if len(found.formats) == 1}
    formats = sorted({f for p in profiles for f in settled.intersection(p.formats) or p.formats})
    if len(formats) == 1 and all(map(pa.ChunkedArray.equals, bare, batches)):
        share = min(1 - p.misfits / len(c) for p, c in zip(profiles, bare, strict=True))
        return [Shape("strftime_format", formats[0], share)]
    either = "|".join(re.sub(r"%.|\.", _as_pattern, form) for form in formats)
    return [_fitting(batches, rf"^\s*({either})\s*$")]


def _amounts(
    batches: Sequence[pa.ChunkedArray], bare: Sequence[pa.ChunkedArray], shapes: Shapes
) -> Iterator[Shape]:
    counts = dict(zip(shapes.spelled, np.bincount(shapes.codes).tolist(), strict=True))
    mark = decimal_mark(counts) or "."
    yield _fitting(batches, _amount_pattern(list(filter(number_kind, counts))), AN_AMOUNT)
    # Amounts in pence have lost their fraction, or gained two digits.
    fraction = _fitting(batches, rf"[{mark}]\d\d?\D*$", "With a fraction")
    yield fraction._replace(share=fraction.share / 2)
    each = np.split(amounts_of(_pooled(bare), mark), np.cumsum(list(map(len, bare)))[:-1])
    if not (amounts := [kept for found in each if len(kept := np.sort(found[~np.isnan(found)]))]):
        return
    middle = 3 * max(np.median(np.abs(found)) for found in amounts)
    small = _below(batches, 10 ** len(f"{middle:.0f}") - 1, mark, is_signed=True)
    yield small._replace(share=min(small.share, 1 / 2))
    tails = [math.floor(TAIL * len(found)) for found in amounts]
    seen = [(found[tail], found[-1 - tail]) for found, tail in zip(amounts, tails, strict=True)]
    if not drifts(seen) and (allowed := range_of(seen)):
        bounded = _below(batches, max(map(abs, allowed)), mark, is_signed=allowed[0] < 0)
        yield bounded._replace(is_range=True)


def _below(batches: Sequence[pa.ChunkedArray], size: float, mark: str, is_signed: bool) -> Shape:
    """Amounts up to this size, of which only the first digit counts."""
    digits, group = f"{size:.0f}", ("," if mark == "." else ".") + _GROUPERS
    first, more = int(digits[0]), len(digits) - 1
    whole = rf"[0-{first}]([{group}]?\d){{{more}}}"
    whole += rf"|\d([{group}]?\d){{0,{more - 1}}}" if more else ""
    beside = r"\D*" if is_signed else r"[^\d()\-−–]*"
    pattern, edge = rf"^{beside}0*({whole})([{mark}]\d*)?{beside}$", (first + 1) * 10**more
    return _fitting(batches, pattern, f"Between {-edge * is_signed:,} and {edge:,}")


def _amount_pattern(seen: list[str]) -> str:
    """Amounts of either sign, with the currencies and other units that these have."""
    units = sorted({"CR", *(unit for shape in seen for unit in _UNIT.findall(shape))})
    beside = rf"([-+(){_SPACES}]|{'|'.join(map(re.escape, units))})*"
    return rf"^\s*{beside}[.,]?\d[\d,.{_GROUPERS}]*([eE][-+]?\d+)?{beside}\s*$"


def _fitting(batches: Sequence[pa.ChunkedArray], pattern: str, meaning: str = "") -> Shape:
    fits = mask_of(pc.match_substring_regex(_pooled(batches).combine_chunks(), pattern))
    sizes = np.array(list(map(len, batches)))
    shares = np.add.reduceat(fits, sizes.cumsum() - sizes, dtype=int) / sizes
    return Shape("regex", pattern, float(shares.min()), meaning)


def _pooled(batches: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for cells in batches for chunk in cells.chunks], batches[0].type)


def _as_pattern(part: re.Match[str]) -> str:
    return _DIRECTIVES.get(part[0], "[.]")
