"""Lets scripts written for deba run unchanged: `deba.data` is `dqmill.data`."""

from dqmill import data

__all__ = ["data"]
