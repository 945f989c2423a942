"""One record for each cluster of rows, with the values that lost listed beside it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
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
from dqmill.fuse.stacking import with_index_as_columns
from dqmill.tables import TRACE_COLUMNS
from dqmill.values import ISO_DATE, is_date, read_form

_NUMBER = re.compile(r"-?\d{1,38}(?:\.\d{1,38})?", re.ASCII)
_SAMPLE_VALUES = 200


def ranks(distinct: Distinct, *, descending: bool = False) -> np.ndarray:
    """Each row's rank among the distinct values, from 0. Blanks come last, and 9 before 10."""
    texts = distinct.array
    keys = {"text": texts}
    if not pc.match_substring_regex(texts, f"^{_NUMBER.pattern}$").false_count:
        keys = {"number": texts.cast(pa.decimal256(76, 38)), **keys}
    order = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy()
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
    """`conflicts` has a row per value that lost. `origins` has one per value that was kept."""

    records: pd.DataFrame
    conflicts: pd.DataFrame
    _list_origins: Callable[[], pd.DataFrame] = field(repr=False)

    @cached_property
    def origins(self) -> pd.DataFrame:
        """It has a row for each cell, so it is made only when asked for."""
        return self._list_origins()


class _Listed(NamedTuple):
    """Some rows of one column, and for each the row whose value its cluster kept."""

    name: str
    text: Distinct
    rows: np.ndarray
    winners: np.ndarray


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
    blank = np.flatnonzero(as_text(frame[by]).isna())
    refuse_rows(frame, [by], blank, "had no cluster", "Give every row a cluster, if only its own.")
    frame = frame.reset_index(drop=True)
    cluster = ranks(Distinct(frame[by]))
    precedence = [ranks_by_rule(frame[name], rule) for name, rule in prefer.items()]
    trace = [name for name in TRACE_COLUMNS if name in frame.columns]
    tie_breaks = [ranks(Distinct(frame[name])) for name in trace]
    leaders = _best(cluster, np.arange(len(frame)), [*precedence, *tie_breaks])
    columns = {name: frame[name].iloc[leaders].array for name in [by, *trace]}
    conflicts: list[_Listed] = []
    origins: list[_Listed] = []
    taken = {*columns, *grouped}
    for group in groups + [[name] for name in frame.columns if name not in taken]:
        texts = [Distinct(frame[name]) for name in group]
        values = [ranks(text) for text in texts]
        filled = np.sum([text.row_codes >= 0 for text in texts], axis=0)
        order = [*precedence, -filled, -_votes([cluster, *values]), *tie_breaks, *values]
        winners = _best(cluster, np.flatnonzero(filled), order)
        chosen = np.full(len(leaders), -1)
        chosen[cluster[winners]] = winners
        for name, text, value in zip(group, texts, values, strict=True):
            columns[name] = keeping_integers(frame[name]).array.take(chosen, allow_fill=True)
            lost = np.flatnonzero((text.row_codes >= 0) & (value != value[chosen[cluster]]))
            conflicts.append(_Listed(name, text, lost, chosen[cluster[lost]]))
            kept = winners[text.row_codes[winners] >= 0]
            origins.append(_Listed(name, text, kept, kept))
    rows = frame[[by, *trace]]
    merged = Merged(
        pd.DataFrame({name: columns[name] for name in frame.columns}),
        _listing(rows, conflicts, [by, "column", "kept", "other", *trace]),
        partial(_listing, rows, origins, [by, "column", "kept", *trace]),
    )
    # Rows are expected to differ in what ranks them, and in their own ids.
    expected = [name for name in frame if name in prefer or _is_id(name, frame[name])]
    _report(merged.conflicts[~merged.conflicts["column"].isin(expected)], by)
    return merged


def _groups(frame: pd.DataFrame, by: str, together: Iterable[Sequence[str]]) -> list[list[str]]:
    """Those stated, and the parts of each date: mixed, they would give a day that no row has."""
    stated: list[Any] = as_list(together)  # type: ignore[arg-type]
    is_flat = stated and all(isinstance(group, str) for group in stated)
    groups = [stated] if is_flat else [as_list(group) for group in stated]
    free = set(frame.columns.tolist()).difference([by], *groups)
    prefixes = [str(name).removesuffix("month") for name in frame if str(name).endswith("month")]
    dates = ([prefix + part for part in ("year", "month", "day")] for prefix in prefixes)
    return groups + [parts for parts in dates if free.issuperset(parts)]


def _votes(keys: list[np.ndarray]) -> np.ndarray:
    """For each row, how many rows have the same keys."""
    codes = keys[0]
    for key in keys[1:]:
        codes = pd.factorize(codes * (len(key) + 1) + key)[0]
    return np.bincount(codes)[codes]


def _is_id(name: object, cells: pd.Series) -> bool:
    return str(name).lower().split("_")[-1] in ("id", "uid") and as_text(cells).is_unique


def _best(cluster: np.ndarray, rows: np.ndarray, order: list[np.ndarray]) -> np.ndarray:
    """Of `rows`, the first of each cluster when sorted by the keys in `order`."""
    for key in (*order, np.arange(len(cluster))):
        values, within = key[rows], cluster[rows]
        least = np.full(len(cluster), np.iinfo(values.dtype).max)
        np.minimum.at(least, within, values)
        rows = rows[values == least[within]]
    return rows[np.argsort(cluster[rows])]


def _listing(rows: pd.DataFrame, parts: list[_Listed], names: list[str]) -> pd.DataFrame:
    def spelled(pieces: list[pa.Array]) -> Any:
        return TEXT.__from_arrow__(pa.chunked_array(pieces, pa.large_string()))

    places = np.concatenate([np.zeros(0, int), *(part.rows for part in parts)])
    listed = rows.iloc[places].assign(
        column=spelled(
            [pa.repeat(pa.scalar(str(p.name), pa.large_string()), len(p.rows)) for p in parts]
        ),
        kept=spelled([p.text.array.take(p.text.codes.take(p.winners)) for p in parts]),
        other=spelled([p.text.array.take(p.text.codes.take(p.rows)) for p in parts]),
    )
    listed.attrs = {}
    return listed[names].drop_duplicates().sort_values(names, ignore_index=True)


def _report(conflicts: pd.DataFrame, by: str) -> None:
    counts = conflicts.groupby("column")[by].nunique()
    if len(counts):
        where = ", ".join(f"{name} ({count:,})" for name, count in counts.items())
        clusters = notes.counted(conflicts[by].nunique(), "cluster")
        notes.say(f"{by}: rows disagree in {clusters}, on {where}. See the result's conflicts.")
        notes.record("conflicts", by=by, columns=counts.to_dict())
