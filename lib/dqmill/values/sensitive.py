"""Columns by which a person can be found, reached or impersonated. Doubt counts against one."""

import re
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.values.date_columns import is_birth_column
from dqmill.values.keys import date_keys
from dqmill.values.kinds import CLEAR_SHARE, date_kind
from dqmill.values.phones import PHONE
from dqmill.values.text import snake_case
from dqmill.values.words import standard_spellings, word_list

BIRTH_DATE = "a full birth date"
_NOUNS = {
    "national id": "a national id",
    "email": "an email address",
    "phone": "a phone number",
    "address": "a home address",
}
# What one cell has to hold for its header to be believed: `cell` and `tin` have other meanings.
_UNDER_ITS_HEADER = {
    "national id": r"\d{3}",
    "email": "@",
    "phone": r"(\d\D{0,2}){7}",
    "address": r"\pL",
}
# The American, British, Brazilian, Italian, Spanish and Swedish ways to write one.
_NATIONAL_ID = (
    r"\d{3}[- ]\d\d[- ]\d{4}|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d\d"
    r"|[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]|\d{8}-?[A-Z]|\d\d[01]\d[0-3]\d-\d{4}"
)
_STREET = (
    rf"\d{{1,5}}[a-z]?,? ([\pL\d.'-]+ ){{1,3}}({'|'.join(word_list('street_types'))})"
    r"|\pL+(stra(ss|ß)e|straat|weg|gatan)\.? \d{1,4}|\d{1,4},? (rue|avenue|boulevard) \pL+"
    r"|(calle|rua|avenida) [\pL ]{3,30},? \d{1,5}|p\.? ?o\.? box \d+"
)
# One such value anywhere in a cell is enough, as notes hold them too.
_ANYWHERE = {
    "national id": rf"(^|[^\w-])({_NATIONAL_ID})($|[^\w-])",
    "email": r"[^\s@]@[\pL\d-]+(\.[\pL\d-]+)*\.\pL{2,}",
    "phone": rf"(^|[^\w.-])({PHONE}|\(\d{{3}}\)\d{{3}}-\d{{4}}|0\d([ .]\d\d){{4}})($|[^\w-])",
    "address": rf"(?i)\b({_STREET})\b",
}
_DAY_AS_DIGITS = re.compile(r"\d{5,8}(\.0)?")
_SAMPLE = 500
# Adults' births lie this many years back at least, and spread over as many.
_ADULT, _FEWEST_BIRTHS = 16, 5
_OF_AN_EVENT = re.compile(
    r"hire|start|end|left|appoint|term|elect|fil(ed|ing)|receiv|incident|occur|paid|pay|death|died"
    r"|issu|clos|open|creat|found|from|until|join|separat|retire|sworn|^date$"
)


def sensitive_kind(header: str, cells: pa.Array, *, is_of_people: bool = False) -> str | None:
    """What a column's distinct cells seem to hold, in words. None if it is nothing of the kind."""
    words = f" {snake_case(header).replace('_', ' ')} ".replace(" s s n ", " ssn ")
    words = re.sub(r"(?<=[a-z])(?=\d)", " ", words)
    said = {
        k for word, k in standard_spellings("sensitive_headers").items() if f" {word} " in words
    }
    for kind, noun in _NOUNS.items():
        if kind in said and _any_holds(cells, _UNDER_ITS_HEADER[kind]):
            return noun
    if is_birth_column(header) and has_full_dates(cells):
        return BIRTH_DATE
    for kind, noun in _NOUNS.items():
        if _any_holds(cells, _ANYWHERE[kind]):
            return noun
    is_unexplained = is_of_people and not _OF_AN_EVENT.search(header.lower())
    return BIRTH_DATE if is_unexplained and _are_like_births(cells) else None


def showing_kind(cells: pa.Array, noun: str) -> pa.Array:
    """Which cells show by themselves what `sensitive_kind` called their column."""
    patterns = {_NOUNS[kind]: pattern for kind, pattern in _ANYWHERE.items()}
    if noun not in patterns:
        return pa.repeat(False, len(cells))
    return pc.match_substring_regex(cells, patterns[noun])


def has_full_dates(cells: pa.Array) -> bool:
    """Whether any cell names a day. A year, or a month of one, does not."""
    long = cells.filter(
        pc.match_substring_regex(cells, r"\d+\D+\d+\D+\d|\d\D*\pL{3}.*\d|\pL{3}\D+\d+\D+\d|\d{5}")
    )
    return any(_DAY_AS_DIGITS.fullmatch(cell) or date_kind(cell) for cell in _sample(long))


def _any_holds(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _sample(cells: pa.Array) -> list[str]:
    return [cell.strip() for cell in cells[:: len(cells) // _SAMPLE + 1].to_pylist() if cell]


def _are_like_births(cells: pa.Array) -> bool:
    sample = _sample(cells)
    days = [cell for cell in sample if date_kind(cell) == "date"]
    if len(days) < max(_FEWEST_BIRTHS, CLEAR_SHARE * len(sample)):
        return False
    keys = date_keys(pa.array(days), "birth").drop_null().to_pylist()
    years = [int(key[:4]) for key in keys] or [0]
    return max(years) <= date.today().year - _ADULT and max(years) - min(years) >= _ADULT
