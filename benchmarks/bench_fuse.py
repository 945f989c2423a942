"""`merge_clusters` beside pandas' `groupby().first()`, which neither votes nor finds conflicts."""

import argparse
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from dqmill.fuse import merge_clusters

COLUMNS, ROWS_A_CLUSTER, BLANK_SHARE = 6, 3, 0.2
# The share of cells that differ from their cluster's own value.
CASES = {"mostly agree": 0.02, "mostly disagree": 0.9}


def table(rows: int, odd_share: float) -> pd.DataFrame:
    chance = np.random.default_rng(0)
    clusters = chance.integers(0, rows // ROWS_A_CLUSTER, rows)
    columns = {"person": "P" + pd.Series(clusters).astype(str)}
    for number in range(COLUMNS):
        is_odd = chance.random(rows) < odd_share
        values = pd.Series(np.where(is_odd, chance.integers(0, rows, rows), clusters)).astype(str)
        columns[f"fact_{number}"] = ("value " + values).mask(chance.random(rows) < BLANK_SHARE)
    return pd.DataFrame(columns)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(case: str, rows: int) -> None:
    frame = table(rows, CASES[case])
    ours = seconds(lambda: merge_clusters(frame, "person").records)
    theirs = seconds(lambda: frame.groupby("person").first())
    title = f"Merge {rows:,} rows that {case}"
    print(f"| {title} | {ours:.2f} s | pandas: {theirs:.2f} s | {theirs / ours:.2f}x | 2x |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a fiftieth of the rows")
    is_quick = parser.parse_args().quick
    for name in CASES:
        measure(name, 2_000_000 // (50 if is_quick else 1))
