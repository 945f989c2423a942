"""Files of rules: where a project keeps them, and the keys that people may add to them."""

import os
from collections.abc import Collection
from pathlib import Path

from dqmill.core import DqError, Node, choose_from, load_document
from dqmill.project import Project, consult
from dqmill.rules.rule import slug

CHECKS_FOLDER = "checks"
# Common keys that hold no rule. Knowing them spares most files the search for a misspelling.
_DESCRIPTIVE = {"name", "title", "description", "example", "id", "notes", "meta", "$schema"}
# A key longer than this is still misspelt with two letters wrong, and a shorter one with one.
_SHORT_KEY = 7


def load_rules(path: str | os.PathLike[str]) -> Node:
    """The build reruns a script when the rules that it loaded change."""
    return load_document(consult(Path(path)))


def saved_as(name: str, ending: str, project: Project) -> Path:
    """Where the project keeps the suite, schema or asset of this name."""
    if not name or name.startswith(".") or Path(name).name != name:
        raise DqError(f'"{name}" cannot be the name of a file in {CHECKS_FOLDER}/.')
    return project.root / CHECKS_FOLDER / (name.removesuffix(ending) + ending)


def refuse_misspelt(node: Node, keys: Collection[str], others: Collection[str] = ()) -> None:
    """Where people may add keys of their own, refuse those that nearly spell one of `keys`."""
    for key in node.of(dict):
        if key in keys or key in others or key in _DESCRIPTIVE or str(key).startswith("x-"):
            continue
        # Beside "type", a "dtype" is someone's own.
        free = [known for known in keys if not isinstance(node.value.get(known), str)]
        if misspelt := [known for known in free if _is_misspelling(str(key), known)]:
            advice = f'{choose_from(str(key), misspelt)} If the key is your own, call it "x-{key}".'
            raise node[key].error(f'The key "{key}" would be ignored.', advice)


def _is_misspelling(given: str, key: str) -> bool:
    from rapidfuzz.distance import OSA

    return OSA.distance(slug(given), slug(key)) <= (2 if len(key) > _SHORT_KEY else 1)
