"""Follows the path that one `data()` call gives to the calls that read or write it."""

import ast
from collections.abc import Iterator

from dqmill.build import roles
from dqmill.build.reach import Place, Reach
from dqmill.build.syntax import COMPREHENSIONS, FUNCTIONS, last_name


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


_COLLECTIONS = (ast.List, ast.Tuple, ast.Set, ast.Dict, *COMPREHENSIONS)
_CARRIERS = (ast.IfExp, ast.BoolOp, ast.BinOp, ast.JoinedStr, ast.FormattedValue, ast.Await)
_PARTS_OF_A_NAME = {"name", "stem", "suffix", "parent", "parents", "parts"}
# For a call that is given a function: how its own positions map to that function's.
_POSITION_SHIFT = {"pipe": 0, "partial": -1, "submit": -1, "map": -1}

_DEEPEST_NESTING = 4

# The keys and positions, outermost first, of the collections around a path. None is unknown.
Nesting = tuple[object, ...]
Stop = tuple[Place, Nesting] | str


def roles_of(start: Place, reach: Reach) -> set[str]:
    found: set[str] = set()
    pending: list[tuple[Place, Nesting]] = [(start, ())]
    seen = set()
    while pending:
        state = pending.pop()
        if state in seen:
            continue
        seen.add(state)
        for outcome in _next_stops(*state, reach):
            if isinstance(outcome, str):
                found.add(outcome)
            else:
                pending.append(outcome)
    return found - {roles.IGNORES}


def _next_stops(place: Place, nesting: Nesting, reach: Reach) -> Iterator[Stop]:
    above = place.statement.parent[place.node]
    here = place._replace(node=above)
    if isinstance(above, _COLLECTIONS):
        yield here, (_key_within(above, place.node), *nesting)[:_DEEPEST_NESTING]
    elif isinstance(above, ast.Subscript):
        wanted = above.slice.value if isinstance(above.slice, ast.Constant) else None
        if None in (wanted, *nesting[:1]) or not nesting or wanted == nesting[0]:
            yield here, nesting[1:]
    elif isinstance(above, ast.Starred):
        yield here, nesting[1:]
    elif isinstance(above, ast.Assign):
        for target in above.targets:
            yield from _assigned(here, target, nesting, reach)
    elif isinstance(above, ast.For | ast.comprehension):
        yield from _assigned(here, above.target, nesting[1:], reach)
    elif isinstance(above, ast.AnnAssign | ast.AugAssign | ast.NamedExpr):
        yield from _assigned(here, above.target, nesting, reach)
        if isinstance(above, ast.NamedExpr):
            yield here, nesting
    else:
        for stop in _handed_on(place, above, bool(nesting), reach):
            yield stop if isinstance(stop, str) else (stop, _after(stop.node, nesting))


def _key_within(collection: ast.AST, item: ast.AST) -> object:
    if isinstance(collection, ast.Tuple | ast.List):
        return next(i for i, one in enumerate(collection.elts) if one is item)
    if isinstance(collection, ast.Dict):
        keys = [
            key for key, one in zip(collection.keys, collection.values, strict=True) if one is item
        ]
        return keys[0].value if keys and isinstance(keys[0], ast.Constant) else None
    return None


def _after(node: ast.AST, nesting: Nesting) -> Nesting:
    """Calls such as `sorted` and `zip` move items about, so their places are no longer known."""
    return (None,) * len(nesting) if isinstance(node, ast.Call) else nesting


def _handed_on(
    place: Place, above: ast.AST, in_collection: bool, reach: Reach
) -> Iterator[Place | str]:
    here = place._replace(node=above)
    if isinstance(above, _CARRIERS):
        yield here
    elif isinstance(above, ast.Call | ast.keyword):
        yield from _as_argument(place, above, in_collection, reach)
    elif isinstance(above, ast.Attribute):
        call = place.statement.parent[above]
        if isinstance(call, ast.Call) and call.func is above:
            role = roles.role_of_receiver(call)
            yield place._replace(node=call) if role == roles.PASSES else role
        elif above.attr not in _PARTS_OF_A_NAME:
            yield here
    elif isinstance(above, ast.Return | ast.Yield | ast.Lambda):
        yield from _returned(here, reach)
    elif isinstance(above, ast.arguments):
        yield from _as_default(place, above)
    elif not isinstance(above, ast.Expr | ast.Compare | ast.If | ast.UnaryOp):
        yield roles.UNSURE


def _as_argument(
    place: Place, above: ast.Call | ast.keyword, in_collection: bool, reach: Reach
) -> Iterator[Place | str]:
    slot: int | str
    if isinstance(above, ast.keyword):
        call, slot = place.statement.parent[above], above.arg or ""
    elif place.node is above.func:
        return
    else:
        call, slot = above, next(i for i, arg in enumerate(above.args) if arg is place.node)
    if not isinstance(call, ast.Call):
        return
    callee, name = call.func, last_name(call.func)
    if name in _POSITION_SHIFT and call.args and slot != 0:
        callee = call.args[0]
        slot = slot + _POSITION_SHIFT[name] if isinstance(slot, int) else slot
        call = ast.Call(callee, [], call.keywords)
    if functions := list(functions_named(place._replace(node=callee), reach)):
        for function, bound in functions:
            yield from parameter_uses(function, slot + bound if isinstance(slot, int) else slot)
    elif name in ("append", "extend") and isinstance(callee, ast.Attribute):
        yield from variable_uses(place._replace(node=call), callee.value, reach)
    elif name == "join" and _joins_tables(callee, place):
        yield roles.READ
    else:
        role = roles.role_of_argument(call, slot, in_collection)
        if role != roles.PASSES:
            yield role
        else:
            yield place._replace(node=place.statement.parent[callee])


def _joins_tables(callee: ast.AST, place: Place) -> bool:
    """Whether it is the `join` of `dqmill.fuse`, and not that of paths or text."""
    if isinstance(callee, ast.Attribute):
        return last_name(callee.value) == "fuse"
    imports = place.module.aliases.get("join", [])
    return not any(found.target[0] in ("os", "posixpath", "shlex") for found, _ in imports)


def _as_default(place: Place, given: ast.arguments) -> Iterator[Place | str]:
    pairs = [
        *zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    function = place._replace(node=place.statement.parent[given])
    for parameter, default in pairs:
        if default is place.node:
            yield from parameter_uses(function, parameter.arg)


def _returned(place: Place, reach: Reach) -> Iterator[Place | str]:
    function = place.node
    while not isinstance(function, FUNCTIONS):
        function = place.statement.parent[function]
    if function is not place.statement.node:
        yield roles.UNSURE
        return
    for mention in reach.mentions.get((place.module, place.statement.label), []):
        call = mention.statement.parent[mention.node]
        called = isinstance(call, ast.Call) and call.func is mention.node
        yield mention._replace(node=call) if called else roles.UNSURE


def _assigned(assignment: Place, target: ast.AST, nesting: Nesting, reach: Reach) -> Iterator[Stop]:
    if isinstance(target, ast.Tuple | ast.List):
        for position, part in enumerate(target.elts):
            if nesting[:1] in ((), (None,), (position,)):
                yield from _assigned(assignment, part, nesting[1:], reach)
    else:
        for stop in variable_uses(assignment, target, reach):
            yield stop if isinstance(stop, str) else (stop, nesting)
