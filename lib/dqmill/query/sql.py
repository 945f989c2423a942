"""A person's own SELECT, over views that give the tables their names and types."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
from dqmill.core import DqError
from dqmill.notes import listing
from dqmill.query.catalogue import AREAS, FUSED, Catalogue, TableFile
from dqmill.query.comparisons import MARK, require_sound_comparisons
from dqmill.query.copies import NUMERIC, Copy, connect, copy_of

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
# The type of a column without cells, which in a UNION takes that of the other side.
_BLANK = '"NULL"'
_WANTS_TEXT = re.compile(r"(?s)argument types '[^']*(BIGINT|DECIMAL|DOUBLE).*\([\w ]*VARCHAR")
_AS_TEXT = "A column of plain numbers is read as numbers. For text, write as in badge::TEXT."
_ONLY_SELECT = "A query is one SELECT statement: it reads tables, and changes nothing."


@dataclass(frozen=True)
class Answer:
    """`batches` gives the rows as text, once. `notes` tell of columns that stayed text."""

    columns: list[str]
    is_number: list[bool]
    batches: Iterator[pa.Table]
    notes: list[str]


class _Column(NamedTuple):
    name: str
    kind: str
    # Text that holds numbers or dates, whose order is not that of text.
    is_misordered: bool
    is_unpadded: bool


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
            views = {
                table: (alias, _columns(table, copy, catalogue, sql, notes))
                for alias, (table, copy) in zip(aliases, copies.items(), strict=True)
            }
            columns = [column for _, own in views.values() for column in own]
            marked = _misordered(columns, sql)
            with _within(seconds, connection):
                _create_views(connection, views, marked)
                require_sound_comparisons(connection, sql, [column.name for column in marked])
                if marked:
                    _create_views(connection, views, [])
                try:
                    relation = connection.sql(sql)
                except duckdb.CatalogException as error:
                    raise unreadable or _unknown(catalogue, error) from None
                yield _answer(relation, {c.name for c in columns if c.is_unpadded}, notes)
    except duckdb.PermissionException:
        advice = 'Name them as in `person`, `clean.roster` or `raw."city/roster.csv"`.'
        raise DqError("A query reads only the project's tables.", advice=advice) from None
    except duckdb.OutOfMemoryException:
        raise DqError("The query needs too much memory.", advice="Ask for less.") from None
    except duckdb.Error as error:
        advice = _AS_TEXT if _WANTS_TEXT.search(str(error)) else ""
        raise DqError(str(error), advice=advice) from None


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


def _columns(
    table: TableFile, copy: Copy, catalogue: Catalogue, sql: str, notes: list[str]
) -> list[_Column]:
    columns = []
    for place, field in enumerate(catalogue.fields(table, copy.columns)):
        name, kind = copy.columns[place], _type(copy, place, field)
        is_text, declared = kind == "VARCHAR", _SQL_TYPES.get(field.get("type", ""), [])
        if is_text and declared and name.lower() in sql.lower():
            notes.append(
                f"{table.name}, column {name}: read as text, "
                f"since not every cell is a plain {field['type']}."
            )
        is_misordered = is_text and (
            place in (*copy.spelt, *copy.spelt_dates, *copy.uneven)
            or "BIGINT" in declared
            or (copy.types[place] == "DATE" and not _is_year_month_day(field))
        )
        columns.append(_Column(name, kind, is_misordered, place in copy.unpadded))
    return columns


def _type(copy: Copy, place: int, field: dict[str, Any]) -> str:
    """A cast that failed or altered a cell would give a wrong answer, so that column stays text."""
    found, declared = copy.types[place], _SQL_TYPES.get(field.get("type", ""), [])
    if found is None:
        return declared[0] if declared else _BLANK
    if found in declared:
        return found if found != "DATE" or _is_year_month_day(field) else "VARCHAR"
    return found if found in NUMERIC and place not in copy.uneven else "VARCHAR"


def _is_year_month_day(field: dict[str, Any]) -> bool:
    return field.get("format", "default") in ("default", "any", "%Y-%m-%d")


def _misordered(columns: list[_Column], sql: str) -> list[_Column]:
    """A UNION also makes text of numbers, where their column is text in another table."""
    numeric = {c.name.lower() for c in columns if c.kind in NUMERIC and "union" in sql.lower()}
    texts = (column for column in columns if column.kind == "VARCHAR")
    return [column for column in texts if column.is_misordered or column.name.lower() in numeric]


def _create_views(
    connection: duckdb.DuckDBPyConnection,
    views: Mapping[TableFile, tuple[str, list[_Column]]],
    marked: list[_Column],
) -> None:
    collations = dict.fromkeys(marked, f"COLLATE {MARK}")
    for table, (alias, columns) in views.items():
        cells = ", ".join(
            ("NULL" if column.kind == _BLANK else f"CAST(c{place} AS {column.kind})")
            + f" {collations.get(column, '')} AS {_quoted(column.name)}"
            for place, column in enumerate(columns)
        )
        connection.execute(f"CREATE SCHEMA IF NOT EXISTS {_quoted(table.area)}")
        for schema in [table.area, "main"] if table.area == FUSED else [table.area]:
            view = f"{_quoted(schema)}.{_quoted(table.name)}"
            connection.execute(
                f"CREATE OR REPLACE VIEW {view} AS SELECT {cells} FROM {alias}.cells"
            )


def _answer(relation: duckdb.DuckDBPyRelation, unpadded: set[str], notes: list[str]) -> Answer:
    """Columns named in `unpadded` are written as in their files: section 14.2 is not 14.20."""
    texts = []
    for place, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        text = f"CAST(#{place} AS VARCHAR)"
        if name in unpadded and kind.id in ("decimal", "double"):
            text = rf"regexp_replace({text}, '\.0+$|(\.\d*[1-9])0+$', '\1')"
        texts.append(f"{text} AS c{place}")
    as_text = relation.project(", ".join(texts))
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
