"""The vocabulary of rules: SQLGlot expressions over columns of text.

Names and values enter only as nodes of the tree, never as SQL text.
"""

import json
import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from functools import cache
from typing import Any

import sqlglot
from dqmill.core import DqError
from sqlglot import exp

Expr = exp.Expr
SHARED = "dq_shared"
SPELT_NUMBER = "dq_spelt_number"
IN_PYTHON = "dq_in_python"
BLANKED = "DQ_BLANKED"
# Marks the reading of a time by a format, which a column of real times does not need.
PARSED_TIME = "dq_parsed_time"
# From here on a double no longer tells neighbouring integers apart.
EXACT_IN_DOUBLE = 2**53
# As text, 02/01/2021 would come before 31/12/2020.
LOCAL_DATE = r"^\s*[0-9]{1,2}[-/. ]([0-9]{1,2}|[A-Za-z]{3,9})[-/. ][0-9]{2}"
_NUMERAL = re.compile(r"[-+]?([0-9]{1,38}\.?[0-9]{0,38}|\.[0-9]+)([eE][-+]?[0-9]+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def sql(template: str, **parts: object) -> Expr:
    """Fill each `:name` of a fixed template with an expression, or with a value as a literal."""
    tree = _parsed(template).copy()
    for slot in list(tree.find_all(exp.Placeholder)):
        slot.replace(_operand(parts[slot.name]))
    return tree


def column(name: str) -> Expr:
    return exp.Column(this=exp.Identifier(this=name, quoted=True))


def literal(value: object) -> Expr:
    if isinstance(value, datetime):
        moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        return sql("CAST(:text AS TIMESTAMP)", text=moment.isoformat(" "))
    if isinstance(value, date):
        return sql("CAST(:text AS DATE)", text=value.isoformat())
    if isinstance(value, float) or (isinstance(value, int) and abs(value) >= 10**38):
        return sql("CAST(:text AS DOUBLE)", text=repr(value))
    return exp.convert(value)


def shared(value: Expr) -> Expr:
    """Mark a value, such as a cast, to be computed once for all the rules that use it."""
    marked = exp.Paren(this=value)
    marked.meta[SHARED] = True
    return marked


def spelt_number(value: Expr, text: Expr, kind: str) -> Expr:
    """A shared cast, marked if it reads a column of plain digits as the doubles that they spell.

    Plain digits may follow a minus and, unless the `kind` is "integer", have a point among them.
    """
    marked = shared(value)
    if isinstance(text, exp.Column):
        marked.meta[SPELT_NUMBER] = kind
    return marked


def in_python(name: str, convert: Callable[[str], str | None]) -> Expr:
    """Text that Python derives from a column, once per distinct cell. Only DuckDB can run it."""
    call = exp.Anonymous(this="DQ_PYTHON", expressions=[column(name)])
    call.meta[IN_PYTHON] = convert
    return call


def blanked(name: str, words: Iterable[str]) -> Expr:
    """A column that is null where it holds one of the words. Each engine has its own way."""
    return exp.Anonymous(this=BLANKED, expressions=[column(name), literal(json.dumps(list(words)))])


def accepted_by(name: str, test: Callable[[str], object]) -> Expr:
    """Whether `test` takes the cell: it neither raises nor returns False."""

    def verdict(text: str) -> str | None:
        try:
            return None if test(text) is False else ""
        except (ValueError, ArithmeticError, RecursionError):
            return None

    return present(in_python(name, verdict))


def present(value: Expr) -> Expr:
    return sql(":x IS NOT NULL", x=value)


def missing(value: Expr) -> Expr:
    return sql(":x IS NULL", x=value)


def unless(condition: Expr) -> Expr:
    """True where the condition is false or unknown."""
    return sql("NOT COALESCE(:x, FALSE)", x=condition)


def all_of(conditions: Iterable[Expr | None]) -> Expr:
    return _joined(exp.And, [c for c in conditions if c is not None] or [exp.true()])


def any_of(conditions: Iterable[Expr]) -> Expr:
    return _joined(exp.Or, list(conditions) or [exp.false()])


def total(terms: Iterable[Expr]) -> Expr:
    return _joined(exp.Add, list(terms))


def is_in(value: Expr, options: Iterable[object]) -> Expr:
    listed = [_operand(option) for option in options]
    return exp.In(this=_operand(value), expressions=listed) if listed else exp.false()


def number(text: Expr) -> Expr:
    """The finite number in a cell, or null."""
    value = sql(
        "CASE WHEN ISFINITE(TRY_CAST(:x AS DOUBLE)) AND NOT CONTAINS(:x, '_') "
        "THEN TRY_CAST(:x AS DOUBLE) END",
        x=text,
    )
    return spelt_number(value, text, "number")


def number_like(text: Expr, values: Iterable[object]) -> Expr:
    """The cell as a number that is exact enough to be compared with these values."""
    if any(isinstance(value, int) and abs(value) >= EXACT_IN_DOUBLE for value in values):
        return shared(sql("TRY_CAST(:x AS DECIMAL(38, 9))", x=text))
    return number(text)


def significant_digits(text: Expr) -> Expr:
    """What tells apart long numbers that are equal as doubles."""
    return sql("TRIM(:x, '0')", x=without(text, "[eE].*|[^0-9]"))


def without(text: Expr, pattern: str) -> Expr:
    found, nothing = literal(pattern), literal("")
    return exp.RegexpReplace(this=text.copy(), expression=found, replacement=nothing)


def timestamp(text: Expr) -> Expr:
    """The ISO date or time in a cell, in UTC, or null."""
    template = "CASE WHEN TRIM(:x) LIKE '____-__-__%' THEN TRY_CAST(:x AS TIMESTAMP) END"
    return shared(sql(template, x=text))


def as_moment(value: object) -> datetime | None:
    """The moment that a bound stands for, if it is a date or is written as an ISO one."""
    if isinstance(value, date):
        value = value.isoformat()
    try:
        is_iso = isinstance(value, str) and _ISO_DATE.match(value)
        moment = datetime.fromisoformat(str(value)) if is_iso else None
        return moment.astimezone(UTC).replace(tzinfo=None) if moment and moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def orderable(value: Any) -> Any:
    """A bound in the kind that gives it an order: as text, 99 would come after 100."""
    if value != value:
        raise DqError("NaN has no order.")
    if isinstance(value, str) and re.search(LOCAL_DATE, value):
        raise DqError(f'"{value}" has no order.', advice="Write dates like 2020-12-31.")
    if isinstance(value, str) and _NUMERAL.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return value


def compare(text: Expr, operator: str, value: Any) -> Expr:
    """Compare a cell with a value, casting the cell to the value's kind. Null if it will not."""
    if operator != "=":
        value = orderable(value)
    if isinstance(value, bool):
        text, value = sql("LOWER(:x)", x=text), str(value).lower()
    elif is_number(value):
        text = number_like(text, [value])
    elif moment := as_moment(value):
        text, value = timestamp(text), moment
    return sql(f":x {operator} :value", x=text, value=value)


def among(text: Expr, values: Iterable[Any]) -> Expr:
    """Whether a cell equals one of the values, each compared in its own kind."""
    values = list(values)
    words = [value for value in values if isinstance(value, str)]
    numbers = [value for value in values if is_number(value)]
    tests = [compare(text, "=", value) for value in values if isinstance(value, bool | date)]
    if words:
        tests.append(is_in(text, words))
    if numbers:
        tests.append(is_in(number_like(text, numbers), numbers))
    return any_of(tests)


def over(function: str, partition: Iterable[Expr], **parts: object) -> Expr:
    """A window template, with every window in it confined to the partition."""
    tree = sql(function, **parts)
    keys = list(partition)
    for window in list(tree.find_all(exp.Window)):
        window.set("partition_by", [key.copy() for key in keys])
    return tree


def has_twin(keys: Iterable[Expr]) -> Expr:
    """True on every row whose keys occur twice or more."""
    return over("COUNT(*) OVER () > 1", keys)


def repeats_earlier(keys: Iterable[Expr]) -> Expr:
    """True on each row whose keys an earlier row has."""
    return over("ROW_NUMBER() OVER (ORDER BY :row) > 1", keys, row=row_position())


def row_position() -> Expr:
    return exp.var("pos")


def raggedness() -> Expr:
    """The cells as written of a short or long row, and null for any other."""
    return exp.var("ragged")


def form_of(trees: Iterable[Expr]) -> tuple[tuple[object, ...], set[str]]:
    """What is equal for trees that differ only in the names of their columns, and those names."""
    form: list[object] = []
    names, waiting = set(), list[object](trees)
    while waiting:
        part = waiting.pop()
        if isinstance(part, exp.Column):
            names.add(part.name)
            form.append(exp.Column)
        elif isinstance(part, Expr):
            form += type(part), part.meta_get(IN_PYTHON), *part.args
            waiting += part.args.values()
        elif isinstance(part, list):
            form += list, len(part)
            waiting += part
        else:
            form.append(part)
    return tuple(form), names


@cache
def _parsed(template: str) -> Expr:
    return sqlglot.parse_one(template)


def _operand(part: object) -> Expr:
    node = part.copy() if isinstance(part, Expr) else literal(part)
    is_compound = isinstance(node, exp.Binary | exp.Not | exp.Predicate)
    return exp.Paren(this=node) if is_compound else node


def _joined(connector: type[Expr], parts: list[Expr]) -> Expr:
    """A balanced tree, so that a thousand conditions do not overflow the stack."""
    if len(parts) == 1:
        return _operand(parts[0])
    half = len(parts) // 2
    left, right = _joined(connector, parts[:half]), _joined(connector, parts[half:])
    return exp.Paren(this=connector(this=left, expression=right))
