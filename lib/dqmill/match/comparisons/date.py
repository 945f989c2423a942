"""Dates, whole or in part."""

import re
from functools import cached_property

import numpy as np
from dqmill.match.comparisons.base import Comparison, Level, Sign
from dqmill.match.comparisons.column import HALF, USUALLY, Column
from dqmill.match.encoded import Values, look_up, stack
from dqmill.values import cell_kind, date_kind, from_excel_serial, parse_date

# Any column of four-digit codes holds some numbers that could be years.
ONLY_YEARS = 0.97
# Birth dates this many years apart are more likely a parent's and a child's than two typos.
GENERATION = 12
CENTURY = 100
# With no telling header, dates are births if this share of them lie before this year.
BIRTHS, LATEST_USUAL_BIRTH = 0.75, 2005
# In place of a day: the year is that of an event less an age, so the birth may be a year earlier.
BY_AGE = 99
# The `detail` of a date that has a day.
TO_THE_DAY = 3


class Date(Comparison):
    """Eight digits, with zeros for a month or day that is not given."""

    kind = "date"
    header = r"\b(date|dob|born|birth ?(day|date)|year|datum|fecha)\b"

    SAME = Level("same", 0.82, 2e-4)
    SWAPPED = Level("day and month swapped", 0.01, 1e-4)
    AS_FAR_AS_GIVEN = Level("same as far as given", 0.05, 8e-3)
    ONE_DIGIT = Level("one digit", 0.05, 3e-3)
    TWO_DIGITS = Level("two digits", 0.02, 3e-2)
    A_YEAR_APART = Level("a year apart", 0.015, 2e-2)
    DIFFERENT = Level("different", 0.05, 0.96)

    graded_from = ONE_DIGIT
    unchanged_up_to = AS_FAR_AS_GIVEN
    near_is_typo = is_distinctive = True
    precedence = 5
    cuts = ()

    is_birth = False

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        if _kind_by_header(column) is not cls or not (column.has_digits or cls.heads(column)):
            return Sign.NONE
        return Sign.UNMISTAKABLE.where(
            column.passes(_may_be_a_date, HALF)
            if cls.heads(column) or Date.heads(column)
            else column.passes(date_kind, USUALLY) or column.passes(_is_a_year, ONLY_YEARS)
        )

    @classmethod
    def of_columns(cls, columns: list[Column], beside: list[Column]) -> "Date":
        dates = [own.dates for own in columns]
        by_year = cls is Date and any(map(_holds_years, dates))
        field = (Year if by_year else cls)(columns[0].name, stack(dates))
        field.is_birth = cls is Date and all(map(holds_births, columns))
        return field

    @property
    def is_identifier(self) -> bool:
        return True

    @property
    def loose_from(self) -> int:
        return self.DIFFERENT if self.is_birth else len(self.levels)

    @cached_property
    def _parts(self) -> np.ndarray:
        return date_parts(self.values)

    def detail(self, records: np.ndarray) -> np.ndarray:
        _, month, day = self._parts
        detail = np.select([day == BY_AGE, day > 0, month > 0], [0, TO_THE_DAY, 2], 1)
        return look_up(detail, self.codes[records], 0)

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return self.first_level(
            {getattr(self, level): holds for level, holds in self._tests(one, other).items()}
        )

    def _tests(self, one: np.ndarray, other: np.ndarray) -> dict[str, np.ndarray]:
        year, month, day = self._parts[:, one]
        other_year, other_month, other_day = self._parts[:, other]
        by_age = np.where(year > other_year, day, other_day) == BY_AGE
        years_apart = np.maximum(np.abs(year - other_year) - by_age, 0)
        # The first of January is how many systems write a bare year.
        bare = [
            (m == 0) | ((m == 1) & (d == 1)) for m, d in ((month, day), (other_month, other_day))
        ]
        no_month = (month == 0) | (other_month == 0)
        no_day = no_month | (day == 0) | (other_day == 0)
        partly = (years_apart == 0) & (bare[0] | bare[1] | (no_day & (month == other_month)))
        # A year of two digits may have been put in the wrong century.
        same_day = (month == other_month) & (day == other_day) & ~(bare[0] | no_day)
        swapped = (years_apart == 0) & (month == other_day) & (day == other_month) & ~no_day
        edits = self.edits(one, other)
        return {
            "SWAPPED": swapped,
            "AS_FAR_AS_GIVEN": partly | (same_day & (years_apart == CENTURY)),
            "ONE_DIGIT": (edits == 1) & ~no_month & (~no_day | (years_apart <= 1)),
            "TWO_DIGITS": (edits == 2) & ~no_day & (years_apart < GENERATION),
            "A_YEAR_APART": no_month & (years_apart == 1),
        }


