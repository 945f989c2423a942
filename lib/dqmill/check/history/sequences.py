"""Histories without dates: a set of batches, or a table's earlier builds."""

import hashlib
import json
import os
import re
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
from dqmill.files import file_sum
from sqlglot import exp

DEFAULT_LENGTH = 24
_NO_MONTH = r"(?:1[3-9]|[23]\d)"
_PROOFS = {
    "DMY": re.compile(rf"(?<!\d){_NO_MONTH}[\W_]\d\d?[\W_]\d\d"),
    "MDY": re.compile(rf"(?<!\d)\d\d?[\W_]{_NO_MONTH}[\W_]\d\d"),
}


def in_order(paths: Sequence[str], order: str | None) -> list[str]:
    """By the dates in the names, if all have one. Otherwise batch 9 comes before batch 10."""
    by_name = sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path))
    shared = len(os.path.commonpath(paths))
    names = {path: path[shared:] for path in paths}
    shapes = {re.sub(r"\d+", "0", name) for name in names.values()}
    # These sort as they are, and 2011-12 would be taken for a fiscal year.
    if len(shapes) == 1 and all(re.match(r"\D*((19|20)\d\d|$)", n) for n in names.values()):
        return by_name
    from dqmill.clean.periods import find_period

    readings = []
    proven = [each for each, form in _PROOFS.items() if any(map(form.search, names.values()))]
    for each in [order] if order in _PROOFS else proven or list(_PROOFS):
        periods = {path: find_period(name, each) for path, name in names.items()}
        if starts := all(periods.values()) and {p: one.start for p, one in periods.items() if one}:
            readings.append(sorted(by_name, key=starts.__getitem__))
    if readings and readings[0] != readings[-1]:
        advice = "Give the order of day and month: --date-order DMY or MDY."
        raise DqError("The dates in the files' names leave their order in doubt.", advice=advice)
    return readings[0] if readings else by_name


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
        digest.update(bytes.fromhex(file_sum(path, "sha256")))
    if not paths:
        # Sums of floats differ in their last digits from run to run.
        values = [f"{v:.9g}" if isinstance(v, float) else v for v in measured.values.values()]
        digest.update(json.dumps(values).encode())
    return digest.hexdigest()[:8]
