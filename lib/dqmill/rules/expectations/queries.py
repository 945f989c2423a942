"""Users' own SQL. It can only read, and sees only the tables that `other_tables` finds for it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, cast

import pyarrow as pa
import sqlglot
from dqmill.core import DqError
from dqmill.rules.duck import positional, run_sql
from dqmill.rules.expectations.text_order import qualified, refuse_text_order
from dqmill.rules.other_tables import LocalTable, NoSuchTable, table_name
from dqmill.rules.rule import InEngine, Queryable, listed
from dqmill.tables import numbers
from sqlglot import exp

LINE = "dq_line"
_BATCH = "dq_batch"
# A column is numeric if all its cells are, unless a leading zero shows it to hold codes.
_SHAPES = {
    "BIGINT": "-?(0|[1-9][0-9]{0,17})",
    "DOUBLE": r"-?(0|[1-9][0-9]{0,14})?(\.[0-9]+)?([eE][-+]?[0-9]+)?",
}


class Found(NamedTuple):
    """What a query gives: how many rows, and the first of them. A warehouse's have no lines."""

    total: int
    names: list[str]
    rows: list[tuple[Any, ...]]
    lines: list[int]


class Select:
    """A query in which `{batch}`, or else the only table that it names, is the table at hand."""

    def __init__(self, text: str) -> None:
        try:
            found = [s for s in sqlglot.parse(text.replace("{batch}", _BATCH), "duckdb") if s]
        except (sqlglot.errors.SqlglotError, RecursionError) as error:
            raise DqError(f"This is not SQL: {str(error).splitlines()[0]}") from None
        if len(found) != 1 or not isinstance(query := found[0], exp.Query):
            raise DqError("Give one SELECT query.")
        own = {_folded(cte.alias) for cte in query.find_all(exp.CTE)}
        # For each table's name as written, what the query now calls it.
        self._places: dict[str, str] = {}
        for table in list(query.find_all(exp.Table)):
            name = ".".join(part.name for part in table.parts)
            if table.name and _folded(name) not in own:
                place = _BATCH if name == _BATCH else f"dq_table{len(self._places)}"
                alias = table.args.get("alias") or exp.TableAlias(this=table.this.copy())
                table.set("this", exp.to_identifier(self._places.setdefault(name, place)))
                for part, value in (("alias", alias), ("db", None), ("catalog", None)):
                    table.set(part, value)
        self.other_tables = tuple(table_name(name) for name in self._places if name != _BATCH)
        self._query = query

    def run(self, table: Queryable, limit: int | None) -> Found:
        """Inside an engine, the columns keep their own types."""
        tables = self._tables(table)
        if isinstance(table, LocalTable):
            return self._locally(cast("dict[str, LocalTable]", tables), table, limit)
        texts = {
            place: [name for name, kind in one.columns.items() if kind == "text"]
            for place, one in tables.items()
        }
        refuse_text_order(self._query, tables, texts)
        query, engine = self._query.copy(), cast(InEngine, table)
        for node in [node for node in query.find_all(exp.Table) if node.name in tables]:
            real = tables[node.name].node.copy()
            for part in ("alias", "joins"):
                real.set(part, node.args.get(part))
            node.replace(real)
        outputs = exp.select(exp.alias_(exp.Window(this=exp.Count(this=exp.Star())), "dq_total"))
        select = outputs.select("*").from_(query.subquery("dq_found"))
        rows = engine.run_as_written(select if limit is None else select.limit(limit))
        names = qualified(self._query, tables).named_selects
        return Found(rows[0][0] if rows else 0, names, [row[1:] for row in rows], [])

    def _tables(self, table: Queryable) -> dict[str, Queryable]:
        if len({_folded(name) for name in self._places}) > 1:
            return {
                place: table if name == _BATCH else table.other(name)
                for name, place in self._places.items()
            }
        for name in self.other_tables:
            with suppress(NoSuchTable):
                if table.other(name) is not table:
                    problem = f'The query names only "{name}", which is not the table at hand.'
                    raise DqError(problem, advice="Call the table at hand {batch}.")
        return dict.fromkeys(self._places.values(), table)

    def _locally(
        self, tables: Mapping[str, LocalTable], at_hand: LocalTable, limit: int | None
    ) -> Found:
        for table in tables.values():
            self._refuse_twins([*table.columns, LINE])
        typed = {place: _typed(table.cells[0]) for place, table in tables.items()}
        if len(tables) > 1 and (codes := self._joined_to_text(typed.values())):
            typed = {place: _typed(table.cells[0], codes) for place, table in tables.items()}
        refuse_text_order(self._query, tables, {p: _texts(cells) for p, cells in typed.items()})
        for place in [_BATCH] if _BATCH in tables else [p for p in tables if tables[p] is at_hand]:
            typed[place] = typed[place].append_column(LINE, numbers(at_hand.cells[1]))
        found = run_sql(self._query.sql("duckdb"), **typed)
        has_lines = found.column_names.count(LINE) == 1
        lines = [line for line in found[LINE].to_pylist() if line] if has_lines else []
        kept = [place for place, name in enumerate(found.column_names) if name != LINE]
        shown = found.select(kept).slice(0, limit)
        rows = list(zip(*(values.to_pylist() for values in shown.columns), strict=True))
        return Found(found.num_rows, shown.column_names, rows, lines)

    def _refuse_twins(self, names: list[str]) -> None:
        for used in sorted({LINE, *(node.name for node in self._query.find_all(exp.Identifier))}):
            # DuckDB would take the first of them, however the query spells it.
            if len(twins := [name for name in names if _folded(name) == _folded(used)]) > 1:
                problem = f"To a query, the columns {listed(twins)} have the same name."
                raise DqError(problem, advice="Rename one of them.")

    def _joined_to_text(self, tables: Collection[pa.Table]) -> set[bytes]:
        """Columns that must stay text. DuckDB would find 7 equal to the code 007."""
        texts = {_folded(name) for cells in tables for name in _texts(cells)}
        return {name for pair in _equated(self._query) if pair & texts for name in pair}


