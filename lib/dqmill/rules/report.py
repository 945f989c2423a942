"""The report that every check returns."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from dqmill.core import DqError
from dqmill.rules.render import as_html, as_junit, as_text
from dqmill.rules.results import RunResult

if TYPE_CHECKING:
    import pandas as pd


class Report(RunResult):
    """The outcome of a run."""

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return as_html(self)

    def text(self, limit: int = 5, *, passed: bool = True) -> str:
        """With `passed=False`, tables that have nothing to report are only counted."""
        return as_text(self, limit, passed)

    def junit(self) -> str:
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
