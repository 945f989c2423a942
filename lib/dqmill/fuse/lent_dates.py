"""Dates that a merged record took from another row than the one that it is traced to.

An event must cite the line that has its date. A frame cannot carry that through a join or a file,
so `merge_clusters` notes it, for this process and for the scripts that follow in the build.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill import notes
from dqmill.clean import TEXT, as_text, as_written
from dqmill.core import replacing
from dqmill.fuse.ordering import text_of_column
from dqmill.project import Project, consult
from dqmill.tables import TRACE_COLUMNS, Piece, Spill, arrays
from dqmill.values import ISO_DATE

_NOTE = "lent-dates-{}.arrow"
_CELLS_TRIED = 20
_numbers = count()
# A note's first column, named for the dates, has each record's trace and date as one key.
# The others have the trace of the row that lent the date.
_noted: list[pa.Table | Piece] = []


def is_dated(texts: Iterable[pa.Array]) -> bool:
    """By the first cells of a column, which may come in pieces."""
    cells = (cell for text in texts for cell in _first_filled(text))
    return any(map(ISO_DATE.fullmatch, islice(cells, _CELLS_TRIED)))


def _first_filled(text: pa.Array) -> list[str]:
    return text.take(np.flatnonzero(arrays.mask_of(text.is_valid()))[:_CELLS_TRIED]).to_pylist()


def note_lent_dates(
    frame: pd.DataFrame, lenders: np.ndarray, leaders: np.ndarray, spill: Spill | None
) -> None:
    """`frame` has the column of dates, and then the trace."""
    name, lending = frame.columns[0], frame.take(lenders)
    columns = [_keys(frame.take(leaders), lending[name]), *_traces(lending)]
    note = pa.table(columns, [str(name), *TRACE_COLUMNS])
    _noted.append(spill.keep(note) if spill else note)
    if folder := notes.notes_dir():
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        with (
            replacing(folder / _NOTE.format(next(_numbers))) as draft,
            pa.ipc.new_file(str(draft), note.schema, options=options) as file,
        ):
            file.write_table(note)


def cite_lenders(events: pd.DataFrame, column: str) -> pd.DataFrame:
    """Events made from `column`, each traced to the row that its `date` came from."""
    trace = [name for name in TRACE_COLUMNS if name in events.columns]
    own = (note.load() if isinstance(note, Piece) else note for note in _noted)
    cited, keys = events.copy(), None
    for note in chain(_of_other_scripts(column), own) if trace else ():
        if note.column_names[0] != column:
            continue
        keys = _keys(events, events["date"]) if keys is None else keys
        places = pc.index_in(keys, note.column(0))
        if not (is_lent := arrays.mask_of(places.is_valid())).any():
            continue
        for name in trace:
            lenders = note.column(1 + TRACE_COLUMNS.index(name)).take(places)
            cells = as_text(cited[name]).mask(is_lent, TEXT.__from_arrow__(lenders))
            is_number = pd.api.types.is_integer_dtype(events[name])
            cited[name] = cells.astype("Int64") if is_number else cells
    return cited


def _of_other_scripts(column: str) -> Iterator[pa.Table]:
    own = notes.notes_dir()
    for path in sorted(Project.find().notes_of("").rglob(_NOTE.format("*"))) if own else ():
        if path.parent != own:
            with path.open("rb") as opened, pa.ipc.open_file(opened) as file:
                if file.schema.names[0] == column:
                    consult(path)
                    yield file.read_all()


def _keys(traced: pd.DataFrame, dates: pd.Series) -> pa.Array:
    separator = pa.scalar("\0", pa.large_string())
    parts = [*_traces(traced), _text(dates)]
    return pc.binary_join_element_wise(*parts, separator, null_handling="replace")


def _traces(frame: pd.DataFrame) -> list[pa.Array]:
    blank = pa.nulls(len(frame), pa.large_string())
    return [_text(frame[name]) if name in frame.columns else blank for name in TRACE_COLUMNS]


def _text(cells: pd.Series) -> pa.Array:
    return text_of_column(as_written(cells))
