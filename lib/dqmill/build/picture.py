"""Draws the graph as SVG: sources on the left, and each script right of all that it needs."""

from collections import defaultdict
from html import escape
from statistics import fmean

from dqmill.build.graph import Graph
from dqmill.notes import printable

_LETTER, _BOX_HEIGHT, _ROW, _GAP, _MARGIN = 7.3, 24, 34, 90, 16
_STYLE = """
text { font: 12px ui-monospace, Menlo, Consolas, monospace; fill: #1c2530 }
path { fill: none; stroke: #8a96a3; stroke-opacity: .6 }
.script { fill: #e3edf7; stroke: #3b6a99 }
.source { fill: #fff; stroke: #8a96a3; stroke-dasharray: 3 2 }
"""


def as_svg(graph: Graph) -> str:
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
