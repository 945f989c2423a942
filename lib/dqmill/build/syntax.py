"""A Python file as a list of top-level statements: what each binds, mentions and imports.

Every walk is a loop, because real scripts hold method chains that overflow recursion.
"""

from __future__ import annotations

import ast
import hashlib
import warnings
from collections import defaultdict
from dataclasses import dataclass, field

from dqmill.core import DqError

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
IMPORTS = (ast.Import, ast.ImportFrom)

Dotted = tuple[str, ...]


@dataclass(eq=False)
class Scope:
    """The names of a function or comprehension. A module's own scope has no outer one."""

    node: ast.AST | None = None
    outer: Scope | None = None
    names: set[str] = field(default_factory=set)
    borrowed: set[str] = field(default_factory=set)

    def owner(self, name: str) -> Scope:
        scope = self
        while scope.outer and (name not in scope.names or name in scope.borrowed):
            scope = scope.outer
        return scope


@dataclass(frozen=True)
class Import:
    """`name` stands for `target`, and `loads` is the module that the statement runs."""

    name: str
    level: int
    target: Dotted
    loads: Dotted


class Statement:
    def __init__(self, node: ast.stmt) -> None:
        self.node = node
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope_of: dict[ast.AST, Scope] = {}
        self.loads: list[ast.Name] = []
        self.imports: list[tuple[Import, Scope]] = []
        self.top = Scope()
        self.digest = self._walk()
        self.globals = [name for name in self.loads if self.owner(name) is self.top]
        self.is_main = isinstance(node, ast.If) and _tests_for_main(node)

    @property
    def label(self) -> str:
        if isinstance(self.node, ast.FunctionDef | ast.ClassDef):
            return self.node.name
        plain = isinstance(self.node, ast.Assign | ast.AnnAssign)
        return ", ".join(sorted(self.top.names)) if plain else ""

    @property
    def texts(self) -> list[str]:
        """Its string constants, docstrings aside."""
        return [
            node.value
            for node, above in self.parent.items()
            if type(node) is ast.Constant
            and isinstance(node.value, str)
            and not isinstance(above, ast.Expr)
        ]

    def owner(self, name: ast.Name) -> Scope:
        return self.scope_of[name].owner(name.id)

    def chain(self, name: ast.Name) -> list[ast.expr]:
        """`a`, `a.b` and `a.b.c`, for the `a` of `a.b.c`."""
        nodes: list[ast.expr] = [name]
        while isinstance(above := self.parent[nodes[-1]], ast.Attribute):
            nodes.append(above)
        return nodes

    def dotted(self, name: ast.Name) -> Dotted:
        return tuple(map(last_name, self.chain(name)))

    def _walk(self) -> str:
        """Fill the tables, and return a sum that ignores comments, layout and position."""
        tokens: list[object] = []
        outside: dict[ast.AST, Scope] = {}
        pending: list[tuple[ast.AST, Scope]] = [(self.node, self.top)]
        while pending:
            node, scope = pending.pop()
            scope = outside.get(node, scope)
            tokens.append(type(node).__name__)
            if type(node) is not ast.Constant:
                scope = self._note(node, scope, outside)
            for name in node._fields:
                value = getattr(node, name, None)
                if type(value) is list:
                    tokens.append(len(value))
                for child in value if type(value) is list else (value,):
                    if not isinstance(child, ast.AST):
                        tokens.append(child)
                    elif name != "ctx":
                        tokens.append(name)
                        self.parent[child] = node
                        pending.append((child, scope))
        return hashlib.md5(ascii(tokens).encode(), usedforsecurity=False).hexdigest()

    def _note(self, node: ast.AST, scope: Scope, outside: dict[ast.AST, Scope]) -> Scope:
        """Record what a node binds or loads, and return the scope of its children."""
        if isinstance(node, ast.Name):
            self.scope_of[node] = scope
            if isinstance(node.ctx, ast.Load):
                self.loads.append(node)
            else:
                scope.names.add(node.id)
        elif isinstance(node, ast.Call | ast.Attribute):
            pass
        elif isinstance(node, ast.arg):
            self.scope_of[node] = scope
            scope.names.add(node.arg)
            if node.annotation and scope.outer:
                outside[node.annotation] = scope.outer
        elif isinstance(node, FUNCTIONS):
            early = [*node.args.defaults, *node.args.kw_defaults]
            if not isinstance(node, ast.Lambda):
                scope.names.add(node.name)
                early += [*node.decorator_list, node.returns]
            outside.update((part, scope) for part in early if part)
            self.scope_of[node] = scope
            return Scope(node, scope)
        elif isinstance(node, COMPREHENSIONS):
            outside[node.generators[0].iter] = scope
            return Scope(node, scope)
        elif isinstance(node, ast.ClassDef):
            scope.names.add(node.name)
            # A class body may read a global and then shadow it, so its names hide nothing.
            shared: set[str] = set()
            return Scope(node, scope, shared, shared)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            scope.borrowed.update(node.names)
        elif isinstance(node, IMPORTS):
            self.imports += [(_import(node, alias), scope) for alias in node.names]
        return scope


class Module:
    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        tree = _parse(path, source)
        self.body = tree.body
        self.statements = [Statement(part) for node in tree.body for part in _one_import_each(node)]
        self.bindings: dict[str, list[Statement]] = defaultdict(list)
        self.aliases: dict[str, list[tuple[Import, Statement]]] = defaultdict(list)
        for statement in self.statements:
            for name in statement.top.names:
                self.bindings[name].append(statement)
            for found, _ in statement.imports:
                self.aliases[found.name].append((found, statement))


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, and nothing for what is not a name."""
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""


def _parse(path: str, source: bytes) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        problem, line = f"Syntax error: {error.msg}.", error.lineno
        advice = "Fix this line, then run make again."
    except ValueError as error:
        problem, line, advice = f"This is not Python: {error}.", 1, "Save it as UTF-8 text."
    except (RecursionError, MemoryError):
        problem, line = "An expression is nested too deeply for Python.", None
        advice = "Split the longest chain of calls into several statements."
    raise DqError(problem, file=path, line=line, advice=advice)


def _one_import_each(node: ast.stmt) -> list[ast.stmt]:
    """Adding a name to an import line then changes nothing for users of its other names."""
    if isinstance(node, ast.Import):
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        parts = [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
        return [ast.copy_location(part, node) for part in parts]
    return [node]


def _import(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> Import:
    if isinstance(node, ast.Import):
        module = tuple(alias.name.split("."))
        return Import(alias.asname or module[0], 0, module if alias.asname else module[:1], module)
    module = tuple(node.module.split(".")) if node.module else ()
    target = module if alias.name == "*" else (*module, alias.name)
    return Import(alias.asname or alias.name, node.level, target, target)


def _tests_for_main(node: ast.If) -> bool:
    test = node.test
    if node.orelse or not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq):
        return False
    sides = [test.left, *test.comparators]
    texts = {side.value if isinstance(side, ast.Constant) else last_name(side) for side in sides}
    return texts == {"__name__", "__main__"}
