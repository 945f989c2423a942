"""The score history: results and runs, which only grow, and each publisher's monthly record."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from dqmill.core import DqError, is_committed
from dqmill.notes import say
from dqmill.portal import (
    COLUMNS,
    EVERYONE,
    Settings,
    columns_of,
    creation_days,
    declared_columns,
    first_of_month,
    load_descriptor,
    load_table,
    required_columns,
)
from dqmill.score.formula import FULL_SCORE
from dqmill.tables import HandTable, Row, numbers_of

_NO_TIME = datetime.max.replace(tzinfo=UTC)
_SCORE = re.compile(r"([0-9]{1,3})(?:[.,]0*)?")
# One mistyped year would otherwise give every publisher centuries of empty rows.
EARLIEST_MONTH = date(1990, 1, 1)


@dataclass
class ScoreHistory:
    """`results` holds only each source's last rows. `unrecorded` are the runs that `runs` lacks."""

    settings: Settings
    results: HandTable
    runs: HandTable
    performance: HandTable
    unrecorded: list[Row]

    @classmethod
    def load(cls, settings: Settings) -> Self:
        load_descriptor(settings)  # It holds the history's version.
        sheets = {
            "result_file": load_results(settings),
            "run_file": load_table(
                settings.path("run_file"), required_columns("run_file", settings)
            ),
            # It is rewritten whole, so it only has to be known for a performance table.
            "performance_file": load_table(settings.path("performance_file"), ["publisher_id"]),
        }
        for key, sheet in sheets.items():
            sheet.require_text()
            if key != "performance_file" and not sheet.path.exists() and is_committed(sheet.path):
                raise DqError(
                    "This file is missing, although git holds it.",
                    file=sheet.path,
                    advice="Restore it with `git restore`, or commit its removal to start anew.",
                )
            declared = [] if sheet.header else declared_columns(key, settings)
            sheet.add_columns([*declared, *columns_of(key, settings)])
        results, runs, performance = sheets.values()
        return cls(settings, results, runs, performance, _unrecorded(results, runs))

    def newest_scores(self, listed: HandTable) -> list[tuple[str, date, int]]:
        ids = {row["id"] for row in listed.rows}
        rows = [row for source, row in newest_results(self.results).items() if source in ids]
        days = creation_days(self.results, rows, self.settings)
        return [
            (row["publisher_id"], day, score_in(self.results, row))
            for row, day in zip(rows, days, strict=True)
        ]

    def with_results(
        self, new: list[Row], listed: HandTable, publishers: HandTable
    ) -> dict[Path, bytes]:
        """The three files, in the order to write them: a run is whole once `runs` has its row."""
        for sheet in (self.results, self.runs, self.performance):
            if sheet.was_edited():
                raise DqError(
                    "This file was edited during the run, so nothing was changed.",
                    file=sheet.path,
                    advice="Run `dq run` again: it resumes from the cache.",
                )
        if self.unrecorded:
            say("The last run was killed while it saved. Its record is now complete.")
        self.results.rows += new
        self._redraw_performance(listed, publishers)
        runs = [*self.unrecorded, run_of(self.results, new)] if new else self.unrecorded
        return {
            self.results.path: self.results.appended(new),
            self.performance.path: self.performance.to_bytes(),
            self.runs.path: self.runs.appended(runs),
        }

    def _redraw_performance(self, listed: HandTable, publishers: HandTable) -> None:
        old = {
            (row["publisher_id"], first_of_month(row["month_of_creation"])): row.cells
            for row in self.performance.rows
        }
        names = [row["id"] for row in publishers.rows if row["id"]]
        self.performance.rows = [
            Row(old.get((cells["publisher_id"], cells["month_of_creation"]), {}) | cells)
            for cells in performance_rows(self.newest_scores(listed), names, date.today())
        ]


def load_results(settings: Settings) -> HandTable:
    """The results file, of which each source's newest two rows are all that anyone needs."""
    required = required_columns("result_file", settings)
    return load_table(settings.path("result_file"), required, pick=_newest_two)


