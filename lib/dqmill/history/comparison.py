"""From the measurements of a period and of its baseline to results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from statistics import median
from typing import Any

from dqmill.history.causes import by_cause, incidents
from dqmill.history.metrics import ROW_COUNT, Metric
from dqmill.history.points import Comparison, Point, shown
from dqmill.history.segments import Grouping
from dqmill.history.thresholds import Finding, by_band, by_identity, by_ratio, is_far
from dqmill.notes import counted
from dqmill.rules import Result, Status, is_number

NOT_CAST = "type-or-format-error"
_OPTIONAL_FROM_PERCENT = 50
_FREE_TEXT_LETTERS = 24
# Fewer cells than this may all be missing by chance.
_SURELY_FILLED = 10
_CASTS = {
    "number": (
        "numbers, such as 1234.5",
        "Correct these cells. In a file, --decimal . or --decimal , says what 1,234 means.",
    ),
    "time": ("dates, such as 2019-06-30", "Correct these cells."),
}


@dataclass
class Judge:
    source: str
    noun: str
    formula: str
    ignore_zero: bool
    # Columns that the user asked for, and which are judged even if they look like remarks.
    named: Sequence[str] = ()

    def results(
        self,
        metrics: Sequence[Metric],
        groupings: Sequence[Grouping],
        case: Comparison,
        series: bool,
    ) -> list[Result]:
        columns = {m.column for m in metrics if m.column and m.threshold is None}
        remarks = {name for name in columns.difference(self.named) if _holds_remarks(name, case)}
        results = [self._result(m, case, series, m.column in remarks) for m in metrics]
        found = incidents(groupings, case, self.noun)
        return by_cause([*results, *self._uncast(case)], found, self.source, case)

    def _result(self, metric: Metric, case: Comparison, series: bool, is_remark: bool) -> Result:
        current = case.current
        past = [point for point in _since_it_began(metric, case) if point.value(metric) is not None]
        finding, advice = self._finding(metric, case, past)
        if finding.status in ("fail", "warn") and current.rows and metric.threshold is None:
            finding = _excused(metric, case, is_remark) or finding
        demand = "stay within the band of its history"
        if metric.threshold is not None:
            basis = f"the mean of {self._count(len(past))}" if len(past) != 1 else past[0].label
            demand = f"have a {self.formula} ratio under {metric.threshold:g} to {basis}"
        details: dict[str, Any] = {"period": current.label, "value": current.value(metric)}
        edges = finding.band._asdict() if finding.band else {}
        # JSON has no infinity.
        details |= {key: edge for key, edge in edges.items() if math.isfinite(edge)}
        details |= {"ratio": finding.ratio, "threshold": metric.threshold, "periods": len(past)}
        if series:
            details["series"] = [[point.label, point.value(metric)] for point in past]
        return Result(
            *(self.source, metric.name, metric.column, finding.status, current.rows),
            expected=f"{metric.name} must {demand}",
            advice=advice,
            failed=int(finding.status == "fail"),
            found=f"{current.label}: {finding.found}",
            details=details,
        )

    def _finding(self, metric: Metric, case: Comparison, past: list[Point]) -> tuple[Finding, str]:
        current, value = case.current, case.current.value(metric)
        values = [point.value(metric) for point in past]
        if not current.rows and case.rests and metric.threshold is None:
            return Finding("pass", "no rows, as is usual at this time of the week"), ""
        if not current.rows and case.baseline:
            usual = sum(point.rows for point in case.baseline) / len(case.baseline)
            advice = f"Find why no rows arrived. {case.hint}".strip()
            return Finding("fail", f"no rows, against {shown(usual)} in its history"), advice
        if case.earlier < case.needed:
            status: Status = "warn" if case.is_young and current.rows else "empty"
            told = f"{self._count(case.earlier)} with rows before it; it takes {case.needed}"
            return Finding(status, told), f"Give it a longer history. {case.hint}".strip()
        if value is None and len(past) < len(case.baseline) / 2 and metric.column:
            return Finding("pass", "no value, as is usual"), ""
        if value is None:
            is_lone = (
                metric.name == "std_dev" and current.values.get(("num_records", metric.column)) == 1
            )
            return Finding("pass" if is_lone else "fail", "no value"), case.advice
        if len(past) < case.needed:
            told = f"{shown(value)}, with a value in only {self._count(len(past))} before it"
            is_new = metric.column or case.is_young
            return Finding("warn" if is_new else "empty", told), "Give it a longer history."
        if not all(map(is_number, [value, *values])):
            if metric.name != "top" or not metric.column:
                advice = "Make it a number, such as a count or a difference."
                return Finding("error", f"{shown(value)} is not a number"), advice
            return by_identity(value, values, "fail" if metric.threshold else "warn"), case.advice
        if metric.threshold is None:
            later = len(case.baseline) - case.earlier
            finding = by_band(metric, current, past, len(past) - later)
            is_miscount = finding.status == "fail" and metric.name == ROW_COUNT
            share = value / finding.band.expected if is_miscount and finding.band else 1
            if share < 1 and case.is_holiday(share):
                finding = Finding("warn", f"{finding.found}; it looks like a holiday", finding.band)
            if case.is_hindsight and finding.status == "fail" and finding.band:
                status = "fail" if is_far(value, finding.band.expected) else "warn"
                finding = finding._replace(status=status)
            return finding, case.advice
        finding = by_ratio(value, values, metric.threshold, self.formula, self.ignore_zero)
        return finding, case.advice

    def _uncast(self, case: Comparison) -> list[Result]:
        """Such cells are left out of the metrics. In the baseline, that is worth only a warning."""
        points, results = [case.current, *case.baseline], []
        for name in dict.fromkeys(name for point in points for name in point.uncast):
            is_current = name in case.current.uncast
            among = [p for p in (points[:1] if is_current else points) if name in p.uncast]
            count, (kind, _, example) = (
                sum(p.uncast[name].cells for p in among),
                among[0].uncast[name],
            )
            results.append(
                Result(
                    *(self.source, NOT_CAST, name, "fail" if is_current else "warn"),
                    checked=sum(point.rows for point in among),
                    expected=f"{name} must hold {_CASTS[kind][0]}",
                    advice=_CASTS[kind][1],
                    failed=count,
                    found=f"{counted(count, 'cell')}, such as {shown(example)} in {among[0].label}",
                )
            )
        return results

    def _count(self, count: int) -> str:
        return counted(count, self.noun, "batches" if self.noun == "batch" else None)


def _holds_remarks(column: str, case: Comparison) -> bool:
    """Free text, and what is filled in only now and then, follow no pattern."""
    history = _since_filled(column, case.baseline)

    def usual(metric: str) -> float:
        found = [point.values.get((metric, column)) for point in history]
        return median([value for value in found if value is not None] or [0])

    filled, is_text = usual("num_records"), ("top", column) in case.current.values
    if usual("percent_null") >= _OPTIONAL_FROM_PERCENT:
        return is_text or filled < _SURELY_FILLED
    return usual("avg_str_len") >= _FREE_TEXT_LETTERS and usual("num_unique") >= filled / 2


def _excused(metric: Metric, case: Comparison, is_remark: bool) -> Finding | None:
    """A retired column fails once, and remarks only if they stop altogether."""
    if not metric.column or not case.before:
        return None
    filled = [point.values.get(("num_records", metric.column)) or 0 for point in case.before]
    is_blank = not case.current.values.get(("num_records", metric.column))
    if is_remark and not (is_blank and min(filled) >= _SURELY_FILLED):
        return Finding("pass", "not judged, as it holds free text or optional remarks")
    if is_blank and case.before[-1].values.get(("percent_null", metric.column)) == 100:
        status: Status = "warn" if metric.name == "percent_null" else "pass"
        return Finding(status, f"blank, as in {case.before[-1].label}")
    return None


def _since_it_began(metric: Metric, case: Comparison) -> Sequence[Point]:
    """The periods before a column first held a value say nothing of what it should hold."""
    if metric.threshold is not None:
        return [point for point in case.baseline if not point.failed] or case.baseline
    if not case.current.values.get(("num_records", metric.column)):
        return case.baseline
    return _since_filled(metric.column, case.baseline)


def _since_filled(column: str | None, points: Sequence[Point]) -> Sequence[Point]:
    return list(dropwhile(lambda point: not point.values.get(("num_records", column)), points))
