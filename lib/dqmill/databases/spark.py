"""Spark: a table of its catalogue, or a folder of files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from dqmill.core import DqError, without_secrets
from dqmill.databases.address import Remote, Unreachable
from py4j.protocol import Py4JError, Py4JNetworkError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

_FORMATS = ["parquet", "orc", "delta", "iceberg", "avro"]


def spark_rows(remote: Remote, query: str | None) -> tuple[list[str], Iterator[Any]]:
    """A query knows the URL's table as `source`."""
    with spark_errors(remote.name):
        frame = spark_frame(remote)
        if query:
            frame.createOrReplaceTempView("source")
            # Only a query can stand in brackets. Spark would run any other statement at once.
            frame = frame.sparkSession.sql(f"SELECT * FROM ({query.strip().rstrip(';')}\n)")
        cells = frame.toArrow()
    return cells.column_names, zip(*(column.to_pylist() for column in cells.columns), strict=True)


def spark_frame(remote: Remote) -> DataFrame:
    settings = remote.settings(["path", "format"])
    master, _, table = remote.url.partition("://")[2].partition("?")[0].partition("/")
    if bool(table) == ("path" in settings):
        advice = "Write it as spark:///database.table or spark:///?path=folder.parquet"
        raise DqError("The URL must name a table or a path.", file=remote.name, advice=advice)
    if (form := settings.get("format", "parquet")) not in _FORMATS:
        raise DqError(f"The format must be one of: {', '.join(_FORMATS)}.", file=remote.name)
    builder = SparkSession.builder.master(f"spark://{master}") if master else SparkSession.builder
    session = remote.options.get("session") or builder.getOrCreate()
    if table:
        return session.table(
            ".".join(f"`{part}`" for part in unquote(table).replace("`", "``").split("."))
        )
    return session.read.load(settings["path"], form)


@contextmanager
def spark_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (Py4JNetworkError, ConnectionError) as error:
        raise Unreachable(f"Spark did not answer: {error}", file=name) from None
    except (PySparkException, Py4JError) as error:
        told = str(getattr(error, "java_exception", error)).strip().partition("\n")[0]
        raise DqError(f"Spark refused: {without_secrets(told)}") from None
