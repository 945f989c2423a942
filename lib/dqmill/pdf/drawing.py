"""The rules, shading and pictures of a page, from PDFium's objects."""

import ctypes
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from dqmill.pdf.layout.rules import merged
from dqmill.pdf.shapes import Box, Rule
from dqmill.pdf.words import View

_WIDEST_SEAM = 3.5

_MOST_LENGTHS_WITHOUT_A_CHART = 3
_TOUCHING_PT = 0.3
_SHADES_COMPARED = 200
_THINNEST_STRIP_PT = 1.2
_NARROWEST_CHART_LINE_PT = 50
_WEDGE_SIDES = 3
_SMALLEST_WEDGE_PT = 25
_PALE_RGB_SUM = 450


def bars(filled: list[Box]) -> list[Box]:
    """Rectangles of one thickness that stand on one line and have many lengths."""
    groups: dict[tuple[int, int, float], dict[int, Box]] = defaultdict(dict)
    for box in filled:
        width, height = box.right - box.left, box.bottom - box.top
        # Equal thicknesses may round apart, but not both ways.
        for shift in (0, 0.5):
            groups[0, round(box.bottom), round(width + shift) - shift][round(height)] = box
            groups[1, round(box.left), round(height + shift) - shift][round(width)] = box
    found = (
        box
        for (_, _, thickness), group in groups.items()
        if len(group) > _MOST_LENGTHS_WITHOUT_A_CHART and thickness > _WIDEST_SEAM
        for box in group.values()
    )
    return list(dict.fromkeys(found))


def shade_edges(shades: Iterable[list[Box]]) -> tuple[list[Rule], list[Rule]]:
    """Where shading ends is a rule across. It is a rule down only where other shading begins."""
    across, lefts, rights = [], [], []
    for boxes in shades:
        outermost = _outermost(boxes)
        tops = [Rule(box.top, box.left, box.right) for box in outermost]
        bottoms = [Rule(box.bottom, box.left, box.right) for box in outermost]
        across += _unmet(tops, bottoms, _TOUCHING_PT) + _unmet(bottoms, tops, _TOUCHING_PT)
        starts = [Rule(box.left, box.top, box.bottom) for box in outermost]
        ends = [Rule(box.right, box.top, box.bottom) for box in outermost]
        lefts += _unmet(starts, ends, _TOUCHING_PT)
        rights += _unmet(ends, starts, _TOUCHING_PT)
    return across, list(set(lefts) - set(_unmet(lefts, rights, _WIDEST_SEAM)))


def _outermost(boxes: list[Box]) -> list[Box]:
    """Word processors shade a cell, and then each line of text in it again."""
    kept: list[Box] = []
    reaching: list[Box] = []
    for box in sorted(boxes, key=lambda b: (round(b.top), (b.left - b.right) * (b.bottom - b.top))):
        reaching = [other for other in reaching[-_SHADES_COMPARED:] if other.bottom > box.top]
        if not any(
            other.left - 1 < box.left
            and box.right < other.right + 1
            and box.bottom < other.bottom + 1
            for other in reaching
        ):
            kept.append(box)
            reaching.append(box)
    return kept


