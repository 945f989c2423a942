"""Matching with no configuration: the weights are learned from the data, without labels."""

from dqmill.match.learn.matching import dedupe, link
from dqmill.match.learn.plan import Plan

__all__ = ["Plan", "dedupe", "link"]
