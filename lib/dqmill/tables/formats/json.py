"""JSON records and JSON Lines. Numbers keep their spelling, and nested values stay JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from dqmill.tables import limits
from dqmill.tables.cell_text import note_types
from dqmill.tables.errors import (
    AmbiguousFileError,
    EmptyFileError,
    LimitError,
    UnreadableFileError,
    argument,
)
from dqmill.tables.formats import OpenText
from dqmill.tables.formats.geojson import flattened
from dqmill.tables.formats.text import refuse_other_text
from dqmill.tables.grid import Content, Grid
from dqmill.tables.options import Options
from dqmill.tables.table import Note

_SPACE = re.compile(r"\s*")
_AFTER = re.compile(r"\s*([,:\]}]?)\s*")
_HOLDS_RECORDS = re.compile(r"\[\s*[{\[]")
# How many objects may be wrapped around the list of records, as in {"result": {"records": [...]}}.
_MOST_WRAPPERS = 3
# By its path, where each list of records starts, and whether they are all objects.
_Lists = dict[str, tuple[int, bool]]


class Number(str):
    """A number, as it was written."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    limits.check_columns(len(pairs))
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(
            key for key, first in zip(keys, [*record, None], strict=False) if key != first
        )
        raise AmbiguousFileError(f'A record has the key "{repeated}" twice.', advice="Rename one.")
    return record


_decode = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=_object
).raw_decode


class Document:
    """JSON that is decoded a record at a time, as decoded values take many times their text."""

    def __init__(self, text: str) -> None:
        self.text = text
        # The keys that lead to the records, where an object is wrapped around them.
        self.member: str | None = None
        self.position = _SPACE.match(text).end()  # type: ignore[union-attr]

    def records(self, member: str | None) -> tuple[str, Iterator[tuple[int, Any]]]:
        """The format, and each record with its line."""
        start = self.position
        if self._is_json_lines():
            return "jsonl", self._numbered(self._values())
        if self.text[start] == "[":
            return "json", self._numbered(self._items(then_ends=True))
        lists: _Lists = {}
        has_cells = self.text[start] != "{" or self._find_lists("", lists)
        is_alone, self.position = self.position == len(self.text), start
        # A list of lists may be rows or coordinates, so it is read only by name.
        if is_alone and (member in lists or any(of_objects for _, of_objects in lists.values())):
            self.member = self._chosen(list(lists), member)
            self.position, _ = lists[self.member]
            return "json", self._numbered(self._items())
        if is_alone and not has_cells:
            raise UnreadableFileError(
                "This JSON holds no list of records. It may be laid out by column or by key.",
                advice="Save it as a list of objects, one for each row.",
            )
        return "jsonl", self._numbered(self._values())

    def _is_json_lines(self) -> bool:
        """Whether the first line is a whole value, and more follows."""
        end = self.text.find("\n", self.position, self.position + limits.ROW_BYTES)
        if end < 0 or _SPACE.fullmatch(self.text, end):
            return False
        try:
            _decode(self.text[self.position : end])
        except json.JSONDecodeError:
            return False
        return True

    def _chosen(self, names: list[str], member: str | None) -> str:
        if member in names or (member is None and len(names) == 1):
            return member or names[0]
        missing = "" if member is None else f'There is no member "{member}". '
        raise AmbiguousFileError(
            f"{missing}{'Several keys hold' if names[1:] else 'One key holds'} records: "
            f"{', '.join(names[:20])}.",
            advice=f"Choose one with {argument('member', names[-1])}.",
        )

    def _find_lists(self, prefix: str, lists: _Lists, depth: int = 1) -> bool:
        """Pass an object, noting where its lists of records start. Says if it has plain values."""
        has_cells, count = False, 0
        is_over = self._open("}")
        while not is_over:
            limits.check_columns(count := count + 1)
            if not self.text.startswith('"', self.position):
                raise json.JSONDecodeError("Expecting a key in quotes", self.text, self.position)
            name = prefix + self._value()
            self._expect(":")
            has_cells |= not self.text.startswith(("{", "["), self.position)
            if _HOLDS_RECORDS.match(self.text, self.position):
                start = self.position
                lists[name] = start, {type(item) for _, item in self._items()} == {dict}
            elif self.text.startswith("{", self.position) and depth < _MOST_WRAPPERS:
                self._find_lists(f"{name}.", lists, depth + 1)
            else:
                self._value()
            is_over = self._expect(",}") == "}"
        return has_cells

    def _items(self, then_ends: bool = False) -> Iterator[tuple[int, Any]]:
        is_over = self._open("]")
        while not is_over:
            yield self.position, self._value()
            is_over = self._expect(",]") == "]"
        if then_ends and self.position < len(self.text):
            raise json.JSONDecodeError("Extra data", self.text, self.position)

    def _values(self) -> Iterator[tuple[int, Any]]:
        while self.position < len(self.text):
            yield self.position, self._value()
            self._expect("")

    def _numbered(self, values: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        line, counted_to = 1, 0
        for position, value in values:
            line += self.text.count("\n", counted_to, position)
            counted_to = position
            yield line, value

    def _value(self) -> Any:
        value, self.position = _decode(self.text, self.position)
        return value

    def _open(self, closing: str) -> bool:
        """Enter a list or an object, and say whether it is empty."""
        self.position = _SPACE.match(self.text, self.position + 1).end()  # type: ignore[union-attr]
        return self.text.startswith(closing, self.position) and bool(self._expect(closing))

    def _expect(self, marks: str) -> str:
        """Pass one of these marks and the space around it, or just space if there are none."""
        found = _AFTER.match(self.text, self.position)
        if found is None or found[1] not in (list(marks) or [""]):
            wanted = " or ".join(map(repr, marks)) or "another record"
            raise json.JSONDecodeError(f"Expecting {wanted}", self.text, self.position)
        self.position = found.end()
        return found[1]


_ROWS_AT_ONCE = 50_000


def parse(text: OpenText, options: Options) -> Content:
    refuse_other_text(text.start)
    document = Document(limits.held_whole(chain([text.start], text.rest)).decode())
    member = options.member
    try:
        kind, records = document.records(member)
        if not member and '"Feature"' in document.text:
            records = ((line, flattened(record)) for line, record in records)
        content = _content(kind, records)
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
    types: dict[int, frozenset[str]] = {}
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
        seen = {tuple(map(type, row)) for row in _cells(values, names)}
        note_types(types, ([float if kind is Number else kind for kind in row] for row in seen))
        cells = _cells(values, names)
        rows = [[cell if isinstance(cell, str) else _text(cell) for cell in row] for row in cells]
        grids.append(Grid.from_rows(rows, lines))
    if not filled:
        raise EmptyFileError("The JSON holds no records.")
    if shape is list:
        return Content(kind, iter(grids), types=types)
    for grid in grids:
        grid.widths[:] = len(names)
    # An escape can spell half a character, which no file can hold.
    header = [name.encode(errors="replace").decode() for name in names]
    return Content(kind, iter(grids), header, verbatim=True, types=types)


def _cells(records: Iterable[Any], names: Iterable[str]) -> Iterator[Iterable[Any]]:
    return (map(record.get, names) if type(record) is dict else record for record in records)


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
