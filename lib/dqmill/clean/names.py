"""People's names, split into parts by nameparser and given one spelling."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

import pandas as pd
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import (
    LONGEST_VALUE,
    OnError,
    check_choice,
    missing_places,
    parse_each,
    refuse_unparsed,
)
from dqmill.clean.text import squeeze

if TYPE_CHECKING:
    from nameparser import ParsedName, Parser

NameOrder = Literal["first last", "last first"]

# Ranks that rosters put before names, and that nameparser does not know.
EXTRA_TITLES = ("det", "ofc", "ofcr", "offr", "dep", "tpr", "trooper", "patrolman", "ptl", "insp")
_GENERATIONS = {"jr": "Jr", "jnr": "Jr", "junior": "Jr", "sr": "Sr", "snr": "Sr", "senior": "Sr"}
_GENERATIONS |= {"2nd": "II", "2d": "II", "3rd": "III", "3d": "III", "4th": "IV"}
_NOT_ONE_NAME = re.compile(r"\d(?!(?:st|nd|rd|th|d)\b)|[&;@/|?]|\band\b", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)|\"[^\"]*\"")
_EARLY_SUFFIX = re.compile(r"([^,]+), ?((?:[js]r|ii|iii|iv)\.?),? (.+)", re.IGNORECASE)
_INITIAL_DOT = re.compile(r"(?<![^\s.-])(\w)\.\s*(?!-)")
_WORD = re.compile(r"[^\s-]+")


class Name(NamedTuple):
    title: str | None = None
    first_name: str | None = None
    middle_name: str | None = None
    last_name: str | None = None
    suffix: str | None = None
    nickname: str | None = None
    maiden_name: str | None = None
    credentials: str | None = None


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
    return _split_plain(text, order) or split_fully(text, order)


def capitalise_names(series: pd.Series) -> pd.Series:
    """For parts of names that have their own column: `MCDONALD` gives `McDonald`."""
    return Distinct(series).map(lambda value: _recase(squeeze(value).replace("’", "'")))


def split_fully(text: str, order: NameOrder) -> Name | None:
    if _NOT_ONE_NAME.search(_ASIDE.sub("", text)):
        return None
    if early := _EARLY_SUFFIX.fullmatch(text):
        text = f"{early[1]}, {early[3]}, {early[2]}"
    parsed = _parser(order).parse(text)
    first, middle, last = parsed.given, parsed.middle, parsed.family
    if _commas_unread(parsed) or not any(map(str.isalpha, first + last)):
        return None
    if not last and not middle and not parsed.title:
        first, last = "", first
    generations = parsed.generation.replace(",", " ").split()
    # A lone I, V or X after the first name of `Last, First` is an initial far more often.
    if "," in text and generations[:1] in (["I"], ["V"], ["X"], ["i"], ["v"], ["x"]):
        if not middle and re.search(rf",.*\w\.? {generations[0]}\b", text):
            middle = generations.pop(0)
    suffixes = [word.strip(".").lower() for word in generations]
    one_case = text.isupper() or text.islower()
    parts = (
        _recase(parsed.title.replace(".", "")),
        _recase(first, one_case or len(first) > 2),
        _recase(middle, one_case or len(middle) > 2),
        _recase_last(last, one_case),
        " ".join(dict.fromkeys(_GENERATIONS.get(word, word.upper()) for word in suffixes)),
        _recase(parsed.nickname, one_case or len(parsed.nickname) > 2),
        _recase(parsed.maiden),
        parsed.credentials,
    )
    return Name(*(part or None for part in parts))


def _commas_unread(parsed: "ParsedName") -> bool:
    return any(doubt.kind.value == "comma-structure" for doubt in parsed.ambiguities)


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
        return letter.upper() if letter in "ABCDFGHJKLMNPQRSTWZ" else None
    if len(word) < 3 or not (word.isascii() and word.isalpha()) or word.lower() == "and":
        return None
    readings = _parser("first last").lexicon.readings_of(word.lower())
    plain = all(reading.kind in ("given", "family", "familiar") for reading in readings)
    return _recase(word) if plain else None


def _recase(part: str, recase: bool = True) -> str:
    """Words in one letter case get a name's capitals; `DeShawn` is left as its owner wrote it."""
    part = _INITIAL_DOT.sub(r"\1 ", part).strip(" ,")
    if not recase or not (part.isupper() or part.islower() or " " not in part):
        return part
    return _WORD.sub(lambda word: _recase_word(word[0]), part)


def _recase_last(last: str, one_case: bool) -> str:
    """Particles keep their case where the writer chose it, as in `de la CRUZ`."""
    if one_case:
        return _recase(last)
    final = _WORD.sub(
        lambda word: _recase_word(word[0]) if word[0][1:] != word[0][1:].lower() else word[0], last
    )
    return _recase(final) if final.islower() else _recase(final, recase=False)


@lru_cache(maxsize=2**16)
def _recase_word(word: str) -> str:
    if prefixed := re.fullmatch(r"(Ma?c|De|Di|Du|La|Le|Van|[dD]')([A-Z]{2,})", word):
        return prefixed[1] + prefixed[2].capitalize()
    if not (word.isupper() or word.islower()):
        return word
    if word[:3].lower() == "mac" and word.isalpha():
        return _parser("first last").parse(f"a {word}".upper()).capitalized().family or word.title()
    word = re.sub(r"(?<=\w\w')\w$", lambda letter: letter[0].lower(), word.title())
    return re.sub(r"^Mc(\w)(?=\w)", lambda found: f"Mc{found[1].upper()}", word)


@cache
def _parser(order: NameOrder) -> "Parser":
    from nameparser import FAMILY_FIRST, GIVEN_FIRST, Lexicon, Parser, Policy

    lexicon = Lexicon.default().add(*EXTRA_TITLES, kind="title")
    policy = Policy(name_order=GIVEN_FIRST if order == "first last" else FAMILY_FIRST)
    return Parser(lexicon=lexicon, policy=policy)
