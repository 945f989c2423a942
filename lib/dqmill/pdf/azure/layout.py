"""The layout model's tables, as the grids that the local route also makes."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dqmill.pdf.azure.replies import Reply
from dqmill.pdf.shapes import Cell, Grid

Json = dict[str, Any]
_SELECTION_MARK = re.compile(":(?:un)?selected:")
_POINTS_PER_INCH = 72
_MOST_CELLS = 5_000_000


def cell_text(content: str, trim_marks: bool) -> str:
    return " ".join((_SELECTION_MARK.sub(" ", content) if trim_marks else content).split())


def page_number(element: Json, default: int) -> int:
    """The page within its batch on which a table, cell or field starts."""
    return next((region["pageNumber"] for region in element.get("boundingRegions") or []), default)


def grids_of(reply: Reply, trim_marks: bool) -> Iterator[tuple[int, int, Grid]]:
    """The page, the table's index in the reply, and the grid, for each table on each page."""
    words = sorted(
        (word["span"]["offset"], word.get("confidence", 1.0))
        for page in reply.result["pages"]
        for word in page.get("words") or []
    )
    for index, table in enumerate(reply.result.get("tables") or []):
        pages_of_rows: dict[int, int] = {}
        by_page: dict[int, list[Json]] = defaultdict(list)
        _require_in_bounds(table)
        for cell in table["cells"]:
            page = pages_of_rows.setdefault(
                cell["rowIndex"], page_number(cell, page_number(table, 1))
            )
            by_page[page].append(cell)
        for page, cells in sorted(by_page.items()):
            first = min(cell["rowIndex"] for cell in cells)
            placed = [
                Cell(
                    cell["rowIndex"] - first,
                    cell["columnIndex"],
                    cell_text(cell.get("content", ""), trim_marks),
                    cell.get("rowSpan", 1),
                    cell.get("columnSpan", 1),
                    _confidence(cell, words),
                )
                for cell in cells
            ]
            headed = {
                cell["rowIndex"] - first for cell in cells if cell.get("kind") == "columnHeader"
            }
            height = max(cell.row + cell.row_span for cell in placed)
            header_rows = next(row for row in range(height + 1) if row not in headed)
            title = cell_text((table.get("caption") or {}).get("content", ""), trim_marks)
            ys = [float(row) for row in range(height + 1)]
            yield (
                reply.page(page),
                index,
                Grid(placed, _edges(cells, table["columnCount"]), ys, header_rows, title),
            )


def _require_in_bounds(table: Json) -> None:
    cells, height, width = table["cells"], table["rowCount"], table["columnCount"]
    places = {(cell["rowIndex"], cell["columnIndex"]) for cell in cells}
    inside = all(
        0 <= cell[f"{axis}Index"] < cell[f"{axis}Index"] + cell.get(f"{axis}Span", 1) <= count
        for cell in cells
        for axis, count in (("row", height), ("column", width))
    )
    if not inside or len(places) < len(cells) or height * width > _MOST_CELLS:
        raise ValueError("a table's cells do not fit its rows and columns")


def _confidence(cell: Json, words: list[tuple[int, float]]) -> float:
    """Cells have no confidence, but the words in them do."""
    return min(
        (
            confidence
            for span in cell.get("spans") or []
            for _, confidence in words[
                bisect_left(words, (span["offset"],)) : bisect_left(
                    words, (span["offset"] + span["length"],)
                )
            ]
        ),
        default=1.0,
    )


def _edges(cells: list[Json], count: int) -> list[float]:
    edges: dict[int, float] = {}
    for cell in cells:
        for region in cell.get("boundingRegions") or []:
            xs = [x * _POINTS_PER_INCH for x in region.get("polygon", [0])[::2]]
            edges[cell["columnIndex"]] = min(xs)
            edges[cell["columnIndex"] + cell.get("columnSpan", 1)] = max(xs)
    return [edges.get(column, column * _POINTS_PER_INCH) for column in range(count + 1)]
