"""Checks many files and frames at once. Those with the same header and rules share queries."""

import os
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from dqmill import tables
from dqmill.core import DqError, files_under, is_glob
from dqmill.databases import Unreachable
from dqmill.rules.duck import connecting
from dqmill.rules.evaluation import judge
from dqmill.rules.plan import QueryPlan
from dqmill.rules.results import CONNECTION_ERROR, Result, Status, TableResult
from dqmill.rules.rule import Header, Layout, RuleSet
from dqmill.rules.scan import Scan
from dqmill.rules.sources import Source

# Tables wait for others of their kind until together they hold this much.
WAITING_BYTES = 128 * 2**20
PLANS_KEPT = 256
# A file that is cut off or empty is bad data. Any other that cannot be read could not be checked.
_UNREADABLE: list[tuple[tuple[type, ...], str, Status]] = [
    ((tables.EmptyFileError, tables.UnclosedQuoteError), "source-error", "fail"),
    ((tables.HtmlPageError, tables.BinaryFileError), "format-error", "error"),
    ((tables.EncodingError,), "encoding-error", "error"),
    ((tables.AmbiguousFileError, tables.LimitError), "source-error", "error"),
    ((Unreachable,), CONNECTION_ERROR, "error"),
    ((DqError,), "io-error", "error"),
]


class Job(NamedTuple):
    source: Source
    rule_sets: tuple[RuleSet, ...] = ()
    asset: str | None = None

    def labelled(self, table: TableResult) -> TableResult:
        table.rules = (
            ", ".join(dict.fromkeys(rules.name for rules in self.rule_sets)) or "structure"
        )
        table.asset = self.asset
        return table


@connecting()
def check_locally(jobs: Iterable[Job]) -> list[TableResult]:
    """One result for each job, in order. A file that cannot be read does not stop the others."""
    plan_for = cache(QueryPlan)
    done: dict[int, TableResult] = {}
    scans: dict[QueryPlan, Scan] = {}
    numbers: dict[QueryPlan, list[int]] = {}

    def settle() -> None:
        while scans:
            plan, scan = scans.popitem()
            scan.finish()
            for number, table in zip(numbers.pop(plan), judge(scan), strict=True):
                done.setdefault(number, table)
            scan.buffer.close()

    taken, waiting = [], 0
    for number, job in enumerate(jobs):
        taken.append(job)
        source, rule_sets, layout = job.source, job.rule_sets, None
        try:
            for batch in source.batches():
                if layout is None:
                    plan = plan_for(Header.of(batch), rule_sets)
                    layout = Layout(source, plan.header, batch.header_line)
                    layout.remarks = source.remarks(batch)
                    scan = scans.get(plan) or scans.setdefault(plan, Scan(plan))
                    numbers.setdefault(plan, []).append(number)
                scan.add(layout, batch)
                waiting += batch.cells.get_total_buffer_size()
        except tables.UnreadableFileError as error:
            done[number] = unreadable_result(source, error)
        if waiting > WAITING_BYTES:
            settle()
            waiting = 0
            if plan_for.cache_info().currsize > PLANS_KEPT:
                plan_for.cache_clear()
    settle()
    return [job.labelled(done[number]) for number, job in enumerate(taken)]


def unreadable_result(source: Source, error: DqError) -> TableResult:
    code, status = next((c, s) for kinds, c, s in _UNREADABLE if isinstance(error, kinds))
    if (path := source.path) and (is_glob(path) or os.path.isdir(path)) and not files_under(path):
        advice = "Correct the name, or add or build the files that it stands for."
        error = DqError("No file matches this name.", advice=advice)
    advice = error.advice or "Get the file again, or repair it."
    result = Result(source.name, code, None, status, 0, "the file must be a table", advice, 1)
    result.found = error.problem
    result.rows = [{"line": error.line}] if error.line else []
    return TableResult(source.name, source.path, 0, [], [result])
