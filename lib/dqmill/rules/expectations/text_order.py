"""Keeps a query from ordering numbers and dates as text, where 999 comes after 1000."""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
from dqmill.core import DqError
from dqmill.rules.duck import run_sql
from dqmill.rules.expectations.ordering import UNORDERED
from dqmill.rules.expressions import LOCAL_DATE, Expr
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

_COMPARISONS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Greatest, exp.Least)
_AGGREGATES = (
    *(exp.Min, exp.Max, exp.Sum, exp.Avg, exp.Median, exp.Quantile, exp.ApproxQuantile),
    *(exp.PercentileCont, exp.PercentileDisc, exp.Stddev, exp.StddevPop, exp.StddevSamp),
    *(exp.Variance, exp.VariancePop),
)
# These give text for text, so their result is ordered no better than their operand.
_STILL_TEXT = (
    *(exp.Paren, exp.Alias, exp.Nullif, exp.Trim, exp.Lower, exp.Upper, exp.Replace, exp.Window),
    *(exp.RegexpReplace, exp.Lag, exp.Lead, exp.First, exp.Last, exp.FirstValue, exp.LastValue),
    *(exp.AnyValue, exp.IgnoreNulls, exp.Filter, exp.ArgMin, exp.ArgMax, exp.Any, exp.All),
)
# Distinct values count too, as most cells may say n/a. Codes of one length sort well as text.
_SURVEY = f"""
    SELECT
        BOOL_OR(odd) AND (AVG((odd OR iso)::INT) >= 0.5
            OR 2 * COUNT(DISTINCT x) FILTER (odd OR iso) >= COUNT(DISTINCT x))
        AND NOT (BOOL_AND(REGEXP_FULL_MATCH(x, '[0-9]+')) AND COUNT(DISTINCT LENGTH(x)) = 1)
            AS misleads,
        BOOL_OR(REGEXP_MATCHES(x, '{LOCAL_DATE}')) AS has_dates,
        COALESCE(MIN(x) FILTER (TRY_CAST(x AS DOUBLE) IS NULL AND NOT iso), MIN(x)) AS example
    FROM (
        SELECT x, x LIKE '____-__-__%' AS iso,
            REGEXP_MATCHES(x, '{UNORDERED}') OR ISFINITE(TRY_CAST(x AS DOUBLE)) IS TRUE AS odd
        FROM cells WHERE x IS NOT NULL
    )"""


def refuse_text_order(query: exp.Query, name: str, table: pa.Table) -> None:
    """`table` is what the query calls `name`, with its numeric columns already cast."""
    ordered = set(_ordered_columns(query, name, table.column_names))
    for column, cells in zip(table.column_names, table.columns, strict=True):
        if column.lower() not in ordered or cells.type not in (pa.string(), pa.large_string()):
            continue
        [found] = run_sql(_SURVEY, cells=pa.table([cells], ["x"])).to_pylist()
        if not found["misleads"]:
            continue
        quoted = exp.to_identifier(column).sql("duckdb")
        kind, way = "numbers", f"CAST(REPLACE(NULLIF({quoted}, 'n/a'), ',', '') AS DOUBLE)"
        if found["has_dates"]:
            kind, way = "dates", f"STRPTIME({quoted}, '%d/%m/%Y')"
        raise DqError(
            f'The column "{column}" is text, because of cells like "{found["example"]:.60}", '
            f"so the query would not take its {kind} in their order. "
            f"Clean the column, or convert it in the query, as in {way}. "
            f"To order it as text, write CAST({quoted} AS TEXT).",
        )


def _ordered_columns(query: exp.Query, name: str, columns: list[str]) -> Iterator[str]:
    scopes: dict[int, Scope] = {}
    # Where SQLGlot cannot trace a name, it is taken for the table's column of that name.
    with suppress(SqlglotError):
        schema = {name: {exp.to_identifier(c, quoted=True).sql(): "TEXT" for c in columns}}
        query = qualify(
            query.copy(), dialect="duckdb", schema=dict(schema), validate_qualify_columns=False
        )
        scopes = {id(scope.expression): scope for scope in traverse_scope(query)}
    pending = [operand for node in query.walk() for operand in _ordered_by(node)]
    seen = set()
    while pending:
        if id(node := pending.pop()) in seen:
            continue
        seen.add(id(node))
        if not isinstance(node, exp.Column):
            pending += _passed_on(node)
        elif origins := _origins(node, scopes):
            pending += origins
        else:
            yield node.name.lower()


def _ordered_by(node: Expr) -> list[Expr]:
    if isinstance(node, _COMPARISONS + _AGGREGATES):
        return list(node.iter_expressions())
    if isinstance(node, exp.ArgMin | exp.ArgMax):
        return [node.expression]
    if isinstance(node, exp.Ordered) and node.parent and (owner := node.parent.parent):
        # Sorting the rows that were found changes no verdict, unless some are then dropped.
        picks = any(owner.args.get(part) for part in ("limit", "offset", "distinct"))
        return [node.this] if picks or owner.parent or not isinstance(owner, exp.Query) else []
    return []


def _passed_on(node: Expr) -> list[Expr]:
    if isinstance(node, exp.Coalesce | exp.Distinct | exp.Tuple):
        return list(node.iter_expressions())
    if isinstance(node, exp.Case | exp.If):
        branches = (node.args.get(part) for part in ("true", "false", "default"))
        return [*node.args.get("ifs", []), *filter(None, branches)]
    if isinstance(node, exp.Query):
        return list(node.selects)
    return [node.this] if isinstance(node, _STILL_TEXT) else []


def _origins(column: exp.Column, scopes: dict[int, Scope]) -> list[Expr]:
    """What a column stands for, if it is a subquery's, or an alias in ORDER BY."""
    scope = scopes.get(id(column.find_ancestor(exp.Select, exp.SetOperation)))
    while scope and column.table and column.table not in scope.sources:
        scope = scope.parent
    source = scope.sources[column.table] if scope and column.table else scope
    if not isinstance(source, Scope) or not isinstance(query := source.expression, exp.Query):
        return []
    places = [i for i, one in enumerate(query.selects) if one.alias_or_name == column.name]
    origins = [part.selects[i] for part in _parts(query) for i in places if i < len(part.selects)]
    return [origin for origin in origins if origin.unalias() is not column]


def _parts(query: exp.Query) -> list[exp.Query]:
    if isinstance(query, exp.SetOperation):
        return [*_parts(query.left), *_parts(query.right)]
    return [query]
