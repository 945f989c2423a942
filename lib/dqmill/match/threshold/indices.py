"""Which records share a block under a datamatch index. A blank key is in no block."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from datamatch import ColumnsIndex, MultiIndex, NoopIndex
from datamatch.indices import BaseIndex
from dqmill.core import DqError
from dqmill.match.graph import pairs_in_blocks
from dqmill.match.records import Records, as_text, codes_without_blanks, keeps_method
from dqmill.notes import counted, say


@dataclass(frozen=True)
class Blocks:
    """Record `rows[i]` is in the block whose key is `keys[codes[i]]`."""

    rows: np.ndarray
    codes: np.ndarray
    keys: list[Hashable]

    def pairs(self, records: Records) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Batches of candidates. A pair that shares two blocks comes twice."""
        split = None if records.is_dedupe else records.right.start
        return pairs_in_blocks(self.codes, self.rows, split)

    def count_pairs(self, records: Records) -> int:
        sizes = np.bincount(self.codes, minlength=len(self.keys))
        if records.is_dedupe:
            return int((sizes * (sizes - 1) // 2).sum())
        left = np.bincount(self.codes[self.rows < records.right.start], minlength=len(self.keys))
        return int((left * (sizes - left)).sum())

    def report_unblocked(self, records: Records) -> None:
        if left_out := records.count - int(np.count_nonzero(np.bincount(self.rows))):
            say(f"Compared with nothing, for a blank index key: {counted(left_out, 'record')}.")

    def share(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        entries = pd.DataFrame({"row": self.rows, "code": self.codes})
        asked = pd.DataFrame({"pair": np.arange(len(a)), "row": a, "other": b}).merge(entries)
        found = asked.merge(entries.rename(columns={"row": "other"}))
        return np.isin(np.arange(len(a)), found["pair"])


def find_blocks(index: Any, records: Records) -> Blocks:
    if not hasattr(index, "bucket"):
        raise DqError(
            f"The first argument must be an index, not a {type(index).__name__}.",
            advice="Write ThresholdMatcher(ColumnsIndex(...), {column: similarity}, left, right).",
        )
    if all(keeps_method(index, method, BaseIndex) for method in ("keys", "bucket")):
        if keeps_method(index, "_key_ind_map", NoopIndex):
            return Blocks(np.arange(records.count), np.zeros(records.count, np.int64), [0])
        if keeps_method(index, "_key_ind_map", ColumnsIndex):
            return _by_columns(index, records)
        if keeps_method(index, "_key_ind_map", MultiIndex):
            parts = [find_blocks(part, records) for part in index._indices]
            return _in_all(parts) if index._combine_keys and parts else _in_any(parts)
    return _from_entries(_users_entries(index, records))


def _by_columns(index: Any, records: Records) -> Blocks:
    if index._ignore_key_error and not all(map(records.has_column, index._cols)):
        return _from_entries([])
    parts = []
    for name in index._cols:
        cells = records.column(name)
        if index._index_elements:
            cells = _elements(cells, name)
        codes = codes_without_blanks(cells)
        keys = cells.factorize()[1].tolist()
        parts.append(Blocks(cells.index.to_numpy()[codes >= 0], codes[codes >= 0], keys))
    return _in_all(parts)


def _elements(cells: pd.Series, name: str) -> pd.Series:
    cells = cells.dropna()
    for cell in cells:
        if not isinstance(cell, Iterable):
            raise DqError(f"index_elements needs lists, but here is {cell!r}.", column=name)
    exploded = pd.Series([list(set(cell)) for cell in cells], cells.index, dtype=object)
    return exploded.explode()


def _in_all(parts: list[Blocks]) -> Blocks:
    """A block for each combination of keys that some record has."""
    entries = [pd.DataFrame({"row": part.rows, i: part.codes}) for i, part in enumerate(parts)]
    joined = reduce(lambda one, other: one.merge(other, on="row"), entries)
    codes = joined.groupby(list(range(len(parts))), sort=False).ngroup().to_numpy()
    first = np.unique(codes, return_index=True)[1]
    values = (
        [part.keys[code] for code in joined[i].to_numpy()[first].tolist()]
        for i, part in enumerate(parts)
    )
    return Blocks(joined["row"].to_numpy(), codes, list(zip(*values, strict=True)))


def _in_any(parts: list[Blocks]) -> Blocks:
    """Equal keys of different indices are one block, which is how swapped names meet."""
    numbers: dict[Hashable, int] = {}
    rows, codes = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for part in parts:
        shared = np.array([numbers.setdefault(key, len(numbers)) for key in part.keys], np.int64)
        rows.append(part.rows)
        codes.append(shared[part.codes])
    entries = np.unique((np.concatenate(codes) << 32) | np.concatenate(rows))
    return Blocks(entries & 0xFFFFFFFF, entries >> 32, list(numbers))


def _users_entries(index: Any, records: Records) -> Iterator[tuple[Hashable, int]]:
    for table in records.tables:
        frame = table.frame
        if all(keeps_method(index, method, BaseIndex) for method in ("keys", "bucket")):
            members = index._key_ind_map(frame)
        else:
            members = {key: index.bucket(frame, key).index for key in index.keys(frame)}
        row_of = {one: row for row, one in enumerate(frame.index, table.start)}
        for key, ids in members.items():
            if not _is_blank(key):
                yield from ((key, row_of[one]) for one in ids)


def _is_blank(key: Hashable) -> bool:
    return any(map(_is_blank, key)) if isinstance(key, tuple) else as_text(key) == ""


def _from_entries(entries: Iterable[tuple[Hashable, int]]) -> Blocks:
    numbers: dict[Hashable, int] = {}
    found = {(row, numbers.setdefault(key, len(numbers))) for key, row in entries}
    rows, codes = np.array(list(found), np.int64).reshape(-1, 2).T
    return Blocks(rows, codes, list(numbers))
