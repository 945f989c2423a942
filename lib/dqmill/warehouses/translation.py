"""Rewrites a query that was built for DuckDB, so that another engine gives the same answer.

SQLGlot respells syntax. What differs in meaning, or has no twin, is rewritten here.

An engine's own try-cast cannot serve: PostgreSQL 15 has none, and Spark's takes "1d" for a number.
So a pattern decides what casts, and the engine converts only what the pattern lets through.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from dqmill.core import DqError
from dqmill.rules import (
    BLANKED,
    IN_PYTHON,
    Expr,
    literal,
    regex_like,
    row_position,
    shared,
    sql,
    without,
)
from dqmill.warehouses.regex import Flavour, respelt
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

_LARGEST_DOUBLE = 1.7976931348623157e308
_SPACE = r"[\t-\r ]*"
_PLAIN_NUMBER = r"^-?[0-9]{1,40}(?:\.[0-9]{1,40})?$"
_DIGITS = "[0-9]+(?:_[0-9]+)*"
_MANTISSA = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})"
_NUMBER = rf"^{_SPACE}[+-]?{_MANTISSA}(?:[eE][+-]?0*[0-9]{{1,4}})?{_SPACE}$"
_LEAP = "(?:0[48]|[2468][048]|[13579][26])"
_DAY = (
    "(?:(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])-"
    "(?:(?:0?[1-9]|1[0-2])-(?:0?[1-9]|1[0-9]|2[0-8])|(?:0?[13-9]|1[0-2])-(?:29|30)"
    f"|(?:0?[13578]|1[02])-31)|(?:[0-9]{{2}}{_LEAP}|{_LEAP}00)-0?2-29)"
)
_MINUTE, _SECOND = "(?:[01]?[0-9]|2[0-3]):[0-5]?[0-9]", ":[0-5]?[0-9]"
_OFFSET = "[+-](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?"
_ZONE = f" ?(?:Z|UTC|GMT|{_OFFSET})"
_PLAIN_TIME = rf"^{_DAY}(?:[T ]{_MINUTE}{_SECOND}(?:\.[0-9]{{1,6}})?)?$"
_TIME = rf"^ *{_DAY}(?:(?:T| +){_MINUTE}(?:{_SECOND}(?:\.[0-9]*)?)?(?:{_ZONE})?)? *$"
# Each step mends a spelling that some engine refuses or rounds, on the way to `_PLAIN_TIME`.
_TIME_REPAIRS = [
    ("^ +| *(?:Z|UTC|GMT)? *$", ""),
    ("^([0-9-]+)[T ]+([0-9]+:[0-9]+)([ +-].*|)$", r"\1 \2:00\3"),
    (r"^([0-9-]+)[T ]+([0-9:]+)\.?([0-9]{0,6})[0-9]* ?(.*)$", r"\1 \2.\3#\4"),
    (r"\.?#", ""),
    ("([+-][0-9][0-9])([0-9][0-9])$", r"\1:\2"),
]
_DIRECTIVES = {"%Y": "1900-", "%m": "1-", "%d": "1 ", "%H": "0:", "%M": "0:", "%S": "0"}


class Translator(ABC):
    title: ClassVar[str]
    dialect: ClassVar[str]
    # None where the engine's patterns are RE2's.
    flavour: ClassVar[Flavour | None] = None

    def spelt_out(self, tree: Expr) -> Expr:
        """The first step, after which a tree holds only casts that cannot fail."""
        return self._explained(tree, _spelt_out)

    def respelt(self, tree: Expr) -> Expr:
        """The second step, into this engine's own functions."""
        return self._explained(tree, lambda node: self._own(self._with_own_pattern(node)))

    def sql(self, tree: Expr) -> str:
        try:
            return tree.sql(self.dialect, unsupported_level=ErrorLevel.RAISE, comments=False)
        except SqlglotError as error:
            raise self.cannot(str(error).splitlines()[0]) from None

    def cannot(self, reason: str) -> DqError:
        return DqError(f"{self.title} cannot run this rule: {reason.rstrip('.')}.")

    def by_code_point(self, text: Expr) -> Expr:
        """Text that sorts and compares by its characters, whatever the column's collation."""
        return text

    def without_nan(self, double: Expr) -> Expr:
        return sql("NULLIF(:x, :nan)", x=double, nan=float("nan"))

    def timestamp_as_text(self, moment: Expr) -> Expr:
        """As Table Schema writes it, with a fraction only where there is one."""
        template = "REGEXP_REPLACE(:x, :zeros, '') || 'Z'"
        return sql(template, x=self._with_microseconds(moment), zeros=r"\.0{6}$")

    def other_as_text(self, value: Expr) -> Expr:
        """A value that is no text, number or time, in a form that can be cast to text."""
        return value

    @abstractmethod
    def _with_microseconds(self, moment: Expr) -> Expr:
        """Like 2020-12-31T23:59:59.000000."""

    @abstractmethod
    def _own(self, node: Expr) -> Expr:
        """One node, whose children are done, as this engine needs it."""

    def _explained(self, tree: Expr, rewrite: Callable[[Expr], Expr]) -> Expr:
        try:
            return rewritten(tree, rewrite)
        except DqError as error:
            raise self.cannot(error.problem) from None

    def _with_own_pattern(self, node: Expr) -> Expr:
        is_regex = isinstance(node, exp.RegexpLike | exp.RegexpReplace)
        if self.flavour and is_regex and node.expression.is_string:
            node.set("expression", literal(respelt(node.expression.name, self.flavour)))
        return node


