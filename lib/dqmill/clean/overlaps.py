"""The rows that two files both have, where their periods overlap or one is the other's copy."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
from dqmill.clean.batchwise import batches_in
from dqmill.tables import FILE_AND_LINE, hashes, text_table

FILE, LINE = FILE_AND_LINE
# Fewer may be equal by chance.
_FEWEST_ROWS, _FEWEST_CELLS = 5, 3
# Of the rows that one of the two files has for the days concerned, the share that must be equal.
_MOST_ROWS = 0.8


def find_overlaps(frame: pd.DataFrame, day: str, columns: list[str]) -> pd.DataFrame:
    """The file and line of each repeat, and the `other` file, earlier by name, that has it too."""
    likely = _likely_twins(frame, columns)
    likely = likely[likely[day].notna() & (likely[columns].count(axis=1) >= _FEWEST_CELLS)]
    codes = likely.groupby(columns, dropna=False, sort=False).ngroup()
    found = likely[[FILE, LINE]].assign(day=likely[day], row=codes).sort_values(FILE, kind="stable")
    # A file may have a row twice by right. Its second is a repeat only of another file's second.
    found["turn"] = found.groupby([FILE, "row"]).cumcount()
    found["other"] = found.groupby(["row", "turn"])[FILE].transform("first")
    pairs = found[found[FILE] != found["other"]].groupby([FILE, "other"])
    many = [rows for _, rows in pairs if len(rows) >= _FEWEST_ROWS]
    days = _rows_a_day(frame, day) if many else {}
    overlaps = [rows for rows in many if _fill(rows, days)]
    return pd.concat([found[:0], *overlaps]).sort_index()[[FILE, LINE, "other"]]


def _likely_twins(frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    found = [hashes(text_table(batch[columns])) for batch in batches_in(frame)]
    every = np.sort(np.concatenate(found))
    twice = every[1:][every[1:] == every[:-1]]
    pieces = zip(batches_in(frame), found, strict=True)
    return pd.concat([batch[np.isin(own, twice)] for batch, own in pieces], ignore_index=True)


def _rows_a_day(frame: pd.DataFrame, day: str) -> dict[str, Counter[str]]:
    days = defaultdict[str, Counter[str]](Counter)
    for batch in batches_in(frame):
        for file, on, rows in batch.value_counts([FILE, day]).reset_index().to_numpy():
            days[file][on] += rows
    return days


def _fill(shared: pd.DataFrame, days: dict[str, Counter[str]]) -> bool:
    """Whether they are most of what one of their files has, from their first day to their last."""
    first, last = shared["day"].min(), shared["day"].max()
    both = (days[file] for file in shared[[FILE, "other"]].iloc[0])
    sizes = (sum(rows for on, rows in own.items() if first <= on <= last) for own in both)
    return len(shared) >= _MOST_ROWS * min(sizes)
