"""How a rule names another table: a file near the checked one, or a table of the same warehouse."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pyarrow as pa
from dqmill.core import DqError, choose_from, short_path
from dqmill.project import Project, consult
from dqmill.rules.expressions import Expr, column
from dqmill.rules.rule import Facts, Header, Queryable
from dqmill.rules.sources import Source, with_rows_of_blanks
from sqlglot import exp

TABLE_ENDINGS = (".csv", ".tsv", ".csv.gz", ".parquet", ".xlsx")
Cells = tuple[pa.Table, np.ndarray]


class NoSuchTable(DqError):
    pass


def table_name(name: str) -> str:
    """Rules may come from anyone, so they reach no further than the data that they are run on."""
    if not name or "://" in name or os.path.isabs(name) or ".." in PurePath(name).parts:
        advice = 'Write it like "person" or "fuse/person.csv", or in a warehouse "schema.person".'
        raise DqError("Another table is named by no URL, absolute path or `..`.", advice=advice)
    return name


def folders_near(source: Source) -> list[Path]:
    """Where the tables that a rule on this one names are looked for, in order."""
    data = Project.find().data_dir
    beside = Path(os.path.abspath(source.path)).parent if source.path else Path.cwd()
    return list(dict.fromkeys([beside, data, data / "fuse"]))


def find_file(name: str, beside: Source) -> Source:
    """The build learns of each place that was tried, as a file may yet arrive there."""
    found = _files_named(name, beside)
    if (first := next(found, None)) is None:
        where = "beside this one, in the data folder or in its fuse/"
        raise NoSuchTable(f'There is no table "{name}" {where}.')
    # A table that is compared with itself by mistake would always pass.
    if _is_at(beside, first) and (second := next(found, None)):
        problem = f'"{name}" could be this table itself, or {short_path(second)}.'
        raise DqError(problem, advice="Give its path from the data folder, with its ending.")
    return Source.of(first)


def _files_named(name: str, beside: Source) -> Iterator[Path]:
    for folder in folders_near(beside):
        paths = (folder / f"{name}{ending}" for ending in ("", *TABLE_ENDINGS))
        if found := next((path for path in paths if os.path.isfile(consult(path))), None):
            yield found


def _is_at(source: Source, path: str | Path) -> bool:
    return os.path.realpath(source.path or "") == os.path.realpath(path)


class LocalTable:
    """A file or frame that answers queries as a warehouse's table does."""

    node = exp.to_table("dq_cells")

    def __init__(self, source: Source, cells: Callable[[], Cells] | None = None) -> None:
        self.source, self.name, self._given = source, source.name, cells

    @cached_property
    def cells(self) -> Cells:
        """All of them, and their lines."""
        if self._given:
            return self._given()
        return self._read(list(self.columns))

    @cached_property
    def columns(self) -> dict[str, str]:
        if self._given:
            return dict.fromkeys(self.cells[0].column_names, "text")
        return dict.fromkeys(Header.of(next(self.source.batches())).names, "text")

    def _read(self, names: list[str]) -> Cells:
        parts, lines = [], []
        for batch in map(with_rows_of_blanks, self.source.batches()):
            parts.append(batch.cells.rename_columns(list(self.columns)).select(names))
            lines.append(batch.lines)
        return pa.concat_tables(parts), np.concatenate(lines)

    def text(self, name: str) -> Expr:
        return column(name)

    def other(self, name: str) -> "LocalTable":
        found = find_file(name, self.source)
        return self if _is_at(self.source, found.path or "") else LocalTable(found)

    def run(self, select: exp.Query) -> list[tuple[Any, ...]]:
        # Reading a schema must not load DuckDB, whose threads rule out forking.
        from dqmill.rules.duck import as_sql, run_sql

        # DuckDB would take `Amount` and `amount` for one column.
        select, places = select.copy(), dict[str, str]()
        for node in list(select.find_all(exp.Column)):
            node.replace(exp.var(places.setdefault(node.name, f"c{len(places)}")))
        names = list(places) or list(self.columns)[:1]
        cells = self.cells[0].select(names) if self._given else self._read(names)[0]
        cells = cells.rename_columns(list(places.values()) or ["c0"])
        answer = run_sql(as_sql(select), **{self.node.name: cells})
        return list(zip(*(values.to_pylist() for values in answer.columns), strict=True))


def table_at_hand(facts: Facts) -> Queryable:
    return facts.layout.remote or LocalTable(facts.layout.source, facts.cells)


def column_of(table: str, header: Header, name: str) -> str:
    """Another table's column, which no rule of its own may be there to demand."""
    if name not in header.numbers:
        raise DqError(f'{table} has no column "{name}".', advice=choose_from(name, header.names))
    return name
