"""From what a scan measured to one result for each rule and table."""

from collections.abc import Container, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from dqmill.core import DqError
from dqmill.rules.arrays import NO_ROWS, among_sorted, distinct
from dqmill.rules.results import Result, Status, TableResult
from dqmill.rules.rule import SAMPLE_ROWS, Facts, Fault, Judgement, Layout, Rule
from dqmill.rules.scan import Scan
from dqmill.rules.structure import DUPLICATE_ROW
from dqmill.tables import FILE_AND_LINE

# Whole rows of a wider table, for a rule on each column, would grow as the square of its width.
WHOLE_ROW_COLUMNS, LEADING_COLUMNS = 100, 10
CELL_CHARACTERS = 2_000
_SOUND = Judgement()
_PATTERN = "pattern-constraint"


class Samples:
    """The cells of the failing rows that results show, which every run stores."""

    def __init__(self, scan: Scan, failing: Mapping[Rule, np.ndarray]) -> None:
        wanted = [
            found[first:last][: rule.sample_rows]
            for rule, found in failing.items()
            if len(found)
            for first, last in pairwise(np.searchsorted(found, scan.starts).tolist())
            if first < last
        ]
        positions = distinct(np.concatenate([NO_ROWS, *wanted]))
        self._places = {at: place for place, at in enumerate(positions.tolist())}
        self._cells = scan.cells_at(positions)
        self._names = scan.plan.header.numbers
        self._is_whole = self._cells.num_columns <= WHOLE_ROW_COLUMNS
        names = scan.plan.header.names[: None if self._is_whole else LEADING_COLUMNS]
        columns = [list(map(_abridged, self._cells[name].to_pylist())) for name in names]
        self._leading = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def of(self, rule: Rule, positions: np.ndarray) -> list[dict[str, str | None]]:
        names = [] if self._is_whole else _telling(rule, self._names)
        own = {name: self._cells[name] for name in names}
        rows = []
        for at in positions[: rule.sample_rows].tolist():
            place = self._places[at]
            cells = self._leading[place]
            if own:
                cells = cells | {
                    name: _abridged(texts[place].as_py()) for name, texts in own.items()
                }
            rows.append(cells)
        return rows


def _telling(rule: Rule, names: Container[str]) -> list[str]:
    """What a row of a wide table keeps besides its leading columns."""
    return [*rule.columns, *rule.reads[:LEADING_COLUMNS], *(n for n in FILE_AND_LINE if n in names)]


def _abridged(text: str | None) -> str | None:
    return f"{text[:CELL_CHARACTERS]}..." if text and len(text) > CELL_CHARACTERS else text


def judge(scan: Scan) -> list[TableResult]:
    """A result for each part of a finished scan."""
    plan = scan.plan
    failing = _failing_rows(scan)
    cuts = {rule: np.searchsorted(found, scan.starts).tolist() for rule, found in failing.items()}
    samples = Samples(scan, failing)
    metrics = scan.metrics(plan.rules)
    tables = [_table_result(layout) for layout in scan.layouts]
    for rule in plan.rules:
        selected = scan.count_within(plan.unselected.get(rule))
        checked = scan.count_within(plan.unchecked.get(rule))
        tallies, cut = scan.tallies(rule), cuts[rule]
        for part, (layout, table) in enumerate(zip(scan.layouts, tables, strict=True)):
            result, found, facts = new_result(rule, table, checked[part]), NO_ROWS, None
            if cut[part] < cut[part + 1]:
                found = failing[rule][cut[part] : cut[part + 1]]
                result.failed, result.lines = len(found), scan.lines[found]
                shown = zip(samples.of(rule, found), result.lines, strict=False)
                result.rows = [failing_row(rule, int(line), cells) for cells, line in shown]
                found = found - scan.starts[part]
            if rule.judge:
                measured = metrics.get((rule, part), {}), tallies.get(part, {})
                whole = partial(scan.cells_of, part)
                counts = selected[part], checked[part], result.failed
                facts = Facts(layout, *counts, found, result.rows, *measured, whole)
            finish_result(rule, result, table, layout, facts)
    return tables


def new_result(rule: Rule, table: TableResult, checked: int) -> Result:
    column = ", ".join(rule.columns) or None
    return Result(table.source, rule.name, column, "pass", checked, rule.expected, rule.advice)


