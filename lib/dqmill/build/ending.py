"""How a build ends: the checks, the report, a summary, and the record that lets the next idle."""

import json
import marshal
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dqmill.build.caller import Caller
from dqmill.build.idle import IDLE_RULES, SNAPSHOT, Signature, signature, surroundings
from dqmill.build.launcher import Launcher
from dqmill.build.layout import top_folder
from dqmill.build.plan import Plan
from dqmill.build.rules import IDLE_TEXT, idle_rules
from dqmill.build.verdict import Verdict, check, has_checks, is_outdated, last_verdict
from dqmill.core import DqError, write_whole
from dqmill.notes import counted, printable

_TABLES_SHOWN = 12
_FIRST_STEPS = """\
This project has no scripts yet. To start:
  1. Put a publisher's file in data/raw/.
  2. Run `dq new clean NAME`, and name that file in the script that it writes.
  3. Run `make` again."""


@dataclass
class Written:
    """The report's first page, and the signatures of its folder and of all that it read."""

    page: str | None = None
    doubtful_pairs: int = 0
    seen: dict[str, Signature] | None = None


def check_and_report(
    plan: Plan, launcher: Launcher, caller: Caller, scratch: Path
) -> tuple[Verdict, Written]:
    """The build's status is that of the checks, whatever becomes of the report.

    The report starts first, and does all else while it waits for a byte that says they are done.
    """
    given, answer = scratch / "outline.json", scratch / "report.answer"
    write_whole(given, json.dumps(outline(plan, stale=())))
    waiting, waking = os.pipe()
    with open(waiting, "rb"), open(waking, "wb", buffering=0) as wake:
        command = ["dqmill.report", str(given), str(answer)]
        process = launcher.python(command, [waiting, *caller.streams[1:]], caller.environment)
        try:
            verdict = check(plan, launcher, caller, scratch)
            write_whole(given, json.dumps(outline(plan, stale=())))
            wake.write(b".")
        except BaseException:
            process.kill()
            process.wait()
            raise
    if (status := caller.wait_for(process)) is None:
        raise DqError("")
    if status:
        caller.err("The report was not written. Run `dq report` to try again.")
        return verdict, Written()
    return verdict, Written(*marshal.loads(answer.read_bytes()))


def outline(plan: Plan, stale: Collection[str]) -> dict[str, Any]:
    """What the report needs to know of the build, as plain values."""
    graph, is_checked = plan.graph, has_checks(plan)
    last = last_verdict(plan) if is_checked else None
    steps = [
        {
            "script": path,
            "depth": step.depth,
            "needs": list(step.needs),
            "inputs": list(step.inputs),
            "outputs": list(step.outputs),
            "stale": path in stale,
        }
        for path, step in graph.steps.items()
    ]
    fused = [name for name in graph.writers if top_folder(name) == "fuse"]
    return {
        "steps": steps,
        "rows": {name: rows for stamp in plan.stamps for name, rows in stamp.rows.items()},
        "sums": {name: plan.disk.md5(graph.path(name)) for name in fused},
        "library": plan.packages.version("dqmill"),
        "has_checks": is_checked,
        "verdict": last and {"status": last.status, "text": last.text, "run": last.run},
        "checks_are_stale": bool(last and is_outdated(plan, last)),
    }


def summary(plan: Plan, verdict: Verdict, written: Written, built: int, seconds: float = 0) -> str:
    steps = plan.graph.steps
    if not steps and not verdict.text:
        return _FIRST_STEPS
    lines = [f"Built {built:,} of {counted(len(steps), 'script')} in {seconds:.1f} s."]
    if not built:
        lines = [f"Nothing to do: {counted(len(steps), 'script')} up to date."] if steps else []
    rows = sorted(item for stamp in plan.stamps for item in stamp.rows.items())
    tables = {plan.shown(name): counted(count, "row") for name, count in rows[:_TABLES_SHOWN]}
    widths = [max(map(len, column), default=0) for column in (tables, tables.values())]
    lines += [f"  {name:<{widths[0]}}  {count:>{widths[1]}}" for name, count in tables.items()]
    if len(rows) > len(tables):
        lines.append(
            f"  and {counted(len(rows) - len(tables), 'more table')} in {plan.shown('fuse')}"
        )
    outputs = plan.graph.writers
    if written.doubtful_pairs and any(name.endswith(".xlsx") for name in outputs):
        pairs = counted(written.doubtful_pairs, "doubtful pair")
        lines.append(f"Review {pairs} in {plan.shown('match')}/*.xlsx, then run `dq review`.")
    if "score/scores.csv" in outputs:
        lines.append(f"Each source's score is in {plan.shown('score/scores.csv')}.")
    if written.page:
        lines.append(f"The report is {written.page}; `dq report --open` shows it.")
    return "\n".join([*lines, verdict.text]).rstrip()


def allow_idling(plan: Plan, verdict: Verdict, written: Written) -> None:
    """Record all that this plan looked at, if none of it could still change unnoticed."""
    root = plan.project.root
    (root / SNAPSHOT).unlink(missing_ok=True)
    is_known = plan.disk.seen_is_reliable and not plan.reading_variables
    if is_known and verdict.basis is not None and written.seen:
        write_whole(root / IDLE_TEXT, printable(summary(plan, verdict, written, built=0)) + "\n")
        write_whole(root / IDLE_RULES, idle_rules(verdict.status))
        own = {name: signature(name) for name in (IDLE_TEXT, IDLE_RULES)}
        seen = {**written.seen, **plan.disk.seen, **own}
        write_whole(root / SNAPSHOT, marshal.dumps((surroundings(), [*seen], [*seen.values()])))
