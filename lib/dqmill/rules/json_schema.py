"""Cells that hold JSON."""

import json
from collections.abc import Callable
from typing import Any

from dqmill.core import DqError


def json_test(schema: dict[str, Any]) -> Callable[[str], bool]:
    """A test of a cell against a JSON Schema. References to other documents are never fetched."""
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    kind = jsonschema.validators.validator_for(schema)
    try:
        kind.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise DqError(f"This is not a JSON Schema: {error.message}.") from None
    validator = kind(schema, registry=Registry())

    def test(text: str) -> bool:
        try:
            return validator.is_valid(json.loads(text))
        except Unresolvable:
            return False

    return test
