"""What the rules on one column can tell apart in its cells, read off their expressions.

Cells that differ in no such way get the same verdicts, so one of them can stand in for all.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow.compute as pc
from dqmill.rules.expressions import BLANKED, EXACT_IN_DOUBLE, SPELT_NUMBER, Expr
from dqmill.tables import mask_of, strings
from sqlglot import exp

# What a node's value is to the cell. None where it is the same for cells that are alike.
_Role = Literal["text", "number", "length"] | None
_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In)
# RE2's grouping and repeating, or else what matches one character. Flags and the like are neither.
_PIECE = re.compile(
    r"\(\?:|\((?!\?)|[)|^$*+?]|\{(?:0|[1-9][0-9]*)(?:,(?:[1-9][0-9]*)?)?\}"
    r"|(?P<atom>\[\^?+\]?+(?:\\.|[^][\\])*\]|\\[dDsSwW]|\\[pP](?:\{\w+\}|[A-Z])|\\\W|[^\\[{(])",
    re.DOTALL,
)
_ASCII = [chr(code) for code in range(128)]


class _AnyDifferenceError(Exception):
    """The expression does more with a cell than is understood here."""


@dataclass
class Distinctions:
    """All that counts besides whether a cell is blank."""

    # "integer" or "number", for each way in which the cell is read as one.
    casts: set[str] = field(default_factory=set)
    # The constants with which its number, its length and its text are compared.
    numbers: set[float] = field(default_factory=set)
    lengths: set[float] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    # The pieces of its patterns that match one character. None where it has no pattern.
    atoms: set[str] | None = None

    @property
    def reads_text(self) -> bool:
        return bool(self.casts or self.words) or self.atoms is not None

    @cached_property
    def alphabet(self) -> bytes:
        """For `bytes.translate`: one character for all that no pattern or word tells apart."""
        characters, spelt = strings(_ASCII), set("".join(self.words))
        tests = [mask_of(pc.match_substring_regex(characters, atom)) for atom in self.atoms or ()]
        tests.append(np.array([ord(letter) * (letter in spelt) for letter in _ASCII]))
        kinds = list(zip(*(test.tolist() for test in tests), strict=True))
        chosen = {kind: code for code, kind in enumerate(kinds)}
        return bytes([*(chosen[kind] for kind in kinds), *range(128, 256)])

    def _role(self, node: Expr) -> _Role:
        if kind := node.meta_get(SPELT_NUMBER):
            self.casts.add(kind)
            for call in node.find_all(exp.Anonymous):
                if call.name == BLANKED:
                    self._role(call)
            return "number"
        if isinstance(node, exp.Column):
            return "text"
        if isinstance(node, exp.Anonymous) and node.name == BLANKED:
            self.words.update(json.loads(node.expressions[1].name))
            return "text"
        if not (roles := set(map(self._role, node.iter_expressions())) - {None}):
            return None
        if len(roles) > 1:
            raise _AnyDifferenceError
        return self._role_above(node, roles.pop())

    def _role_above(self, node: Expr, role: _Role) -> _Role:
        """That of a node which has an operand in this role."""
        is_case = isinstance(node, exp.Case) and node.this is None
        is_branch = isinstance(node, exp.If) and self._role(node.this) is None
        if is_case or is_branch or isinstance(node, exp.Paren | exp.Coalesce):
            return role
        if isinstance(node, exp.Length) and role == "text":
            return "length"
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return None
        if isinstance(node, exp.IsNan) and role == "number":
            return None
        constants = [part for part in node.iter_expressions() if part is not node.this]
        if isinstance(node, exp.RegexpLike) and role == "text" and len(constants) == 1:
            self.atoms = (self.atoms or set()) | _atoms(_word(constants[0]))
        elif isinstance(node, exp.EQ | exp.NEQ | exp.In) and role == "text":
            self.words.update(map(_word, constants))
        elif isinstance(node, _COMPARISONS) and role != "text":
            (self.numbers if role == "number" else self.lengths).update(map(_number, constants))
        else:
            raise _AnyDifferenceError
        return None


def distinctions_of(conditions: Iterable[Expr]) -> Distinctions | None:
    """None where any two cells that differ may be told apart."""
    found = Distinctions()
    try:
        if any(found._role(condition) for condition in conditions):
            return None
    except (_AnyDifferenceError, RecursionError):
        return None
    return None if found.casts and found.atoms is not None else found


def _atoms(pattern: str) -> set[str]:
    pieces = list(_PIECE.finditer(pattern))
    if sum(len(piece[0]) for piece in pieces) < len(pattern):
        raise _AnyDifferenceError
    return {piece["atom"] for piece in pieces if piece["atom"]}


def _word(constant: Expr) -> str:
    if not constant.is_string:
        raise _AnyDifferenceError
    return constant.name


def _number(constant: Expr) -> float:
    if constant.is_int and abs(constant.to_py()) < EXACT_IN_DOUBLE:
        return float(constant.to_py())
    is_double = type(constant) is exp.Cast and constant.is_type("double")
    if not is_double or (value := float(_word(constant.this))) != value:
        raise _AnyDifferenceError
    return value
