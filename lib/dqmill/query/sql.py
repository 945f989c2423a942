"""A person's own SELECT, over views that give the tables their names and types."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
from dqmill.core import DqError
from dqmill.notes import listing
from dqmill.query.catalogue import AREAS, FUSED, Catalogue, TableFile
from dqmill.query.copies import NUMERIC, Copy, connect, copy_of
from dqmill.query.ordering import by_value

_BATCH_ROWS = 8192
# For a type of Table Schema, the SQL types that can stand for it. The first is for blank columns.
_SQL_TYPES = {
    "integer": ["BIGINT"],
    "year": ["BIGINT"],
    "number": ["DOUBLE", "BIGINT", "DECIMAL(18, 2)"],
    "date": ["DATE"],
    "datetime": ["TIMESTAMP", "DATE"],
    "boolean": ["BOOLEAN"],
}
_READING = re.compile(r"(\s|\(|--.*\n)*+(pivot|select|from|with)\b", re.IGNORECASE)
_SPELT = "spelt"
_ONLY_SELECT = "A query is one SELECT statement: it reads tables, and changes nothing."


@dataclass(frozen=True)
class Answer:
    """`batches` gives the rows as text, once. `notes` tell of columns that stayed text."""

    columns: list[str]
    is_number: list[bool]
    batches: Iterator[pa.Table]
    notes: list[str]


class _Held(NamedTuple):
    """A column, the narrowest type that would hold it, and the type that queries see."""

    name: str
    narrowest: str | None
    kind: str


@contextmanager
def run_query(
    catalogue: Catalogue, sql: str, *, seconds: float | None = None, memory: str | None = None
) -> Iterator[Answer]:
    """Only the tables that the query names are read."""
    try:
        _require_select(sql)
        copies, unreadable = _named_in(catalogue, sql)
        aliases = {f'"copy {n}"': copy for n, copy in enumerate(copies.values())}
        limits = [f"SET memory_limit = '{memory}'"] if memory else []
        with closing(connect(aliases, *limits)) as connection:
            notes: list[str] = []
            held: list[_Held] = []
            for alias, (table, copy) in zip(aliases, copies.items(), strict=True):
                kinds = _types(table, copy, catalogue.fields(table, copy.columns), sql, notes)
                found = [_SPELT if at in copy.spelt else own for at, own in enumerate(copy.types)]
                held += map(_Held, copy.columns, found, kinds)
                columns = ", ".join(
                    f"CAST(c{place} AS {kind}) AS {_quoted(name)}"
                    for place, (name, kind) in enumerate(zip(copy.columns, kinds, strict=True))
                )
                connection.execute(f"CREATE SCHEMA IF NOT EXISTS {_quoted(table.area)}")
                for schema in [table.area, "main"] if table.area == FUSED else [table.area]:
                    view = f"{_quoted(schema)}.{_quoted(table.name)}"
                    connection.execute(f"CREATE VIEW {view} AS SELECT {columns} FROM {alias}.cells")
            with _within(seconds, connection):
                try:
                    relation = connection.sql(by_value(sql, _number_types(held)))
                except duckdb.CatalogException as error:
                    raise unreadable or _unknown(catalogue, error) from None
                yield _answer(relation, notes)
    except duckdb.PermissionException:
        advice = 'Name them as in `person`, `clean.roster` or `raw."city/roster.csv"`.'
        raise DqError("A query reads only the project's tables.", advice=advice) from None
    except duckdb.OutOfMemoryException:
        raise DqError("The query needs too much memory.", advice="Ask for less.") from None
    except duckdb.Error as error:
        raise DqError(str(error)) from None


def _require_select(sql: str) -> None:
    if re.search("[\0\ud800-\udfff]", sql):
        raise DqError("The query holds bytes that are not text.")
    with closing(connect({})) as connection:
        kinds = [statement.type for statement in connection.extract_statements(sql)]
    # A PIVOT counts as several statements, since it first makes a type of its column's values.
    is_pivot = kinds == [duckdb.StatementType.MULTI] and _READING.match(sql)
    if kinds != [duckdb.StatementType.SELECT] and not is_pivot:
        raise DqError(_ONLY_SELECT)


def _named_in(catalogue: Catalogue, sql: str) -> tuple[dict[TableFile, Copy], DqError | None]:
    """Perhaps more than it reads. With none named, as in SHOW TABLES, every fused table."""
    text = sql.replace('""', '"')

    def is_named(name: str) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE))

    areas = [area for area in AREAS if area == FUSED or is_named(area)]
    named = [(area, name) for area in areas for name in catalogue.names(area) if is_named(name)]
    copies, unreadable = {}, None
    for area, name in named or [(FUSED, name) for name in catalogue.names(FUSED)]:
        try:
            table = catalogue.table(area, name)
            copies[table] = copy_of(catalogue.project, table)
        except DqError as error:
            unreadable = unreadable or error
    return copies, unreadable


def _number_types(columns: list[_Held]) -> dict[str, str | None]:
    """Of the columns that are text, and hold numbers in every table that has their name."""
    found = defaultdict(set)
    for column in columns:
        if column.narrowest:
            found[column.name.lower()].add(column.narrowest)
    texts = {column.name.lower() for column in columns if column.kind == "VARCHAR"}
    order = [*NUMERIC, _SPELT]
    numeric = (name for name in texts if found[name] and found[name] <= set(order))
    widest = {name: max(found[name], key=order.index) for name in numeric}
    return {name: None if kind == _SPELT else kind for name, kind in widest.items()}


def _types(
    table: TableFile, copy: Copy, fields: list[dict[str, Any]], sql: str, notes: list[str]
) -> list[str]:
    """A cast that failed or altered a cell would give a wrong answer, so that column stays text."""
    kinds = []
    for name, found, field in zip(copy.columns, copy.types, fields, strict=True):
        allowed = _SQL_TYPES.get(field.get("type", ""), ["VARCHAR"])
        kind = found or allowed[0]
        if kind == "DATE" and field.get("format", "default") not in ("default", "any", "%Y-%m-%d"):
            kind = "VARCHAR"
        if kind not in allowed:
            kind = "VARCHAR"
            if allowed != [kind] and name.lower() in sql.lower():
                notes.append(
                    f"{table.name}, column {name}: read as text, "
                    f"since not every cell is a plain {field['type']}."
                )
        kinds.append(kind)
    return kinds


def _answer(relation: duckdb.DuckDBPyRelation, notes: list[str]) -> Answer:
    places = range(1, len(relation.columns) + 1)
    as_text = relation.project(", ".join(f"CAST(#{n} AS VARCHAR) AS c{n}" for n in places))
    is_number = [
        bool(re.fullmatch(r"\w*int(eger)?|decimal|double|float", kind.id))
        for kind in relation.types
    ]
    return Answer(
        relation.columns, is_number, _batches(as_text.to_arrow_reader(_BATCH_ROWS)), notes
    )


def _batches(reader: pa.RecordBatchReader) -> Iterator[pa.Table]:
    try:
        for batch in reader:
            yield pa.Table.from_batches([batch])
    except (OSError, pa.ArrowException) as error:
        # Arrow's stream hands on DuckDB's later errors as its own.
        raise DqError(str(error)) from None


@contextmanager
def _within(seconds: float | None, connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    if seconds is None:
        yield
        return
    is_late = threading.Event()

    def stop() -> None:
        is_late.set()
        connection.interrupt()

    timer = threading.Timer(seconds, stop)
    timer.daemon = True
    timer.start()
    try:
        yield
    except (duckdb.Error, DqError):
        if not is_late.is_set():
            raise
    finally:
        timer.cancel()
    if is_late.is_set():
        problem = f"The query was stopped after {seconds:g} seconds."
        raise DqError(problem, advice="`dq query` has no such limit.")


def _unknown(catalogue: Catalogue, error: duckdb.CatalogException) -> DqError:
    if "Table with name" not in str(error):
        return DqError(str(error))
    names = [sql_name(area, name) for area in AREAS for name in catalogue.names(area)]
    advice = listing("The tables are:", names) if names else "There are no tables yet: run `make`."
    return DqError(str(error).splitlines()[0].removeprefix("Catalog Error: "), advice=advice)


def sql_name(area: str, name: str) -> str:
    """What a query calls this table."""
    parts = [name] if area == FUSED else [area, name]
    return ".".join(p if re.fullmatch("[a-z_][a-z0-9_]*", p) else _quoted(p) for p in parts)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