def rewritten(tree: Expr, rewrite: Callable[[Expr], Expr]) -> Expr:
    """A copy with each node rewritten once, after its children."""
    holder = exp.Paren(this=tree.copy())
    for node in reversed(list(holder.this.dfs())):
        parent, key, index = node.parent, node.arg_key, node.index
        if (new := rewrite(node)) is not node and parent and key:
            parent.set(key, new, index)
    return holder.this.pop()


def call(name: str, *arguments: object) -> Expr:
    """A function that SQLGlot passes on untouched."""
    parts = [a.copy() if isinstance(a, Expr) else literal(a) for a in arguments]
    return exp.Anonymous(this=name, expressions=parts)


def is_call(node: Expr, name: str) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.upper() == name


def share_of(node: Expr) -> Expr | None:
    """The quantile that a node takes, if it takes one."""
    if isinstance(node, exp.Median):
        return exp.Literal.number("0.5")
    is_quantile = isinstance(node, exp.PercentileCont) and node.expression
    return node.expression if is_quantile else None


def _spelt_out(node: Expr) -> Expr:
    if isinstance(node, exp.Anonymous) and node.meta.get(IN_PYTHON):
        raise DqError("it needs Python to look at each cell")
    if node == row_position():
        raise DqError("it needs the rows to have an order")
    if isinstance(node, exp.TryCast):
        return shared(try_cast(node.this, node.to))
    if is_call(node, BLANKED):
        text, words = node.expressions
        is_word = exp.In(this=text.copy(), expressions=[*map(literal, json.loads(words.name))])
        return shared(sql("CASE WHEN NOT :word THEN :x END", word=is_word, x=text))
    if is_call(node, "TRY_STRPTIME"):
        return strptime(node.expressions[0], node.expressions[1].name)
    if is_call(node, "ISFINITE"):
        # NaN is either above every number or unordered, and so never within the range.
        return sql("(ABS(:x) <= :most)", x=node.expressions[0], most=_LARGEST_DOUBLE)
    if isinstance(node, exp.IsNan):
        return sql("(NOT ABS(:x) <= :endless)", x=node.this, endless=float("inf"))
    if isinstance(node, exp.Contains):
        return sql("(STR_POSITION(:x, :part) > 0)", x=node.this, part=node.expression)
    if isinstance(node, exp.CountIf):
        return sql("COUNT(CASE WHEN :x THEN 1 END)", x=node.this)
    if isinstance(node, exp.Mod) and node.expression == literal(1):
        return sql("(:x - SIGN(:x) * FLOOR(ABS(:x)))", x=node.this)
    if isinstance(node, exp.Div):
        node.set("expression", sql("NULLIF(:x, 0)", x=node.expression))
    return node


