"""Opens a table with its warehouse's driver, which is an extra and is loaded only then."""

from __future__ import annotations

from contextlib import AbstractContextManager
from importlib import import_module
from typing import TYPE_CHECKING

from dqmill.core import DqError
from dqmill.rules import Remote

if TYPE_CHECKING:
    from dqmill.warehouses.table import RemoteTable

_DRIVERS = {"postgres": "psycopg", "bigquery": "google.cloud.bigquery", "spark": "pyspark.sql"}


def connect(source: object) -> AbstractContextManager[RemoteTable]:
    """The table behind a URL, a `Remote` or a Spark frame, for queries that only read."""
    remote = Remote.of(source)
    try:
        import_module(_DRIVERS[remote.engine])
    except ImportError:
        install = f'run pip install ".[{remote.engine}]" in the dqmill clone'
        raise DqError(f"To reach this table, {install}.", file=remote.name) from None
    if remote.engine == "postgres":
        from dqmill.warehouses.postgres import open_table
    elif remote.engine == "bigquery":
        from dqmill.warehouses.bigquery import open_table
    else:
        from dqmill.warehouses.spark import open_table
    return open_table(remote)
