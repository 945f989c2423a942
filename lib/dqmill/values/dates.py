"""The ways one date can be written. Nothing is ever filled in from today."""

import re
import warnings
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from dqmill.core import check_choice
from dqmill.values.months import LATEST_YEAR, MONTHS, WEEKDAYS, full_year
from dqmill.values.text import LONGEST_VALUE, fold
from dqmill.values.times import split_time

YEARS = range(1600, 2300)
# `1560-03-04` can be nothing else, while a bare 1560 may be any number.
ISO_YEARS = range(1000, YEARS.stop)
EXCEL_EPOCH = date(1899, 12, 30)
ISO_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ]\d\d:.*)?)?)?", re.ASCII)

_NAME = r"(?P<month>[a-zà-ÿ]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.?[º°])?"
_YEAR = r"['’]?(?P<year>\d{4}|\d\d)"
_GAP = r"(?: ?[-/.,] ?| )"
_WEEKDAY_FIRST = re.compile(r"(?P<weekday>[a-zà-ÿ]+(?:-feira)?)\.?,? (?P<date>.+)")
_WEEKDAY_LAST = re.compile(r"(?P<date>.+?),? \(?(?P<weekday>[a-z]+)\)?")
_PLAIN_GAPS = str.maketrans(dict.fromkeys("‐‑‒–—−_", "-") | {"\\": "/"})

_NEEDS_NO_TIDYING = re.compile(r"\d{1,4}[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d{1,4}", re.ASCII)
# Two digits together, in text that could not be a plain number, as `06.2017` could.
_COULD_BE_DATE = re.compile(r"(?!\s*[-+]?\d*[.,]?\d*\s*$)(?=.{6}).{0,40}?\d\d", re.ASCII)
_TWO_YEARS = re.compile(
    r"(?P<year>(?:19|20)\d\d)(?: ?[-/‐-—−] ?(?:19|20)?|19|20)(?P<next>\d\d)", re.ASCII
)
# A column of years or of compact dates turns to floats wherever it has a blank.
_AS_FLOAT = re.compile(r"(\d{4}|\d{8})[.,]00?", re.ASCII)
# Either number may be the day.
_IN_DOUBT = re.compile(
    r"(\d\d?)(?P<gap> ?[-/.] ?| )(\d\d?)(?P=gap)(\d{4}|\d\d)|(\d\d)(\d\d)((?:1[89]|20)\d\d)",
    re.ASCII,
)
_FIXED_FORMS = [
    re.compile(form, re.ASCII)
    for form in (
        r"(?P<year>\d{4})(?P<gap> ?[-/.] ?| )(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?:z|\+\d\d:\d\d)",
        rf"(?:the |le |den )?{_DAY}(?: day)?(?: of| de)?{_GAP}?{_NAME}(?: del?)?{_GAP}?{_YEAR}",
        rf"{_NAME}{_GAP}?{_DAY}{_GAP}{_YEAR}",
        rf"(?P<year>\d{{4}}){_GAP}?{_NAME}(?:{_GAP}?{_DAY})?",
        rf"{_NAME}(?: of| de)?{_GAP}?(?P<year>\d{{4}})",
        # `Jun-17` is how spreadsheets show a month; `June 17` may be a day that lacks its year.
        rf"{_NAME}(?:[-/]| ?['’])(?P<year>\d\d)",
        r"(?P<year>\d{4})(?:[-/m](?P<month>\d\d?))?",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
        r"(?P<month>0[1-9]|1[0-2])\.(?P<year>\d{4})",
        r"(?P<year>\d{4})(?P<month>0\d|1[0-2])(?P<day>\d\d)",
    )
]
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?[+-]\d\d:?\d\d)?")
# Such a time is passed over: CST or IST each name several offsets.
_NAMED_ZONE_TIME = re.compile(rf",? {_CLOCK.pattern} [a-z]{{1,3}}t$")


class Readings(NamedTuple):
    """What a text means under each order of day and month; None where it is no date."""

    DMY: str | None
    MDY: str | None
    YMD: str | None


NO_DATE = Readings(None, None, None)
ORDERS = Readings._fields


def read_datetime(text: str, latest_year: int = LATEST_YEAR) -> tuple[Readings, str | None]:
    """The date under each order, and the time of day where one follows a whole date."""
    if _NEEDS_NO_TIDYING.fullmatch(text):
        return _read_day(text.lower(), latest_year), None
    if len(text) > LONGEST_VALUE or (not text.isascii() and _is_dashed_span(text)):
        return NO_DATE, None
    # An apostrophe in front is how a spreadsheet keeps a date as text.
    day, time = split_time(fold(text).translate(_PLAIN_GAPS).removeprefix("'"))
    readings = _read_day(day, latest_year)
    return (NO_DATE, None) if time and len(readings.DMY or "") in (4, 7) else (readings, time)


def parse_date(
    text: str, order: str | None = None, *, latest_year: int = LATEST_YEAR
) -> str | None:
    """One value as ISO text. None if it is no date, or could be two and `order` is not given."""
    check_choice("order", order, (None, *ORDERS))
    if not isinstance(text, str):
        return None
    readings, _ = read_datetime(text, latest_year)
    if order:
        return readings[ORDERS.index(order)]
    if is_span(text) and "-" not in text:
        return None
    possible = {readings.DMY, readings.MDY} - {None}
    return possible.pop() if len(possible) == 1 else None


