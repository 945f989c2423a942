"""Finding the days, months, quarters and years that a title or a file name mentions."""

import re
from dataclasses import dataclass

from dqmill.values.months import ENGLISH_MONTH, MONTHS, full_year
from dqmill.values.period_text import YEAR

_NTH = r"(?:st|nd|rd|th)?"
_GAP = r"[ ,./-]{0,3}"
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_MENTION = re.compile(
    rf"""(?<!\d)(?:
      (?P<iso>{YEAR})(?P<g1>[-/. ]?)(?P<iso_month>0[1-9]|1[0-2])(?P=g1)(?P<iso_day>[0-3]\d)
    | (?P<first>\d\d?)(?P<g2>[-/.])(?P<second>\d\d?)(?P=g2)(?P<last>{YEAR}|\d\d)
    | (?P<first2>[0-3]\d)\ ?(?P<second2>[0-3]\d)\ ?(?P<last2>{YEAR})
    | (?P<pair>{YEAR})(?P<joint>\ ?(?:[-/]|to)\ ?|[ .]?)(?P<pair_end>{YEAR}|\d\d)
      (?!{_NTH}{_GAP}(?:{ENGLISH_MONTH}){_GAP}{YEAR})
    | (?<![a-z][ -])(?P<month_first>0?[1-9]|1[0-2])[-/.](?P<month_year>{YEAR})(?![-/]\d)
    | (?P<month_first2>0[1-9]|1[0-2])[-/. ]?(?P<month_year2>{YEAR})(?![-/]\d)
    | (?P<year>{YEAR})
    )(?!\d)
    | (?:(?<!\d)(?:(?P<from_day>[0-3]?\d){_NTH}\ ?(?:-|to)\ ?)?
        (?P<day>[0-3]?\d){_NTH}(?:\ of|\.(?=\ ))?[ ./-]?|(?<![a-z]))
      (?P<month>{ENGLISH_MONTH})(?![a-z])
      (?:\.?\ (?P<late_day>[0-3]?\d){_NTH}(?:\ ?-\ ?(?P<to_day>[0-3]?\d){_NTH})?(?=,?\ {YEAR}))?
      (?:{_GAP}'?
        (?P<own_year>{YEAR}(?![-/](?:{YEAR}|\d\d)(?![\d-]|\ [a-z]{{3}}))|\d\d?)(?!\d))?
    | (?<![a-z])(?:q|qtr|quarter)[ .-]?(?P<quarter>[1-4])(?:(?!\d)|(?={YEAR}))
      (?:[ '-]{{1,2}}(?P<short>\d\d)(?:[-/ ](?P<short_end>\d\d))?(?!\d))?
    | (?<!\w)(?P<nth_quarter>[1-4]{_NTH}|{"|".join(_ORDINALS)})[ -](?:quarter|qtr)(?![ .-]?[1-4]\b)
    | (?<![a-z])fy\ ?(?P<fiscal>\d\d)[-/ ](?P<fiscal_end>\d\d)(?!\d)
    """,
    re.VERBOSE | re.ASCII,
)
_SAYS_FISCAL = re.compile(r"(?<![a-z])(?:fy|financial|fiscal|annual|year)(?![a-z])")


@dataclass
class Mention:
    """`last_year` is set for a pair of years, and `fiscal` where it is written as one year."""

    start: int
    end: int
    year: int | None = None
    month: int | None = None
    day: int | None = None
    last_day: int | None = None
    quarter: int | None = None
    last_year: int | None = None
    fiscal: bool = False
    # A number after a month's name, as in `May 19`, which may yet turn out to be a day.
    year_digits: int | None = None


def find_mentions(text: str, order: str) -> list[Mention]:
    matches = list(_MENTION.finditer(text))
    # `2011-12` is a December, unless something else already says which part of a year is meant.
    pairs_are_years = bool(_SAYS_FISCAL.search(text)) or any(
        found["month"] or found["quarter"] or found["nth_quarter"] for found in matches
    )
    return [_read(found, order, pairs_are_years) for found in matches]


def _read(found: re.Match[str], order: str, pairs_are_years: bool) -> Mention:
    part = {name.rstrip("2"): text for name, text in found.groupdict().items() if text}
    number = {name: int(text) for name, text in part.items() if text.isdigit()}
    mention = Mention(*found.span())
    if "iso" in part:
        mention.year, mention.month, mention.day = (
            number[n] for n in ("iso", "iso_month", "iso_day")
        )
    elif "first" in part:
        _read_numeric_date(mention, part["first"], part["second"], part["last"], order)
    elif "pair" in part:
        _read_pair(
            mention, number["pair"], part["pair_end"], part.get("joint", ""), pairs_are_years
        )
    elif "month" in part:
        mention.month = MONTHS[part["month"]]
        mention.day = number.get("from_day") or number.get("day") or number.get("late_day")
        mention.last_day = number.get("day") if "from_day" in part else number.get("to_day")
        _read_own_year(mention, part.get("own_year", ""))
    elif "nth_quarter" in part:
        mention.quarter = _ORDINALS.get(part["nth_quarter"]) or int(part["nth_quarter"][0])
    elif "quarter" in part or "fiscal" in part:
        mention.quarter = number.get("quarter")
        if digits := part.get("short") or part.get("fiscal"):
            mention.year = full_year(digits)
            end = number.get("short_end", number.get("fiscal_end"))
            mention.fiscal = end == (mention.year + 1) % 100
    else:
        mention.year = number.get("month_year") or number["year"]
        mention.month = number.get("month_first")
    return mention


def _read_numeric_date(mention: Mention, first: str, second: str, last: str, order: str) -> None:
    if order == "YMD" and len(last) == 2:
        first, last = last, first
    day, month = int(first), int(second)
    if month > 12 or (order == "MDY" and day <= 12):
        day, month = month, day
    mention.year, mention.month, mention.day = full_year(last), month, day


def _read_pair(mention: Mention, year: int, end: str, joint: str, pairs_are_years: bool) -> None:
    mention.year = year
    if len(end) == 4:
        mention.last_year = max(year, int(end))
        mention.fiscal = int(end) == year + 1 and (pairs_are_years or joint == "/")
    elif int(end) == (year + 1) % 100 and (pairs_are_years or "/" in joint or int(end) > 12):
        mention.fiscal = True
    elif 1 <= int(end) <= 12:
        mention.month = None if pairs_are_years and joint == " " else int(end)
    elif "-" in joint and int(end) > year % 100:
        mention.last_year = year - year % 100 + int(end)


def _read_own_year(mention: Mention, digits: str) -> None:
    if len(digits) == 1 or (digits in ("30", "31") and not mention.day):
        mention.day = mention.day or int(digits)
    elif digits:
        mention.year = full_year(digits)
        mention.year_digits = int(digits) if len(digits) == 2 and not mention.day else None
