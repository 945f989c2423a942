"""Histories without dates: a set of batches, or a table's earlier builds."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from dqmill.check.history.judging import Comparison
from dqmill.check.history.measurable import FILE_NUMBER, Files
from dqmill.check.history.measuring import WHOLE_TABLE, Measurer
from dqmill.check.history.options import Options
from dqmill.check.history.periods import LATEST, now
from dqmill.check.history.verdicts import Key, Point
from dqmill.check.results import Result
from dqmill.errors import DqError
from sqlglot import exp

DEFAULT_LENGTH = 24


def batch_range(labels: Sequence[str], options: Options) -> slice:
    """The batch to judge, preceded by its baseline. No other needs to be read."""
    end, on = len(labels), str(options.on or LATEST)
    if on != LATEST:
        named = [i for i, label in enumerate(labels) if label == on]
        named = named or [i for i, label in enumerate(labels) if on in label]
        if len(named) != 1:
            advice = f"Name one batch, such as {labels[-1]}."
            raise DqError(f'{len(named)} batches have "{on}" in their name.', advice=advice)
        end = named[0] + 1
    return slice(max(0, end - 1 - (options.window or DEFAULT_LENGTH)), end)


def among_batches(measurer: Measurer, labels: Sequence[str]) -> Comparison:
    measured = measurer.measure(exp.var(FILE_NUMBER) if len(labels) > 1 else WHOLE_TABLE)
    points = [measured.get(number, Point("")) for number in range(len(labels))]
    for point, label in zip(points, labels, strict=True):
        point.label = label
    baseline = [point for point in points[:-1] if point.rows]
    return Comparison(points[-1], baseline, len(baseline))


def among_builds(measurer: Measurer, stored: Sequence[Result], options: Options) -> Comparison:
    """`stored` is the last run, whose results carry the builds before it."""
    current = measurer.measure(WHOLE_TABLE).get(0, Point(""))
    mark = _mark(measurer, current)
    builds: dict[str, dict[Key, Any]] = defaultdict(dict)
    sizes = {}
    for result in stored:
        if (details := result.details) and "series" in details:
            sizes[details["period"]] = result.checked
            for label, value in [*details["series"], (details["period"], details["value"])]:
                builds[label][result.rule, result.column] = value
    labels = sorted(builds)
    current.label = f"{now().isoformat(' ', 'milliseconds')} {mark}"
    if labels and labels[-1].endswith(mark):
        current.label = labels.pop()
    points = [
        Point(label, sizes.get(label, builds[label].get(("count(*)", None), 1)), builds[label])
        for label in labels
    ]
    baseline = [point for point in points if point.rows][-(options.window or DEFAULT_LENGTH) :]
    return Comparison(current, baseline, len(baseline))


def _mark(measurer: Measurer, measured: Point) -> str:
    """Tells builds apart, so that checking one table again adds nothing to its history."""
    table, digest = measurer.table, hashlib.sha256()
    paths = [s.path for s in table.sources if s.path] if isinstance(table, Files) else []
    for path in paths:
        with open(path, "rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    if not paths:
        # Sums of floats differ in their last digits from run to run.
        values = [f"{v:.9g}" if isinstance(v, float) else v for v in measured.values.values()]
        digest.update(json.dumps(values).encode())
    return digest.hexdigest()[:8]