def is_date(text: str) -> bool:
    """Whether it is a day or a month in some order. A bare number, such as a year, is not.

    Quick for most text that is none, so it can be asked of any cell.
    """
    return bool(_COULD_BE_DATE.match(text)) and any(read_datetime(text)[0])


def is_span(text: str) -> bool:
    """Whether it may be a year and the next, as `2011/12`, `2011-2012` and `20112012` are."""
    found = _TWO_YEARS.fullmatch(text)
    return bool(found and int(found["next"]) == (int(found["year"]) + 1) % 100)


def date_key(iso: str) -> str:
    """Eight digits on which dates compare and sort, with zeros where one stops short."""
    return iso[:10].replace("-", "").ljust(8, "0")


def first_day(iso: str) -> date:
    """The day itself, or the first of a month or a year."""
    return date.fromisoformat(f"{iso}-01-01"[:10])


def from_excel_serial(text: str) -> str | None:
    """Five digits only, which is 1927 to 2173: four would be a year."""
    if not re.fullmatch(r"[1-9]\d{4}(?:\.\d+)?", text, re.ASCII):
        return None
    moment = datetime.combine(EXCEL_EPOCH, datetime.min.time())
    moment += timedelta(seconds=round(float(text) * 86400))
    return moment.isoformat().removesuffix("T00:00:00")


def _is_dashed_span(text: str) -> bool:
    """A long dash marks a range, so a year and the next around one are never a month."""
    return ("–" in text or "—" in text) and is_span(fold(text))


@lru_cache(maxsize=2**15)
def _read_day(text: str, latest_year: int) -> Readings:
    """A weekday beside a date must be that date's, and so can show the order."""
    if text[:1].isdigit() and text[-1].isdigit():
        whole = _AS_FLOAT.fullmatch(text)
        return _read_date(whole[1] if whole else text, latest_year)
    text = _NAMED_ZONE_TIME.sub("", text).removesuffix(".")
    found = _WEEKDAY_FIRST.fullmatch(text) or _WEEKDAY_LAST.fullmatch(text)
    if not found or found["weekday"] not in WEEKDAYS:
        return _read_date(text, latest_year)
    days = _read_date(found["date"], latest_year)
    if not any(day and len(day) == 10 for day in days):
        return _read_date(text, latest_year)  # `mar` is Tuesday, and March.
    weekdays = WEEKDAYS[found["weekday"]]
    return Readings(
        *(day if day and date.fromisoformat(day).isoweekday() in weekdays else None for day in days)
    )


def _read_date(text: str, latest_year: int) -> Readings:
    if found := _IN_DOUBT.fullmatch(text):
        first, second, last = filter(None, found.group(1, 3, 4, 5, 6, 7))
        year = full_year(last, latest_year)
        year_first = len(first) == len(last) == 2
        return Readings(
            _iso(year, second, first),
            _iso(year, first, second),
            _iso(full_year(first, latest_year), second, last) if year_first else None,
        )
    if (found := ISO_DATE.fullmatch(text)) and found[3]:
        iso = _iso(int(found[1]), found[2], found[3], ISO_YEARS)
        return Readings(iso, iso, iso)
    for form in _FIXED_FORMS:
        if found := form.fullmatch(text):
            digits, month, day = found["year"], found["month"], found.groupdict().get("day")
            iso = _iso(full_year(digits, latest_year), month, day)
            if len(digits) == 2 and day and len(day) == 2 and text.startswith(f"{day}-"):
                return Readings(iso, iso, _iso(full_year(day, latest_year), month, digits))
            return Readings(iso, iso, iso)
    iso = _read_freely(text)
    return Readings(iso, iso, iso)


def _iso(year: int, month: str | None, day: str | None, years: range = YEARS) -> str | None:
    if year not in years:
        return None
    try:
        whole = date(year, MONTHS.get(month or "") or int(month or 1), int(day or 1)).isoformat()
    except ValueError:
        return None
    return whole[: 10 if day else 7 if month else 4]


def _read_freely(text: str) -> str | None:
    """dateutil's reading, trusted only for one month name, one full year and one other number."""
    calendar_part = _CLOCK.sub(" ", text)
    numbers = sorted(re.findall("[0-9]+", calendar_part), key=len)
    months = [MONTHS[word] for word in re.findall("[a-z]+", calendar_part) if word in MONTHS]
    if len(months) != 1 or len(numbers) != 2 or len(numbers[0]) > 2 or len(numbers[1]) != 4:
        return None
    from dateutil import parser

    try:
        with warnings.catch_warnings(action="ignore"):
            # It knows zone names only in capitals.
            parsed = parser.parse(text.upper(), default=datetime(1, 1, 1), ignoretz=True)
    except (ValueError, OverflowError):
        return None
    written = _iso(int(numbers[1]), str(months[0]), numbers[0])
    return written if written == parsed.date().isoformat() else None
