"""The SQL of a history: which rows it takes, their periods, and their aggregates by period."""

from collections.abc import Callable, Sequence
from datetime import datetime

from dqmill.history.measurable import Measurable
from dqmill.history.metrics import TOP, TOP_COUNT, UNIQUE, Columns
from dqmill.rules import SHARED, Expr, any_of, column, sql
from sqlglot import exp

WHOLE_TABLE = exp.cast(exp.convert(0), "int")
PERIOD, _PLACE = exp.var("dq_period"), exp.var("dq_place")
Span = tuple[datetime, datetime]
# Columns of one type, to be measured as one long column by the SQL that is written for the first.
Stack = list[str]


class _Layer:
    """A subquery that gives each distinct value a name, so that it is computed once."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.named: dict[Expr, str] = {}

    def name(self, value: Expr) -> Expr:
        if value not in self.named:
            self.named[value.copy()] = f"{self._prefix}{len(self.named)}"
        return exp.var(self.named[value])

    def outputs(self) -> list[Expr]:
        return [exp.alias_(value, name, copy=False) for value, name in self.named.items()]


def grouped(
    period: Expr,
    values: Sequence[Expr],
    where: Expr | None,
    table: Measurable,
    by: Sequence[Expr] = (),
    stacks: Sequence[Stack] = (),
) -> exp.Select:
    """A row for each period and value of `by`: the period, those values, then the `values`.

    With `stacks`, which only DuckDB runs, a column's place in its stack follows the period.
    """
    cells, counts, tops = _Layer("dq_"), _Layer("dq_count_"), _Layer("dq_top_")

    def lifted(node: Expr) -> Expr:
        return cells.name(node) if isinstance(node, exp.Column) or node.meta.get(SHARED) else node

    spelled = _in_duckdb if table.dialect == "duckdb" else _by_windows(counts, tops)
    outputs = [value.transform(lifted).transform(spelled, copy=False) for value in values]
    keys = [PERIOD, *[_PLACE] * bool(stacks), *map(cells.name, by)]
    rows = exp.select(exp.alias_(period, PERIOD.name)).from_(table.node.copy(), copy=False)
    if where is not None:
        rows = rows.where(where.copy(), copy=False)
    if stacks:
        rows = _stacked(rows, stacks, cells.outputs())
    else:
        rows = rows.select(*cells.outputs(), copy=False)
    for number, layer in enumerate((counts, tops)):
        if layer.named:
            inner = rows.subquery(f"dq_layer_{number}", copy=False)
            rows = exp.select("*", *layer.outputs()).from_(inner, copy=False)
    named = [exp.alias_(output, f"dq_metric_{i}", copy=False) for i, output in enumerate(outputs)]
    inner = rows.subquery("dq_rows", copy=False)
    query = exp.select(*(key.copy() for key in keys), *named).from_(inner, copy=False)
    return query.group_by(*(key.copy() for key in keys), copy=False)


def _stacked(rows: exp.Select, stacks: Sequence[Stack], cells: list[Expr]) -> exp.Select:
    """A row for each place in the stacks. A stack that is shorter than another ends in blanks."""
    names = {stack[0]: f"dq_stack_{number}" for number, stack in enumerate(stacks)}
    spread = [exp.var(f"UNNEST(RANGE({max(map(len, stacks))})) AS {_PLACE.name}")]
    for stack, name in zip(stacks, names.values(), strict=True):
        listed = exp.Array(expressions=list(map(column, stack)))
        rows = rows.select(exp.alias_(listed, name, copy=False), copy=False)
        spread.append(exp.var(f"UNNEST({name}) AS {name}"))

    def of_stack(node: Expr) -> Expr:
        return exp.var(names[node.name]) if isinstance(node, exp.Column) else node

    long = exp.select(PERIOD.copy(), *spread).from_(rows.subquery("dq_wide", copy=False))
    outputs = [PERIOD.copy(), _PLACE.copy(), *(cell.transform(of_stack) for cell in cells)]
    return exp.select(*outputs).from_(long.subquery("dq_long", copy=False), copy=False)


def period_of(columns: Columns, name: str, unit: str) -> Expr:
    return exp.TimestampTrunc(this=columns.as_time(name), unit=exp.var(unit.upper()))


def within(columns: Columns, name: str, judged: Span, baseline: Span) -> Expr:
    spans = sorted([judged, baseline])
    (start, end), (later_start, later_end) = spans
    if later_start <= end:
        spans = [(start, max(end, later_end))]
    inside = any_of(columns.table.within(name, *span) for span in spans)
    if columns.kinds[name] == "time":
        return inside
    # Text that is no date may belong to any period, so it is counted and reported.
    return sql("COALESCE(:inside, TRUE)", inside=inside)


def at_any_time(columns: Columns, name: str) -> Expr:
    """All rows but those of placeholders such as infinity, which no date of Python's can hold."""
    inside = columns.table.within(name, datetime(1, 1, 8), datetime(9999, 12, 30))
    return sql("COALESCE(:inside, TRUE)", inside=inside)


def _in_duckdb(node: Expr) -> Expr:
    """One histogram of a column serves three metrics."""
    if not isinstance(node, exp.Anonymous) or node.name not in (UNIQUE, TOP, TOP_COUNT):
        return node
    tally = exp.Anonymous(this="HISTOGRAM", expressions=node.expressions)
    if node.name == UNIQUE:
        return exp.Anonymous(this="CARDINALITY", expressions=[tally])
    counts = exp.Anonymous(this="MAP_VALUES", expressions=[tally.copy()])
    most = exp.Anonymous(this="LIST_MAX", expressions=[counts.copy()])
    if node.name == TOP_COUNT:
        return most
    # A histogram is sorted, so of two equally common values this takes the lesser. MODE may not.
    place = exp.Anonymous(this="LIST_POSITION", expressions=[counts, most])
    keys = exp.Anonymous(this="MAP_KEYS", expressions=[tally])
    return exp.Anonymous(this="LIST_EXTRACT", expressions=[keys, place])


def _by_windows(counts: _Layer, tops: _Layer) -> Callable[[Expr], Expr]:
    """The commonest value in SQL that every engine runs exactly, and with the same ties."""

    def over(layer: _Layer, function: str, **parts: Expr) -> Expr:
        return layer.name(sql(function, p=PERIOD, **parts))

    def spelled(node: Expr) -> Expr:
        if not isinstance(node, exp.Anonymous) or node.name not in (UNIQUE, TOP, TOP_COUNT):
            return node
        x = node.expressions[0]
        if node.name == UNIQUE:
            return sql("COUNT(DISTINCT :x)", x=x)
        count = over(counts, "COUNT(:x) OVER (PARTITION BY :p, :x)", x=x)
        if node.name == TOP_COUNT:
            return sql("MAX(:count)", count=count)
        most = over(tops, "MAX(:count) OVER (PARTITION BY :p)", count=count)
        return sql("MIN(CASE WHEN :count = :most THEN :x END)", count=count, most=most, x=x)

    return spelled
