"""The data dictionary of a `datavalid.yml`."""

import re

from dqmill.rules.datavalid.columns import Column
from dqmill.rules.datavalid.config import Datavalid, DatavalidSchema

_SWITCHES = {
    "no_na": "required",
    "unique": "unique",
    "integer": "whole number",
    "float": "number",
    "title_case": "title case",
}


def document(config: Datavalid) -> str:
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
