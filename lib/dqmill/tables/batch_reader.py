"""Reading a file into batches on disk."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from dqmill.core import DqError
from dqmill.tables import limits
from dqmill.tables.batches import TEXT, Batches, text_batches
from dqmill.tables.options import Options
from dqmill.tables.outline import Block, Outline, lines_set_aside, rows_of
from dqmill.tables.reader import opened_file, read_table
from dqmill.tables.remarks import tell
from dqmill.tables.spill import Piece
from dqmill.tables.tidy import settle_long_rows

Item = TypeVar("Item")


class StoredTable:
    """A file's rows on disk, and an `outline` with its header, its notes and its first rows."""

    def __init__(
        self, path: str | os.PathLike[str], options: dict[str, Any], batches: bool | int = True
    ) -> None:
        self._most_rows = _most_rows(batches)
        self._blocks: list[tuple[Piece, int, list[Piece]]] = []
        chosen = Options(**{**options, "large_strings": True})
        if chosen.table is not None:
            self.outline = settle_long_rows(read_table(path, **options), chosen.long_rows)
            self._add((self.outline.lines, self.outline.cells))
        else:
            self._read(path, chosen)
        names = self.outline.cells.column_names
        tell(self.outline, options, (self._chunks(place) for place in range(len(names))))
        self.outline = replace(rows_of(self.outline, slice(2)), notes=self.outline.notes)

    def __len__(self) -> int:
        return sum(size for _, size, _ in self._blocks)

    def blocks(self) -> Iterator[Block]:
        for lines, cells in map(_load, self._blocks):
            yield lines, cells.rename_columns(self.outline.cells.column_names)

    def _read(self, path: str | os.PathLike[str], options: Options) -> None:
        with opened_file(path, options) as (content, _):
            reading = Outline(content, options)
            for block in reading.blocks():
                self._add(block)
            self.outline = reading.finish(lambda: map(_load, self._blocks))
        aside, kept = lines_set_aside(self.outline), reading.kept_columns(self.outline)
        for number, stored in enumerate(self._blocks):
            lines, size, pieces = stored
            if len(kept) < len(self.outline.header) or np.isin(lines.load(), aside).any():
                self._blocks[number] = self._kept(reading.tidied(_load(stored), self.outline))
            else:
                self._blocks[number] = lines, size, [pieces[place] for place in kept]

    def _add(self, block: Block) -> None:
        lines, cells = block
        # A block may be a whole table, which its format's parser had to hold.
        parts = max(1, cells.nbytes // limits.BATCH_BYTES)
        step = max(1, min(-(-len(lines) // parts), self._most_rows))
        for start in range(0, max(len(lines), 1), step):
            self._blocks.append(self._kept((lines[start : start + step], cells.slice(start, step))))

    def _kept(self, block: Block) -> tuple[Piece, int, list[Piece]]:
        lines, cells = block
        return Piece.of(lines), len(lines), list(map(self._kept_column, cells.columns))

    def _kept_column(self, column: pa.Array | pa.ChunkedArray) -> Piece:
        return Piece.of(TEXT.__from_arrow__(column))

    def _chunks(self, place: int) -> Iterator[pa.Array]:
        for _, _, pieces in self._blocks:
            yield from pa.chunked_array(pieces[place].load().__arrow_array__()).chunks

    def batches(self, added: Callable[[np.ndarray], dict[str, pa.Array]]) -> Batches:
        """With the columns that are `added` for each batch's lines."""
        parts = []
        for lines, size, pieces in self._blocks:
            more = added(lines.load())
            parts.append((size, [*pieces, *map(self._kept_column, more.values())]))
        return text_batches([*self.outline.cells.column_names, *more], parts)


def in_batch_sizes(
    items: Iterable[Item], table_of: Callable[[Item], pa.Table], batches: bool | int = True
) -> Iterator[list[Item]]:
    """Small tables in groups that each make a batch. The last may be empty."""
    group: list[Item] = []
    size = rows = 0
    for item in items:
        group.append(item)
        size, rows = size + table_of(item).nbytes, rows + len(table_of(item))
        if 2 * size >= limits.BATCH_BYTES or rows >= _most_rows(batches):
            yield group
            group, size, rows = [], 0, 0
    yield group


def _most_rows(batches: bool | int) -> int:
    if not isinstance(batches, int) or batches < 1:
        raise DqError(f"batches must be True, or the most rows in a batch; not {batches!r}.")
    return sys.maxsize if batches is True else batches


def _load(stored: tuple[Piece, int, list[Piece]]) -> Block:
    lines, _, pieces = stored
    columns = [piece.load().__arrow_array__() for piece in pieces]
    return lines.load(), pa.Table.from_arrays(columns, list(map(str, range(len(columns)))))
