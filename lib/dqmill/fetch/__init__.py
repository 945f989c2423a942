"""Bringing files in from the web or from local paths."""

from dqmill.fetch.folder import fetch

__all__ = ["fetch"]