def _equated(query: exp.Query) -> Iterator[set[bytes]]:
    for join in query.find_all(exp.Join):
        yield from ({_folded(name.name)} for name in join.args.get("using") or ())
    for node in query.find_all(exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In):
        inner = node.args.get("query")
        sides = [node.this, inner.selects[0].unalias() if inner else node.expression]
        if all(isinstance(side, exp.Column) for side in sides):
            yield {_folded(side.name) for side in sides}


def _folded(name: str) -> bytes:
    """DuckDB ignores the case of A to Z in a name, even in quotes."""
    return name.encode().lower()


def _texts(cells: pa.Table) -> list[str]:
    return [
        name
        for name, values in zip(cells.column_names, cells.columns, strict=True)
        if values.type in (pa.string(), pa.large_string()) and values.null_count < len(values)
    ]


def _typed(cells: pa.Table, codes: Collection[bytes] = ()) -> pa.Table:
    names = positional(cells.num_columns)
    text = cells.rename_columns(names)
    tests = [
        f"BOOL_AND(REGEXP_FULL_MATCH({name}, '{shape}') AND TRY_CAST({name} AS {kind}) IS NOT NULL)"
        f" FILTER ({name} IS NOT NULL) AS {name}_{kind}"
        for name in names
        for kind, shape in _SHAPES.items()
    ]
    fits = run_sql(f"SELECT {', '.join(tests)} FROM cells", cells=text).to_pylist()[0]
    kinds = [
        next((k for k in _SHAPES if fits[f"{name}_{k}"] and _folded(written) not in codes), "TEXT")
        for name, written in zip(names, cells.column_names, strict=True)
    ]
    casts = ", ".join(f"CAST({n} AS {kind}) AS {n}" for n, kind in zip(names, kinds, strict=True))
    return run_sql(f"SELECT {casts} FROM cells", cells=text).rename_columns(cells.column_names)
