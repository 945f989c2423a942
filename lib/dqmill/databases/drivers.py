"""Loads the driver that a URL needs, and reads rows through it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module

from dqmill.core import DqError
from dqmill.databases.address import Remote

_DRIVERS = {"postgres": "psycopg", "bigquery": "google.cloud.bigquery", "spark": "pyspark.sql"}


def require_driver(remote: Remote) -> None:
    try:
        import_module(_DRIVERS[remote.engine])
    except ImportError:
        install = f'run pip install ".[{remote.engine}]" in the dqmill clone'
        raise DqError(f"To reach this table, {install}.", file=remote.name) from None


@contextmanager
def open_rows(remote: Remote) -> Iterator[tuple[list[str], Iterable[Iterable[object]]]]:
    """The names and the rows of the URL's table, or of its `query=`, which can only read."""
    require_driver(remote)
    queries, remote = remote.taking("query")
    if len(queries) > 1:
        raise DqError("Give one query, in the URL or beside it.", file=remote.name)
    query = queries[0] if queries else None
    if remote.engine == "postgres":
        from dqmill.databases.postgres import open_postgres

        with open_postgres(remote) as server, server.rows(query) as found:
            yield found
    elif remote.engine == "bigquery":
        from dqmill.databases.bigquery import open_bigquery

        with open_bigquery(remote) as project:
            yield project.rows(query)
    else:
        from dqmill.databases.spark import spark_rows

        yield spark_rows(remote, query)
