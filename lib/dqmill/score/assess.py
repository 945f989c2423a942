"""Counts each file's errors with the check engine. `dq run` and the score stage both come here."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from dqmill import check, tables
from dqmill.check import Schema, TableResult
from dqmill.core import in_parallel, progress, workers_for
from dqmill.portal import OPTIONS, PIPELINE, Settings
from dqmill.score.formula import FULL_SCORE, Assessment, goodtables_errors
from dqmill.score.published import (
    Published,
    above_header,
    below_header,
    mislabelling,
    open_published,
)
from dqmill.score.schemas import Descriptor, Schemas

FILES_PER_CHECK = 2000
FILES_PER_WORKER = 100
IGNORED_BY_OPTION = {
    "ignore_empty_rows": "blank-row",
    "ignore_duplicate_rows": "duplicate-row",
    "ignore_empty_columns": "blank-header",
    "ignore_duplicate_columns": "duplicate-header",
    "ignore_headerless_columns": "extra-value",
}
# A ragged row is one fault, however many cells it lacks or adds.
COUNTED_BY_ROW = ("missing-value", "extra-value")
_QUOTATION = re.compile(r"""\s*(?::|\(?"| ')""")


class FileToScore(NamedTuple):
    path: Path
    schema: Descriptor | None = None
    format: str = ""
    encoding: str = ""


class Assessor:
    def __init__(self, settings: Settings) -> None:
        processors = settings[f"{PIPELINE}.processors"]
        kinds = {code: error["type"] for code, error in goodtables_errors().items()}
        self._codes = {code for code in kinds if code in processors or kinds[code] in processors}
        self._codes -= {
            code
            for key, code in IGNORED_BY_OPTION.items()
            if settings[f"{OPTIONS}.structure.{key}"]
        }
        self.schemas = Schemas(settings, {kinds[code] for code in self._codes})
        self._blanks = settings[f"{OPTIONS}.structure.empty_strings"]
        self._custom = None
        if custom := [name for name in processors if name not in (*kinds, "structure", "schema")]:
            from dqmill.score.processors import Processors

            self._custom = Processors(custom, settings)

    def assess_all(self, jobs: Sequence[FileToScore]) -> list[Assessment]:
        """In several processes, as reading small files is bound by Python and not by Arrow."""
        workers = workers_for(len(jobs), FILES_PER_WORKER)
        count = workers * math.ceil(len(jobs) / workers / FILES_PER_CHECK)
        # One publisher's files are neighbours and alike in size, so they are dealt out in turn.
        shares = [jobs[start::count] for start in range(count)]
        found: list[Any] = [None] * len(jobs)

        def assess(share: Sequence[FileToScore]) -> list[Assessment]:
            # A worker cannot move the bar, so its files count when they come back.
            return self._assess(share, advance if workers == 1 else lambda steps: None)

        with (
            in_parallel(assess, shares, workers) as answers,
            progress("Scoring", len(jobs)) as advance,
        ):
            for start, assessed in enumerate(answers):
                found[start::count] = assessed
                advance(0 if workers == 1 else len(assessed))
        return found

    def _assess(
        self, jobs: Sequence[FileToScore], advance: Callable[[int], None]
    ) -> list[Assessment]:
        found: list[Assessment] = []
        opened: list[int] = []

        def items() -> Iterator[tuple[Published, Schema | None]]:
            for number, job in enumerate(jobs):
                advance(1)
                try:
                    source, schema, so_far = self._open(job)
                except tables.UnreadableFileError as error:
                    is_limit = isinstance(error, tables.LimitError)
                    found.append(_unreadable(error.problem, error.line, job, is_limit))
                else:
                    found.append(so_far)
                    opened.append(number)
                    yield source, schema

        results = check.check_each(items()).tables
        for number, result in zip(opened, results, strict=True):
            found[number] = self._complete(found[number], result, jobs[number])
        return found

    def _open(self, job: FileToScore) -> tuple[Published, Schema | None, Assessment]:
        batches = self._batches(job)
        first = next(batches)
        header, schema = self.schemas.fit(first, job.schema)
        unread = [chain([first], batches)]

        def replay() -> Iterator[tables.Table]:
            again = unread.pop() if unread else self._batches(job)
            return (below_header(batch, header) for batch in again)

        so_far = Assessment(above_header(first), remark=mislabelling(first, job.format))
        return Published(job.path.name, str(job.path), replay=replay), schema, so_far

    def _batches(self, job: FileToScore) -> Iterator[tables.Table]:
        return open_published(job.path, job.format, job.encoding, self._blanks)

    def _complete(self, so_far: Assessment, table: TableResult, job: FileToScore) -> Assessment:
        counts = Counter(so_far.counts)
        # The summary gets published, so it names no column that only the file has.
        declared = {field.get("name") for field in (job.schema or {}).get("fields", ())}
        columns: dict[str, list[str]] = {}
        for result in table.problems:
            if result.failed and goodtables_errors()[result.rule]["weight"] == FULL_SCORE:
                line = result.rows[0]["line"] if result.rows else None
                is_limit = (result.rule, result.status) == ("source-error", "error")
                return _unreadable(result.found or result.expected, line, job, is_limit)
            lines = result.lines if result.rule in COUNTED_BY_ROW else None
            counts[result.rule] += result.failed if lines is None else len(set(lines.tolist()))
            if result.column and result.column in declared:
                columns.setdefault(result.rule, []).append(result.column)
        counts = Counter({code: count for code, count in counts.items() if code in self._codes})
        if self._custom:
            counts += self._custom.count(self._batches(job), job.schema)
        return replace(
            so_far,
            counts=+counts,
            columns=columns,
            rows=table.rows,
            remark=so_far.remark if table.rows else "It has a header and no rows.",
            custom_weights=self._custom.weights if self._custom else {},
        )


def _unreadable(problem: str, line: int | None, job: FileToScore, is_limit: bool) -> Assessment:
    # The summary gets published, and the rest of a reader's message may quote the file.
    text = _QUOTATION.split(problem.replace(str(job.path), job.path.name))[0].rstrip(".")
    where = f" (line {line})" if line else ""
    return Assessment(fatal=f"{text[:1].lower()}{text[1:]}{where}", past_limit=is_limit)
