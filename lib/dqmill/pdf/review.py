"""A picture of a page with the grid that was found drawn over it."""

from pathlib import Path

from dqmill.core import replacing
from dqmill.pdf.shapes import Grid
from dqmill.pdf.words import View
from PIL import Image, ImageDraw, ImageFont

_LONGEST_SIDE = 1100
# Sixteen colours, of which thirteen are greys, make a small file quickly.
_GREYS = 13
_BODY, _HEADER, _DOUBT = range(_GREYS, 16)
_PALETTE = [
    *(round(255 * grey / (_GREYS - 1)) for grey in range(_GREYS) for _ in "rgb"),
    *(0, 110, 255),
    *(0, 160, 60),
    *(235, 0, 0),
]
_NEAREST_GREY = [round(value * (_GREYS - 1) / 255) for value in range(256)]


def picture_of(view: View) -> tuple[Image.Image, float]:
    """The upright page in grey, and its pixels per point."""
    scale = _LONGEST_SIDE / max(view.width, view.height)
    return view.picture(scale), scale


def draw_review(picture: Image.Image, scale: float, grids: list[Grid], path: Path) -> None:
    image = picture.point(_NEAREST_GREY)
    image.putpalette(_PALETTE)
    pen = ImageDraw.Draw(image)
    for grid in grids:
        xs, ys = (sorted(edge * scale for edge in edges) for edges in (grid.xs, grid.ys))
        empty = {(row, column) for row in range(len(ys) - 1) for column in range(len(xs) - 1)}
        doubts = []
        for cell in grid.cells:
            bottom, right = cell.row + cell.row_span, cell.column + cell.column_span
            empty -= {(r, c) for r in range(cell.row, bottom) for c in range(cell.column, right)}
            box = xs[cell.column], ys[cell.row], xs[right], ys[min(bottom, len(ys) - 1)]
            pen.rectangle(box, outline=_HEADER if cell.row < grid.header_rows else _BODY)
            if cell.is_doubtful:
                doubts.append(box)
        for row, column in empty:
            box = xs[column], ys[row], xs[column + 1], ys[row + 1]
            pen.rectangle(box, outline=_HEADER if row < grid.header_rows else _BODY)
        for box in doubts:
            pen.rectangle(box, outline=_DOUBT, width=2)
    _draw_scales(pen, image.size, scale)
    with replacing(path) as draft:
        image.save(draft, "PNG", compress_level=1, bits=4)


def _draw_scales(pen: ImageDraw.ImageDraw, size: tuple[int, int], scale: float) -> None:
    """Points along the top and the left, from which to read an area or columns."""
    font = ImageFont.load_default_imagefont()
    for points in range(50, int(max(size) / scale), 50 * max(1, int(0.7 / scale))):
        at = points * scale
        pen.line((at, 0, at, 8), _BODY)
        pen.text((at + 3, 0), str(points), _BODY, font)
        pen.line((0, at, 8, at), _BODY)
        pen.text((1, at + 1), str(points), _BODY, font)
