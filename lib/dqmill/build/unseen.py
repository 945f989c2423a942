"""What a script depends on through native code and programs, which the audit hook cannot follow."""

import os
import re
from contextlib import suppress

from dqmill.build.graph import Step
from dqmill.build.idle import signature
from dqmill.build.layout import RAW, ledger_parts
from dqmill.build.messages import Report
from dqmill.build.observer import Observer
from dqmill.build.plan import BuildPlan
from dqmill.build.stamps import Stamp, Sums
from dqmill.build.watch import SYSTEM_FOLDERS
from dqmill.core import files_under, is_glob
from dqmill.project import CONFIG_FILE

CHANGED = "changed while it was read"
# Programs that run code of the project's, which may look for any file.
_INTERPRETER = re.compile(
    r"(ba|da|k|z)?sh|python[\d.]*|R|Rscript|perl|ruby|node|julia|g?awk|g?make|env|uv|xargs"
)


def change_time(path: str | os.PathLike[str]) -> int:
    return (signature(os.fspath(path)) or (0,))[-1]


def used_unseen(
    plan: BuildPlan, step: Step, stamp: Stamp, report: Report, observer: Observer, started: int
) -> Sums:
    """The sums of those files and folders, besides the ones that `stamp` has already."""
    script = step.script
    opened, written = observer.stop()
    # Outside the project nothing is observed, so a path counts where it is spelled or handed over.
    named = (os.path.join(plan.root, path) for path in (*script.outside_paths, *report.arguments))
    opened = opened | {file for path in named for file in _files_outside(path, plan.root)}
    # Python lists the folders that it imports from.
    searched = {".", "lib", "scripts", *map(os.path.dirname, script.code)}
    known = {*stamp.observed, *script.code, *(f"{folder or '.'}/" for folder in searched)}
    known |= {*map(plan.shown, stamp.inputs), CONFIG_FILE}
    own = tuple(f"{plan.shown(name)}/" for name in (*step.outputs, *ledger_parts(step.outputs)))
    last, found = plan.stamps.get(script.path), Sums()
    for full in sorted(opened):
        path = _shown(full, plan)
        if path in known or f"{path}/".startswith(own):
            continue
        if full not in written and change_time(full) <= started:
            found[path] = plan.observe(path)
        # One that changed is the script's own work, unless the last run left it alone.
        elif last and last.observed.get(path) not in (None, CHANGED) and not path.endswith("/"):
            found[path] = CHANGED
    if not step.fetches and any(_runs_any_code(name, plan.root) for name in report.programs):
        # A search for a file that is absent leaves no trace, so any new file may matter.
        busy = {os.path.dirname(path.rstrip("/")) for path in written}
        quiet = (f for f in observer.folders if f not in busy and _holds_sources(f, plan))
        found |= {(path := _shown(f"{folder}/", plan)): plan.observe(path) for folder in quiet}
    return found


def absent_arguments(plan: BuildPlan, report: Report) -> dict[str, bool]:
    """Files that a program was told of, which are not there."""
    paths = (path for path in report.arguments if os.path.isdir(os.path.dirname(path)))
    return {_shown(path, plan): False for path in paths if not os.path.lexists(path)}


def _runs_any_code(program: str, root: str) -> bool:
    return bool(_INTERPRETER.fullmatch(os.path.basename(program))) or (
        "/" in program and os.path.abspath(os.path.join(root, program)).startswith(f"{root}/")
    )


def _holds_sources(folder: str, plan: BuildPlan) -> bool:
    """Folders that the build fills would make a script stale by the build's own work."""
    name = os.path.relpath(folder, plan.graph.data_dir).partition("/")[0]
    return name in ("..", RAW, "hand")


def _shown(full: str, plan: BuildPlan) -> str:
    return os.path.relpath(full, plan.root) + "/" * full.endswith("/")


def _files_outside(given: str, root: str) -> list[str]:
    path = os.path.normpath(given)
    if f"{root}/".startswith(f"{path.rstrip('/')}/") or path.startswith(
        (f"{root}/", *SYSTEM_FOLDERS)
    ):
        return []
    with suppress(OSError):
        if os.path.isfile(path) or (is_glob(path) and "." in os.path.basename(path)):
            return [file for file in files_under(path) if os.access(file, os.R_OK)]
    return []
