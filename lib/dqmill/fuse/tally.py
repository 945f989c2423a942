"""Counting rows by their values for a message, however many there are."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill import notes
from dqmill.clean import SHOWN_VALUES, RefusedValues, listing, refuse_rows
from dqmill.fuse.key_store import key_store
from dqmill.fuse.ordering import text_of_column
from dqmill.fuse.parts import Table, frames_of, gathered, rows_at
from dqmill.tables import FILE_AND_LINE, Batches, arrays


class Tally(NamedTuple):
    """How many rows there are, those of a few values, and how many other values there are."""

    rows: int
    counts: dict[str, int]
    others: int


def identifying(table: Table, columns: list[str]) -> Table:
    """The columns that a message about its rows needs."""
    return table[[name for name in table.columns if name in [*columns, *FILE_AND_LINE]]]


def refuse_all(rows: Iterable[pd.DataFrame], columns: list[str], problem: str, advice: str) -> None:
    """As `refuse_rows`, for rows that come in pieces."""
    first, rest = _first_part(rows)
    try:
        refuse_rows(first, columns, np.arange(len(first)), problem, advice)
    except RefusedValues as error:
        if rest:
            found = tally(chain([first], rest), columns, SHOWN_VALUES, by_count=True)
            shown = listing(found.counts, others=found.others)
            error.problem = f"{notes.counted(found.rows, 'row')} {problem}:\n{shown}"
            error.args, error.values = (error.problem,), found.counts
        raise


def refuse_unless(
    table: Table, name: str, is_sound: Callable[[pa.Array], pa.Array], problem: str, advice: str
) -> None:
    """`is_sound` judges the text of a column."""
    rows = (
        frame[~arrays.mask_of(is_sound(text_of_column(frame[name])))]
        for frame in frames_of(identifying(table, [name]))
    )
    refuse_all(rows, [name], problem, advice)


def tally(rows: Iterable[pd.DataFrame], columns: list[str], limit: int, by_count: bool) -> Tally:
    """It names the values that come first, or else the commonest."""
    first, rest = _first_part(rows)
    if not rest and not by_count:
        values, counts = pc.value_counts(_labels(first, columns)).flatten()
        shown = dict(zip(values[:limit].to_pylist(), counts[:limit].to_pylist(), strict=True))
        return Tally(len(first), shown, len(values) - len(shown))
    labels = Batches.of(
        pa.table({"label": _labels(part, columns)}) for part in chain([first], rest or ())
    )
    with key_store() as store:
        texts = (text_of_column(part["label"]) for part in labels.frames())
        store.add_keys("labels", (([text], np.zeros(len(text), int)) for text in texts))
        store.run("CREATE TABLE found AS SELECT min(place) p, count(*) n FROM labels GROUP BY key")
        best = f"FROM found ORDER BY {'n DESC, p' if by_count else 'p'} LIMIT {limit}"
        shown = {}
        for part, (numbers,) in rows_at(labels, store.numbers(f"FROM ({best}) ORDER BY p")):
            shown |= zip(part["label"], numbers.tolist(), strict=True)
        return Tally(len(labels), shown, store.number("SELECT count(*) FROM found") - len(shown))


def _first_part(rows: Iterable[pd.DataFrame]) -> tuple[pd.DataFrame, Iterator[pd.DataFrame] | None]:
    """And the others, unless there are none."""
    parts = gathered(rows)
    first = next(parts)
    second = list(islice(filter(len, parts), 1))
    return first, chain(second, parts) if second else None


def _labels(rows: pd.DataFrame, columns: list[str]) -> pa.Array:
    texts = (text_of_column(rows[name]).fill_null("(blank)") for name in columns)
    return pc.binary_join_element_wise(*texts, pa.scalar(" | ", pa.large_string()))
