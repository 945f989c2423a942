"""Precision, recall and the share of true pairs that blocking kept."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.graph import all_pairs_in_blocks, pair_keys
from dqmill.match.pairs import ACCEPTED, DecidedPairs
from dqmill.match.records import Records, Table, codes_without_blanks, column_as_text
from dqmill.match.saved_ids import respelt_ids
from dqmill.notes import counted, say
from dqmill.tables import HandTable, column_key

Truth = str | os.PathLike[str] | pd.DataFrame | pd.Series | Iterable[tuple[Any, Any]] | None


@dataclass(frozen=True)
class Evaluation:
    """Counts of pairs. A share of no pairs is NaN."""

    true_matches: int
    false_matches: int
    true_pairs: int
    kept_by_blocking: int

    @property
    def precision(self) -> float:
        return _share(self.true_matches, self.true_matches + self.false_matches)

    @property
    def recall(self) -> float:
        return _share(self.true_matches, self.true_pairs)

    @property
    def f1(self) -> float:
        accepted = self.true_matches + self.false_matches
        return _share(2 * self.true_matches, accepted + self.true_pairs)

    @property
    def blocking_recall(self) -> float:
        return _share(self.kept_by_blocking, self.true_pairs)

    def __str__(self) -> str:
        return (
            f"precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}; "
            f"blocking kept {self.blocking_recall:.3f} of {counted(self.true_pairs, 'true pair')}"
        ).replace("nan", "unknown")


def evaluate(matches: DecidedPairs, truth: Truth) -> Evaluation:
    if truth is None:
        return _against_verdicts(matches)
    a, b = _true_pairs(matches.records, read_truth(truth))
    if matches.labels is None:
        accepted = matches.edges[np.isin(matches.outcomes, ACCEPTED)]
        found = int(np.isin(pair_keys(a, b), pair_keys(accepted.a, accepted.b)).sum())
        claimed = len(accepted)
    else:
        found = int((matches.labels[a] == matches.labels[b]).sum())
        sizes = np.bincount(matches.labels)
        claimed = int((sizes * (sizes - 1) // 2).sum())
    return Evaluation(found, claimed - found, len(a), int(matches.was_candidate(a, b).sum()))


def _against_verdicts(matches: DecidedPairs) -> Evaluation:
    """The match obeys its verdicts, so it is the scores that are measured against them."""
    same, different = matches.rulings.same, matches.rulings.different
    if not (len(same) or len(different)):
        raise DqError(
            "No verdict applies to this match, so there is nothing to measure it against.",
            advice="Give some with `dq review`, or pass the true pairs.",
        )
    passing = matches.edges[matches.edges.scores >= matches.threshold]
    keys = pair_keys(passing.a, passing.b)
    right, wrong = (int(np.isin(pair_keys(*pairs.T), keys).sum()) for pairs in (same, different))
    return Evaluation(right, wrong, len(same), int(matches.was_candidate(*same.T).sum()))


def read_truth(truth: Any) -> pd.DataFrame:
    file = truth if isinstance(truth, str | os.PathLike) else None
    if file:
        truth = [row for _, row in HandTable.read(file).records()]
    elif isinstance(truth, pd.Series):
        truth = {"id": truth.index.to_flat_index(), "cluster": truth.array}
    elif not isinstance(truth, pd.DataFrame):
        try:
            truth = pd.DataFrame([(a, b) for a, b in truth], columns=["left_id", "right_id"])
        except (TypeError, ValueError):
            raise DqError("The truth must be a file, a frame, a Series or pairs of ids.") from None
    frame = pd.DataFrame(truth).rename(columns=lambda name: column_key(str(name)))
    frame.attrs["source"] = file or getattr(truth, "attrs", {}).get("source")
    return frame if "cluster" in frame else frame.rename(columns={"cluster_id": "cluster"})


def _true_pairs(records: Records, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    file = frame.attrs["source"]
    if {"left_id", "right_id"} <= set(frame):
        a, b = _locate(records.left, frame["left_id"]), _locate(records.right, frame["right_id"])
        known = (a >= 0) & (b >= 0)
        keys = np.unique(pair_keys(a, b)[known & (a != b)])
        a, b = keys >> 32, keys & 0xFFFFFFFF
    elif {"id", "cluster"} <= set(frame) and records.is_dedupe:
        rows, clusters = _locate(records.left, frame["id"]), codes_without_blanks(frame["cluster"])
        known = rows >= 0
        a, b = all_pairs_in_blocks(*(x[known & (clusters >= 0)] for x in (clusters, rows)))
    else:
        raise DqError(
            "The truth needs the columns left_id and right_id, or for one table, id and cluster.",
            file=file,
        )
    if len(known) and not known.any():
        raise DqError("The truth names no records of this match.", file=file)
    if not known.all():
        say(f"Left out {counted(int((~known).sum()), 'row')} of the truth with unknown ids.")
    return a, b


def _locate(table: Table, ids: pd.Series) -> np.ndarray:
    texts = column_as_text(ids).tolist()
    meant = respelt_ids(texts, set(table.text_ids.tolist()))
    rows = table.text_ids.get_indexer(pd.Index([meant.get(text, text) for text in texts]))
    return np.where(rows < 0, -1, rows + table.start)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else float("nan")
