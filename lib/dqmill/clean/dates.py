"""Columns of dates, times and periods. Where a column leaves a doubt, it is refused."""

import re
from typing import Literal

import pandas as pd
from dqmill.clean.batchwise import also_in_batches, by_kind
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import OnError, missing_places, parse_each, refuse, refuse_unparsed
from dqmill.values import (
    APRIL,
    ISO_DATE,
    ISO_YEARS,
    YEARS,
    date_evidence,
    from_excel_serial,
    is_date,
    is_half_converted,
    is_half_named_year,
    is_span,
    parse_date,
    parse_time,
    period_evidence,
    read_dates,
    read_periods,
    swapped_dates,
)

Order = Literal["DMY", "MDY", "YMD"]
ORDER_NAMES = {"DMY": "day/month/year", "MDY": "month/day/year", "YMD": "year/month/day"}
_DATES = by_kind(lambda values: list(map(date_evidence, values.to_pylist())))
_PERIODS = by_kind(lambda values: list(map(period_evidence, values.to_pylist())))


@also_in_batches(_DATES)
def parse_dates(
    series: pd.Series,
    order: Order | None = None,
    *,
    latest_year: int | None = None,
    excel_serials: bool = False,
    swapped: bool | None = None,
    errors: OnError = "raise",
) -> pd.Series:
    """ISO text at the precision given: `2017`, `2017-06` or `2017-06-30`, without any time.

    A two-digit year falls in the hundred years that end with `latest_year`. Without it they end
    with 2039, and a column whose name or other years speak against that is refused. `swapped` says
    whether a spreadsheet has changed over the day and month of the ISO dates.
    """
    distinct = Distinct.of(series)
    dates, _ = _parse(distinct, order, latest_year, excel_serials, swapped, errors)
    return distinct.spread(dates)


@also_in_batches(_DATES)
def parse_datetimes(
    series: pd.Series,
    order: Order | None = None,
    *,
    latest_year: int | None = None,
    excel_serials: bool = False,
    swapped: bool | None = None,
    errors: OnError = "raise",
) -> pd.Series:
    """As `parse_dates`, keeping the time and its offset where given: `2017-06-30T14:05`."""
    distinct = Distinct.of(series)
    dates, times = _parse(
        distinct, order, latest_year, excel_serials, swapped, errors, keep_times=True
    )
    pairs = zip(dates, times, strict=True)
    return distinct.spread([f"{day}T{time}" if day and time else day for day, time in pairs])


@also_in_batches()
def parse_times(series: pd.Series, *, errors: OnError = "raise") -> pd.Series:
    """`2:05 pm`, `1405` and `14.05` give `14:05`. Seconds and an offset stay where given."""
    distinct = Distinct.of(series)
    times = parse_each(distinct, parse_time)
    refuse_unparsed(distinct, missing_places(times), "a time of day", errors)
    return distinct.spread(times)


@also_in_batches(_PERIODS)
def parse_periods(
    series: pd.Series,
    order: Order | None = None,
    *,
    fiscal_start: int = APRIL,
    errors: OnError = "raise",
) -> pd.DataFrame:
    """The period that each text names, as the ISO dates `period_start` and `period_end`."""
    distinct = Distinct.of(series)
    periods, doubt = read_periods(distinct.values, order, fiscal_start=fiscal_start)
    refuse(distinct, *doubt)

    def hint(value: str) -> str | None:
        return "give both its years, as in FY2018/19" if is_half_named_year(value) else None

    refuse_unparsed(distinct, missing_places(periods), "a period", errors, hint)
    days = [period and [day.isoformat() for day in period] for period in periods]
    return distinct.spread_parts(["period_start", "period_end"], days)


@also_in_batches()
def split_dates(series: pd.Series) -> pd.DataFrame:
    """ISO dates as the columns `year`, `month` and `day`, blank where a date stops short."""
    distinct = Distinct.of(series)
    found = [
        ISO_DATE.fullmatch(value) if parse_date(value[:10]) else None for value in distinct.values
    ]
    refuse(distinct, missing_places(found), "held no ISO date", "Run parse_dates on it first.")
    parts = [match and [part and str(int(part)) for part in match.groups()] for match in found]
    return distinct.spread_parts(["year", "month", "day"], parts)


def _parse(
    distinct: Distinct,
    order: str | None,
    latest_year: int | None,
    excel_serials: bool,
    swapped: bool | None,
    errors: OnError,
    keep_times: bool = False,
) -> tuple[list[str | None], list[str | None]]:
    column = read_dates(
        distinct.values,
        distinct.counts.tolist(),
        order,
        spellings=None if distinct.spellings is None else distinct.spellings.tolist(),
        name=distinct.column,
        latest_year=latest_year,
        excel_serials=excel_serials,
        keep_times=keep_times,
    )

    def hint(value: str) -> str | None:
        if from_excel_serial(value):
            return "pass excel_serials=True if this is a spreadsheet's day number"
        if is_span(value):
            return "for a span of years use parse_periods; for a date, pass order="
        years = re.findall(r"(?<![\d.:+])\d{4}(?!\d)", value)
        if years and not any(int(year) in YEARS for year in years):
            return f"years run from {YEARS[0]} to {YEARS[-1]}, or as YYYY-MM-DD from {ISO_YEARS[0]}"
        in_other_order = is_date(value) and not parse_date(value, column.order)
        return f"not {ORDER_NAMES[column.order]}" if in_other_order else None

    if column.order_doubt:
        refuse(distinct, *column.order_doubt)
    refuse_unparsed(distinct, missing_places(column.dates), "a date", errors, hint)
    if column.century_doubt:
        refuse(distinct, *column.century_doubt)
    return _unswapped(distinct, column.dates, swapped), column.times


def _unswapped(
    distinct: Distinct, dates: list[str | None], swapped: bool | None
) -> list[str | None]:
    if swapped:
        restored = swapped_dates(distinct.values, dates)
        return [restored.get(place, day) for place, day in enumerate(dates)]
    if swapped is None and is_half_converted(distinct.values, dates):
        problem = "may have had day and month swapped by a spreadsheet, which left the rest as text"
        advice = "Pass swapped=True to swap them back, or swapped=False if they are right."
        refuse(distinct, list(swapped_dates(distinct.values, dates)), problem, advice)
    return dates
