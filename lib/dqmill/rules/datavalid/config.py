"""`datavalid.yml`: named schemas, and the files that must meet them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from dqmill.rules.datavalid.columns import Column
from dqmill.rules.datavalid.tasks import DATE_TASKS, Task
from dqmill.rules.documents import Node, load_document
from dqmill.rules.rule import Facts, Fault, Header, Rule, RuleSet, Verdict, fitted, listed
from dqmill.rules.structure import line_rule

_OWN_LAYOUT = (
    "datavalid would refuse this datavalid.yml: it needs each file to name one of the `schemas`."
)


class DatavalidSchema(RuleSet):
    def __init__(self, name: str, columns: list[Node], tasks: list[Node]) -> None:
        self.name = name
        self.columns = list(map(Column, columns))
        self.tasks = list(map(Task, tasks))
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
        return cls(load_document(path), Path(path).parent)

    def to_markdown(self) -> str:
        from dqmill.rules.datavalid.markdown import document

        return document(self)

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

    def judge(facts: Facts) -> Verdict:
        assert rule.judge
        note = (
            "datavalid would let the short rows pass." if facts.layout.noted("short_row") else None
        )
        return rule.judge(facts)._replace(note=note)

    return replace(rule, judge=judge)
