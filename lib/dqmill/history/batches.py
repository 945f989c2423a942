"""A history of batches: their order, which are still to be judged, and against which."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from dqmill.core import DqError, file_sum
from dqmill.history.comparison import Judge
from dqmill.history.measurable import FILE_NUMBER, Files
from dqmill.history.measuring import Measurer
from dqmill.history.metrics import Metric
from dqmill.history.options import Options
from dqmill.history.periods import LATEST
from dqmill.history.points import MIN_PERIODS, Comparison, Point
from dqmill.history.queries import WHOLE_TABLE
from dqmill.history.segments import Grouping, measure_segments
from dqmill.project import Project
from dqmill.rules import Result, Source, TableResult, listed
from dqmill.values import MONTHS
from sqlglot import exp

_SETTLED = "settled"
# The first batches have no history, and are compared with up to this many that follow them.
_HINDSIGHT = 6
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
        self._early = [n for n in self._due[:-1] if n - self._first < MIN_PERIODS]
        after = self._first + MIN_PERIODS
        self._next = range(after, min(after + _HINDSIGHT, self._last + 1) if self._early else after)
        self._read = sorted({*self._next, *(n for d in self._due for n in (*self._window(d), d))})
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
        found: dict[int, list[Result]] = {}

        def judge_batch(
            number: int, case: Comparison, metrics: Sequence[Metric], by: Sequence[Grouping]
        ) -> None:
            case.advice = _ADVICE.format(case.current.label)
            found[number] = judge.results(metrics, by, case, series=True)
            for result in found[number]:
                if number in self._accepted and result.status in ("fail", "empty"):
                    result.status, result.failed = "warn", 0
                    result.advice = f"{case.current.label} was accepted as it is."
            points[number].failed = any(result.status == "fail" for result in found[number])

        for number in self._due:
            judge_batch(number, self._with_earlier(number, points), measurer.metrics, groupings)
        later = self._models_for_the_first(points)
        for number in self._early if later else ():
            # A column or a segment that came later is not one that this batch has lost.
            so_far = [points[n] for n in (*self._window(number), number)]
            metrics = [metric for metric in measurer.metrics if _has_begun(metric, so_far)]
            case = Comparison(points[number], later, len(later), is_hindsight=True)
            judge_batch(number, case, metrics, [])
        return self._table(judge.source, points, found, unjudged=[] if later else self._early)

    def _with_earlier(self, number: int, points: Mapping[int, Point]) -> Comparison:
        window = [points[n] for n in self._window(number) if points[n].rows]
        baseline = [point for point in window if not point.failed or point is window[-1]]
        is_early = number - self._first < MIN_PERIODS
        is_young = is_early and (number < self._last or self._options.start is not None)
        return Comparison(points[number], baseline, len(baseline), is_young=is_young)

    def _models_for_the_first(self, points: Mapping[int, Point]) -> list[Point]:
        """Newest first, as if time ran backwards. After a failure, the fault may be theirs."""
        sound = takewhile(lambda number: not points[number].failed, self._next)
        later = [points[n] for n in sound if points[n].rows and n not in self._accepted]
        return later[::-1] if len(later) >= MIN_PERIODS else []

    def _table(
        self,
        source: str,
        points: Mapping[int, Point],
        found: Mapping[int, list[Result]],
        unjudged: Sequence[int],
    ) -> TableResult:
        table = TableResult(source, None, sum(points[n].rows for n in self._due), [])
        for number, results in found.items():
            is_early = number - self._first < MIN_PERIODS
            # It may have passed only for being like a batch that will be corrected.
            is_provisional = any(points[n].failed for n in self._window(number))
            is_provisional |= is_early and (number in unjudged or number == self._last)
            has_passed = all(result.status in ("pass", "warn") for result in results)
            if self.is_gate and has_passed and not is_provisional:
                self._settled.append(self._passes[number])
            if number != self._last:
                # Of the older batches, only what needs a look is worth storing.
                unremarkable = ("pass", "warn") if number in unjudged else ("pass",)
                results = [result for result in results if result.status not in unremarkable]
            table.results[:0] = results
        if self.is_gate:
            table.results[0].details = (table.results[0].details or {}) | {_SETTLED: self._settled}
        table.notes = [f"Judged {listed([self._labels[n] for n in self._due])}."]
        if unjudged:
            wait = f"until the {MIN_PERIODS} after the first {MIN_PERIODS} have passed"
            table.notes.append(f"No band judges the first {len(unjudged)}, {wait}.")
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


def _has_begun(metric: Metric, points: Sequence[Point]) -> bool:
    return not metric.column or any(p.values.get(("num_records", metric.column)) for p in points)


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
