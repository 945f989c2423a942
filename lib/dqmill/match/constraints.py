"""Rules about which records can never be one person, evaluated for many pairs at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.pairs import PairTest
from dqmill.match.records import Records, codes_without_blanks, column_as_text, keeps_method


@dataclass(frozen=True)
class AtMostOne:
    """No person has two values in this column, such as two badge numbers. Blanks are free."""

    column: str


def compile_constraints(constraints: Iterable[Any], records: Records) -> PairTest | None:
    """A test of which pairs every constraint allows, or None if there are no constraints."""
    tests = [_compile(constraint, records) for constraint in constraints]

    def allowed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        passing = np.ones(len(a), bool)
        for test in tests:
            passing[passing] = test(a[passing], b[passing])
        return passing

    return allowed if tests else None


def _compile(constraint: Any, records: Records) -> PairTest:
    if isinstance(constraint, AtMostOne):
        codes = codes_without_blanks(column_as_text(records.column(constraint.column)))
        return lambda a, b: (codes[a] == codes[b]) | (codes[a] < 0) | (codes[b] < 0)

    from datamatch import DissimilarFilter, NonOverlappingFilter

    if keeps_method(constraint, "valid", DissimilarFilter):
        if constraint._ignore_key_error and not records.has_column(constraint._col):
            return lambda a, b: np.ones(len(a), bool)
        codes = records.column(constraint._col).factorize()[0]
        return lambda a, b: (codes[a] != codes[b]) | (codes[a] < 0)
    if keeps_method(constraint, "valid", NonOverlappingFilter):
        return _not_overlapping(records, constraint._start, constraint._end)
    if not hasattr(constraint, "valid"):
        raise DqError(
            f"{constraint!r} is not a constraint.",
            advice="Use AtMostOne, a datamatch filter, or an object with a method valid(a, b).",
        )
    return lambda a, b: np.array(
        [
            bool(constraint.valid(records.row(one), records.row(other)))
            for one, other in zip(a.tolist(), b.tolist(), strict=True)
        ],
        bool,
    )


def _not_overlapping(records: Records, start: str, end: str) -> PairTest:
    """One range must be known to end before the other starts: a missing end is still running."""
    bounds = pd.concat([records.column(start), records.column(end)], ignore_index=True)
    if isinstance(bounds.dtype, pd.StringDtype):
        bounds = _in_order(bounds, f"{start} or {end}")
    if isinstance(bounds.dtype, pd.StringDtype):
        # An end of "2010" may be any day of that year, so it must sort after them all.
        bounds = bounds.mask(bounds.index >= records.count, bounds + "~")
    starts, ends = np.split(bounds.factorize(sort=True)[0], 2)
    ends = np.where(ends < 0, len(bounds), ends)
    return lambda a, b: (ends[a] < starts[b]) | (ends[b] < starts[a])


def _in_order(texts: pd.Series, column: str) -> pd.Series:
    """As text, 9 would follow 10 and 12/01/2019 would follow 01/01/2020."""
    texts = texts.mask(texts.str.strip() == "")
    numbers = pd.to_numeric(texts, errors="coerce")
    if numbers.count() == texts.count():
        return numbers
    unordered = texts[texts.notna() & ~texts.str.fullmatch(r"\d{4}(-\d\d(-\d\d([T ].*)?)?)?")]
    if len(unordered):
        raise DqError(
            f'"{unordered.min()}" is neither a number nor a date such as 2017-06-30.',
            column=column,
            advice="Convert the column first, for example with dqmill.clean.parse_dates.",
        )
    return texts
