"""Follows the path that one `data()` call gives to the calls that read or write it."""

import ast
from collections.abc import Iterator

from dqmill.build import roles
from dqmill.build.reach import Place, Reach
from dqmill.build.syntax import COMPREHENSIONS, FUNCTIONS, last_name
from dqmill.build.variables import functions_named, parameter_uses, variable_uses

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
    else:
        role = roles.role_of_argument(call, slot, in_collection)
        if role != roles.PASSES:
            yield role
        else:
            yield place._replace(node=place.statement.parent[callee])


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
