"""What `link` and `dedupe` return, on one machine and on Spark."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from dqmill.core import check_choice
from dqmill.match.evaluate import Evaluation, Truth, evaluate, read_truth
from dqmill.match.held import HeldResult, remote
from dqmill.match.learn.plan import Plan
from dqmill.match.records import MATCHED, Matched
from dqmill.match.result import Matches

# What the driver knows of a match on Spark without asking.
SMALL = ("plan", "threshold", "lower_bound", "settings", "lessons", "errors", "audit_name")


@dataclass(repr=False, eq=False)
class LearnedMatches(Matches):
    """What a match found, and the plan that repeats it."""

    plan: Plan


class SparkMatches(HeldResult, LearnedMatches):
    possible, doubts, questions = remote(), remote(), remote()
    audit_sample, explain, count = remote(), remote(), remote()

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return self._with_records(self._ask(lambda matches: matches.pairs))

    @cached_property
    def clusters(self) -> pd.Series:
        return self._with_records(self._ask(lambda matches: matches.clusters))

    def to_spark(self, table: str = "pairs") -> Any:
        """`pairs`, `possible`, or `clusters` with the columns `id` and `cluster_id`."""
        check_choice("table", table, ("pairs", "possible", "clusters"))
        if table == "clusters":
            return self._in_spark(lambda matches: matches.clusters.rename_axis("id").reset_index())
        return self._in_spark(lambda matches: getattr(matches, table))

    def evaluate(self, truth: Truth = None) -> Evaluation:
        known = None if truth is None else read_truth(truth)
        return self._ask(lambda matches: evaluate(matches, known))

    def save_pairs_to_excel(self, path: str | os.PathLike[str], *given: Any, **named: Any) -> None:
        from dqmill.match.review.workbook import save_pairs

        save_pairs(self._workers, self._held, path, *given, **named)

    def _with_records(self, table: Any) -> Any:
        table.attrs[MATCHED] = matched = _HeldRecords("records")
        matched.result = self
        return table


class _HeldRecords(Matched):
    """They come to the driver only if `assign_ids` asks for them."""

    result: SparkMatches

    def __getattr__(self, name: str) -> Any:
        if name not in Matched.__annotations__:
            raise AttributeError(name)
        vars(self).update(self.result._ask(lambda matches: vars(matches._matched())))
        return vars(self)[name]
