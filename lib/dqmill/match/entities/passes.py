"""Profiles meet by name, then by every key, then as lookalikes. Each pass is scored in parts."""

from collections.abc import Callable
from functools import partial

import numpy as np
from dqmill.match.entities.candidates import Candidates, Pairs
from dqmill.match.entities.joining import Joining, Links, link_keys
from dqmill.match.graph import distinct
from dqmill.match.learn.blocking import Search
from dqmill.match.workers import Workers

PROFILES_A_PART = 500_000


def join_profiles(
    start: Callable[[float], Joining],
    threshold: float,
    candidates: Candidates,
    tried: Pairs,
    count: int,
    workers: Workers,
) -> Joining:
    """`tried` has every candidate of a sample of the profiles, of which there are `count`."""
    parts = max(count // PROFILES_A_PART + 1, workers.width)
    # A key starts with the higher of two numbers, which is more often high.
    cuts = (count * np.sqrt(np.arange(1, parts) / parts)).astype(np.int64) << 32

    def split(keys: np.ndarray) -> list[np.ndarray]:
        return np.split(keys, np.searchsorted(keys, cuts))

    def begin() -> tuple[Joining, list[np.ndarray]]:
        fresh = start(threshold)
        return fresh, split(fresh.between(*candidates.by_name()))

    def by_name(links: list[Links]) -> tuple[Joining, list[Search]]:
        askers = joining.join_by_name(Links.joined(links))
        known = partial(
            np.asarray, joining.links.lower.astype(np.int64) * count + joining.links.upper
        )
        return joining, [known, *candidates.searches(askers, joining.groups.of_profile)]

    def by_keys(links: list[Links]) -> tuple[Joining, list[np.ndarray]]:
        joining.join(Links.joined(links))
        return joining, split(joining.links.keys) if joining.find_lookalikes(tried) else []

    def as_lookalikes(links: list[Links]) -> Joining:
        joining.join(Links.joined(links))
        return joining

    joining, keys = workers.run(begin)
    joining, searches = workers.run(by_name, workers.each(lambda own: joining.scored(own), keys))
    found = workers.regroup(lambda search: split(link_keys(*np.divmod(search(), count))), searches)
    links = workers.each(lambda own: joining.scored(distinct(np.concatenate(own))), found)
    del searches, found
    joining, keys = workers.run(by_keys, links)
    if not len(keys):
        return joining
    return workers.run(as_lookalikes, workers.each(lambda own: joining.scored(own), keys))
