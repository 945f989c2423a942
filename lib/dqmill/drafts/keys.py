"""Finds the columns of good batches that refer to the tables near them.

Small numbers are found in any column of ids, so the names must agree as well as the values.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc
from dqmill.core import DqError
from dqmill.drafts.figures import columns_of
from dqmill.rules import TABLE_ENDINGS, Header, Source, find_file, folders_near, slug
from dqmill.values import is_code_column

# A folder with more files than this holds deliveries, and not the tables of one dataset.
MOST_NEIGHBOURS = 100


class Reference(NamedTuple):
    foreign_key_column: str
    foreign_table: str
    foreign_table_key_column: str


def references(batches: Sequence[Source], names: Sequence[str]) -> Iterator[Reference]:
    """A column that could refer to several tables, and is named after none, is left out."""
    # In a build, the draft would depend on which other scripts happened to run first.
    if "DQ_BUILDING" in os.environ or not all(batch.size for batch in batches):
        return
    headers = dict(_neighbours(batches, names))
    for name in names:
        if slug(name) in _names_after(Path(batches[0].path or "")):
            continue
        held = [
            (path, key)
            for path, key in _candidates(name, headers)
            if all(_refers(batch, name, path, key) for batch in batches)
        ]
        named = [(path, key) for path, key in held if slug(name) in _names_after(path)]
        for path, key in named[:1] or (held if len(held) == 1 else []):
            if table := _name_for(path, batches):
                yield Reference(name, table, key)


def _neighbours(batches: Sequence[Source], names: Sequence[str]) -> Iterator[tuple[Path, Header]]:
    """With their columns. A table that has all the batches' columns is one more batch."""
    for folder in folders_near(batches[0]):
        paths = sorted(path for ending in TABLE_ENDINGS for path in folder.glob(f"*{ending}"))
        for path in filter(Path.is_file, paths if len(paths) <= MOST_NEIGHBOURS else ()):
            with suppress(DqError):
                header = Header(tuple(next(Source.of(path).batches()).header)).names
                if not set(header) >= set(names):
                    yield path, Header(tuple(header))


def _candidates(name: str, headers: Mapping[Path, Header]) -> Iterator[tuple[Path, str]]:
    own = slug(name)
    is_telling = is_code_column(name) and own not in ("id", "code", "key", "number")
    for path, header in headers.items():
        if own in _names_after(path):
            yield from ((path, k) for k in header.names if slug(k) == own or is_code_column(k))
        elif is_telling and (key := header.resembling(name)):
            yield path, key


@lru_cache(4 * MOST_NEIGHBOURS)
def _names_after(table: Path) -> set[str]:
    """The slugs of columns such as `officer` and `officer_id`, for `officers.csv`."""
    stem = slug(table.name.partition(".")[0])
    nouns = {stem, stem.removesuffix("s"), stem.removesuffix("es"), stem.removesuffix("ies") + "y"}
    endings = ("", "id", "uid", "code", "key", "no", "number")
    return {noun + ending for noun in nouns if noun for ending in endings}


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
