"""JSON records and JSON Lines. Numbers keep their spelling, and nested values stay JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from dqmill.tables import limits
from dqmill.tables.errors import (
    EmptyFileError,
    LimitError,
    UnreadableFileError,
)
from dqmill.tables.formats.json_document import Document, Number
from dqmill.tables.grid import Content, Grid
from dqmill.tables.table import Note

# A comment or a code fence may come first: the file is then faulty JSON, and no CSV.
JSON_START = re.compile(
    rb"\s*+(?>(?:(?://|#|```).*\s++)*)"
    rb'(?:\[\s*(?:[{\[]|\]\s*\Z|"[^"\n]*"\s*[,\]]|[-\d.]+\s*,)|\{\s*["}])'
)
_ROWS_AT_ONCE = 50_000


def parse_json(blocks: Iterable[bytes], member: str | None) -> Content:
    document = Document(limits.held_whole(blocks).decode())
    try:
        content = _content(*document.records(member))
        if document.member and not member:
            content.notes = [Note("member", 0, (document.member,))]
        return content
    except json.JSONDecodeError as error:
        raise UnreadableFileError(
            f"This is not valid JSON: {error.msg}.",
            line=error.lineno,
            advice="Correct it, and check that the file is not cut off.",
        ) from None
    except RecursionError:
        raise LimitError("The JSON is nested too deeply to be a table.") from None


def _content(kind: str, records: Iterator[tuple[int, Any]]) -> Content:
    grids: list[Grid] = []
    names: dict[str, None] = {}
    shape, count, filled = None, 0, 0
    while batch := list(islice(records, _ROWS_AT_ONCE)):
        shape = shape or type(batch[0][1])
        for line, record in batch:
            if type(record) is not shape or shape not in (list, dict):
                raise UnreadableFileError(
                    "This JSON is not a table: the records must be all objects or all lists.",
                    line=line,
                )
        lines, values = zip(*batch, strict=True)
        count, filled = count + len(values), filled + sum(map(bool, values))
        limits.check_blank_lines(count - filled, filled, lines[-1])
        if shape is dict:
            names |= {key: None for record in values for key in record}
            limits.check_area(count if len(names) > 100 else 1, len(names))
        cells = (map(record.get, names) for record in values) if shape is dict else values
        rows = [[cell if isinstance(cell, str) else _text(cell) for cell in row] for row in cells]
        grids.append(Grid.from_rows(rows, lines))
    if not filled:
        raise EmptyFileError("The JSON holds no records.")
    if shape is list:
        return Content(kind, iter(grids))
    for grid in grids:
        grid.widths[:] = len(names)
    # An escape can spell half a character, which no file can hold.
    header = [name.encode(errors="replace").decode() for name in names]
    return Content(kind, iter(grids), header, verbatim=True)


def _text(value: Any) -> str:
    return "" if value is None else _spelled(value)


def _spelled(value: Any) -> str:
    if isinstance(value, Number):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled, value))}]"
    if isinstance(value, dict):
        members = (f"{_spelled(key)}: {_spelled(inner)}" for key, inner in value.items())
        return f"{{{', '.join(members)}}}"
    return json.dumps(value, ensure_ascii=False)
