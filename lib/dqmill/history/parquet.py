"""Parquet holds numbers and dates as such, so DuckDB measures it without a detour through text."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import duckdb
import pyarrow as pa
from dqmill.core import DqError, is_glob
from dqmill.rules import Source, open_duckdb
from dqmill.values import SPACES
from sqlglot import exp

TABLE = "cells"
_MAGIC = b"PAR1"
# A page's header in Thrift: its type and two sizes, and next its checksum if the writer gives one.
_HAS_CHECKSUM = re.compile(rb"(\x15[\x80-\xff]*[\x00-\x7f]){3}\x15")
_PAGE_HEADER_BYTES = 32


class Parquet:
    def __init__(self, path: str) -> None:
        self._path, quoted = path, exp.Literal.string(path).sql("duckdb")
        self._file = f"read_parquet({quoted}, hive_partitioning = false)"
        self._connection = open_duckdb(path)
        described = self._connection.execute(f"DESCRIBE FROM {self._file}").fetchall()
        self.types = {name: kind for name, kind, *_ in described}
        self.kinds = {name: _kind(kind) for name, kind in self.types.items()}

    def run(self, select: str, names: Sequence[str]) -> pa.Table:
        """`select` calls these columns c0, c1 and so on."""
        picked = [f"{self._value(name)} AS c{i}" for i, name in enumerate(names)] or ["1"]
        rows = f"WITH {TABLE} AS NOT MATERIALIZED (SELECT {', '.join(picked)} FROM {self._file})"
        try:
            return self._connection.sql(f"{rows} {select}").to_arrow_table()
        except duckdb.Error as error:
            problem = f"The metrics could not be measured: {str(error).splitlines()[0]}"
            raise DqError(problem, file=self._path) from None

    def _value(self, name: str) -> str:
        """As in the reader, a text of spaces and a NaN are missing, and times are in UTC."""
        value = exp.to_identifier(name, quoted=True).sql("duckdb")
        return {
            "VARCHAR": f"CASE WHEN TRIM({value}, '{SPACES}') <> '' THEN {value} END",
            "DOUBLE": f"NULLIF({value}, 'NaN'::DOUBLE)",
            "FLOAT": f"NULLIF({value}, 'NaN'::FLOAT)",
            "TIMESTAMP WITH TIME ZONE": f"MAKE_TIMESTAMP(EPOCH_US({value}))",
        }.get(self.types[name], value)


def open_parquet(sources: Sequence[Source]) -> Parquet | None:
    """None unless this is one sound Parquet file. The reader takes, or refuses, all the rest."""
    path = sources[0].path
    if len(sources) > 1 or not path or not Path(path).is_file() or is_glob(os.path.realpath(path)):
        return None
    try:
        with open(path, "rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC or _has_twin_names(path):
                return None
            # DuckDB would take a damaged page for data.
            if _HAS_CHECKSUM.match(file.read(_PAGE_HEADER_BYTES)):
                _verify(path)
        return Parquet(os.path.realpath(path))
    except (OSError, duckdb.Error, pa.ArrowException):
        return None


def _verify(path: str) -> None:
    from pyarrow.parquet import ParquetFile

    for _ in ParquetFile(path, page_checksum_verification=True).iter_batches():
        pass


def _has_twin_names(path: str) -> bool:
    """DuckDB would take `amount` for `Amount`."""
    from pyarrow.parquet import read_schema

    names = read_schema(path).names
    return len(set(map(str.casefold, names))) < len(names)


def _kind(name: str) -> str:
    if name.endswith(("]", ")")) and not name.startswith("DECIMAL"):
        return "other"
    if name.startswith(("DATE", "TIMESTAMP")):
        return "timestamp"
    if name.startswith(("DOUBLE", "FLOAT", "DECIMAL")) or name.endswith(("INT", "INTEGER")):
        return "number"
    return "text" if name == "VARCHAR" else "other"
