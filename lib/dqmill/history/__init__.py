"""Checks of one period, batch or build against those before it."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.history.check import (
        History,
        check_history,
        counts_of_build,
        load_history,
        run_saved,
    )

__getattr__ = on_first_use(__name__)