class Year(Date):
    """Dates of which some table gives only the year, so that agreeing in part is the rule."""

    SAME = Level("same", 0.6, 2e-2)
    SWAPPED = Level("day and month swapped", 0.002, 1e-4)
    AS_FAR_AS_GIVEN = Level("same as far as given", 0.33, 2e-2)
    ONE_DIGIT = Level("one digit", 0.005, 1e-3)
    TWO_DIGITS = Level("two digits", 0.003, 1e-2)
    A_YEAR_APART = Level("a year apart", 0.03, 4e-2)
    DIFFERENT = Level("different", 0.03, 0.91)

    agrees_up_to = unchanged_up_to = AS_FAR_AS_GIVEN
    graded_from = A_YEAR_APART
    near_is_typo = near_is_capped = False

    # Any two years in a row are filed together under one of these cuts.
    NEIGHBOURS = ("two years", "two other years")

    def key_values(self, cut: str) -> list[np.ndarray] | None:
        if cut not in self.NEIGHBOURS:
            return super().key_values(cut)
        return [look_up((self._parts[0] + self.NEIGHBOURS.index(cut)) // 2, self.codes, -1)]


class Milestone(Date):
    """One table's career may start with the first job, and another's with the first promotion.

    So the gap between two dates counts too, and which of them is the later.
    """

    SAME = Level("same", 0.6, 1e-3)
    AS_FAR_AS_GIVEN = Level("same as far as given", 0.12, 2e-2)
    MISTYPED = Level("mistyped", 0.02, 3e-3)
    SAME_YEAR = Level("in the same year", 0.03, 2e-2)
    LATER_2 = Level("up to 2 years later", 0.04, 4e-2)
    EARLIER_2 = Level("up to 2 years earlier", 0.04, 4e-2)
    LATER_5 = Level("up to 5 years later", 0.03, 6e-2)
    EARLIER_5 = Level("up to 5 years earlier", 0.03, 6e-2)
    LATER_10 = Level("up to 10 years later", 0.02, 9e-2)
    EARLIER_10 = Level("up to 10 years earlier", 0.02, 9e-2)
    LATER_20 = Level("up to 20 years later", 0.01, 0.12)
    EARLIER_20 = Level("up to 20 years earlier", 0.01, 0.12)
    DIFFERENT = Level("different", 0.02, 0.34)

    agrees_up_to = unchanged_up_to = AS_FAR_AS_GIVEN
    graded_from = DIFFERENT
    near_is_typo = near_is_capped = False
    precedence = 4

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        tests = self._tests(one, other)
        years = np.abs(self._parts[0, one] - self._parts[0, other])
        return self.first_level(
            {
                self.AS_FAR_AS_GIVEN: tests["AS_FAR_AS_GIVEN"],
                self.MISTYPED: tests["SWAPPED"] | tests["ONE_DIGIT"],
                self.SAME_YEAR: years == 0,
                self.LATER_2: years <= 2,
                self.LATER_5: years <= 5,
                self.LATER_10: years <= 10,
                self.LATER_20: years <= 20,
            }
        )

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        levels = super().compare(first, second)
        apart = np.flatnonzero((levels >= self.LATER_2) & (levels < self.DIFFERENT))
        years = self._parts[0]
        levels[apart] += years[self.codes[second[apart]]] < years[self.codes[first[apart]]]
        return levels


class Start(Milestone):
    kind = "start_date"
    header = (
        r"\b(appoint\w*|appt|hired?|hiring|debut|start(ed)?|since|joined|beg[ai]n|sworn|enlisted"
        r"|commence\w*)\b|\b(from|first( game| day| year| season)?)$"
    )


class End(Milestone):
    kind = "end_date"
    header = (
        r"\b(resign\w*|retire\w*|terminat\w*|separat\w*|end(ed)?|until|left|leaving)\b"
        r"|\b(to|(final|last)( game| day| year| season)?)$"
    )


class Death(Date):
    kind = "death_date"
    header = r"\b(death|died|deceased|dod)\b"
    precedence = 4


class Event(Date):
    """Not compared itself. It says when someone was alive and at work."""

    kind = "event_date"


DATE_KINDS = tuple(own.kind for own in (Date, Start, End, Death, Event))


def _kind_by_header(column: Column) -> type[Date]:
    said = [kind for kind in (Death, End, Start) if kind.heads(column)]
    return said[0] if said and not column.is_headed_birth else Date


def date_parts(dates: Values) -> np.ndarray:
    """The years, months and days of the distinct dates."""
    number = dates.distinct.cast("int32").to_numpy()
    return np.stack([number // 10000, number // 100 % 100, number % 100])


def _holds_years(dates: Values) -> bool:
    return bool(dates.counts @ (date_parts(dates)[1] == 0) > HALF * dates.counts.sum())


def _is_a_year(cell: str) -> bool:
    return len(parse_date(cell) or "") == len("YYYY")


def _may_be_a_date(cell: str) -> bool:
    """Under a header that says so, a serial number or a run of digits is a date too."""
    is_run = re.fullmatch(r"\d{7,8}", cell) or cell_kind(cell) == "date"
    return bool(is_run or from_excel_serial(cell) or date_kind(cell) or _is_a_year(cell))


def holds_births(column: Column) -> bool:
    """By the header, or where that says nothing, by dates that lie far back."""
    if column.is_headed_birth or column.says("event"):
        return column.is_headed_birth
    years = date_parts(column.dates)[0]
    return bool(len(years)) and bool(np.quantile(years, BIRTHS) < LATEST_USUAL_BIRTH)
