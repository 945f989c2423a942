"""Sorting and counting more keys than memory holds, in DuckDB.

It is given row numbers and salted digests, so that no cell lies in a file that has a name.
"""

import secrets
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError
from dqmill.tables import spill_folder

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MEMORY = "400MB"
# Each thread needs memory of its own to spill from.
_MOST_THREADS = 2
_ROWS_AT_ONCE = 2**19
# No UTF-8 text holds this byte, so the parts of a key cannot run together.
_SEPARATOR = b"\xff"


def as_one_key(texts: Sequence[pa.Array]) -> pa.Array:
    """Null where any of them is."""
    cells = (text.cast(pa.large_binary()) for text in texts)
    return pc.binary_join_element_wise(*cells, pa.scalar(_SEPARATOR, pa.large_binary()))


class KeyStore:
    def __init__(self, connection: "DuckDBPyConnection") -> None:
        self._connection, self._salt = connection, secrets.token_bytes(8)

    def add_keys(self, table: str, parts: Iterable[tuple[Sequence[pa.Array], np.ndarray]]) -> None:
        """From each part's columns of text and rows' sizes, a table of `place`, `key` and `size`.

        A key is null if any of its cells is.
        """
        self.run(f"CREATE TABLE {table} (place BIGINT, key UHUGEINT, size BIGINT)")
        salt = pa.scalar(self._salt, pa.large_binary())
        start = 0
        for texts, sizes in parts:
            keys = as_one_key([salt, *texts])
            places = np.arange(start, start := start + len(sizes))
            rows = pa.table({"place": places, "key": keys, "size": sizes})
            self.insert(table, rows, "place, md5_number(key), size")

    def insert(self, table: str, rows: pa.Table, select: str = "*") -> None:
        self._connection.register("part", rows)
        self.run(f"INSERT INTO {table} SELECT {select} FROM part")
        self._connection.unregister("part")

    def run(self, statement: str) -> None:
        self._connection.execute(statement)

    def numbers(self, query: str) -> Iterator[list[np.ndarray]]:
        """The columns of a query that gives integers, some rows at a time."""
        with closing(self._connection.cursor()) as cursor:
            for batch in cursor.sql(query).to_arrow_reader(_ROWS_AT_ONCE):
                yield [column.to_numpy() for column in batch.columns]

    def number(self, query: str) -> int:
        return int(self._connection.execute(query).fetchall()[0][0])


@contextmanager
def key_store() -> Iterator[KeyStore]:
    """It spills to a folder that only this user may open, and that goes however the step ends."""
    import duckdb
    from dqmill.rules import open_duckdb

    with tempfile.TemporaryDirectory(prefix="dqmill-keys-", dir=spill_folder()) as folder:
        settings = {
            "temp_directory": folder,
            "memory_limit": _MEMORY,
            "threads": min(pa.cpu_count(), _MOST_THREADS),
        }
        quoted = {name: str(value).replace("'", "''") for name, value in settings.items()}
        setup = [f"SET {name} = '{value}'" for name, value in quoted.items()]
        try:
            with closing(open_duckdb(setup=setup)) as connection:
                yield KeyStore(connection)
        except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
            raise DqError(
                f"The keys cannot be sorted here: {str(error).splitlines()[0]}",
                file=spill_folder(),
                advice="Set TMPDIR to a folder with more room.",
            ) from None
