"""Rules in BigQuery's SQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dqmill.databases import BigQuery, Remote, open_bigquery
from dqmill.rules import Expr, sql
from dqmill.warehouses.table import Kind, RemoteTable, table_node
from dqmill.warehouses.translation import Translator, call, is_call, share_of
from sqlglot import exp

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["INTEGER", "INT64"], "integer"),
    **dict.fromkeys(["FLOAT", "FLOAT64", "NUMERIC", "BIGNUMERIC"], "number"),
    **dict.fromkeys(["BOOLEAN", "BOOL"], "boolean"),
    **dict.fromkeys(["TIMESTAMP", "DATETIME"], "timestamp"),
    **dict.fromkeys(["STRING", "TIME"], "text"),
    "DATE": "date",
}


class BigQuerySql(Translator):
    """BigQuery has exact quantiles only as windows."""

    title, dialect = "BigQuery", "bigquery"

    def without_nan(self, double: Expr) -> Expr:
        return sql("CASE WHEN NOT ISNAN(:x) THEN :x END", x=double)

    def other_as_text(self, value: Expr) -> Expr:
        return call("NULLIF", call("TO_JSON_STRING", value), "null")

    def _with_microseconds(self, moment: Expr) -> Expr:
        return call("FORMAT_DATETIME", "%Y-%m-%dT%H:%M:%E6S", moment)

    def _own(self, node: Expr) -> Expr:
        if is_call(node, "DQ_WIDE_DOUBLE"):
            return sql("(TRY_CAST(:x AS DOUBLE) + 0)", x=node.expressions[0])
        if isinstance(node, exp.Cast) and node.to.is_type("double") and not node.this.is_string:
            # This makes -0 into 0, which as a key, and so as text, it would differ from.
            return sql("(:x + 0)", x=node)
        if isinstance(node, exp.DataType) and node.is_type("decimal") and node.expressions:
            return exp.DataType.build("bigdecimal")
        if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
            return _truncated(sql("CAST(:x AS TIMESTAMP)", x=node.this), node.text("unit").upper())
        if isinstance(node, exp.Window):
            node.set("partition_by", list(map(_as_key, node.args.get("partition_by") or [])))
        return _with_windows(node) if isinstance(node, exp.Select) else node


def _truncated(moment: Expr, unit: str) -> Expr:
    if unit != "WEEK":
        return call("DATETIME_TRUNC", moment, exp.var(unit))
    # By counting from 1 January of the year 1, a Monday, which an emulator also gets right.
    day = call("UNIX_DATE", sql("CAST(:x AS DATE)", x=moment))
    monday = call("DATE_FROM_UNIX_DATE", sql(":day - (:day + 719162) % 7", day=day))
    return sql("CAST(:x AS TIMESTAMP)", x=monday)


def _as_key(value: Expr) -> Expr:
    """A window cannot be partitioned by a double."""
    return sql("CAST(:x AS TEXT)", x=value)


def _with_windows(select: exp.Select) -> exp.Select:
    """Work each quantile out in a window over the groups, below the query itself."""
    found = select.find_all(exp.Median, exp.PercentileCont)
    if not (wanted := [node for node in found if node.parent_select is select]):
        return select
    keys = select.args["group"].expressions if select.args.get("group") else []
    below = exp.Select(expressions=[exp.Star()])
    for number, node in enumerate(wanted):
        quantile = call("PERCENTILE_CONT", node.this, share_of(node))
        window = exp.Window(this=quantile, partition_by=list(map(_as_key, keys)), over="OVER")
        below.append("expressions", exp.alias_(window, f"dq_window{number}"))
        node.replace(call("MAX", exp.var(f"dq_window{number}")))
    for clause in ("from_", "where"):
        below.set(clause, select.args.pop(clause, None))
    return select.from_(below.subquery("dq_windows", copy=False), copy=False)


class _Table(RemoteTable):
    translator = BigQuerySql()

    def __init__(self, project: BigQuery) -> None:
        self._project = project
        kinds: dict[str, Kind] = {
            field.name: "other"
            if field.mode == "REPEATED"
            else _KINDS.get(field.field_type, "other")
            for field in project.table().schema
        }
        super().__init__(project.name, table_node(*project.parts), kinds)

    def _fetch(self, query: str) -> list[Any]:
        return self._project.fetch(query)[1]


@contextmanager
def open_table(remote: Remote) -> Iterator[RemoteTable]:
    with open_bigquery(remote) as project:
        yield _Table(project)
