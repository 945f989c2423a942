"""Runs a section's query on a chunk of rows. A column of few values is judged once a value."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.rules.arrays import NO_ROWS, to_numpy, true_at
from dqmill.rules.plan import Section

# Below this many rows, a second query costs more than it saves.
FEWEST_ROWS = 50_000
_SAMPLE_ROWS, _MOST_DISTINCT = 8_192, 0.6


def answers(section: Section, chunk: pa.Table) -> dict[str, np.ndarray]:
    """For each flag the rows that carry it, and for each hash its value on every row."""
    repeating = _repeating(section, chunk)
    by_row = [name for name, number in section.column_of.items() if number not in repeating]
    if not repeating:
        return _run(section, by_row, chunk)
    with ThreadPoolExecutor(1) as encoder:
        coming = {number: encoder.submit(_encoded, chunk[number]) for number in repeating}
        found = _run(section, by_row, chunk)
    return found | _by_value(
        section, {n: done.result() for n, done in coming.items()}, chunk.schema
    )


def _repeating(section: Section, chunk: pa.Table) -> set[int]:
    if chunk.num_rows < FEWEST_ROWS:
        return set()
    sample = chunk.slice(chunk.num_rows // 2, _SAMPLE_ROWS)
    judged = {number for number in section.column_of.values() if number is not None}
    judged -= section.query.in_python
    return {n for n in judged if len(sample[n].unique()) < sample.num_rows * _MOST_DISTINCT}


def _by_value(
    section: Section, encoded: dict[int, tuple[pa.Array, np.ndarray]], schema: pa.Schema
) -> dict[str, np.ndarray]:
    """The columns' values stand side by side in one table, though its rows mean nothing."""
    height = max(len(values) for values, _ in encoded.values())
    blanks = pa.nulls(height, pa.string())
    columns = [blanks] * len(schema)
    for number, (values, _) in encoded.items():
        columns[number] = pa.concat_arrays([values.cast(pa.string()), blanks[len(values) :]])
    names = [name for name, number in section.column_of.items() if number in encoded]
    flagged = _run(section, names, pa.Table.from_arrays(columns, schema.names))
    found = {}
    for number, (_, codes) in encoded.items():
        own = [name for name in names if section.column_of[name] == number]
        suspects = _places(codes, (flagged[name] for name in own), height)
        for name in own:
            found[name] = suspects[_places(codes[suspects], [flagged[name]], height)]
    return found


def _run(section: Section, names: list[str], cells: pa.Table) -> dict[str, np.ndarray]:
    outputs = section.query.run(section.select(set(names)), cells).columns if names else []
    return {
        name: true_at(output) if output.type == pa.bool_() else to_numpy(output)
        for name, output in zip(names, outputs, strict=True)
    }


def _encoded(cells: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct values, a blank among them, and each row's place in that list."""
    chunks = pc.dictionary_encode(cells, null_encoding="encode").chunks
    return chunks[-1].dictionary, to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]))


def _places(codes: np.ndarray, wanted: Iterable[np.ndarray], height: int) -> np.ndarray:
    is_wanted = np.zeros(height, bool)
    is_wanted[np.concatenate(list(wanted))] = True
    return np.flatnonzero(is_wanted.take(codes)) if is_wanted.any() else NO_ROWS
