"""Rules in BigQuery's SQL."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dqmill.databases import BigQuery, Remote, open_bigquery
from dqmill.rules import Expr, NoSuchTable, column, sql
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
_INGESTED = "_PARTITIONTIME"
# Where a table's node keeps the filter without which BigQuery would refuse to read it.
_REQUIRED_FILTER = "dq_partitions"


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


def _with_required_filters(query: Expr) -> Expr:
    """They let every partition through. A query's own filter still prunes, and the cap holds."""
    query = query.copy()
    for table in [t for t in query.find_all(exp.Table) if _REQUIRED_FILTER in t.meta]:
        name, lowest = table.meta[_REQUIRED_FILTER]
        every = sql("(:x IS NULL OR :x >= :lowest)", x=column(name), lowest=lowest)
        select = table.parent_select
        if select and isinstance(table.parent, exp.From) and not select.args.get("joins"):
            select.where(every, copy=False)
        else:
            alias = table.args.pop("alias", None)
            rows = exp.select("*").from_(table.copy()).where(every)
            table.replace(exp.Subquery(this=rows, alias=alias))
    return query


class _Table(RemoteTable):
    translator = BigQuerySql()

    def __init__(self, project: BigQuery, parts: list[str], described: Any) -> None:
        self._project = project
        kinds: dict[str, Kind] = {
            field.name: "other"
            if field.mode == "REPEATED"
            else _KINDS.get(field.field_type, "other")
            for field in described.schema
        }
        super().__init__(project.name, table_node(*parts), kinds)
        by_time, by_range = described.time_partitioning, described.range_partitioning
        if by_time and not by_time.field:
            self._hidden[_INGESTED] = "timestamp"
            if by_time.type_ == "DAY":
                self._hidden["_PARTITIONDATE"] = "date"
        if described.require_partition_filter and (partitions := by_time or by_range):
            lowest = "0001-01-01" if by_time else -(2**63)
            self.node.meta[_REQUIRED_FILTER] = partitions.field or _INGESTED, lowest

    def run_as_written(self, select: Expr) -> list[tuple[Any, ...]]:
        return super().run_as_written(_with_required_filters(select))

    def _open_other(self, name: str) -> RemoteTable:
        given = name.rsplit(".", 2)
        parts = [*(part.name for part in self.node.parts[: -len(given)]), *given]
        is_name = all(parts) and not re.search(r"[`\\/?#]", name)
        if not is_name or not (described := self._project.look_up(parts)):
            raise NoSuchTable(f'There is no table "{".".join(parts)}".')
        return _Table(self._project, parts, described)

    def _fetch(self, query: str) -> list[Any]:
        return self._project.fetch(query)[1]


@contextmanager
def open_table(remote: Remote) -> Iterator[RemoteTable]:
    with open_bigquery(remote) as project:
        yield _Table(project, project.parts, project.table())
