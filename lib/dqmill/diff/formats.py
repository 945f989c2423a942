"""Diffs as text in each format. Rows are written as they are decoded, so any number will fit."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from dqmill.diff.markup import markdown
from dqmill.diff.result import ROWS_SHOWN, Diff, column_news, counts_text, lines, one_line
from dqmill.diff.sides import EXTRA
from dqmill.pages import template
from dqmill.tables import csv_line, inert

DEFAULT_LIMITS = {"text": ROWS_SHOWN, "html": 500, "json": None, "csv": None, "markdown": 0}
_CSV_HEADER = ["table", "change", "key", "old_line", "new_line", "column", "old", "new"]
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def format_diff(found: Diff | Mapping[str, Diff], form: str, limit: int | None) -> Iterator[str]:
    """One diff, or several by their tables' names, with at most `limit` rows of each kind."""
    tables = {"": found} if isinstance(found, Diff) else found
    writers = {"text": _text, "json": _json, "csv": _csv, "html": _html, "markdown": markdown}
    return writers[form](tables, limit)


def _text(tables: Mapping[str, Diff], limit: int | None) -> Iterator[str]:
    if "" not in tables:
        width = max(map(len, tables), default=0)
        for name, found in tables.items():
            yield f"{one_line(name):<{width}}  {counts_text(found.counts())}\n"
    for name, found in tables.items():
        if not name or found.differs:
            yield "\n" if name else ""
            yield from (f"{line}\n" for line in lines(found, limit))


def _json(tables: Mapping[str, Diff], limit: int | None) -> Iterator[str]:
    if "" in tables:
        yield from _json_object(tables[""], limit)
    else:
        yield "{\n"
        for kind in ("added", "removed", "changed"):
            yield f'"{kind}": {sum(getattr(found, kind) for found in tables.values())},\n'
        yield '"tables": {'
        for number, (name, found) in enumerate(tables.items()):
            yield f"{',' * bool(number)}\n{_encode(name)}: "
            yield from _json_object(found, limit)
        yield "}\n}"
    yield "\n"


def _json_object(found: Diff, limit: int | None) -> Iterator[str]:
    facts = ("unchanged", "repeated", "old", "new", "key", "old_rows", "new_rows", "notes", "lost")
    head = found.counts() | {name: getattr(found, name) for name in facts}
    head["changes_by_column"] = [
        {
            "column": column,
            "changed": count,
            "commonest": [{"old": old, "new": new, "count": times} for old, new, times in pairs],
        }
        for column, count, pairs in found.changes_by_column
    ]
    lists: dict[str, Iterable[dict[str, Any]]] = {
        "repeated_keys": (repeat._asdict() for repeat in found.repeated_keys(limit)),
        "lost_values": (value._asdict() for value in found.lost_values(limit)),
        "added_rows": (row._asdict() for row in found.added_rows(limit)),
        "removed_rows": (row._asdict() for row in found.removed_rows(limit)),
        "changed_rows": (
            {
                "key": {name: cells[name] for name in found.key},
                "old_line": old_line,
                "new_line": new_line,
                "cells": {name: {"old": was, "new": cells[name]} for name, was in old.items()},
            }
            for old_line, new_line, cells, old in found.changed_rows(limit)
        ),
    }
    yield "{" + ",".join(f'\n"{name}": {_encode(value)}' for name, value in head.items())
    for name, items in lists.items():
        yield f',\n"{name}": ['
        rows, comma = iter(items), ""
        while some := list(islice(rows, 1000)):
            yield f"{comma}\n" + ",\n".join(map(_encode, some))
            comma = ","
        yield "]"
    yield "\n}"


def _csv(tables: Mapping[str, Diff], limit: int | None) -> Iterator[str]:
    yield f"{csv_line(_CSV_HEADER)}\n"
    for name, found in tables.items():
        for record in _records(found, limit):
            yield csv_line([inert(str(cell)) for cell in (name, *record)]) + "\n"


def _records(found: Diff, limit: int | None) -> Iterator[tuple[object, ...]]:
    """A record for each cell, so that tables with different columns fit one file."""

    def key(cells: Mapping[str, str]) -> str:
        return csv_line([cells[name] for name in found.key], "|")

    for kind in ("added", "removed", "moved"):
        for name in getattr(found.columns, kind):
            yield f"column {kind}", "", "", "", name, "", ""
    for was, name in found.columns.renamed.items():
        yield "column renamed", "", "", "", name, was, name
    for name, line, cells, was in found.lost_values(limit):
        yield "lost", key(cells), line, "", name, was, ""
    for cells, before, after in found.repeated_keys(limit):
        yield "repeated key", key(cells), "", "", "", before, after
    for old_line, new_line, cells, old in found.changed_rows(limit):
        for name, was in old.items():
            yield "changed", key(cells), old_line, new_line, name, was, cells[name]
    for line, cells in found.added_rows(limit):
        row = key(cells)
        yield from (("added", row, "", line, name, "", cell) for name, cell in cells.items())
    for line, cells in found.removed_rows(limit):
        row = key(cells)
        yield from (("removed", row, line, "", name, cell, "") for name, cell in cells.items())


def _html(tables: Mapping[str, Diff], limit: int | None) -> Iterator[str]:
    return template("diff/diff.html").generate(
        tables=tables,
        limit=limit,
        counts_text=counts_text,
        column_news=column_news,
        extra=EXTRA.strip(),
    )
