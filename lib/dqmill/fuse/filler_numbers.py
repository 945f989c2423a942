"""Numbers such as `0` and `99999`, which a form takes where an id is not known."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean import batches_in
from dqmill.fuse.ordering import text_of_column
from dqmill.fuse.parts import Table, among, texts_of
from dqmill.tables import arrays

_FILLER = r"^(-1|0[-0 .]*|-?999[-9 ]*)$"
# A number with another key this near is one of a series.
_NEAR = 10
_FILLERS = [-1, 0, *(sign * (10**digits - 1) for digits in range(3, 16) for sign in (1, -1))]
_FILLERS_AND_NEAR = np.add.outer(_FILLERS, np.arange(-_NEAR, _NEAR + 1)).ravel()


def is_filler_number(key: str) -> bool:
    return bool(re.match(_FILLER, key))


def lone_filler_numbers(tables: Sequence[Table], name: str) -> dict[str, int]:
    """Those of the first table that no table has a key near, each with its number of rows."""
    found = pa.chunked_array(map(_fillers, _texts(tables[0], name)), pa.string()).value_counts()
    return {
        key: rows
        for key, rows in zip(*(column.to_pylist() for column in found.flatten()), strict=True)
        if not any(_has_any(table, name, _neighbours(key)) for table in tables)
    }


def _texts(table: Table, name: str) -> Iterator[pa.Array]:
    """Numbers are slow to spell, so those that cannot matter are left out."""
    if table[name].dtype.kind not in "iuf":
        return texts_of(table, name)
    parts = batches_in(table[name])
    return (text_of_column(cells[cells.isin(_FILLERS_AND_NEAR)]) for cells in parts)


def _fillers(text: pa.Array) -> pa.Array:
    # Few ids end as a filler does, and bytes are quicker to compare than patterns.
    last, before = arrays.byte_from_end(text, 1), arrays.byte_from_end(text, 2)
    is_short = np.diff(arrays.offsets_of(text)) <= len("-1")
    text = text.filter(is_short | (last == before) | (before < ord("0")))
    return text.filter(pc.match_substring_regex(text, _FILLER)).cast(pa.string())


def _neighbours(key: str) -> list[str]:
    """With and without leading zeros. A series from 0 does not take in -1."""
    if not re.fullmatch(r"-?\d{1,18}", key):
        return []
    number = int(key)
    near = range(number - _NEAR, number + _NEAR + 1)
    spelt = [str(other) for other in near if other != number and (other < 0) == (number < 0)]
    return [*spelt, *(other.zfill(len(key)) for other in spelt)]


def _has_any(table: Table, name: str, keys: list[str]) -> bool:
    return bool(keys) and any(among(text, keys).true_count for text in _texts(table, name))
