"""What only a whole column of dates shows: the order of the parts, and the century."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from dqmill.core import DqError, check_choice
from dqmill.values.dates import (
    ISO_DATE,
    NO_DATE,
    ORDERS,
    YEARS,
    Readings,
    from_excel_serial,
    is_span,
    read_datetime,
)
from dqmill.values.evidence import Doubt, settle
from dqmill.values.months import LATEST_YEAR
from dqmill.values.words import word_list

_MEANINGS = {"DMY": "day first", "MDY": "month first"}
# The 1st to the 13th of a month hold one proof of their order, and eleven dates in doubt.
_DATES_A_PROOF_CARRIES = 11
# Most days of a month prove their order, so a proof as rare as this is likelier a typo.
_MOST_A_LONE_PROOF_SETTLES = 50
_FEW_TYPOS, _SHARE_OF_TYPOS = 2, 0.01
# How many more years the last number must name than the first, for the first to be the year.
_YEAR_FIRST_RATIO, _YEAR_FIRST_RATIO_WITH_HYPHENS = 3, 1
_NUMERIC_DATE = re.compile(r"(?<!\d)\d\d?([-/. _])\d\d?\1(?:\d{4}|\d\d)(?!\d)")
_FEWEST_OF_EACH_HALF = 3

_NEW_CENTURY = 2000
# Fixed, like LATEST_YEAR, so that no result depends on the day of the run.
_LAST_PAST_YEAR = 2026
# From here on, a two-digit year is as likely to be a birth in the century before.
_FIRST_DOUBTFUL_YEAR = 2030
# A column that starts this late is nearer to the 2030s than to the 1930s.
_RECENT_YEAR = 1985
# Past events keep their century unless the other brings them this much nearer to the rest.
_CLEARLY_NEARER = 1.5


class DateColumn(NamedTuple):
    """The likeliest reading of each value, as ISO text or None, and why it may be wrong."""

    dates: list[str | None]
    times: list[str | None]
    order: str
    order_doubt: Doubt | None
    century_doubt: Doubt | None


class _Weights(NamedTuple):
    counts: Sequence[int]
    spellings: Sequence[int] | None

    def rows(self, places: list[int]) -> int:
        return sum(self.counts[place] for place in places)

    def values(self, places: list[int]) -> int:
        return sum(self.spellings[place] for place in places) if self.spellings else len(places)


def read_dates(
    values: Sequence[str],
    counts: Sequence[int] | None = None,
    order: str | None = None,
    *,
    spellings: Sequence[int] | None = None,
    name: str | None = None,
    latest_year: int | None = None,
    excel_serials: bool = False,
    keep_times: bool = False,
) -> DateColumn:
    """A column's distinct `values`, which fill `counts` rows each, read in one way.

    The column's `name` shows whether it holds births. With `keep_times`, a value whose time
    cannot be read is no date. A value may stand for several `spellings` with its `date_evidence`.
    """
    check_choice("order", order, (None, *ORDERS))
    if latest_year is not None and latest_year not in YEARS:
        raise DqError(f"latest_year must be a year in full, such as 2025, not {latest_year!r}.")
    if counts is None:
        counts = [1] * len(values)
    weights = _Weights(counts, spellings)
    texts = [from_excel_serial(value) or value for value in values] if excel_serials else values
    results = [_read(text, int(latest_year or LATEST_YEAR), keep_times) for text in texts]
    readings = [each for each, _ in results]
    for place in _spans_of_years(texts, readings, order):
        readings[place] = NO_DATE
    if order:
        order_doubt = _other_order(weights, readings, order)
    else:
        order, order_doubt = _settle_order(texts, weights, readings)
    chosen = ORDERS.index(order)
    dates = [each[chosen] for each in readings]
    century_doubt = None if latest_year else _other_century(texts, dates, is_birth_column(name))
    for place in century_doubt.places if century_doubt else ():
        dates[place] = _read(texts[place], _NEW_CENTURY - 1, keep_times)[0][chosen]
    return DateColumn(dates, [time for _, time in results], order, order_doubt, century_doubt)


def date_evidence(value: str) -> str:
    """The same for values that tell `read_dates` the same, as the times of one day do."""
    text = from_excel_serial(value) or value
    readings, time = read_datetime(text)
    has_full_year = [day[:4] in text for day in readings if day]
    marks = text != value, not time and ":" in text, text[3:4].isalpha(), "-" in text
    return f"{tuple(readings)}{has_full_year}{marks}{is_span(text) and text}"


def swapped_dates(values: Sequence[str], dates: Sequence[str | None]) -> dict[int, str]:
    """By place, the ISO dates with day and month changed over, as far as that gives others."""
    return {
        place: f"{day[:4]}-{day[8:]}-{day[5:7]}"
        for place, (value, day) in enumerate(zip(values, dates, strict=True))
        if day and "01" <= day[8:] <= "12" and day[8:] != day[5:7] and ISO_DATE.fullmatch(value)
    }


def is_half_converted(values: Sequence[str], dates: Sequence[str | None]) -> bool:
    """Whether a spreadsheet that expects the other order seems to have opened these dates.

    It swaps day and month wherever that gives a date, and leaves the rest as text. So no ISO date
    is past the 12th, no text is before the 13th, and swapped back they share their months.
    """
    days = [(value, day) for value, day in zip(values, dates, strict=True) if day and day[8:]]
    if any((day[8:] <= "12") != bool(ISO_DATE.fullmatch(value)) for value, day in days):
        return False
    texts = {day for value, day in days if _NUMERIC_DATE.match(value)}
    restored = set(swapped_dates(values, dates).values())
    ours, theirs = ({day[:7] for day in some} for some in (restored, texts))
    are_enough = min(len(texts), len(restored)) >= _FEWEST_OF_EACH_HALF
    return are_enough and 2 * len(ours & theirs) >= len(ours | theirs)


def possible_orders(texts: Iterable[str]) -> list[str]:
    """The order that the dates within titles or file names settle, or else each that may hold."""
    written = [found[0] for text in texts for found in _NUMERIC_DATE.finditer(text)]
    column = read_dates(list(dict.fromkeys(written)))
    return list(dict.fromkeys([column.order, *_MEANINGS])) if column.order_doubt else [column.order]


def is_birth_column(name: str | None) -> bool:
    """Whether a header, such as `DateOfBirth` or `D.O.B.`, says that its dates are births."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name or "").lower().replace(".", "")
    return bool(re.search("|".join(word_list("births")), words.replace("_", " ")))