def _unmet(edges: list[Rule], opposite: list[Rule], reach: float) -> list[Rule]:
    near: dict[int, list[Rule]] = defaultdict(list)
    for other in opposite:
        for step in (-1, 0, 1):
            near[int(other.at // reach) + step].append(other)
    return [
        edge
        for edge in edges
        if not any(
            abs(other.at - edge.at) <= reach
            and other.start <= (edge.start + edge.end) / 2 <= other.end
            for other in near[int(edge.at // reach)]
        )
    ]


_THICKEST_RULE = 3.5
_DEEPEST_FORM = 15
_WHITE = (255, 255, 255)
_DARK = 60

Colour = tuple[int, ...]


@dataclass
class Drawing:
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    chart_marks: list[Box] = field(default_factory=list)
    dark_boxes: list[Box] = field(default_factory=list)
    covers: list[tuple[int, Box]] = field(default_factory=list)
    """The opaque boxes, each with the number of text objects that were painted before it."""
    pictures: list[tuple[int, Box]] = field(default_factory=list)
    texts: list[Any] = field(default_factory=list)
    curves: int = 0
    picture_share: float = 0.0

    def add_if_thin(self, box: Box) -> bool:
        width, height = box.right - box.left, box.bottom - box.top
        if height <= _THICKEST_RULE and width >= height:
            self.across.append(Rule((box.top + box.bottom) / 2, box.left, box.right))
        elif width <= _THICKEST_RULE:
            self.down.append(Rule((box.left + box.right) / 2, box.top, box.bottom))
        return min(width, height) <= _THICKEST_RULE


def read_drawing(page: pdfium.PdfPage, view: View) -> Drawing:
    drawing = Drawing()
    shades: dict[Colour, list[Box]] = defaultdict(list)
    filled: list[Box] = []
    strips: list[tuple[Colour, Box]] = []
    edges = [ctypes.c_float() for _ in range(4)]
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    count = raw.FPDFPage_CountObjects(page.raw)
    for item, kind, outer in _objects([raw.FPDFPage_GetObject(page.raw, i) for i in range(count)]):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            drawing.texts.append(item)
            continue
        raw.FPDFPageObj_GetBounds(item, *edges)
        extent = [edge.value for edge in edges]
        box = view.box(*(outer.on_rect(*extent) if outer else extent))
        if (
            kind == raw.FPDF_PAGEOBJ_PATH
            and _THINNEST_STRIP_PT < box.bottom - box.top <= _THICKEST_RULE
        ):
            raw.FPDFPath_GetDrawMode(item, fill, stroke)
            if not stroke.value:
                strips.append((_colour(item, raw.FPDFPageObj_GetFillColor), box))
                continue
        if drawing.add_if_thin(box):
            continue
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            area = (box.right - box.left) * (box.bottom - box.top)
            drawing.picture_share += area / max(view.width * view.height, 1)
            drawing.pictures.append((len(drawing.texts), box))
            continue
        raw.FPDFPath_GetDrawMode(item, fill, stroke)
        colour = _colour(item, raw.FPDFPageObj_GetFillColor)
        stroked = stroke.value and _colour(item, raw.FPDFPageObj_GetStrokeColor) != colour
        for sides, slants, is_curved, whole in _figures(item, outer, view):
            if fill.value and not slants and colour != _WHITE:
                filled.append(whole)
            if fill.value and max(colour) < _DARK and whole.bottom - whole.top > _THICKEST_RULE:
                drawing.dark_boxes.append(whole)
            elif fill.value and drawing.texts and not raw.FPDFPageObj_HasTransparency(item):
                drawing.covers.append((len(drawing.texts), whole))
            width, height = whole.right - whole.left, whole.bottom - whole.top
            is_line = slants > 2 and not fill.value and width > _NARROWEST_CHART_LINE_PT
            is_wedge = fill.value and is_curved and slants and slants + len(sides) <= _WEDGE_SIDES
            if is_line or (is_wedge and min(width, height) > _SMALLEST_WEDGE_PT):
                drawing.chart_marks.append(whole)
            elif not sides:
                drawing.curves += 1
            elif stroked or not fill.value:
                for side in sides:
                    drawing.add_if_thin(side)
            elif not drawing.add_if_thin(whole) and colour != _WHITE:
                shades[colour].append(whole)
    for colour, box in strips:
        # A thin strip in the colour of a pale shading is the padding of a shaded cell.
        if colour in shades and sum(colour) > _PALE_RGB_SUM:
            shades[colour].append(box)
        else:
            drawing.add_if_thin(box)
    drawing.chart_marks += bars(filled)
    across, down = shade_edges(shades.values())
    drawing.across, drawing.down = merged(drawing.across + across), merged(drawing.down + down)
    return drawing


def _objects(
    items: list[Any], outer: pdfium.PdfMatrix | None = None, depth: int = 0
) -> Iterator[tuple[Any, int, pdfium.PdfMatrix | None]]:
    for item in items:
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
            count = raw.FPDFFormObj_CountObjects(item)
            inner = [raw.FPDFFormObj_GetObject(item, i) for i in range(count)]
            yield from _objects(inner, _matrix(item, outer), depth + 1)
        elif kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_TEXT):
            yield item, kind, outer


def _matrix(item: Any, outer: pdfium.PdfMatrix | None) -> pdfium.PdfMatrix:
    found = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, found)
    matrix = pdfium.PdfMatrix.from_raw(found)
    return matrix.multiply(outer) if outer else matrix


def _colour(item: Any, getter: Any) -> Colour:
    channels = [ctypes.c_uint() for _ in range(4)]
    getter(item, *channels)
    return tuple(channel.value for channel in channels[:3]) if channels[3].value else _WHITE


def _figures(
    item: Any, outer: pdfium.PdfMatrix | None, view: View
) -> Iterator[tuple[list[Box], int, bool, Box]]:
    """Each figure of a path: its square sides, how many slant, if it curves, and its bounds."""
    matrix, x, y = _matrix(item, outer), ctypes.c_float(), ctypes.c_float()
    figures: list[list[tuple[float, float, int]]] = []
    for index in range(raw.FPDFPath_CountSegments(item)):
        segment = raw.FPDFPath_GetPathSegment(item, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not figures:
            figures.append([])
        point = matrix.on_point(x.value, y.value)
        seen = view.box(*point, *point)
        figures[-1].append((seen.left, seen.top, kind))
    for points in figures:
        sides = [
            Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
            for (x0, y0, _), (x1, y1, kind) in pairwise(points)
            if kind == raw.FPDF_SEGMENT_LINETO and min(abs(x1 - x0), abs(y1 - y0)) < 1
        ]
        xs, ys, kinds = zip(*points, strict=True)
        slants = sum(kind == raw.FPDF_SEGMENT_LINETO for _, _, kind in points) - len(sides)
        yield (
            sides,
            slants,
            raw.FPDF_SEGMENT_BEZIERTO in kinds,
            Box(min(xs), min(ys), max(xs), max(ys)),
        )
