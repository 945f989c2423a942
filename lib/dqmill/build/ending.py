"""How a build ends: the checks' verdict, a summary, and the record that lets the next one idle."""

import json
import marshal
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dqmill.build.caller import Caller
from dqmill.build.idle import IDLE_RULES, SNAPSHOT, signature, surroundings
from dqmill.build.launcher import Launcher
from dqmill.build.plan import Plan
from dqmill.build.rules import IDLE_TEXT, idle_rules
from dqmill.errors import DqError
from dqmill.files import write_whole
from dqmill.notes import counted, printable

_TABLES_SHOWN = 12
_FIRST_STEPS = """\
This project has no scripts yet. To start:
  1. Put a publisher's file in data/raw/.
  2. Run `dq new clean NAME`, and name that file in the script that it writes.
  3. Run `make` again."""


@dataclass
class Verdict:
    """What the checks said, and the sums of all that it rests on."""

    status: int = 0
    text: str = ""
    basis: dict[str, str | None] | None = None
    library: str = ""


def check(plan: Plan, launcher: Launcher, caller: Caller, scratch: Path) -> Verdict:
    """Run the project's checks, or repeat their verdict while nothing behind it has changed."""
    checks = plan.disk.listing(os.path.join(plan.root, "checks"))
    if not plan.disk.exists(plan.graph.path("datavalid.yml")) and not checks:
        return Verdict(basis={})
    stored, library = plan.project.state_dir / "verdict.json", plan.packages.version("dqmill")
    with suppress(OSError, ValueError, TypeError):
        last = Verdict(**json.loads(stored.read_bytes()))
        if last.library == library and last.basis == _sums(plan, last.basis or {}):
            return last
    answer = scratch / "verdict.json"
    started = signature(str(_touched(answer)))
    gate = launcher.python(["dqmill.check.gate", str(answer)], caller.streams, caller.environment)
    if caller.wait_for(gate) != 0:
        raise DqError("The checks did not finish.", advice="Run `dq check` to see why.")
    given = json.loads(answer.read_bytes())
    verdict = Verdict(given["status"], given["text"], library=library)
    paths = [str(plan.project.config_file), *given["consulted"]]
    basis = _sums(plan, paths)
    newest = max((found[-1] for p in paths if (found := signature(p))), default=0)
    if given["cacheable"] and started and newest < started[-1]:
        verdict.basis = basis
        write_whole(stored, json.dumps(vars(verdict)))
    return verdict


def summary(plan: Plan, verdict: Verdict, built: int, seconds: float = 0) -> str:
    steps = plan.graph.steps
    if not steps:
        return _FIRST_STEPS
    lines = [f"Built {built:,} of {counted(len(steps), 'script')} in {seconds:.1f} s."]
    if not built:
        lines = [f"Nothing to do: {counted(len(steps), 'script')} up to date."]
    rows = sorted(item for stamp in plan.stamps for item in stamp.rows.items())
    tables = {plan.shown(name): counted(count, "row") for name, count in rows[:_TABLES_SHOWN]}
    widths = [max(map(len, column), default=0) for column in (tables, tables.values())]
    lines += [f"  {name:<{widths[0]}}  {count:>{widths[1]}}" for name, count in tables.items()]
    if len(rows) > len(tables):
        lines.append(
            f"  and {counted(len(rows) - len(tables), 'more table')} in {plan.shown('fuse')}"
        )
    written = plan.graph.writers
    if any(name.startswith("match/") and name.endswith(".xlsx") for name in written):
        lines.append(f"Review the matches in {plan.shown('match')}/*.xlsx, then run `dq review`.")
    if "score/scores.csv" in written:
        lines.append(f"Each source's score is in {plan.shown('score/scores.csv')}.")
    return "\n".join([*lines, verdict.text]).rstrip()


def allow_idling(plan: Plan, verdict: Verdict) -> None:
    """Record all that this plan looked at, if none of it could still change unnoticed."""
    root = plan.project.root
    (root / SNAPSHOT).unlink(missing_ok=True)
    if plan.disk.seen_is_reliable and verdict.basis is not None:
        write_whole(root / IDLE_TEXT, printable(summary(plan, verdict, built=0)) + "\n")
        write_whole(root / IDLE_RULES, idle_rules(verdict.status))
        seen = {**plan.disk.seen, **{name: signature(name) for name in (IDLE_TEXT, IDLE_RULES)}}
        write_whole(root / SNAPSHOT, marshal.dumps((surroundings(), [*seen], [*seen.values()])))


def _sums(plan: Plan, paths: list[str] | dict[str, str | None]) -> dict[str, str | None]:
    """A folder that the checks listed counts by its names: they name the files that they read."""
    return {
        path: plan.observe(f"{path}/" if os.path.isdir(path) else path)
        for path in (os.path.relpath(path, plan.root) for path in paths)
    }


def _touched(path: Path) -> Path:
    path.write_bytes(b"")
    return path
