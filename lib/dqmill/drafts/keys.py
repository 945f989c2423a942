"""Finds the columns of good batches that refer to the tables near them.

Small numbers are found in any column of ids, so the names must agree as well as the values.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError
from dqmill.rules import TABLE_ENDINGS, Header, Source, find_file, folders_near, slug
from dqmill.values import is_code_column

# A folder with more files than this holds deliveries, and not the tables of one dataset.
MOST_NEIGHBOURS = 100


class Reference(NamedTuple):
    column: str
    table: str
    key: str


def columns_of(source: Source, names: Sequence[str]) -> pa.Table:
    parts = (b.cells.rename_columns(Header(tuple(b.header)).names) for b in source.batches())
    return pa.concat_tables(part.select(names) for part in parts)


def references(batches: Sequence[Source], names: Sequence[str]) -> Iterator[Reference]:
    """A column that could refer to several tables, and is named after none, is left out."""
    if not all(batch.size for batch in batches):
        return
    headers = dict(_neighbours(batches, names))
    for name in names:
        if _is_named_after(name, Path(batches[0].path or "")):
            continue
        held = [
            (path, key)
            for path, key in _candidates(name, headers)
            if all(_refers(batch, name, path, key) for batch in batches)
        ]
        named = [(path, key) for path, key in held if _is_named_after(name, path)]
        for path, key in named[:1] or (held if len(held) == 1 else []):
            if table := _name_for(path, batches):
                yield Reference(name, table, key)


def _neighbours(
    batches: Sequence[Source], names: Sequence[str]
) -> Iterator[tuple[Path, list[str]]]:
    """With their columns. A table that has all the batches' columns is one more batch."""
    for folder in folders_near(batches[0]):
        paths = sorted(path for ending in TABLE_ENDINGS for path in folder.glob(f"*{ending}"))
        for path in filter(Path.is_file, paths if len(paths) <= MOST_NEIGHBOURS else ()):
            with suppress(DqError):
                header = Header(tuple(next(Source.of(path).batches()).header)).names
                if not set(header) >= set(names):
                    yield path, header


def _candidates(name: str, headers: Mapping[Path, list[str]]) -> Iterator[tuple[Path, str]]:
    is_telling = is_code_column(name) and slug(name) not in ("id", "code", "key", "number")
    for path, header in headers.items():
        for key in header:
            if _is_named_after(name, path):
                if slug(key) == slug(name) or is_code_column(key):
                    yield path, key
            elif is_telling and slug(key) == slug(name):
                yield path, key


def _is_named_after(column: str, table: Path) -> bool:
    """As `officer` and `officer_id` are after `officers.csv`."""
    stem = slug(table.name.partition(".")[0])
    nouns = {stem, stem.removesuffix("s"), stem.removesuffix("es"), stem.removesuffix("ies") + "y"}
    endings = ("", "id", "uid", "code", "key", "no", "number")
    return any(slug(column) == noun + ending for noun in nouns if noun for ending in endings)


def _refers(batch: Source, name: str, parent: Path, key: str) -> bool:
    with suppress(DqError):
        keys = columns_of(Source.of(parent), [key])[key]
        if not keys.null_count and len(known := keys.unique()) == len(keys):
            values = columns_of(batch, [name])[name].drop_null().unique().cast(known.type)
            return bool(len(values)) and pc.all(pc.is_in(values, known)).as_py()
    return False


def _name_for(path: Path, batches: Sequence[Source]) -> str | None:
    """The shortest name by which a rule finds this file from every batch."""
    for name in (path.name.partition(".")[0], path.name, f"{path.parent.name}/{path.name}"):
        with suppress(DqError):
            if all(os.path.samefile(find_file(name, one).path or "", path) for one in batches):
                return name
    return None
