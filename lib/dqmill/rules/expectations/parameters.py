"""`{"$PARAMETER": ...}`: a value of the suite's parameters, or a sum of such values and dates."""

import ast
import operator
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from dqmill.core import DqError

KEY = "$PARAMETER"
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "now": lambda: datetime.now(UTC).replace(tzinfo=None),
    "datetime": datetime,
    "timedelta": timedelta,
    "abs": abs,
    "round": round,
    "trunc": int,
}


def resolved(value: Any, parameters: Mapping[str, Any]) -> Any:
    if not (isinstance(value, dict) and KEY in value):
        return value
    text = str(value[KEY])
    if text in parameters:
        return parameters[text]
    if f"{KEY}.{text}" in value:
        return value[f"{KEY}.{text}"]
    try:
        return _evaluated(ast.parse(text.strip(), mode="eval").body, parameters)
    except (
        SyntaxError,
        ValueError,
        TypeError,
        KeyError,
        ArithmeticError,
        RecursionError,
        MemoryError,
    ):
        advice = 'Give it a value in the suite\'s "suite_parameters".'
        raise DqError(f'The parameter "{text:.100}" has no value.', advice=advice) from None


def _evaluated(node: ast.expr, parameters: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name(name):
            return parameters[name]
        case ast.BinOp(left, op, right):
            terms = _evaluated(left, parameters), _evaluated(right, parameters)
            if any(isinstance(term, str | list | tuple | bytes) for term in terms):
                raise TypeError
            return _ARITHMETIC[type(op)](*terms)
        case ast.Call(ast.Name(name), arguments, keywords):
            named = {str(word.arg): _evaluated(word.value, parameters) for word in keywords}
            return _FUNCTIONS[name](*(_evaluated(a, parameters) for a in arguments), **named)
    return ast.literal_eval(node)
