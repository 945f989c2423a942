"""One part of a ledger: what one commit changed, as a Parquet file."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from dqmill.match.parts import new_salt
from dqmill.match.records import column_as_text
from dqmill.tables import TRACE_COLUMNS, column_key

DIGITS = 6
# MOVE comes only from format 1, where the records of a retired id could get a third one.
MERGE, SPLIT, MOVE = "merge", "split", "move"
TEXT = pa.large_string()
# A record is `present` if the last build had it, and `held` if only the ledger kept it with its id.
ENTRY = pa.schema(
    {"record": TEXT, "id": TEXT, "values": TEXT, "present": pa.bool_(), "held": pa.bool_()}
)
# ASCII's separators: of a record's values, of a value from its column, and in an entry's record
# of the id that had it before the record's number went to someone else.
_BETWEEN, _NAMED, FORMERLY = "\x1e", "\x1f", "\x1d"


class Event(NamedTuple):
    event: str
    id: str
    successor: str


@dataclass(frozen=True)
class Part:
    """`entries` replace those of earlier parts for the same record."""

    # One more than that of the parts that it was made from.
    generation: int
    # The highest number in an id so far.
    issued: int
    entries: pa.Table
    events: list[Event]
    # The file of format 1 that it was made from, with any columns that people added.
    original: bytes = b""
    salt: str = field(default_factory=new_salt, compare=False)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        file = pq.ParquetFile(pa.BufferReader(content))
        about = json.loads(file.metadata.metadata[b"ledger"])
        about["events"] = [Event(*event) for event in about["events"]]
        entries = file.read().cast(ENTRY)
        return cls(**about, entries=entries, original=file.metadata.metadata[b"original"])

    def to_bytes(self) -> bytes:
        about = {name: getattr(self, name) for name in ("generation", "issued", "events", "salt")}
        sink = pa.BufferOutputStream()
        options = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
        with pq.ParquetWriter(sink, ENTRY, store_schema=False, **options) as writer:
            writer.write_table(self.entries)
            writer.add_key_value_metadata({"ledger": json.dumps(about), "original": self.original})
        return sink.getvalue().to_pybytes()


def texts(cells: Any) -> pa.Array:
    found = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells, TEXT)
    return found.combine_chunks() if isinstance(found, pa.ChunkedArray) else found


def places(wanted: Any, among: Any) -> np.ndarray:
    """Where each text first stands among others, or -1."""
    if not len(among):
        return np.full(len(wanted), -1)
    return pc.index_in(texts(wanted), texts(among)).fill_null(-1).to_numpy().astype(np.int64)


def entries_table(
    records: Any, ids: Any, values: Any = None, present: bool = True, held: Any = None
) -> pa.Table:
    count = len(records)
    values = pa.repeat(pa.scalar("", TEXT), count) if values is None else values
    flags = pa.repeat(present, count), pa.repeat(False, count) if held is None else pa.array(held)
    return pa.Table.from_arrays([*map(texts, (records, ids, values)), *flags], schema=ENTRY)


def packed(frame: pd.DataFrame) -> pa.Array:
    """Each row as one text, which is equal for equal rows whatever their columns' order."""
    nothing = pa.scalar("", TEXT)
    pieces = [nothing]
    for name, cells in sorted(frame.items(), key=lambda column: column_key(str(column[0]))):
        if name not in TRACE_COLUMNS:
            column = pc.utf8_lower(texts(column_as_text(cells)))
            label = pa.scalar(f"{_BETWEEN}{column_key(str(name))}{_NAMED}", TEXT)
            pieces += [pc.if_else(pc.equal(column, nothing), nothing, label), column]
    if len(pieces) == 1:
        return pa.repeat(nothing, len(frame))
    return pc.binary_join_element_wise(*pieces, nothing)


def unpacked(text: str) -> dict[str, str]:
    return dict(piece.partition(_NAMED)[::2] for piece in text.split(_BETWEEN)[1:])
