"""Rewrites a query that was built for DuckDB, so that another engine gives the same answer.

SQLGlot respells syntax. What differs in meaning, or has no twin, is rewritten here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from dqmill.core import DqError
from dqmill.rules import IN_PYTHON, Expr, literal, row_position, shared, sql
from dqmill.warehouses import casts
from dqmill.warehouses.regex import Flavour, respelt
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

_LARGEST_DOUBLE = 1.7976931348623157e308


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
        return shared(casts.try_cast(node.this, node.to))
    if is_call(node, "TRY_STRPTIME"):
        return casts.strptime(node.expressions[0], node.expressions[1].name)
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
