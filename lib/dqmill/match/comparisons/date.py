"""Dates, whole or in part."""

import re
from functools import cached_property
from typing import Self

import numpy as np
from dqmill.match.comparisons.base import Comparison, Level, Sign
from dqmill.match.comparisons.column import HALF, USUALLY, Column
from dqmill.match.encoded import Values, stack
from dqmill.values import (
    cell_kind,
    date_keys,
    date_kind,
    from_excel_serial,
    parse_date,
)

# Any column of four-digit codes holds some numbers that could be years.
ONLY_YEARS = 0.97
# Birth dates this many years apart are more likely a parent's and a child's than two typos.
GENERATION = 12
CENTURY = 100
# With no telling header, dates are births if this share of them lie before this year.
BIRTHS, LATEST_USUAL_BIRTH = 0.75, 2005


class Date(Comparison):
    """Eight digits, with zeros for a month or day that is not given."""

    kind = "date"
    header = r"\b(date|dob|born|birth ?(day|date)|year|datum|fecha)\b"

    SAME = Level("same", 0.82, 2e-4)
    SWAPPED = Level("day and month swapped", 0.01, 1e-4)
    AS_FAR_AS_GIVEN = Level("same as far as given", 0.05, 8e-3)
    ONE_DIGIT = Level("one digit", 0.05, 3e-3)
    TWO_DIGITS = Level("two digits", 0.02, 3e-2)
    DIFFERENT = Level("different", 0.05, 0.96)

    graded_from = ONE_DIGIT
    unchanged_up_to = AS_FAR_AS_GIVEN
    near_is_typo = is_distinctive = True
    precedence = 5
    cuts = ()

    is_birth = False

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        if not column.has_digits and not cls.heads(column):
            return Sign.NONE
        return Sign.UNMISTAKABLE.where(
            column.passes(_may_be_a_date, HALF)
            if cls.heads(column)
            else column.passes(date_kind, USUALLY) or column.passes(_is_a_year, ONLY_YEARS)
        )

    @classmethod
    def of_columns(cls, columns: list[Column], beside: list[Column]) -> Self:
        dates = [own.values.renamed(date_keys(own.values.distinct, own.name)) for own in columns]
        field = cls(columns[0].name, stack(dates))
        field.is_birth = all(map(_holds_births, columns, dates))
        return field

    @property
    def is_identifier(self) -> bool:
        return True

    @property
    def loose_from(self) -> int:
        return self.DIFFERENT if self.is_birth else len(self.levels)

    @cached_property
    def _parts(self) -> np.ndarray:
        number = self.values.distinct.cast("int32").to_numpy()
        return np.stack([number // 10000, number // 100 % 100, number % 100])

    def grade(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        year, month, day = self._parts[:, one]
        other_year, other_month, other_day = self._parts[:, other]
        years_apart = np.abs(year - other_year)
        # The first of January is how many systems write a bare year.
        bare = [
            (m == 0) | ((m == 1) & (d == 1)) for m, d in ((month, day), (other_month, other_day))
        ]
        no_day = (day == 0) | (other_day == 0)
        partly = (years_apart == 0) & (bare[0] | bare[1] | (no_day & (month == other_month)))
        # A year of two digits may have been put in the wrong century.
        same_day = (month == other_month) & (day == other_day) & ~(bare[0] | no_day)
        edits = self.edits(one, other)
        return self.first_level(
            {
                self.SWAPPED: (years_apart == 0) & (month == other_day) & (day == other_month),
                self.AS_FAR_AS_GIVEN: partly | (same_day & (years_apart == CENTURY)),
                self.ONE_DIGIT: (edits == 1) & (~no_day | (years_apart <= 1)),
                self.TWO_DIGITS: (edits == 2) & ~no_day & (years_apart < GENERATION),
            }
        )


def _is_a_year(cell: str) -> bool:
    return len(parse_date(cell) or "") == len("YYYY")


def _may_be_a_date(cell: str) -> bool:
    """Under a header that says so, a serial number or a run of digits is a date too."""
    is_run = re.fullmatch(r"\d{7,8}", cell) or cell_kind(cell) == "date"
    return bool(is_run or from_excel_serial(cell) or date_kind(cell) or _is_a_year(cell))


def _holds_births(column: Column, dates: Values) -> bool:
    """By the header, or where that says nothing, by dates that lie far back."""
    if column.is_headed_birth or column.says("event"):
        return column.is_headed_birth
    years = dates.distinct.cast("int32").to_numpy() // 10_000
    return bool(len(years)) and bool(np.quantile(years, BIRTHS) < LATEST_USUAL_BIRTH)
