"""The tables in the replies of the layout model and of custom models."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from dqmill.notes import say
from dqmill.pdf.azure.replies import Reply
from dqmill.pdf.shapes import DOUBTFUL_BELOW, Cell, Grid
from dqmill.pdf.table import Doubt, Extraction, PdfTable, distinct_names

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


class Origin(NamedTuple):
    batch_index: int
    table_index: int


class _Record(NamedTuple):
    page: int
    origin: Origin
    cells: dict[str, Json]


def field_tables(
    source: str, replies: list[Reply], pages: list[int], trim_marks: bool
) -> tuple[Extraction, list[list[Origin]]]:
    """One table for each field, with every column that any of its rows has."""
    records: dict[str, list[_Record]] = defaultdict(list)
    single: set[str] = set()
    result, origins, wanted = Extraction(source), [], set(pages)
    for batch, reply in enumerate(replies, 1):
        for index, document in enumerate(reply.result.get("documents") or []):
            for name, field in (document.get("fields") or {}).items():
                if field.get("type") not in ("array", "object"):
                    single.add(name)
                number = page_number(field, page_number(document, 1))
                for row, cells in _rows(field):
                    placed = [n for part in (*cells.values(), row) if (n := page_number(part, 0))]
                    number = min(placed, default=number)
                    page = reply.page(number)
                    if not placed and len(reply.pages) > 1:
                        result.remarks[page] = "some rows came without a page of their own"
                    if page in wanted:
                        records[name].append(_Record(page, Origin(batch, index), cells))
    for name, found in records.items():
        keys = list(dict.fromkeys(key for record in found for key in record.cells))
        table = PdfTable(distinct_names(keys), [keys], name)
        result.tables.append(table)
        origins.append([record.origin for record in found])
        for number, record in enumerate(found, 1):
            cells_in_order = [record.cells.get(key) or {} for key in keys]
            table.rows.append([cell_text(_text(cell), trim_marks) for cell in cells_in_order])
            table.row_pages.append(record.page)
            result.doubts += [
                Doubt(len(result.tables), record.page, number, column, text, cell["confidence"])
                for column, (cell, text) in enumerate(
                    zip(cells_in_order, table.rows[-1], strict=True), 1
                )
                if cell.get("confidence") is not None and cell["confidence"] < DOUBTFUL_BELOW
            ]
    empty = wanted.difference(*(table.row_pages for table in result.tables))
    result.skipped = dict.fromkeys(sorted(empty), "the model found no rows")
    if single:
        say(f"Not tables, so only in the stored replies: {', '.join(sorted(single))}.")
    return result, origins


def _rows(field: Json) -> Iterator[tuple[Json, dict[str, Json]]]:
    for row in field.get("valueArray") or []:
        cells = (row.get("valueObject") or {}) if row.get("type") == "object" else {"value": row}
        if cells:
            yield row, {key: cell or {} for key, cell in cells.items()}
    # A table of fixed size names its rows.
    for name, row in (field.get("valueObject") or {}).items():
        yield row, {"row_name": {"content": name}, **(row.get("valueObject") or {"value": row})}


def _text(cell: Json) -> str:
    """As printed where the service says so, since its own value may drop zeros or swap a date."""
    values = (value for key, value in cell.items() if key.startswith("value") and value is not None)
    return cell.get("content") or str(next(values, ""))
