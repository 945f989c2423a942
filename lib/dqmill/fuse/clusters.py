"""One record for each cluster of rows, with the values that lost listed beside it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from dqmill import notes
from dqmill.clean.column_types import keeping_integers
from dqmill.clean.distinct import Distinct, as_text
from dqmill.clean.refusal import refuse, require_columns
from dqmill.clean.rows import refuse_rows
from dqmill.errors import DqError
from dqmill.fuse.ordering import ranks
from dqmill.fuse.stacking import stack
from dqmill.tables.frames import TRACE_COLUMNS


@dataclass(frozen=True)
class Merged:
    """`conflicts` has a row per value that lost. `origins` has one per value that was kept."""

    records: pd.DataFrame
    conflicts: pd.DataFrame
    origins: pd.DataFrame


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
    prefer, groups = prefer or {}, [list(group) for group in together]
    grouped = [name for group in groups for name in group]
    require_columns(frame, [by, *prefer, *grouped])
    blank = np.flatnonzero(as_text(frame[by]).isna())
    refuse_rows(frame, [by], blank, "had no cluster", "Give every row a cluster, if only its own.")
    frame = frame.reset_index(drop=True)
    cluster = ranks(frame[by])
    precedence = [_precedence(frame[name], rule) for name, rule in prefer.items()]
    trace = [name for name in TRACE_COLUMNS if name in frame.columns]
    tie_breaks = [ranks(frame[name]) for name in trace]
    leaders = _best(cluster, np.arange(len(frame)), [*precedence, *tie_breaks])
    columns = {name: frame[name].iloc[leaders].array for name in [by, *trace]}
    conflicts, origins = [], []
    for group in groups + [[name] for name in frame.columns if name not in [by, *trace, *grouped]]:
        texts = pd.DataFrame({name: as_text(frame[name]) for name in group})
        values = [ranks(texts[name]) for name in group]
        votes = pd.Series(cluster).groupby([cluster, *values]).transform("size").to_numpy()
        filled = texts.notna().sum(axis="columns").to_numpy()
        order = [*precedence, -filled, -votes, *tie_breaks, *values]
        winners = _best(cluster, np.flatnonzero(filled), order)
        chosen = np.full(len(leaders), -1)
        chosen[cluster[winners]] = winners
        for name in group:
            columns[name] = keeping_integers(frame[name]).array.take(chosen, allow_fill=True)
            text, kept = texts[name], texts[name].array.take(chosen[cluster], allow_fill=True)
            listed = frame[[by]].assign(column=name, kept=kept, other=text).join(frame[trace])
            conflicts.append(listed[text.notna() & (text != kept)])
            origins.append(listed.iloc[winners].dropna(subset="kept").drop(columns="other"))
    merged = Merged(
        pd.DataFrame({name: columns[name] for name in frame.columns}),
        _listing(conflicts, [by, "column", "kept", "other", *trace]),
        _listing(origins, [by, "column", "kept", *trace]),
    )
    # Rows are expected to differ in what ranks them, and in their own ids.
    expected = [name for name in frame if name in prefer or _is_id(name, frame[name])]
    _report(merged.conflicts[~merged.conflicts["column"].isin(expected)], by)
    return merged


def _is_id(name: object, cells: pd.Series) -> bool:
    return str(name).lower().split("_")[-1] in ("id", "uid") and cells.is_unique


def _best(cluster: np.ndarray, rows: np.ndarray, order: list[np.ndarray]) -> np.ndarray:
    """Of `rows`, the first of each cluster when sorted by the keys in `order`."""
    rows = rows[np.lexsort([key[rows] for key in reversed([cluster, *order])])]
    return rows[np.diff(cluster[rows], prepend=-1) != 0]


def _precedence(cells: pd.Series, rule: "str | Sequence[str]") -> np.ndarray:
    if rule in ("highest", "lowest"):
        return ranks(cells, descending=rule == "highest")
    if isinstance(rule, str):
        problem = f'prefer takes "highest", "lowest" or a list of values, not {rule!r}.'
        raise DqError(problem, column=str(cells.name))
    distinct = Distinct(cells)
    places = {str(value): place for place, value in enumerate(rule)}
    unranked = [code for code, value in enumerate(distinct.values) if value not in places]
    refuse(distinct, unranked, "had no place in the order of precedence", "Add each to prefer.")
    return np.array([*map(places.get, distinct.values), len(rule)])[distinct.row_codes]


def _listing(parts: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    listed = stack(parts) if parts else pd.DataFrame(columns=names, dtype="str")
    return listed.drop_duplicates().sort_values(names, ignore_index=True)


def _report(conflicts: pd.DataFrame, by: str) -> None:
    counts = conflicts.groupby("column")[by].nunique()
    if len(counts):
        where = ", ".join(f"{name} ({count:,})" for name, count in counts.items())
        clusters = notes.counted(conflicts[by].nunique(), "cluster")
        notes.say(f"{by}: rows disagree in {clusters}, on {where}. See the result's conflicts.")
        notes.record("conflicts", by=by, columns=counts.to_dict())
