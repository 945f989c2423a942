"""Where a variable or parameter is used, and which of the project's functions a call names."""

import ast
from collections.abc import Iterator

from dqmill.build import roles
from dqmill.build.reach import Place, Reach
from dqmill.build.syntax import FUNCTIONS


def functions_named(callee: Place, reach: Reach) -> Iterator[tuple[Place, bool]]:
    """The project's functions that an expression may name, and whether each takes `self`."""
    node = callee.node
    if isinstance(node, ast.Lambda):
        yield callee, False
    for target in reach.targets.get(node, []):
        assert target.module
        for statement in target.module.bindings.get(target.name, []):
            for inner in ast.iter_child_nodes(statement.node):
                if isinstance(statement.node, ast.ClassDef):
                    if isinstance(inner, ast.FunctionDef) and inner.name == "__init__":
                        yield Place(target.module, statement, inner), True
                elif isinstance(statement.node, ast.Assign) and isinstance(inner, ast.Lambda):
                    yield Place(target.module, statement, inner), False
            if isinstance(statement.node, FUNCTIONS):
                yield Place(target.module, statement, statement.node), False
    if isinstance(node, ast.Name):
        for inner in callee.statement.scope_of:
            nested = inner is not callee.statement.node and isinstance(inner, ast.FunctionDef)
            if nested and getattr(inner, "name", "") == node.id:
                yield callee._replace(node=inner), False


def parameter_uses(function: Place, slot: int | str) -> Iterator[Place | str]:
    assert isinstance(function.node, FUNCTIONS)
    given = function.node.args
    positional = [*given.posonlyargs, *given.args]
    if isinstance(slot, int):
        parameter = positional[slot] if slot < len(positional) else given.vararg
    else:
        named = (one for one in (*positional, *given.kwonlyargs) if one.arg == slot)
        parameter = next(named, given.kwarg)
    if parameter is None:
        yield roles.UNSURE
        return
    statement = function.statement
    for name in statement.loads:
        if name.id == parameter.arg and statement.owner(name) is statement.scope_of[parameter]:
            yield function._replace(node=name)


def variable_uses(assignment: Place, target: ast.AST, reach: Reach) -> Iterator[Place | str]:
    statement = assignment.statement
    while isinstance(target, ast.Subscript | ast.Starred):
        target = target.value
    if isinstance(target, ast.Attribute):
        fields = [
            assignment._replace(node=node)
            for node in statement.parent
            if isinstance(node, ast.Attribute) and node.attr == target.attr and node is not target
        ]
        yield from fields if fields else [roles.UNSURE]
    elif not isinstance(target, ast.Name) or isinstance(
        statement.scope_of[target].node, ast.ClassDef
    ):
        yield roles.UNSURE
    elif (owner := statement.owner(target)) is statement.top:
        yield from _live(assignment, target, reach.mentions[assignment.module, target.id])
    else:
        names = [n for n in statement.loads if n.id == target.id and statement.owner(n) is owner]
        yield from _live(assignment, target, [assignment._replace(node=n) for n in names])


def _live(assignment: Place, target: ast.Name, mentions: list[Place]) -> Iterator[Place]:
    """The mentions that can see this value, where one variable holds several paths in turn."""
    module, statement, node = assignment
    if not isinstance(node, ast.stmt):
        yield from mentions
        return
    holder = statement.parent.get(node)
    blocks = [getattr(holder, part, []) for part in ("body", "orelse", "finalbody")]
    block = next((block for block in blocks if node in block), module.body)
    later = [one for one in block[block.index(node) + 1 :] if _rebinds(one, target.id)]
    first = _end(node.iter if isinstance(node, ast.For) else node)
    last = _end(later[0].iter if isinstance(later[0], ast.For) else later[0]) if later else None
    runs_in = _function_around(assignment)
    for mention in mentions:
        in_order = mention.module is module and _function_around(mention) is runs_in
        at = _end(mention.node)
        if not in_order or (first < at and (last is None or at <= last)):
            yield mention


def _rebinds(node: ast.stmt, name: str) -> bool:
    targets = [node.target] if isinstance(node, ast.For | ast.AnnAssign) else []
    targets = [*targets, *node.targets] if isinstance(node, ast.Assign) else [*targets]
    return any(isinstance(target, ast.Name) and target.id == name for target in targets)


def _function_around(place: Place) -> ast.AST | None:
    node = place.statement.parent.get(place.node)
    while node and not isinstance(node, FUNCTIONS):
        node = place.statement.parent.get(node)
    return node


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
