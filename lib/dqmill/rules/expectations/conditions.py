"""Row conditions, in each of their spellings: objects, `col("a") > 1`, pandas queries and SQL.

Text is parsed into a tree and translated. It is never evaluated, by Python or by the database.
"""

import ast
import re
from typing import Any

from dqmill.core import DqError, Node
from dqmill.rules.expectations.catalogue import before, same
from dqmill.rules.expressions import (
    Expr,
    all_of,
    among,
    any_of,
    column,
    compare,
    missing,
    present,
    unless,
)
from dqmill.rules.orderings import ordering

_OPERATORS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "IN",
    ast.NotIn: "NOT_IN",
    ast.Is: "==",
    ast.IsNot: "!=",
}
_MIRRORED = str.maketrans("<>", "><")
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|[<>=!]=|<>|\w+|\s""")
_AS_PYTHON = {"<>": "!=", "null": "None", "true": "True", "false": "False", "\n": " "}
_AS_PYTHON |= {word: word for word in ("and", "or", "not", "in", "is")}
_SYMBOLS = {"&": " and ", "|": " or ", "~": " not ", "=": "=="}
_NULL_TESTS = {"isnull": missing, "isna": missing, "notnull": present, "notna": present}


def condition(node: Node) -> Expr:
    if isinstance(node.value, str):
        with node.blamed():
            return _from_text(node.value)
    kinds = ["comparison", "column_comparison", "nullity", "and", "or", "pass_through"]
    kind = node["type"].one_of(kinds)
    if kind in ("and", "or"):
        if not node["conditions"].of(list):
            raise node["conditions"].error("List at least one condition.")
        return (all_of if kind == "and" else any_of)(map(condition, node["conditions"].each()))
    if kind == "pass_through":
        return condition(node["pass_through_filter"])
    text = column(node["column"]["name"].of(str))
    if kind == "nullity":
        return missing(text) if node["is_null"].of(bool) else present(text)
    operator = node["operator"].one_of(set(_OPERATORS.values()))
    with node.blamed():
        if kind == "comparison":
            return _compared(text, operator, node["parameter"].value)
        return _compared(text, operator, column(node["other_column"]["name"].of(str)))


def _from_text(text: str) -> Expr:
    def python(token: re.Match[str]) -> str:
        if token[0].startswith("`"):
            return f"col({token[0][1:-1]!r})"
        return _SYMBOLS.get(token[0]) or _AS_PYTHON.get(token[0].lower(), token[0])

    try:
        source = re.sub(f"{_TOKEN.pattern}|[&|~=]", python, text).strip()
        return _test(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        advice = 'Compare columns with values, like: col("age") >= 18 and city == "Bath".'
        raise DqError(f"This condition is not understood: {text:.200}", advice=advice) from None


def _test(node: ast.expr) -> Expr:
    match node:
        case ast.BoolOp(op, parts):
            return (all_of if isinstance(op, ast.And) else any_of)(map(_test, parts))
        case ast.UnaryOp(ast.Not(), inner):
            return unless(_test(inner))
        case ast.Compare(first, operators, others):
            terms = list(map(_term, [first, *others]))
            steps = zip(terms, operators, terms[1:], strict=False)
            return all_of(_compared(a, _OPERATORS[type(op)], b) for a, op, b in steps)
        case ast.Call(ast.Attribute(owner, method), []) if method.lower() in _NULL_TESTS:
            return _NULL_TESTS[method.lower()](_column(owner))
        case ast.Call(ast.Attribute(owner, "isin"), [values]):
            return _compared(_column(owner), "IN", _term(values))
    return compare(_column(node), "=", True)


def _term(node: ast.expr) -> Any:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("col"), [ast.Constant(str(name))]):
            return column(name)
        case ast.Call(ast.Name("date"), [ast.Constant(str(day))]):
            return day
    return ast.literal_eval(node)


def _column(node: ast.expr) -> Expr:
    if not isinstance(found := _term(node), Expr):
        raise ValueError
    return found


def _compared(left: Any, operator: str, right: Any) -> Expr:
    if not isinstance(left, Expr):
        if not isinstance(right, Expr) or operator.endswith("IN"):
            raise DqError("A condition must compare a column.")
        return _compared(right, operator.translate(_MIRRORED), left)
    if operator in ("!=", "NOT_IN"):
        return unless(_compared(left, "==" if operator == "!=" else "IN", right))
    if isinstance(right, Expr):
        if operator in ("==", "IN"):
            return same(left, right)
        low, high = (left, right) if operator[0] == "<" else (right, left)
        return ordering(before(low, high, or_equal=operator.endswith("=")))
    if operator in ("==", "IN") and isinstance(right, list | tuple | set):
        if not all(value is None or isinstance(value, str | int | float) for value in right):
            raise DqError("A list in a condition can hold only text and numbers.")
        blank = [missing(left)] if None in right else []
        return any_of([among(left, right), *blank])
    if right is None and operator == "==":
        return missing(left)
    if not isinstance(right, str | int | float):
        raise DqError(f"A column cannot be {operator} {right!r}.")
    if operator in ("==", "IN"):
        return compare(left, "=", right)
    return ordering(compare(left, operator, right))
