"""A custom model's table fields, as tables."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dqmill.notes import say
from dqmill.pdf.azure.layout import Json, cell_text, page_number
from dqmill.pdf.azure.replies import Reply
from dqmill.pdf.shapes import DOUBTFUL_BELOW
from dqmill.pdf.table import Doubt, Extraction, PdfTable, distinct_names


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
