"""Tells a statement that only defines a name from one that runs code when its module loads."""

import ast
import builtins
from collections.abc import Iterator
from functools import lru_cache

from dqmill.build.syntax import FUNCTIONS, IMPORTS, Module, Statement, last_name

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
