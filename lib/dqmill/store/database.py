"""One transaction on SQLite or PostgreSQL. A password never leaves this module."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from dqmill.core import HIDDEN, DqError, without_secrets
from dqmill.rules import Unreachable

WAIT_SECONDS = 60
IN_MEMORY = ":memory:"
_CONNECT_SECONDS = 10
_LOCK = int.from_bytes(b"dqmill")
_POSTGRES = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>.*)@)?(?P<place>[^?]*)(?P<query>.*)",
    re.IGNORECASE | re.DOTALL,
)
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


class PostgresUrl:
    """Connects by a URL, and keeps its password out of every message."""

    def __init__(self, address: str, of: str = "table") -> None:
        if not (url := _POSTGRES.fullmatch(address)) or re.search("[@/?]", url["user"] or ""):
            # The driver would take part of the password for the host, and send it to be looked up.
            raise DqError(
                f"In the password of the {of}'s URL, write @ as %40, / as %2F and ? as %3F."
            )
        self._user, self._place, self._query = url["user"] or "", url["place"], url["query"]
        self._is_garbled = ":" in self._place and not re.search(r":\d+(/|,|$)|\](/|$)", self._place)
        self.name = f"postgresql://{'' if self._is_garbled else self._place}"

    def connect(self, **options: Any) -> Any:
        import psycopg

        address = f"postgresql://{self._user and self._user + '@'}{self._place}{self._query}"
        if "connect_timeout=" not in self._query and "PGCONNECT_TIMEOUT" not in os.environ:
            options.setdefault("connect_timeout", _CONNECT_SECONDS)
        # A pooler such as PgBouncer may lose prepared statements.
        options.setdefault("prepare_threshold", None)
        return psycopg.connect(address, **options)

    def told(self, error: object) -> str:
        if self._is_garbled:
            return "its URL has a port that is not a number"
        problem = " ".join(str(error).split())
        secrets = [self._user.partition(":")[2], *re.findall("password=([^&]*)", self._query)]
        for secret in filter(None, secrets):
            problem = problem.replace(secret, HIDDEN).replace(unquote(secret), HIDDEN)
        return without_secrets(problem)


@contextmanager
def transaction(address: str, *, writes: bool) -> Iterator[Database]:
    """A writer holds the store's one lock, so that checks take turns, even at creating it."""
    if _POSTGRES.fullmatch(address):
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
