"""Choosing among rival links between two tables."""

from collections import Counter
from itertools import groupby

import numpy as np
from dqmill.core import DqError
from dqmill.match.graph import pairs_in_blocks
from dqmill.match.pairs import Edges, Outcome, PairTest

# Whether a left record, and a right record, may have only one link.
LINK_KINDS = {
    "one-to-one": (True, True),
    "many-to-one": (True, False),
    "one-to-many": (False, True),
    "many-to-many": (False, False),
}
EDGES_PER_ROUND = 20_000


def limited_sides(links: str) -> tuple[bool, bool]:
    if links not in LINK_KINDS:
        raise DqError(f'"{links}" is no kind of link.', advice=f"Use {', '.join(LINK_KINDS)}.")
    return LINK_KINDS[links]


def choose_links(count: int, edges: Edges, links: str, allowed: PairTest | None) -> np.ndarray:
    """The outcome of each edge. The strongest link wins, and a tie has no winner.

    An infinite strength stands for a verdict, which always holds.
    """
    one_per_left, one_per_right = limited_sides(links)
    # An end without a limit becomes a node of its own, for which nothing competes.
    own = count + np.arange(len(edges))
    a = edges.a if one_per_left else own
    b = edges.b if one_per_right else own + len(edges)
    outcomes = _strongest_first(a, b, edges.strength, count + 2 * len(edges))
    if allowed and one_per_left != one_per_right:
        many, one = (edges.a, edges.b) if one_per_left else (edges.b, edges.a)
        _hold_constraints(many, one, edges.strength, outcomes, allowed)
    return outcomes


def _strongest_first(a: np.ndarray, b: np.ndarray, strength: np.ndarray, count: int) -> np.ndarray:
    degree = np.bincount(np.concatenate([a, b]), minlength=count)
    settled = (degree[a] + degree[b] == 2) | np.isposinf(strength)
    outcomes = np.where(settled, Outcome.MATCH, Outcome.BEATEN_BY_A_RIVAL).astype(np.int8)
    taken = bytearray(count)
    is_taken = np.frombuffer(taken, bool)
    is_taken[a[settled]] = is_taken[b[settled]] = True

    queue = np.flatnonzero(~settled)
    queue = queue[np.argsort(-strength[queue])]
    weakness = -strength[queue]
    cuts = np.searchsorted(weakness, weakness[EDGES_PER_ROUND::EDGES_PER_ROUND])
    won: list[int] = []
    tied: list[int] = []
    for batch in np.split(queue, cuts):
        batch = batch[~(is_taken[a[batch]] | is_taken[b[batch]])]
        rows = zip(*(x.tolist() for x in (strength[batch], batch, a[batch], b[batch])), strict=True)
        for _, level in groupby(rows, lambda row: row[0]):
            live = [row for row in level if not (taken[row[2]] or taken[row[3]])]
            claims = Counter(end for row in live for end in row[2:]) if len(live) > 1 else None
            for _, edge, left, right in live:
                (tied if claims and claims[left] + claims[right] > 2 else won).append(edge)
                taken[left] = taken[right] = True
    outcomes[won] = Outcome.MATCH
    outcomes[tied] = Outcome.TIED_WITH_A_RIVAL
    return outcomes


def _hold_constraints(
    many: np.ndarray, one: np.ndarray, strength: np.ndarray, outcomes: np.ndarray, allowed: PairTest
) -> None:
    """Records that link to one record are one person, so constraints hold between them too."""
    linked = np.flatnonzero(outcomes == Outcome.MATCH)
    for first, second in pairs_in_blocks(one[linked], linked):
        clash = ~allowed(many[first], many[second])
        for edge, rival in ((first[clash], second[clash]), (second[clash], first[clash])):
            tied = edge[(strength[edge] == strength[rival]) & np.isfinite(strength[edge])]
            outcomes[tied] = np.maximum(outcomes[tied], Outcome.TIED_WITH_A_RIVAL)
            outcomes[edge[strength[edge] < strength[rival]]] = Outcome.BREAKS_A_CONSTRAINT
