"""The five forms of `rules_params`, and parameters as the store keeps them."""

import json
import reprlib
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from dqmill.core import DqError, hidden

_MAX_VALUE_LENGTH = 10_000
_ABRIDGED = reprlib.Repr()
_ABRIDGED.maxstring = _ABRIDGED.maxother = 500


class Arguments(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        kwargs = {str(name): storable(value, str(name)) for name, value in self.kwargs.items()}
        return {"args": list(map(storable, self.args)), "kwargs": kwargs}


def argument_sets(given: object) -> list[Arguments]:
    """One for each time that the rule is to run."""
    given = given() if callable(given) else given
    if not isinstance(given, list):
        return [_arguments(given)]
    if not given:
        raise DqError("Its list of parameters is empty, so the rule would never run.")
    return [_arguments(item) for item in given]


def storable(value: object, name: str = "") -> Any:
    """The value where JSON holds it briefly, and otherwise its description. Neither has secrets."""
    return hidden(_brief(value), name)


def _brief(value: object) -> Any:
    try:
        text = json.dumps(value, allow_nan=False, default=_described)
        return json.loads(text) if len(text) <= _MAX_VALUE_LENGTH else _ABRIDGED.repr(value)
    except (TypeError, ValueError, RecursionError):
        return _ABRIDGED.repr(value)


def _described(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else _ABRIDGED.repr(value)


def _arguments(given: object) -> Arguments:
    if isinstance(given, tuple):
        return Arguments(given, {})
    if not isinstance(given, Mapping):
        kind = type(given).__name__
        raise DqError(f'Give parameters as a dict or as a tuple such as ("a",), not as {kind}.')
    args, kwargs = given.get("args", ()), given.get("kwargs", {})
    is_split = isinstance(args, tuple | list) and isinstance(kwargs, Mapping)
    if given.keys() <= {"args", "kwargs"} and is_split:
        return Arguments(tuple(args), dict(kwargs))
    return Arguments((), dict(given))
