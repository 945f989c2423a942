"""Hours, days, weeks, months and years, and which of them a check compares."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from dqmill.core import DqError
from dqmill.rules import as_moment

# Eight of each weekday, and about as many of the longer periods as stay comparable.
DEFAULT_WINDOW = {"hour": 8 * 7 * 24, "day": 8 * 7, "week": 26, "month": 24, "year": 10}
LATEST = "latest"
MAX_JUDGED = 10_000
_DAYS_AGO = {"today": 0, "yesterday": 1}
_LABELS = {"hour": 16, "day": 10, "week": 10, "month": 7, "year": 4}

When = str | int | date | None


@dataclass(frozen=True)
class Calendar:
    """Periods of one length, each known by its first moment. Weeks start on Monday."""

    unit: str

    def floor(self, moment: datetime) -> datetime:
        day = datetime(moment.year, moment.month, moment.day)
        return {
            "hour": day.replace(hour=moment.hour),
            "day": day,
            "week": day - timedelta(day.weekday()),
            "month": day.replace(day=1),
            "year": day.replace(month=1, day=1),
        }[self.unit]

    def shift(self, period: datetime, count: int) -> datetime:
        try:
            if self.unit in ("month", "year"):
                months = period.month - 1 + count * (12 if self.unit == "year" else 1)
                return period.replace(year=period.year + months // 12, month=months % 12 + 1)
            return period + timedelta(**{f"{self.unit}s": count})
        except (OverflowError, ValueError):
            raise DqError("The history would reach beyond the years 1 to 9999.") from None

    def between(self, first: datetime, last: datetime) -> list[datetime]:
        periods = [first]
        while periods[-1] < last:
            periods.append(self.shift(periods[-1], 1))
            if len(periods) > MAX_JUDGED:
                raise DqError(f"One run judges at most {MAX_JUDGED:,} periods.")
        return periods

    def label(self, period: datetime) -> str:
        return period.isoformat(" ")[: _LABELS[self.unit]]

    def season(self, period: datetime) -> tuple[int, ...]:
        """What alike periods share, the most telling part first."""
        weekday = period.weekday()
        return {"hour": (period.hour, weekday), "day": (weekday,)}.get(self.unit, ())


@dataclass(frozen=True)
class Window:
    """The periods that one period is compared with."""

    calendar: Calendar
    start: datetime | None
    end: datetime | None
    length: int
    days_back: int | None

    def around(self, current: datetime) -> tuple[datetime, datetime]:
        """The first and the last. A period counts whole if the window touches it."""
        floor, shift = self.calendar.floor, self.calendar.shift
        if self.days_back:
            back = floor(Calendar("day").shift(current, -abs(self.days_back)))
            return back, back
        last = floor(self.end) if self.end else shift(current, -1)
        return floor(self.start) if self.start else shift(last, 1 - self.length), last


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def is_relative(given: When) -> bool:
    return isinstance(given, str) and given in _DAYS_AGO


def span_of(given: When, option: str, order: str | None = None) -> tuple[datetime, datetime]:
    """The first and the last moment of a year, a month, a day or a time."""
    if is_relative(given):
        given = now().date() - timedelta(_DAYS_AGO[str(given)])
    text = str(given).strip()
    if not as_moment(text):
        from dqmill.values import parse_date

        # A time of day would be dropped.
        text = (":" not in text and parse_date(text, order)) or ""
    unit = {4: "year", 7: "month", 10: "day"}.get(len(text))
    if not (first := as_moment(f"{text}-01-01"[:10] if unit else text)):
        advice = "Write it like 2019, 2019-06, 2019-06-30 or 2019-06-30T14:00, or as today."
        raise DqError(f'{option} is "{given!s:.80}", which is no sure date.', advice=advice)
    return first, (Calendar(unit).shift(first, 1) - timedelta.resolution if unit else first)
