"""Releases of the fused tables, kept in git and DVC."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.release.committing import commit, merge
    from dqmill.release.comparing import Changes, changes
    from dqmill.release.display import event_text, release_text, table_bytes
    from dqmill.release.edition import Edition, successors
    from dqmill.release.exporting import export, require_apart, retired_table
    from dqmill.release.fused import Fused
    from dqmill.release.history import Release, RowEvent, columns_ever, releases, row_history
    from dqmill.release.manifest import Archive, Released, Snapshot, listed, short_hash, table_name
    from dqmill.release.privacy import LISTING
    from dqmill.release.readiness import FailedChecksError
    from dqmill.release.summary import project_summary
    from dqmill.release.targets import compare_named
    from dqmill.release.tracking import track
    from dqmill.release.writers import SHEET_ROWS, WRITERS, SheetLimitError, cells_of, typed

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
__getattr__ = on_first_use(__name__)
