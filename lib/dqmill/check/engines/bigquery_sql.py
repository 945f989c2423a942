"""BigQuery's SQL, which has exact quantiles only as windows and no mode at all."""

from dqmill.check.engines.translation import Translator, call, is_call, share_of
from dqmill.check.expressions import Expr, sql
from sqlglot import exp


class BigQuerySql(Translator):
    title, dialect = "BigQuery", "bigquery"

    def _with_microseconds(self, moment: Expr) -> Expr:
        return call("FORMAT_DATETIME", "%Y-%m-%dT%H:%M:%E6S", moment)

    def _own(self, node: Expr) -> Expr:
        if is_call(node, "DQ_WIDE_DOUBLE"):
            return sql("TRY_CAST(:x AS DOUBLE)", x=node.expressions[0])
        if isinstance(node, exp.DataType) and node.is_type("decimal") and node.expressions:
            return exp.DataType.build("bigdecimal")
        if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
            unit = node.text("unit").upper().replace("WEEK", "ISOWEEK")
            return call("DATETIME_TRUNC", sql("CAST(:x AS TIMESTAMP)", x=node.this), exp.var(unit))
        if isinstance(node, exp.Window):
            node.set("partition_by", list(map(_as_key, node.args.get("partition_by") or [])))
        return _with_windows(node) if isinstance(node, exp.Select) else node


def _as_key(value: Expr) -> Expr:
    """A window cannot be partitioned by a double. As text, its two zeros would part."""
    return sql("CAST(:x AS TEXT)", x=value)


def _with_windows(select: exp.Select) -> exp.Select:
    """Work each quantile and mode out in a window over the groups, below the query itself."""
    wanted = [
        node
        for node in select.find_all(exp.Median, exp.PercentileCont, exp.Mode)
        if node.parent_select is select and not isinstance(node.parent, exp.Window)
    ]
    if not wanted:
        return select
    grouping = select.args.get("group")
    keys = [_resolved(key, select) for key in grouping.expressions] if grouping else []
    windows = []
    for number, node in enumerate(wanted):
        name, value = exp.var(f"dq_window{number}"), node.this
        if share := share_of(node):
            function, partition = call("PERCENTILE_CONT", value, share), keys
            node.replace(call("ANY_VALUE", name))
        else:
            function, partition = call("COUNT", value), [*keys, value]
            template = "ARRAY_AGG(:x ORDER BY :n DESC, :x LIMIT 1)[SAFE_OFFSET(0)]"
            node.replace(
                exp.replace_placeholders(
                    exp.maybe_parse(template.replace(":", "@"), dialect="bigquery"), x=value, n=name
                )
            )
        window = exp.Window(this=function, partition_by=list(map(_as_key, partition)))
        windows.append(exp.alias_(window, name.name))
    below = exp.Select(expressions=[exp.Star(), *windows])
    for clause in ("from_", "joins", "where"):
        below.set(clause, select.args.pop(clause, None))
    return select.from_(below.subquery("dq_windows", copy=False), copy=False)


def _resolved(key: Expr, select: exp.Select) -> Expr:
    """What a GROUP BY means by a number or an alias."""
    if key.is_int:
        return select.expressions[int(key.name) - 1].unalias()
    aliased = {e.alias: e.unalias() for e in select.expressions if e.alias}
    return aliased.get(key.name, key) if isinstance(key, exp.Column | exp.Var) else key
