"""The figures of each column of each batch, from which a suite is drafted."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from dqmill.rules import (
    Expr,
    Facts,
    Header,
    Judgement,
    Rule,
    RuleSet,
    Source,
    as_one_column,
    as_sql,
    column,
    missing_words,
    number,
    regex_like,
    run_sql,
    sql,
    timestamp,
)
from dqmill.values import FILLER_DATE, NOT_AVAILABLE, PLACEHOLDER, SPREADSHEET_ERROR
from sqlglot import exp

MOST_CATEGORIES = 20
# An exact median holds its cells in memory.
CELLS_A_QUERY = 4_000_000
# Batches beyond this are read again where their cells are needed.
KEPT_BYTES = 256 * 2**20
COUNTS = {
    "filled": "COUNT(:text)",
    "distinct": "COUNT(DISTINCT :text)",
    "numbers": "COUNT(:number)",
    "fractions": "COUNT(CASE WHEN :number <> FLOOR(:number) THEN 1 END)",
    "codes": "COUNT(CASE WHEN :code THEN 1 END)",
    "dates": "COUNT(:moment)",
    "with_digits": "COUNT(CASE WHEN :digit THEN 1 END)",
    "errors": "COUNT(CASE WHEN :error THEN 1 END)",
    "filler_dates": "COUNT(CASE WHEN :filler_date THEN 1 END)",
    "placeholders": "COUNT(CASE WHEN :placeholder THEN 1 END)",
    "not_available": f"COUNT(CASE WHEN :written = '{NOT_AVAILABLE}' THEN 1 END)",
}
# The share of a column's numbers that a range leaves out at each end.
TAIL = 0.005
_METRICS = COUNTS | {
    "low": f"PERCENTILE_DISC(:number, {TAIL})",
    "median": "MEDIAN(:number)",
    "high": f"PERCENTILE_DISC(:number, {1 - TAIL})",
    "shortest": "MIN(LENGTH(:text))",
    "longest": "MAX(LENGTH(:text))",
    "values": f"CASE WHEN COUNT(DISTINCT :text) <= {MOST_CATEGORIES} "
    "THEN ARRAY_AGG(DISTINCT :text) END",
}
Figures = dict[str, Any]


class ProfileRules(RuleSet):
    """Rules that only measure each column, and keep what they find.

    A warehouse measures its own. The columns of files and frames are stacked into one long
    column, so that one short query serves a thousand columns or a thousand files.
    """

    name, fingerprint = "profile", None

    def __init__(self) -> None:
        self._figures: dict[Source, dict[str, Figures]] = defaultdict(dict)
        self._kept: dict[Source, pa.Table] = {}
        self._room = KEPT_BYTES
        # By the words that stand for a missing value.
        self._stacks: dict[tuple[str, ...], list[tuple[Figures, pa.ChunkedArray]]] = {}
        self._stacked_cells = 0

    def rules(self, header: Header) -> list[Rule]:
        written = {name.strip() for name in header.written}
        names = [name for name in header.names if name in written]
        if header.format != "warehouse":
            # With a metric, a table without rows counts as empty.
            rows = {"rows": sql("COUNT(*)")}
            return [Rule(self.name, "", metrics=rows, judge=partial(self._stack, names))]
        return [
            Rule(self.name, "", (n,), metrics=_metrics(text, text), judge=partial(self._keep, n))
            for n, text in zip(names, map(column, names), strict=True)
        ]

    def figures(self, batch: Source) -> dict[str, Figures]:
        self._measure_stacks()
        return self._figures[batch]

    def cells(self, batch: Source, names: Sequence[str]) -> pa.Table | None:
        """None for a warehouse's table, and for a pipe that was too large to keep."""
        if batch in self._kept:
            return self._kept[batch].select(names)
        return columns_of(batch, names) if batch.size or batch.frame is not None else None

    def _keep(self, name: str, facts: Facts) -> Judgement:
        self._start(name, facts).update(facts.metrics)
        return Judgement()

    def _start(self, name: str, facts: Facts) -> Figures:
        declared = facts.layout.header.declared_type(name)
        figures = self._figures[facts.layout.source][name] = dict.fromkeys(COUNTS, 0)
        figures.update(type=declared)
        return figures

    def _stack(self, names: Sequence[str], facts: Facts) -> Judgement:
        cells, words = facts.cells()[0], tuple(missing_words(facts.layout.header, None))
        self._room -= cells.nbytes
        if self._room >= 0:
            self._kept[facts.layout.source] = cells
        for name in names:
            self._stacks.setdefault(words, []).append((self._start(name, facts), cells[name]))
            self._stacked_cells += len(cells)
            if self._stacked_cells >= CELLS_A_QUERY:
                self._measure_stacks()
        return Judgement()

    def _measure_stacks(self) -> None:
        while self._stacks:
            words, stack = self._stacks.popitem()
            long = as_one_column([cells for _, cells in stack])
            for row in run_sql(_by_place(words), cells=long).to_pylist():
                stack[row.pop("place")][0].update(row)
        self._stacked_cells = 0


def columns_of(source: Source, names: Sequence[str]) -> pa.Table:
    parts = (b.cells.rename_columns(Header(tuple(b.header)).names) for b in source.batches())
    return pa.concat_tables(part.select(names) for part in parts)


def _metrics(text: Expr, written: Expr) -> dict[str, Expr]:
    """`text` is null where `written` is a word that stands for a missing value."""
    parts = {
        "written": written,
        "number": number(text),
        "moment": timestamp(text),
        "code": regex_like(text, r"^0\d"),
        "digit": regex_like(text, "[0-9]"),
        "error": regex_like(text, SPREADSHEET_ERROR),
        "filler_date": regex_like(text, FILLER_DATE),
        "placeholder": regex_like(text, PLACEHOLDER),
    }
    return {key: sql(template, text=text, **parts) for key, template in _METRICS.items()}


def _by_place(missing: Sequence[str]) -> str:
    written = exp.cast(column("cell"), "text")
    text = exp.case().when(written.isin(*missing).not_(), written) if missing else written
    both = [exp.alias_(text, "cell"), exp.alias_(written, "written")]
    cells = exp.select("place", *both).from_("cells").subquery("cells")
    metrics = _metrics(column("cell"), column("written"))
    outputs = [exp.alias_(value, key, quoted=True) for key, value in metrics.items()]
    return as_sql(exp.select("place", *outputs).from_(cells).group_by("place"))
