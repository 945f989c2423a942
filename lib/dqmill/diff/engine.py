"""Comparing two versions of a table, in parts where they are too large to hold."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from dqmill.core import DqError
from dqmill.diff import pairing
from dqmill.diff.columns import Columns
from dqmill.diff.pairing import NONE, Findings, commonest, take
from dqmill.diff.result import ColumnChanges, Diff
from dqmill.diff.sides import EXTRA, LINE, Side, all_blank, differ
from dqmill.diff.spill import RowsByKey
from dqmill.notes import counted
from dqmill.tables import STANDARD_INPUT, arrays

if TYPE_CHECKING:
    from dqmill.diff.sides import TableOrPath

_THREADS = 4
_ROWS_TO_FIND_HEIRS = 200


def diff(
    old: TableOrPath,
    new: TableOrPath,
    key: str | Sequence[str] = (),
    *,
    ignore: str | Sequence[str] = (),
    compare_lines: bool = False,
    labels: tuple[str | None, str | None] = (None, None),
    **options: Any,
) -> Diff:
    """Compare two files or frames as text. None stands for a table that does not exist.

    With no `key`, rows are compared whole. The columns in `ignore` are not compared.
    Nor is a traced row's place in its source file, unless `compare_lines`: one new row shifts
    all that follow it, so such rows are only counted, in a note.
    `options` go to the reader, for both files.
    """
    if all(isinstance(source, str) and source == STANDARD_INPUT for source in (old, new)):
        raise DqError("Only one of the two versions can come from standard input.")
    with ThreadPoolExecutor(min(_THREADS, max(2, pa.cpu_count()))) as pool:
        was, now = pool.map(Side.open, (old, new), labels, (options, options))
        columns = Columns.line_up(was.names, now.names)
        either = Columns(columns.old or columns.new, columns.new or columns.old, columns.renamed)
        key = either.key([key] if isinstance(key, str) else key, was.label, now.label)
        ignored = either.ignored([ignore] if isinstance(ignore, str) else ignore)
        places = [] if compare_lines else either.places_in_source(unless=[*key, *ignored])
        comparison = _Comparison(either, key, [*ignored, *places], places, pool)
        try:
            olds, news = pool.map(comparison.load, (was, now), (either.old, either.new))
        finally:
            comparison.is_abandoned = True
        cut = olds.is_cut or news.is_cut
        for old_part, new_part in zip(olds.parts(cut), news.parts(cut), strict=True):
            comparison.compare(old_part, new_part)
        by_column = comparison.changes_by_column()
    notes = [*was.notes, *now.notes]
    if skipped := [name for name in ignored if name not in key]:
        notes.append(f"Not compared: {', '.join(skipped)}.")
    if comparison.shifted:
        notes.append(
            f"{counted(comparison.shifted, 'row')} moved in the source file, which is no change "
            f"(--compare-lines compares {' and '.join(places)})."
        )
    for side, blanks in zip((was, now), comparison.blank_keys, strict=True):
        if side.long_rows:
            rows = counted(side.long_rows, "row")
            notes.append(f"{side.label}: {rows} longer than the header; see {EXTRA.strip()}.")
        if blanks:
            notes.append(f"{side.label}: {counted(blanks, 'row')} with no key, compared whole.")
    return Diff(
        old=was.label,
        new=now.label,
        key=key,
        old_rows=olds.count,
        new_rows=news.count,
        columns=either.without(was.phantoms, now.phantoms),
        changes_by_column=by_column,
        notes=notes,
        has_long_rows=bool(was.long_rows or now.long_rows),
        findings=comparison.found,
    )


class _Comparison:
    def __init__(
        self,
        columns: Columns,
        key: list[str],
        ignored: list[str],
        places: list[str],
        pool: ThreadPoolExecutor,
    ) -> None:
        self.key, self.places, self.pool = key, places, pool
        self.shifted = 0
        shared = [name for name in columns.shared if name in key or name not in ignored]
        self.has_shared = bool(shared)
        self.compared = [*shared, EXTRA]
        self.removed = [name for name in columns.removed if name not in ignored]
        self.added = columns.added
        self.heirs: dict[str, str | None] = {}
        self.identity = key or self.compared
        self.found = Findings()
        self.blank_keys = [0, 0]
        self.is_abandoned = False

    def load(self, side: Side, names: list[str]) -> RowsByKey:
        places = {name: place for place, name in enumerate([LINE, *names, EXTRA])}
        # After an error in the other file, or Ctrl-C, this one is not worth reading to its end.
        batches = takewhile(
            lambda batch: not (self.is_abandoned and len(batch)), side.batches(names)
        )
        return RowsByKey(batches, [places[name] for name in self.identity])

    def compare(self, old: pa.Table, new: pa.Table) -> None:
        partners = np.full(len(new), NONE)
        if self.has_shared:
            settled = self._settle_by_hash(old, new, partners)
            edited = self._settle_the_rest(old, new, partners) | settled
            self._count_shifted(old, new, partners)
            self._keep_lost(old, new, partners)
            rows = np.flatnonzero(edited)
            before = take(old.select([LINE, *self.compared]), partners[rows])
            self.found.keep_changed(before, take(new, rows))
        self.found.added.add(take(new, np.flatnonzero(partners == NONE)))
        self.found.removed.add(take(old, np.flatnonzero(pairing.unclaimed(partners, len(old)))))

    def changes_by_column(self) -> list[ColumnChanges]:
        counts = self.found.cells_changed
        return [
            ColumnChanges(name.strip(), counts[name], commonest(self.found.changed_cells(name)))
            for name in sorted(self.compared, key=lambda name: -counts[name])
            if counts[name]
        ]

    def _settle_by_hash(self, old: pa.Table, new: pa.Table, partners: np.ndarray) -> np.ndarray:
        """Pair the rows whose key occurs once on each side. Says which new rows changed."""
        edited = np.zeros(len(new), bool)
        if not len(old) or not len(new):
            return edited
        bits = max(len(old), len(new)).bit_length()
        keys = old.select(self.identity), new.select(self.identity)
        old_hashes, new_hashes = self.pool.map(pairing.sorted_hashes, keys, (bits, bits))
        partners[:] = pairing.likely_partners(old_hashes, new_hashes, len(new))
        rows = arrays.numbers(np.maximum(partners, 0).astype(np.int32))
        total = len(old) + len(new)
        names = [n for n in self.compared if old[n].null_count + new[n].null_count < total]
        unequal = self.pool.map(lambda name: differ(old[name].take(rows), new[name]), names)
        identity = set(self.identity)
        for name, differs in zip(names, unequal, strict=True):
            if name in identity:
                partners[differs] = NONE
            edited |= differs
        if self.key:
            partners[all_blank(keys[1].columns)] = NONE
        return edited & (partners != NONE)

    def _settle_the_rest(self, old: pa.Table, new: pa.Table, partners: np.ndarray) -> np.ndarray:
        """The same for repeated and blank keys, and for hashes that met by chance."""
        old_rows = np.flatnonzero(pairing.unclaimed(partners, len(old)))
        new_rows = np.flatnonzero(partners == NONE)
        names = [LINE, *self.compared]
        olds, news = take(old.select(names), old_rows), take(new.select(names), new_rows)
        found = pairing.pair_exactly(olds.drop_columns(LINE), news.drop_columns(LINE), self.key)
        paired = np.flatnonzero(found.partners != NONE)
        partners[new_rows[paired]] = old_rows[found.partners[paired]]
        self.blank_keys = [a + b for a, b in zip(self.blank_keys, found.blank_keys, strict=True)]
        firsts, *counts = found.repeats
        repeats = take(pa.concat_tables([olds, news]).select([LINE, *self.key]), firsts)
        self.found.keep_repeats(repeats, *counts)
        olds, news = take(olds, found.partners[paired]), take(news, paired)
        edited = np.zeros(len(new), bool)
        for name in self.compared:
            edited[new_rows[paired]] |= differ(olds[name], news[name])
        return edited

    def _keep_lost(self, old: pa.Table, new: pa.Table, partners: np.ndarray) -> None:
        """A removed column's values are lost, but for those that an added column took over."""
        if not self.removed:
            return
        rows = np.flatnonzero(partners != NONE)
        olds = take(old.select([LINE, *self.key, *self.removed]), partners[rows])
        news = take(new.select([LINE, *self.added]), rows)
        for name in self.removed:
            is_lost = ~all_blank([olds[name]])
            if not is_lost.any():
                continue
            if name not in self.heirs:
                self.heirs[name] = self._heir(olds[name], news, np.flatnonzero(is_lost))
            if heir := self.heirs[name]:
                is_lost &= differ(olds[name], news[heir])
            if is_lost.any():
                cells = olds.select([LINE, *self.key, name])
                self.found.lost[name].add(cells.filter(arrays.booleans(is_lost)))

    def _heir(self, cells: pa.ChunkedArray, new: pa.Table, filled: np.ndarray) -> str | None:
        """The added column that holds most of these values in the same rows, if any holds half."""
        sample = arrays.numbers(filled[:: len(filled) // _ROWS_TO_FIND_HEIRS + 1])
        values, heir, most = cells.take(sample), None, (len(sample) - 1) // 2
        for name in self.added:
            agreeing = int((~differ(values, new[name].take(sample))).sum())
            if agreeing == len(sample):
                return name
            if agreeing > most:
                heir, most = name, agreeing
        return heir

    def _count_shifted(self, old: pa.Table, new: pa.Table, partners: np.ndarray) -> None:
        if self.places and len(old):
            rows = arrays.numbers(np.maximum(partners, 0))
            moved = [differ(old[name].take(rows), new[name]) for name in self.places]
            self.shifted += int((np.logical_or.reduce(moved) & (partners != NONE)).sum())
