"""What changed between two versions of a table."""

from dqmill.diff.engine import diff
from dqmill.diff.result import Change, ColumnChanges, Diff, RepeatedKey, Row

__all__ = ["Change", "ColumnChanges", "Diff", "RepeatedKey", "Row", "diff"]
