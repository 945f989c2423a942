"""`datavalid.yml`: named schemas, the files that must meet them, and their data dictionary."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from dqmill.core import Node
from dqmill.project import Project
from dqmill.rules.datavalid.columns import Column
from dqmill.rules.datavalid.tasks import DATE_TASKS, ValidationTask
from dqmill.rules.documents import load_rules
from dqmill.rules.rule import Facts, Fault, Header, Judgement, Rule, RuleSet, fitted, listed
from dqmill.rules.structure import line_rule

_OWN_LAYOUT = (
    "datavalid would refuse this datavalid.yml: it needs each file to name one of the `schemas`."
)
_SWITCHES = {
    "no_na": "required",
    "unique": "unique",
    "integer": "whole number",
    "float": "number",
    "title_case": "title case",
}


class DatavalidSchema(RuleSet):
    def __init__(self, name: str, columns: list[Node], tasks: list[Node]) -> None:
        self.name = name
        self.columns = list(map(Column, columns))
        self.tasks = list(map(ValidationTask, tasks))
        first: dict[str, Column] = {}
        for node, column in zip(columns, self.columns, strict=True):
            if first.setdefault(column.name, column) is not column:
                raise node.error(f'The column "{column.name}" is listed twice.')
        self.fingerprint = Node([node.value for node in columns + tasks]).fingerprint()
        self.dated = any(task.checker in DATE_TASKS for task in self.tasks)

    def rules(self, header: Header) -> list[Rule]:
        absent = [column.name for column in self.columns if column.name not in header.numbers]
        rules = [_required_columns(header, absent, [column.name for column in self.columns])]
        rules += [rule for c in self.columns if c.name in header.numbers for rule in c.rules]
        return rules + [fitted(rule, header) for task in self.tasks for rule in task.rules]

    def table_schema(self) -> dict[str, Any]:
        return {"fields": [column.field() for column in self.columns]}


class Datavalid:
    """Takes the layout that datavalid runs, and also the one that its README describes."""

    def __init__(self, node: Node, folder: Path) -> None:
        node.only(["files", "schemas", "save_bad_rows_to"])
        self.folder = folder
        self.notes: list[str] = []
        saved = node["save_bad_rows_to"].get(str)
        self.bad_rows_file = folder / saved if saved else None
        self.schemas: dict[str, DatavalidSchema] = {}
        for name in node["schemas"].get(dict, {}):
            schema = node["schemas"][name]
            schema.only(["columns", "validation_tasks"])
            parts = schema["columns"].each(), schema["validation_tasks"].each()
            self.schemas[str(name)] = DatavalidSchema(str(name), *parts)
        self.files = {
            str(name): self._schema_of(str(name), node["files"][name])
            for name in node["files"].of(dict)
        }

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls(load_rules(path), Path(path).parent)

    @classmethod
    def of_project(cls, project: Project) -> Self:
        """Its tables go by their names in the data folder, also where the file is in the root."""
        found = cls(load_rules(project.schema_file), project.data_dir)
        if project.schema_file.parent != project.data_dir:
            prefix = f"{os.path.relpath(project.data_dir, project.root)}/"
            found.files = {name.removeprefix(prefix): own for name, own in found.files.items()}
        return found

    def to_markdown(self) -> str:
        return _data_dictionary(self)

    def _schema_of(self, file: str, node: Node) -> DatavalidSchema:
        node.only(["schema", "validation_tasks"])
        given = node["schema"]
        if isinstance(given.value, str):
            if node["validation_tasks"]:
                raise node["validation_tasks"].error("Move these tasks into the named schema.")
            return self.schemas[given.one_of(self.schemas)]
        if not given and not node["validation_tasks"]:
            raise given.error("Name the file's schema.")
        self.notes = [_OWN_LAYOUT]
        columns = [
            replace(given[name], value={**given[name].get(dict, {}), "name": name})
            for name in given.get(dict, {})
        ]
        return DatavalidSchema(file, columns, node["validation_tasks"].each())


def _required_columns(header: Header, absent: list[str], names: list[str]) -> Rule:
    near = {name: header.resembling(name) for name in absent}
    hints = {name: found and f"the table has {found}" for name, found in near.items()}
    rule = line_rule(
        "missing-header",
        f"the table must have the columns {listed(names)}",
        "Add or rename the column, or remove it from the schema.",
        lambda layout: [Fault(layout.header_line, name, hint) for name, hint in hints.items()],
    )

    def judge(facts: Facts) -> Judgement:
        assert rule.judge
        note = (
            "datavalid would let the short rows pass." if facts.layout.noted("short_row") else None
        )
        return rule.judge(facts)._replace(note=note)

    return replace(rule, judge=judge)


def _data_dictionary(config: Datavalid) -> str:
    lines = ["# Tables"]
    for schema in dict.fromkeys([*config.files.values(), *config.schemas.values()]):
        files = [_code(name) for name, used in config.files.items() if used is schema]
        lines += ["", f"## {_text(schema.name)}"]
        lines += ["", f"Files: {', '.join(files)}"] if files else []
        lines += _section(schema)
    return "\n".join(lines) + "\n"


def _section(schema: DatavalidSchema) -> list[str]:
    lines = []
    if schema.columns:
        lines += ["", "| Column | Description | Rules |", "| --- | --- | --- |"]
        lines += [
            f"| {_code(column.name)} | {_text(column.description)} | {_rules(column)} |"
            for column in schema.columns
        ]
    if schema.tasks:
        lines += ["", "Further rules:", ""]
        for task in schema.tasks:
            warning = " (warning only)" if task.rule.warn_only else ""
            lines.append(f"- **{_text(task.name)}**{warning}: {_text(task.rule.expected)}.")
    return lines


def _rules(column: Column) -> str:
    given = column.options
    rules = [words for switch, words in _SWITCHES.items() if given.get(switch)]
    if given.get("range"):
        rules.append("from {} to {}".format(*given["range"]))
    if given.get("options"):
        rules.append(f"one of {', '.join(_code(str(option)) for option in given['options'])}")
    if given.get("match_regex"):
        rules.append(f"matches {_code(given['match_regex'])}")
    return "; ".join(rules)


def _text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def _code(text: str) -> str:
    text = text.replace("|", r"\|").replace("\n", " ")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
