"""Spark: a table of its catalogue, a folder of files, or a frame."""

import re
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from urllib.parse import unquote

from dqmill.core import DqError, without_secrets
from dqmill.rules import Expr, Remote, Unreachable, literal, sql
from dqmill.warehouses import regex
from dqmill.warehouses.table import Kind, RemoteTable, settings_of, table_node
from dqmill.warehouses.translation import Translator, call, is_call, share_of
from py4j.protocol import Py4JError, Py4JNetworkError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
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
_FORMATS = ["parquet", "orc", "delta", "iceberg", "avro"]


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

    def __init__(self, name: str, frame: DataFrame, view: str) -> None:
        if len(set(frame.columns)) < len(frame.columns):
            raise DqError("Two columns have one name.", file=name, advice="Rename one of them.")
        kinds = {
            column: _KINDS.get(re.split(r"\W", kind)[0], "other") for column, kind in frame.dtypes
        }
        super().__init__(name, table_node(view), kinds)
        self._session = frame.sparkSession

    def _fetch(self, query: str) -> list[Any]:
        with _explained(self.name):
            columns = self._session.sql(query).toArrow().columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))


@contextmanager
def open_table(remote: Remote) -> Iterator[RemoteTable]:
    view = f"dq_{uuid.uuid4().hex}"
    with ExitStack() as undo:
        with _explained(remote.name):
            frame = remote.options["frame"] if "frame" in remote.options else _frame(remote)
            if not isinstance(frame, DataFrame):
                raise DqError(f"Give a Spark DataFrame, not a {type(frame).__name__}.")
            session = frame.sparkSession
            for key, value in _SETTINGS.items():
                undo.callback(_quietly, session.conf.set, key, session.conf.get(key))
                session.conf.set(key, value)
            frame.createTempView(view)
            undo.callback(_quietly, session.catalog.dropTempView, view)
        yield _Table(remote.name, frame, view)


def _frame(remote: Remote) -> DataFrame:
    settings = settings_of(remote, ["path", "format"])
    master, _, table = remote.url.partition("://")[2].partition("?")[0].partition("/")
    if bool(table) == ("path" in settings):
        advice = "Write it as spark:///database.table or spark:///?path=folder.parquet"
        raise DqError("The URL must name a table or a path.", file=remote.name, advice=advice)
    if (form := settings.get("format", "parquet")) not in _FORMATS:
        raise DqError(f"The format must be one of: {', '.join(_FORMATS)}.", file=remote.name)
    builder = SparkSession.builder.master(f"spark://{master}") if master else SparkSession.builder
    session = remote.options.get("session") or builder.getOrCreate()
    if table:
        return session.table(table_node(*unquote(table).split(".")).sql("spark"))
    return session.read.load(settings["path"], form)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (Py4JNetworkError, ConnectionError) as error:
        raise Unreachable(f"Spark did not answer: {error}", file=name) from None
    except (PySparkException, Py4JError) as error:
        told = str(getattr(error, "java_exception", error)).strip().partition("\n")[0]
        raise DqError(f"Spark refused: {without_secrets(told)}") from None


def _quietly(undo: Any, *arguments: object) -> None:
    """A session that is gone has nothing to give back, and its loss is already reported."""
    with suppress(Py4JError, ConnectionError):
        undo(*arguments)
