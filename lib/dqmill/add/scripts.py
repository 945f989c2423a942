"""The scripts that `dq add` drafts, and the lists in them that a later `dq add` extends."""

import ast
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dqmill.core import DqError

_LINE_LENGTH = 88

_CLEAN = '''\
"""Every file's rows under one header. What is particular to a file is in the hand tables."""

from dqmill import data, write
from dqmill.clean import {imports}

{files}
{columns}

if __name__ == "__main__":
    intake = Intake(FILES, data("hand/{table}"))
    rows = intake.stack(COLUMNS)
    rows = intake.correct(rows)
{steps}\
    write(rows, data("clean/{table}.csv"))
    write(intake.account(rows), data("clean/{table}/files.csv"))
    write(intake.set_aside(), data("clean/{table}/set_aside.csv"))
'''
_FUSE = '''\
"""The table in the order of its schema, once its rows have passed the schema's rules."""

from dqmill import data, read, write
{imports}from dqmill.fuse import arrange

if __name__ == "__main__":
    rows = read(data("clean/{table}.csv"))
{steps}\
    write(arrange(rows, {schema}), data("fuse/{table}.csv"))
'''
_FETCH = """\
from dqmill import data
from dqmill.fetch import fetch

# Each file's name, and the URL that it comes from.
{sources}

if __name__ == "__main__":
    fetch(SOURCES, data("fetched/{table}"))
"""


class Dating(NamedTuple):
    """The column that dates the rows, and those that say only how their file was made."""

    day: str
    ignored: list[str]


def literal(text: str) -> str:
    """Python for a text. Whatever does not print is escaped."""
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else ascii(text)


def listed(start: str, items: Iterable[str], end: str, indent: str = "") -> str:
    """On one line if that fits, and else an item a line."""
    items = list(items)
    line = f"{indent}{start}{', '.join(items)}{end}"
    if len(line) <= _LINE_LENGTH:
        return line
    return "\n".join([indent + start, *(f"{indent}    {item}," for item in items), indent + end])


def files_item(folder: str, table: str) -> str:
    return f'data("{folder}/{table}")'


def clean_script(
    table: str, folders: Sequence[str], cleaners: Mapping[str, str | None], dating: Dating | None
) -> str:
    by_cleaner = defaultdict(list)
    for column, cleaner in cleaners.items():
        if cleaner:
            by_cleaner[cleaner].append(literal(column))
    steps = [("convert", [cleaner, *columns]) for cleaner, columns in by_cleaner.items()]
    if dating:
        ignored = [f"ignore=[{', '.join(map(literal, dating.ignored))}]"] * bool(dating.ignored)
        steps.append(("leave_out_overlaps", [literal(dating.day), *ignored]))
    calls = (
        listed(f"rows = intake.{step}(", ["rows", *given], ")", "    ") for step, given in steps
    )
    imports = ["Intake", *sorted(by_cleaner)]
    wrapped = listed("from dqmill.clean import (", imports, ")")
    return _CLEAN.format(
        table=table,
        imports=wrapped.partition("import ")[2] if "\n" in wrapped else ", ".join(imports),
        files=listed("FILES = [", (files_item(folder, table) for folder in folders), "]"),
        columns=listed("COLUMNS = [", map(literal, cleaners), "]"),
        steps="".join(f"{call}\n" for call in calls),
    )


def fuse_script(table: str, schema: str, row_id: str | None) -> str:
    step = f'    rows = add_id(rows, {literal(row_id or "")}, ["source_file", "source_line"])\n'
    return _FUSE.format(
        table=table,
        schema=literal(schema),
        imports="from dqmill.clean import add_id\n" if row_id else "",
        steps=step if row_id else "",
    )


def fetch_items(addresses: Mapping[str, str]) -> list[str]:
    return [f"{literal(name)}: {literal(url)}" for name, url in addresses.items()]


def fetch_script(table: str, addresses: Mapping[str, str]) -> str:
    lines = "".join(f"    {item},\n" for item in fetch_items(addresses))
    return _FETCH.format(table=table, sources=f"SOURCES = {{\n{lines}}}")


