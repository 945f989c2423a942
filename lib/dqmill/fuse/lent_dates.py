"""Dates that a merged record took from another row than the one that it is traced to.

An event must cite the line that has its date. A frame cannot carry that through a join or a file,
so `merge_clusters` notes it, for this process and for the scripts that follow in the build.
"""

import json
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill import notes
from dqmill.clean import as_text, as_written
from dqmill.core import write_whole
from dqmill.project import Project, consult
from dqmill.tables import TRACE_COLUMNS
from dqmill.values import ISO_DATE

_NOTE = "lent-dates-{}.json"
_CELLS_TRIED = 20
_numbers = count()
# By column: the record's trace, the date, and the trace of the row that lent it, as lists of text.
_noted: list[dict[str, list[list[str]]]] = []


def is_dated(text: pa.Array) -> bool:
    sample = text.drop_null()[:_CELLS_TRIED].to_pylist()
    return any(ISO_DATE.fullmatch(cell) for cell in sample)


def note_lent_dates(frame: pd.DataFrame, lenders: np.ndarray, leaders: np.ndarray) -> None:
    """`frame` has the column of dates, and then the trace."""
    if len(lenders):
        name, lending = frame.columns[0], frame.iloc[lenders]
        lists = [*_traces(frame.iloc[leaders]), _cells(lending[name]), *_traces(lending)]
        _noted.append({str(name): lists})
        if folder := notes.notes_dir():
            write_whole(folder / _NOTE.format(next(_numbers)), json.dumps(_noted[-1]))


def cite_lenders(events: pd.DataFrame, column: str) -> pd.DataFrame:
    """Events made from `column`, each traced to the row that its `date` came from."""
    trace = [name for name in TRACE_COLUMNS if name in events.columns]
    lenders = _lenders(column) if trace else {}
    if not lenders:
        return events
    keys = zip(*_traces(events), _cells(events["date"]), strict=True)
    found = {row: lenders[key] for row, key in enumerate(keys) if key in lenders}
    cited = events.copy()
    for place, name in enumerate(TRACE_COLUMNS):
        if found and name in trace:
            cells = as_text(events[name])
            cells.iloc[list(found)] = [lender[place] or None for lender in found.values()]
            is_number = pd.api.types.is_integer_dtype(events[name])
            cited[name] = cells.astype("Int64") if is_number else cells
    return cited


def _lenders(column: str) -> dict[tuple[str, ...], tuple[str, ...]]:
    noted = [*_of_other_scripts(column), *_noted]
    rows = (row for note in noted for row in zip(*note.get(column, ()), strict=True))
    return {row[: len(TRACE_COLUMNS) + 1]: row[len(TRACE_COLUMNS) + 1 :] for row in rows}


def _of_other_scripts(column: str) -> list[dict[str, list[list[str]]]]:
    own, found = notes.notes_dir(), []
    for file in sorted(Project.find().notes_of("").rglob(_NOTE.format("*"))) if own else ():
        if file.parent != own and column in (note := json.loads(file.read_bytes())):
            consult(file)
            found.append(note)
    return found


def _traces(frame: pd.DataFrame) -> list[list[str]]:
    return [_cells(frame[n]) if n in frame.columns else [""] * len(frame) for n in TRACE_COLUMNS]


def _cells(column: pd.Series) -> list[str]:
    return as_text(as_written(column)).fillna("").tolist()
