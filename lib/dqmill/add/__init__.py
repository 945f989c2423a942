"""Drafting a table from publishers' files, and deciding what the draft left open."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.add.adding import Added, add
    from dqmill.add.questions import decide, listing, require_decided, tally, undecided
    from dqmill.clean import Question

__all__ = ["Added", "Question", "add", "decide", "undecided"]
__getattr__ = on_first_use(__name__)