def _read(text: str, latest_year: int, keep_times: bool) -> tuple[Readings, str | None]:
    readings, time = read_datetime(text, latest_year)
    return (NO_DATE, None) if keep_times and not time and ":" in text else (readings, time)


def _spans_of_years(
    values: Sequence[str], readings: list[Readings], order: str | None
) -> list[int]:
    """Where `2011/12` or `20112012` is no date, since the column holds spans or nothing else."""
    spans = [place for place, value in enumerate(values) if is_span(value)]
    if not all(any(readings[place]) for place in spans):
        return spans
    if order or not spans or sum(map(any, readings)) > len(spans):
        return []
    is_lone_month = len(spans) == 1 and "-" in values[spans[0]]
    return [] if is_lone_month else spans


def _settle_order(
    values: Sequence[str], weights: _Weights, readings: list[Readings]
) -> tuple[str, Doubt | None]:
    if doubt := _year_first(values, readings):
        return "YMD", doubt
    proofs, in_doubt = _evidence(readings)
    order, doubt = settle(
        proofs,
        in_doubt,
        _MEANINGS,
        "order",
        rows_at=weights.rows,
        value_at=values.__getitem__,
    )
    if doubt or not in_doubt:
        return order, doubt
    proof = proofs[order]
    # One typo in a monthly series must not turn each of its years into twelve days of January.
    months = {getattr(readings[place], order)[5:7] for place in in_doubt}
    if len(months) == 1 and weights.values(in_doubt) > _DATES_A_PROOF_CARRIES * weights.values(
        proof
    ):
        problem = "which would put the other dates all in one month"
    elif _is_too_rare(proof, in_doubt, weights):
        problem = f"too few to settle the {weights.rows(in_doubt):,} that fit either order"
    else:
        return order, None
    advice = 'Correct any typo, or pass order="DMY" or order="MDY".'
    return order, Doubt(proof, f"had the {_MEANINGS[order]}, {problem}", advice)


