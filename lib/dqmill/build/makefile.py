"""The Make rules of a plan. Each script is a target named by the md5 of what it is made from.

A recipe holds only that name, so no file name ever reaches a shell.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Collection

from dqmill.build.disk import md5_of
from dqmill.build.graph import Step
from dqmill.build.idle import IDLE_TEXT
from dqmill.build.plan import BuildPlan
from dqmill.project import STATE_DIR

RULES = f"{STATE_DIR}/rules.mk"

_HEADER = "# Written by scripts/write_deps.py from the scripts' data() calls. Do not edit."
# Make has no way to spell these in a target. Such a file is built, but cannot be asked for.
_UNSPELLABLE = re.compile(r"[\x00-\x1f\\;=|*?\[]|[)&]$|^~")


def step_keys(plan: BuildPlan) -> dict[str, str]:
    """Each script's key. That of a script to be run covers its inputs as last built."""
    keys = {}
    for path, step in plan.graph.steps.items():
        stamp = plan.stamps.get(path)
        keys[path] = md5_of((path, step.script.code, stamp and stamp.inputs, [*step.outputs]))
    return keys


def building_rules(plan: BuildPlan, keys: dict[str, str], stale: Collection[str]) -> str:
    client = os.path.join(os.path.dirname(__file__), "client.py")
    ask = _python("-ISB", client)
    # A build of everything should stop for a missing input at once.
    in_order = sorted(stale, key=lambda path: path not in plan.lacking)
    targets = " ".join(f"step-{keys[path]}" for path in in_order)
    lines = [_HEADER, f"DQ_ASK := {ask}", f".PHONY: {targets}"]
    lines += [f"all: {targets} ; @$(DQ_ASK) finish", "settled-%: ; @:"]
    # Its prerequisites inherit this, and so tell the server to get the checks and the report ready.
    lines += ["DQ_RUN := run", "all: DQ_RUN := run-for-all"]
    for path, step in plan.graph.steps.items():
        target = f"step-{keys[path]}"
        lines.append(f"\n# {json.dumps(path)}")
        if path in stale:
            needs = " ".join(f"step-{keys[need]}" for need in step.needs if need in stale)
            lines.append(f"{target}: {needs} ; @$(DQ_ASK) $(DQ_RUN) {keys[path]}")
            recipe = f"{target} ; @$(DQ_ASK) settle {keys[path]}"
            goals = [f"settled-{keys[path]}", *_spelled_outputs(plan, step)]
            lines += [f"{goal}: {recipe}" for goal in goals]
    return "\n".join(lines) + "\n"


def idle_rules(plan: BuildPlan, status: int) -> str:
    """Every output is there and current, so only the ending is left to repeat.

    Where a script reads a variable, each recipe that rests on it first compares the variables.
    """
    if not (readers := plan.reading_variables):
        ending = f"; exit {status}" if status else ""
        return f"{_HEADER}\nall: ; @cat {IDLE_TEXT}{ending}\n"
    confirm = _python("-P", "-c", "from dqmill.build.confirm import main; main()")
    lines = [_HEADER, f"DQ_CONFIRM := {confirm}", ".PHONY: variables"]
    lines.append(f'all: ; +@$(DQ_CONFIRM) "$(MAKE)" all {status}')
    keys = step_keys(plan)
    for path in plan.stale(readers):
        recipe = f'variables ; +@$(DQ_CONFIRM) "$(MAKE)" settled-{keys[path]}'
        lines += [f"{out}: {recipe}" for out in _spelled_outputs(plan, plan.graph.steps[path])]
    return "\n".join(lines) + "\n"


def _python(*arguments: str) -> str:
    return shlex.join([sys.executable, *arguments]).replace("$", "$$").replace("#", r"\#")


def _spelled_outputs(plan: BuildPlan, step: Step) -> list[str]:
    paths = [path for path in map(plan.shown, step.outputs) if not _UNSPELLABLE.search(path)]
    return [re.sub(r"[ #:%]", r"\\\g<0>", path).replace("$", "$$") for path in paths]
