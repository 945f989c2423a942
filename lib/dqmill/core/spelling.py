"""What someone meant by a name that is not known."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from heapq import nlargest

_LEAST_LIKENESS = 0.75
# Comparing two names is slow, so of a long list only the likeliest are compared.
_SHORTLIST = 200
_LONGEST_COMPARED = 200
_MOST_LISTED = 24
_WORD = re.compile(r"[^\W_]+")


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that is spelt nearly so, or else has these words and more, or fewer."""
    words = _words(name)
    wanted = " ".join(words)
    options = {" ".join(_words(option)): option for option in reversed(_shortlist(wanted, known))}
    close = get_close_matches(wanted, options, 1, _LEAST_LIKENESS) or sorted(
        (key for key in options if f" {key} " in f" {wanted} " or f" {wanted} " in f" {key} "),
        key=lambda key: abs(len(key) - len(wanted)),
    )
    return options[close[0]] if words and close else None


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """A hint to follow the name in a list."""
    meant = nearest(name, known)
    return None if meant is None else f'did you mean "{meant}"?'


def choose_from(name: str, choices: Collection[str], otherwise: str | None = None) -> str:
    """An error's advice: the likely choice, or else `otherwise`, or else the choices."""
    if hint := did_you_mean(name, choices):
        return hint[0].upper() + hint[1:]
    if otherwise is not None:
        return otherwise
    is_short = len(choices) <= _MOST_LISTED
    return f"Choose from: {', '.join(sorted(choices))}." if is_short else "See the docs."


def _words(name: str) -> list[str]:
    return _WORD.findall(name[:_LONGEST_COMPARED].casefold())


def _shortlist(wanted: str, known: Iterable[str]) -> list[str]:
    options = list(known)
    if len(options) <= _SHORTLIST:
        return options
    bigrams = {wanted[start : start + 2] for start in range(max(1, len(wanted) - 1))}

    def overlap(option: str) -> float:
        return sum(map(option.casefold().__contains__, bigrams)) / (len(option) + len(wanted) + 1)

    return nlargest(_SHORTLIST, options, key=overlap)
