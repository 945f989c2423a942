"""The one form that every spelling of rules compiles to."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from dqmill import tables

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from dqmill.core import DqError
    from dqmill.rules.expressions import Expr
    from dqmill.rules.sources import Source
    from dqmill.tables import Note, Table
    from sqlglot import exp

SAMPLE_ROWS = 20
ORPHAN_ADVICE = "Add the row that is referred to, or correct the reference."


@dataclass(frozen=True)
class Header:
    written: tuple[str, ...]
    # Where the source has types, those of each column's cells, such as "date" or "text".
    types: tuple[frozenset[str], ...] = ()
    # As the reader names it, or "frame" or "warehouse".
    format: str = ""

    @classmethod
    def of(cls, table: Table) -> Header:
        names = table.cells.column_names if table.types else ()
        types = tuple(table.types.get(name, frozenset()) for name in names)
        return cls(tuple(table.header), types, table.format)

    def types_in(self, name: str) -> frozenset[str]:
        known = self.types and name in self.numbers
        return self.types[self.numbers[name]] if known else frozenset()

    def declared_type(self, name: str) -> str | None:
        """The type of a whole column, where the source holds it to one."""
        is_declared = self.format in ("parquet", "warehouse", "frame")
        return min(self.types_in(name), default=None) if is_declared else None

    @cached_property
    def names(self) -> list[str]:
        """A distinct name for each column. Of two equal headings, the first keeps the name."""
        return tables.unique_names(self.written)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Where each name stands, from 0."""
        return {name: number for number, name in enumerate(self.names)}

    @cached_property
    def _by_slug(self) -> dict[str, str]:
        return {slug(name): name for name in reversed(self.written) if name}

    def resembling(self, name: str) -> str | None:
        """The column of this name, or else one that differs only in case and punctuation."""
        return name if name in self.numbers else self._by_slug.get(slug(name))


class Fault(NamedTuple):
    """A failure in the header or in the shape of a line. `cells` counts the cells at fault."""

    line: int
    column: str | None = None
    value: str | None = None
    column_number: int | None = None
    cells: int = 1


class Queryable(Protocol):
    """A table, for rules that bring a query of their own or name another table."""

    name: str
    node: exp.Table

    @property
    def columns(self) -> Mapping[str, str]: ...

    def text(self, name: str) -> Expr: ...

    def other(self, name: str) -> Queryable:
        """The table that a rule on this one means by a name. It may be this very one."""

    def run(self, select: exp.Query) -> list[tuple[Any, ...]]: ...


class InEngine(Queryable, Protocol):
    def run_as_written(self, select: Expr) -> list[tuple[Any, ...]]: ...


@dataclass
class Layout:
    """What the reader saw of one table."""

    source: Source
    header: Header
    header_line: int
    rows: int = 0
    first_line: int = 0
    notes: dict[str, list[Note]] = field(default_factory=dict)
    remote: InEngine | None = None
    remarks: list[str] = field(default_factory=list)
    # The foreign keys whose parent could not be had.
    unmet: dict[Rule, DqError] = field(default_factory=dict)

    def noted(self, kind: str) -> Sequence[Note]:
        return self.notes.get(kind, ())


class Facts(NamedTuple):
    """What the engine measured for one rule on one table."""

    layout: Layout
    selected: int  # rows that meet `where`
    checked: int  # those of them to which the rule applies
    failed: int
    positions: np.ndarray | None  # of the failing rows, from 0. A remote table has no order.
    sample: list[dict[str, Any]]
    metrics: Mapping[str, Any]
    tally: Mapping[Any, int]
    cells: Callable[[], tuple[pa.Table, np.ndarray]]  # all of them, and their lines


class Judgement(NamedTuple):
    """What a rule's own judge adds. It can fail a rule, but cannot excuse failing rows."""

    passed: bool = True
    found: str | None = None
    details: dict[str, Any] | None = None
    faults: Sequence[Fault] = ()
    note: str | None = None
    # How many failures there are, where neither rows nor faults count them.
    failures: int = 1
    # Failing rows to show, each as its line and its cells.
    rows: Sequence[tuple[int | None, dict[str, str | None]]] = ()


class Parent(NamedTuple):
    """The keys that a foreign key may hold: a source's, a named table's, or the table's own."""

    source: Source | str | None
    key: Callable[[Header], Expr | None]


@dataclass(frozen=True, eq=False)
class Rule:
    """A demand on a table. Its SQL is held as SQLGlot expressions over columns of text."""

    name: str
    expected: str
    columns: tuple[str, ...] = ()
    advice: str = "Correct these cells, or change the rule."
    # The rows that the rule is about, and those of them that hold something to check.
    where: Expr | None = None
    applies: Expr | None = None
    # True on a failing row. A window in it sees the checked rows of one table.
    fails: Expr | None = None
    # Only rows that share this key with another can fail, which spares the window most rows.
    key: tuple[Expr, ...] = ()
    # With a parent, a row fails when the parent lacks its one key.
    parent: Parent | None = None
    # The names of the other tables on which its verdict rests.
    other_tables: tuple[str, ...] = ()
    # For `judge`: aggregates over the selected rows, and a value whose occurrences are counted.
    metrics: Mapping[str, Expr] = field(default_factory=dict)
    tally: Expr | None = None
    judge: Callable[[Facts], Judgement] | None = None
    mostly: float = 1
    warn_only: bool = False
    sample_rows: int | None = SAMPLE_ROWS
    # As in goodtables, a duplicate row, an absent cell or one off its pattern raises nothing else.
    after_structure: bool = False
    # Give no result unless something is wrong.
    quiet: bool = False

    @property
    def scope(self) -> list[Expr]:
        return [part for part in (self.where, self.applies) if part is not None]

    @cached_property
    def reads(self) -> list[str]:
        from sqlglot import exp

        parts = [*self.scope, self.fails, self.tally, *self.key, *self.metrics.values()]
        found = [c.name for part in parts if part is not None for c in part.find_all(exp.Column)]
        return list(dict.fromkeys([*self.columns, *found]))


class RuleSet(ABC):
    """Rules in one of their spellings."""

    name: str
    # Equal fingerprints give equal results on equal files. None where more than the file counts.
    fingerprint: str | None
    # Whether it comes with every structure rule, or only those without which cells are unsure.
    structure = False
    # Whether a failure may end by itself, as a date in the future does.
    dated = False
    # Whether a repeated row is only a warning, in a table that has no key.
    allows_copies = False

    @abstractmethod
    def rules(self, header: Header) -> list[Rule]:
        """The rules for a table with these columns."""


def fitted(rule: Rule, header: Header) -> Rule:
    """The rule itself or, if the table lacks a column that it reads, a sure failure."""
    name = next((name for name in rule.reads if name not in header.numbers), None)
    if name is None:
        return rule
    near = header.resembling(name)
    found = f'the table has no column "{name}"' + (f', though it has "{near}"' if near else "")
    return Rule(
        rule.name,
        rule.expected,
        rule.columns,
        advice="Add or rename the column, or correct its name in the rules.",
        judge=lambda facts: Judgement(False, found, faults=[Fault(facts.layout.header_line, name)]),
        warn_only=rule.warn_only,
    )


def listed(values: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(f'"{v}"' if isinstance(v, str) else str(v) for v in values[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def slug(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()
