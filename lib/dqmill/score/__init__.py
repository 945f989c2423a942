"""Scoring files and their publishers."""

from dqmill.score.layout import scaffold
from dqmill.score.settings import DEFAULT_CONFIG

__all__ = ["DEFAULT_CONFIG", "scaffold"]
