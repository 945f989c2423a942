"""Running a cleaner on one file's column, and going on past what it refuses."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
from dqmill.clean.batchwise import batches_in, each
from dqmill.clean.distinct import TEXT, Distinct
from dqmill.clean.money import parse_numbers
from dqmill.clean.refusal import RefusedValues
from dqmill.clean.spellings import MISSING
from dqmill.core import DqError
from dqmill.tables import Column
from dqmill.values import is_placeholder

MOST_EXAMPLES = 5
# With more than this, the column as a whole is in question.
MOST_REFUSED_VALUES = 20
# A few values against the day order of the rest are typos. More suggest two sources.
MOST_ODD_VALUES = 2
# By the argument that a cleaner's advice asks for: why it does, and the formats to choose from.
_DOUBTS = {
    "order": ("Its dates do not settle the order of day and month.", ["DMY", "MDY", "YMD"]),
    "decimal": ("Its numbers do not settle the decimal mark.", ["point", "comma"]),
    "latest_year": ("Its years lack the century. Give the last year that it can hold.", []),
    "swapped": (
        "A spreadsheet seems to have swapped day and month wherever it could.",
        ["swapped", "not_swapped"],
    ),
    "mixed_currencies": ("It is in several currencies.", ["mixed_currencies"]),
}
_ASKED_FOR = re.compile(rf"\b({'|'.join(_DOUBTS)})=")


class FormatDoubt(NamedTuple):
    why: str
    choices: list[str]
    examples: list[str]


@dataclass
class Attempt:
    """`cleaned` is blank for texts that are `refused` or `blanked`, and for all in `doubt`."""

    cells: pd.Series
    cleaned: pd.Series
    refused: list[str] = field(default_factory=list)
    blanked: list[str] = field(default_factory=list)
    is_all_blanked: bool = False
    doubt: FormatDoubt | None = None
    currency: str | None = None

    def give_up(self, why: str, *choices: str) -> None:
        examples = self.refused or first_values([self.cells])
        self.doubt = FormatDoubt(why, list(choices), examples)
        self.cleaned = each(lambda cells: pd.Series(index=cells.index, dtype=TEXT), self.cells)


def first_values(columns: Iterable[Any]) -> list[str]:
    """The first few that differ, as examples."""
    found: dict[str, None] = {}
    for cells in (batch for column in columns for batch in batches_in(column)):
        found |= dict.fromkeys(cells.dropna().drop_duplicates()[:MOST_EXAMPLES])
        if len(found) >= MOST_EXAMPLES:
            break
    return list(found)[:MOST_EXAMPLES]


def attempt(
    cells: pd.Series, cleaner: Callable[..., pd.Series], options: dict[str, Any]
) -> Attempt:
    """A placeholder such as `N/A` is blanked, as is all that is unreadable with errors="blank"."""
    options, tried = dict(options), Attempt(cells, cells)
    blanks_the_rest = options.pop("errors", None) == "blank"
    if cleaner is parse_numbers and "decimal" not in options and _has_padding(cells):
        advice = "If they are codes, take the column out of `convert` in the script."
        tried.give_up(f"Its numbers start with zeros, which would be lost. {advice}", "point")
    while not tried.doubt:
        try:
            tried.cleaned = cleaner(cells, **options)
        except RefusedValues as error:
            _sort_out(tried, error, blanks_the_rest)
            if not (refused := cells.str.strip().isin(list(error.values))).any():
                raise
            cells = cells.mask(refused)
            continue
        if not isinstance(tried.cleaned, pd.Series | Column):
            problem = f"{cleaner.__name__} gives several columns, and this convert takes one."
            raise DqError(problem, advice="Use dqmill.clean.convert for it.")
        tried.currency = tried.cleaned.attrs.get("currency")
        tried.cleaned.attrs = {}
        break
    if tried.doubt and blanks_the_rest:
        tried.is_all_blanked, tried.refused, tried.doubt = True, [], None
    return tried


def _has_padding(cells: pd.Series) -> bool:
    return cells.dtype == TEXT and bool(cells.str.fullmatch(r"0\d+").any())


def _placeholders_in(cells: pd.Series) -> set[str]:
    values = (value for batch in batches_in(cells) for value in Distinct(batch).values)
    return set(filter(is_placeholder, values))


def _sort_out(tried: Attempt, error: RefusedValues, blanks_the_rest: bool) -> None:
    if error.is_unparsed:
        unlisted = _placeholders_in(tried.cells) - error.values.keys() if error.unlisted else set()
        for text in [*error.values, *unlisted]:
            is_blanked = blanks_the_rest or is_placeholder(text)
            (tried.blanked if is_blanked else tried.refused).append(text)
        if len(tried.refused) > MOST_REFUSED_VALUES:
            count = len(tried.refused) + error.unlisted - len(unlisted)
            tried.give_up(f"{count:,} different values cannot be read.", MISSING)
    elif asked := _ASKED_FOR.search(error.advice or ""):
        why, choices = _DOUBTS[asked[1]]
        tried.refused = list(error.values)
        tried.give_up(why, *choices)
    else:
        tried.refused += error.values
        if len(error.values) > MOST_ODD_VALUES:
            tried.give_up("Its values are written in two ways that contradict each other.", MISSING)
