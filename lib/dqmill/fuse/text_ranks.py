"""Refusing a column whose highest or lowest value is not the one that sorts so as text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean import Distinct, batches_in
from dqmill.fuse.ordering import NUMBER
from dqmill.fuse.parts import Table, refuse_unless, texts_of
from dqmill.values import (
    ISO_DATE,
    MONTHS,
    Period,
    find_period,
    is_date,
    is_placeholder,
    parse_time,
    read_form,
)

_SAMPLE_VALUES = 2000
_DIGIT = re.compile(r"\d")
_NO_LETTERS = re.compile(r"[\W\d_]+")
_CODE = re.compile(r"[\w-]+")
_SHORT_FISCAL_YEAR = re.compile(r"(?i)(?<=fy)[ '-]*(\d\d)(?![-/ ]?\d)")


def refuse_misranked(table: Table, name: str) -> None:
    """As text, `$900` is higher than `$1,000`, `Q4 2023` than `Q1 2024`, and `n/a` than all."""
    misfits = dict.fromkeys((NUMBER, ISO_DATE), 0)
    for text in texts_of(table, name):
        for form in misfits:
            misfits[form] += _fits(form, text).false_count
    nearest = min(misfits, key=misfits.__getitem__)
    if not misfits[nearest]:
        return
    values = _sample(table, name)
    advice = (
        "Use parse_dates, parse_periods or parse_numbers first, or list the values in their order."
    )
    if _is_usual(_is_quantity, values):
        problem = "cannot be ranked as a number or an ISO date"
        refuse_unless(table, name, partial(_fits, nearest), problem, advice)
    elif misranked := list(_misranked(values)):
        listed = pa.array(misranked, pa.large_string())
        problem = "cannot be ranked, since they do not sort as they read"
        refuse_unless(table, name, lambda text: pc.invert(pc.is_in(text, listed)), problem, advice)


def _fits(form: re.Pattern[str], text: pa.Array) -> pa.Array:
    encoded = text.dictionary_encode()
    fits = pc.match_substring_regex(encoded.dictionary, f"^(?:{form.pattern})$")
    return fits.take(encoded.indices).fill_null(True)


def _sample(table: Table, name: str) -> list[str]:
    """Sorted distinct values, and the same ones however the rows are ordered or cut."""
    sample = np.zeros(0, object)
    for cells in batches_in(table[name]):
        values = pd.unique(np.append(sample, np.array(Distinct(cells).values, object)))
        sample = values[np.argsort(pd.util.hash_array(values, categorize=False))[:_SAMPLE_VALUES]]
    return sorted(sample)


def _is_usual(fits: Callable[[str], object], values: list[str]) -> bool:
    return 2 * sum(bool(fits(value)) for value in values) >= len(values)


def _is_quantity(value: str) -> bool:
    return bool(read_form(value).places or is_date(value))


def _misranked(values: list[str]) -> Iterator[str]:
    for read in (_period, _month, parse_time):
        if _is_usual((meanings := {value: read(value) for value in values}).get, values):
            yield from _out_of_order(meanings)
    if _is_usual(_DIGIT.search, values):
        yield from filter(is_placeholder, values)
        yield from _unevenly_numbered(values)


def _out_of_order(meanings: dict[str, Any]) -> Iterator[str]:
    """For values in their order as text. Those of one shape may differ in more than they mean."""
    known = [value for value, meaning in meanings.items() if meaning]
    shapes = set(map(_shape, known))
    yield from (value for value in meanings if _shape(value) not in shapes)
    for low, high in pairwise(known):
        is_tied = meanings[low] == meanings[high] and _shape(low) == _shape(high)
        if not (meanings[low] < meanings[high] or is_tied):
            yield from (low, high)


def _unevenly_numbered(values: list[str]) -> Iterator[str]:
    """`v9` and `v10`. Codes of one length, such as digests, hold no numbers to compare."""
    if len(set(map(len, values))) == 1 and all(map(_CODE.fullmatch, values)):
        return
    by_wording = defaultdict(list)
    for value in filter(_DIGIT.search, values):
        by_wording[_NO_LETTERS.sub("", value).lower()].append(value)
    uneven = [own for own in by_wording.values() if len(set(map(_shape, own))) > 1]
    if 2 * sum(map(len, uneven)) >= len(values):
        yield from (value for own in uneven for value in own)


def _shape(value: str) -> str:
    return _DIGIT.sub("9", value)


def _period(value: str) -> Period | None:
    """`FY22` may begin or end in 2022, and has the same place among its like either way."""

    def both_years(year: re.Match[str]) -> str:
        return f"{year[1]}/{(int(year[1]) + 1) % 100:02}"

    return find_period(_SHORT_FISCAL_YEAR.sub(both_years, value))


def _month(value: str) -> int | None:
    return MONTHS.get(value.lower().rstrip("."))
