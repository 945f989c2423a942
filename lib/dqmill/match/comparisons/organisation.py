"""How two names of organisations differ. One word can part two bodies, however common it is."""

import re
from enum import IntEnum

from dqmill.values import LEGAL_FORMS, are_two_names, spelling_key
from rapidfuzz.distance import OSA

_FORMS = frozenset(map(str.lower, LEGAL_FORMS))
_SMALL_WORDS = frozenset({"the", "and", "of", "for"})
_TITLES = frozenset({"mr", "mrs", "ms", "miss", "dr", "messrs"})
_ACCOUNT_NUMBER = re.compile(r"\d{6}")
# What is added to a name to make that of a neighbour, a parent or a sister.
_SISTERLY = re.compile(r"(north|south|east|west)(ern|east|west)?|central|holdings?|i{2,3}|iv|\d+")
_SHORTEST_WITH_TYPO = 5
# In words. A longer text is a title, which one word does not make another.
_LONGEST_NAME = 8
# In letters. Hardly any two words as long as the second differ in one or two.
_SHORTEST_WORD, _SHORTEST_UNMISTAKABLE = 4, 11
_NUMBER = re.compile(r"[1-9]\d*|[ivx]{1,4}")
_HISSES = str.maketrans("cz", "ss")
# Letters for each edit that is allowed: in words that are run together, and in one word.
_JOINED_LETTERS_PER_EDIT, _LETTERS_PER_EDIT = 8, 4


class Difference(IntEnum):
    NONE = 0
    TYPO = 1
    # One name has more words, or a word cut short. An address can still show them to be one.
    PARTIAL = 2
    ANOTHER_NAME = 3
    # The names say that these are two, as Ltd and PLC or East and West do.
    SISTER = 4


def difference(one: str, other: str) -> Difference:
    """Both are lower-case words with single spaces."""
    ours, theirs = ([w for w in name.split() if w not in _SMALL_WORDS] for name in (one, other))
    # One name may leave these out, but Mr is not Mrs, nor Ltd PLC.
    for place, is_optional in (
        (0, _ACCOUNT_NUMBER.search),
        (0, _TITLES.__contains__),
        (-1, _ACCOUNT_NUMBER.search),
        (-1, _FORMS.__contains__),
    ):
        having = [name for name in (ours, theirs) if len(name) > 1 and is_optional(name[place])]
        if len({name.pop(place) for name in having}) > 1:
            return Difference.SISTER
    if "".join(ours) == "".join(theirs) or sorted(ours) == sorted(theirs):
        return Difference.NONE if ours else Difference.ANOTHER_NAME
    extra = [word for word in ours if word not in theirs]
    lacking = [word for word in theirs if word not in ours]
    if any(map(_SISTERLY.fullmatch, extra + lacking)):
        return Difference.SISTER
    if len(extra) == len(lacking) == 1 and _is_a_typo(extra[0], lacking[0]):
        return Difference.TYPO
    explained = _stand_for(extra, lacking) or _stand_for(lacking, extra)
    return Difference.PARTIAL if explained else Difference.ANOTHER_NAME


def differ_by_a_word(one: str, other: str) -> bool:
    """Whether all that differs is a number, or a word such as Painting and Printing."""
    ours, theirs = (name.split() for name in (one, other))
    if len(ours) != len(theirs) or len(ours) > _LONGEST_NAME:
        return False
    changed = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    if len(changed) != 1:
        return False
    if all(map(_NUMBER.fullmatch, changed[0])):
        return True
    if min(map(len, changed[0])) < _SHORTEST_WORD:
        return False
    a, b = changed[0]
    if spelling_key(a).translate(_HISSES) == spelling_key(b).translate(_HISSES):
        return False
    # A letter that is dropped, added or swapped seldom makes another word, and a wrong one does.
    is_replaced = len(a) == len(b) and sorted(a) != sorted(b)
    return is_replaced and (a + b).isalpha() and len(a) < _SHORTEST_UNMISTAKABLE


def _is_a_typo(one: str, other: str) -> bool:
    is_long = max(len(one), len(other)) >= _SHORTEST_WITH_TYPO and (one + other).isalpha()
    return is_long and OSA.distance(one, other) == 1 and not are_two_names(one, other)


def _stand_for(words: list[str], others: list[str]) -> bool:
    """Whether each word may be one of the others misspelt or shortened, or several of them."""
    together, initials = "".join(others), "".join(other[0] for other in others)
    return OSA.distance("".join(words), together) <= len(
        together
    ) // _JOINED_LETTERS_PER_EDIT or all(
        (len(word) > 1 and word in initials) or any(_resembles(word, other) for other in others)
        for word in words
    )


def _resembles(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    is_close = (
        longer.startswith(shorter) or OSA.distance(one, other) <= len(longer) // _LETTERS_PER_EDIT
    )
    return is_close and not are_two_names(one, other)
