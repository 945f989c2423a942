"""Columns by which a person can be found, reached or impersonated. Doubt counts against one."""

import re
from collections.abc import Sequence
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.values.accounts import ACCOUNT_SHAPE, holding_accounts
from dqmill.values.date_columns import is_birth_column
from dqmill.values.keys import date_keys
from dqmill.values.kinds import CLEAR_SHARE, date_kind
from dqmill.values.phones import PHONE
from dqmill.values.sensitive_labels import header_names, labelled
from dqmill.values.text import snake_case
from dqmill.values.words import word_list

BIRTH_DATE = "a full birth date"
_NOUNS = {
    "national id": "a national id",
    "bank account": "a bank account or a card's number",
    "email": "an email address",
    "phone": "a phone number",
    "address": "a home address",
    "birth": BIRTH_DATE,
}
# What one cell has to hold for its header to be believed: `cell` and `tin` have other meanings.
_UNDER_ITS_HEADER = {
    "national id": r"\d{3}",
    "bank account": r"(^|[^\d.,])(\d[ -]?){5,}\d(\.0)?($|[^\d.,])|\d\.\d{3}\.\d{3}|\d{5}\.\d{5}",
    "email": "@",
    "phone": r"(\d\D{0,2}){7}",
    "address": r"\pL",
}
# Under a header that may mean something else, as `DL` and `Soc Sec Tax` do: long, and no amount.
_LONG_CODE = r"(^|[^\d.,£$€-])(\d[ -]?){6,}\d(\.0)?($|[^\d.,])|\d\.\d{3}\.\d{3}-"
_DAY_OF = re.compile(r"(?:^|_)(?:day|dd|dia|jour|tag|giorno|dag)(?:_|$)")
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


def sensitive_kind(
    header: str, cells: pa.Array, *, is_of_people: bool = False, beside: Sequence[str] = ()
) -> str | None:
    """What a column's distinct cells seem to hold, in words. None if it is nothing of the kind.

    `beside` has the headers of its table.
    """
    if kind := _announced(header, cells, beside):
        return _NOUNS[kind]
    for noun in _NOUNS.values():
        if showing_kind(cells, noun).true_count:
            return noun
    is_unexplained = is_of_people and not _OF_AN_EVENT.search(header.lower())
    return BIRTH_DATE if is_unexplained and _are_like_births(cells) else None


def showing_kind(cells: pa.Array, noun: str) -> pa.Array:
    """Which cells show by themselves what `sensitive_kind` called their column."""
    (kind,) = (kind for kind, own in _NOUNS.items() if own == noun)
    if kind == "birth":
        return labelled(cells, kind)
    if kind == "bank account":
        shaped = cells.filter(pc.match_substring_regex(cells, ACCOUNT_SHAPE)).unique()
        found = pc.is_in(cells, pa.array(holding_accounts(shaped.to_pylist()), cells.type))
    else:
        found = pc.match_substring_regex(cells, _ANYWHERE[kind])
    return found if kind in ("email", "address") else pc.or_(found, labelled(cells, kind))


def _announced(header: str, cells: pa.Array, beside: Sequence[str]) -> str | None:
    """The kind that the header names, if a cell bears it out."""
    is_quantity = header_names(re.sub(r"(?i)tax[\W_]*(?=id|payer)", "", header), "quantity")
    for kind, pattern in _UNDER_ITS_HEADER.items():
        if not header_names(header, kind):
            continue
        is_clear = header_names(header, kind, is_clear=True)
        if kind in ("national id", "bank account") and (is_quantity or not is_clear):
            if (is_clear or not is_quantity) and _has_long_code(cells):
                return kind
        elif _any_holds(cells, pattern):
            return kind
    is_account = not is_quantity and header_names(header, "account") and _has_long_code(cells)
    if is_account and any(header_names(other, "bank") for other in (header, *beside)):
        return "bank account"
    if not is_birth_column(header):
        return None
    is_day = _DAY_OF.search(snake_case(header)) and _any_holds(cells, r"\d")
    return "birth" if is_day or has_full_dates(cells) else None


def _has_long_code(cells: pa.Array) -> bool:
    are_days = pc.match_substring_regex(cells, r"^(\d{4}-\d\d-\d\d|\d\d-\d\d-\d{4})\b")
    return _any_holds(cells.filter(pc.invert(are_days)), _LONG_CODE)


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
