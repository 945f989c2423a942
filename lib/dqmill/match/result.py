"""What a match found."""

import os
from collections.abc import Hashable
from functools import cached_property

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.audit import SAMPLE_SIZE
from dqmill.match.evaluate import Evaluation, Truth, evaluate
from dqmill.match.pairs import ACCEPTED, POSSIBLE, DecidedPairs, Errors, Outcome
from dqmill.match.questions import Questions
from dqmill.match.records import MATCHED, Matched, Table
from dqmill.match.workers import HERE
from dqmill.notes import counted, say


class Matches(DecidedPairs):
    """Accepted pairs and possible matches, and for one table, its clusters."""

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """`left_id`, `right_id` and `score` of the accepted pairs, best first."""
        pairs = self.table(self.ranked(*ACCEPTED)).drop(columns="reason")
        pairs.attrs[MATCHED] = self._matched()
        return pairs

    @cached_property
    def possible(self) -> pd.DataFrame:
        """The pairs that need a person's verdict, each with the reason, most doubtful first."""
        return self.table(self.ranked(*POSSIBLE))

    @cached_property
    def clusters(self) -> pd.Series:
        """For every record of a deduplicated table, the lowest id in its cluster."""
        if self.labels is None:
            raise DqError("A match of two tables has links, not clusters.", advice="Use `.pairs`.")
        clusters = name_clusters(self.records.left, self.labels)
        clusters.attrs[MATCHED] = self._matched()
        return clusters

    def _matched(self) -> Matched:
        matched, tables = Matched("records"), self.records.tables
        matched.frames = [
            table.frame[list(columns)] if columns else table.frame
            for table, columns in zip(tables, self.scored.identifying, strict=False)
        ]
        many = {"many-to-one": tables[0], "one-to-many": tables[-1]}
        links = self.settings.get("links", "")
        matched.events, matched.apart = pd.Index([], dtype="str"), []
        if links in many:
            ids, rulings = tables[0].text_ids.append(tables[-1].text_ids), self.rulings
            a, b = np.concatenate([rulings.different, rulings.different_within, rulings.unsure]).T
            matched.events = many[links].text_ids
            matched.apart = list(zip(ids[a], ids[b], strict=True))
        return matched

    def questions(self, n: int = 50) -> pd.DataFrame:
        """The pairs most worth a verdict, best first, with the `rows` that each one moves.

        They are varied, so that their answers teach the match most.
        """
        if n < 0:
            raise DqError(f"There cannot be {n} questions.")
        asking = Questions.about_every_pair(self)
        unjudged = asking.unanswered(*POSSIBLE, Outcome.MATCH, Outcome.LOW_SCORE)
        return asking.table(asking.best(unjudged, n))

    @cached_property
    def doubts(self) -> pd.DataFrame:
        """Each possible match that has no verdict, once. Rivals share a `question` number."""
        asking = Questions(self)
        chosen, numbers = asking.doubts
        return asking.table(chosen).assign(question=numbers)

    def audit_sample(self, n: int = SAMPLE_SIZE) -> pd.DataFrame:
        """Accepted links in a fixed random order. Verdicts on them take `audit_name` as `audit`."""
        return self.table(Questions(self).random_links(n)).drop(columns="reason")

    @property
    def expected_false_links(self) -> float:
        """How many of the accepted pairs are estimated to be false."""
        return self._errors().false_links

    @property
    def expected_missed_links(self) -> float:
        """How many true pairs are estimated to be among the refused ones that look at all alike."""
        return self._errors().missed_links

    def _errors(self) -> Errors:
        if self.errors is None:
            raise DqError(
                "Similarities do not say how often they are wrong.",
                advice="Use link or dedupe, or measure the match with `evaluate`.",
            )
        return self.errors

    def explain(self, left_id: Hashable, right_id: Hashable) -> pd.DataFrame:
        """Each field's values and its part in the score, for any two records."""
        left, right = self.records.left, self.records.right
        a, b = _row_of(left, left_id), _row_of(right, right_id)
        parts = self.scored.explain(a, b)
        ours, theirs = left.texts(a)[0], right.texts(b)[0]
        rows = []
        for field, part in parts.items():
            one, other = self.columns_of(field)
            rows.append((field, ours.get(one, ""), theirs.get(other, ""), float(part[0])))
        return pd.DataFrame(rows, columns=["field", "left", "right", "part"])

    def evaluate(self, truth: Truth = None) -> Evaluation:
        """Measure the match against true pairs or clusters, or by default against the verdicts."""
        return evaluate(self, truth)

    def save_pairs_to_excel(
        self,
        path: str | os.PathLike[str],
        sample_counts: int = 5,
        step: float = 0.05,
        include_exact_matches: bool = True,
    ) -> None:
        """Write the workbook for review: Sample pairs, All pairs and Decision."""
        from dqmill.match.review.workbook import save_pairs

        save_pairs(HERE, self, path, sample_counts, step, include_exact_matches)

    def report_ties(self) -> None:
        tied = (self.outcomes == Outcome.TIED_WITH_A_RIVAL) & (self.edges.scores >= self.threshold)
        if tied.any():
            say(
                f"Held back {counted(int(tied.sum()), 'pair')} that tie with a rival. "
                "They are possible matches until `dq review` settles them."
            )

    def __repr__(self) -> str:
        found = [
            counted(self.count(*ACCEPTED), "match", "matches"),
            counted(self.count(*POSSIBLE), "possible match", "possible matches"),
        ]
        if (asked := len(Questions(self).unanswered(*POSSIBLE))) != self.count(*POSSIBLE):
            found[-1] += f" ({asked:,} to ask about)"
        if self.labels is not None:
            clusters = counted(int(np.count_nonzero(np.bincount(self.labels))), "cluster")
            found.append(f"{counted(self.records.count, 'record')} in {clusters}")
        return ", ".join(found)


def name_clusters(table: Table, labels: np.ndarray) -> pd.Series:
    """Name each cluster after its lowest id, which no order of the rows can change."""
    first = np.arange(len(labels))
    grouped = np.flatnonzero(np.bincount(labels)[labels] > 1)
    grouped = grouped[np.argsort(table.id_order(grouped))]
    found, position = np.unique(labels[grouped], return_index=True)
    first[grouped] = grouped[position][np.searchsorted(found, labels[grouped])]
    ids = table.frame.index
    return pd.Series(ids.to_flat_index().take(first), ids, name="cluster_id")


def _row_of(table: Table, record_id: Hashable) -> np.ndarray:
    if record_id not in table.frame.index:
        raise DqError(f'There is no record "{record_id}".', file=table.frame.attrs.get("source"))
    return np.array([table.frame.index.get_loc(record_id)])
