"""Shows the graph, in words or as SVG, and says why parts of it are stale. Builds nothing."""

import os
from collections import defaultdict
from html import escape
from statistics import fmean

from dqmill.build.graph import Graph, Step
from dqmill.build.plan import BuildPlan
from dqmill.core import DqError, choose_from
from dqmill.notes import counted, printable

_REASONS_SHOWN = 8


def why(plan: BuildPlan, file: str | None = None) -> str:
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


def graph_text(graph: Graph) -> str:
    lines = []
    for path, files in graph.edges().items():
        lines.append(path)
        lines += [f"  reads   {name}" for name in files["inputs"]]
        lines += [f"  writes  {name}" for name in files["outputs"]]
    return "\n".join(lines) or "This project has no scripts yet."


def _concerned(plan: BuildPlan, file: str) -> list[Step]:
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
    used = [*graph.steps, *map(plan.shown, graph.writers)]
    advice = choose_from(file, used, "`dq graph` lists the files that they use.")
    raise DqError("No script reads or writes this file.", file=file, advice=advice)


_LETTER, _BOX_HEIGHT, _ROW, _GAP, _MARGIN = 7.3, 24, 34, 90, 16
_STYLE = """
text { font: 12px ui-monospace, Menlo, Consolas, monospace; fill: #1c2530 }
path { fill: none; stroke: #8a96a3; stroke-opacity: .6 }
.script { fill: #e3edf7; stroke: #3b6a99 }
.source { fill: #fff; stroke: #8a96a3; stroke-dasharray: 3 2 }
"""


def graph_svg(graph: Graph) -> str:
    needs = {
        path: [*step.needs, *(name for name in step.inputs if not graph.writers_for(name))]
        for path, step in graph.steps.items()
    }
    boxes = _lay_out(graph, needs)
    width = max((x + wide for x, _, wide in boxes.values()), default=0) + _MARGIN
    height = max((y for _, y, _ in boxes.values()), default=0) + _BOX_HEIGHT + _MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">',
        f'<style>{_STYLE}</style><rect width="100%" height="100%" fill="#fff"/>',
    ]
    for path, earlier in needs.items():
        end_x, end_y = boxes[path][0], boxes[path][1] + _BOX_HEIGHT // 2
        for x, y, wide in map(boxes.__getitem__, earlier):
            x, y, bend = x + wide, y + _BOX_HEIGHT // 2, end_x - _GAP // 2
            parts.append(f'<path d="M{x} {y}C{bend} {y} {bend} {end_y} {end_x} {end_y}"/>')
    for name, (x, y, wide) in boxes.items():
        step = graph.steps.get(name)
        hint = f"writes {', '.join(step.outputs) or 'nothing'}" if step else "source"
        parts.append(
            f"<g><title>{escape(printable(hint))}</title>"
            f'<rect class="{"script" if step else "source"}" x="{x}" y="{y}" width="{wide}" '
            f'height="{_BOX_HEIGHT}" rx="4"/>'
            f'<text x="{x + 8}" y="{y + 16}">{escape(printable(name))}</text></g>'
        )
    return "\n".join([*parts, "</svg>\n"])


def _lay_out(graph: Graph, needs: dict[str, list[str]]) -> dict[str, tuple[int, int, int]]:
    """Left, top and width of each box. A box sits near what it needs, to keep the lines short."""
    columns: dict[int, dict[str, None]] = defaultdict(dict)
    for path, earlier in needs.items():
        columns[graph.steps[path].depth or 1][path] = None
        columns[0].update(dict.fromkeys(name for name in earlier if name not in needs))
    boxes: dict[str, tuple[int, int, int]] = {}
    x = _MARGIN
    for _, names in sorted(columns.items()):
        wide = round(_LETTER * max(map(len, names), default=0)) + 16
        wanted = {
            name: fmean([boxes[n][1] for n in needs.get(name, []) if n in boxes] or [_MARGIN])
            for name in names
        }
        y = _MARGIN - _ROW
        for name in sorted(names, key=wanted.__getitem__):
            y = max(y + _ROW, round(wanted[name]))
            boxes[name] = x, y, wide
        x += wide + _GAP
    return boxes
