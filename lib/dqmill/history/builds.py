"""A history of a table's earlier builds."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from dqmill.core import DqError, file_sum
from dqmill.history.comparison import Comparison
from dqmill.history.measurable import Files
from dqmill.history.measuring import WHOLE_TABLE, Measurer
from dqmill.history.metrics import Metric
from dqmill.history.options import Options
from dqmill.history.periods import now
from dqmill.history.thresholds import Key, Point
from dqmill.rules import Header, Result, as_moment, sql

_ADVICE = 'Find what changed. If the build is right, give start: "{}" (--start).'


def among_builds(measurer: Measurer, stored: Sequence[Result], options: Options) -> Comparison:
    """`stored` is the last run, whose results carry the builds before it that did not fail."""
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
    labels = sorted(label for label in builds if label not in failed or label.endswith(mark))
    current.label = f"{now().isoformat(' ', 'milliseconds')} {mark}"
    if labels and labels[-1].endswith(mark):
        current.label = labels.pop()
    start = _start(options)
    points = [
        Point(label, sizes.get(label, builds[label].get(("count(*)", None), 1)), builds[label])
        for label in labels
        if label >= start
    ]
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
    table, digest = measurer.table, hashlib.sha256()
    paths = [s.path for s in table.sources if s.path] if isinstance(table, Files) else []
    for path in paths:
        digest.update(bytes.fromhex(file_sum(path, "sha256")))
    if not paths:
        digest.update(measured.figures().encode())
    return digest.hexdigest()[:8]
