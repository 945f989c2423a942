"""The one or two tables of a match, numbered as one list of records."""

import os
from collections.abc import Hashable, Mapping
from datetime import datetime, time
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError

MATCHED = "matched"
CODED = pd.ArrowDtype(pa.dictionary(pa.int32(), pa.large_string()))


def require_frame(frame: object) -> None:
    if not isinstance(frame, pd.DataFrame):
        problem = f"A table to match must be a data frame, not a {type(frame).__name__}."
        raise DqError(problem, advice="Load a file with dqmill.read.")


def holds_ids(index: pd.Index) -> bool:
    """An unnamed integer index only numbers the rows, and changes when they move."""
    return index.name is not None or index.dtype.kind not in "iu"


class Table:
    """One side of a match. Its index holds the record ids."""

    def __init__(self, frame: pd.DataFrame, start: int) -> None:
        require_frame(frame)
        source = frame.attrs.get("source")
        for labels, noun, advice in (
            (frame.index, "id", "Give each record its own id, or drop the repeated rows."),
            (frame.columns, "column name", "Rename or drop one of the columns."),
        ):
            # `is_unique` would make a Python string of every id, and keep them.
            if len(labels.to_flat_index().array.unique()) < len(labels):
                repeated = as_text(labels[labels.duplicated()][0])
                problem = f'The {noun} "{repeated}" is used more than once.'
                raise DqError(problem, file=source, advice=advice)
        if frame.index.to_flat_index().hasnans:
            raise DqError(
                "A record has no id.", file=source, advice="Give it one, or drop its row."
            )
        self.frame = frame.copy(deep=False)
        self.start = start
        self.source = os.path.basename(source or "")
        self.has_ids = holds_ids(frame.index)

    @cached_property
    def text_ids(self) -> pd.Index:
        """The ids as files spell them."""
        return pd.Index(column_as_text(self.frame.index.to_flat_index().to_series()))

    def row(self, row: int) -> pd.Series:
        cells, names, ids = self._as_arrays
        return pd.Series(cells[row], names, cells.dtype, ids[row])

    @cached_property
    def _as_arrays(self) -> tuple[np.ndarray, pd.Index, list[Hashable]]:
        """Taking rows from Arrow columns one at a time would be several times slower."""
        return self.frame.to_numpy(), self.frame.columns.astype(object), self.frame.index.tolist()

    def texts(self, rows: np.ndarray) -> list[dict[str, str]]:
        """The cells of some rows by column name."""
        columns = {
            str(name): column_as_text(cells).tolist()
            for name, cells in self.frame.take(rows).items()
        }
        return [{name: cells[row] for name, cells in columns.items()} for row in range(len(rows))]

    def origins(self, rows: np.ndarray) -> list[tuple[str, str, dict[str, str]]]:
        """The id, file and cells by which a verdict on each of these rows finds it again."""
        ids = map(as_text, self.frame.index.take(rows))
        return [(own, self.source, cells) for own, cells in zip(ids, self.texts(rows), strict=True)]

    def id_order(self, rows: np.ndarray) -> np.ndarray:
        """For each row, a number that sorts as its id does."""
        if self.frame.index.dtype == "str":
            ids = pa.array(self.frame.index.array.take(rows))
            return pc.rank(ids, tiebreaker="dense").to_numpy().astype(np.int64) - 1
        try:
            return self.frame.index.take(rows).factorize(sort=True)[0]
        except TypeError:
            return self.text_ids.take(rows).factorize(sort=True)[0]


class Matched(str):
    """The records of a match, which travel in its results' `attrs` to `assign_ids`.

    It is a text, because pandas copies, compares and saves those.
    """

    # Each table's identifying columns.
    frames: list[pd.DataFrame]
    # The ids of rows that describe events, of which one person may have many.
    events: pd.Index
    # The ids of pairs that a verdict keeps apart.
    apart: list[tuple[str, str]]

    def __deepcopy__(self, _: object) -> "Matched":
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


