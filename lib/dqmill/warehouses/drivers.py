"""Opens a table with its warehouse's driver, which is an extra and is loaded only then."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from dqmill.databases import Remote, require_driver

if TYPE_CHECKING:
    from dqmill.warehouses.table import RemoteTable


def connect(source: object) -> AbstractContextManager[RemoteTable]:
    """The table behind a URL, a `Remote` or a Spark frame, for queries that only read."""
    remote = Remote.of(source)
    require_driver(remote)
    if remote.engine == "postgres":
        from dqmill.warehouses.postgres import open_table
    elif remote.engine == "bigquery":
        from dqmill.warehouses.bigquery import open_table
    else:
        from dqmill.warehouses.spark import open_table
    return open_table(remote)
