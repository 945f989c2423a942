"""PostgreSQL. The queries of a check share one read-only transaction, and so see the same rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from dqmill.core import DqError
from dqmill.databases import Postgres, Remote, open_postgres
from dqmill.rules import Expr, NoSuchTable, sql
from dqmill.warehouses import regex
from dqmill.warehouses.table import Kind, RemoteTable, table_node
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

    def __init__(self, server: Postgres, schema: str, name: str) -> None:
        self._server, node = server, table_node(schema, name)
        columns = server.execute(f"SELECT * FROM {node.sql('postgres')} LIMIT 0").description or []
        kinds = {server.connection.adapters.types[own].oid: kind for own, kind in _KINDS.items()}
        found = {column.name: kinds.get(column.type_code, "other") for column in columns}
        super().__init__(server.name, node, found)
        types = server.connection.adapters.types
        self.type_names = {
            column.name: known.name
            for column in columns
            if (known := types.get(column.type_code)) and known.oid == column.type_code
        }

    def _open_other(self, name: str) -> RemoteTable:
        schema = [] if "." in name else [self.node.db]
        if not (found := self._server.look_up(name, *schema)):
            raise NoSuchTable(f'There is no table "{".".join([*schema, name])}".')
        return _Table(self._server, *found)

    def _fetch(self, query: str) -> list[Any]:
        try:
            return self._server.execute(query).fetchall()
        except psycopg.DataError as error:
            raise DqError(f"PostgreSQL gave a value that Python cannot hold: {error}.") from None


@contextmanager
def open_table(remote: Remote) -> Iterator[RemoteTable]:
    with open_postgres(remote) as server:
        yield _Table(server, *server.find_table())
