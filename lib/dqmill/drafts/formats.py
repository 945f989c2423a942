"""Drafts for amounts and dates as people spell them, such as 64,226.95 and 02/03/2021.

A suite's ranges take only plain numbers and ISO dates, so these are held to their shape.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import Shapes, amounts_of, profile_column, trimmed
from dqmill.values import decimal_mark, number_kind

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


def shapes_of(batches: Sequence[pa.ChunkedArray]) -> list[Shape]:
    """Of one column's filled cells. Empty if the profile finds neither amounts nor dates."""
    bare = [trimmed(cells).drop_null() for cells in batches]
    pooled = pa.chunked_array([chunk for cells in bare for chunk in cells.chunks], bare[0].type)
    whole = profile_column("", pooled)
    if whole.type in ("amount", "number"):
        return list(_amounts(batches, bare, Shapes(pooled.combine_chunks())))
    # Batches are profiled one by one only where they may differ in their format.
    profiles = [whole] * len(bare) if len(whole.formats) == 1 and not whole.misfits else []
    for cells in bare[len(profiles) :]:
        profiles.append(profile_column("", cells))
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
    yield _fitting(batches, _amount_pattern(list(filter(number_kind, counts))))
    # Amounts in pence have lost their fraction, or gained two digits.
    fraction = _fitting(batches, rf"[{mark}]\d\d?\D*$")
    yield fraction._replace(share=fraction.share / 2)
    sizes = [np.abs(amounts_of(cells, mark)) for cells in bare if len(cells)]
    if medians := [np.nanmedian(found) for found in sizes if not np.isnan(found).all()]:
        more, group = len(f"{3 * max(medians):.0f}") - 1, ("," if mark == "." else ".") + _GROUPERS
        small = _fitting(batches, rf"^\D*\d([{group}]?\d){{0,{more}}}([{mark}]\d*)?\D*$")
        yield small._replace(share=min(small.share, 1 / 2))


def _amount_pattern(seen: list[str]) -> str:
    """Amounts of either sign, with the currencies and other units that these have."""
    units = sorted({"CR", *(unit for shape in seen for unit in _UNIT.findall(shape))})
    beside = rf"([-+(){_SPACES}]|{'|'.join(map(re.escape, units))})*"
    return rf"^\s*{beside}[.,]?\d[\d,.{_GROUPERS}]*([eE][-+]?\d+)?{beside}\s*$"


def _fitting(batches: Sequence[pa.ChunkedArray], pattern: str) -> Shape:
    fits = (
        pc.sum(pc.match_substring_regex(cells, pattern)).as_py() / len(cells) for cells in batches
    )
    return Shape("regex", pattern, min(fits))


def _as_pattern(part: re.Match[str]) -> str:
    return _DIRECTIVES.get(part[0], "[.]")
