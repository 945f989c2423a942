"""Dates that a merged record took from another row than the one that it is traced to.

An event must cite the line that has its date. A frame cannot carry that through a join or a file,
so `merge_clusters` notes it, for this process and for the scripts that follow in the build.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill import notes
from dqmill.clean import TEXT, Distinct, as_text, as_written
from dqmill.core import replacing
from dqmill.fuse.ordering import text_of_column
from dqmill.project import Project, consult
from dqmill.tables import TRACE_COLUMNS, Piece, arrays
from dqmill.values import ISO_DATE, NO_DATE, is_date, read_datetime

_NOTE = "lent-dates-{}.arrow"
_CELLS_TRIED = 20
_numbers = count()
# A note's first column, named for the dates, has each record's trace and date as one key.
# The others have the trace of the row that lent the date. Its metadata names all merged columns.
_noted: list[pa.Table | Piece] = []


def is_dated(texts: Iterable[pa.Array]) -> bool:
    """By the first cells of a column, which may come in pieces."""
    cells = (cell for text in texts for cell in _first_filled(text))
    return any(ISO_DATE.fullmatch(cell) or is_date(cell) for cell in islice(cells, _CELLS_TRIED))


def _first_filled(text: pa.Array) -> list[str]:
    return text.take(np.flatnonzero(arrays.mask_of(text.is_valid()))[:_CELLS_TRIED]).to_pylist()


def note_lent_dates(
    frame: pd.DataFrame, name: str, lenders: np.ndarray, leaders: np.ndarray, on_disk: bool
) -> None:
    rows = frame[[name, *(column for column in TRACE_COLUMNS if column in frame.columns)]]
    lending, leading = rows.take(lenders), rows.take(leaders)
    traces, names = _traces(lending), [str(name), *TRACE_COLUMNS]
    note = pa.concat_tables(
        pa.table([_keys(leading, dates), *traces], names).filter(dates.is_valid())
        for dates in _meanings(lending[name])
    ).replace_schema_metadata({"columns": json.dumps(list(map(str, frame.columns)))})
    _noted.append(Piece.of(note) if on_disk else note)
    if folder := notes.notes_dir():
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        with (
            replacing(folder / _NOTE.format(next(_numbers))) as draft,
            pa.ipc.new_file(str(draft), note.schema, options=options) as file,
        ):
            file.write_table(note)


def _meanings(dates: pd.Series) -> Iterator[pa.Array]:
    """The dates as written, and each day that one which is yet to be parsed may turn out to be."""
    distinct = Distinct(as_written(dates))
    yield distinct.array.take(distinct.codes)
    read = [
        NO_DATE if ISO_DATE.fullmatch(text) else read_datetime(text)[0] for text in distinct.values
    ]
    for days in filter(any, zip(*read, strict=True)):
        yield _in_any_century(pa.array(days, pa.large_string())).take(distinct.codes)


def _in_any_century(dates: pa.Array) -> pa.Array:
    return pc.utf8_replace_slice(pc.utf8_slice_codeunits(dates, 0, len("YYYY-MM-DD")), 0, 2, "??")


def cite_lenders(events: pd.DataFrame, column: str, present: pd.Index) -> pd.DataFrame:
    """Events made from `column`, each traced to the row that its `date` came from.

    `present` has the columns of the table that they were made from.
    """

    def bears_on_it(note: pa.Schema) -> bool:
        dated, merged = note.names[0], json.loads(note.metadata[b"columns"])
        may_be_renamed = dated not in present and column not in merged
        return dated == column or may_be_renamed

    trace = [name for name in TRACE_COLUMNS if name in events.columns]
    kept = (note.load() if isinstance(note, Piece) else note for note in _noted)
    own = (note for note in kept if bears_on_it(note.schema))
    cited = events.copy()
    keys: list[pa.Array] = []
    for note in chain(_of_other_scripts(bears_on_it), own) if trace else ():
        if not keys:
            dates = _text(events["date"])
            keys = [_keys(events, each) for each in (dates, _in_any_century(dates))]
        places = pc.coalesce(*(pc.index_in(each, note.column(0)) for each in keys))
        if not (is_lent := arrays.mask_of(places.is_valid())).any():
            continue
        for name in trace:
            lenders = note.column(1 + TRACE_COLUMNS.index(name)).take(places)
            cells = as_text(cited[name]).mask(is_lent, TEXT.__from_arrow__(lenders))
            is_number = pd.api.types.is_integer_dtype(events[name])
            cited[name] = cells.astype("Int64") if is_number else cells
    return cited


def _of_other_scripts(is_wanted: Callable[[pa.Schema], bool]) -> Iterator[pa.Table]:
    own = notes.notes_dir()
    for path in sorted(Project.find().notes_of("").rglob(_NOTE.format("*"))) if own else ():
        if path.parent != own:
            with path.open("rb") as opened, pa.ipc.open_file(opened) as file:
                if is_wanted(file.schema):
                    consult(path)
                    yield file.read_all()


def _keys(traced: pd.DataFrame, dates: pa.Array) -> pa.Array:
    separator = pa.scalar("\0", pa.large_string())
    parts = [*_traces(traced), dates]
    return pc.binary_join_element_wise(*parts, separator, null_handling="replace")


def _traces(frame: pd.DataFrame) -> list[pa.Array]:
    blank = pa.nulls(len(frame), pa.large_string())
    return [_text(frame[name]) if name in frame.columns else blank for name in TRACE_COLUMNS]


def _text(cells: pd.Series) -> pa.Array:
    return text_of_column(as_written(cells))
