"""People's names, split into parts and given one spelling."""

from functools import lru_cache
from typing import Literal

import pandas as pd
from dqmill.clean.distinct import Distinct
from dqmill.clean.name_case import recase, recase_word
from dqmill.clean.name_grammar import NO_PERSON, TRAILING_TITLES, Name, parser, split_name
from dqmill.clean.refusal import (
    LONGEST_VALUE,
    OnError,
    check_choice,
    missing_places,
    parse_each,
    refuse_unparsed,
)
from dqmill.clean.text import squeeze

NameOrder = Literal["first last", "last first"]
# The other letters can be numerals or particles.
_PLAIN_INITIALS = "ABCDFGHJKLMNPQRSTWZ"
_NOT_PLAIN = {*NO_PERSON, *TRAILING_TITLES}


def parse_names(
    series: pd.Series, order: NameOrder = "first last", *, errors: OnError = "raise"
) -> pd.DataFrame:
    """A frame with the columns of `Name`. `order` is that of names written without a comma."""
    check_choice("order", order, ("first last", "last first"))
    distinct = Distinct(series)
    names = parse_each(distinct, lambda value: parse_name(value, order))
    refuse_unparsed(distinct, missing_places(names), "one person's name", errors)
    return distinct.spread_parts(Name._fields, names)


def parse_name(text: str, order: NameOrder = "first last") -> Name | None:
    """One name's parts, or None for text that is not one person's name."""
    text = squeeze(text).replace("’", "'").strip(", ")
    if len(text) > LONGEST_VALUE:
        return None
    return _split_plain(text, order) or split_name(text, order)


def capitalise_names(series: pd.Series) -> pd.Series:
    """For parts of names that have their own column: `MCDONALD` gives `McDonald`."""
    return Distinct(series).map(lambda value: recase(squeeze(value).replace("’", "'")))


def _split_plain(text: str, order: NameOrder) -> Name | None:
    """Two or three ordinary words need no grammar, and are most names."""
    last, comma, rest = text.partition(",")
    if comma:
        given = rest.split()
    elif order == "first last" and text:
        *given, last = text.split()
    else:
        return None
    if not 1 <= len(given) <= 2:
        return None
    first, last = _plain_word(given[0]) or "", _plain_word(last) or ""
    middle = _plain_word(given[1]) if len(given) == 2 else None
    if len(first) < 2 or len(last) < 2 or (len(given) == 2 and not middle):
        return None
    # Capitals amid ordinary letters may be a credential, as in `Smith, John CPA`.
    if middle and len(middle) > 1 and given[1].isupper() and not text.isupper():
        return None
    return Name(None, first, middle, last)


@lru_cache(maxsize=2**18)
def _plain_word(word: str) -> str | None:
    """The word as it should be written, if it can only be a name or an initial."""
    letter = word.removesuffix(".")
    if len(letter) == 1:
        return letter.upper() if letter in _PLAIN_INITIALS else None
    if len(word) < 3 or not (word.isascii() and word.isalpha()) or word.lower() in _NOT_PLAIN:
        return None
    readings = parser("first last").lexicon.readings_of(word.lower())
    plain = all(reading.kind in ("given", "family", "familiar") for reading in readings)
    return recase_word(word) if plain else None
