"""Releases of the fused tables, kept in git and DVC."""

from dqmill.release.changes import Changes, changes
from dqmill.release.committing import commit
from dqmill.release.exporting import export
from dqmill.release.history import Release, releases
from dqmill.release.rows import RowEvent, row_history

__all__ = [
    "Changes",
    "Release",
    "RowEvent",
    "changes",
    "commit",
    "export",
    "releases",
    "row_history",
]
