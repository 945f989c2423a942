"""Comparing politicians' names, which publishers shorten, reorder and abbreviate."""

import re
from functools import cache
from itertools import product
from typing import NamedTuple

from anyascii import anyascii
from dqmill.match import JaroWinklerSimilarity
from nicknames import NickNamer

from lib.records import NAME_PARTS

PARTICLES = {"de", "del", "la", "le", "van", "von", "der", "st", "mc", "mac", "o", "d"}
ABBREVIATIONS = {"wm": "william", "chas": "charles", "geo": "george", "thos": "thomas"}
NICKNAMES = NickNamer()


class Name(NamedTuple):
    called: tuple[str, ...]
    middle: tuple[str, ...]
    surname: tuple[str, ...]
    suffix: str


def surname_keys(surname):
    """`McMorris Rodgers` is found under either word, and `De Lauro` as `DeLauro`."""
    return sorted({"".join(words(surname))} | set(words(surname)) - PARTICLES)


def compare_names(one, other):
    return _compare(*(split(*(side[part] for part in NAME_PARTS)) for side in (one, other)))


@cache
def split(first, middle, last, suffix, nickname):
    given = tuple(ABBREVIATIONS.get(word, word) for word in words(first) + words(middle))
    # `C. Scott Franklin` is called Scott.
    first_full = next((word for word in given if len(word) > 1), "")
    called = tuple(filter(None, (first_full, *words(nickname))))
    rest = tuple(word for word in given if word != first_full)
    return Name(called, rest, words(last), "Jr" if suffix == "II" else suffix)


@cache
def _compare(a, b):
    """Whether the names are the same, related or in conflict, and what else supports them."""
    if a.suffix and b.suffix and a.suffix != b.suffix:
        return "conflict", 0
    shorter, longer = sorted((set(a.surname), set(b.surname)), key=len)
    if "".join(a.surname) != "".join(b.surname) and not shorter <= longer:
        return "conflict", 0
    support = 0.02 * bool(a.suffix and a.suffix == b.suffix)
    if any_alike(a.called, b.called):
        ours, theirs = other_names(a, b), other_names(b, a)
        if not (ours and theirs):
            return "same", support
        if any_alike(ours, theirs, initials=True):
            return "same", support + 0.02
        return "related", -0.02
    # One goes by a middle name, or is known by initials.
    if any_alike(a.called, b.middle) or any_alike(a.middle, b.called):
        return "related", support
    if any_alike(a.called + a.middle, b.called + b.middle, initials=True):
        return "related", -0.02
    return "conflict", 0


def other_names(name, other):
    """Middle names and initials, without those that only repeat what the person is called."""
    return [word for word in name.middle if not any_alike([word], other.called)]


def any_alike(ours, theirs, initials=False):
    pairs = product(ours, theirs)
    return any(alike(a, b) or (initials and (a == b[0] or b == a[0])) for a, b in pairs)


@cache
def alike(a, b):
    if min(len(a), len(b)) < 2:
        return False
    shortened = min(len(a), len(b)) > 2 and (a.startswith(b) or b.startswith(a))
    familiar = a in NICKNAMES.nicknames_of(b) or b in NICKNAMES.nicknames_of(a)
    return a == b or shortened or familiar or JaroWinklerSimilarity().sim(a, b) > 0.93


@cache
def words(text):
    return tuple(re.findall("[a-z]+", anyascii(text).lower().replace("'", "")))
