"""PostgreSQL. The queries of a check share one read-only transaction, and so see the same rows."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import unquote

import psycopg
from dqmill.core import DqError
from dqmill.rules import Expr, Remote, Unreachable, sql
from dqmill.store import PostgresUrl
from dqmill.warehouses import regex
from dqmill.warehouses.table import Kind, Refused, RemoteTable, table_node
from dqmill.warehouses.translation import Translator, call, is_call, share_of
from sqlglot import exp

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["text", "varchar", "bpchar", "name"], "text"),
    **dict.fromkeys(["int2", "int4", "int8"], "integer"),
    **dict.fromkeys(["float4", "float8", "numeric"], "number"),
    **dict.fromkeys(["timestamp", "timestamptz"], "timestamp"),
    "bool": "boolean",
    "date": "date",
}
_SETTINGS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO, YMD",
    "standard_conforming_strings": "on",
    "extra_float_digits": "1",
    "lock_timeout": "60s",
    # Compiling these wide queries takes longer than running them.
    "jit": "off",
}
_FIND = (
    "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
    "WHERE pg_class.oid = COALESCE(to_regclass(%s), to_regclass(%s))"
)
# A cast would stop the query at a number that no double can hold.
_WIDE_DOUBLE = (
    "CASE WHEN ABS(:n) > 1.7976931348623157e308 THEN CAST(SIGN(:n) AS DOUBLE) * :endless "
    "WHEN ABS(:n) < 5e-324 THEN 0 ELSE CAST(:n AS DOUBLE) END"
)


class _Postgres(Translator):
    title, dialect, flavour = "PostgreSQL", "postgres", regex.POSTGRES

    def by_code_point(self, text: Expr) -> Expr:
        return exp.Paren(this=exp.Collate(this=text, expression=exp.var('"C"')))

    def _with_microseconds(self, moment: Expr) -> Expr:
        return self.by_code_point(call("TO_CHAR", moment, 'YYYY-MM-DD"T"HH24:MI:SS.US'))

    def _own(self, node: Expr) -> Expr:
        if is_call(node, "DQ_WIDE_DOUBLE"):
            exact = sql("CAST(:x AS DECIMAL)", x=node.expressions[0])
            return sql(_WIDE_DOUBLE, n=exact, endless=float("inf"))
        if share := share_of(node):
            order = exp.Order(expressions=[exp.Ordered(this=node.this, nulls_first=False)])
            return exp.WithinGroup(this=call("PERCENTILE_CONT", share), expression=order)
        if isinstance(node, exp.Select) and isinstance(node.parent, exp.Subquery):
            casts_text = any(output.find(exp.RegexpLike) for output in node.expressions)
            # An offset keeps the planner from repeating a cast wherever its value is used.
            return node.offset(0, copy=False) if casts_text else node
        return node


class _Table(RemoteTable):
    translator = _Postgres()

    def __init__(
        self, connection: psycopg.Connection[Any], url: PostgresUrl, name: str, table: str
    ) -> None:
        self._connection, self._url, self.name = connection, url, name
        # The name as it is spelt, and else as SQL would fold it.
        spellings = (table.replace('"', ""), table.lower())
        quoted = [table_node(*spelling.split(".")).sql("postgres") for spelling in spellings]
        if not (found := self._execute(_FIND, *quoted).fetchone()):
            advice = "Name it as table=NAME or table=SCHEMA.NAME."
            raise DqError(f'There is no table "{table}".', file=name, advice=advice)
        node = table_node(*found)
        columns = self._execute(f"SELECT * FROM {node.sql('postgres')} LIMIT 0").description or []
        kinds = {connection.adapters.types[own].oid: kind for own, kind in _KINDS.items()}
        super().__init__(name, node, {c.name: kinds.get(c.type_code, "other") for c in columns})

    def _fetch(self, query: str) -> list[Any]:
        try:
            return self._execute(query).fetchall()
        except psycopg.DataError as error:
            raise DqError(f"PostgreSQL gave a value that Python cannot hold: {error}.") from None

    def _execute(self, query: str, *values: str) -> psycopg.Cursor[Any]:
        try:
            # A savepoint, so that a rule which is refused does not end the transaction.
            with self._connection.transaction():
                # In binary, the server takes one statement only.
                return self._connection.execute(query.encode(), values or None, binary=True)
        except psycopg.Error as error:
            problem = self._url.told(error.diag.message_primary or error)
            if self._connection.broken or isinstance(error, _PASSING):
                raise Unreachable(f"PostgreSQL broke off: {problem}", file=self.name) from None
            # Each smaller query would run into the server's time limit too.
            kind = Refused if isinstance(error, psycopg.errors.QueryCanceled) else DqError
            raise kind(f"PostgreSQL refused the query: {problem}") from None


_PASSING = (
    psycopg.errors.LockNotAvailable,
    psycopg.errors.SerializationFailure,
    psycopg.errors.DeadlockDetected,
)


@contextmanager
def open_table(remote: Remote) -> Iterator[RemoteTable]:
    place, _, query = remote.url.partition("?")
    pairs = [pair for pair in query.split("&") if pair]
    tables = [unquote(pair.removeprefix("table=")) for pair in pairs if pair.startswith("table=")]
    others = "&".join(pair for pair in pairs if not pair.startswith("table="))
    url = PostgresUrl(f"{place}?{others}" if others else place)
    if len(tables) != 1:
        advice = "End it like this: postgresql://host/database?table=payments"
        raise DqError("The URL must name one table.", file=remote.name, advice=advice)
    try:
        connection = url.connect(**{**remote.options, "client_encoding": "utf8"})
        connection.read_only = True
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        connection.execute("; ".join(f"SET LOCAL {k} = '{v}'" for k, v in _SETTINGS.items()))
    except (psycopg.Error, UnicodeError) as error:
        kind = Unreachable if isinstance(error, psycopg.OperationalError) else DqError
        advice = "Check the URL. The password can come from PGPASSWORD or ~/.pgpass."
        problem = f"PostgreSQL could not be reached: {url.told(error)}"
        raise kind(problem, file=remote.name, advice=advice) from None
    with closing(connection):
        yield _Table(connection, url, remote.name, tables[0])
