"""Reaching a table in PostgreSQL, BigQuery or Spark by its URL. The drivers are extras."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.databases.address import (
        Refused,
        Remote,
        Unreachable,
        is_database,
        is_remote,
        with_query,
    )
    from dqmill.databases.bigquery import BigQuery, open_bigquery
    from dqmill.databases.drivers import open_rows, require_driver
    from dqmill.databases.postgres import Postgres, open_postgres
    from dqmill.databases.postgres_url import PostgresUrl, is_postgres
    from dqmill.databases.replacing import NewTable, replace_tables
    from dqmill.databases.spark import spark_errors, spark_frame

__getattr__ = on_first_use(__name__)
