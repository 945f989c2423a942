"""How two names of organisations differ. One word can part two bodies, however common it is."""

import re
from enum import IntEnum
from functools import lru_cache

from dqmill.values import are_two_names, spelling_key, take_legal_form, word_list
from rapidfuzz.distance import OSA
from rapidfuzz.fuzz import partial_ratio

_SMALL_WORDS, _SISTER_WORDS = (frozenset(word_list(f"{own}_words")) for own in ("small", "sister"))
_TITLES, _KINDS = frozenset(word_list("titles")), frozenset(word_list("kinds_of_body"))
_ACCOUNT_NUMBER = re.compile(r"\d{6}")
_SHORTEST_WITH_TYPO = 5
# In words. A longer text is a title, which one word does not make another.
_LONGEST_NAME = 8
# In letters. Hardly any two words as long as the second differ in one or two.
_SHORTEST_WORD, _SHORTEST_UNMISTAKABLE = 4, 11
# The likeness under which two words are unlike, and in percent that of a name to part of another.
_UNLIKE, _UNLIKE_IN_PART = 0.5, 70
_NUMBER = re.compile(r"\d+|[ivx]{1,4}")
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
    (ours, our_form), (theirs, their_form) = _split(one), _split(other)
    ours, theirs = list(ours), list(theirs)
    # One name may leave these out, but Mr is not Mrs, nor Ltd PLC.
    if our_form and their_form and our_form != their_form:
        return Difference.SISTER
    for place, is_optional in (
        (0, _ACCOUNT_NUMBER.search),
        (0, _TITLES.__contains__),
        (-1, _ACCOUNT_NUMBER.search),
    ):
        having = [name for name in (ours, theirs) if len(name) > 1 and is_optional(name[place])]
        if len({name.pop(place) for name in having}) > 1:
            return Difference.SISTER
    if "".join(ours) == "".join(theirs) or sorted(ours) == sorted(theirs):
        return Difference.NONE if ours else Difference.ANOTHER_NAME
    extra = [word for word in ours if word not in theirs]
    lacking = [word for word in theirs if word not in ours]
    if any(word in _SISTER_WORDS or _NUMBER.fullmatch(word) for word in extra + lacking):
        return Difference.SISTER
    if len(extra) == len(lacking) == 1 and _is_a_typo(extra[0], lacking[0]):
        return Difference.TYPO
    explained = _stand_for(extra, lacking) or _stand_for(lacking, extra)
    return Difference.PARTIAL if explained else Difference.ANOTHER_NAME


@lru_cache(maxsize=2**16)
def _split(name: str) -> tuple[list[str], str | None]:
    """The words that count, and the legal form, which an account number may follow."""
    words = name.split()
    account = [words.pop()] if words[1:] and _ACCOUNT_NUMBER.search(words[-1]) else []
    words, form = take_legal_form(words)
    return [word for word in words if word not in _SMALL_WORDS] + account, form


def are_only_sisters(one: str, other: str) -> bool:
    """Whether all that differs is a legal form, or words such as East and Holdings."""
    (ours, our_form), (theirs, their_form) = _split(one), _split(other)
    own = {*ours} ^ {*theirs}
    return own <= _SISTER_WORDS and bool(own or len({our_form, their_form} - {None}) > 1)


def _only_change(one: str, other: str) -> tuple[str, str] | None:
    """The two words, if one stands in the other's place and all else is equal."""
    ours, theirs = (name.split() for name in (one, other))
    if len(ours) != len(theirs) or len(ours) > _LONGEST_NAME:
        return None
    changed = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    return changed[0] if len(changed) == 1 else None


def swap_a_rare_word(one: str, other: str, rare: frozenset[str]) -> bool:
    """Whether all that differs is two rare and unlike words, as in Moor and Nun Monkton."""
    if not (changed := _only_change(one, other)) or not rare.issuperset(changed):
        return False
    a, b = changed
    return (a + b).isalpha() and a[0] != b[0] and OSA.normalized_similarity(a, b) < _UNLIKE


def share_only_a_kind(one: str, other: str) -> bool:
    """Whether two names are unlike, but for words such as Council."""
    ours, theirs = _split(one)[0], _split(other)[0]
    shared = {*ours} & {*theirs}
    if not shared or not shared <= _KINDS:
        return False
    rest = [" ".join(word for word in name if word not in _KINDS) for name in (ours, theirs)]
    is_unlike = all(rest) and partial_ratio(*rest) < _UNLIKE_IN_PART
    return is_unlike and difference(one, other) == Difference.ANOTHER_NAME


def differ_by_a_word(one: str, other: str) -> bool:
    """Whether all that differs is a number, or a word such as Painting and Printing."""
    if not (changed := _only_change(one, other)):
        return False
    if all(map(_NUMBER.fullmatch, changed)):
        return len({number.lstrip("0") for number in changed}) > 1
    if min(map(len, changed)) < _SHORTEST_WORD:
        return False
    a, b = changed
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
