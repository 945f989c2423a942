"""One record for each cluster of rows, with the values that lost listed beside it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from dqmill import notes
from dqmill.clean import as_list
from dqmill.fuse.merging import Merge, in_listed_order
from dqmill.fuse.ordering import Column, text_of_column
from dqmill.fuse.parts import Source, Table, opened, refuse_unless
from dqmill.fuse.placeholders import refuse_merged_placeholders
from dqmill.fuse.precedence import MergeRules, Preference, refuse_unranked
from dqmill.fuse.spilled_merge import SpilledMerge, is_unique
from dqmill.tables import Batches

_Rows = TypeVar("_Rows", pd.DataFrame, Batches)


@dataclass(frozen=True)
class Merged(Generic[_Rows]):
    """`conflicts` has a row per value that lost. `origins` has one per value that was kept.

    Both can be far longer than `records`, so each is made only when asked for.
    """

    records: _Rows
    _list_conflicts: Callable[[], _Rows] = field(repr=False)
    _list_origins: Callable[[], _Rows] = field(repr=False)

    @cached_property
    def conflicts(self) -> _Rows:
        return self._list_conflicts()

    @cached_property
    def origins(self) -> _Rows:
        return self._list_origins()


def merge_clusters(
    frame: Source,
    by: str,
    *,
    prefer: Mapping[str, Preference] | None = None,
    together: Iterable[Sequence[str]] = (),
    real_keys: "str | Iterable[str]" = (),
) -> Merged[Any]:
    """Each column takes its value from the cluster's best row that has one.

    `prefer` ranks rows: `{"source": ["roster", "payroll"], "year": "highest"}`. Among equals the
    commonest value wins, then that of the row which the record is traced to, then the one that
    sorts first, so the order of rows never matters.
    Each list in `together` names columns that must come from one row, such as parts of a date.
    Rows are not merged on a placeholder, such as `N/A`, unless `real_keys` lists it.
    Given a file or a table in batches, its results are in batches.
    """
    table = opened(frame)
    rules = MergeRules.of(table, by, prefer or {}, together)
    advice = "Give every row a cluster, if only its own."
    refuse_unless(table, by, pc.is_valid, "had no cluster", advice)
    refuse_merged_placeholders(table, by, as_list(real_keys))
    for name, rule in rules.prefer.items():
        refuse_unranked(table, name, rule)
    disagreements = _Disagreements(rules, cache(partial(_is_unique, table)))

    def records_of(merge: Merge) -> pd.DataFrame:
        merge.note_lent_dates(on_disk=isinstance(table, Batches))
        disagreements.add(merge)
        return merge.records

    merged: Merged[Any]
    if isinstance(table, Batches):
        spilled = SpilledMerge(table, rules)
        records = Batches.of(map(records_of, spilled.parts()))
        merged = Merged(records, spilled.conflicts, spilled.origins)
    else:
        merge = Merge(table, rules)
        listings = (partial(_in_order, listing) for listing in (merge.conflicts, merge.origins))
        merged = Merged(records_of(merge), *listings)
    disagreements.report()
    return merged


def _in_order(listing: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    return in_listed_order(listing())


def _is_unique(table: Table, name: str) -> bool:
    if isinstance(table, Batches):
        return is_unique(table, name)
    return Column(text_of_column(table[name]), is_numbers=False).sorted()[1][-1] == len(table) - 1


class _Disagreements:
    """In how many clusters a value lost. Rows may differ in what ranks them, and in their ids."""

    def __init__(self, rules: MergeRules, is_unique: Callable[[str], bool]) -> None:
        self._rules, self._is_unique = rules, is_unique
        self._columns: Counter[str] = Counter()
        self._clusters = 0

    def add(self, merge: Merge) -> None:
        disputed = np.zeros(len(merge.records), bool)
        for name, has_loser in merge.has_loser.items():
            if has_loser.any() and name not in self._rules.prefer and not self._is_id(name):
                self._columns[str(name)] += int(np.count_nonzero(has_loser))
                disputed |= has_loser
        self._clusters += int(np.count_nonzero(disputed))

    def _is_id(self, name: str) -> bool:
        return str(name).lower().split("_")[-1] in ("id", "uid") and self._is_unique(name)

    def report(self) -> None:
        if counts := dict(sorted(self._columns.items())):
            where = ", ".join(f"{name} ({count:,})" for name, count in counts.items())
            by, clusters = self._rules.by, notes.counted(self._clusters, "cluster")
            notes.say(f"{by}: rows disagree in {clusters}, on {where}. See the result's conflicts.")
            notes.record("conflicts", by=by, columns=counts)