def finish_result(
    rule: Rule, result: Result, table: TableResult, layout: Layout, facts: Facts | None
) -> None:
    """Give a result its status, once its failing rows are counted, and add it to its table."""
    try:
        if rule in layout.unmet:
            raise layout.unmet[rule]
        judgement = rule.judge(facts) if rule.judge and facts else _SOUND
    except DqError as error:
        result.status, result.found = "error", str(error)
    else:
        if judgement is not _SOUND or result.failed or not layout.rows:
            result.status = _status(rule, result, judgement, layout)
            _apply(judgement, result, table)
            if judgement.rows:
                result.rows = [failing_row(rule, at, _kept(rule, c)) for at, c in judgement.rows]
    if not rule.quiet or result.status not in ("pass", "empty"):
        table.results.append(result)


def prior_patterns(rules: Sequence[Rule]) -> dict[Rule, Rule]:
    """For a field's rules, its pattern. A cell that fails that is not blamed a second time."""
    fields = [rule for rule in rules if rule.after_structure and rule.name != "foreign-key"]
    patterns = {rule.columns: rule for rule in fields if rule.name == _PATTERN}
    return {r: patterns[r.columns] for r in fields if r.name != _PATTERN and r.columns in patterns}


def _failing_rows(scan: Scan) -> dict[Rule, np.ndarray]:
    failing = {rule: scan.failing(rule) for rule in scan.plan.rules}
    copies = next((found for rule, found in failing.items() if rule.name == DUPLICATE_ROW), NO_ROWS)
    short, widths = _short_rows(scan)
    patterns = prior_patterns(scan.plan.rules)
    for rule, found in failing.items():
        if rule.after_structure and len(found):
            needed = max(map(scan.plan.header.numbers.__getitem__, rule.columns))
            misfits = failing[patterns[rule]] if rule in patterns else NO_ROWS
            blamed = [copies, short[widths <= needed], misfits]
            if any(map(len, blamed)):
                failing[rule] = found[~among_sorted(found, np.sort(np.concatenate(blamed)))]
    if len(copies):
        _forget_ragged(scan, copies)
    return failing


def _forget_ragged(scan: Scan, copies: np.ndarray) -> None:
    """The copy of a ragged row is a duplicate, and nothing more."""
    cuts = np.searchsorted(copies, scan.starts)
    for part, layout in enumerate(scan.layouts):
        for kind in layout.notes.keys() & {"short_row", "long_row"}:
            lines = set(scan.lines[copies[cuts[part] : cuts[part + 1]]].tolist())
            layout.notes[kind] = [note for note in layout.notes[kind] if note.line not in lines]


def _short_rows(scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """Their positions, and how many cells each has."""
    positions, widths = [NO_ROWS], []
    for part, layout in enumerate(scan.layouts):
        if notes := layout.noted("short_row"):
            positions.append(scan.position_of(part, [note.line for note in notes]))
            widths += [len(note.cells) for note in notes]
    return np.concatenate(positions), np.array(widths)


def _table_result(layout: Layout) -> TableResult:
    source = layout.source
    return TableResult(
        source.name,
        source.path,
        layout.rows,
        layout.header.names,
        notes=list(layout.remarks),
        origin=source,
    )


def failing_row(rule: Rule, line: int | None, cells: dict[str, str | None]) -> dict[str, Any]:
    values = [cells[name] for name in rule.columns]
    value = values[0] if len(values) == 1 else values or None
    return {"line": line, "column": ", ".join(rule.columns) or None, "value": value, "cells": cells}


def _kept(rule: Rule, cells: dict[str, str | None]) -> dict[str, str | None]:
    names = list(cells)
    if len(names) > WHOLE_ROW_COLUMNS:
        names = [*names[:LEADING_COLUMNS], *_telling(rule, names)]
    return {name: _abridged(cells[name]) for name in names}


def _status(rule: Rule, result: Result, judgement: Judgement, layout: Layout) -> Status:
    good = result.checked - result.failed
    if not judgement.passed or (result.failed and good / result.checked < rule.mostly):
        return "warn" if rule.warn_only else "fail"
    reads_rows = rule.fails is not None or rule.parent or rule.tally is not None or rule.metrics
    return "empty" if reads_rows and not layout.rows else "pass"


def _apply(judgement: Judgement, result: Result, table: TableResult) -> None:
    result.found, result.details = judgement.found, judgement.details
    if judgement.faults:
        result.failed = sum(fault.cells for fault in judgement.faults)
        result.lines = distinct(np.array([fault.line for fault in judgement.faults]))
        result.rows = list(map(_fault_row, judgement.faults[:SAMPLE_ROWS]))
    elif not judgement.passed:
        result.failed = result.failed or judgement.failures
    if judgement.note and judgement.note not in table.notes:
        table.notes.append(judgement.note)


def _fault_row(fault: Fault) -> dict[str, Any]:
    row = fault._asdict()
    row["count"] = row.pop("cells")
    return row
