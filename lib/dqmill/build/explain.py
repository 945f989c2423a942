"""Says in words what the graph is and why parts of it are stale, without building anything."""

import os
from difflib import get_close_matches

from dqmill.build.graph import Graph, Step
from dqmill.build.plan import Plan
from dqmill.core import DqError
from dqmill.notes import counted

_REASONS_SHOWN = 8


def why(plan: Plan, file: str | None = None) -> str:
    """The stale scripts with their reasons: all of them, or those that bear on one file."""
    stale = plan.stale()
    if file is not None:
        concerned = {step.path for step in _concerned(plan, file)}
        stale = {path: reasons for path, reasons in stale.items() if path in concerned}
    lines = []
    for path, reasons in stale.items():
        more = len(reasons) - _REASONS_SHOWN
        shown = [*reasons[:_REASONS_SHOWN], f"and {counted(more, 'more')}"] if more > 1 else reasons
        lines += [path, *(f"  {reason}" for reason in shown)]
    if file is None:
        for name in sorted(plan.left_behind):
            lines += [plan.shown(name), "  no script writes it any more, so make will remove it"]
    return "\n".join(lines) or f"{file or 'Everything'} is up to date."


def as_text(graph: Graph) -> str:
    lines = []
    for path, files in graph.edges().items():
        lines.append(path)
        lines += [f"  reads   {name}" for name in files["inputs"]]
        lines += [f"  writes  {name}" for name in files["outputs"]]
    return "\n".join(lines) or "This project has no scripts yet."


def _concerned(plan: Plan, file: str) -> list[Step]:
    """What makes a script or an output, or else what uses a source or a helper."""
    graph, full = plan.graph, os.path.abspath(file)
    for path in (os.path.relpath(full, plan.root), os.path.normpath(file)):
        if path in graph.steps:
            return graph.upstream(graph.steps[path])
        if users := [step for step in graph.steps.values() if path in step.script.code]:
            return users
    for name in (os.path.relpath(full, graph.data_dir), os.path.normpath(file)):
        if writer := graph.writer_of(name):
            return graph.upstream(writer)
        steps = graph.steps.values()
        if readers := [s for s in steps if name in s.inputs or name in graph.input_files(s)]:
            return readers
    near = get_close_matches(file, [*graph.steps, *map(plan.shown, graph.writers)], n=1)
    advice = f"Did you mean {near[0]}?" if near else "`dq graph` lists the files that they use."
    raise DqError("No script reads or writes this file.", file=file, advice=advice)
