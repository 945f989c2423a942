"""The verdicts on rows, as verdicts on profiles."""

import numpy as np
from dqmill.match.entities.profiles import Profiles
from dqmill.match.entities.views import Views
from dqmill.match.graph import all_pairs_in_blocks
from dqmill.match.records import Stack
from dqmill.match.rulings import Casebook, Rulings, find_rulings


class Judged:
    def __init__(self, views: Views, casebook: Casebook, equal: np.ndarray) -> None:
        """`equal` has a number for each row that its equals share."""
        self.views, self.equal = views, equal
        first = np.empty(len(equal), np.int64)
        by_position = equal[views.numbers]
        first[by_position[::-1]] = np.arange(len(equal))[::-1]
        self.rulings = find_rulings(
            Stack([source.table for source in views.sources]),
            casebook,
            first[by_position],
            list(map(views.identifying, views.sources)),
            (True,) * len(views.sources),
        )

    @property
    def _pairs(self) -> list[np.ndarray]:
        rulings = self.rulings
        return [
            self.views.numbers[own] for own in (rulings.same, rulings.different, rulings.unsure)
        ]

    @property
    def parted(self) -> np.ndarray:
        """As `equal`, where rows of which the verdicts say different things are equal no more."""
        said: dict[int, set[tuple[int, int]]] = {}
        for verdict, pairs in enumerate(self._pairs):
            for row, other in (*pairs.tolist(), *pairs[:, ::-1].tolist()):
                partner = self.equal[other]
                if partner != self.equal[row] or verdict:
                    partner = ~other if partner == self.equal[row] else partner
                    said.setdefault(row, set()).add((verdict, partner))
        parted = self.equal.copy()
        numbers: dict[object, int] = {}
        for row, sayings in said.items():
            key = self.equal[row], frozenset(sayings)
            parted[row] = numbers.setdefault(key, len(parted) + len(numbers))
        return parted

    def of_profiles(self, profiles: Profiles) -> Rulings:
        pairs = (np.unique(np.sort(profiles.of_row[own]), axis=0) for own in self._pairs)
        same, different, unsure = (own[own[:, 0] != own[:, 1]].astype(np.int64) for own in pairs)
        return Rulings(same, different, unsure, different[:0])

    def refuse_lost_links(self, profiles: Profiles, entities: np.ndarray) -> None:
        if self.rulings.lost:
            first, second = all_pairs_in_blocks(entities, np.arange(len(entities)))
            self.rulings.refuse_lost_links(*self.views.positions[profiles.example[[first, second]]])
