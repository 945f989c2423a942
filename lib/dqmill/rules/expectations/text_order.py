"""A user's query may not order numbers and dates as text, where 999 comes after 1000."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from dqmill.core import DqError
from dqmill.rules.expectations.catalogue import UNORDERED
from dqmill.rules.expressions import LOCAL_DATE, Expr, sql
from dqmill.rules.other_tables import LocalTable
from dqmill.rules.patterns import regex_like
from dqmill.rules.rule import Queryable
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
_NUMBER = r"^ *[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)? *$"
_SURVEY = {
    "filled": "COUNT(:x)",
    "odd": "COUNT(CASE WHEN :odd THEN 1 END)",
    "ordinal": "COUNT(CASE WHEN :odd OR :iso THEN 1 END)",
    "distinct": "COUNT(DISTINCT :x)",
    "distinct_ordinal": "COUNT(DISTINCT CASE WHEN :odd OR :iso THEN :x END)",
    "digits": "COUNT(CASE WHEN :digits THEN 1 END)",
    "lengths": "COUNT(DISTINCT LENGTH(:x))",
    "dates": "COUNT(CASE WHEN :date THEN 1 END)",
    "example": "COALESCE(MIN(CASE WHEN NOT :number AND NOT :iso THEN :x END), MIN(:x))",
}


def refuse_text_order(
    query: exp.Query, tables: Mapping[str, Queryable], texts: Mapping[str, Sequence[str]]
) -> None:
    """`tables`, and the columns of each that are `texts`, go by their names in the query."""
    ordered = set(_ordered_columns(qualified(query, tables)))
    for place, table in tables.items():
        for name in texts[place]:
            if ordered & {(place, name.lower()), (None, name.lower())}:
                _refuse_if_misleading(table, name)


def qualified(query: exp.Query, tables: Mapping[str, Queryable]) -> exp.Query:
    """With its stars spelt out and each column's table named, as far as SQLGlot can tell."""
    schema: dict[str, object] = {
        place: {exp.to_identifier(name, quoted=True).sql(): "TEXT" for name in table.columns}
        for place, table in tables.items()
    }
    with suppress(SqlglotError):
        return qualify(
            query.copy(), dialect="duckdb", schema=schema, validate_qualify_columns=False
        )
    return query


def _refuse_if_misleading(table: Queryable, name: str) -> None:
    x = exp.var("dq_text")
    patterns = {"number": _NUMBER, "digits": "^[0-9]+$", "date": LOCAL_DATE}
    parts = {key: regex_like(x, pattern) for key, pattern in patterns.items()}
    parts["iso"] = sql(":x LIKE '____-__-__%'", x=x)
    parts["odd"] = sql("(:a OR :b)", a=regex_like(x, UNORDERED), b=parts["number"])
    cells = exp.select(exp.alias_(table.text(name), x.name)).from_(table.node.copy())
    outputs = [exp.alias_(sql(text, x=x, **parts), f"dq_{key}") for key, text in _SURVEY.items()]
    [row] = table.run(exp.select(*outputs).from_(cells.subquery("dq_texts")))
    found = dict(zip(_SURVEY, row, strict=True))
    # Distinct values count too, as most cells may say n/a. Codes of one length sort well as text.
    is_ordinal = 2 * found["ordinal"] >= found["filled"]
    is_ordinal |= 2 * found["distinct_ordinal"] >= found["distinct"]
    are_codes = found["digits"] == found["filled"] and found["lengths"] == 1
    if not found["odd"] or not is_ordinal or are_codes:
        return
    quoted = exp.to_identifier(name).sql("duckdb")
    kind, way = "numbers", f"CAST(REPLACE(NULLIF({quoted}, 'n/a'), ',', '') AS DOUBLE)"
    if found["dates"]:
        kind, way = "dates", f"STRPTIME({quoted}, '%d/%m/%Y')"
    why = "because of" if isinstance(table, LocalTable) else "with"
    raise DqError(
        f'The column "{name}" is text, {why} cells like "{found["example"]:.60}", '
        f"so the query would not take its {kind} in their order. "
        f"Clean the column, or convert it in the query, as in {way}. "
        f"To order it as text, write CAST({quoted} AS TEXT).",
    )


def _ordered_columns(query: exp.Query) -> Iterator[tuple[str | None, str]]:
    """Each with its table. Where that cannot be traced, any table's column of the name is meant."""
    scopes: dict[int, Scope] = {}
    with suppress(SqlglotError):
        scopes = {id(scope.expression): scope for scope in traverse_scope(query)}
    pending = [operand for node in query.walk() for operand in _ordered_by(node)]
    seen = set()
    while pending:
        if id(node := pending.pop()) in seen:
            continue
        seen.add(id(node))
        if not isinstance(node, exp.Column):
            pending += _passed_on(node)
        elif origins := _origins(node, source := _source_of(node, scopes)):
            pending += origins
        else:
            yield source.name if isinstance(source, exp.Table) else None, node.name.lower()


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


def _source_of(column: exp.Column, scopes: dict[int, Scope]) -> Scope | exp.Table | None:
    scope = scopes.get(id(column.find_ancestor(exp.Select, exp.SetOperation)))
    while scope and column.table and column.table not in scope.sources:
        scope = scope.parent
    return scope.sources[column.table] if scope and column.table else scope


def _origins(column: exp.Column, source: Scope | exp.Table | None) -> list[Expr]:
    """What a column stands for, if it is a subquery's, or an alias in ORDER BY."""
    if not isinstance(source, Scope) or not isinstance(query := source.expression, exp.Query):
        return []
    places = [i for i, one in enumerate(query.selects) if one.alias_or_name == column.name]
    origins = [part.selects[i] for part in _parts(query) for i in places if i < len(part.selects)]
    return [origin for origin in origins if origin.unalias() is not column]


def _parts(query: exp.Query) -> list[exp.Query]:
    if isinstance(query, exp.SetOperation):
        return [*_parts(query.left), *_parts(query.right)]
    return [query]
