"""From links to clusters."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.graph import components
from dqmill.match.records import MATCHED, Table, as_text
from dqmill.match.result import name_clusters


def clusters_from_pairs(
    ids: Iterable[Hashable], pairs: pd.DataFrame | Iterable[tuple[Hashable, Hashable]]
) -> pd.Series:
    """Group records by links that are already accepted. Each is labelled with its lowest id."""
    index = pd.Index(list(ids), name="record", tupleize_cols=False)
    table, matched = Table(pd.DataFrame(index=index), 0), None
    if isinstance(pairs, pd.DataFrame):
        if not {"left_id", "right_id"} <= set(pairs):
            raise DqError("The pairs need the columns left_id and right_id.")
        matched = pairs.attrs.get(MATCHED)
        pairs = zip(pairs["left_id"], pairs["right_id"], strict=True)
    ends = pd.Index([end for a, b in pairs for end in (a, b)], tupleize_cols=False)
    rows = index.get_indexer(ends)
    if (rows < 0).any():
        raise DqError(
            f'A pair names "{as_text(ends[int(np.argmin(rows))])}", which is not among the ids.'
        )
    clusters = name_clusters(table, components(len(index), rows[::2], rows[1::2]))
    if matched:
        clusters.attrs[MATCHED] = matched
    return clusters
