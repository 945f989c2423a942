"""What follows the scripts: the checks, the report, a summary, and the record for an idle make."""

import json
import marshal
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dqmill.build.idle import IDLE_RULES, IDLE_TEXT, SNAPSHOT, Signature, signature, surroundings
from dqmill.build.launcher import Caller, Launcher
from dqmill.build.makefile import idle_rules
from dqmill.build.outcome import (
    FAILURES,
    GATE,
    LAST_OUTCOME,
    CheckOutcome,
    gates_answer,
    has_checks,
    last_failures,
    last_outcome,
    outline,
    sums_of,
)
from dqmill.build.plan import BuildPlan
from dqmill.core import DqError, write_whole
from dqmill.notes import counted, printable
from dqmill.project import REPORT_FOLDER, Project

REPORT = "dqmill.report"
_GATES_IMPORTS = ["duckdb", "pyarrow.compute", "pyarrow.csv", "sqlglot.dialects.duckdb", "yaml"]
_TABLES_SHOWN = 12
_FIRST_STEPS = """\
This project has no scripts yet. To start:
  1. Run `dq add FILE... --table NAME`, or write a script of your own with `dq new clean NAME`.
  2. Run `make` again."""


def prepare(plan: BuildPlan, launcher: Launcher, caller: Caller) -> None:
    launcher.prepare(REPORT, [f"{REPORT}.site", "jinja2"], caller.environment)
    if has_checks(plan):
        launcher.prepare(GATE, _GATES_IMPORTS, caller.environment)


def check(plan: BuildPlan, launcher: Launcher, caller: Caller, scratch: Path) -> CheckOutcome:
    """Run the project's checks, or repeat their outcome while nothing behind it has changed."""
    if not has_checks(plan):
        return CheckOutcome(basis={})
    last, library = last_outcome(plan), plan.packages.version("dqmill")
    if last and last.library == library and last.basis == sums_of(plan, last.basis or {}):
        return last
    answer = scratch / "verdict.json"
    started = signature(str(_touched(answer)))
    gate = launcher.python([GATE, str(answer)], caller.streams, caller.environment)
    given = gates_answer(caller.wait_for(gate), answer)
    outcome = CheckOutcome(given["status"], given["text"], library=library, run=given.get("run"))
    paths = [str(plan.project.config_file), *given["consulted"]]
    basis = sums_of(plan, paths)
    newest = max((found[-1] for p in paths if (found := signature(p))), default=0)
    if given["cacheable"] and started and newest < started[-1]:
        outcome.basis = basis
    write_whole(plan.project.state_dir / LAST_OUTCOME, json.dumps(vars(outcome)))
    return outcome


def _touched(path: Path) -> Path:
    path.write_bytes(b"")
    return path


@dataclass
class Written:
    """The report's first page, and the signatures of its folder and of all that it read."""

    page: str | None = None
    doubtful_pairs: int = 0
    seen: dict[str, Signature] | None = None
    undecided: str = ""


def check_and_report(
    plan: BuildPlan, launcher: Launcher, caller: Caller, scratch: Path
) -> tuple[CheckOutcome, Written]:
    """The build's status is that of the checks, whatever becomes of the report.

    The report starts first, and does all else while it waits for a byte that says they are done.
    """
    given, answer = scratch / "outline.json", scratch / "report.answer"
    write_whole(given, json.dumps(outline(plan, stale=())))
    waiting, waking = os.pipe()
    with open(waiting, "rb"), open(waking, "wb", buffering=0) as wake:
        command = [REPORT, str(given), str(answer)]
        process = launcher.python(command, [waiting, *caller.streams[1:]], caller.environment)
        try:
            outcome = check(plan, launcher, caller, scratch)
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
        return outcome, Written()
    return outcome, Written(*marshal.loads(answer.read_bytes()))


def report_failure(project: Project, *errors: DqError) -> None:
    """Note what stopped the build, so that no report goes on saying that the data passes."""
    failures = last_failures(project)
    for error in errors:
        file = error.file and os.path.relpath(error.file, project.root)
        if (failure := {"file": file, "text": error.problem and str(error)}) not in failures:
            failures.append(failure)
    with suppress(OSError):
        write_whole(project.state_dir / FAILURES, json.dumps(failures))
        if (project.state_dir / REPORT_FOLDER).is_dir():
            command = [sys.executable, "-P", "-m", REPORT]
            subprocess.run(command, cwd=project.root, capture_output=True)


def summary(
    plan: BuildPlan, outcome: CheckOutcome, written: Written, built: int, seconds: float = 0
) -> str:
    steps = plan.graph.steps
    if not steps and not outcome.text:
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
    if written.undecided:
        lines.append(f"Undecided: {written.undecided}. `dq undecided` lists them.")
    outputs = plan.graph.writers
    if written.doubtful_pairs:
        pairs = counted(written.doubtful_pairs, "doubtful pair")
        if any(name.endswith(".xlsx") for name in outputs):
            lines.append(f"Review {pairs} in {plan.shown('match')}/*.xlsx, then run `dq review`.")
        lines.append("`dq serve` asks about the doubtful pairs, the most telling first.")
    if "score/scores.csv" in outputs:
        lines.append(f"Each source's score is in {plan.shown('score/scores.csv')}.")
    if written.page:
        lines.append(f"The report is {written.page}; `dq report --open` shows it.")
    return "\n".join([*lines, outcome.text]).rstrip()


def allow_idling(plan: BuildPlan, outcome: CheckOutcome, written: Written) -> None:
    """Record all that this plan looked at, if none of it could still change unnoticed."""
    root = plan.project.root
    (root / SNAPSHOT).unlink(missing_ok=True)
    if plan.disk.seen_is_reliable and outcome.basis is not None and written.seen:
        write_whole(root / IDLE_TEXT, printable(summary(plan, outcome, written, built=0)) + "\n")
        write_whole(root / IDLE_RULES, idle_rules(plan, outcome.status))
        own = {name: signature(name) for name in (IDLE_TEXT, IDLE_RULES)}
        seen = {**written.seen, **plan.disk.seen, **own}
        variables = {name: md5 for stamp in plan.stamps for name, md5 in stamp.variables.items()}
        snapshot = surroundings(), [*seen], [*seen.values()], variables
        write_whole(root / SNAPSHOT, marshal.dumps(snapshot))
