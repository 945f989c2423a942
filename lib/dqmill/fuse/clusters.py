"""One record for each cluster of rows, with the values that lost listed beside it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill import notes
from dqmill.clean import (
    TEXT,
    Distinct,
    as_list,
    as_text,
    check_mapping,
    keeping_integers,
    refuse,
    refuse_rows,
    require_columns,
    text_of,
)
from dqmill.core import DqError
from dqmill.fuse.lent_dates import is_dated, note_lent_dates
from dqmill.fuse.stacking import with_index_as_columns
from dqmill.tables import TRACE_COLUMNS, arrays
from dqmill.values import ISO_DATE, is_date, read_form

_NUMBER = re.compile(r"-?\d{1,38}(?:\.\d{1,38})?", re.ASCII)
_SAMPLE_VALUES = 200
_THREADS = 4


def ranks(distinct: Distinct, *, descending: bool = False) -> np.ndarray:
    """Each row's rank among the distinct values, from 0. Blanks come last, and 9 before 10."""
    texts = distinct.array
    order = _sorted(_sort_keys(texts, np.arange(len(texts))))
    # Trimming can make two values one.
    in_order = texts.take(order).dictionary_encode()
    count, places = len(in_order.dictionary), in_order.indices.to_numpy()
    found = np.full(len(texts) + 1, count)
    found[order] = count - 1 - places if descending else places
    return found[distinct.row_codes]


def ranks_by_rule(cells: pd.Series, rule: "str | Sequence[str]") -> np.ndarray:
    """The ranks under one entry of `prefer`."""
    distinct = Distinct(cells)
    if isinstance(rule, str) and rule in ("highest", "lowest"):
        _refuse_unparsed(distinct)
        return ranks(distinct, descending=rule == "highest")
    if isinstance(rule, str | set) or not pd.api.types.is_list_like(rule):
        problem = f'prefer takes "highest", "lowest" or a list of values, not {rule!r}.'
        raise DqError(problem, column=str(cells.name))
    places = {text_of(value): place for place, value in enumerate(rule)}
    unranked = [code for code, value in enumerate(distinct.values) if value not in places]
    refuse(distinct, unranked, "had no place in the order of precedence", "Add each to prefer.")
    return np.array([*map(places.get, distinct.values), len(rule)])[distinct.row_codes]


