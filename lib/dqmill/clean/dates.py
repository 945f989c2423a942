"""Columns of dates. The order of day and month is settled once for the column."""

import re
from typing import Literal

import pandas as pd
from dqmill.clean.date_forms import NO_DATE, Readings, from_excel_serial, read_datetime
from dqmill.clean.distinct import Distinct
from dqmill.clean.evidence import settle
from dqmill.clean.months import LATEST_YEAR
from dqmill.clean.periods import APRIL, find_period
from dqmill.clean.refusal import (
    OnError,
    check_choice,
    missing_places,
    parse_each,
    quoted,
    refuse,
    refuse_unparsed,
)

Order = Literal["DMY", "MDY", "YMD"]
ORDER_NAMES = {"DMY": "day/month/year", "MDY": "month/day/year", "YMD": "year/month/day"}
# From here on, a two-digit year is as likely to be a birth in the century before.
FIRST_DOUBTFUL_YEAR = "2030"


def parse_dates(
    series: pd.Series,
    order: Order | None = None,
    *,
    latest_year: int = LATEST_YEAR,
    excel_serials: bool = False,
    errors: OnError = "raise",
) -> pd.Series:
    """ISO text at the precision given: `2017`, `2017-06` or `2017-06-30`, without any time.

    A two-digit year falls in the hundred years that end with `latest_year`.
    """
    distinct = Distinct(series)
    dates, _ = _parse(distinct, order, latest_year, excel_serials, errors)
    return distinct.spread(dates)


def parse_datetimes(
    series: pd.Series,
    order: Order | None = None,
    *,
    latest_year: int = LATEST_YEAR,
    excel_serials: bool = False,
    errors: OnError = "raise",
) -> pd.Series:
    """As `parse_dates`, keeping the time and its offset where given: `2017-06-30T14:05`."""
    distinct = Distinct(series)
    dates, times = _parse(distinct, order, latest_year, excel_serials, errors, keep_times=True)
    pairs = zip(dates, times, strict=True)
    return distinct.spread([f"{day}T{time}" if day and time else day for day, time in pairs])


def parse_periods(
    series: pd.Series,
    order: Order | None = None,
    *,
    fiscal_start: int = APRIL,
    errors: OnError = "raise",
) -> pd.DataFrame:
    """The period that each text names, as the ISO dates `period_start` and `period_end`."""
    check_choice("order", order, (None, *ORDER_NAMES))
    check_choice("fiscal_start", fiscal_start, range(1, 13))
    distinct = Distinct(series)
    found = {
        each: [find_period(value, each, fiscal_start=fiscal_start) for value in distinct.values]
        for each in ([order] if order else ["DMY", "MDY"])
    }
    periods = found[order or "DMY"]
    if not order:
        differing = [n for n, period in enumerate(periods) if period != found["MDY"][n]]
        advice = 'Pass order="DMY" or order="MDY".'
        refuse(distinct, differing, "can be read with the day first or the month first", advice)
    refuse_unparsed(distinct, missing_places(periods), "a period", errors)
    days = [period and [day.isoformat() for day in period] for period in periods]
    return distinct.spread_parts(["period_start", "period_end"], days)


def split_dates(series: pd.Series) -> pd.DataFrame:
    """ISO dates as the columns `year`, `month` and `day`, blank where a date stops short."""
    distinct = Distinct(series)
    found = [re.fullmatch(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:T.*)?)?)?", v) for v in distinct.values]
    refuse(distinct, missing_places(found), "held no ISO date", "Run parse_dates on it first.")
    parts = [[part and str(int(part)) for part in match.groups()] for match in found if match]
    return distinct.spread_parts(["year", "month", "day"], parts)


def _parse(
    distinct: Distinct,
    order: str | None,
    latest_year: int,
    excel_serials: bool,
    errors: OnError,
    keep_times: bool = False,
) -> tuple[list[str | None], list[str | None]]:
    check_choice("order", order, (None, *ORDER_NAMES))

    def read(value: str) -> tuple[Readings, str | None]:
        text = (excel_serials and from_excel_serial(value)) or value
        readings, time = read_datetime(text, latest_year)
        partial = time and len(readings.DMY or "") in (4, 7)
        time_unread = keep_times and not time and ":" in text
        return (NO_DATE, None) if partial or time_unread else (readings, time)

    results = [result or (NO_DATE, None) for result in parse_each(distinct, read)]
    order = order or _settle_order(distinct, [readings for readings, _ in results])
    chosen = Readings._fields.index(order)
    dates = [readings[chosen] for readings, _ in results]

    def hint(value: str) -> str | None:
        if from_excel_serial(value):
            return "pass excel_serials=True if this is a spreadsheet's day number"
        return f"not {ORDER_NAMES[order]}" if any(read(value)[0][:2]) else None

    refuse_unparsed(distinct, missing_places(dates), "a date", errors, hint)
    if latest_year == LATEST_YEAR:
        _note_century(distinct, dates)
    return dates, [time for _, time in results]


def _settle_order(distinct: Distinct, readings: list[Readings]) -> str:
    _refuse_year_first(distinct, readings)
    differing = [(place, both) for place, both in enumerate(readings) if both.DMY != both.MDY]
    return settle(
        distinct,
        proofs={
            "DMY": [place for place, both in differing if not both.MDY],
            "MDY": [place for place, both in differing if not both.DMY],
        },
        in_doubt=[place for place, both in differing if both.DMY and both.MDY],
        meanings={"DMY": "day first", "MDY": "month first"},
        argument="order",
    )


def _refuse_year_first(distinct: Distinct, readings: list[Readings]) -> None:
    """`21-03-08` to `21-03-30` are likelier days of one year than a day of many years."""
    short = {place: r for place, r in enumerate(readings) if r.DMY and r.DMY != r.YMD}
    if not all(reading.YMD for reading in short.values()):
        return
    years_last = {str(reading.DMY)[:4] for reading in short.values()}
    years_first = {str(reading.YMD)[:4] for reading in short.values()}
    if len(years_last) > 3 * len(years_first):
        advice = 'Pass order="YMD", or else order="DMY" or order="MDY".'
        refuse(distinct, list(short), "may have the year first", advice)


def _note_century(distinct: Distinct, dates: list[str | None]) -> None:
    for value, day in zip(distinct.values, dates, strict=True):
        if day and day >= FIRST_DOUBTFUL_YEAR and day[:4] not in value and not value.isdigit():
            distinct.say(
                f"{quoted(value)} was read as {day}: two-digit years run from "
                f"{LATEST_YEAR - 99} to {LATEST_YEAR}. Pass latest_year= to move that."
            )
            return