def newest_results(results: HandTable) -> dict[str, Row]:
    """Each source's latest row. Of two with one timestamp, the lower wins."""
    moments = {text: moment_of(text) for text in {row["timestamp"] for row in results.rows}}
    for row in results.rows:
        if moments[row["timestamp"]] == _NO_TIME:
            problem = f"{row['timestamp']!r} is not a time such as 2024-03-31 09:30:00+00:00."
            raise results.error(row, "timestamp", problem)
    in_order = sorted(results.rows, key=lambda row: moments[row["timestamp"]])
    return {row["source_id"]: row for row in in_order}


def moment_of(timestamp: str) -> datetime:
    """Text that is no time sorts last, so that its row is among those that are looked at."""
    try:
        moment = datetime.fromisoformat(timestamp.strip())
    except ValueError:
        return _NO_TIME
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def score_in(sheet: HandTable, row: Row) -> int:
    if not (found := _SCORE.fullmatch(row["score"])) or int(found[1]) > FULL_SCORE:
        raise sheet.error(row, "score", f"{row['score']!r} is not a score from 0 to 100.")
    return int(found[1])


def run_of(results: HandTable, rows: list[Row]) -> Row:
    mean = round(sum(score_in(results, row) for row in rows) / len(rows))
    return Row(
        {"id": rows[0]["run_id"], "timestamp": rows[0]["timestamp"], "total_score": str(mean)}
    )


def _unrecorded(results: HandTable, runs: HandTable) -> list[Row]:
    """The last run, if it was killed after its results were written and before its own row was."""
    newest = list(newest_results(results).values())
    last = max(newest, key=lambda row: moment_of(row["timestamp"]), default=Row({}))["run_id"]
    if not last or any(row["id"] == last for row in runs.rows):
        return []
    return [run_of(results, [row for row in newest if row["run_id"] == last])]


def _newest_two(columns: dict[str, pa.ChunkedArray]) -> np.ndarray:
    sources, times = (
        columns[key].combine_chunks().dictionary_encode(null_encoding="encode")
        for key in ("source_id", "timestamp")
    )
    moments = [moment_of(text or "") for text in times.dictionary.to_pylist()]
    ranks = {moment: rank for rank, moment in enumerate(sorted(set(moments)))}
    time = np.array([ranks[moment] for moment in moments], int)[numbers_of(times.indices)]
    source = numbers_of(sources.indices)
    order = np.lexsort((time, source))
    two_further = np.append(source[order], [-1, -1])[2:]
    return np.sort(order[source[order] != two_further])


def performance_rows(
    scored: Collection[tuple[str, date, int]], publishers: list[str], today: date
) -> Iterator[dict[str, str]]:
    """From each file's publisher, day of creation and score: rows from the first month to now."""
    scores: dict[tuple[str, date], list[int]] = defaultdict(list)
    for publisher, created, score in scored:
        # A file that is dated ahead exists already, and has to count somewhere.
        month = max(min(created, today).replace(day=1), EARLIEST_MONTH)
        for name in {publisher, EVERYONE}:
            scores[name, month].append(score)
    first = min((month for _, month in scores), default=today)
    span = range(first.year * 12 + first.month - 1, today.year * 12 + today.month)
    months = [date(number // 12, number % 12 + 1, 1) for number in span]
    labels = [(month, month.isoformat()) for month in months]
    names = dict.fromkeys([*publishers, *sorted({publisher for publisher, _, _ in scored})])
    nothing = _figures(Counter())
    for publisher in [*(name for name in names if name != EVERYONE), EVERYONE]:
        to_date: Counter[int] = Counter()
        so_far = nothing
        for month, label in labels:
            own = nothing
            if (publisher, month) in scores:
                to_date += (this_month := Counter(scores[publisher, month]))
                own, so_far = _figures(this_month), _figures(to_date)
            cells = (publisher, label, *own, *so_far)
            yield dict(zip(COLUMNS["performance_file"], cells, strict=True))


def _figures(files_by_score: Counter[int]) -> tuple[str, ...]:
    """The number of files, their mean score and the percent at 100. Halves round to even."""
    if not (files := files_by_score.total()):
        return "0", "0", "0"
    points = sum(score * count for score, count in files_by_score.items())
    valid = 100 * files_by_score[FULL_SCORE]
    return str(files), str(round(points / files)), str(round(valid / files))
