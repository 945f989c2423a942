"""Finding the causes of a period's failures, and putting each under the likeliest."""

from collections.abc import Sequence

from dqmill.history.incidents import Incident, falls, repeats, swaps
from dqmill.history.metrics import ROW_COUNT
from dqmill.history.points import MIN_PERIODS, Comparison
from dqmill.history.segment_changes import levels, sizes, turnover, zeros
from dqmill.history.segments import Grouping, Totals
from dqmill.rules import Result

# The failure that best names what happened to a column. Any other comes after these.
_TELLING = ("type-or-format-error", "percent_null", "mean", "median")


def incidents(groupings: Sequence[Grouping], case: Comparison, noun: str) -> list[Incident]:
    """The likeliest cause first."""
    if not groupings or not case.current.rows or case.earlier < MIN_PERIODS:
        return []
    watched = [Totals(grouping, [*case.before, case.current]) for grouping in groupings]
    finest = max(watched, key=lambda totals: (totals.is_panel, len(totals.segments)))
    found = [*repeats(case, noun), *swaps(finest, case)]
    for find in (turnover, sizes, zeros, levels):
        found += [incident for totals in watched if totals.column for incident in find(totals)]
    return [*found, *falls(finest)]


def by_cause(
    metrics: Sequence[Result], found: Sequence[Incident], source: str, case: Comparison
) -> list[Result]:
    """Incidents come first. Each failure that follows from another gets that one as its `cause`."""
    results = [_as_result(incident, source, case) for incident in found]
    causes = [(r, i.explains) for r, i in zip(results, found, strict=True) if r.status == "fail"]
    failures = [r for r in metrics if r.status == "fail" and not _has_threshold(r)]
    for result in sorted(failures, key=_rank):
        is_outage = result.rule == ROW_COUNT and not case.current.rows
        causes.append((result, None if is_outage else [result.column] if result.column else []))
    leads: list[tuple[Result, Sequence[str] | None]] = []
    for result, explains in causes:
        lead = next((one for one, own in leads if _follows(result, explains, one, own)), None)
        if lead:
            cause = {"rule": lead.rule, "column": lead.column}
            result.details = (result.details or {}) | {"cause": cause}
        else:
            leads.append((result, explains))
    return [*results, *metrics]


def _as_result(incident: Incident, source: str, case: Comparison) -> Result:
    return Result(
        *(source, incident.rule, incident.column, incident.status, case.current.rows),
        expected=incident.expected,
        advice=case.advice,
        failed=max(len(incident.segments), 1) if incident.status == "fail" else 0,
        found=f"{case.current.label}: {incident.found}",
        details={"judged": case.current.label, "segments": list(incident.segments)},
    )


def _has_threshold(result: Result) -> bool:
    return (result.details or {}).get("threshold") is not None


def _rank(result: Result) -> int:
    order = (ROW_COUNT, *_TELLING)
    return order.index(result.rule) if result.rule in order else len(order)


def _follows(
    result: Result, upset: Sequence[str] | None, lead: Result, explained: Sequence[str] | None
) -> bool:
    if explained is not None:
        return bool(upset) and set(upset or ()) <= set(explained)
    # A change among the segments moves counts, and a little of all else, but empties no column.
    is_outage = lead.rule == ROW_COUNT
    return is_outage or result.rule not in _TELLING[:2]