def try_cast(value: Expr, to: exp.DataType) -> Expr:
    text = sql("CAST(:x AS TEXT)", x=value)
    if to.is_type(*exp.DataType.TEXT_TYPES):
        return text
    if to.is_type(*exp.DataType.FLOAT_TYPES):
        return _double(text)
    if to.is_type("date"):
        return sql(
            "CASE WHEN :ok THEN CAST(:x AS DATE) END", ok=regex_like(text, f"^{_DAY}$"), x=text
        )
    if to.is_type(*exp.DataType.TEMPORAL_TYPES):
        return _timestamp(text)
    if to.is_type(*exp.DataType.INTEGER_TYPES):
        template = "CASE WHEN ABS(:x) < :most THEN CAST(ROUND(:x) AS BIGINT) END"
        return sql(template, x=shared(_double(text)), most=2.0 ** (31 if to.is_type("int") else 63))
    if to.is_type("decimal") and len(to.expressions) == 2:
        digits, places = (int(size.name) for size in to.expressions)
        template = f"CASE WHEN ABS(:n) < 1e{digits - places} THEN CAST(:x AS {to.sql()}) END"
        return sql(template, n=_double(text), x=_bare(text))
    raise DqError(f"it has no safe cast to {to.sql()}")


def strptime(text: Expr, form: str) -> Expr:
    """For a format whose directives are all digits."""
    parts = re.findall(r"%.?|[^%]+", form)
    found = [part for part in parts if part[0] == "%"]
    if not _DIRECTIVES.keys() >= set(found):
        raise DqError(f"it cannot read times like {form}")
    shape = ""
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        digits = "4" if part == "%Y" else "2" if following in _DIRECTIVES else "1,2"
        shape += f"([0-9]{{{digits}}})" if part in _DIRECTIVES else rf"\Q{part}\E"
    iso = "".join(
        rf"\{found.index(directive) + 1}{absent.lstrip('019')}" if directive in found else absent
        for directive, absent in _DIRECTIVES.items()
    )
    template = "CASE WHEN :fits AND :exists THEN CAST(:iso AS TIMESTAMP) END"
    rebuilt = shared(_replaced(text, f"^{shape}$", iso))
    fits, exists = regex_like(text, f"^{shape}$"), regex_like(rebuilt, _PLAIN_TIME)
    return sql(template, fits=fits, exists=exists, iso=rebuilt)


def _double(text: Expr) -> Expr:
    return sql(
        "CASE WHEN :plain THEN CAST(:x AS DOUBLE) "
        "WHEN :other AND LENGTH(:x) < 1000 THEN DQ_WIDE_DOUBLE(:bare) "
        "WHEN :endless THEN CASE WHEN :x LIKE '%-%' THEN :lowest ELSE :highest END "
        "WHEN :unknown THEN :nan END",
        x=text,
        plain=regex_like(text, _PLAIN_NUMBER),
        other=regex_like(text, _NUMBER),
        bare=_bare(text),
        endless=regex_like(text, f"(?i)^{_SPACE}[+-]?inf(?:inity)?{_SPACE}$"),
        unknown=regex_like(text, f"(?i)^{_SPACE}[+-]?nan{_SPACE}$"),
        lowest=float("-inf"),
        highest=float("inf"),
        nan=float("nan"),
    )


def _timestamp(text: Expr) -> Expr:
    repaired = text
    for pattern, replacement in _TIME_REPAIRS:
        repaired = _replaced(repaired, pattern, replacement)
    return sql(
        "CASE WHEN :plain THEN CAST(:x AS TIMESTAMP) "
        "WHEN :other THEN CAST(CAST(:repaired AS TIMESTAMPTZ) AS TIMESTAMP) END",
        x=text,
        plain=regex_like(text, _PLAIN_TIME),
        other=regex_like(text, _TIME),
        repaired=repaired,
    )


def _bare(number: Expr) -> Expr:
    return without(number, r"[\t-\r _]")


def _replaced(text: Expr, pattern: str, replacement: str) -> Expr:
    return sql("REGEXP_REPLACE(:x, :old, :new)", x=text, old=pattern, new=replacement)
