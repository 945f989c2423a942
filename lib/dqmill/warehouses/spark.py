"""Spark: a table of its catalogue, a folder of files, or a frame."""

import re
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from dqmill.core import DqError
from dqmill.databases import Remote, spark_errors, spark_frame
from dqmill.rules import Expr, NoSuchTable, literal, sql
from dqmill.warehouses import regex
from dqmill.warehouses.table import Kind, RemoteTable, table_node
from dqmill.warehouses.translation import Translator, call, is_call, share_of
from py4j.protocol import Py4JError
from pyspark.sql import DataFrame
from sqlglot import exp

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["string", "varchar", "char"], "text"),
    **dict.fromkeys(["tinyint", "smallint", "int", "bigint"], "integer"),
    **dict.fromkeys(["float", "double", "decimal"], "number"),
    **dict.fromkeys(["timestamp", "timestamp_ntz"], "timestamp"),
    "boolean": "boolean",
    "date": "date",
}
# Held for the length of a check, and then given back.
_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parser.escapedStringLiterals": "false",
    # Otherwise ${name} in a rule's text would be replaced by a setting or a variable.
    "spark.sql.variable.substitute": "false",
}
# Spark reads text files too, but by its own rules, which differ from those of dqmill's reader.


class _Spark(Translator):
    title, dialect, flavour = "Spark", "spark", regex.JAVA

    def _with_microseconds(self, moment: Expr) -> Expr:
        return call("DATE_FORMAT", moment, "yyyy-MM-dd'T'HH:mm:ss.SSSSSS")

    def _own(self, node: Expr) -> Expr:
        if is_call(node, "DQ_WIDE_DOUBLE"):
            return sql("CAST(:x AS DOUBLE)", x=node.expressions[0])
        if isinstance(node, exp.RegexpReplace) and (new := node.args["replacement"]).is_string:
            node.set("replacement", literal(re.sub(r"\\(?=\d)", "$", new.name)))
        if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
            return call("DATE_TRUNC", node.text("unit"), node.this)
        if isinstance(node, exp.Floor) and not node.args.get("decimals"):
            # Spark's FLOOR gives a BIGINT, which cannot hold every double.
            return sql("(:x - :rest)", x=node.this, rest=call("PMOD", node.this, 1))
        if share := share_of(node):
            return call("PERCENTILE", node.this, share)
        return node


class _Table(RemoteTable):
    translator = _Spark()

    def __init__(self, name: str, frame: DataFrame, node: exp.Table, listed_as: str) -> None:
        if len(set(frame.columns)) < len(frame.columns):
            raise DqError("Two columns have one name.", file=name, advice="Rename one of them.")
        kinds = {
            column: _KINDS.get(re.split(r"\W", kind)[0], "other") for column, kind in frame.dtypes
        }
        super().__init__(name, node, kinds)
        # Its name in the catalogue, where it has one.
        self._listed_as = listed_as
        self.type_names = dict(frame.dtypes)
        self._session = frame.sparkSession

    def _open_other(self, name: str) -> RemoteTable:
        home = [] if "." in name else self._listed_as.split(".")[:-1]
        node = table_node(*home, *name.split("."))
        if (listed_as := ".".join([*home, name])).lower() == self._listed_as.lower():
            return self
        with spark_errors(self.name):
            if not self._session.catalog.tableExists(node.sql("spark")):
                raise NoSuchTable(f'There is no table "{listed_as}".')
            return _Table(self.name, self._session.table(node.sql("spark")), node, listed_as)

    def _fetch(self, query: str) -> list[Any]:
        with spark_errors(self.name):
            columns = self._session.sql(query).toArrow().columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))


@contextmanager
def open_table(remote: Remote) -> Iterator[RemoteTable]:
    view = f"dq_{uuid.uuid4().hex}"
    with ExitStack() as undo:
        with spark_errors(remote.name):
            frame = remote.options["frame"] if "frame" in remote.options else spark_frame(remote)
            if not isinstance(frame, DataFrame):
                raise DqError(f"Give a Spark DataFrame, not a {type(frame).__name__}.")
            session = frame.sparkSession
            for key, value in _SETTINGS.items():
                undo.callback(_quietly, session.conf.set, key, session.conf.get(key))
                session.conf.set(key, value)
            frame.createTempView(view)
            undo.callback(_quietly, session.catalog.dropTempView, view)
        listed_as = unquote(urlsplit(remote.url).path).removeprefix("/")
        yield _Table(remote.name, frame, table_node(view), listed_as)


def _quietly(undo: Any, *arguments: object) -> None:
    """A session that is gone has nothing to give back, and its loss is already reported."""
    with suppress(Py4JError, ConnectionError):
        undo(*arguments)
