"""Finding the records in JSON text. Numbers keep their spelling."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dqmill.tables import limits
from dqmill.tables.errors import AmbiguousFileError, UnreadableFileError, argument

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
