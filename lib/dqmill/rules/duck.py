"""Runs rules' expressions on DuckDB, over Arrow tables of text."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError
from dqmill.rules.arrays import text_array
from dqmill.rules.expressions import BLANKED, EXACT_IN_DOUBLE, IN_PYTHON, SHARED, Expr
from dqmill.rules.rule import Header
from dqmill.tables import bytes_of, numbers
from sqlglot import exp

# DuckDB gives each record batch to one thread.
ROWS_PER_TASK = 16_384
# The time that DuckDB takes to plan a query grows as the square of its width.
RULES_A_QUERY = 100
METRICS_A_QUERY = 200
_SHORT_LIST = 200
_OF_ROWS = ("pos", "part", "ragged")
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_local = threading.local()


class Query:
    """Binds expressions to one header. Columns are called by position, so no name reaches SQL."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._lookups: list[Callable[[pa.Table], pa.ChunkedArray]] = []
        self._shared: dict[str, str] = {}
        self._derived: dict[tuple[int, Callable[[str], str | None]], str] = {}
        self._blanked: dict[tuple[int, str], str] = {}
        self.columns: dict[int, str] = {}

    def bind(self, expression: Expr) -> str:
        return _text(expression.transform(self._bound))

    @property
    def rows(self) -> str:
        """The FROM clause, to be asked for once every expression is bound."""
        values = "".join(f", {text} AS {name}" for text, name in self._shared.items())
        return f"(SELECT *{values} FROM cells)"

    def run(self, select: str, cells: pa.Table, **others: pa.Table) -> pa.Table:
        """`cells` holds at least the bound columns, under the names of `positional`."""
        more = {f"l{i}": find(cells) for i, find in enumerate(self._lookups)}
        for (number, convert), name in self._derived.items():
            more[name] = _converted(cells[f"c{number}"], convert)
        for (number, words), name in self._blanked.items():
            more[name] = _without_words(cells[f"c{number}"], json.loads(words))
        names = [
            *(self.columns.values() or ["c0"]),
            *(n for n in _OF_ROWS if cells.schema.get_field_index(n) >= 0),
        ]
        cells = pa.table([*(cells[name] for name in names), *more.values()], [*names, *more])
        return run_sql(select, cells=cells, **others)

    def _bound(self, node: Expr) -> Expr:
        if isinstance(node, exp.Column):
            return exp.var(self.columns[self._use(node)])
        if isinstance(node, exp.Anonymous) and (convert := node.meta.get(IN_PYTHON)):
            key = (self._use(node.expressions[0]), convert)
            return exp.var(self._derived.setdefault(key, f"p{len(self._derived)}"))
        if isinstance(node, exp.Anonymous) and node.name == BLANKED:
            cell, words = self._use(node.expressions[0]), node.expressions[1].name
            return exp.var(self._blanked.setdefault((cell, words), f"b{len(self._blanked)}"))
        if isinstance(node, exp.Paren) and node.meta.get(SHARED) and not node.find(exp.Window):
            text = self.bind(node.this)
            return exp.var(self._shared.setdefault(text, f"v{len(self._shared)}"))
        if isinstance(node, exp.TryCast) and (exact := _exact_cast(node)):
            return exp.var(exact.format(x=self.bind(node.this)))
        if isinstance(node, exp.In) and len(node.expressions) > _SHORT_LIST:
            return self._lookup(node) or node
        if isinstance(node, exp.Window):
            # Many small tables share a query, and a window must stay within one of them.
            node.set("partition_by", [exp.var("part"), *node.args.get("partition_by", [])])
        return node

    def _lookup(self, node: exp.In) -> Expr | None:
        """DuckDB goes through a list item by item for every row, so Arrow searches a long one."""
        if (options := _as_array(node.expressions)) is None:
            return None
        inner = Query(self._header)
        value = inner.bind(node.this)
        if options.type != pa.string():
            # Adding 0 turns -0 into 0.
            value = f"CAST({value} AS DOUBLE) + 0"
        self.columns |= inner.columns

        def find(cells: pa.Table) -> pa.ChunkedArray:
            values = inner.run(f"SELECT {value} FROM {inner.rows}", cells)[0]
            return pc.if_else(
                values.is_valid(), pc.is_in(values, options), pa.nulls(len(values), pa.bool_())
            )

        self._lookups.append(find)
        return exp.var(f"l{len(self._lookups) - 1}")

    def _use(self, node: Expr) -> int:
        number = self._header.numbers[node.name]
        self.columns[number] = f"c{number}"
        return number


def positional(count: int) -> list[str]:
    return [f"c{i}" for i in range(count)]


@contextmanager
def connecting() -> Iterator[None]:
    """Open this thread's connection on another core, which takes as long as writing the SQL."""
    with ThreadPoolExecutor(1) as opener:
        if not hasattr(_local, "connection"):
            _local.connection = opener.submit(open_duckdb)
        yield


