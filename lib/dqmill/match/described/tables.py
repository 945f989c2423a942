"""Pairs laid out as datamatch's tables are: two rows a pair, under an index of several levels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from dqmill.match.result import Matches


def pair_table(
    matches: Matches, chosen: np.ndarray, levels: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    a, b = matches.rows(chosen)
    rows = pd.concat([matches.records.left.frame.take(a), matches.records.right.frame.take(b)])
    rows = rows.take(np.arange(len(rows)).reshape(2, -1).T.ravel())
    per_pair = {**levels, "sim_score": matches.edges.scores[chosen]}
    index: list[Any] = [
        *(np.repeat(level, 2) for level in per_pair.values()),
        rows.index.to_flat_index(),
    ]
    return rows.set_axis(pd.MultiIndex.from_arrays(index, names=[*per_pair, "row_key"]))


def number_within(groups: np.ndarray) -> np.ndarray:
    return pd.Series(groups).groupby(groups).cumcount().to_numpy()


def by_cluster(
    matches: Matches, labels: np.ndarray, chosen: np.ndarray, include_exact: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Edges, given best first, grouped by cluster; and the number of each one's cluster."""
    numbers = pd.factorize(labels[matches.edges.a[chosen]])[0]
    order = np.argsort(numbers, kind="stable")
    if not include_exact:
        order = order[np.isin(numbers[order], numbers[matches.edges.scores[chosen] != 1])]
    return chosen[order], numbers[order]
