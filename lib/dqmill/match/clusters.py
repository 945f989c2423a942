"""Grouping one table's records so that no weak link chains two people together."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

import numpy as np
from dqmill.match.graph import components
from dqmill.match.pairs import Edges, Outcome, PairTest
from dqmill.match.records import Records

# Sums of whole numbers do not depend on the order of their terms.
SCORE_UNIT = 10**9
# More than any number of pairs could make up for.
OPPOSITION = -(SCORE_UNIT**2)
# Not every pair of a larger component is scored, so there the mean is over those that were.
LARGEST_COMPLETE = 60


def form_clusters(
    records: Records,
    edges: Edges,
    passing: np.ndarray,
    cohesion: float | None,
    allowed: PairTest | None,
    apart: np.ndarray,
    opposed: Edges,
) -> tuple[np.ndarray, np.ndarray]:
    """A label for each record, and an outcome for each of the `passing` edges.

    Two groups merge if the mean score between them exceeds `cohesion`, or without that, if every
    pair between them passes. An infinite strength stands for a verdict, which always holds.
    Pairs that are `apart` are forbidden, and `opposed` ones leave their groups to a person.
    """
    strong = edges[passing]
    labels = components(records.count, strong.a, strong.b)
    outcomes = np.full(len(strong), Outcome.MATCH, np.int8)

    # Most components are complete: all of their pairs passed, so nothing is left to decide.
    sizes = np.bincount(labels, minlength=records.count)
    firm = strong.a if cohesion is None else strong.a[strong.scores > cohesion]
    doubtful = (np.bincount(labels[firm], minlength=records.count) < sizes * (sizes - 1) // 2)[
        labels
    ]
    if cohesion is not None and allowed is None:
        contested = np.concatenate([opposed.a, apart.ravel()]).astype(int)
        doubtful &= ~_holds_together(edges, labels, cohesion, contested)
    rows = np.flatnonzero(doubtful)
    if not len(rows):
        return labels, outcomes

    node = np.full(records.count, -1)
    node[rows] = records.content_order(rows)
    groups = _Groups(rows[np.argsort(node[rows])], cohesion, allowed)
    evidence = edges[passing if cohesion is None else edges.scores > 0]
    evidence = evidence[doubtful[evidence.a] & (labels[evidence.a] == labels[evidence.b])]
    weights = np.ones(len(evidence)) if cohesion is None else evidence.scores * SCORE_UNIT
    groups.add_support(node[evidence.a], node[evidence.b], weights.round().astype(np.int64))
    opposed = opposed[doubtful[opposed.a] & doubtful[opposed.b]]
    groups.add_support(node[opposed.a], node[opposed.b], np.full(len(opposed), OPPOSITION))
    if cohesion is not None:
        sampled = evidence[sizes[labels[evidence.a]] > LARGEST_COMPLETE]
        groups.add_scored(node[sampled.a], node[sampled.b])
    groups.keep_apart(node[apart[doubtful[apart].all(axis=1)]].tolist())

    undecided = np.flatnonzero(doubtful[strong.a])
    a, b = np.sort([node[strong.a[undecided]], node[strong.b[undecided]]], axis=0)
    strength = strong.strength[undecided]
    order = np.lexsort((b, a, -strength))
    queue = list(zip(*(x[order].tolist() for x in (strength, a, b, undecided)), strict=True))
    for edge, outcome in groups.grow(queue).items():
        outcomes[edge] = outcome
    labels[groups.rows] = groups.rows[groups.group_of]
    return labels, outcomes


def _holds_together(
    edges: Edges, labels: np.ndarray, cohesion: float, contested: np.ndarray
) -> np.ndarray:
    """The records whose component has a mean score above `cohesion`, however it is cut in two.

    The larger side of a cut has half the records, and shares out what any one record falls short.
    """
    count, inside = len(labels), (labels[edges.a] == labels[edges.b]) & (edges.scores > 0)
    ends, scores = np.append(edges.a[inside], edges.b[inside]), np.tile(edges.scores[inside], 2)
    sizes = np.bincount(labels).astype(np.int32)[labels]
    support = np.bincount(ends, (scores * SCORE_UNIT).round(), count)
    del ends, scores
    is_weak = sizes - 1 - support / SCORE_UNIT >= (1 - cohesion) * ((sizes + 1) // 2)
    is_weak[contested] = True
    return np.bincount(labels, is_weak, count)[labels] == 0


class _Groups:
    """Groups of nodes, each named after one of its members."""

    def __init__(self, rows: np.ndarray, cohesion: float | None, allowed: PairTest | None) -> None:
        self.rows = rows
        self.cohesion = cohesion
        self.allowed = allowed
        self.group_of = list(range(len(rows)))
        self.members = [[node] for node in self.group_of]
        self.support: list[dict[int, int]] = [{} for _ in self.group_of]
        self.scored: defaultdict[int, dict[int, int]] = defaultdict(dict)
        self.barred: defaultdict[int, set[int]] = defaultdict(set)

    def add_support(self, a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> None:
        for one, other, weight in zip(a.tolist(), b.tolist(), weights.tolist(), strict=True):
            self.support[one][other] = self.support[other][one] = weight

    def add_scored(self, a: np.ndarray, b: np.ndarray) -> None:
        for one, other in zip(a.tolist(), b.tolist(), strict=True):
            self.scored[one][other] = self.scored[other][one] = 1

    def keep_apart(self, pairs: Iterable[tuple[int, int]]) -> None:
        for one, other in pairs:
            self.barred[one].add(other)
            self.barred[other].add(one)

    def grow(self, queue: list[tuple[float, int, int, int]]) -> dict[int, Outcome]:
        """Merge along the edges, strongest first, and say why each one left over was refused."""
        group_of = self.group_of
        for strength, a, b, _ in queue:
            if strength == np.inf and group_of[a] != group_of[b]:
                self._merge(group_of[a], group_of[b])
        tied: set[int] = set()
        waiting = None
        # A merge can settle a tie or lend the support that a refused edge lacked.
        while waiting != len(queue):
            waiting = len(queue)
            tied.clear()
            held: set[int] = set()
            for _, level in groupby(queue, lambda edge: edge[0]):
                open_edges = [edge for edge in level if group_of[edge[1]] != group_of[edge[2]]]
                if len(open_edges) == 1:
                    self._merge_along(open_edges[0], tied, held)
                elif open_edges:
                    self._merge_level(open_edges, tied, held)
            queue = [edge for edge in queue if group_of[edge[1]] != group_of[edge[2]]]
        return {
            edge: Outcome.TIED_WITH_A_RIVAL
            if edge in tied
            else Outcome.BREAKS_A_CONSTRAINT
            if self._forbidden(group_of[a], group_of[b])
            else Outcome.WEAK_LINK
            for _, a, b, edge in queue
        }

    def _merge_along(
        self, edge: tuple[float, int, int, int], tied: set[int], held: set[int]
    ) -> None:
        """The usual case, in which no other edge is as strong."""
        _, a, b, number = edge
        one, other = self.group_of[a], self.group_of[b]
        if not self._can_join(one, other):
            return
        if a in held or b in held:
            tied.add(number)
        else:
            self._merge(one, other)

    def _merge_level(
        self, edges: list[tuple[float, int, int, int]], tied: set[int], held: set[int]
    ) -> None:
        """Merge along edges of one strength, except where a group is torn between two others."""
        group_of = self.group_of
        ends = [(group_of[a], group_of[b]) for _, a, b, _ in edges]
        able = {pair for pair in set(ends) if self._can_join(*pair)}
        if not able:
            return
        torn = self._torn(able) if len(able) > 1 else set()
        for (_, a, b, edge), pair in zip(edges, ends, strict=True):
            one, other = group_of[a], group_of[b]
            if pair not in able or one == other:
                continue
            if pair in torn or pair[::-1] in torn or a in held or b in held:
                tied.add(edge)
            elif len(able) == 1 or self._can_join(one, other):
                self._merge(one, other)
        # A weaker edge must not settle what two stronger ones left open.
        for group in {group for group, _ in torn}:
            held.update(self.members[group])

    def _torn(self, pairs: set[tuple[int, int]]) -> set[tuple[int, int]]:
        """The pairs (group, partner) whose merging would shut out an equally good partner."""
        near: defaultdict[int, set[int]] = defaultdict(set)
        for one, other in pairs:
            near[one].update((one, other))
            near[other].update((one, other))
        distinct: dict[frozenset[int], frozenset[int]] = {}
        circles = {
            group: distinct.setdefault(circle := frozenset(found), circle)
            for group, found in near.items()
        }
        return {
            (group, partner)
            for group, circle in circles.items()
            if len(circle) > 2
            for partner in circle
            if circles[partner] is not circle
            and any(
                not self._can_join(rival, group, partner) and not self._can_join(rival, partner)
                for rival in circle - circles[partner]
            )
        }

    def _can_join(self, newcomer: int, *groups: int) -> bool:
        support = pairs = 0
        for group in groups:
            support += self.support[newcomer].get(group, 0)
            every_pair = len(self.members[newcomer]) * len(self.members[group])
            pairs += self.scored[newcomer].get(group, 0) if newcomer in self.scored else every_pair
        if self.cohesion is None:
            return support == pairs
        if support <= self.cohesion * SCORE_UNIT * pairs:
            return False
        unrestricted = self.allowed is None and newcomer not in self.barred
        return unrestricted or not any(self._forbidden(newcomer, group) for group in groups)

    def _forbidden(self, one: int, other: int) -> bool:
        if other in self.barred.get(one, ()):
            return True
        if self.allowed is None:
            return False
        a, b = self.rows[self.members[one]], self.rows[self.members[other]]
        if self.allowed(np.repeat(a, len(b)), np.tile(b, len(a))).all():
            return False
        self.keep_apart([(one, other)])
        return True

    def _merge(self, kept: int, gone: int) -> None:
        if len(self.members[kept]) < len(self.members[gone]):
            kept, gone = gone, kept
        for node in self.members[gone]:
            self.group_of[node] = kept
        self.members[kept] += self.members[gone]
        self.members[gone] = []
        for sums in (self.support, self.scored) if gone in self.scored else (self.support,):
            ours, theirs = sums[kept], sums[gone]
            if theirs.pop(kept, None) is not None:
                del ours[gone]
            for neighbour, weight in theirs.items():
                its = sums[neighbour]
                del its[gone]
                ours[neighbour] = its[kept] = ours.get(neighbour, 0) + weight
            sums[gone] = {}
        if gone in self.barred:
            self.keep_apart((kept, group) for group in self.barred.pop(gone))
