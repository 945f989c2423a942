"""Finds a project's own Python files by their import names, and follows names between them."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass

from dqmill.build.disk import Disk
from dqmill.build.syntax import Dotted, Import, Module, Statement

LIBRARY_NAMES = ("dqmill", "deba")


@dataclass(frozen=True)
class Target:
    """What a dotted name leads to: a global of `module`, the module itself, or an outside name."""

    module: Module | None
    name: str = ""
    rest: Dotted = ()


class Sources:
    """Parses each version of a helper once, however many scripts use it."""

    def __init__(self, root: str, disk: Disk) -> None:
        self.root, self.disk = root, disk
        self._parsed: dict[tuple[str, str], Module] = {}

    def load(self, path: str, keep: bool) -> tuple[Module | None, str | None]:
        """A file's module, and the md5 of the very bytes that were parsed."""
        md5 = self.disk.md5(os.path.join(self.root, path))
        if md5 is None or (path, md5) in self._parsed:
            return self._parsed.get((path, md5 or "")), md5
        with open(os.path.join(self.root, path), "rb") as file:
            source = file.read()
        module, md5 = Module(path, source), hashlib.md5(source, usedforsecurity=False).hexdigest()
        if keep:
            self._parsed[path, md5] = module
        return module, md5


class Imports:
    """The import system as one script sees it: its own folder first, then the project's root."""

    def __init__(self, sources: Sources, script: str) -> None:
        self._sources = sources
        self._search = [os.path.dirname(script), ""]
        self._found: dict[str, Module | None] = {}
        # Every file looked for, with its md5 or None: the analysis holds while these do.
        self.consulted: dict[str, str | None] = {}

    def file(self, path: str, keep: bool = True) -> Module | None:
        if path not in self._found:
            self._found[path], self.consulted[path] = self._sources.load(path, keep)
        return self._found[path]

    def along(self, importer: Module, level: int, dotted: Dotted) -> list[tuple[Module, Dotted]]:
        """The project's modules that importing `dotted` runs, each with the names left after it."""
        if not level and dotted[0] in LIBRARY_NAMES:
            return []
        folders = self._search
        if level:
            folders = ["/".join(importer.path.split("/")[:-level])]
        for folder in folders:
            found = []
            for depth in range(0 if level else 1, len(dotted) + 1):
                stem = os.path.join(folder, *dotted[:depth])
                package = self.file(os.path.join(stem, "__init__.py"))
                plain = None if package or not depth else self.file(f"{stem}.py")
                if module := package or plain:
                    found.append((module, dotted[depth:]))
                if plain:
                    break
            if found:
                return found
        return []

    def resolve(
        self, module: Module, dotted: Dotted
    ) -> Iterator[Target | tuple[Module, Statement]]:
        """Every target that a global name may have, and the import statements on the way."""
        pending, seen = [(module, dotted)], set()
        while pending:
            module, dotted = step = pending.pop()
            if step in seen or len(dotted) > 32:
                continue
            seen.add(step)
            if not dotted:
                yield Target(module)
                continue
            yield Target(module, dotted[0], dotted[1:])
            routes: list[tuple[Import, Statement, Dotted]] = [
                *((found, at, dotted[1:]) for found, at in module.aliases.get(dotted[0], [])),
                *((found, at, dotted) for found, at in module.aliases.get("*", [])),
            ]
            for found, statement, rest in routes:
                if not _is_function(statement):
                    yield module, statement
                full = (*found.target, *rest)
                inside = self.along(module, found.level, full)
                pending += [(inner, left) for inner, left in inside]
                if not inside:
                    yield Target(None, rest=full)


def _is_function(statement: Statement) -> bool:
    """An import inside a function is part of that function, and counts only with it."""
    return all(scope is not statement.top for _, scope in statement.imports)
