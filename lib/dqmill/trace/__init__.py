"""All that a project knows of one person or organisation, and why."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.trace.entity import Trace, trace_entity
    from dqmill.trace.search import find_entities
    from dqmill.trace.showing import candidates_text, trace_page, trace_text
    from dqmill.trace.sources import excerpts, has_changed, likeliest, published_file

__getattr__ = on_first_use(__name__)
