"""The project's static site: what passed, what changed, and what needs a person."""

from dqmill.report.site import Site, publish, write_report

__all__ = ["Site", "publish", "write_report"]