def _refuse_unparsed(distinct: Distinct) -> None:
    """As text, `3/1/2020` is higher than `12/1/2021`, `$900` than `$1,000`, and `n/a` than all."""
    values = distinct.values
    odd = min(
        (
            [n for n, value in enumerate(values) if not form.fullmatch(value)]
            for form in (_NUMBER, ISO_DATE)
        ),
        key=len,
    )
    sample = values[:: len(values) // _SAMPLE_VALUES + 1]
    if odd and 2 * sum(map(_is_quantity, sample)) >= len(sample):
        advice = "Use parse_dates or parse_numbers first, or list the values in their order."
        refuse(distinct, odd, "cannot be ranked as a number or an ISO date", advice)


def _is_quantity(value: str) -> bool:
    return bool(read_form(value).places or is_date(value))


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


class _Listed(NamedTuple):
    """Some rows of one column, and for each the row whose value its cluster kept."""

    name: str
    rows: np.ndarray
    winners: np.ndarray


class _Ranking:
    """The rows of each cluster, best first, before their values have a say."""

    def __init__(
        self, cluster: np.ndarray, precedence: list[np.ndarray], tie_breaks: list[np.ndarray]
    ) -> None:
        self.cluster, self._precedence, self._tie_breaks = cluster, precedence, tie_breaks
        self._order = _sorted([cluster, *precedence, *tie_breaks])
        self.leaders = self._order[_starts(cluster[self._order])]

    def choose(self, texts: list[pa.Array]) -> tuple[np.ndarray, np.ndarray]:
        """Each cluster's row for these columns, or -1; and the rows of clusters that disagree."""
        filled = np.array([arrays.mask_of(text.is_valid()) for text in texts]).sum(0, np.int16)
        rows = self._order[filled[self._order] > 0]
        within = self.cluster[rows]
        is_first = _starts(within)
        chosen = np.full(len(self.leaders), -1)
        chosen[within[is_first]] = rows[is_first]
        # In the table's own order, which is far quicker to read.
        later = np.flatnonzero((filled > 0) & (chosen[self.cluster] != np.arange(len(filled))))
        is_disputed = np.zeros(len(chosen), bool)
        is_disputed[self.cluster[later[_differ(texts, later, chosen[self.cluster[later]])]]] = True
        disputed = rows[is_disputed[within]]
        if len(disputed):
            winners = self._vote(texts, filled, disputed)
            chosen[self.cluster[winners]] = winners
        return chosen, disputed

    def _vote(self, texts: list[pa.Array], filled: np.ndarray, rows: np.ndarray) -> np.ndarray:
        keys = [key for text in texts for key in _sort_keys(text, rows)]
        rows = rows[_sorted([self.cluster[rows], *keys])]
        within = self.cluster[rows]
        is_new_value = _starts(within)
        is_new_value[1:] |= _differ(texts, rows[1:], rows[:-1])
        value = np.cumsum(is_new_value)
        order = [
            *(key[rows] for key in self._precedence),
            *[-filled[rows]] * (len(texts) > 1),
            -np.bincount(value)[value],
            *(key[rows] for key in self._tie_breaks),
        ]
        best = np.arange(len(rows))
        for key in order:
            least = np.full(len(self.leaders), np.iinfo(key.dtype).max, key.dtype)
            np.minimum.at(least, within[best], key[best])
            best = best[key[best] == least[within[best]]]
        return rows[best[_starts(within[best])]]


def merge_clusters(
    frame: pd.DataFrame,
    by: str,
    *,
    prefer: "Mapping[str, str | Sequence[str]] | None" = None,
    together: Iterable[Sequence[str]] = (),
) -> Merged:
    """Each column takes its value from the cluster's best row that has one.

    `prefer` ranks rows: `{"source": ["roster", "payroll"], "year": "highest"}`. Among equals the
    commonest value wins, then that of the row which the record is traced to, then the one that
    sorts first, so the order of rows never matters.
    Each list in `together` names columns that must come from one row, such as parts of a date.
    """
    frame, prefer = with_index_as_columns(frame), prefer or {}
    check_mapping("prefer", prefer, '{"year": "highest"}')
    require_columns(frame, [by, *prefer])
    groups = _groups(frame, by, together)
    grouped = {name for group in groups for name in group}
    require_columns(frame, sorted(grouped, key=str))
    if by in ("column", "kept", "other"):
        raise DqError(f"Conflicts have their own column {by}.", advice="Rename it first.")
    labels = Distinct(frame[by])
    blank = np.flatnonzero(labels.row_codes < 0)
    refuse_rows(frame, [by], blank, "had no cluster", "Give every row a cluster, if only its own.")
    frame, cluster = frame.reset_index(drop=True), ranks(labels)
    trace = [name for name in TRACE_COLUMNS if name in frame.columns]
    ranking = _Ranking(
        cluster,
        [ranks_by_rule(frame[name], rule) for name, rule in prefer.items()],
        [ranks(Distinct(frame[name])) for name in trace],
    )
    columns = {name: frame[name].iloc[ranking.leaders].array for name in [by, *trace]}
    conflicts: list[_Listed] = []
    origins: list[_Listed] = []
    taken = {*columns, *grouped}
    groups += [[name] for name in frame.columns if name not in taken]
    for group, (texts, chosen, disputed) in zip(
        groups, _in_threads(ranking, frame, groups), strict=True
    ):
        for name, text in zip(group, texts, strict=True):
            columns[name] = keeping_integers(frame[name]).array.take(chosen, allow_fill=True)
            is_filled = np.append(arrays.mask_of(text.is_valid()), False)
            lost = disputed[is_filled[disputed]]
            lost = lost[_differ([text], lost, chosen[cluster[lost]])]
            conflicts.append(_Listed(name, lost, chosen[cluster[lost]]))
            kept = chosen[is_filled[chosen]]
            origins.append(_Listed(name, kept, kept))
            if trace and is_dated(text):
                leaders = ranking.leaders[cluster[kept]]
                is_lent = _differ([text], kept, leaders)
                note_lent_dates(frame[[name, *trace]], kept[is_lent], leaders[is_lent])
    # Rows are expected to differ in what ranks them, and in their own ids.
    odd = [
        part
        for part in conflicts
        if len(part.rows) and part.name not in prefer and not _is_id(part.name, frame[part.name])
    ]
    _report(odd, cluster, by)
    return Merged(
        pd.DataFrame({name: columns[name] for name in frame.columns}, copy=False),
        partial(_listing, frame, conflicts, [by, "column", "kept", "other", *trace]),
        partial(_listing, frame, origins, [by, "column", "kept", *trace]),
    )


def _in_threads(
    ranking: _Ranking, frame: pd.DataFrame, groups: list[list[str]]
) -> Iterator[tuple[list[pa.Array], np.ndarray, np.ndarray]]:
    """Each group's texts and choice, a few at a time so that memory stays level."""
    with ThreadPoolExecutor(_THREADS) as pool:
        for start in range(0, len(groups), _THREADS):
            some = [[_text(frame[n]) for n in group] for group in groups[start : start + _THREADS]]
            for texts, choice in zip(some, pool.map(ranking.choose, some), strict=True):
                yield texts, *choice


def _groups(frame: pd.DataFrame, by: str, together: Iterable[Sequence[str]]) -> list[list[str]]:
    """Those stated, and the parts of each date: mixed, they would give a day that no row has."""
    stated: list[Any] = as_list(together)  # type: ignore[arg-type]
    is_flat = stated and all(isinstance(group, str) for group in stated)
    groups = [stated] if is_flat else [as_list(group) for group in stated]
    free = set(frame.columns.tolist()).difference([by], *groups)
    prefixes = [str(name).removesuffix("month") for name in frame if str(name).endswith("month")]
    dates = ([prefix + part for part in ("year", "month", "day")] for prefix in prefixes)
    return groups + [parts for parts in dates if free.issuperset(parts)]


def _text(cells: pd.Series) -> pa.Array:
    """As `as_text` gives it. Finding the distinct values first would take longer than merging."""
    text = pa.array((cells if cells.dtype == TEXT else as_text(cells)).array, pa.large_string())
    text = pc.utf8_trim_whitespace(text.combine_chunks() if hasattr(text, "chunks") else text)
    is_empty = pc.equal(text, "")
    return pc.if_else(is_empty, None, text) if is_empty.true_count else text


def _differ(texts: list[pa.Array], rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    differs = np.zeros(len(rows), bool)
    for text in texts:
        one, other = text.take(rows), text.take(others)
        unequal = pc.coalesce(pc.not_equal(one, other), pc.xor(one.is_null(), other.is_null()))
        differs |= arrays.mask_of(unequal)
    return differs


def _starts(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins."""
    return np.diff(values, prepend=-1) != 0


def _sort_keys(column: pa.Array, rows: np.ndarray) -> list[pa.Array]:
    """In a column of numbers, 9 comes before 10."""
    texts, pattern = column.take(rows), f"^{_NUMBER.pattern}$"
    if any(pc.match_substring_regex(part, pattern).false_count for part in (texts[:1], column)):
        return [texts]
    return [texts.cast(pa.decimal256(76, 38)), texts]


def _sorted(keys: "list[np.ndarray | pa.Array]") -> np.ndarray:
    """A stable order, with blanks last."""
    names = list(map(str, range(len(keys))))
    order = pc.sort_indices(pa.table(keys, names), [(name, "ascending") for name in names])
    return order.to_numpy().astype(np.intp)


def _is_id(name: object, cells: pd.Series) -> bool:
    return str(name).lower().split("_")[-1] in ("id", "uid") and as_text(cells).is_unique


def _listing(frame: pd.DataFrame, parts: list[_Listed], names: list[str]) -> pd.DataFrame:
    def spelled(pieces: Iterable[pa.Array]) -> Any:
        return TEXT.__from_arrow__(pa.chunked_array(pieces, pa.large_string()))

    parts = [part for part in parts if len(part.rows)]
    texts = [_text(frame[part.name]) for part in parts]
    places = np.concatenate([np.zeros(0, int), *(part.rows for part in parts)])
    own = [name for name in names if name == names[0] or name in TRACE_COLUMNS]
    listed = (
        frame[own]
        .iloc[places]
        .assign(
            column=spelled(
                [pa.repeat(pa.scalar(str(p.name), pa.large_string()), len(p.rows)) for p in parts]
            ),
            kept=spelled([text.take(p.winners) for text, p in zip(texts, parts, strict=True)]),
            other=spelled([text.take(p.rows) for text, p in zip(texts, parts, strict=True)]),
        )
    )
    listed.attrs = {}
    return listed[names].drop_duplicates().sort_values(names, ignore_index=True)


def _report(conflicts: list[_Listed], cluster: np.ndarray, by: str) -> None:
    def clusters_of(rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(cluster[rows])))

    if counts := dict(sorted((str(part.name), clusters_of(part.rows)) for part in conflicts)):
        where = ", ".join(f"{name} ({count:,})" for name, count in counts.items())
        total = clusters_of(np.concatenate([part.rows for part in conflicts]))
        clusters = notes.counted(total, "cluster")
        notes.say(f"{by}: rows disagree in {clusters}, on {where}. See the result's conflicts.")
        notes.record("conflicts", by=by, columns=counts)
