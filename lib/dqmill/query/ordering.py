"""Numbers that a query holds as text are still put in order by value. As text, 9 follows 10."""

from collections.abc import Iterator, Mapping

import sqlglot
from dqmill.core import DqError
from sqlglot import exp


def by_value(sql: str, types: Mapping[str, str | None]) -> str:
    """With a cast wherever it sorts by such a column, or takes its least or greatest.

    `types` has the columns under their names in lower case, with None where no cast reads them.
    """
    try:
        tree = sqlglot.parse_one(sql, dialect="duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return sql
    renamed = {alias.alias.lower() for alias in tree.find_all(exp.Alias)}
    renamed |= {name.name.lower() for own in tree.find_all(exp.TableAlias) for name in own.columns}
    edits = []
    for key, meant, query in _keys(tree):
        name, words = meant.name.lower(), key.parts if isinstance(key, exp.Column) else [key]
        if name in types and (meant.table or name not in renamed) and "end" in words[-1].meta:
            if not types[name]:
                raise DqError(
                    f"{meant.name} holds numbers that are not all plain, such as 1,200 or n/a. "
                    "They would be put in the order of text, where 9 follows 10.",
                    advice="Clean them with parse_numbers, or sort them in the workbench's table. "
                    f"For the order of text, write {meant.sql('duckdb')}::TEXT.",
                )
            spelled, group = meant.sql("duckdb"), query and query.args.get("group")
            # GROUP BY ALL knows only the outputs as they are written.
            spelled = f"any_value({spelled})" if group and group.args.get("all") else spelled
            place = words[0].meta["start"], words[-1].meta["end"] + 1
            edits.append((*place, f"{spelled}::{types[name]}"))
    for start, end, text in sorted(edits, reverse=True):
        sql = f"{sql[:start]}{text}{sql[end:]}"
    return sql


def _keys(tree: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Column, exp.Select | None]]:
    """Each as it is written, the column that it means, and the query if it sorts one."""
    for node in tree.find_all(exp.Ordered, exp.Min, exp.Max):
        key, owner = node.this, node.parent and node.parent.parent
        if not isinstance(node, exp.Ordered) or isinstance(owner, exp.Window):
            if isinstance(key, exp.Column):
                yield key, key, None
        # After a UNION, and in an aggregate with DISTINCT, a key must be one of the outputs.
        elif isinstance(owner, exp.Select):
            meant = _output(key, owner.expressions).unalias()
            if isinstance(meant, exp.Column):
                yield key, meant, owner


def _output(key: exp.Expr, outputs: list[exp.Expr]) -> exp.Expr:
    """The one that a key gives by its number or its alias, or else the key."""
    if key.is_int and 0 < key.to_py() <= len(outputs):
        up_to = outputs[: key.to_py()]
        return key if any(one.is_star or one.find(exp.Columns) for one in up_to) else up_to[-1]
    is_bare = isinstance(key, exp.Column) and not key.table
    return next((one for one in outputs if is_bare and one.alias.lower() == key.name.lower()), key)
