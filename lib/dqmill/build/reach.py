"""Which statements of a project's Python files one script can run."""

import ast
import re
import sys
from collections import defaultdict
from typing import NamedTuple

from dqmill.build.effects import evaluates_unknown_text, looks_up_names, running_statements
from dqmill.build.modules import Imports, Target
from dqmill.build.syntax import Dotted, Import, Module, Statement, last_name
from dqmill.core import DqError

_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:\.\w+)*")


class Place(NamedTuple):
    module: Module
    statement: Statement
    node: ast.AST


class Reach:
    """Starts with what a script provably uses. `widen` adds what it cannot be proved not to use."""

    def __init__(self, imports: Imports, script: Module) -> None:
        self.script = script
        self.statements: dict[Statement, Module] = {}
        self.modules: dict[Module, None] = {script: None}
        self.packages: set[str] = set()
        self.broken_imports: set[str] = set()
        # Where each global is mentioned, and each outside name such as `dqmill.data`.
        self.mentions: dict[tuple[Module, str], list[Place]] = defaultdict(list)
        self.outside: dict[Dotted, list[Place]] = defaultdict(list)
        self.targets: dict[ast.AST, list[Target]] = defaultdict(list)
        self._imports = imports
        self._resolved: dict[tuple[Module, Dotted], list[Target]] = {}
        self._unproved: dict[Module, None] = {script: None}
        self._escaped: set[Module] = set()
        self._pending: list[tuple[Module, Statement]] = []
        running = running_statements(script)
        for statement in script.statements:
            if statement.is_main or statement in running:
                self._add(script, statement)
        self.does_anything = bool(self.statements)
        self._run_imports(script)
        self._follow()

    def widen(self) -> None:
        searched: set[Statement] = set()
        while True:
            for module in self._unproved:
                self._add_whole(module)
            if not (
                waiting := [item for item in self.statements.items() if item[0] not in searched]
            ):
                return
            for statement, module in waiting:
                searched.add(statement)
                self._add_named_in_text(module, statement)
            self._follow()

    def _add_named_in_text(self, module: Module, statement: Statement) -> None:
        """A text may use a variable, as `query("amount > @LIMIT")`, SQL and formulas do."""
        for name in _DOTTED_NAME.findall(" ".join(statement.texts)):
            self._resolve(module, tuple(name.split(".")))
        if evaluates_unknown_text(statement) or looks_up_names(statement):
            self._escape(module)
            # `import lib.h` and `import *` bring in more than the name that they bind.
            for found in (found for s in module.statements for found, _ in s.imports):
                for inner, rest in self._imports.along(module, found.level, found.loads):
                    if not rest:
                        self._escape(inner)

    def _add(self, module: Module, statement: Statement) -> None:
        if statement not in self.statements and (module is self.script or not statement.is_main):
            self.statements[statement] = module
            self._pending.append((module, statement))

    def _add_whole(self, module: Module) -> None:
        for statement in module.statements:
            self._add(module, statement)

    def _follow(self) -> None:
        while self._pending:
            module, statement = self._pending.pop()
            for found, _ in statement.imports:
                self._import(module, statement, found)
            for name in statement.globals:
                self._mention(module, statement, name)
            if looks_up_names(statement):
                self._escape(module)

    def _mention(self, module: Module, statement: Statement, name: ast.Name) -> None:
        chain = statement.chain(name)
        for target in self._resolve(module, tuple(map(last_name, chain))):
            node = chain[max(len(chain) - len(target.rest) - 1, 0)]
            if target.module is None:
                self.outside[target.rest].append(Place(module, statement, chain[-1]))
            elif target.name in ("", "__dict__"):
                self._escape(target.module)
            else:
                self.mentions[target.module, target.name].append(Place(module, statement, node))
                self.targets[node].append(target)

    def _resolve(self, module: Module, dotted: Dotted) -> list[Target]:
        if (module, dotted) not in self._resolved:
            targets = self._resolved[module, dotted] = []
            for found in self._imports.resolve(module, dotted):
                if not isinstance(found, Target):
                    self._add(*found)
                    continue
                targets.append(found)
                if found.module and found.name:
                    for name in (found.name, "__getattr__"):
                        for statement in found.module.bindings.get(name, []):
                            self._add(found.module, statement)
        return self._resolved[module, dotted]

    def _escape(self, module: Module) -> None:
        """The module is used as a value, as by `getattr`, so any name in it may be."""
        if module in self._escaped:
            return
        self._escaped.add(module)
        self._add_whole(module)
        for name in list(module.aliases):
            if name != "*":
                for target in self._resolve(module, (name,)):
                    if target.module and not target.name:
                        self._escape(target.module)

    def _run_imports(self, module: Module) -> None:
        for statement in module.statements:
            for found, scope in statement.imports:
                if scope is statement.top and (module is self.script or not statement.is_main):
                    self._import(module, statement, found)

    def _import(self, module: Module, statement: Statement, found: Import) -> None:
        if not found.level and found.loads[:2] == ("lib", "dqmill"):
            raise DqError(
                "Importing lib.dqmill would load the library twice.",
                file=module.path,
                line=statement.node.lineno,
                advice="Import it as `dqmill`.",
            )
        loaded = self._imports.along(module, found.level, found.loads)
        if not loaded and not found.level and found.loads[0] not in sys.stdlib_module_names:
            self.packages.add(".".join(found.loads))
        if not _provides(loaded) and (loaded or found.level or found.loads[0] == "lib"):
            self.broken_imports.add(".".join(found.loads))
        for inner, _ in loaded:
            if inner not in self.modules:
                self.modules[inner] = None
                for running in running_statements(inner):
                    self._add(inner, running)
                    self._unproved[inner] = None
                self._run_imports(inner)
        if loaded and found.name == "*":
            self._unproved[loaded[-1][0]] = None


def _provides(loaded: list[tuple[Module, Dotted]]) -> bool:
    if not loaded:
        return False
    module, rest = loaded[-1]
    return not rest or rest[0] in module.bindings or rest[0] in module.aliases
