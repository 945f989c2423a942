"""What one script depends on and what it makes, read from its source without running it."""

import ast
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dqmill.build.disk import Disk
from dqmill.build.flows import roles_of
from dqmill.build.modules import Imports, Sources
from dqmill.build.observer import QUIET_PACKAGES, is_unwatched
from dqmill.build.reach import Place, Reach
from dqmill.build.roles import WRITE
from dqmill.core import DqError

_OUTSIDE_PATH = re.compile(r"(\.\.)?/[^\x00-\x1f]{1,255}")
DATA_FUNCTIONS = [("dqmill", "data"), ("dqmill", "project", "data"), ("deba", "data")]


class Use(NamedTuple):
    """One thing that a script does with a file, and the `data()` call that names it."""

    name: str
    role: str
    file: str
    line: int
    written_as: str

    def error(self, problem: str, advice: str) -> DqError:
        return DqError(problem, file=self.file, line=self.line, advice=advice)


@dataclass
class Script:
    path: str
    # Each source file that the script reaches, with [name, md5] of the statements that count.
    code: dict[str, list[list[str]]] = field(default_factory=dict)
    uses: list[Use] = field(default_factory=list)
    # Names that `data()` is given on the way, as by a helper's constants, whether used or not.
    mentioned: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    # Its texts that could name an environment variable, or a file outside the project.
    words: list[str] = field(default_factory=list)
    outside_paths: list[str] = field(default_factory=list)
    is_unwatched: bool = False
    # Files that it writes only on its way to an exception, and which are therefore no outputs.
    debris: list[str] = field(default_factory=list)
    consulted: dict[str, str | None] = field(default_factory=dict)
    does_anything: bool = True
    problems: list[DqError] = field(default_factory=list)


class Analyst:
    """Analyses scripts, and keeps each result for as long as the files behind it stay the same."""

    def __init__(self, root: str, disk: Disk, version: str) -> None:
        self._root, self._disk, self._version = root, disk, version
        self._sources = Sources(root, disk)
        self._known = disk.cache("scripts")

    def script(self, path: str) -> Script:
        version, fields = self._known.get(path, (None, None))
        if version == self._version:
            script = Script(**{**fields, "uses": list(map(Use._make, fields["uses"]))})
            sums = script.consulted.items()
            if all(self._disk.md5(os.path.join(self._root, file)) == md5 for file, md5 in sums):
                return script
        script = _analyse(path, Imports(self._sources, path))
        if not script.problems:
            self._known[path] = self._version, {**vars(script), "uses": [*map(tuple, script.uses)]}
        return script


def _analyse(path: str, imports: Imports) -> Script:
    script = Script(path, consulted=imports.consulted)
    try:
        module = imports.file(path, keep=False)
        if module is None:
            raise DqError("This script is gone.", file=path, advice="Run make again.")
        reach = Reach(imports, module)
        for call in _data_calls(reach):
            try:
                for use in _uses(call, reach):
                    if use.role == WRITE and _precedes_a_raise(call):
                        script.debris.append(use.name)
                    else:
                        script.uses.append(use)
            except DqError as problem:
                script.problems.append(problem)
        reach.widen()
    except DqError as problem:
        script.problems.append(problem)
        return script
    script.uses.sort(key=lambda use: (use.file != path, use.file, use.line, use.name, use.role))
    for module in reach.modules:
        reached = [[s.label, s.digest] for s in module.statements if s in reach.statements]
        script.code[module.path] = reached
    # An import that nothing uses still counts if it fails, or may change how other code behaves.
    noticeable = {name.partition(".")[0] for name in reach.packages} - QUIET_PACKAGES
    script.code[path] += [[f"import {n}", ""] for n in sorted(noticeable | reach.broken_imports)]
    script.mentioned = sorted(set(_constant_names(reach)))
    script.packages = sorted(reach.packages)
    texts = {text for statement in reach.statements for text in statement.texts}
    script.words = sorted(filter(str.isidentifier, texts))
    script.is_unwatched = any(map(is_unwatched, reach.outside))
    if script.is_unwatched:
        pieces = {piece for text in texts for piece in (*re.split("[\"']", text), *text.split())}
        script.outside_paths = sorted(filter(_OUTSIDE_PATH.fullmatch, pieces))
    script.does_anything = reach.does_anything
    return script


def _data_calls(reach: Reach) -> list[Place]:
    calls = {
        place._replace(node=call): None
        for function in DATA_FUNCTIONS
        for place in reach.outside.get(function, [])
        if isinstance(call := place.statement.parent[place.node], ast.Call)
        and call.func is place.node
    }
    return sorted(calls, key=lambda call: (call.module.path, getattr(call.node, "lineno", 0)))


def _uses(place: Place, reach: Reach) -> list[Use]:
    call = place.node
    assert isinstance(call, ast.Call)
    written_as = _literal(call)
    name = posixpath.normpath(written_as or "")
    use = Use(name, "", place.module.path, call.lineno, written_as or "")
    found = roles_of(place, reach)
    above = place.statement.parent[call]
    extended = isinstance(above, ast.BinOp) or getattr(above, "attr", "") == "joinpath"
    if written_as is None or (extended and WRITE in found and not name.startswith("fetched/")):
        raise use.error(
            "This file name is computed, so the build cannot know it without running the script.",
            'Write it out, as in data("clean/roster.csv"). '
            'To read many files, use a glob: data("raw/rosters/*.csv").',
        )
    if found and (name == "." or name.split("/")[0] in ("", "..") or "\0" in name):
        raise use.error(
            f'"{written_as}" names no file inside the data folder.',
            'Name it from there, as in data("raw/roster.csv").',
        )
    return [use._replace(role=role) for role in found]


def _precedes_a_raise(place: Place) -> bool:
    parents, node = place.statement.parent, place.node
    while not isinstance(node, ast.stmt):
        node = parents[node]
    for block in (getattr(parents.get(node), name, []) for name in ("body", "orelse")):
        if node in block and isinstance(block[-1], ast.Raise):
            return "SystemExit" not in ast.unparse(block[-1])
    return False


def _literal(call: ast.Call) -> str | None:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    if len(given) != 1:
        return None
    parts = given[0].values if isinstance(given[0], ast.JoinedStr) else given
    texts = [p.value for p in parts if isinstance(p, ast.Constant) and isinstance(p.value, str)]
    return "".join(texts) if len(texts) == len(parts) else None


def _constant_names(reach: Reach) -> Iterator[str]:
    for module in reach.modules:
        for statement in module.statements:
            for name in statement.globals:
                if statement.dotted(name)[-1] != "data":
                    continue
                call = statement.parent[statement.chain(name)[-1]]
                if isinstance(call, ast.Call) and (literal := _literal(call)) is not None:
                    yield posixpath.normpath(literal)
