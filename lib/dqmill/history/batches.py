"""A history of batches: their order, which are still to be judged, and against which."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dqmill.core import DqError, file_sum
from dqmill.history.comparison import Judge
from dqmill.history.measurable import FILE_NUMBER, Files
from dqmill.history.measuring import Measurer
from dqmill.history.options import Options
from dqmill.history.periods import LATEST
from dqmill.history.points import MIN_PERIODS, Comparison, Point
from dqmill.history.queries import WHOLE_TABLE
from dqmill.history.segments import measure_segments
from dqmill.project import Project
from dqmill.rules import Result, Source, TableResult, listed
from dqmill.values import MONTHS
from sqlglot import exp

_SETTLED = "settled"
_ADVICE = (
    'Find what changed. If the batch is right, give accept: "{0}" (--accept). '
    'If the change will last, give start: "{0}" (--start).'
)


class Batches:
    """`stored` is the last run, which lists the batches that need no more judging."""

    def __init__(
        self, name: str, sources: Sequence[Source], options: Options, stored: Sequence[Result]
    ) -> None:
        self._options, self._labels = options, _labels(sources)
        self._accepted = set(map(self._named, options.accept))
        self._first = 0 if options.start is None else self._named(options.start)
        self._last = self._named(options.on or LATEST)
        if self._last < self._first:
            raise DqError("The batch to judge lies before the start.")
        # A batch that is asked for by name says nothing of the others.
        self.is_gate = options.on in (None, LATEST)
        self._settled: list[str] = []
        self._passes: dict[int, str] = {}
        self._due = self._unsettled(sources, stored) if self.is_gate else [self._last]
        self._read = sorted({n for due in self._due for n in (*self._window(due), due)})
        self.table = Files(name, [sources[n] for n in self._read])
        # All that are due may have lost a column, which the one before them still has.
        self.table.reference = max(self._read.index(self._due[0]) - 1, 0)

    def judged(self, judge: Judge) -> TableResult:
        """Oldest first, since a batch that fails is no model for the next."""
        measurer = Measurer(self.table, self._options)
        batch = exp.var(FILE_NUMBER) if len(self._read) > 1 else WHOLE_TABLE
        measured = measurer.measure(batch)
        groupings = measure_segments(measurer, measured, batch)
        points = {
            number: replace(measured.get(place, Point("")), label=self._labels[number])
            for place, number in enumerate(self._read)
        }
        table = TableResult(judge.source, None, sum(points[n].rows for n in self._due), [])
        for number in self._due:
            window = [points[n] for n in self._window(number) if points[n].rows]
            baseline = [point for point in window if not point.failed or point is window[-1]]
            case = Comparison(points[number], baseline, len(baseline))
            # No later run will give the first batches a longer history.
            is_early = number - self._first < MIN_PERIODS
            case.is_young = is_early and (number < self._last or self._options.start is not None)
            case.advice = _ADVICE.format(case.current.label)
            results = judge.results(measurer.metrics, groupings, case, series=True)
            for result in results:
                if number in self._accepted and result.status in ("fail", "empty"):
                    result.status, result.failed = "warn", 0
                    result.advice = f"{case.current.label} was accepted as it is."
            statuses = {result.status for result in results}
            # It may have passed only for being like a batch that will be corrected.
            is_provisional = any(point.failed for point in window)
            if self.is_gate and statuses <= {"pass", "warn"} and not is_provisional:
                self._settled.append(self._passes[number])
            points[number].failed = "fail" in statuses
            if number != self._last:
                # Of the older batches, only what needs a look is worth storing.
                unremarkable = ("pass", "warn") if case.is_young else ("pass",)
                results = [result for result in results if result.status not in unremarkable]
            table.results[:0] = results
        if self.is_gate:
            table.results[0].details = (table.results[0].details or {}) | {_SETTLED: self._settled}
        table.notes = [f"Judged {listed([self._labels[n] for n in self._due])}."]
        if early := sum(n - self._first < MIN_PERIODS for n in self._due[:-1]):
            table.notes.append(f"No band judges the first {early}, for lack of a history.")
        return table

    def _unsettled(self, sources: Sequence[Source], stored: Sequence[Result]) -> list[int]:
        """The newest, and each other that has not passed as it is and under these options."""
        options, due = self._options, []
        known = set((stored[0].details or {}).get(_SETTLED, ())) if stored else set()
        terms = repr(replace(options, on=None, accept=[], allow_empty=False))
        root = Project.find().root
        for number in range(self._first, self._last + 1):
            stamp = _stamp(sources[number], root)
            passed = self._passes[number] = _digest(f"{stamp}{terms}".encode())
            if passed in known and number != self._last:
                self._settled.append(passed)
            else:
                due.append(number)
        return due

    def _window(self, number: int) -> range:
        return range(max(self._first, number - self._options.length), number)

    def _named(self, given: object) -> int:
        name, labels = str(given), self._labels
        if name == LATEST:
            return len(labels) - 1
        named = [i for i, label in enumerate(labels) if label == name]
        named = named or [i for i, label in enumerate(labels) if name in label]
        if len(named) != 1:
            advice = f"Name one batch, such as {labels[-1]}."
            raise DqError(f'{len(named)} batches have "{name}" in their name.', advice=advice)
        return named[0]


def _labels(sources: Sequence[Source]) -> list[str]:
    """Their names, without the folder that they share."""
    names = [os.path.abspath(source.name) for source in sources]
    folder = os.path.commonpath([os.path.dirname(name) for name in names])
    return [os.path.relpath(name, folder) for name in names]


def _stamp(source: Source, root: Path) -> str:
    if not source.path or not source.size:
        return _digest(ascii(source.name).encode())
    facts = [os.path.relpath(source.path, root), file_sum(source.path, "sha256")]
    return _digest(ascii(facts).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def in_order(batches: Mapping[str, str], order: str | None) -> list[str]:
    """The paths by their dates, if all have one, or else by the names that they map to."""
    by_name = sorted(batches, key=lambda path: re.sub(r"\d+|[^\W\d_]+", _sortable, batches[path]))
    shared = len(os.path.commonpath(by_name))
    names = {path: path[shared:] for path in batches}
    shapes = {re.sub(r"\d+", "0", name) for name in names.values()}
    # These sort as they are, and 2011-12 would be taken for a fiscal year.
    if len(shapes) == 1 and all(re.match(r"\D*((19|20)\d\d|$)", n) for n in names.values()):
        return by_name
    from dqmill.values import find_period, possible_orders

    readings = []
    for each in [order] if order else possible_orders(names.values()):
        periods = {path: find_period(name, each) for path, name in names.items()}
        if starts := all(periods.values()) and {p: one.start for p, one in periods.items() if one}:
            readings.append(sorted(by_name, key=starts.__getitem__))
    if any(reading != readings[0] for reading in readings):
        advice = "Give the order of day and month: --date-order DMY, MDY or YMD."
        raise DqError("The dates in the files' names leave their order in doubt.", advice=advice)
    return readings[0] if readings else by_name


def order_of(groups: Mapping[str, int]) -> str | None:
    """The order of a date's parts, where an asset's pattern names all three."""
    order = "".join(name[0].upper() for name in groups if name in ("day", "month", "year"))
    return order if order in ("DMY", "MDY", "YMD") else None


def _sortable(part: re.Match[str]) -> str:
    """Batch 9 comes before batch 10, and May before June."""
    text = str(MONTHS.get(part[0].lower(), part[0]))
    return text.zfill(20) if text.isdecimal() else text
