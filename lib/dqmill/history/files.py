"""History checks that a project keeps in `checks/`, as NAME.history.json or NAME.history.yml."""

from pathlib import Path
from typing import Any

from dqmill.core import DqError, short_path
from dqmill.history.check import OPTIONS, History
from dqmill.history.options import LISTS
from dqmill.project import Project
from dqmill.rules import BatchFolder, Node, Report, Result, TableResult, is_remote, load_document
from dqmill.store import Store


def load_history(file: str, project: Project) -> History:
    node = load_document(file)
    # YAML reads a bare `on` as true.
    node = Node({"on" if k is True else k: v for k, v in node.of(dict).items()}, node.file)
    node.only(["table", "asset", *OPTIONS])
    options = {key: _value(key, node[key]) for key in OPTIONS if node[key]}
    source: object
    if node["asset"]:
        source = BatchFolder.load(node["asset"].of(str), project)
    else:
        table = node["table"].of(str)
        source = table if is_remote(table) else project.data_dir / table
    with node.blamed():
        return History(source, **{"name": Path(file).name.partition(".")[0], **options})


def run_saved(history: History, store: Store) -> Report:
    """A table that cannot be measured is an error of this check, and does not stop the others."""
    try:
        return history.run(store)
    except DqError as error:
        name = history.name
        advice = error.advice or "Correct the table, or the check."
        result = Result(name, "io-error", None, "error", 0, "the table must be measured", advice, 1)
        result.found = f"{short_path(error.file)}: {error.problem}" if error.file else error.problem
        return Report([TableResult(name, error.file, 0, [], [result], rules=history.rules)])


def _value(key: str, node: Node) -> Any:
    if key in LISTS:
        return node.names()
    if key == "thresholds":
        return {str(metric): node[metric].of(float) for metric in node.of(dict)}
    return node.value
