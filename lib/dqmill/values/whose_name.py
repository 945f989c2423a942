"""Cells that hold a person's name and are not simply about that person, and those about nobody."""

import re

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.values.given_names import is_given_name, short_forms
from dqmill.values.name_words import CREDENTIALS, GENERATIONS, RANKS, TITLES
from dqmill.values.text import fold, squeeze, words_of
from dqmill.values.words import word_list

# For Arrow, on the words of a whole name: `not identified`, `police officer`, `witness 2`.
_ROLE = f"({'|'.join([*word_list('nobody_words'), *sorted(RANKS)])})"
NOBODY = (
    r"^(na|(not|none of|same as|to be|unable to) .+|(see|as) (above|below)"
    rf"|{_ROLE}( {_ROLE})*( (no )?\d+| [a-z])?)$"
)

_RELATIVE = r"\b(?:wife|widow|husband|spouse|son|daughter|mother|father|parents?|family) of\b"
_MARRIED = frozenset({"mrs", "mme", "madame"})
_HINT = rf"(?i)[&+;/|\n]|\b(and|und|et|or|of|{'|'.join(sorted(_MARRIED))})\b|,.*,.*,"
_FIRST_OF_A_LIST = r"^\W*(?P<word>\pL+)\.? [^,]*\pL\pL,.*\pL\.? \pL\pL"
_ASIDE = re.compile(r'\([^()]*\)|"[^"]*"|“[^”]*”')
_NOBLE = re.compile(r"\b((?:von|zu)(?: [\w-]+)?) und\b")
_JOINED = re.compile(rf"\w\.?,?(?: ?[&+] ?| (?:and|und|et|or) )\w|{_RELATIVE}")
# These also stand within one name, as in `Test/Quill, Ann`. `s/o` is "son of".
_BETWEEN_NAMES = re.compile(r"(?<=\w\w)[. ]*/ *(?=\w\w)|[;|]")
_NO_NAME = TITLES | CREDENTIALS | GENERATIONS.keys()
_MENS_NAMES = frozenset(" ".join(word_list("mens_names")).split())


def may_name_others(names: pa.Array) -> list[int]:
    """The places of the few names that `name_with_others` need look at."""
    listed = pc.utf8_lower(pc.struct_field(pc.extract_regex(names, _FIRST_OF_A_LIST), 0))
    starts_a_list = pc.is_in(listed, pa.array([*short_forms(), *TITLES]))
    found = pc.or_(pc.match_substring_regex(names, _HINT), starts_a_list)
    return list(pc.indices_nonzero(found).to_pylist())


def name_with_others(text: str, surname: str = "") -> str | None:
    """What stands for the given name of `Al and Bo Test`, or of `Mrs. Albert Test`, who is not Al.

    It has several words, as no given name does. None for one person's own name.
    """
    plain = _ASIDE.sub(" ", text := fold(text.replace("\n", ";")))
    left_out = {"and", *GENERATIONS, *words_of(surname)}
    words = [word for word in words_of(plain) if word not in left_out]
    if _JOINED.search(_NOBLE.sub(r"\1", squeeze(plain))) or _is_a_list(plain):
        return " ".join(["with", *words])
    given = [word for word in words if word not in _NO_NAME and word not in _MARRIED]
    if given and given[0] in _MENS_NAMES and not _MARRIED.isdisjoint(words_of(text)):
        return " ".join(["mrs", *given])
    return None


def _is_a_list(text: str) -> bool:
    if sum(len(_names_in(piece)) > 1 for piece in _BETWEEN_NAMES.split(text)) > 1:
        return True
    pieces = list(filter(None, map(_names_in, text.split(","))))
    # `Al Test, Bo Quill` and `Test, Al, Quill, Bo`, but not `Martin Test, Ann Mary`.
    whole = [own for own in pieces if len(own) > 1 and not is_given_name(own[-1])]
    if sum(is_given_name(own[0]) for own in whole) > 1:
        return True
    return len(pieces) > 3 and all(is_given_name(own[0]) for own in pieces[1:4:2])


def _names_in(text: str) -> list[str]:
    return [word for word in words_of(text) if len(word) > 1 and word not in _NO_NAME]
