"""One transaction on SQLite or PostgreSQL. A password never leaves this module."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from dqmill.errors import DqError

WAIT_SECONDS = 60
_CONNECT_SECONDS = 10
_LOCK = int.from_bytes(b"dqmill")
_POSTGRES = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>.*)@)?(?P<place>[^?]*)(?P<query>.*)"
)


class Database:
    serial = "INTEGER PRIMARY KEY"
    _mark = "?"
    _find_table = "SELECT 1 FROM sqlite_master WHERE name = ?"

    def __init__(self, connection: Any, name: str) -> None:
        self._connection, self.name = connection, name

    def run(self, statement: str, *values: object) -> Any:
        return self._connection.execute(statement.replace("?", self._mark), values)

    def all(self, select: str, *values: object) -> list[Any]:
        return self.run(select, *values).fetchall()

    def has_table(self, name: str) -> bool:
        return bool(self.all(self._find_table, name))

    def insert(self, table: str, row: Sequence[object]) -> int:
        return self.all(f"{self._insert(table, row)} RETURNING id", *row)[0][0]

    def insert_many(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self._connection.cursor().executemany(self._insert(table, rows[0]), rows)

    def _insert(self, table: str, row: Sequence[object]) -> str:
        return f"INSERT INTO {table} VALUES ({', '.join([self._mark] * len(row))})"


class _Postgres(Database):
    serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
    _mark = "%s"
    _find_table = "SELECT 1 WHERE to_regclass(?) IS NOT NULL"


@contextmanager
def transaction(address: str) -> Iterator[Database]:
    """Holds the store's one lock, so that parallel checks take turns, even at creating it."""
    if url := _POSTGRES.fullmatch(address):
        opened = _postgres(url)
    elif address.startswith("sqlite:///") or not re.search(r":/|password\s*=", address):
        opened = _sqlite(address.removeprefix("sqlite:///"))
    else:
        raise DqError("The results store must be a file, or a URL that starts postgresql://.")
    with opened as database:
        yield database


@contextmanager
def _sqlite(path: str) -> Iterator[Database]:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, WAIT_SECONDS, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield Database(connection, path)
            connection.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        advice = 'Move it away, or name another with "results_store" or --store.'
        raise DqError(f"The results store failed: {error}.", file=path, advice=advice) from None


@contextmanager
def _postgres(url: re.Match[str]) -> Iterator[Database]:
    try:
        import psycopg
    except ImportError:
        raise DqError("A PostgreSQL store needs: pip install 'dqmill[postgres]'") from None

    user = url["user"] or ""
    if re.search("[@/?]", user):
        # The driver would take part of the password for the host, and send it to be looked up.
        raise DqError("In the store's URL, write @ as %40, / as %2F and ? as %3F in a password.")
    name = f"postgresql://{url['place']}"
    address = f"postgresql://{user and user + '@'}{url['place']}{url['query']}"
    try:
        with psycopg.connect(address, connect_timeout=_CONNECT_SECONDS) as connection:
            connection.execute(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
            connection.execute(f"SELECT pg_advisory_xact_lock({_LOCK})")
            yield _Postgres(connection, name)
    except (psycopg.Error, UnicodeError) as error:
        problem = " ".join(str(error).split())
        for secret in filter(None, [user.partition(":")[2], *re.findall("=([^&]*)", url["query"])]):
            problem = problem.replace(secret, "***").replace(unquote(secret), "***")
        if ":" in url["place"] and not re.search(r":\d+(/|,|$)", url["place"]):
            name, problem = "postgresql://", "its URL has a port that is not a number"
        raise DqError(f"The results store failed: {problem}", file=name) from None