def run_sql(select: str, **tables: pa.Table) -> pa.Table:
    with connecting():
        connection = _local.connection.result()
    try:
        for name, table in tables.items():
            connection.register(name, _Stream(table))
        return connection.sql(select).to_arrow_table()
    except duckdb.Error as error:
        raise DqError(f"The rules could not be run: {str(error).splitlines()[0]}") from None
    finally:
        for name in tables:
            connection.unregister(name)


def open_duckdb(
    readable: str | None = None, setup: Sequence[str] = ()
) -> duckdb.DuckDBPyConnection:
    """A connection that reads the tables that it is handed, one file at most, and no extension.

    The statements of `setup` run first, while files and settings are still within reach.
    """
    connection = duckdb.connect(config=_SETTINGS)
    # In a notebook that lacks widgets there is no bar, and DuckDB refuses even to turn it off.
    with suppress(duckdb.InvalidInputException):
        connection.execute("SET enable_progress_bar = false")
    # Otherwise the day on which a time falls depends on the machine.
    connection.execute("SET TimeZone = 'UTC'")
    for statement in setup:
        connection.execute(statement)
    if readable:
        connection.execute(f"SET allowed_paths = [{_text(exp.Literal.string(readable))}]")
    connection.execute("SET enable_external_access = false")
    connection.execute("SET lock_configuration = true")
    return connection


def as_sql(query: Expr) -> str:
    """A whole query as text, with its casts of text columns made exact. It is used up."""

    def exact(node: Expr) -> Expr:
        if isinstance(node, exp.TryCast) and node.this.is_type("text"):
            template = _exact_cast(node)
            return exp.var(template.format(x=_text(node.this))) if template else node
        return node

    return _text(query.transform(exact, copy=False))


def _exact_cast(cast: exp.TryCast) -> str | None:
    """Left to itself, DuckDB reads +-5 as -5, and drops a time's offset, zone or PM."""
    is_cell = isinstance(cast.this, exp.Column | exp.Cast) or cast.this.name == BLANKED
    if cast.is_type("double") and is_cell:
        return "(CASE WHEN {x} NOT LIKE '+-%' THEN TRY_CAST({x} AS DOUBLE) END)"
    if cast.is_type("double"):
        # Named twice, the operand would be computed even for rows that never reach this cast.
        return "TRY_CAST(REPLACE({x}, '+-', '?') AS DOUBLE)"
    if cast.is_type("timestamp"):
        return (
            "(CASE WHEN NOT REGEXP_MATCHES({x}, ':.*[^0-9:. Z]') THEN TRY_CAST({x} AS TIMESTAMP) "
            "WHEN REGEXP_MATCHES({x}, '[0-9. ](UTC|GMT) *$') THEN TRY_CAST({x} AS TIMESTAMP) "
            "WHEN NOT REGEXP_MATCHES({x}, ':.*[A-Za-z]') "
            "THEN MAKE_TIMESTAMP(EPOCH_US(TRY_CAST({x} AS TIMESTAMPTZ))) END)"
        )
    return None


def _as_array(options: list[Expr]) -> pa.Array | None:
    if all(option.is_string for option in options):
        return text_array([option.name for option in options])
    if all(option.is_int and abs(option.to_py()) < EXACT_IN_DOUBLE for option in options):
        return numbers(np.array([option.to_py() for option in options], float))
    return None


class _Stream:
    """Hides that this is an Arrow table, for which DuckDB would import Arrow's datasets."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __arrow_c_schema__(self) -> object:
        return self._table.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.to_reader(ROWS_PER_TASK).__arrow_c_stream__(requested_schema)


def _text(expression: Expr) -> str:
    return expression.sql("duckdb", copy=False)


def _without_words(cells: pa.ChunkedArray, words: list[str]) -> pa.ChunkedArray:
    # A column of digits has no byte as high as a letter, and is spared the search.
    needed = min(max(word.encode()) for word in words)
    texts = (np.frombuffer(bytes_of(chunk), np.uint8) for chunk in cells.chunks if len(chunk))
    if all(text.max(initial=0) < needed for text in texts):
        return cells
    found = pc.is_in(cells, text_array([*words]))
    has_any = any(chunk.true_count for chunk in found.chunks)
    return pc.if_else(found, pa.nulls(1, cells.type)[0], cells) if has_any else cells


def _converted(cells: pa.ChunkedArray, convert: Callable[[str], str | None]) -> pa.Array:
    encoded = pc.dictionary_encode(cells.combine_chunks())
    distinct: Sequence[str] = encoded.dictionary.to_pylist()
    return text_array([convert(text) for text in distinct]).take(encoded.indices)
