"""What changed between two versions of a table."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.diff.columns import Columns, UnknownKeyError
    from dqmill.diff.engine import diff
    from dqmill.diff.formats import DEFAULT_LIMITS, format_diff
    from dqmill.diff.markup import code, grid
    from dqmill.diff.result import (
        Change,
        ColumnChanges,
        Diff,
        LostValue,
        RepeatedKey,
        Row,
        change_text,
        counts_text,
        key_text,
        one_line,
    )

__all__ = ["Change", "ColumnChanges", "Diff", "LostValue", "RepeatedKey", "Row", "diff"]
__getattr__ = on_first_use(__name__)
