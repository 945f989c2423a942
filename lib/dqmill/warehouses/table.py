"""What every engine offers: one table's columns, and read-only queries on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal

from dqmill.core import DqError
from dqmill.rules import Expr, Header, column, number, sql, timestamp
from dqmill.values import SPACES
from dqmill.warehouses.translation import Translator
from sqlglot import exp

Kind = Literal["text", "integer", "number", "boolean", "date", "timestamp", "other"]
NUMERIC, TEMPORAL = ("integer", "number"), ("date", "timestamp")
_SINGLE_PRECISION = ("float4", "float")
# Engines write a whole number as 7, 7.0 or 7.00.
_NUMBER_AS_TEXT = (
    "CASE WHEN ABS(:x) < 1e18 AND :x = FLOOR(:x) THEN CAST(CAST(:x AS BIGINT) AS TEXT) "
    "WHEN NOT ISNAN(CAST(:x AS DOUBLE)) THEN CAST(:x AS TEXT) END"
)


class RemoteTable(ABC):
    translator: Translator

    def __init__(self, name: str, node: exp.Table, columns: dict[str, Kind]) -> None:
        self.name, self.node, self.columns = name, node, columns
        self.dialect = self.translator.dialect
        self._hidden: dict[str, Kind] = {}
        self._others: dict[str, RemoteTable] = {}
        # The engine's own name for a type, where that says more than the column's kind.
        self.type_names: dict[str, str] = {}

    @property
    def header(self) -> Header:
        types = (self.type_names.get(n, k) if k == "other" else k for n, k in self.columns.items())
        return Header(tuple(self.columns), tuple(frozenset([kind]) for kind in types), "warehouse")

    def other(self, name: str) -> "RemoteTable":
        """A table of the same connection. A bare name is one of this table's schema or dataset."""
        if name not in self._others:
            found = self._open_other(name)
            self._others[name] = self if found.node == self.node else found
        return self._others[name]

    def expose(self, name: str) -> None:
        """Count a column that `SELECT *` leaves out, if this names one, among the others."""
        if kind := self._hidden.get(name.upper()):
            self.columns[name.upper()] = kind

    def run(self, select: exp.Query) -> list[tuple[Any, ...]]:
        """The rows of a query that was written as for DuckDB."""
        return self.run_as_written(self.translator.respelt(self.translator.spelt_out(select)))

    def run_as_written(self, select: Expr) -> list[tuple[Any, ...]]:
        """The rows of a query whose functions and casts are already the engine's own."""
        if not isinstance(select, exp.Query) or select.find(exp.DML, exp.DDL, exp.Into, exp.Lock):
            raise DqError("A check can only read.", advice="Give one SELECT query.")
        return [tuple(map(_plain, row)) for row in self._fetch(self.translator.sql(select))]

    def text(self, name: str) -> Expr:
        """The column as a file would hold it. As in a frame, spaces alone and NaN are missing."""
        value, kind = column(name), self.columns[name]
        if kind == "timestamp":
            value = self.translator.timestamp_as_text(self.moment(name))
        elif kind == "number":
            value = sql(_NUMBER_AS_TEXT, x=value)
        elif kind == "other":
            value = self.translator.other_as_text(value)
        text = self.translator.by_code_point(sql("CAST(:x AS TEXT)", x=value))
        if kind != "text":
            return sql("NULLIF(:x, '')", x=text)
        return sql("CASE WHEN TRIM(:x, :spaces) <> '' THEN :x END", x=text, spaces=SPACES)

    def number(self, name: str) -> Expr:
        """The column as doubles, null where a cell will not cast."""
        if self.columns[name] not in NUMERIC:
            return number(self.text(name))
        value = column(name)
        if self.type_names.get(name) in _SINGLE_PRECISION:
            # Widened as it is, 99.9 would be 99.9000015.
            value = sql("CAST(:x AS TEXT)", x=value)
        value = sql("CAST(:x AS DOUBLE)", x=value)
        return value if self.columns[name] == "integer" else self.translator.without_nan(value)

    def moment(self, name: str) -> Expr:
        """The column as times in UTC, null where a cell will not cast."""
        if self.columns[name] not in TEMPORAL:
            return timestamp(self.text(name))
        return sql("CAST(:x AS TIMESTAMP)", x=column(name))

    def within(self, name: str, start: datetime, end: datetime) -> Expr:
        """From `start` up to `end`. A typed column stays bare, for indexes and partitions."""
        template = ":x >= :start AND :x < :end"
        if self.columns[name] not in TEMPORAL:
            return sql(template, x=self.moment(name), start=start, end=end)
        # Every engine reads a bare literal in the column's own type.
        spell = _first_day_from if self.columns[name] == "date" else str
        return sql(template, x=column(name), start=spell(start), end=spell(end))

    @abstractmethod
    def _open_other(self, name: str) -> "RemoteTable":
        """Raises `NoSuchTable` if there is none."""

    @abstractmethod
    def _fetch(self, query: str) -> Iterable[Iterable[Any]]: ...


def table_node(*names: str) -> exp.Table:
    """From a table's name, after those of its schema and catalogue."""
    if not 1 <= len(names) <= 3 or not all(names):
        raise DqError(f'"{".".join(names)}" is no name of a table.')
    parts = (exp.Identifier(this=name, quoted=True) for name in reversed(names))
    return exp.Table(**dict(zip(("this", "db", "catalog"), parts, strict=False)))


def _first_day_from(moment: datetime) -> str:
    return (moment.date() + timedelta(moment.time() != time.min)).isoformat()


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return value
