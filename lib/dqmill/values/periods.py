"""The period that running text names, such as `Q1 2014` or `Apr-Jun 13`."""

import re
from calendar import monthrange
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from dqmill.core import check_choice
from dqmill.values.dates import ORDERS
from dqmill.values.evidence import Doubt
from dqmill.values.period_mentions import (
    YEAR_AND_NUMBER,
    Mention,
    as_split_year,
    find_mentions,
    is_year_and_next,
    prepare,
)

APRIL = 4
_CONNECTOR = re.compile(r"(?:[ ,./&-]|to|and|through|thru|until|till|the|bis|tot|au|al|[aà])*")
_LENGTHS = {"year": 12, "half year": 6, "half-year": 6, "quarter": 3, "month": 1}
_COUNTS = {"three": 3, "six": 6, "nine": 9, "twelve": 12}
_ENDING = re.compile(
    rf"\b(?:(?P<length>week|{'|'.join(_LENGTHS)}) end(?:ed|ing)"
    rf"|(?P<count>[369]|12|{'|'.join(_COUNTS)}) months (?:to|ended|ending))(?: on)?:? $"
)
_FISCAL_YEAR = re.compile(
    r"(?<![a-z])(?:fy|(?:fiscal|financial) year) ?'?(\d\d|\d{4})(?![-/– ]*\d)", re.I
)


class Period(NamedTuple):
    """Both days are inside it."""

    start: date
    end: date


def find_period(text: str, order: str = "DMY", *, fiscal_start: int = APRIL) -> Period | None:
    """The first period in a title, file name or address, or None where no year is named.

    `order` settles a date such as `03/04/2014`. `fiscal_start` is the first month of a year that
    is written as `2014/15`; `Q1 2014` is a quarter of the calendar year.
    """
    check_choice("order", order, ORDERS)
    check_choice("fiscal_start", fiscal_start, range(1, 13))
    if not isinstance(text, str):
        return None
    text = prepare(text)
    mentions = find_mentions(text, order)
    years = [m for m in mentions if m.year and not m.month and not m.quarter]
    runs = _runs([m for m in mentions if m.month], text) + _runs(
        [m for m in mentions if m.quarter], text
    )
    for run in [*runs, *([year] for year in years)]:
        if not _fill_years(run, years, text, fiscal_start):
            continue
        try:
            start, end = _span(run[0], fiscal_start).start, _span(run[-1], fiscal_start).end
        except ValueError:
            continue  # A day that the month does not have.
        if len(run) == 1 and run[0].month and (ending := _ENDING.search(text, 0, run[0].start)):
            return Period(_start_before(end, ending), end)
        return Period(start, end) if start <= end else _span(run[0], fiscal_start)
    return None


def read_periods(
    values: Sequence[str], order: str | None = None, *, fiscal_start: int = APRIL
) -> tuple[list[Period | None], Doubt]:
    """The period of each of a column's values, and those whose order of day and month is open."""
    check_choice("order", order, (None, *ORDERS))
    if _holds_split_years(values):
        values = [YEAR_AND_NUMBER.sub(as_split_year, value) for value in values]
    first, *others = (
        [find_period(value, each, fiscal_start=fiscal_start) for value in values]
        for each in ([order] if order else ["DMY", "MDY"])
    )
    differing = [n for other in others for n, period in enumerate(other) if period != first[n]]
    problem = "can be read with the day first or the month first"
    doubt = Doubt(differing, problem, 'Pass order="DMY" or order="MDY".')
    periods = [
        None if fiscal_start != 1 and is_half_named_year(value) else period
        for value, period in zip(values, first, strict=True)
    ]
    return periods, doubt


def period_evidence(text: str) -> str:
    """The same for texts that tell `read_periods` the same about their column."""
    return " ".join(sorted({pair[0] for pair in YEAR_AND_NUMBER.finditer(text)}))


def is_half_named_year(text: str) -> bool:
    """As in `FY2019`: some name such a year by its start, and some by its end."""
    return bool(_FISCAL_YEAR.search(text))


def _holds_split_years(values: Sequence[str]) -> bool:
    """`2009-10` is no October beside `2010-11` or `2012-13`, unless a `2009-09` is there too."""
    pairs = [pair for value in values for pair in YEAR_AND_NUMBER.finditer(value)]
    years = {pair["year"] for pair in pairs if is_year_and_next(pair)}
    return len(years) > 1 and all(is_year_and_next(p) or int(p["number"]) > 12 for p in pairs)


def _start_before(end: date, ending: re.Match[str]) -> date:
    """The first day of `the year ended 31 March 2019`."""
    length, count = ending.group("length", "count")
    if length == "week":
        return end - timedelta(days=6)
    months = _LENGTHS.get(length) or _COUNTS.get(count) or int(count)
    after = end + timedelta(days=1)
    month = _months(after.year, after.month - months, 1)
    return month.start.replace(day=min(after.day, month.end.day))


def _runs(mentions: list[Mention], text: str) -> list[list[Mention]]:
    """Mentions that are joined as a range or a list, as in `April, May and June`."""
    runs: list[list[Mention]] = []
    for mention in mentions:
        if runs and _CONNECTOR.fullmatch(text, runs[-1][-1].end, mention.start):
            runs[-1].append(mention)
        else:
            runs.append([mention])
    return runs


def _fill_years(run: list[Mention], years: list[Mention], text: str, fiscal_start: int) -> bool:
    first, last = run[0], run[-1]
    if first.year_digits and last.day and first is not last:
        first.day, first.year = first.year_digits, None  # `April 15 - June 30, 2013`
    if not any(mention.year for mention in run):
        if not years:
            return False
        near = min(years, key=lambda y: min(abs(y.start - last.end), abs(first.start - y.end)))
        between = text[last.end : near.start] or text[near.end : first.start]
        if first is last and text[first.start : first.end] == "may" and re.search("[a-z]", between):
            return False  # The verb.
        _take_year(last if near.start > last.start else first, near, fiscal_start)
    known = next(mention for mention in (first, last, *run) if mention.year)
    assert known.year
    for end, step in ((first, -1), (last, 1)):
        if not end.year:
            crosses_new_year = step * (_place(end) - _place(known)) < 0
            end.year, end.fiscal = known.year + step * crosses_new_year, known.fiscal
    return True


def _take_year(mention: Mention, year: Mention, fiscal_start: int) -> None:
    assert year.year
    mention.fiscal = year.fiscal
    mention.year = year.year + bool(year.fiscal and mention.month and mention.month < fiscal_start)


def _place(mention: Mention) -> int:
    return mention.month or mention.quarter or 0


def _span(mention: Mention, fiscal_start: int) -> Period:
    assert mention.year
    if mention.month and mention.day:
        start = date(mention.year, mention.month, mention.day)
        return Period(start, start.replace(day=max(mention.day, mention.last_day or 0)))
    if mention.month:
        return _months(mention.year, mention.month, 1)
    first = fiscal_start if mention.fiscal else 1
    if mention.quarter:
        return _months(mention.year, first + 3 * (mention.quarter - 1), 3)
    years = 1 if mention.fiscal else (mention.last_year or mention.year) - mention.year + 1
    return _months(mention.year, first, 12 * years)


def _months(year: int, first: int, count: int) -> Period:
    """`count` months from the month `first`, which may lie past the year's twelfth."""
    start_year, start_month = divmod(year * 12 + first - 1, 12)
    end_year, end_month = divmod(year * 12 + first + count - 2, 12)
    last_day = monthrange(end_year, end_month + 1)[1]
    return Period(date(start_year, start_month + 1, 1), date(end_year, end_month + 1, last_day))
