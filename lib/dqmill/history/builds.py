"""A history of a table's earlier builds."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dqmill.core import DqError, file_sum
from dqmill.history.measurable import Files
from dqmill.history.measuring import Measurer
from dqmill.history.metrics import ROW_COUNT, Metric
from dqmill.history.options import Options
from dqmill.history.periods import now
from dqmill.history.points import Comparison, Key, Point
from dqmill.history.queries import WHOLE_TABLE
from dqmill.history.released import MARK_LENGTH, RELEASED, released_points
from dqmill.project import Project
from dqmill.rules import Header, Result, as_moment, sql

_ADVICE = 'Find what changed. If the build is right, give start: "{}" (--start).'


def among_builds(measurer: Measurer, stored: Sequence[Result], options: Options) -> Comparison:
    """`stored` is the last run, whose results carry the builds before it that did not fail.

    The table's releases count as builds too, so that a fresh clone has a history.
    """
    current = measurer.measure(WHOLE_TABLE).get(0, Point(""))
    mark = _mark(measurer, current)
    builds: dict[str, dict[Key, Any]] = defaultdict(dict)
    sizes, failed = {}, set()
    for result in stored:
        if (details := result.details) and "series" in details:
            sizes[details["period"]] = result.checked
            if details.get("silenced_status", result.status) == "fail":
                failed.add(details["period"])
            for label, value in [*details["series"], (details["period"], details["value"])]:
                builds[label][result.rule, result.column] = value
    known = [
        Point(label, sizes.get(label, values.get((ROW_COUNT, None), 1)), values)
        for label, values in builds.items()
        if (label not in failed or label.endswith(mark)) and f" {RELEASED} " not in label
    ]
    known.sort(key=lambda point: point.label)
    current.label = f"{now().isoformat(' ', 'milliseconds')} {mark}"
    if known and known[-1].label.endswith(mark):
        current.label = known.pop().label
    marks = {mark, *(point.label[-MARK_LENGTH:] for point in known)}
    if len(paths := _paths(measurer)) == 1:
        released = released_points(Project.find(), Path(paths[0]), options.length)
        known += [point for point in released if point.label[-MARK_LENGTH:] not in marks]
    start = _start(options)
    points = sorted((p for p in known if p.label >= start), key=lambda point: point.label)
    baseline = [point for point in points if point.rows][-options.length :]
    if baseline and current.rows and options.profiles_all:
        _add_lost_columns(measurer, current, baseline[-1])
    # Builds add up only with time, so waiting for them must not stop `make`.
    case = Comparison(current, baseline, len(baseline), is_young=True)
    case.advice = _ADVICE.format(current.label.rpartition(" ")[0])
    return case


def _start(options: Options) -> str:
    """Spelt as the builds' labels start."""
    if options.start is None:
        return ""
    if not (moment := as_moment(options.start)) or moment > now():
        advice = "Give a day or a time in UTC that has passed, such as 2019-06-30T14:00."
        raise DqError(f'The builds cannot start at "{options.start}".', advice=advice)
    return moment.isoformat(" ", "milliseconds")


def _add_lost_columns(measurer: Measurer, current: Point, before: Point) -> None:
    """A profile takes its columns from the table, so it would not miss one. It counts as blank."""
    header = Header(tuple(measurer.columns.kinds))
    for name, column in before.values:
        if name == "percent_null" and column and not header.resembling(column):
            measurer.metrics.append(Metric(name, column, sql("100")))
            current.values[name, column] = 100


def _mark(measurer: Measurer, measured: Point) -> str:
    """Tells builds apart, so that checking one table again adds nothing to its history."""
    sums = [file_sum(path, "md5") for path in _paths(measurer)]
    if len(sums) == 1:
        return sums[0][:MARK_LENGTH]  # As its release has it.
    return hashlib.sha256(("".join(sums) or measured.figures()).encode()).hexdigest()[:MARK_LENGTH]


def _paths(measurer: Measurer) -> list[str]:
    table = measurer.table
    return [s.path for s in table.sources if s.path] if isinstance(table, Files) else []
