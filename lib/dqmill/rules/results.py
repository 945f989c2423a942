"""The one kind of result, which the terminal, JSON, JUnit, notebooks and the store all show."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from dqmill.core import EXIT_COULD_NOT_RUN, EXIT_FAILED_CHECK, DqError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from dqmill.rules.sources import Source

Status = Literal["pass", "fail", "warn", "error", "silenced", "empty"]
# The `rules` of a table that these kinds of check have judged: the word, then any name.
HISTORY, PYTHON = "history:", "python:"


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
        return self.rules.partition(":")[0] if self.rules.startswith((HISTORY, PYTHON)) else "table"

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
class Report:
    """The outcome of a run."""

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

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        from dqmill.rules.render import as_html

        return as_html(self)

    def text(self, limit: int = 5, *, passed: bool = True) -> str:
        """With `passed=False`, tables that have nothing to report are only counted."""
        from dqmill.rules.render import as_text

        return as_text(self, limit, passed)

    def junit(self) -> str:
        from dqmill.rules.render import as_junit

        return as_junit(self)

    def to_json(self) -> dict[str, Any]:
        return {
            "success": self.success,
            "results": [result.to_json() for result in self.results],
            "tables": [table.to_json() for table in self.tables],
            "notes": self.notes,
        }

    def to_frame(self) -> pd.DataFrame:
        """A row for each result."""
        import pandas as pd

        keys = ["source", "rule", "column", "status", "checked", "failed", "expected", "found"]
        return pd.DataFrame([[getattr(r, key) for key in keys] for r in self.results], columns=keys)

    def split(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The good rows and the failing rows of the one table that was checked."""
        from dqmill.rules.failing_rows import split

        if len(self.tables) != 1:
            raise DqError(f"Only a report on one table can be split; this has {len(self.tables)}.")
        return split(self.tables[0])

    def save_failing_rows(self, path: str | os.PathLike[str], *, force: bool = False) -> int:
        """Write every failing row as CSV, with its place and its rules. Returns their number."""
        from dqmill.rules.failing_rows import save

        return save(self.tables, path, force=force)

    def raise_for_failure(self, name: str | None = None) -> None:
        """Stop a script whose data failed. `name` says which table a frame stands for."""
        if not self.success:
            raise DqError(f"The data failed its checks.\n{self.text()}", file=name)
