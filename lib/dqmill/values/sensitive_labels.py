"""The words that announce a private value, as a header or as a label within a note."""

import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.values.months import MONTHS
from dqmill.values.text import snake_case
from dqmill.values.words import word_list

_GAP = r"[ ._/'’-]{0,2}"
_LONGEST_DOTTED = 4
# What may stand between a label and its value: `SSN (last known) is`, `geb. am`.
_BETWEEN = (
    r"(?:[^a-z0-9]{0,4}(?:\([a-z /]{1,20}\)|is|was|of|on|the|as|listed|given|dat[eo]|datum|dt|am"
    r"|ist|le|est|el|es|il|em|op|den|de)){0,3}[^a-z0-9]{0,4}"
)
_VALUES = {
    "national id": r"(?:[a-z]{1,6} ?)?(?:(?:\d[ ./-]?){6}\d|\d{6}|\d\d[a-z]\d\d[a-z]\d{3})"
    r"|[x*]{3}-?[x*]{2}-?\d{4}",
    "bank account": r"(?:[a-z]{2}\d\d ?[a-z]{4} ?|[a-z]{2})?(?:\d[ -]?){5}\d",
    "phone": r"(?:\d[ ()./-]{0,2}){8}\d",
}


def header_names(header: str, kind: str, *, is_clear: bool = False) -> bool:
    """Whether it has a phrase of this kind. `is_clear` leaves out those with other meanings."""
    words = re.sub(r"(?<=[a-z])(?=\d)", " ", snake_case(header).replace("_", " "))
    phrases = _phrases(kind, is_clear=True)
    if kind in (*_VALUES, "address", "email"):
        phrases = f"(?:{_phrases('whose', is_clear=True)}|{_number()})?(?:{phrases})"
    if not is_clear and (others := _phrases(kind, is_clear=False)):
        phrases += f"|{others}"
    return bool(re.search(rf"\b(?:{phrases})(?:s|id|last|{_number()})?\b", words))


def labelled(cells: pa.Array, kind: str) -> pa.Array:
    """Which cells have a label of this kind followed by its value, as in `DOB 04/05/1991`."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKD"), r"\pM", "")
    return pc.match_substring_regex(cells, _label_and_value(kind), ignore_case=True)


@cache
def _label_and_value(kind: str) -> str:
    if kind == "birth":
        month = rf"(?:{'|'.join(sorted({name[:3] for name in MONTHS}))}|fev|aou|jui)[a-z]*\.?"
        day = r"\d\d?(?:st|nd|rd|th|er|\.)?"
        dates = (
            r"\d{1,4}[-/. ]{1,2}\d\d?[-/. ]{1,2}\d\d|\d{4}[-/.]\d\d?[-/.]\d|\d{8}\b|\d{6}\b"
            rf"|{day}(?: of| de)?[ /-]?{month}(?: de)?[ ,/-]*\d\d|{month} ?{day},? \d\d"
        )
        # The list's own pattern for `dob` would take the first digit of `DOB040591`.
        return rf"(?:(?:{'|'.join(word_list('births'))})[a-z]*|\bdob){_BETWEEN}(?:{dates})"
    label = f"(?:{_phrases(kind, is_clear=True)})(?:{_GAP}{_number()})?"
    # Invoices are numbered as in SIN0012345, so such a word must be marked as a label.
    if others := _phrases(kind, is_clear=False):
        label += f"|(?:{others})(?:{_GAP}{_number()}|\\.? ?:)"
    return rf"(?:^|[^a-z0-9])(?:{label}){_BETWEEN}(?:{_VALUES[kind]})"


@cache
def _phrases(kind: str, *, is_clear: bool) -> str:
    lines = dict(line.split(": ") for line in word_list("sensitive_headers"))
    listed = [kind, *lines[kind].split(", ")]
    chosen = (phrase.removesuffix("?") for phrase in listed if phrase.endswith("?") != is_clear)
    return "|".join(_GAP.join(map(_word, phrase.split())) for phrase in chosen)


def _number() -> str:
    return f"(?:#|{_phrases('number', is_clear=True)})"


def _word(word: str) -> str:
    if word == "#":
        return _number()
    if "*" in word:
        return word.replace("*", "[a-z]*")
    return (_GAP if len(word) <= _LONGEST_DOTTED else "").join(word)
