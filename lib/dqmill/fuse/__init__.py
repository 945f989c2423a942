"""Combining clean tables under the output schema, with every row accounted for."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.fuse.clusters import Merged, merge_clusters
    from dqmill.fuse.events import to_events
    from dqmill.fuse.joining import join
    from dqmill.fuse.schema import write_package
    from dqmill.fuse.stacking import arrange, stack

__all__ = ["Merged", "arrange", "join", "merge_clusters", "stack", "to_events", "write_package"]
__getattr__ = on_first_use(__name__)
