"""One transaction on PostgreSQL."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from dqmill.core import DqError
from dqmill.databases.address import Refused, Remote, Unreachable
from dqmill.databases.postgres_url import PostgresUrl
from psycopg import sql
from psycopg.types.string import TextLoader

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
_KEY = (
    "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid "
    "WHERE indrelid = %s::regclass AND indisprimary AND attnum = ANY(indkey) "
    "ORDER BY array_position(indkey::int2[], attnum)"
)
_PASSING = (
    psycopg.errors.LockNotAvailable,
    psycopg.errors.SerializationFailure,
    psycopg.errors.DeadlockDetected,
)
# Python cannot hold infinity, a month or JSON's digits, so these come as the server spells them.
_AS_SPELLED = ("date", "interval", "json", "jsonb", "numeric")
_ROWS_AT_ONCE = 20_000


class Postgres:
    def __init__(
        self, connection: psycopg.Connection[Any], url: PostgresUrl, name: str, tables: list[str]
    ) -> None:
        self.connection, self._url, self.name, self.tables = connection, url, name, tables

    def find_table(self) -> tuple[str, str]:
        """The schema and the name of the URL's table: as it is spelt, or else as SQL folds it."""
        if len(self.tables) != 1:
            advice = "End it like this: postgresql://host/database?table=payments"
            raise DqError("The URL must name one table.", file=self.name, advice=advice)
        if not (found := self.look_up(self.tables[0])):
            advice = "Name it as table=NAME or table=SCHEMA.NAME."
            raise DqError(f'There is no table "{self.tables[0]}".', file=self.name, advice=advice)
        return found

    def look_up(self, name: str, *schema: str) -> tuple[str, str] | None:
        spellings = (name.replace('"', ""), name.lower())
        quoted = [self.quoted(*schema, *spelling.split(".")) for spelling in spellings]
        return self.execute(_FIND, *quoted).fetchone()

    def quoted(self, *parts: str) -> str:
        return sql.Identifier(*parts).as_string(self.connection)

    def execute(self, query: str, *values: str) -> psycopg.Cursor[Any]:
        # A savepoint, so that a query which is refused does not end the transaction.
        with self.errors(), self.connection.transaction():
            # In binary, the server takes one statement only.
            return self.connection.execute(query.encode(), values or None, binary=True)

    @contextmanager
    def rows(self, query: str | None) -> Iterator[tuple[list[str], Iterator[Any]]]:
        """The names and the rows of a query, or of the table in the order of its primary key."""
        if query is None:
            table = self.quoted(*self.find_table())
            key = ", ".join(self.quoted(name) for (name,) in self.execute(_KEY, table))
            query = f"SELECT * FROM {table}{key and f' ORDER BY {key}'}"
        with self.errors(), self.connection.cursor("dqmill") as cursor:
            cursor.itersize = _ROWS_AT_ONCE
            for kind in _AS_SPELLED:
                cursor.adapters.register_loader(kind, TextLoader)
            cursor.execute(query.strip().rstrip(";").encode())
            yield [column.name for column in cursor.description or []], iter(cursor)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            problem = self._url.told(error.diag.message_primary or error)
            if self.connection.broken or isinstance(error, _PASSING):
                raise Unreachable(f"PostgreSQL broke off: {problem}", file=self.name) from None
            # Each smaller query would run into the server's time limit too.
            kind = Refused if isinstance(error, psycopg.errors.QueryCanceled) else DqError
            raise kind(f"PostgreSQL refused the query: {problem}") from None


@contextmanager
def open_postgres(remote: Remote, writes: bool = False) -> Iterator[Postgres]:
    """Nothing is committed unless the caller does so."""
    tables, server = remote.taking("table")
    url = PostgresUrl(server.url)
    try:
        connection = url.connect(**{**remote.options, "client_encoding": "utf8"})
        if not writes:
            connection.read_only = True
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        connection.execute("; ".join(f"SET LOCAL {k} = '{v}'" for k, v in _SETTINGS.items()))
    except (psycopg.Error, UnicodeError) as error:
        kind = Unreachable if isinstance(error, psycopg.OperationalError) else DqError
        advice = "Check the URL. The password can come from PGPASSWORD or ~/.pgpass."
        problem = f"PostgreSQL could not be reached: {url.told(error)}"
        raise kind(problem, file=remote.name, advice=advice) from None
    with closing(connection):
        yield Postgres(connection, url, remote.name, tables)