def _is_too_rare(proof: list[int], in_doubt: list[int], weights: _Weights) -> bool:
    """Proofs that differ bear each other out, while a typo that was copied down is still one."""
    each_settles = _MOST_A_LONE_PROOF_SETTLES * weights.values(proof)
    by_values = weights.values(in_doubt) / weights.values(proof)
    by_rows = weights.rows(in_doubt) / max(1, weights.rows(proof))
    return max(by_values, by_rows) > each_settles


def _other_order(weights: _Weights, readings: list[Readings], order: str) -> Doubt | None:
    """To blank the dates that are in the other order would keep just those that are misread."""
    if order not in _MEANINGS:
        return None
    (other,) = _MEANINGS.keys() - {order}
    proofs, in_doubt = _evidence(readings)
    ours, theirs = (weights.rows(proofs[each]) for each in (order, other))
    if (
        not in_doubt
        or weights.values(proofs[other]) <= _FEW_TYPOS
        or theirs <= _SHARE_OF_TYPOS * ours
    ):
        return None
    problem = f"can only be read with the {_MEANINGS[other]}, so others would be misread"
    advice = f'Pass order="{other}". For a stack of files, pass per="source_file" and no order.'
    return Doubt(proofs[other], problem, advice)


def _evidence(readings: list[Readings]) -> tuple[dict[str, list[int]], list[int]]:
    """The places of the dates that fit only one order, and of those that each reads differently."""
    differing = [(place, both) for place, both in enumerate(readings) if both.DMY != both.MDY]
    proofs = {
        "DMY": [place for place, both in differing if not both.MDY],
        "MDY": [place for place, both in differing if not both.DMY],
    }
    return proofs, [place for place, both in differing if both.DMY and both.MDY]


def _year_first(values: Sequence[str], readings: list[Readings]) -> Doubt | None:
    """`21-03-08` to `21-03-30` are likelier days of one year than a day of many years."""
    short = {
        place: each
        for place, each in enumerate(readings)
        if each.DMY and each.DMY != each.YMD and not values[place][3:4].isalpha()
    }
    if not all(reading.YMD for reading in short.values()):
        return None
    years_last = {str(reading.DMY)[:4] for reading in short.values()}
    years_first = {str(reading.YMD)[:4] for reading in short.values()}
    like_iso = all("-" in values[place] for place in short)
    ratio = _YEAR_FIRST_RATIO_WITH_HYPHENS if like_iso else _YEAR_FIRST_RATIO
    if len(years_last) <= ratio * len(years_first):
        return None
    advice = 'Pass order="YMD", or else order="DMY" or order="MDY".'
    return Doubt(list(short), "may have the year first", advice)


def _other_century(values: Sequence[str], dates: list[str | None], births: bool) -> Doubt | None:
    """The two-digit years that were read as 20yy, and may as well be 19yy."""
    short = {
        place: int(day[:4])
        for place, (value, day) in enumerate(zip(values, dates, strict=True))
        if day and day[:4] not in value
    }
    if max(short.values(), default=0) < _NEW_CENTURY:
        return None
    years = {int(day[:4]) for day in dates if day}
    # Events may well be a lifetime apart, or stand beside a placeholder such as 1900-01-01.
    first = _past_widest_gap(sorted(years if births else set(short.values())), births)
    if births:
        first = min(first, _LAST_PAST_YEAR + 1)
    if not _RECENT_YEAR <= min(years) < _FIRST_DOUBTFUL_YEAR:
        first = min(first, _FIRST_DOUBTFUL_YEAR)
    places = [place for place, year in short.items() if year >= first]
    advice = "Pass latest_year=, the last year that the column can hold: for births, the file's."
    return Doubt(places, "may be in the 1900s or the 2000s", advice) if places else None


def _past_widest_gap(years: list[int], births: bool) -> int:
    """The year from which on the dates would lie nearer to the others a century earlier.

    1945, 1962 and 2028 have a gap of 66 years. With 1928, the widest is 17.
    """
    gap, first = max(
        ((year - before, year) for before, year in pairwise(years) if year >= _NEW_CENTURY),
        default=(0, YEARS.stop),
    )
    gap_if_earlier = years[0] - (years[-1] - 100)
    margin = 1 if births or years[-1] > _LAST_PAST_YEAR else _CLEARLY_NEARER
    return first if gap >= margin * gap_if_earlier else YEARS.stop
