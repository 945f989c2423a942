"""Replacing tables of PostgreSQL whole, in one transaction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dqmill.core import DqError
from dqmill.databases.address import Remote
from dqmill.databases.drivers import require_driver

if TYPE_CHECKING:
    from dqmill.databases.postgres import Postgres

_LONGEST_NAME = 63
_COLUMNS = (
    "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(%s) "
    "AND attnum > 0 AND NOT attisdropped"
)


@dataclass
class NewTable:
    # Each column's SQL type, which counts only where the table has to be created.
    columns: Mapping[str, str]
    # With a header line. An empty cell without quotes is null.
    csv: Iterable[bytes | memoryview]
    key: Sequence[str] = ()


def replace_tables(remote: Remote, tables: Mapping[str, NewTable], overwrite: bool = True) -> None:
    """A single table takes the name in the URL's `table=`, if any. `schema=` places the others.

    A table that has these very columns is emptied and filled, and so keeps its types, grants,
    indexes and views. Any other is dropped, which PostgreSQL refuses if something depends on it.
    """
    if remote.engine != "postgres":
        raise DqError("Tables are written to PostgreSQL only.", file=remote.name)
    require_driver(remote)
    from dqmill.databases.postgres import open_postgres

    schemas, remote = remote.taking("schema")
    with open_postgres(remote, writes=True) as server, server.errors():
        names = [named.split(".") for named in server.tables] or [[name] for name in tables]
        if len(names) != len(tables) or not all(map(all, names)):
            advice = "End the URL with ?table=NAME for one table, or leave that out for several."
            raise DqError("The URL must name as many tables as are written.", advice=advice)
        places = [_quoted(server, *schemas[:1] * (len(name) == 1), *name) for name in names]
        kept = [
            place
            for place, table in zip(places, tables.values(), strict=True)
            if not _create(server, place, table, overwrite)
        ]
        if kept:
            # Together, as they may have foreign keys to each other.
            server.execute(f"TRUNCATE {', '.join(kept)}")
        for place, table in zip(places, tables.values(), strict=True):
            columns = ", ".join(map(server.quoted, table.columns))
            statement = f"COPY {place} ({columns}) FROM STDIN (FORMAT csv, HEADER)"
            with server.connection.cursor().copy(statement.encode()) as copy:
                for piece in table.csv:
                    copy.write(piece)
        server.connection.commit()


def _create(server: "Postgres", place: str, table: NewTable, overwrite: bool) -> bool:
    """False if the table is there already, with these columns."""
    present = {name for (name,) in server.execute(_COLUMNS, place)}
    if present and not overwrite:
        advice = "Choose another name, or give --force to write over it."
        raise DqError(f"The table {place} exists already.", file=server.name, advice=advice)
    if present == set(table.columns):
        return False
    parts = [f"{_quoted(server, name)} {kind}" for name, kind in table.columns.items()]
    parts += [f"PRIMARY KEY ({', '.join(map(server.quoted, table.key))})"] if table.key else []
    server.execute(f"DROP TABLE IF EXISTS {place}")
    server.execute(f"CREATE TABLE {place} ({', '.join(parts)})")
    return True


def _quoted(server: "Postgres", *parts: str) -> str:
    for part in parts:
        if len(part.encode()) > _LONGEST_NAME or "\0" in part:
            problem = f'PostgreSQL would cut the name "{part}", as it takes {_LONGEST_NAME} bytes.'
            raise DqError(problem, file=server.name, advice="Shorten it.")
    return server.quoted(*parts)
