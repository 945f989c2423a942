"""Rules hold RE2's patterns. This respells one so that PostgreSQL or Java reads it the same way.

Flags and shorthand classes, on which the three disagree, are all written out.
"""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from dqmill.core import DqError

_ESCAPE = r"\\Q.*?(?:\\E|\Z)|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\0[0-7]{0,2}|\\[1-7][0-7]{1,2}|\\."
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[\^?\]?(?:\\.|[^\]])*\]|\(\?P?<\w+>|\(\?[-a-zA-Z]*[:)]|\{{\d+(?:,\d*)?\}}|.", re.S
)
_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.S)
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_SHORTHANDS = {"d": ["09"], "s": ["\t\n", "\f\r", "  "], "w": ["09", "AZ", "__", "az"]}
_LAST_CASED = 0x1F000
Ranges = list[tuple[int, int]]


class Flavour(NamedTuple):
    end: str
    code_point: str
    has_categories: bool


POSTGRES = Flavour("$", r"\U{:08x}", has_categories=False)
JAVA = Flavour(r"\z", r"\x{{{:x}}}", has_categories=True)


@cache
def respelt(pattern: str, flavour: Flavour) -> str:
    parts: list[str] = []
    scopes: list[set[str]] = [set()]
    for token in _TOKEN.findall(pattern):
        flags = scopes[-1]
        if token[0] == "(":
            has_flags = token[-1] in ":)"
            on, _, off = token[2:-1].partition("-") if has_flags else ("", "", "")
            if token[-1] == ")":
                scopes.pop()
            else:
                parts.append("(?:" if has_flags else "(")
            scopes.append((flags | set(on)) - set(off))
        elif token == ")":
            scopes.pop()
            parts.append(token)
        else:
            parts.append(_atom(token, flags, flavour))
    return "".join(parts)


def _atom(token: str, flags: set[str], flavour: Flavour) -> str:
    anchors = {r"\A": "^", r"\z": flavour.end, "^": "^", "$": flavour.end}
    if "m" in flags:
        anchors |= {"^": r"(?<![^\n])", "$": r"(?![^\n])"}
    if token in anchors:
        return anchors[token]
    if token in ("*", "+", "?", "|") or (token[0] == "{" and len(token) > 1):
        return token
    if token == ".":
        return r"[\s\S]" if "s" in flags else r"[^\n]"
    if token.startswith(r"\Q"):
        quoted = token[2:].removesuffix(r"\E")
        return "".join(_atom(rf"\x{{{ord(letter):x}}}", flags, flavour) for letter in quoted)
    is_class = token[0] == "["
    negated = "^" if token.startswith("[^") else ""
    body = token[1 + len(negated) : -1] if is_class else token
    members = "".join(_members(body, "i" in flags, flavour))
    return members if not is_class and len(members) == 1 else f"[{negated}{members}]"


def _members(body: str, any_case: bool, flavour: Flavour) -> Iterator[str]:
    for first, last in _MEMBER.findall(body):
        is_set = first[0] == "\\" and first[1] in "pPdDsSwW"
        if is_set and first[1] in "pP" and flavour.has_categories:
            yield rf"\{first[1]}{{{first[2:].strip('{}')}}}"
        else:
            ranges = _set(first) if is_set else [(_code(first), _code(last or first))]
            ranges = ranges + _other_cases(ranges) if any_case else ranges
            for low, high in _outside(ranges) if is_set and first[1].isupper() else ranges:
                yield "-".join(_letter(code, flavour) for code in dict.fromkeys([low, high]))
        if is_set and last:
            # No range starts at a set, so this hyphen stands for itself.
            yield from _members(rf"\-{last}", any_case, flavour)


def _code(token: str) -> int:
    if token[0] != "\\":
        return ord(token)
    if token[1] == "x":
        return int(token[2:].strip("{}"), 16)
    if token[1].isdigit():
        return int(token[1:], 8)
    if token[1].isalpha() and token[1] not in _CONTROLS:
        raise DqError(f"its patterns have no {token}")
    return ord(_CONTROLS.get(token[1], token[1]))


def _letter(code: int, flavour: Flavour) -> str:
    return chr(code) if chr(code).isalnum() else flavour.code_point.format(code)


def _set(token: str) -> Ranges:
    if token[1] in "pP":
        return _category(token[2:].strip("{}"))
    return [(ord(ends[0]), ord(ends[1])) for ends in _SHORTHANDS[token[1].lower()]]


def _outside(ranges: Ranges) -> Ranges:
    gaps, start = [], 1
    for low, high in [*sorted(ranges), (sys.maxunicode + 1, 0)]:
        if start < low:
            gaps.append((start, low - 1))
        start = max(start, high + 1)
    return gaps


def _other_cases(ranges: Ranges) -> Ranges:
    inside = {code for low, high in ranges for code in range(low, min(high + 1, _LAST_CASED))}
    others = (code for cases in _cases() if inside & cases for code in sorted(cases - inside))
    return [(code, code) for code in others]


@cache
def _cases() -> list[set[int]]:
    """The letters that differ only in case. Some have three, as the Greek sigma has."""
    found = defaultdict(set)
    for letter in map(chr, range(_LAST_CASED)):
        spellings = (letter.casefold(), letter.lower(), letter)
        found[next(one for one in spellings if len(one) == 1)].add(ord(letter))
    return [cases for cases in found.values() if len(cases) > 1]


@cache
def _category(name: str) -> Ranges:
    """PostgreSQL's own classes follow the database's locale, so the code points are listed."""
    ranges = []
    # The planes above these hold no letter, digit or space.
    for inside, run in groupby(range(1, 0x40000), lambda code: _is_in(name, code)):
        if inside:
            codes = list(run)
            ranges.append((codes[0], codes[-1]))
    if not ranges:
        raise DqError(f"its patterns have no class {name}")
    return ranges


def _is_in(category: str, code: int) -> bool:
    return unicodedata.category(chr(code)).startswith(category)
