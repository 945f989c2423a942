"""What `dq runs` and `dq silence` read from the store and put in it."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from dqmill.core import DqError
from dqmill.databases import Remote, is_remote
from dqmill.notes import counted, printable, say
from dqmill.rules import Result, TableResult
from dqmill.store.silences import Silence, duration_from, moment_from
from dqmill.store.store import Store

_RUNS_SEARCHED = 20
_RESULTS_SEARCHED = 10_000


def overview(store: Store, since: str | None, limit: int, **wanted: str | None) -> dict[str, Any]:
    """Runs or, where a source, rule or status is asked for, single executions."""
    start = _past(since) if since else None
    if any(wanted.values()):
        listed = {"executions": store.executions(start, limit, **wanted)}
    else:
        runs = store.runs(start, limit)
        listed = {"runs": [run | {"counts": store.counts(run=run["id"])} for run in runs]}
    silences = [s._asdict() | {"until": s.until.isoformat()} for s in _active_silences(store)]
    return {**listed, "counts": store.counts(start, **wanted), "silences": silences}


def overview_text(found: dict[str, Any]) -> str:
    if "runs" in found:
        rows = [["Run", "Finished (UTC)", "Command", "Exit", "Results"]]
        rows += [
            [run["id"], _time(run), run["command"], run["exit_code"], _counts(run["counts"])]
            for run in found["runs"]
        ]
    else:
        keys = ("status", "source", "rule", "column", "found")
        rows = [["Run", "Finished (UTC)", *map(str.capitalize, keys)]]
        rows += [[e["run"], _time(e), *(e[key] or "" for key in keys)] for e in found["executions"]]
    silences = [Silence(**s | {"until": moment_from(s["until"])}) for s in found["silences"]]
    lines = _aligned(rows) if len(rows) > 1 else ["Nothing of this kind is recorded."]
    lines += ["", f"By status: {_counts(found['counts'])}"]
    lines += [f"Silenced: {silence}" for silence in silences] or ["No silence is active."]
    return printable("\n".join(lines))


def run_text(store: Store, run: int) -> str:
    """A run as it was shown, and then all that its Python rules printed and raised."""
    report = store.report(run)
    parts = [report.text()]
    for result in report.results:
        details = result.details or {}
        if told := "".join(details.get(key) or "" for key in ("output", "traceback")):
            parts.append(f"--- {result.source} {result.rule}: {result.status}\n{told.rstrip()}")
    return printable("\n\n".join(parts))


def silence(
    store: Store, what: Sequence[Any], until: str | None, length: str | None, reason: str | None
) -> str:
    """`what` is the target, the rule and the column."""
    if bool(until) == bool(length):
        raise DqError("Give either --until or --for.", advice="Such as --for 3d.")
    now = datetime.now(UTC)
    end = moment_from(until) if until else now + duration_from(length or "")
    if end <= now:
        raise DqError(f"{end:%Y-%m-%d %H:%M} UTC has passed.", advice="--lift ends a silence.")
    target = Remote.of(what[0]).name if is_remote(what[0]) else what[0]
    wanted = Silence(target, what[1], what[2], end, reason)
    store.silence(wanted)
    if not any(_covered(store, wanted)):
        say("Note: no result of the latest runs has these names. Check their spelling.")
    return printable(f"Silenced {wanted}.")


def lift(store: Store, what: Sequence[Any]) -> str:
    if not (count := store.lift(*what)):
        meant = list(_covered(store, Silence(what[0], what[1], what[2], datetime.now(UTC))))
        if others := [s for s in store.silences() if any(s.covers(*pair) for pair in meant)]:
            raise DqError(
                f"This is silenced under other names: {'; '.join(map(str, others))}.",
                advice="Lift a silence by the names that it was set with.",
            )
        raise DqError("No such silence is active.", advice="`dq runs` lists them.")
    return f"Lifted {counted(count, 'silence')}."


def prune(store: Store, before: str) -> str:
    return f"Dropped {counted(store.prune(_past(before)), 'run')}."


def _covered(store: Store, wanted: Silence) -> Iterator[tuple[TableResult, Result]]:
    """The results of the latest runs that have a silence's names."""
    for run in store.runs(limit=_RUNS_SEARCHED):
        for table in store.report(run["id"]).tables:
            yield from ((table, result) for result in table.results if wanted.covers(table, result))


def _past(when: str) -> datetime:
    return moment_from(when) if "-" in when else datetime.now(UTC) - duration_from(when)


def _active_silences(store: Store) -> list[Silence]:
    """Those of the store, and any by which a Python check's own config has quieted a failure."""
    found, quieted = store.silences(), store.executions(limit=_RESULTS_SEARCHED, status="silenced")
    in_code = [one for one in quieted if _until_in_code(one)]
    for source, rule in dict.fromkeys((one["source"], one["rule"]) for one in in_code):
        for latest in store.executions(limit=1, source=source, rule=rule):
            if (until := _until_in_code(latest)) and until > datetime.now(UTC):
                found.append(Silence(source, rule, None, until, "set in check_config"))
    return found


def _until_in_code(execution: dict[str, Any]) -> datetime | None:
    configs = ((execution["details"] or {}).get(key) for key in ("config", "check_config"))
    given = [config.get("silenced_until") for config in configs if isinstance(config, dict)]
    return next((moment_from(until) for until in given if until), None)


def _time(row: dict[str, Any]) -> str:
    return row["finished"][:19].replace("T", " ")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items()) or "none"


def _aligned(rows: list[list[Any]]) -> list[str]:
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
