"""Removes built files: those that no script writes any more, or all of them for `make clean`."""

from collections.abc import Iterator
from pathlib import Path

from dqmill.build.inbox import rescue
from dqmill.build.journal import move, remove
from dqmill.build.layout import is_kept, top_folder
from dqmill.build.plan import BuildPlan
from dqmill.build.pointers import CAUGHT_UP
from dqmill.core import unused_name
from dqmill.project import BUILT_FOLDERS

DISPLACED = "displaced"
_KEPT_IN_STATE_DIR = ("results.sqlite", "lock", ".gitignore", DISPLACED, CAUGHT_UP)


def rescue_if_edited(plan: BuildPlan, name: str) -> Iterator[str]:
    """Move a workbook that someone has edited out of the build's way."""
    path = Path(plan.graph.path(name))
    if path.suffix.lower() != ".xlsx" or is_kept(name) or _is_as_built(plan, name):
        return
    # With no record of how it was built, only a match's workbook is taken for edited.
    is_suspect = "match" in top_folder(name) or any(name in stamp.outputs for stamp in plan.stamps)
    if is_suspect and (message := rescue(path, plan.project)):
        yield message


def sweep_left_behind(plan: BuildPlan) -> Iterator[str]:
    """Clear away what could be mistaken for current, and say so."""
    graph = plan.graph
    reachable = {
        name for step in graph.steps.values() for name in step.inputs
    } - graph.writers.keys()
    strays = {
        file for name in reachable for file in graph.names_on_disk(name) if graph.is_stray(file)
    }
    for name in sorted(plan.left_behind | strays):
        yield from rescue_if_edited(plan, name)
        path = Path(graph.path(name))
        if _is_as_built(plan, name):
            remove(path)
            yield f"Removed {plan.shown(name)}: no script writes it any more."
        elif path.exists():
            yield _displace(plan, name)
    for stamp in plan.stamps:
        if stamp.script not in graph.steps:
            plan.stamps.drop(stamp.script)
            remove(plan.project.notes_of(stamp.script))


def clean(plan: BuildPlan) -> Iterator[str]:
    built = {name for stamp in plan.stamps for name in stamp.outputs if not is_kept(name)}
    in_folders = {name for folder in BUILT_FOLDERS for name in plan.graph.names_on_disk(folder)}
    for name in sorted(built | in_folders):
        yield from rescue_if_edited(plan, name)
        is_ours = name in built or not plan.graph.is_stray(name)
        if not is_ours and Path(plan.graph.path(name)).exists():
            yield _displace(plan, name)
    for name in (*built, *BUILT_FOLDERS):
        remove(Path(plan.graph.path(name)))
    for path in plan.project.state_dir.iterdir():
        if not path.name.startswith(_KEPT_IN_STATE_DIR):
            remove(path)
    yield "Removed the built files. Raw, fetched, hand and ledger files and check results stay."


def _displace(plan: BuildPlan, name: str) -> str:
    """Keep a file that the build could not make again."""
    kept = unused_name(plan.project.state_dir / DISPLACED / name)
    move(Path(plan.graph.path(name)), kept)
    return f"Moved {plan.shown(name)} to {kept.relative_to(plan.root)}: no script writes it."


def _is_as_built(plan: BuildPlan, name: str) -> bool:
    md5 = plan.disk.md5(plan.graph.path(name))
    writer = plan.graph.writers.get(name)
    own = writer and plan.stamps.get(writer.path)
    stamps = [own] if own and name in own.outputs else plan.stamps
    return md5 is not None and any(stamp.outputs.get(name) == md5 for stamp in stamps)
