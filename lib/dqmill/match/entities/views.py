"""The sources' cells as people wrote them, for any rows, under one set of column names."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError, choose_from
from dqmill.match.entities.sources import Source, own_column
from dqmill.match.entities.traits import Trait
from dqmill.match.records import Table, codes_without_blanks, column_as_text

TEXT = pa.large_string()


def as_arrow(cells: pd.Series | pd.Index) -> pa.Array:
    found = pa.array(cells, TEXT)
    return found.combine_chunks() if isinstance(found, pa.ChunkedArray) else found


@dataclass(eq=False)
class Views:
    """A row's number follows its source's `side`, and its position the frame."""

    RESERVED = ("source", "id", "name", "dates", "rows", "profile", "entity_id", "joined", "score")

    given: Mapping[str, pd.DataFrame]
    tables: Mapping[str, Table]
    sources: list[Source]
    traits: list[Trait]

    @cached_property
    def positions(self) -> np.ndarray:
        return np.concatenate([own.side.rows + own.start for own in self.sources])

    @cached_property
    def numbers(self) -> np.ndarray:
        numbers = np.empty_like(self.positions)
        numbers[self.positions] = np.arange(len(numbers))
        return numbers

    @cached_property
    def ids(self) -> pa.Array:
        """By position."""
        return pa.concat_arrays([as_arrow(own.table.text_ids) for own in self.sources])

    @cached_property
    def source_names(self) -> pa.Array:
        """By position."""
        codes = np.repeat(np.arange(len(self.sources)), [own.size for own in self.sources])
        names = pa.array([own.name for own in self.sources], TEXT)
        return pa.DictionaryArray.from_arrays(codes.astype(np.int16), names)

    @cached_property
    def keys(self) -> pa.Array:
        """By position: the ids, after their tables' names if two tables have the same one."""
        if len(self.sources) == 1 or len(self.ids.unique()) == len(self.ids):
            return self.ids
        return pc.binary_join_element_wise(
            self.source_names.cast(TEXT), self.ids, pa.scalar(":", TEXT)
        )

    def identifying(self, source: Source) -> list[str]:
        columns = [trait.columns[source] for trait in self.traits if source in trait.columns]
        columns = [own for own in columns if not own.births]
        return source.name_columns + [name for own in columns for name in (own.name, *own.joined)]

    def described(self, rows: np.ndarray) -> dict[str, pa.Array]:
        """The name and each trait of these rows."""

        def name(source: Source, own: np.ndarray) -> pa.Array:
            if not source.name_columns:
                return pa.repeat("", len(own))
            parts = [_cells(source, column, own).fill_null("") for column in source.name_columns]
            whole = pc.binary_join_element_wise(*parts, " ")
            return pc.utf8_trim_whitespace(pc.replace_substring_regex(whole, "  +", " "))

        def trait(source: Source, own: np.ndarray, of: Trait) -> pa.Array:
            if (column := of.columns.get(source)) is None:
                return pa.nulls(len(own), pa.string())
            if column.births:
                years = pc.utf8_slice_codeunits(column.births.of_records(own).cells(), 0, 4)
                return pc.binary_join_element_wise("about", years, " ")
            return _cells(source, column.name, own)

        order = np.argsort(rows)
        cuts = np.searchsorted(rows[order], [own.start for own in self.sources[1:]])
        parts = [
            (s, own - s.start)
            for s, own in zip(self.sources, np.split(rows[order], cuts), strict=True)
        ]
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        found = {"name": [name(*part) for part in parts]}
        found |= {own.name: [trait(*part, own) for part in parts] for own in self.traits}
        return {
            key: pa.concat_arrays([a.cast(TEXT) for a in own]).take(back)
            for key, own in found.items()
        }

    def column(self, spelling: str) -> np.ndarray:
        """A code for each row's cell in this column, or in the one that corresponds to it."""
        return codes_without_blanks(column_as_text(self._stacked(spelling)))[self.positions]

    def whole_rows(self, rows: np.ndarray) -> pd.DataFrame:
        """Every table's columns, under each of the names that they go by."""
        names = dict.fromkeys(str(name) for own in self.sources for name in own.table.frame)
        at = self.positions[rows]
        return pd.DataFrame({name: self._stacked(name).array[at] for name in names})

    def _stacked(self, spelling: str) -> pd.Series:
        columns = {own: own_column(own.name, spelling, own.table.frame) for own in self.sources}
        if not any(columns.values()):
            known = {str(name) for own in self.sources for name in own.table.frame}
            raise DqError(f'There is no column "{spelling}".', advice=choose_from(spelling, known))
        for trait in self.traits:
            alike = {source: own.name for source, own in trait.columns.items() if not own.births}
            if any(columns[source] == name for source, name in alike.items()):
                columns |= {source: name for source, name in alike.items() if not columns[source]}
        parts = [
            source.table.frame.rename(columns=str)[name]
            if name
            else pd.Series(index=range(source.size), dtype="str")
            for source, name in columns.items()
        ]
        return pd.concat(parts, ignore_index=True)


def _cells(source: Source, column: str, rows: np.ndarray) -> pa.Array:
    return source.columns[column].values.of_records(rows).cells()
