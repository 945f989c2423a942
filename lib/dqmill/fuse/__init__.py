"""Combining clean tables under the output schema, with every row accounted for."""

from dqmill.fuse.arranging import arrange
from dqmill.fuse.clusters import Merged, merge_clusters
from dqmill.fuse.events import to_events
from dqmill.fuse.joining import join
from dqmill.fuse.package import write_package
from dqmill.fuse.stacking import stack

__all__ = ["Merged", "arrange", "join", "merge_clusters", "stack", "to_events", "write_package"]
