"""One part of a ledger: what one commit changed, as a Parquet file."""

import io
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from dqmill.match.cells import BATCH_ROWS, NOTHING, TEXT, chunks, numbered
from dqmill.match.parts import new_salt
from dqmill.tables import release_memory

DIGITS = 6
# MOVE comes only from format 1, where the records of a retired id could get a third one.
MERGE, SPLIT, MOVE = "merge", "split", "move"
# A record is `present` if the last build had it, and `held` if only the ledger kept it with its id.
ENTRY = pa.schema(
    {"record": TEXT, "id": TEXT, "values": TEXT, "present": pa.bool_(), "held": pa.bool_()}
)
# In an entry's record, before the id that had it until the record's number went to someone else.
FORMERLY = "\x1d"


class Event(NamedTuple):
    event: str
    id: str
    successor: str


class Part:
    """Its entries replace those of earlier parts for the same record."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._file = pq.ParquetFile(pa.BufferReader(content))
        metadata = self._file.metadata
        about = json.loads(metadata.metadata[b"ledger"])
        # One more than that of the parts that it was made from.
        self.generation: int = about["generation"]
        # The highest number in an id so far.
        self.issued: int = about["issued"]
        self.events = [Event(*event) for event in about["events"]]
        self.salt: str = about["salt"]
        # The file of format 1 that it was made from, with any columns that people added.
        self.original: bytes = metadata.metadata[b"original"]
        self.size: int = metadata.num_rows
        self.group_sizes = [metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)]

    @classmethod
    def of(
        cls,
        generation: int,
        issued: int,
        entries: Iterable[pa.Table],
        events: list[Event],
        original: bytes = b"",
    ) -> Self:
        about = {"generation": generation, "issued": issued, "events": events, "salt": new_salt()}
        sink = io.BytesIO()
        options = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
        with pq.ParquetWriter(sink, ENTRY, store_schema=False, **options) as writer:
            for table in filter(len, entries):
                writer.write_table(table, BATCH_ROWS)
            writer.add_key_value_metadata({"ledger": json.dumps(about), "original": original})
        return cls(sink.getvalue())

    @cached_property
    def entries(self) -> pa.Table:
        return self._file.read(use_threads=False).cast(ENTRY)

    @cached_property
    def numbered_ids(self) -> tuple[np.ndarray, pa.Array]:
        """Each entry's place among the ids, and those in the order that they appear."""
        batches = self._file.iter_batches(BATCH_ROWS, columns=["id"], use_threads=False)
        ids = pa.chunked_array((batch[0].cast(TEXT) for batch in batches), TEXT)
        release_memory()
        return numbered(ids)

    def group(self, number: int, columns: Sequence[str] = ENTRY.names) -> pa.Table:
        """One of the file's row groups."""
        table = self._file.read_row_group(number, columns, use_threads=False)
        return table.cast(pa.schema(map(ENTRY.field, columns)))

    def says_the_same(self, other: "Part") -> bool:
        facts = attrgetter("generation", "issued", "events", "original", "group_sizes")
        return facts(self) == facts(other) and all(
            self.group(number).equals(other.group(number))
            for number in range(len(self.group_sizes))
        )


def entries_table(
    records: Any, ids: Any, values: Any = None, present: bool = True, held: Any = None
) -> pa.Table:
    count = len(records)
    values = pa.repeat(NOTHING, count) if values is None else values
    flags = pa.repeat(present, count), pa.repeat(False, count) if held is None else pa.array(held)
    return pa.Table.from_arrays([*map(chunks, (records, ids, values)), *flags], schema=ENTRY)
