"""Which statements of a project's Python files one script can run."""

import ast
import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from dqmill.build.modules import Imports, Target
from dqmill.build.syntax import FUNCTIONS, IMPORTS, Dotted, Import, Module, Statement, last_name
from dqmill.core import DqError

# Calls, decorators and base classes that build a value and touch nothing else.
HARMLESS = frozenset(
    {
        *("dict", "float", "frozenset", "int", "len", "list", "range", "set", "sorted", "str"),
        *("tuple", "zip", "max", "min", "sum", "compile", "escape", "maketrans", "fromkeys"),
        *("join", "split", "lower", "upper", "strip", "format", "items", "keys", "values"),
        *("data", "Path", "Decimal", "date", "datetime", "timedelta", "Timestamp", "getLogger"),
        *("TypeVar", "namedtuple", "cache", "lru_cache", "cached_property", "contextmanager"),
        *("dataclass", "field", "property", "staticmethod", "classmethod", "setter", "auto"),
        *("object", "NamedTuple", "TypedDict", "Protocol", "Enum", "StrEnum", "IntEnum"),
        *("Exception", "ValueError", "KeyError", "RuntimeError"),
    }
)
DYNAMIC_LOOKUPS = frozenset({"globals", "vars", "locals", "eval", "exec", "__import__"})
# pandas, DuckDB and Polars look up the caller's variables for the text that these are given.
EVALUATORS = frozenset({"query", "eval", "sql", "execute", "executemany", "from_query"})


@lru_cache(maxsize=256)
def running_statements(module: Module) -> list[Statement]:
    """The statements that do more than define a name when another file imports the module."""
    return [s for s in module.statements if not s.is_main and _runs(s.node, module)]


def looks_up_names(statement: Statement) -> bool:
    """Whether a statement can reach a definition without spelling its name."""
    return any(
        name.id in DYNAMIC_LOOKUPS or statement.dotted(name)[:2] == ("sys", "modules")
        for name in statement.globals
    )


def evaluates_unknown_text(statement: Statement) -> bool:
    """Whether it runs a query that is not written out in the call, and so may name anything."""
    return any(
        isinstance(call, ast.Call)
        and last_name(call.func) in EVALUATORS
        and not (call.args and isinstance(call.args[0], ast.Constant))
        for call in statement.parent
    )


def _runs(statement: ast.stmt, module: Module) -> bool:
    for node, in_class in _evaluated(statement):
        if isinstance(node, ast.Call):
            called = [node.func]
        elif isinstance(node, ast.ClassDef):
            called = [*node.decorator_list, *node.bases, *(k.value for k in node.keywords)]
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            called = node.decorator_list
        elif _acts(node) or (not in_class and _is_unbound(node, module)):
            return True
        else:
            continue
        if not all(isinstance(one, ast.Call) or _is_harmless(one, module) for one in called):
            return True
    return False


def _is_harmless(callee: ast.expr, module: Module) -> bool:
    root = callee
    while isinstance(root, ast.Attribute):
        root = root.value
    imports = module.aliases.get(last_name(root), [])
    own = any(found.level or found.target[:1] == ("lib",) for found, _ in imports)
    return last_name(callee) in HARMLESS and last_name(callee) not in module.bindings and not own


def _acts(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute | ast.Subscript):
        return not isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    quiet = (*IMPORTS, ast.Assign, ast.AnnAssign, ast.If, ast.Try, ast.Pass)
    return isinstance(node, ast.stmt) and not isinstance(node, quiet)


def _is_unbound(node: ast.AST, module: Module) -> bool:
    """A name that would stop the import, which a clean build would show."""
    return (
        isinstance(node, ast.Name)
        and isinstance(node.ctx, ast.Load)
        and not node.id.startswith("__")
        and not any(node.id in names for names in (module.bindings, module.aliases, vars(builtins)))
    )


def _evaluated(statement: ast.stmt) -> Iterator[tuple[ast.AST, bool]]:
    """The nodes that run with the statement, and whether each may see names of an inner scope."""
    pending: list[tuple[ast.AST, bool]] = [(statement, False)]
    while pending:
        node, inner = pending.pop()
        yield node, inner
        if isinstance(node, FUNCTIONS):
            defaults = [*node.args.defaults, *node.args.kw_defaults]
            children = [*filter(None, defaults), *getattr(node, "decorator_list", [])]
        else:
            children = list(ast.iter_child_nodes(node))
        inner = inner or isinstance(node, ast.ClassDef) or hasattr(node, "generators")
        pending += [(child, inner) for child in children]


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
