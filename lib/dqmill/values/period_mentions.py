"""Finding the days, months, quarters and years that a title or a file name mentions."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from dqmill.values.months import ENGLISH_MONTH, IN_ENGLISH, MONTHS, full_year

LONGEST_TEXT = 2000
YEAR = r"(?:19[5-9]|20[0-9])\d"

_DASH = "[-‐-―−]"
# Also as it looks when UTF-8 was taken for Latin-1 or Windows-1252.
_LONG_DASH = re.compile("—|â\x80[\x93\x94]|â€[“”]")
_ANY_MONTH = "|".join(IN_ENGLISH)
# Not where the number is a day, as in `1 April 2009 - 10 May 2009`.
YEAR_AND_NUMBER = re.compile(
    rf"(?<!\d)(?P<year>{YEAR}) ?{_DASH} ?(?P<number>\d\d)(?!(?:{_DASH}|[./])?\d|(?:st|nd|rd|th)\b"
    rf"|\.? (?i:{_ANY_MONTH}|{ENGLISH_MONTH})\.? {YEAR})"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_NOISE = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{24,}\b"
    r"|(?<=\d)t\d\d:\d\d[\d:.]*z?|\b\d\d?:\d\d(?::[\d.]+)?"
    r"|(?:[£$€]|gbp) ?\d+(?:,\d{3})*k?|(?<!\d)\d{1,3}(?:,\d{3}(?!\d))+|(?<!\d)\d+ ?k(?![a-z])"
    r"|(?<![a-z])(?:over|above|than|exceeding)[ -]?(?:25|\d*[05]0)(?!\d)"
    r"|(?<![a-z])(?:v|version ?|period ?|part ?)\d\d?(?![\d/.-]\d|\d)"
)
_MISSPELT_MONTH = re.compile(
    r"(?<![a-z])(?:(?:jan|feb)[rua]{1,4}y|(?:sep|oct|nov|dec)[temro]{1,5}be?r)(?![a-z])"
)
# Julio and Mars are months only before a number or another month, and County Mayo never is.
_FOREIGN_MONTH = re.compile(
    rf"(?<![^\W\d])(?<!county )(?<!co )({_ANY_MONTH})"
    rf"(?: de(?= \d)|(?=[ .,/-]{{0,3}}\d| ?(?:-|à|a|au|al|bis|tot) ?(?:{_ANY_MONTH})))"
)
_RESPELLINGS = [
    (re.compile(pattern, re.ASCII), usual)
    for pattern, usual in [
        (rf"\b([1-4]) ?q ?(?={YEAR}\b|\d\d\b)", r"q\1 "),
        (rf"\b({YEAR}) ?m(0[1-9]|1[0-2])\b", r"\2/\1"),
        (r"\b(?:h1|(?:first|1st) half(?: of)?)\b(?= (?:fy ?)?\d)|(?<=\d{4})[ -]?h1\b", " q1-q2 "),
        (r"\b(?:h2|(?:second|2nd) half(?: of)?)\b(?= (?:fy ?)?\d)|(?<=\d{4})[ -]?h2\b", " q3-q4 "),
        *(
            (rf"\bquarter {word}\b", f"q{number}")
            for number, word in enumerate(["one", "two", "three", "four"], 1)
        ),
        (r"(?<=\d) de(?= [a-z])", ""),
    ]
]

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


def prepare(text: str) -> str:
    """Lower-case text without amounts, ids and times. Of an address, the file's name."""
    text = text[:LONGEST_TEXT].strip()
    if re.match(r"\w+://\S+/", text):
        text = re.split("/", unquote(text).partition("#")[0].rstrip("/"))[-1].replace("+", " ")
    text = _LONG_DASH.sub("–", text.replace("’", "'"))
    if "–" in text:  # A long dash marks a range.
        text = YEAR_AND_NUMBER.sub(lambda p: as_split_year(p) if "–" in p[0] else p[0], text)
    text = re.sub(_DASH, "-", text)
    text = _HUMP.sub(" ", text).lower().replace("_", " ")
    text = _MISSPELT_MONTH.sub(lambda found: found[0][:3], _NOISE.sub(" ; ", text))
    text = _FOREIGN_MONTH.sub(lambda found: IN_ENGLISH[found[1]], " ".join(text.split()))
    for pattern, usual in _RESPELLINGS:
        text = pattern.sub(usual, text)
    return " ".join(text.split())


def as_split_year(pair: re.Match[str]) -> str:
    """`2009-10` as `2009/10`, which is never October. Any other `YEAR_AND_NUMBER` stays."""
    return f"{pair['year']}/{pair['number']}" if is_year_and_next(pair) else pair[0]


def is_year_and_next(pair: re.Match[str]) -> bool:
    return int(pair["number"]) == (int(pair["year"]) + 1) % 100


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
