"""Users' own SQL. It sees one table, can only read, and reaches no file.

It may not order numbers and dates as text, where 999 comes after 1000.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import sqlglot
from dqmill.core import DqError
from dqmill.project import Project, consult
from dqmill.rules.duck import positional, run_sql
from dqmill.rules.expectations.catalogue import UNORDERED
from dqmill.rules.expressions import LOCAL_DATE, Expr
from dqmill.rules.rule import Header, Queryable, listed
from dqmill.rules.sources import Source
from dqmill.tables import joined, numbers
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

LINE = "dq_line"
_BATCH = "dq_batch"
# A column is numeric if all its cells are, unless a leading zero shows it to hold codes.
_SHAPES = {
    "BIGINT": "-?(0|[1-9][0-9]{0,17})",
    "DOUBLE": r"-?(0|[1-9][0-9]{0,14})?(\.[0-9]+)?([eE][-+]?[0-9]+)?",
}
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


class Select:
    """A query in which `{batch}`, or any table that it names, stands for the table at hand."""

    def __init__(self, text: str) -> None:
        try:
            found = [s for s in sqlglot.parse(text.replace("{batch}", _BATCH), "duckdb") if s]
        except (sqlglot.errors.SqlglotError, RecursionError) as error:
            raise DqError(f"This is not SQL: {str(error).splitlines()[0]}") from None
        if len(found) != 1 or not isinstance(query := found[0], exp.Query):
            raise DqError("Give one SELECT query.")
        own = {_folded(cte.alias) for cte in query.find_all(exp.CTE)}
        tables = [t for t in query.find_all(exp.Table) if t.name and _folded(t.name) not in own]
        if len({_folded(table.name) for table in tables}) > 1:
            raise DqError("A query can read one table only.", advice="Call it {batch}.")
        for table in tables:
            table.replace(exp.table_(_BATCH, alias=table.alias or table.name))
        self._query, self._text = query, query.sql("duckdb")

    def count_in(self, table: Queryable) -> int:
        """How many rows it finds inside an engine, where the columns keep their own types."""
        query = self._query.copy()
        for node in [node for node in query.find_all(exp.Table) if node.name == _BATCH]:
            node.replace(exp.alias_(table.node, node.alias, table=True))
        return table.run_as_written(exp.select("COUNT(*)").from_(query.subquery("dq_found")))[0][0]

    def on(self, cells: pa.Table, lines: np.ndarray) -> pa.Table:
        names = [*cells.column_names, LINE]
        for used in sorted({LINE, *(node.name for node in self._query.find_all(exp.Identifier))}):
            # DuckDB would take the first of them, however the query spells it.
            if len(twins := [name for name in names if _folded(name) == _folded(used)]) > 1:
                problem = f"To a query, the columns {listed(twins)} have the same name."
                raise DqError(problem, advice="Rename one of them.")
        table = _typed(cells).append_column(LINE, numbers(lines))
        refuse_text_order(self._query, _BATCH, table)
        return run_sql(self._text, **{_BATCH: table})

    def on_source(self, source: Source) -> pa.Table:
        table = joined(list(source.batches()))
        return self.on(table.cells.rename_columns(Header(tuple(table.header)).names), table.lines)


def other_table(name: str, beside: Source) -> Source:
    """A file beside the one that is checked, or in the data folder. `.csv` may be left off."""
    folders = [Path(beside.path).parent if beside.path else Path(), Project.find().data_dir]
    for path in (folder / file for folder in folders for file in (name, f"{name}.csv")):
        if os.path.isfile(consult(path)):
            return Source.of(path)
    raise DqError(f'There is no table "{name}" beside this one or in the data folder.')


def _folded(name: str) -> bytes:
    """DuckDB ignores the case of A to Z in a name, even in quotes."""
    return name.encode().lower()


def _typed(cells: pa.Table) -> pa.Table:
    names = positional(cells.num_columns)
    text = cells.rename_columns(names)
    tests = [
        f"BOOL_AND(REGEXP_FULL_MATCH({name}, '{shape}') AND TRY_CAST({name} AS {kind}) IS NOT NULL)"
        f" FILTER ({name} IS NOT NULL) AS {name}_{kind}"
        for name in names
        for kind, shape in _SHAPES.items()
    ]
    fits = run_sql(f"SELECT {', '.join(tests)} FROM cells", cells=text).to_pylist()[0]
    kinds = [next((kind for kind in _SHAPES if fits[f"{n}_{kind}"]), "TEXT") for n in names]
    casts = ", ".join(f"CAST({n} AS {kind}) AS {n}" for n, kind in zip(names, kinds, strict=True))
    return run_sql(f"SELECT {casts} FROM cells", cells=text).rename_columns(cells.column_names)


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
