"""One transaction on SQLite or PostgreSQL."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from dqmill.core import DqError
from dqmill.databases import PostgresUrl, Unreachable, is_postgres

WAIT_SECONDS = 60
IN_MEMORY = ":memory:"
_LOCK = int.from_bytes(b"dqmill")
_ADVICE = {
    "SQLITE_BUSY": "Another program holds it. Try again.",
    "SQLITE_FULL": "Free some space; `dq runs --prune 90d` drops old runs. No earlier run is lost.",
    "SQLITE_CORRUPT": "It is damaged. Restore a copy, or move it away to start a new one.",
}
_OTHER_STORE = 'Check the file and its disk, or name another with "results_store" or --store.'


class Database:
    serial = "INTEGER PRIMARY KEY"
    long_key = "PRIMARY KEY ({})"
    _mark = "?"
    _find_table = "SELECT 1 FROM sqlite_master WHERE name = ?"

    def __init__(self, connection: Any, name: str) -> None:
        self._connection, self.name = connection, name

    def run(self, statement: str, *values: object) -> Any:
        return self._connection.execute(statement.replace("?", self._mark), values)

    def run_many(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        self._connection.cursor().executemany(statement.replace("?", self._mark), rows)

    def all(self, select: str, *values: object) -> list[Any]:
        return self.run(select, *values).fetchall()

    def has_table(self, name: str) -> bool:
        return bool(self.all(self._find_table, name))

    def insert(self, table: str, row: Sequence[object]) -> int:
        # SQLite has RETURNING only from 3.35, and Python uses whichever the system has.
        return self.run(self._insert(table, row), *row).lastrowid

    def insert_many(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self.run_many(self._insert(table, rows[0]), rows)

    def _insert(self, table: str, row: Sequence[object]) -> str:
        return f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})"


class _Postgres(Database):
    serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
    # The B-tree behind a primary key refuses a value of more than about 2,700 bytes.
    long_key = "EXCLUDE USING hash ({} WITH =)"
    _mark = "%s"
    _find_table = "SELECT 1 WHERE to_regclass(?) IS NOT NULL"

    def insert(self, table: str, row: Sequence[object]) -> int:
        return self.all(f"{self._insert(table, row)} RETURNING id", *row)[0][0]


@contextmanager
def transaction(address: str, *, writes: bool) -> Iterator[Database]:
    """A writer holds the store's one lock, so that checks take turns, even at creating it."""
    if is_postgres(address):
        opened = _postgres(PostgresUrl(address, of="results store"), writes)
    elif address.startswith("sqlite:///") or not re.search(r":/|:[^/]*@|password\s*=", address):
        opened = _sqlite(address.removeprefix("sqlite:///"), writes)
    else:
        raise DqError("The results store must be a file, or a URL that starts postgresql://.")
    with opened as database:
        try:
            yield database
        except json.JSONDecodeError:
            problem, advice = "A stored result cannot be read.", _ADVICE["SQLITE_CORRUPT"]
            raise DqError(problem, file=database.name, advice=advice) from None


@contextmanager
def _sqlite(path: str, writes: bool) -> Iterator[Database]:
    try:
        if writes:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        # Reading makes no file.
        place = path if writes or os.path.lexists(path) else IN_MEMORY
        with closing(sqlite3.connect(place, WAIT_SECONDS, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield Database(connection, path)
            connection.execute("COMMIT")
    except OverflowError:
        raise DqError("That number is too large for the results store.", file=path) from None
    except (sqlite3.Error, OSError) as error:
        advice = _ADVICE.get(getattr(error, "sqlite_errorname", ""), _OTHER_STORE)
        raise DqError(f"The results store failed: {error}.", file=path, advice=advice) from None


@contextmanager
def _postgres(url: PostgresUrl, writes: bool) -> Iterator[Database]:
    try:
        import psycopg
    except ImportError:
        raise DqError(
            'For a PostgreSQL store, run pip install ".[postgres]" in the dqmill clone.'
        ) from None

    try:
        with url.connect(client_encoding="utf8") as connection:
            # A writer must see what was committed while it waited, whatever the server's default.
            level = "READ COMMITTED" if writes else "REPEATABLE READ, READ ONLY"
            connection.execute(f"SET TRANSACTION ISOLATION LEVEL {level}")
            connection.execute(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
            if writes:
                connection.execute(f"SELECT pg_advisory_xact_lock({_LOCK})")
            yield _Postgres(connection, url.name)
    except (psycopg.Error, UnicodeError) as error:
        kind = Unreachable if isinstance(error, psycopg.OperationalError) else DqError
        raise kind(f"The results store failed: {url.told(error)}", file=url.name) from None
