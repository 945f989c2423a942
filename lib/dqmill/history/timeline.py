"""A history of periods, told apart by a column of dates."""

import re
from bisect import bisect_left, bisect_right
from datetime import datetime, timedelta
from functools import cached_property, partial
from statistics import median

from dqmill.core import DqError
from dqmill.history.bands import MIN_IN_SEASON
from dqmill.history.comparison import NOT_CAST
from dqmill.history.measuring import Measurer
from dqmill.history.options import Options
from dqmill.history.periods import DEFAULT_WINDOW, LATEST, Calendar, Window, now, span_of
from dqmill.history.points import MIN_PERIODS, Comparison, Point, shown
from dqmill.history.queries import at_any_time, grouped, period_of, within
from dqmill.history.segments import Grouping, measure_segments
from dqmill.notes import counted
from dqmill.rules import Expr, Result, Status, as_moment, sql

# Of a usual period's rows. So many without a date could change its verdict.
_SHARE_THAT_MATTERS = 0.25
_FIXED_HOLIDAYS = {(12, 25), (1, 1)}
_WEEKS_AROUND, _QUIET_SHARE = (-3, -2, -1, 1, 2, 3), 0.75
_AS_QUIET = 1.3


class Timeline:
    def __init__(self, measurer: Measurer, options: Options) -> None:
        self._measurer, self._options = measurer, options
        self._column, self._calendar = str(measurer.date_column), Calendar(options.period)
        start, end = self._moment("start", 0), self._moment("end", 1)
        if start and end and start > end:
            raise DqError("The history starts after its end.")
        length = options.window or DEFAULT_WINDOW[options.period]
        self._window = Window(self._calendar, start, end, length, options.days_back)
        self._judged = [] if options.on == LATEST else self._asked_for()
        self._points, self._undated = self._measure()
        self._periods = sorted(self._points)
        # More of a month that is named may be over tomorrow.
        self.dated = options.dated or (bool(self._judged) and self._reaches_today())
        if not self._judged:
            # A mistyped year in one row must not become the latest period.
            begun = self._periods[: bisect_right(self._periods, now())]
            self.dated |= not begun or len(begun) < len(self._periods)
            self._judged = begun[-1:] or [self._calendar.floor(now())]

    def groupings(self) -> list[Grouping]:
        """Measured only now, as `latest` is not known before the first scan."""
        first, last = self._judged[0], self._judged[-1]
        low = min(first, self._window.around(first)[0])
        high = max(last, self._window.around(last)[1])
        points = {period: point for period, point in self._points.items() if low <= period <= high}
        return measure_segments(self._measurer, points, self._period, self._compared(), as_moment)

    def comparisons(self) -> list[Comparison]:
        return [self._comparison(period) for period in self._judged]

    def undated(self, source: str) -> list[Result]:
        """Rows that belong to no period, and so to no metric."""
        if not (lost := self._undated):
            return []
        unread = lost.uncast.get(self._column)
        example = f", such as {shown(unread.example)}" if unread else ""
        # The newest rows could be among the blank ones, which would leave `latest` a period behind.
        doubtful = lost.rows if self._options.on == LATEST else unread.cells if unread else 0
        dated = sum(point.rows for point in self._points.values())
        status: Status = "error"
        if dated:
            matters = doubtful >= max(MIN_PERIODS, _SHARE_THAT_MATTERS * dated / len(self._points))
            status = "fail" if matters else "warn"
        advice = "Correct these dates: no metric counts their rows."
        if unread and re.fullmatch(r"\d{4}(-\d\d)?", unread.example):
            advice += " Months and years need --period month or year."
        return [
            Result(
                *(source, NOT_CAST, self._column, status),
                checked=lost.rows + dated,
                expected=f"{self._column} must hold a date, such as 2019-06-30",
                advice=advice,
                failed=lost.rows,
                found=f"{counted(lost.rows, 'row')} with no date that can be read{example}",
            )
        ]

    def _moment(self, option: str, end: int) -> datetime | None:
        """The first (0) or the last (1) moment of the time that an option names."""
        given = getattr(self._options, option)
        return None if given is None else span_of(given, option, self._options.date_order)[end]

    def _reaches_today(self) -> bool:
        return (self._moment("on", 1) or now()) >= self._calendar.floor(now())

    def _asked_for(self) -> list[datetime]:
        calendar = self._calendar
        last_over = calendar.shift(calendar.floor(now()), -1)
        first = calendar.floor(self._moment("on", 0) or last_over)
        # Of a year that is judged by the month, the months to come have not failed.
        rest = min(self._moment("on", 1) or first, last_over)
        last = calendar.floor(self._moment("through", 1) or max(first, rest))
        if last < first:
            raise DqError('"through" is before "on".')
        return calendar.between(first, last)

    @property
    def _period(self) -> Expr:
        return period_of(self._measurer.columns, self._column, self._calendar.unit)

    def _compared(self) -> Expr:
        """The rows of the periods that are judged, and of their history."""
        first, last = self._judged[0], self._judged[-1]
        spans = [(first, last), (self._window.around(first)[0], self._window.around(last)[1])]
        spans = [(low, self._calendar.shift(high, 1)) for low, high in spans]
        return within(self._measurer.columns, self._column, *spans)

    def _measure(self) -> tuple[dict[datetime, Point], Point | None]:
        measurer, calendar = self._measurer, self._calendar
        where = self._compared() if self._judged else at_any_time(measurer.columns, self._column)
        points = measurer.measure(self._period, where)
        undated = points.pop(None, None)
        dated = {moment: point for key, point in points.items() if (moment := as_moment(key))}
        for moment, point in dated.items():
            point.label, point.season = calendar.label(moment), calendar.season(moment)
        return dated, undated

    def _comparison(self, current: datetime) -> Comparison:
        calendar, periods = self._calendar, self._periods
        first, last = self._window.around(current)
        chosen = periods[bisect_left(periods, first) : bisect_right(periods, last)]
        chosen = [period for period in chosen if period != current]
        season = calendar.season(current)
        point = self._points.get(current) or Point(calendar.label(current), season=season)
        case = Comparison(point, [self._points[p] for p in chosen], bisect_left(chosen, current))
        case.needed = 1 if self._window.days_back else MIN_PERIODS
        if calendar.unit == "day":
            case.is_holiday = partial(self._is_holiday, current)
        if self._options.on is None:
            case.hint = "For a table that no longer grows, use --on with a date, or --on latest."
        if season and chosen:
            weeks = (chosen[-1] - chosen[0]).days // 7
            like = sum(other.season == season for other in case.baseline)
            case.rests = weeks >= MIN_IN_SEASON and like <= weeks // 4
        return case

    def _is_holiday(self, day: datetime, share: float) -> bool:
        """Whether its date, or its weekday in that week of the year, was as quiet a year before."""
        if (day.month, day.day) in _FIXED_HOLIDAYS:
            return True
        quiet = min(_QUIET_SHARE, share * _AS_QUIET)
        dates = [day - timedelta(days) for days in (365, 366)]
        same_date = [date for date in dates if date.day == day.day]
        for then in [*same_date, day - timedelta(weeks=52), day - timedelta(weeks=53)]:
            around = (
                self._rows_a_year_before.get(then + timedelta(weeks=n), 0) for n in _WEEKS_AROUND
            )
            if 0 < self._rows_a_year_before.get(then, 0) < quiet * median(around):
                return True
        return False

    @cached_property
    def _rows_a_year_before(self) -> dict[datetime | None, int]:
        table, reach = self._measurer.table, max(_WEEKS_AROUND) + 1
        first = self._judged[0] - timedelta(weeks=53 + reach)
        where = table.within(self._column, first, self._judged[-1] - timedelta(weeks=52 - reach))
        counts = table.run(grouped(self._period, [sql("COUNT(*)")], where, table))
        return {as_moment(day): rows for day, rows in counts}
