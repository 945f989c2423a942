"""One record for each cluster of rows, with the values that lost listed beside it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from dqmill import notes
from dqmill.clean import Distinct, refuse_rows
from dqmill.fuse.merging import Merge
from dqmill.fuse.ordering import Column, text_of_column
from dqmill.fuse.precedence import MergeRules, Preference, refuse_unranked
from dqmill.fuse.stacking import with_index_as_columns
from dqmill.tables import arrays


@dataclass(frozen=True)
class Merged:
    """`conflicts` has a row per value that lost. `origins` has one per value that was kept.

    Both can be far longer than `records`, so each is made only when asked for.
    """

    records: pd.DataFrame
    _list_conflicts: Callable[[], pd.DataFrame] = field(repr=False)
    _list_origins: Callable[[], pd.DataFrame] = field(repr=False)

    @cached_property
    def conflicts(self) -> pd.DataFrame:
        return self._list_conflicts()

    @cached_property
    def origins(self) -> pd.DataFrame:
        return self._list_origins()


def merge_clusters(
    frame: pd.DataFrame,
    by: str,
    *,
    prefer: Mapping[str, Preference] | None = None,
    together: Iterable[Sequence[str]] = (),
) -> Merged:
    """Each column takes its value from the cluster's best row that has one.

    `prefer` ranks rows: `{"source": ["roster", "payroll"], "year": "highest"}`. Among equals the
    commonest value wins, then that of the row which the record is traced to, then the one that
    sorts first, so the order of rows never matters.
    Each list in `together` names columns that must come from one row, such as parts of a date.
    """
    frame = with_index_as_columns(frame)
    rules = MergeRules.of(frame, by, prefer or {}, together)
    blank = np.flatnonzero(arrays.mask_of(text_of_column(frame[by]).is_null()))
    refuse_rows(frame, [by], blank, "had no cluster", "Give every row a cluster, if only its own.")
    for name, rule in rules.prefer.items():
        refuse_unranked(Distinct(frame[name].reset_index(drop=True)), rule)
    merge = Merge(frame, rules)
    disagreements = _Disagreements(rules, lambda name: _is_unique(frame[name]))
    disagreements.add(merge)
    disagreements.report()
    return Merged(merge.records, merge.conflicts, merge.origins)


def _is_unique(cells: pd.Series) -> bool:
    return Column(text_of_column(cells), False).sorted()[1][-1] == len(cells) - 1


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
