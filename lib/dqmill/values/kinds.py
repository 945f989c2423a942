"""The kind of a column, and of a single cell, found by trying the parsers."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from dqmill.values.missing import is_missing, is_placeholder
from dqmill.values.numbers import PLAIN_NUMBER, SCIENTIFIC, Mark, decimal_mark, read_form, shape_of

# A column has a kind when this share of its values fit it. The rest are its misfits.
CLEAR_SHARE = 0.8
NUMERIC_KINDS = ("integer", "number", "amount")
DATE_KINDS = ("date", "datetime")
BOOLEANS = frozenset({"true", "false", "yes", "no", "y", "n"})
# No number or date is longer, even with a weekday and a time.
_LONGEST = 60

_DIGIT = re.compile(r"[0-9]")
# A float keeps 15 digits, so a longer run of them is no quantity.
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,14})")
_DIGITS = re.compile(r"[0-9]+")
_FIGURES = re.compile(r"[-+(]?[0-9][0-9,. \xa0\u202f]*")
# `CR12` and `CAD0042` are references, `0207 946 000` is a telephone number, and `65+` a range.
_CODE_LIKE = re.compile(r"[A-Za-z]+-?[0-9]+|0[0-9][0-9 ]*|[0-9]+\+|\+[0-9]+(?: [0-9]+)+")
# `SEK 2020`, `5 ft` and `CR 1` would pass as amounts, but are likelier to name columns.
_HEADING = re.compile(
    r"[^\W\d]+ (?:19|20)\d\d|(?:19|20)\d\d (?:[^\W\d]+|\$)|\d{1,3} ?[a-z]+|[CD][BR] \d{1,3}"
)
_ISO_DAY = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})([T ][0-9]{2}:[0-9]{2}[-+:.0-9Z]*)?")
_HEADER_GAPS = re.compile(r"(?<=[a-z])(?=[A-Z])|[^\w#]+|_|(?=#)")
_CODE_HEADER = re.compile(
    r"(?:.* )?(?:(?:uu|gu|user|row|object)?id|(?:zip|post)?code|key|ref|reference|zip|phone)"
    r"|(?!(?:total|average|mean) ).+ (?:number|num|no|nr|#)"
)
_DATE_HEADER = re.compile(r"\b(?:date|dob|born|datum|fecha)\b")


class ColumnKind(NamedTuple):
    """`kind` is integer, number, amount, code, date, datetime, boolean, text or empty.

    Numbers come with their decimal `mark` and dates with their `order`, DMY or MDY. Either is
    None where it matters and the cells leave it open.
    """

    kind: str
    mark: Mark | None = None
    order: str | None = None


def column_kind(
    cells: Iterable[str | None] | Mapping[str, int], header: str = "", share: float = CLEAR_SHARE
) -> ColumnKind:
    """From some of a column's cells, which may come with their counts. Placeholders have no say.

    The header decides only what digits alone cannot: `transaction_number` holds codes.
    """
    counts, has_placeholders = Counter[str](), False
    for cell, count in Counter(cells).items():
        if cell and is_placeholder(cell):
            has_placeholders = True
        elif cell and not is_missing(cell):
            counts[cell.strip()] += count
    if not counts:
        return ColumnKind("text" if has_placeholders else "empty")
    is_numeric = _mostly(counts, share, number_kind)
    may_be_dates = not is_numeric or _DATE_HEADER.search(_words(header))
    if may_be_dates and _mostly(counts, share, date_kind):
        return _dates(counts)
    if is_numeric:
        return _numbers(counts, is_named_as_code=is_code_column(header))
    is_boolean = _mostly(counts, share, lambda cell: cell.lower() in BOOLEANS)
    return ColumnKind("boolean" if is_boolean else "text")


def is_code_column(header: str) -> bool:
    """Whether a header, such as `SupplierID` or `Badge #`, says that its digits are no quantity."""
    return bool(_CODE_HEADER.fullmatch(_words(header)))


def _words(header: str) -> str:
    return " ".join(_HEADER_GAPS.sub(" ", header).lower().split())


def number_kind(cell: str) -> str | None:
    """`integer`, `code` for other runs of digits, `number`, or `amount` with signs or groups."""
    return _number_kind(shape_of(cell)) if len(cell) <= _LONGEST else None


def date_kind(cell: str) -> str | None:
    """`date` or `datetime`, for a day or a month of a year in either order."""
    if iso := _ISO_DAY.fullmatch(cell):
        try:
            date.fromisoformat(iso[1])
        except ValueError:
            return None
        return "datetime" if iso[2] else "date"
    days, time = _read_date(cell)
    if not any(day and len(day) > len("YYYY") for day in days):
        return None
    return "datetime" if time else "date"


def cell_kind(cell: str) -> str:
    """What a trimmed cell looks like: `date`, `number` or `text`, or nothing if it is empty.

    Only its shape counts, so `31/02/2020` is a date, and `SEK 2020` may head a column.
    """
    if len(cell) > _LONGEST or not _DIGIT.search(cell):
        return "text" if cell else ""
    if PLAIN_NUMBER.fullmatch(cell):
        return "number"
    return "text" if _HEADING.fullmatch(cell) else _kind_of_shape(shape_of(cell))


@lru_cache(maxsize=2**12)
def _kind_of_shape(shape: str) -> str:
    if _number_kind(shape):
        return "number"
    # Digits that are right for any part of a date or a time.
    example = _DIGITS.sub(lambda run: "2011" if len(run[0]) == 4 else "1" * len(run[0]), shape)
    if _ISO_DAY.fullmatch(example) or any(
        day and len(day) == len("YYYY-MM-DD") for day in _read_date(example)[0]
    ):
        return "date"
    return "number" if _FIGURES.fullmatch(shape) else "text"


@lru_cache(maxsize=2**12)
def _number_kind(shape: str) -> str | None:
    if _INTEGER.fullmatch(shape):
        return "integer"
    if _DIGITS.fullmatch(shape):
        return "code"
    if _CODE_LIKE.fullmatch(shape):
        return None
    if PLAIN_NUMBER.fullmatch(shape):
        return "number" if len(shape.lower().partition("e")[2].lstrip("-+")) <= 2 else None
    return "amount" if read_form(shape).places or SCIENTIFIC.fullmatch(shape) else None


def _read_date(cell: str) -> tuple[tuple[str | None, ...], str | None]:
    """The day under DMY and under MDY, and the time."""
    if len(cell) > _LONGEST or len(_DIGIT.findall(cell)) < 2:
        return (None, None), None
    # Most files are read without it, and its patterns take as long to load as they do to read.
    from dqmill.values.dates import read_datetime
    from dqmill.values.months import LATEST_YEAR

    readings, time = read_datetime(cell, LATEST_YEAR)
    return (readings.DMY, readings.MDY), time


def _mostly(counts: Counter[str], share: float, fits: Callable[[str], object]) -> bool:
    total, misfits = counts.total(), 0
    for cell, count in counts.items():
        misfits += 0 if fits(cell) else count
        if total - misfits < share * total:
            return False
    return True


def _numbers(counts: Counter[str], is_named_as_code: bool) -> ColumnKind:
    """The narrowest kind that holds them all. One leading zero makes codes of whole numbers."""
    kinds = Counter[str | None]()
    for cell, count in counts.items():
        kinds[number_kind(cell)] += count
    whole, others = kinds["integer"] + kinds["code"], kinds["number"] + kinds["amount"]
    if (is_named_as_code and whole >= others) or kinds["code"] > others:
        return ColumnKind("code")
    if kinds["amount"]:
        return ColumnKind("amount", decimal_mark(counts))
    return ColumnKind("number" if kinds["number"] else "integer", ".")


def _dates(counts: Counter[str]) -> ColumnKind:
    kinds = Counter(map(date_kind, counts))
    kind = "datetime" if kinds["datetime"] > kinds["date"] else "date"
    if all(map(_ISO_DAY.fullmatch, counts)):
        return ColumnKind(kind, order="DMY")
    from dqmill.values.date_columns import read_dates

    column = read_dates(list(counts), list(counts.values()))
    return ColumnKind(kind, order=None if column.order_doubt else column.order)
