"""The checks' verdict on a build, kept for as long as all that it rests on stays the same."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dqmill.build.caller import Caller
from dqmill.build.idle import signature
from dqmill.build.launcher import Launcher
from dqmill.build.plan import Plan
from dqmill.core import DqError, write_whole

_LAST_VERDICT = "verdict.json"


@dataclass
class Verdict:
    """What the checks said, and the sums of all that it rests on."""

    status: int = 0
    text: str = ""
    basis: dict[str, str | None] | None = None
    library: str = ""
    run: int | None = None


def check(plan: Plan, launcher: Launcher, caller: Caller, scratch: Path) -> Verdict:
    """Run the project's checks, or repeat their verdict while nothing behind it has changed."""
    if not has_checks(plan):
        return Verdict(basis={})
    last, library = last_verdict(plan), plan.packages.version("dqmill")
    if last and last.library == library and last.basis == _sums(plan, last.basis or {}):
        return last
    answer = scratch / "verdict.json"
    started = signature(str(_touched(answer)))
    gate = launcher.python(["dqmill.check.gate", str(answer)], caller.streams, caller.environment)
    if caller.wait_for(gate) != 0:
        raise DqError("The checks did not finish.", advice="Run `dq check` to see why.")
    given = json.loads(answer.read_bytes())
    verdict = Verdict(given["status"], given["text"], library=library, run=given.get("run"))
    paths = [str(plan.project.config_file), *given["consulted"]]
    basis = _sums(plan, paths)
    newest = max((found[-1] for p in paths if (found := signature(p))), default=0)
    if given["cacheable"] and started and newest < started[-1]:
        verdict.basis = basis
    write_whole(plan.project.state_dir / _LAST_VERDICT, json.dumps(vars(verdict)))
    return verdict


def has_checks(plan: Plan) -> bool:
    """A misplaced or misnamed `datavalid.yml` counts, so that the checks can refuse it."""
    checks = plan.disk.listing(os.path.join(plan.root, "checks"))
    return bool(checks) or any(
        plan.disk.exists(os.path.join(folder, name))
        for folder in (plan.graph.data_dir, plan.root)
        for name in ("datavalid.yml", "datavalid.yaml")
    )


def is_outdated(plan: Plan, verdict: Verdict) -> bool:
    return bool(verdict.basis) and verdict.basis != _sums(plan, verdict.basis or {})


def last_verdict(plan: Plan) -> Verdict | None:
    with suppress(OSError, ValueError, TypeError):
        return Verdict(**json.loads((plan.project.state_dir / _LAST_VERDICT).read_bytes()))
    return None


def _sums(plan: Plan, paths: list[str] | dict[str, str | None]) -> dict[str, str | None]:
    """A folder that the checks listed counts by its names: they name the files that they read."""
    return {
        path: plan.observe(f"{path}/" if os.path.isdir(path) else path)
        for path in (os.path.relpath(path, plan.root) for path in paths)
    }


def _touched(path: Path) -> Path:
    path.write_bytes(b"")
    return path
