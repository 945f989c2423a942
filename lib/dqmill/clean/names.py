"""People's names, split into parts and given one spelling."""

from functools import lru_cache
from typing import Literal

import pandas as pd
from dqmill.clean.distinct import Distinct
from dqmill.clean.name_case import recase, recase_word
from dqmill.clean.name_grammar import TRAILING_TITLES, Name, is_given_name, parser, split_name
from dqmill.clean.name_remarks import NO_PERSON, SELDOM_A_NAME
from dqmill.clean.refusal import OnError, missing_places, parse_each, refuse_unparsed
from dqmill.clean.text import quoted
from dqmill.core import DqError, check_choice
from dqmill.values import LONGEST_VALUE, squeeze

NameOrder = Literal["first last", "last first"]
# The other letters can be numerals or particles.
_PLAIN_INITIALS = "ABCDFGHJKLMNPQRSTWZ"
_NOT_PLAIN = {*NO_PERSON, *SELDOM_A_NAME, *TRAILING_TITLES, "nmi", "nmn", "wpc", "pcso", "dci"}
_ORDERS = ("first last", "last first")
_SAMPLE_NAMES = 500


def parse_names(
    series: pd.Series, order: NameOrder | None = None, *, errors: OnError = "raise"
) -> pd.DataFrame:
    """A frame with the columns of `Name`. `order` is that of names written without a comma.

    Unless it is stated it is "first last", and a column that looks otherwise is refused.
    """
    check_choice("order", order, (None, *_ORDERS))
    distinct = Distinct(series)
    if order is None:
        _refuse_last_first(distinct)
    names = parse_each(distinct, lambda value: _parse(value, order or "first last"))

    def hint(value: str) -> str | None:
        fits = order is None and _parse(value, "last first")
        return 'pass order="last first" if the last name comes first' if fits else None

    refuse_unparsed(distinct, missing_places(names), "one person's name", errors, hint)
    return distinct.spread_parts(Name._fields, names)


def parse_name(text: str, order: NameOrder = "first last") -> Name | None:
    """One name's parts, or None for text that is not one person's name."""
    check_choice("order", order, _ORDERS)
    return _parse(text, order) if isinstance(text, str) and len(text) <= LONGEST_VALUE else None


def _parse(text: str, order: NameOrder) -> Name | None:
    text = squeeze(text).replace("’", "'").strip(", ")
    return _split_plain(text, order) or split_name(text, order)


def capitalise_names(series: pd.Series) -> pd.Series:
    """For parts of names that have their own column: `MCDONALD` gives `McDonald`."""
    return Distinct(series).map(lambda value: recase(squeeze(value).replace("’", "'")))


def _refuse_last_first(distinct: Distinct) -> None:
    """Known given names show which word is the first name."""
    sample = range(0, len(distinct.values), len(distinct.values) // _SAMPLE_NAMES + 1)
    names = {n: distinct.values[n].split()[:2] for n in sample if "," not in distinct.values[n]}
    # `DUPONT Marie` says its own order.
    pairs = {n: w for n, w in names.items() if len(w) == 2 and w[0].isupper() == w[1].isupper()}
    if len(pairs) < 3:
        return
    known = {n: [*map(is_given_name, words)] for n, words in pairs.items()}
    swapped = [n for n, each in known.items() if each == [False, True]]
    usual = sum(each == [True, False] for each in known.values())
    if len(swapped) > max(2, 3 * usual, len(pairs) / 5):
        example = quoted(distinct.values[swapped[0]])
        raise DqError(
            f"Names such as {example} seem to have the last name first.",
            file=distinct.file,
            column=distinct.column,
            advice='Pass order="last first", or else order="first last".',
        )


def _split_plain(text: str, order: NameOrder) -> Name | None:
    """Two or three ordinary words need no grammar, and are most names."""
    last, comma, rest = text.partition(",")
    if comma:
        given = rest.split()
    elif order == "first last" and text:
        *given, last = text.split()
        if given and len(given[0]) > 2 and given[0].isupper() and not text.isupper():
            return None  # Capitals may mark the surname.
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
