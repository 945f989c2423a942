"""Users write Python's regular expressions; SQL engines run RE2's, which is fast and smaller."""

import re
import sys
import unicodedata
import warnings
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError
from dqmill.rules.arrays import text_array
from dqmill.rules.expressions import Expr, accepted_by, column, sql

Anchor = Literal["search", "match", "fullmatch"]
_ANCHORED = {"search": "{}", "match": "^(?:{})", "fullmatch": "^(?:{})$"}
# RE2 reads these as ASCII only, so `\w+` would refuse José.
_UNICODE_CLASSES = {r"\w": r"\pL\pN_", r"\s": r"\s\v\x1c-\x1f\x85\pZ"}
_PYTHON_ONLY = (r"\b", r"\B", "{,")
_TOKEN = re.compile(r"\\[pP]\{[^}]*\}|\\.|\[\^?\]?|\{,|.", re.DOTALL)
_MULTILINE = re.compile(r"\(\?[a-z]*m")
_COMMENTED = re.compile(r"\(\?(#|[a-z]*x).*\[", re.DOTALL)


def matches(name: str, pattern: str, anchor: Anchor) -> Expr:
    """Whether a column's cell matches, in the sense of the `re` function called `anchor`."""
    compile_pattern(pattern)
    translated = _for_re2(pattern)
    if translated is None:
        test = getattr(compile_pattern(_for_python(pattern)), anchor)
        return accepted_by(name, lambda text: test(text) is not None)
    return regex_like(column(name), _ANCHORED[anchor].format(translated))


def regex_like(text: Expr, re2_pattern: str) -> Expr:
    return sql("REGEXP_LIKE(:x, :pattern)", x=text, pattern=re2_pattern)


def compile_pattern(pattern: object) -> re.Pattern[str]:
    if not isinstance(pattern, str):
        raise DqError(f"A pattern must be text, not {pattern!r}.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile("".join(_spelt_out(*token) for token in _tokens(pattern)))
    except (re.error, OverflowError, RecursionError) as error:
        raise DqError(f"{pattern!r} is not a regular expression: {error}.") from None


def _spelt_out(token: str, in_class: bool) -> str:
    """Python has no Unicode categories, such as \\p{L}, so it gets their characters."""
    if token[:3] not in (r"\p{", r"\P{"):
        return token
    name, is_wanted = token[3:-1], token[1] == "p"
    if not name or not any(category.startswith(name) for category, _ in _category_ranges()):
        raise re.error(f"{token} is no general category of Unicode, such as L or Nd")
    members = "".join(
        span for category, span in _category_ranges() if category.startswith(name) == is_wanted
    )
    return members if in_class else f"[{members}]"


@cache
def _category_ranges() -> list[tuple[str, str]]:
    ranges, first = [], 0
    for category, run in groupby(map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))):
        last = first + len(list(run)) - 1
        ranges.append((category, rf"\U{first:08x}-\U{last:08x}"))
        first = last + 1
    return ranges


def _for_re2(pattern: str) -> str | None:
    """The same pattern for RE2, or None where only Python can say what it means."""
    parts = []
    for token, in_class in _tokens(pattern):
        letters = _UNICODE_CLASSES.get(token.lower())
        if token in _PYTHON_ONLY or (
            in_class and (token[0] == "[" or (letters and token.isupper()))
        ):
            return None
        if letters:
            token = letters if in_class else f"[{'^' * token.isupper()}{letters}]"
        parts.append(token)
    translated = "".join(parts)
    try:
        pc.match_substring_regex(text_array([""]), translated)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    return translated


def _for_python(pattern: str) -> str:
    """With RE2's digits and end of text, so that adding a lookaround changes no other verdict."""
    if _COMMENTED.search(pattern):
        # A bracket in a comment opens no class.
        return pattern
    inside = {r"\d": "0-9", r"\D": r"\x00-/:-\U0010ffff"}
    outside = {token: f"[{members}]" for token, members in inside.items()}
    if not _MULTILINE.search(pattern):
        outside["$"] = r"\Z"
    return "".join(
        (inside if in_class else outside).get(token, token) for token, in_class in _tokens(pattern)
    )


def _tokens(pattern: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it stands inside square brackets."""
    in_class = False
    for token in _TOKEN.findall(pattern):
        yield token, in_class
        in_class = token != "]" if in_class else token[0] == "["
