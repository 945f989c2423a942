"""Users' own SQL. It sees one table, can only read, and reaches no file."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import sqlglot
from dqmill.core import DqError
from dqmill.project import Project, consult
from dqmill.rules.duck import positional, run_sql
from dqmill.rules.expectations.text_order import refuse_text_order
from dqmill.rules.rule import Header, Queryable, listed
from dqmill.rules.sources import Source
from dqmill.tables import joined, numbers
from sqlglot import exp

LINE = "dq_line"
_BATCH = "dq_batch"
# A column is numeric if all its cells are, unless a leading zero shows it to hold codes.
_SHAPES = {
    "BIGINT": "-?(0|[1-9][0-9]{0,17})",
    "DOUBLE": r"-?(0|[1-9][0-9]{0,14})?(\.[0-9]+)?([eE][-+]?[0-9]+)?",
}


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
