"""What the last build and its checks came to, as the report reads it."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dqmill.build.layout import top_folder
from dqmill.build.plan import BuildPlan
from dqmill.core import DqError
from dqmill.project import Project

# The program that runs the checks, and writes what they said to the file that it is given.
GATE = "dqmill.check.gate"
LAST_OUTCOME = "verdict.json"
# What stopped the last build. The next one removes it.
FAILURES = "failures.json"


@dataclass
class CheckOutcome:
    """What the checks said, and the sums of all that it rests on."""

    status: int = 0
    text: str = ""
    basis: dict[str, str | None] | None = None
    library: str = ""
    run: int | None = None


def gates_answer(status: int | None, answer: Path) -> dict[str, Any]:
    if status != 0:
        raise DqError("The checks did not finish.", advice="Run `dq check` to see why.")
    return json.loads(answer.read_bytes())


def has_checks(plan: BuildPlan) -> bool:
    """A misplaced or misnamed `datavalid.yml` counts, so that the checks can refuse it."""
    checks = plan.disk.listing(os.path.join(plan.root, "checks"))
    has_package = plan.disk.exists(os.path.join(plan.graph.data_dir, "fuse", "datapackage.json"))
    return bool(checks or has_package) or any(
        plan.disk.exists(os.path.join(folder, name))
        for folder in (plan.graph.data_dir, plan.root)
        for name in ("datavalid.yml", "datavalid.yaml")
    )


def is_outdated(plan: BuildPlan, outcome: CheckOutcome) -> bool:
    return bool(outcome.basis) and outcome.basis != sums_of(plan, outcome.basis or {})


def last_outcome(plan: BuildPlan) -> CheckOutcome | None:
    with suppress(OSError, ValueError, TypeError):
        return CheckOutcome(**json.loads((plan.project.state_dir / LAST_OUTCOME).read_bytes()))
    return None


def last_failures(project: Project) -> list[dict[str, str | None]]:
    with suppress(OSError, ValueError):
        return json.loads((project.state_dir / FAILURES).read_bytes())
    return []


def sums_of(plan: BuildPlan, paths: list[str] | dict[str, str | None]) -> dict[str, str | None]:
    """A folder that the checks listed counts by its names: they name the files that they read."""
    return {
        path: plan.observe(f"{path}/" if os.path.isdir(path) else path)
        for path in (os.path.relpath(path, plan.root) for path in paths)
    }


def outline(plan: BuildPlan, stale: Collection[str]) -> dict[str, Any]:
    """What the report needs to know of the build, as plain values."""
    graph, is_checked = plan.graph, has_checks(plan)
    last = last_outcome(plan) if is_checked else None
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
        "failures": last_failures(plan.project),
        "has_checks": is_checked,
        "outcome": last and {"status": last.status, "text": last.text, "run": last.run},
        "checks_are_stale": bool(last and is_outdated(plan, last)),
    }
