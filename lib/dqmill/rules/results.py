"""The one kind of result, which the terminal, JSON, JUnit, notebooks and the store all show."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from dqmill.core import EXIT_COULD_NOT_RUN, EXIT_FAILED_CHECK

if TYPE_CHECKING:
    import numpy as np
    from dqmill.rules.sources import Source

Status = Literal["pass", "fail", "warn", "error", "silenced", "empty"]
# The rule of the result that a table gets when its engine is out of reach.
CONNECTION_ERROR = "connection-error"
# The `rules` of a table that these kinds of check have judged: the word, then any name.
HISTORY_PREFIX, PYTHON_PREFIX = "history:", "python:"


@dataclass(slots=True)
class Result:
    """One rule on one table. `failed` is exact, `rows` is a sample, and `lines` has them all."""

    source: str
    rule: str
    column: str | None
    status: Status
    checked: int
    expected: str
    advice: str
    failed: int = 0
    rows: list[dict[str, Any]] = field(default_factory=list)
    found: str | None = None
    details: dict[str, Any] | None = None
    lines: np.ndarray | None = field(default=None, repr=False, compare=False)

    def silence(self, until: datetime) -> None:
        """Keep what was found, and what the status would have been, but let the run pass."""
        if self.status not in ("pass", "silenced") and until > datetime.now(UTC):
            told = {"silenced_status": self.status, "silenced_until": until.isoformat()}
            self.status, self.details = "silenced", (self.details or {}) | told

    def to_json(self) -> dict[str, Any]:
        shown: dict[str, Any] = {
            "source": self.source,
            "rule": self.rule,
            "column": self.column,
            "status": self.status,
            "checked": self.checked,
            "failed": self.failed,
            "rows": self.rows,
            "expected": self.expected,
        }
        if self.status != "pass":
            shown |= {"found": self.found, "advice": self.advice}
        if self.details is not None:
            shown["result"] = self.details
        return shown


@dataclass
class TableResult:
    """Every rule on one file, batch or frame."""

    source: str
    file: str | None
    rows: int
    header: list[str]
    results: list[Result] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rules: str = ""
    asset: str | None = None
    allow_empty: bool = False
    reused: bool = False
    # Stands for the file's bytes and the rules. None where the result cannot be used again.
    fingerprint: str | None = None
    origin: Source | None = field(default=None, repr=False, compare=False)

    @property
    def kind(self) -> str:
        """`history`, `python`, or `table` for rules on a table's rows."""
        return (
            self.rules.partition(":")[0]
            if self.rules.startswith((HISTORY_PREFIX, PYTHON_PREFIX))
            else "table"
        )

    @property
    def check_name(self) -> str:
        """The name of the history check, of the suite of Python rules, or of the files of rules."""
        return self.rules if self.kind == "table" else self.rules.partition(":")[2].strip()

    @property
    def problems(self) -> list[Result]:
        """The results that fail the run."""
        bad = ("fail", "error") if self.allow_empty else ("fail", "error", "empty")
        return [result for result in self.results if result.status in bad]

    @property
    def success(self) -> bool:
        return not self.problems

    def counts(self) -> dict[str, int]:
        """How many failures each rule has, over all its columns."""
        counts: Counter[str] = Counter()
        for result in self.problems:
            counts[result.rule] += result.failed
        return dict(+counts)

    def to_json(self) -> dict[str, Any]:
        keys = ("source", "file", "asset", "rules", "rows", "success", "reused", "notes")
        return {key: getattr(self, key) for key in keys}


@dataclass(repr=False)
class RunResult:
    """Every table of a run. `Report` adds the ways to show and save them."""

    tables: list[TableResult]
    notes: list[str] = field(default_factory=list)

    @property
    def results(self) -> list[Result]:
        return [result for table in self.tables for result in table.results]

    @property
    def success(self) -> bool:
        return all(table.success for table in self.tables)

    @property
    def exit_code(self) -> int:
        statuses = {result.status for table in self.tables for result in table.problems}
        return EXIT_COULD_NOT_RUN if "error" in statuses else EXIT_FAILED_CHECK if statuses else 0

    def __bool__(self) -> bool:
        """So that `assert check(...)` means what it says."""
        return self.success

    def __getitem__(self, source: str) -> TableResult:
        return {table.source: table for table in self.tables}[source]
