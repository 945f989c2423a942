"""The FROM clause of a rule's query: the table as text, with each cast computed once."""

from collections.abc import Callable

from dqmill.rules import PARSED_TIME, SHARED, Expr, raggedness, row_position, shared
from dqmill.warehouses.table import NUMERIC, TEMPORAL, RemoteTable
from dqmill.warehouses.translation import rewritten
from sqlglot import exp


class Rows:
    """Binds rules' expressions to one table. Each value has a name, in the lowest layer it fits."""

    def __init__(self, table: RemoteTable) -> None:
        self._table = table
        self._names: dict[Expr, str] = {}
        self._layers: dict[str, int] = {}
        self._done: dict[Expr, Expr] = {}

    def bind(self, expression: Expr) -> Expr:
        """The expression in terms of named values. Raises if the engine cannot compute it."""
        plain = rewritten(expression.transform(self._bound), _unordered)
        return rewritten(self._table.translator.spelt_out(plain), self._named)

    def source(self, *users: Expr) -> Expr:
        """A subquery with the values that these bound expressions need, and no others."""
        needed = {name for user in users for name in self._used_by(user)}
        layers: dict[int, dict[str, Expr]] = {}
        for value, name in reversed(self._names.items()):
            if name in needed:
                needed.update(self._used_by(value))
                layers.setdefault(self._layers[name], {})[name] = value
        source: Expr = self._table.node.copy()
        for depth in sorted(layers):
            values = [exp.alias_(value, name) for name, value in layers[depth].items()]
            select = exp.Select(expressions=[exp.Star(), *values] if depth else values)
            source = select.from_(source, copy=False).subquery(f"dq_layer{depth}", copy=False)
        return source

    def _bound(self, node: Expr) -> Expr:
        """Operands get their names first: a cast, spelt out, repeats its operand many times."""
        if (typed := self._typed(node)) is not node:
            return self._once(node, lambda: self._table.translator.spelt_out(typed))
        if isinstance(node, exp.TryCast):
            return self._once(node, lambda: self._cast(node))
        if node.meta.get(SHARED) and not node.find(exp.Window):
            return self._once(node, lambda: shared(self.bind(node.this)))
        return node

    def _cast(self, node: exp.TryCast) -> Expr:
        operand = self._named(shared(self.bind(node.this)))
        return self._table.translator.spelt_out(exp.TryCast(this=operand, to=node.to.copy()))

    def _once(self, node: Expr, build: Callable[[], Expr]) -> Expr:
        if (key := node.copy()) not in self._done:
            self._done[key] = rewritten(build(), self._named)
        return self._done[key].copy()

    def _typed(self, node: Expr) -> Expr:
        """A column that has the type already is not read back from its text."""
        if isinstance(node, exp.Column):
            return shared(self._table.text(node.name))
        if node.meta.get(PARSED_TIME) and (cell := node.find(exp.Column)):
            is_timed = self._table.columns[cell.name] in TEMPORAL
            return shared(self._table.moment(cell.name)) if is_timed else node
        if isinstance(node, exp.TryCast) and isinstance(cell := node.this, exp.Column):
            is_number = self._table.columns[cell.name] in NUMERIC and node.to.is_type("double")
            return shared(self._table.number(cell.name)) if is_number else node
        return node

    def _named(self, node: Expr) -> Expr:
        if not node.meta.get(SHARED) or node.find(exp.Window):
            return node
        if isinstance(value := node.this.copy(), exp.Var):
            return value
        name = self._names.setdefault(value, f"dq_v{len(self._names)}")
        self._layers[name] = max((self._layers[n] + 1 for n in self._used_by(value)), default=0)
        return exp.var(name)

    def _used_by(self, value: Expr) -> list[str]:
        return [node.name for node in value.find_all(exp.Var) if node.name in self._layers]


def _unordered(node: Expr) -> Expr:
    """Which of two equal rows is the repeat does not change how many repeats there are."""
    if isinstance(node, exp.Window) and isinstance(node.this, exp.RowNumber):
        keys = [key for key in node.args["partition_by"] if key != raggedness()]
        node.set("partition_by", keys)
        if (order := node.args["order"].expressions[0]).this == row_position():
            order.set("this", keys[0].copy())
    return node
