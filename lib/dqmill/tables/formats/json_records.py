"""JSON records and JSON Lines. Numbers keep their spelling, and nested values stay JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from dqmill.tables import limits
from dqmill.tables.errors import AmbiguousFileError, EmptyFileError, LimitError, UnreadableFileError
from dqmill.tables.grid import Content, Grid

# A comment or a code fence may come first: the file is then faulty JSON, and no CSV.
JSON_START = re.compile(
    rb"\s*+(?>(?:(?://|#|```).*\s++)*)"
    rb'(?:\[\s*(?:[{\[]|\]\s*\Z|"[^"\n]*"\s*[,\]]|[-\d.]+\s*,)|\{\s*["}])'
)
_SPACE = re.compile(r"\s*")
_ROWS_AT_ONCE = 50_000


class _Number(str):
    """A number, as it was written."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(
            key for key, first in zip(keys, [*record, None], strict=False) if key != first
        )
        raise AmbiguousFileError(f'A record has the key "{repeated}" twice.', advice="Rename one.")
    return record


_decode = json.JSONDecoder(
    parse_float=_Number, parse_int=_Number, parse_constant=_Number, object_pairs_hook=_object
).raw_decode


def parse_json(blocks: Iterable[bytes]) -> Content:
    text = limits.held_whole(blocks).decode()
    try:
        kind, found = _records(text)
        return _content(kind, [record for _, record in found], _lines(text, found))
    except json.JSONDecodeError as error:
        raise UnreadableFileError(
            f"This is not valid JSON: {error.msg}.",
            line=error.lineno,
            advice="Correct it, and check that the file is not cut off.",
        ) from None
    except RecursionError:
        raise LimitError("The JSON is nested too deeply to be a table.") from None


def _skip(text: str, position: int) -> int:
    return _SPACE.match(text, position).end()  # type: ignore[union-attr]


def _records(text: str) -> tuple[str, list[tuple[int, Any]]]:
    """The format, and each record with its position in the text."""
    found = []
    position = _skip(text, 0)
    while position < len(text):
        value, end = _decode(text, position)
        found.append((position, value))
        position = _skip(text, end)
    start, value = found[0]
    if len(found) > 1:
        return "jsonl", found
    if isinstance(value, list):
        return "json", list(_items(text, start))
    lists = [key for key, inner in value.items() if isinstance(inner, list) and _are_records(inner)]
    if not lists:
        return "jsonl", found
    if len(lists) > 1:
        raise AmbiguousFileError(
            f"Several keys hold records: {', '.join(lists)}.",
            advice="Save the list that you want as a file of its own.",
        )
    members = list(_items(text, start))
    position = next(
        at for (_, key), (at, _) in zip(members[::2], members[1::2], strict=True) if key == lists[0]
    )
    return "json", list(_items(text, position))


def _are_records(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _items(text: str, start: int) -> Iterator[tuple[int, Any]]:
    """The values in a valid list, or the keys and values in a valid object, with positions."""
    position = _skip(text, start + 1)
    while text[position] not in "]}":
        value, end = _decode(text, position)
        yield position, value
        position = _skip(text, end)
        if text[position] in ",:":
            position = _skip(text, position + 1)


def _lines(text: str, found: Iterable[tuple[int, Any]]) -> list[int]:
    lines, line, counted_to = [], 1, 0
    for position, _ in found:
        line += text.count("\n", counted_to, position)
        lines.append(line)
        counted_to = position
    return lines


def _content(kind: str, records: list[Any], lines: list[int]) -> Content:
    if not any(records):
        raise EmptyFileError("The JSON holds no records.")
    shape = type(records[0])
    for record, line in zip(records, lines, strict=True):
        if type(record) is not shape or shape not in (list, dict):
            raise UnreadableFileError(
                "This JSON is not a table: the records must be all objects or all lists.", line=line
            )
    names = None
    if shape is dict:
        names = list({key: None for record in records for key in record})
        limits.check_area(len(records) if len(names) > 100 else 1, len(names))
    grids = []
    for start in range(0, len(records), _ROWS_AT_ONCE):
        batch = records[start : start + _ROWS_AT_ONCE]
        values = (map(record.get, names) for record in batch) if names else batch
        rows = [[cell if isinstance(cell, str) else _text(cell) for cell in row] for row in values]
        grids.append(Grid.from_rows(rows, lines[start : start + _ROWS_AT_ONCE]))
    return Content(kind, iter(grids), names, verbatim=True)


def _text(value: Any) -> str:
    return "" if value is None else _spelled(value)


def _spelled(value: Any) -> str:
    if isinstance(value, _Number):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled, value))}]"
    if isinstance(value, dict):
        members = (f"{_spelled(key)}: {_spelled(inner)}" for key, inner in value.items())
        return f"{{{', '.join(members)}}}"
    return json.dumps(value, ensure_ascii=False)