class Records:
    """The left table's rows, then the right one's. In deduplication both are the same table."""

    def __init__(
        self,
        left: pd.DataFrame,
        right: pd.DataFrame | None,
        right_names: Mapping[str, str] | None = None,
    ) -> None:
        self.is_dedupe = right is None
        self.left = Table(left, 0)
        self.right = self.left if right is None else Table(right, len(left))
        self.tables = [self.left] if right is None else [self.left, self.right]
        self.count = self.right.start + len(self.right.frame)
        self.right_names: dict[Any, Any] = dict(right_names or {})
        self._rows: dict[int, pd.Series] = {}

    def has_column(self, name: Hashable) -> bool:
        return name in self.left.frame and self.right_names.get(name, name) in self.right.frame

    def column(self, name: Hashable) -> pd.Series:
        """One column for all records."""
        parts = []
        for table, own_name in zip(
            self.tables, (name, self.right_names.get(name, name)), strict=False
        ):
            if own_name not in table.frame:
                raise DqError(
                    f'There is no column "{own_name}" to match on.',
                    file=table.frame.attrs.get("source"),
                    advice=f"The columns are: {', '.join(map(str, table.frame.columns))}.",
                )
            parts.append(_decoded(table.frame[own_name]).infer_objects())
        # 7 in one table and "7" in the other are one value.
        if len({isinstance(part.dtype, pd.StringDtype) for part in parts}) > 1:
            parts = [column_as_text(part).mask(part.isna()) for part in parts]
        return pd.concat(parts, ignore_index=True)

    def row(self, position: int) -> pd.Series:
        """A record as users' own filters and scorers expect it."""
        if position not in self._rows:
            table = self.left if position < len(self.left.frame) else self.right
            self._rows[position] = table.row(position - table.start)
        return self._rows[position]

    def content_order(self, rows: np.ndarray) -> np.ndarray:
        """Ranks for rows of the left table that depend on their cells, not on where they stand."""
        chosen = self.left.frame.take(rows)
        hashes = np.zeros(len(rows), np.uint64)
        for name in sorted(chosen.columns, key=str):
            cells = pd.util.hash_pandas_object(column_as_text(chosen[name]), index=False)
            hashes = hashes * np.uint64(1_000_003) + cells.to_numpy()
        return np.argsort(np.lexsort((self.left.id_order(rows), hashes)))


class Stack(Records):
    """Any number of tables, in which any two records may be one person."""

    def __init__(self, tables: list[Table]) -> None:
        self.is_dedupe, self.tables = True, tables
        self.left = self.right = tables[0]
        self.right_names, self._rows = {}, {}
        self.count = tables[-1].start + len(tables[-1].frame)


def as_text(value: Any) -> str:
    """A cell as a file would spell it, so that 7, 7.0 and "7" are recognised as one value."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, set | frozenset):
        return str(sorted(map(as_text, value)))
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def column_as_text(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.fillna("").str.strip()
    if is_coded(cells):
        return column_as_text(_decoded(cells))
    return pd.Series([as_text(cell) for cell in cells.tolist()], cells.index, dtype="str")


def compacted(frame: pd.DataFrame, id_column: str) -> pd.DataFrame:
    """The frame with each distinct text stored once, which for most columns takes far less room."""
    frame = frame.copy(deep=False)
    for number, (name, cells) in enumerate(frame.items()):
        if cells.dtype == "str" and str(name).casefold() != id_column.casefold():
            coded = pa.chunked_array(pa.array(cells.array).dictionary_encode()).combine_chunks()
            frame.isetitem(number, pd.arrays.ArrowExtensionArray(coded))
    return frame


def is_coded(cells: pd.Series) -> bool:
    return cells.dtype == CODED


def _decoded(cells: pd.Series) -> pd.Series:
    if not is_coded(cells):
        return cells
    texts = pd.array(pa.array(cells.array).cast(pa.large_string()), dtype="str")
    return pd.Series(texts, cells.index, name=cells.name)


def codes_without_blanks(cells: pd.Series) -> np.ndarray:
    """A number for each distinct value, and -1 for a missing or blank one."""
    try:
        codes, values = cells.factorize()
    except TypeError:
        raise DqError(
            "Lists cannot be compared as single values.",
            column=str(cells.name),
            advice="To block on their items, pass index_elements=True to ColumnsIndex.",
        ) from None
    blank = (column_as_text(pd.Series(values)) == "").to_numpy()
    return np.where(np.append(blank, True)[codes], -1, codes)


def keeps_method(given: object, method: str, known: type) -> bool:
    """Whether an object behaves as a known class does, so that it can be evaluated in bulk."""
    return getattr(getattr(given, method, None), "__func__", None) is getattr(known, method)
