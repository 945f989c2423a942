"""SQL and searches over a project's or a release's tables, in a DuckDB that reaches no file."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.query.browsing import (
        OPERATORS,
        Filter,
        View,
        all_rows,
        browse,
        cursor_on,
        rows_with,
    )
    from dqmill.query.catalogue import AREAS, Catalogue, TableFile
    from dqmill.query.copies import NUMERIC, Copy, copy_of
    from dqmill.query.sql import Answer, run_query, sql_name

__getattr__ = on_first_use(__name__)
