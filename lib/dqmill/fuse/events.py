"""Wide dated columns as one row per event."""

from collections.abc import Iterable, Mapping

import pandas as pd
from dqmill import notes
from dqmill.clean import (
    as_list,
    as_text,
    as_written,
    check_mapping,
    convert,
    require_columns,
    some,
    split_dates,
)
from dqmill.core import DqError
from dqmill.fuse.lent_dates import cite_lenders
from dqmill.fuse.parts import with_index_as_columns
from dqmill.fuse.stacking import stack
from dqmill.tables import TRACE_COLUMNS


def to_events(
    frame: pd.DataFrame,
    kinds: Mapping[str, str],
    keep: "str | Iterable[str]",
    *,
    details: "Mapping[str, str | Iterable[str]] | None" = None,
) -> pd.DataFrame:
    """A row with `kind` and `date` for each filled cell of the ISO date columns in `kinds`.

    Every event carries the columns in `keep`. `details` names further ones for some of the date
    columns, as in `{"left_date": ["left_reason"]}`.
    """
    check_mapping("kinds", kinds, '{"hire_date": "hire"}')
    check_mapping("details", details or {}, '{"left_date": ["left_reason"]}')
    if not kinds:
        raise DqError("No date column was named.")
    frame = with_index_as_columns(frame)
    keep = [name for name in as_list(keep) if name not in TRACE_COLUMNS]
    extras = {column: as_list(names) for column, names in (details or {}).items()}
    extra_names = list(dict.fromkeys(name for names in extras.values() for name in names))
    require_columns(frame, [*kinds, *keep, *extra_names])
    if strangers := [column for column in extras if column not in kinds]:
        raise DqError(f"details names {some(strangers)}, which is not among the date columns.")
    if taken := {"kind", "date"}.intersection([*keep, *extra_names]):
        raise DqError(f"Events have their own {some(sorted(taken))}.", advice="Rename it first.")
    trace = [name for name in TRACE_COLUMNS if name in frame.columns]
    frame = frame.reset_index(drop=True)
    parts = []
    for column, kind in kinds.items():
        dates = as_text(as_written(frame[column]))
        convert(frame[[column, *trace]].assign(**{column: dates}), split_dates, column)
        part = frame[[*keep, *extras.get(column, []), *trace]]
        dated = part.assign(kind=kind, date=dates).dropna(subset="date")
        parts.append(cite_lenders(dated, column, frame.columns))
    events = stack(parts)
    rows = pd.Index([row for part in parts for row in part.index.tolist()], dtype="int64")
    if undated := len(frame) - rows.nunique():
        notes.say(f"No event for {notes.counted(undated, 'row')} without a {' or '.join(kinds)}.")
        notes.record("undated", rows=undated, columns=list(kinds))
    ordered = events.iloc[rows.to_numpy().argsort(kind="stable")].reset_index(drop=True)
    return ordered[[*keep, "kind", "date", *extra_names, *trace]]
