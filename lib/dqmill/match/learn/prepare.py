"""From users' frames to the fields that are compared."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import chain, repeat

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill.match.comparisons.base import KINDS, Comparison
from dqmill.match.comparisons.column import Column
from dqmill.match.comparisons.date import Date
from dqmill.match.comparisons.name_customs import read_names
from dqmill.match.comparisons.number import Age
from dqmill.match.comparisons.person import NAME_KINDS, NAME_PARTS, Parts
from dqmill.match.comparisons.text import Text
from dqmill.match.encoded import Values, in_threads, stack
from dqmill.match.learn.anchors import rare_names
from dqmill.match.learn.blocks import COUNTED
from dqmill.match.learn.compound import join_columns
from dqmill.match.learn.lives import births_of, imply_births
from dqmill.match.records import column_as_text, is_coded
from dqmill.values import word_keys


@dataclass(frozen=True)
class Side:
    """One table, its rows sorted by content so that nothing later depends on their order."""

    rows: np.ndarray
    columns: dict[str, Column]

    @cached_property
    def numbers(self) -> np.ndarray:
        """Where each row of the frame stands in the sorted order."""
        return np.argsort(self.rows)

    def holder(self, name: str) -> str:
        """The column itself, or the one that it was joined to."""
        return next((own.name for own in self.columns.values() if name in own.joined), name)

    @classmethod
    def of(cls, frame: pd.DataFrame, skipped: set[str], stated: Collection[str] = ()) -> "Side":
        """Columns that hold one value between them become one, unless their kind is `stated`."""
        cells = {str(name): frame[name] for name in frame.columns if str(name) not in skipped}
        if not cells:
            return cls(np.arange(len(frame)), {})
        encoded = in_threads(_encoded, cells.values())
        fingerprints = reduce(np.add, map(_fingerprints, enumerate(encoded)))
        rows = np.argsort(fingerprints)
        # A row that is repeated many times would make every column look like a category.
        in_order = fingerprints[rows]
        usual = np.append([True] * COUNTED, in_order[COUNTED:] != in_order[:-COUNTED])[: len(rows)]

        def sampled(column: tuple[str, Values]) -> Column:
            name, values = column
            return Column.of(name, values.take(rows), usual)

        columns = in_threads(sampled, zip(cells, encoded, strict=True))
        return cls(rows, {own.name: own for own in join_columns(columns, usual, stated)})


def _encoded(cells: pd.Series) -> Values:
    if not is_coded(cells):
        return Values.of(_as_arrow(cells))
    coded = pa.array(cells.array)
    return Values(coded.indices.fill_null(-1).to_numpy(), coded.dictionary.cast(pa.string()))


def _as_arrow(cells: pd.Series) -> pa.Array:
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = column_as_text(cells).replace("", None)
    array = pa.array(cells.array, pa.string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _fingerprints(column: tuple[int, Values]) -> np.ndarray:
    """A hash of each cell's bytes and of its column's number."""
    number, values = column
    _, offsets, content = values.distinct.buffers()
    starts = np.frombuffer(offsets, np.int32, len(values.distinct) + 1)
    letters = np.frombuffer(content or b"", np.uint8, starts[-1])
    letters = np.append(letters, np.zeros(8, np.uint8))
    eights = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,))
    lengths = np.diff(starts)
    hashes = (lengths + (number << 20)).astype(np.uint64)
    for at in range(0, min(lengths.max(initial=0), 512), 8):
        longer = np.flatnonzero(lengths > at)
        spare = (8 * np.maximum(at + 8 - lengths[longer], 0)).astype(np.uint64)
        hashes[longer] = pd.util.hash_array(hashes[longer] ^ (eights[starts[longer] + at] << spare))
    return np.append(hashes, np.uint64(0))[values.codes]


def with_implied_births(
    sides: list[Side], kinds: list[dict[str, str]], names: list[Comparison] | None = None
) -> list[Side]:
    """Where tables of people have ages, these gain the births that they imply."""
    if not any(Age.kind in own.values() for own in kinds):
        return sides
    names = [
        f for f in names or build_names(sides, kinds, {}) if f.kind in ("given_name", "surname")
    ]
    if not names:
        return sides
    rare = np.split(
        rare_names(names), np.cumsum([len(side.rows) for side in sides[:-1]], dtype=int)
    )
    tables = imply_births([side.columns for side in sides], kinds, rare)
    return [Side(side.rows, columns) for side, columns in zip(sides, tables, strict=True)]


def build_fields(
    sides: list[Side], kinds: list[dict[str, str]], pairs: dict[str, str]
) -> list[Comparison]:
    """A field for each pair of columns, and for each part of a name that every table has."""
    beside = list(sides[0].columns.values())

    def column_field(names: tuple[str, str]) -> list[Comparison]:
        columns = [side.columns[name] for side, name in zip(sides, names, strict=False)]
        kind = common_kind([side[name] for side, name in zip(kinds, names, strict=False)], columns)
        field = kind.of_columns(columns, beside)
        field.titles = [column.title for column in columns]
        return [field]

    jobs = [partial(build_names, sides, kinds, pairs)]
    jobs += [partial(column_field, names) for names in pairs.items()]
    fields = [field for built in in_threads(lambda job: job(), jobs) for field in built]
    for field in fields:
        if field.kind in NAME_KINDS and field.name in pairs:
            field.name += " in the name"
        field.spans_tables = len(sides) > 1
    return [field for field in fields if field.codes.max() >= 0]


def common_kind(names: list[str], columns: list[Column]) -> type[Comparison]:
    """Where two tables differ about a column, the kind that assumes least."""
    if all(own.births or name == Date.kind for name, own in zip(names, columns, strict=True)):
        return Date
    kinds = {KINDS[name] for name in names if name in KINDS and name not in NAME_KINDS}
    if len(kinds) == len(set(names)) == 1:
        return kinds.pop()
    ranked = [kind for kind in kinds if kind.precedence]
    return max(ranked, key=lambda kind: (kind.precedence, kind.kind), default=Text)


def build_names(
    sides: list[Side], kinds: list[dict[str, str]], pairs: dict[str, str], stacked: bool = False
) -> list[Comparison]:
    """A field for each part of a name that every table has, or any of those that are `stacked`."""
    columns = [
        {
            kind: side.columns[name]
            for name, kind in side_kinds.items()
            if kind in NAME_KINDS and name not in paired
        }
        for side, side_kinds, paired in zip(
            sides, kinds, chain([pairs], repeat(pairs.values())), strict=False
        )
    ]
    births = [births_of(side.columns, own) for side, own in zip(sides, kinds, strict=False)]
    tables, spans_scripts = read_names(columns, births)
    present = sorted({part for table in tables for part in table})
    if not present:
        return []
    blank = [
        Values(np.full(len(side.rows), -1), word_keys(pa.array([], pa.string()))) for side in sides
    ]
    merged = stack(
        [
            table.get(part, none)
            for part in present
            for table, none in zip(tables, blank, strict=True)
        ]
    )
    parts = Parts(zip(present, np.split(merged.codes, len(present)), strict=True))
    return [
        part(parts, merged.distinct, spans_scripts)
        for part in NAME_PARTS
        if part.levels
        and (any if stacked or part.kind == "suffix" else all)(part.kind in t for t in tables)
    ]
