"""A table's entries in `datavalid.yml`, put in among what people have written there."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from dqmill.core import DqError, read_document
from dqmill.rules import Datavalid, DatavalidSchema
from dqmill.tables import FILE_AND_LINE

_RULES = {
    "parse_dates": "description: 'A date, as YYYY-MM-DD'",
    "parse_datetimes": "description: 'A date and time, as YYYY-MM-DDTHH:MM'",
    "parse_money": "float: true",
    "parse_numbers": "float: true",
    "parse_percentages": "float: true",
}
_TRACE_RULES = dict(zip(FILE_AND_LINE, ["no_na: true", "no_na: true, integer: true"], strict=True))


class Schemas:
    """The text of the file, which only ever gains lines."""

    def __init__(self, path: Path) -> None:
        self.path = path
        is_stated = path.exists() and read_document(path, is_yaml=True)
        self._stated = Datavalid.load(path) if is_stated else None
        self.text = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""

    def of(self, table: str) -> DatavalidSchema | None:
        """As it was on the disk."""
        stated = self._stated
        return (stated.files.get(_file(table)) or stated.schemas.get(table)) if stated else None

    def ensure(self, table: str, rules: Mapping[str, str]) -> None:
        """Add what is lacking: the table's schema, some of its columns, or its file."""
        name = schema.name if (schema := self.of(table)) else table
        listed = self._section("schemas").get(name)
        present = [column["name"] for column in (listed or {}).get("columns") or []]
        entries = [f"- {_column(*entry)}" for entry in rules.items() if entry[0] not in present]
        if listed and entries:
            self._insert(["schemas", name, "columns"], entries)
        elif not listed and not schema:
            columns = (f"    {entry}" for entry in entries)
            self._insert(["schemas"], [f"{_scalar(table)}:", "  columns:", *columns])
        if _file(table) not in self._section("files"):
            self._insert(["files"], [f"{_scalar(_file(table))}: {{schema: {_scalar(table)}}}"])

    def to_bytes(self) -> bytes:
        return self.text.encode(errors="surrogateescape")

    def _section(self, key: str) -> dict[str, Any]:
        try:
            return (yaml.safe_load(self.text) or {}).get(key) or {}
        except yaml.YAMLError:
            raise DqError(
                "This file has to be updated.", file=self.path, advice="Save it as UTF-8."
            ) from None

    def _insert(self, keys: list[str], block: list[str]) -> None:
        self.text = _inserted(self.text, keys, block, self.path)


def rules_for(cleaners: Mapping[str, str | None]) -> dict[str, str]:
    return {
        name: _RULES.get(cleaner or "", "") for name, cleaner in cleaners.items()
    } | _TRACE_RULES


def _file(table: str) -> str:
    return f"fuse/{table}.csv"


def _column(name: str, rule: str | None) -> str:
    return f"{{name: {_scalar(name)}{f', {rule}' if rule else ''}}}"


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"\w[\w/.-]*", text) and yaml.safe_load(text) == text
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())


def _inserted(text: str, keys: list[str], block: list[str], path: Path) -> str:
    """With the block in the mapping or list under the keys. The result is checked by reading it."""
    addition = yaml.safe_load("\n".join(block))
    expected = holder = yaml.safe_load(text) or {}
    for key in keys[:-1]:
        holder = holder[key]
    present = holder.get(keys[-1]) or type(addition)()
    holder[keys[-1]] = present + addition if isinstance(present, list) else present | addition
    try:
        changed = _spliced(text, keys, block, addition)
        if yaml.safe_load(changed) == expected:
            return changed
    except (yaml.YAMLError, LookupError):
        pass
    raise DqError(
        "The table's schema cannot be added to this file as it is laid out.",
        file=path,
        advice="\n".join([f"Add this under {': '.join(keys)}, and run `dq add` again:", *block]),
    )


def _spliced(text: str, keys: list[str], block: list[str], addition: Any) -> str:
    ending = "\r\n" if "\r\n" in text else "\n"
    text += ending * (bool(text) and not text.endswith("\n"))

    def lines(indent: int) -> str:
        return "".join(f"{' ' * indent}{line}{ending}" for line in block)

    node: Any = yaml.compose(text)
    label = None
    for key in keys:
        entries = {name.value: (name, value) for name, value in (node.value if node else [])}
        if key not in entries and len(keys) == 1:
            section = f"{key}:{ending}{lines(2)}"
            at = _line_start(text, entries["schemas"][0]) if "schemas" in entries else len(text)
            return text[:at] + section + text[at:]
        label, node = entries[key]
    assert label
    if not node.value:
        after = text.index("\n", node.end_mark.index) + 1
        head = text[: node.start_mark.index].rstrip(" ") + text[node.end_mark.index : after]
        return head + lines(label.start_mark.column + 2) + text[after:]
    if node.flow_style:
        at = node.end_mark.index - 1
        flow = yaml.safe_dump(addition, default_flow_style=True, sort_keys=False, width=2**30)
        comma = "" if text[:at].rstrip().endswith(",") else ", "
        return text[:at] + comma + flow.strip()[1:-1] + text[at:]
    if isinstance(node, yaml.MappingNode):
        # In alphabetical order, two branches' tables are likelier to fall in different places.
        later = [name for name, _ in node.value if name.value > next(iter(addition))]
        if later:
            at = _line_start(text, later[0])
            return text[:at] + lines(later[0].start_mark.column) + text[at:]
    last = node
    while not isinstance(last, yaml.ScalarNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    at = text.index("\n", last.end_mark.index - 1) + 1
    first = text[text.rfind("\n", 0, node.start_mark.index) + 1 :]
    return text[:at] + lines(len(first) - len(first.lstrip(" "))) + text[at:]


def _line_start(text: str, node: yaml.Node) -> int:
    """Above the comments that stand over it."""
    above = text[: text.rfind("\n", 0, node.start_mark.index) + 1].splitlines(keepends=True)
    comment = " " * node.start_mark.column + "#"
    while len(above) > 1 and above[-1].startswith(comment):
        above.pop()
    return sum(map(len, above))
