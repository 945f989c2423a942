"""Refuses a query that would compare numbers or dates as text, where 9 follows 10.

Columns that hold them as text are marked with a collation. DuckDB carries it through every alias,
subquery and function, so its plan for the query shows where their order matters.
"""

import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import duckdb
from dqmill.core import DqError

Node = dict[str, Any]
MARK = "posix"
_BY_ORDER = r"min|max|median|\w*quantile\w*|greatest|least|\w*sort|\w*grade_up"
# These return their first argument, and compare the second.
_BY_SECOND = r"arg_?(min|max)\w*|(min|max)_by"
_UNEQUAL = re.compile(r"COMPARE_(LESS|GREATER|(NOT_)?BETWEEN)")
_NUMBER = re.compile(r"\w*INT(EGER)?|DECIMAL|DOUBLE|FLOAT")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_WRITTEN_CAST = re.compile(rb"::|(try_)?cast\b", re.IGNORECASE)


def require_sound_comparisons(
    connection: duckdb.DuckDBPyConnection, sql: str, marked: Sequence[str]
) -> None:
    """`marked` names the columns to which the connection's views give the collation `MARK`."""
    ((text,),) = connection.execute("SELECT json_serialize_plan(?)", [sql]).fetchall()
    try:
        plan = json.loads(text)
    except RecursionError:
        raise DqError("The query is nested too deeply.") from None
    named = [name for name in marked if name.lower() in sql.lower()]
    # A PIVOT has no plan before it runs. Any other failure is the query's own, and comes later.
    if "MULTI" in plan.get("error_message", "") and _seems_to_order(sql, named):
        raise _disorder(named)
    for node in _nodes(plan):
        for key in filter(_is_marked, _keys(node)):
            raise _disorder([key["alias"]] if key.get("alias") in marked else named or marked)
        sides = _sides(node)
        for side in sides:
            if _is_text_as_number(side, sql):
                _require_exact(side, sides)


def _nodes(plan: Any) -> Iterator[Node]:
    waiting = [plan]
    while waiting:
        if isinstance(item := waiting.pop(), dict):
            yield item
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item


def _comparison(node: Node) -> str:
    kind = str(node.get("comparison") or node.get("type"))
    return kind if kind.startswith("COMPARE_") else ""


def _sides(node: Node) -> list[Node]:
    """Of a comparison, or of a join's condition."""
    if not _comparison(node):
        return []
    parts = ("left", "right", "input", "lower", "upper")
    return node.get("children") or [node[part] for part in parts if node.get(part)]


def _keys(node: Node) -> list[Node]:
    """The expressions that this part of a plan puts in order, or compares with a day."""
    if "null_order" in node:
        return [node.get("expression", {})]
    if _UNEQUAL.match(_comparison(node)) or any(map(_is_iso_day, _nodes(_sides(node)))):
        return _sides(node)
    function, arguments = node.get("qname", {}).get("path", [""])[-1], node.get("children", [])
    if re.fullmatch(_BY_SECOND, function):
        return list(arguments[1:2])
    return arguments if re.fullmatch(_BY_ORDER, function) else []


def _is_iso_day(node: Node) -> bool:
    return isinstance(text := node.get("value"), str) and bool(_ISO_DAY.fullmatch(text))


def _is_marked(expression: Node) -> bool:
    return any(part.get("collation") == MARK for part in _nodes(expression.get("return_type")))


def _seems_to_order(sql: str, columns: Sequence[str]) -> bool:
    ordering = rf"(?:\b(?:{_BY_ORDER}|{_BY_SECOND})\s*\((?:[^()]*,)?|order\s+by[^()]*|[<>]=?)\s*"
    for name in columns:
        column = rf'(?<!\w)(?:\w+\.)?"?{re.escape(name)}\b"?+(?!\s*(?:::|collate))'
        if re.search(rf"{ordering}{column}|{column}\s*(?:<(?!>)|>|between)", sql, re.IGNORECASE):
            return True
    return False


def _disorder(columns: Sequence[str]) -> DqError:
    names = list(dict.fromkeys(columns))
    name = names[0] if re.fullmatch(r"\w+", names[0]) else f'"{names[0]}"'
    return DqError(
        f"{' or '.join(names)} holds numbers or dates that are not all written plainly, such as "
        "1,200, n/a or 25/03/2024. They would be compared as text, where 9 follows 10.",
        advice="Clean them with parse_numbers or parse_dates, or convert them here, as in "
        f"replace({name}, ',', '')::DOUBLE or strptime({name}, '%d/%m/%Y'). "
        f"A short year is %y. For the order of text, write {name} COLLATE C.",
    )


def _type(expression: Node) -> str:
    return str((expression.get("return_type") or expression["value"]["type"])["id"])


def _is_text_as_number(side: Node, sql: str) -> bool:
    """Whether DuckDB converts it unasked, to compare it with a number."""
    if side.get("type") != "OPERATOR_CAST" or _type(side["children"][0]) != "VARCHAR":
        return False
    is_asked = _WRITTEN_CAST.match(sql.encode()[side["query_location"] :])
    return bool(_NUMBER.fullmatch(_type(side))) and not is_asked


def _require_exact(cast: Node, sides: list[Node]) -> None:
    """DuckDB would round '900.5' to compare it with whole numbers, and join the code 007 to 7."""
    (source,) = cast["children"]
    if "value" not in source:
        if not all(_is_constant(side) for side in sides if side is not cast):
            raise DqError(
                f"{source.get('alias') or 'A column'} is text, and is compared with a column of "
                "numbers. A code such as 007 would equal 7.",
                advice="Write ::TEXT after the column of numbers, or ::DOUBLE after that of text.",
            )
    elif _type(cast) not in ("DOUBLE", "FLOAT"):
        text = source["value"].get("value", "")
        places = (cast["return_type"].get("type_info") or {}).get("scale", 0)
        try:
            is_rounded = Decimal(text) != round(Decimal(text), places)
        except InvalidOperation:
            return
        if is_rounded:
            problem = f"'{text}' would be rounded to be compared."
            raise DqError(problem, advice="Write it without quotes.")


def _is_constant(side: Node) -> bool:
    return _is_constant(side["children"][0]) if side["type"] == "OPERATOR_CAST" else "value" in side