class Script:
    """A script that exists, and that people may have edited. It is read, and never run."""

    def __init__(self, path: Path, source: bytes | None = None) -> None:
        self.path, self.source = path, source or path.read_bytes()
        try:
            self.tree = ast.parse(self.source)
        except (SyntaxError, ValueError) as error:
            line = getattr(error, "lineno", None)
            raise DqError("This is not valid Python.", file=path, line=line) from None

    def calls(self, name: str) -> list[ast.Call]:
        calls = (node for node in ast.walk(self.tree) if isinstance(node, ast.Call))
        return [call for call in calls if ast.unparse(call.func).rpartition(".")[2] == name]

    def texts(self, constant: str) -> list[str]:
        return _texts(ast.walk(self._collection(constant)))

    def names(self, text: str) -> bool:
        return text in _texts(ast.walk(self.tree))

    def cleaners(self, columns: Sequence[str], known: Iterable[str]) -> dict[str, str | None]:
        """Each column's cleaner, where it is one of the `known` and the script gives no options."""
        found: dict[str, str | None] = dict.fromkeys(columns)
        for call in self.calls("convert"):
            is_plain = len(call.args) > 2 and not call.keywords
            if is_plain and (name := ast.unparse(call.args[1])) in known:
                found |= {column: name for column in _texts(call.args[2:]) if column in found}
        return found

    def dating(self, columns: Sequence[str]) -> Dating | None:
        """What it gives to `leave_out_overlaps`, if that is spelt out and among the columns."""
        for call in self.calls("leave_out_overlaps"):
            named = _texts(ast.walk(call))
            if named and set(named) <= set(columns):
                return Dating(named[0], named[1:])
        return None

    def has(self, constant: str) -> bool:
        return isinstance(self.value_of(ast.Name(constant)), ast.List | ast.Dict)

    def is_path(self, node: ast.expr) -> bool:
        return self.value_of(node) in self.calls("data")

    def value_of(self, node: ast.expr) -> ast.expr | None:
        """What a name is first given, and any other expression as it is."""
        if not isinstance(node, ast.Name):
            return node
        for found in ast.walk(self.tree):
            if isinstance(found, ast.Assign | ast.AnnAssign):
                targets = found.targets if isinstance(found, ast.Assign) else [found.target]
                if node.id in map(ast.unparse, targets):
                    return found.value
        return None

    def extended(self, constant: str, items: Sequence[str]) -> bytes:
        return self.with_items(self._collection(constant), items)

    def with_items(self, node: ast.List | ast.Dict, items: Sequence[str]) -> bytes:
        """The same bytes, with more items at the end of a list or a dict."""
        present = node.values if isinstance(node, ast.Dict) else node.elts
        close = self._end(node) - 1
        last = self._end(present[-1]) if present else close
        gap, newline, indent = self.source[last:close].rpartition(b"\n")
        comma = b"," * (bool(present) and not (gap + indent).lstrip(b") ").startswith(b","))
        if newline:
            added = b"".join(b"%s    %s,\n" % (indent, item.encode()) for item in items)
            middle = comma + gap + newline + added + indent
        else:
            middle = indent + comma + b" " * bool(present) + ", ".join(items).encode()
        return self.source[:last] + middle + self.source[close:]

    def importing(self, module: str, name: str) -> bytes:
        """The same bytes, with this import after the other top-level ones, unless it is there."""
        imports = [node for node in self.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        if any((one.asname or one.name) == name for node in imports for one in node.names):
            return self.source
        lines = self.source.splitlines(keepends=True)
        at = imports[-1].end_lineno if imports else 0
        return b"".join([*lines[:at], f"from {module} import {name}\n".encode(), *lines[at:]])

    def before_writing(self, statements: Sequence[str]) -> bytes:
        """The same bytes, with more statements above `write(arrange(rows, ...), ...)`."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Expr) and ast.unparse(node).startswith("write(arrange(rows,"):
                lines = self.source.splitlines(keepends=True)
                indent = lines[node.lineno - 1][: node.col_offset]
                added = [indent + statement.encode() + b"\n" for statement in statements]
                return b"".join([*lines[: node.lineno - 1], *added, *lines[node.lineno - 1 :]])
        raise DqError(
            "This script has changed too much for `dq add` to extend it.",
            file=self.path,
            advice="\n".join(["Put in these lines, and run `dq add` again:", *statements]),
        )

    def _end(self, node: ast.expr) -> int:
        above = self.source.splitlines(keepends=True)[: (node.end_lineno or 1) - 1]
        return sum(map(len, above)) + (node.end_col_offset or 0)

    def _collection(self, constant: str) -> ast.List | ast.Dict:
        if isinstance(value := self.value_of(ast.Name(constant)), ast.List | ast.Dict):
            return value
        raise DqError(
            f"`dq add` needs {constant} written out in this script.",
            file=self.path,
            advice="Put it back, or add the files to a table of another name.",
        )


def _texts(nodes: Iterable[ast.AST]) -> list[str]:
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]
