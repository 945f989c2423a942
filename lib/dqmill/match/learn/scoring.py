"""Training on a sample of the candidates, and then scoring them all."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from dqmill.core import DqError
from dqmill.match.clusters import LARGEST_COMPLETE
from dqmill.match.comparisons.base import SAME, Comparison
from dqmill.match.comparisons.category import Category
from dqmill.match.competition import HOPELESS
from dqmill.match.decide import limited_sides
from dqmill.match.graph import all_pairs_in_blocks, are_among, components, distinct
from dqmill.match.learn.blocking import VERY_MANY_RECORDS
from dqmill.match.learn.blocks import MOST_PAIRS_A_BLOCK, Copies, Space
from dqmill.match.learn.model import Compared, Model
from dqmill.match.learn.training import Trainer
from dqmill.match.workers import Workers

TRAINING_PAIRS = 60_000
BATCH = 150_000
MOST_PAIRS_OF_COPIES = 20_000_000
SURE = 0.9
# A rough score may drop one match in this many, once the sample has enough to show where.
MATCHES_PER_LOSS, ENOUGH_MATCHES = 2000, 500
# A pair that is weaker than all but this share of matches has no chance against a rival that is
# stronger than this share.
WEAK_SHARE, STRONG_SHARE = 0.01, 0.2


class Scored(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    bits: np.ndarray

    @classmethod
    def joined(cls, parts: list["Scored"]) -> "Scored":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def learn(
    fields: list[Comparison], copies: Copies, candidates: list[np.ndarray], links: str | None
) -> Trainer:
    """Train a model. It knows records by their `copies.stand_in`."""

    def usual_pairs() -> Iterator[np.ndarray]:
        for part in candidates:
            ends = np.stack(copies.space.unpacked(part))
            if len(copies.usual) < copies.space.records:
                ends = copies.stand_in[ends[:, copies.is_usual[ends].all(axis=0)]]
            yield ends

    model = Model([field.of_records(copies.usual) for field in fields], copies.usual_space)
    trainer = _train(model, usual_pairs, links)
    sure = trainer.pairs[trainer.chances > SURE]
    categories = [f for f in model.fields if isinstance(f, Category) and model.space.right]
    if sum(field.translate(model.space.left, sure.first, sure.second) for field in categories):
        return _train(Model(model.fields, model.space), usual_pairs, links)
    return trainer


def _train(model: Model, parts: Callable[[], Iterator[np.ndarray]], links: str | None) -> Trainer:
    """Learn from all the pairs of some of the records, seen together with their rivals."""

    def compared(is_wanted: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Compared:
        return model.compare(*np.hstack([ends[:, is_wanted(*ends)] for ends in parts()]))

    count = sum(ends.shape[1] for ends in parts())
    # The candidates of very many records come from small blocks, and are rich in matches.
    stride = count // TRAINING_PAIRS * (2 if model.space.records > VERY_MANY_RECORDS else 1) + 1
    trainer = Trainer(model, 1 / stride, links)
    pairs = compared(lambda _, second: second % stride == 0)
    if stride > 1 and model.space.right:
        contested = np.zeros(model.space.records, bool)
        contested[pairs.first[model.bits(pairs) > HOPELESS / 2]] = True
        pairs += compared(lambda first, second: contested[first] & (second % stride != 0))
    trainer.train(pairs, pairs.second % stride == 0)
    return trainer


class Scorer:
    """All that it takes to score any part of the candidates by itself."""

    def __init__(self, trainer: Trainer, copies: Copies, candidates: list[np.ndarray]) -> None:
        self.model, self.stand_in, self.space = trainer.model, copies.stand_in, copies.space
        self._unequal = [np.log2(1 - own[SAME], dtype=np.float32) for own in trainer.among_matches]
        # Where training compared every candidate: those, and their bits.
        self._known: tuple[np.ndarray, np.ndarray] | None = None
        # For each record, the rough score that a pair of it needs to be worth refining.
        self._needed: np.ndarray | None = None
        if trainer.share == 1 and len(trainer.pairs) == sum(map(len, candidates)):
            self._known = np.concatenate(candidates), self._bits(trainer.pairs)
        else:
            self._needed = self._needed_bits(trainer, candidates)

    def plausible(self, candidates: np.ndarray) -> Scored:
        """Those of some candidates that are not hopeless."""
        if self._known:
            known, bits = self._known
            bits = bits[np.searchsorted(known, candidates)]
            scored = Scored(*self.space.unpacked(candidates), bits)
        elif self._needed is None:
            scored = self.score(candidates)
        else:
            first, second = self.numbers(candidates)
            needed = np.maximum(self._needed[first], self._needed[second])
            scored = self.score(candidates[self._rough_bits(first, second) >= needed])
        return Scored(*(column[scored.bits > HOPELESS] for column in scored))

    def score(self, pairs: np.ndarray) -> Scored:
        bits = np.empty(len(pairs))
        for start in range(0, len(pairs), BATCH):
            batch = slice(start, start + BATCH)
            bits[batch] = self._bits(self.model.compare(*self.numbers(pairs[batch])))
        return Scored(*self.space.unpacked(pairs), bits)

    def numbers(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The records of packed pairs, as the model knows them."""
        first, second = self.space.unpacked(pairs)
        return self.stand_in[first], self.stand_in[second]

    def held_apart(self, scored: Scored) -> np.ndarray:
        """The pairs in conflict that a third record would join, as J Smith fits two twins."""
        apart = np.zeros(len(scored.bits), bool)
        if self.model.doubt >= 1 and self.space.right is None:
            likely = scored.bits > 0
            labels = components(self.space.records, scored.first[likely], scored.second[likely])
            joined = np.flatnonzero(~likely & (labels[scored.first] == labels[scored.second]))
            ends = self.stand_in[scored.first[joined]], self.stand_in[scored.second[joined]]
            apart[joined] = self.model.compare(*ends).doubted
        return apart

    def _bits(self, pairs: Compared) -> np.ndarray:
        return np.maximum(self.model.bits(pairs), HOPELESS)

    def _rough_bits(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The evidence of exact agreement alone, which costs next to nothing."""
        model, bits = self.model, np.zeros(len(first), np.float32)
        for field, rarity, unequal in zip(model.fields, model.rarity, self._unequal, strict=True):
            one, other = field.codes[first], field.codes[second]
            bits += np.where(one == other, rarity[first], unequal * ((one | other) >= 0))
        return bits

    def _needed_bits(self, trainer: Trainer, candidates: list[np.ndarray]) -> np.ndarray | None:
        """It goes by the rough scores of the sample's matches, if there are enough."""
        bits = self._rough_bits(trainer.pairs.first, trainer.pairs.second)
        order = np.argsort(bits)
        lost = np.cumsum(trainer.chances[order])
        if not len(lost) or lost[-1] < ENOUGH_MATCHES:
            return None
        shares = np.array([1 / MATCHES_PER_LOSS, WEAK_SHARE, STRONG_SHARE])
        least, weak, strong = bits[order][np.searchsorted(lost, lost[-1] * shares)]
        taken = np.zeros(self.model.space.records, bool)
        if limited := np.flatnonzero(limited_sides(trainer.links)).tolist():
            for ends in map(self.numbers, candidates):
                is_strong = self._rough_bits(*ends) >= strong
                for side in limited:
                    taken[ends[side][is_strong]] = True
        return np.where(taken, weak, least) - 1


def score(
    scorer: Scorer,
    candidates: list[np.ndarray],
    further: Callable[[Scored], np.ndarray] | None,
    workers: Workers,
) -> list[list[Scored]]:
    """The plausible candidates in parts, and then the `further` pairs that those call for."""
    scored = workers.each(lambda part: scorer.plausible(part), candidates)
    if further is None:
        return [scored]

    def unscored(width: int) -> list[np.ndarray]:
        known = Scored.joined(scored)
        wanted = further(known)
        is_known = are_among(wanted, scorer.space.packed(known.first, known.second))
        return np.array_split(wanted[~is_known], width)

    more = workers.run(unscored, workers.width)
    return [scored, workers.each(lambda part: scorer.score(part), more)]


def between_copies(copies: Copies, budget: int, scored: Scored) -> np.ndarray:
    """Every pair of two large sets of equal records that match. Only some were candidates."""
    sizes = copies.size[scored.first].astype(np.int64), copies.size[scored.second]
    chosen = (scored.bits > 0) & (sizes[0] * sizes[1] > MOST_PAIRS_A_BLOCK)
    count = int(sizes[0][chosen] @ sizes[1][chosen])
    if count > (most := max(budget, MOST_PAIRS_OF_COPIES)):
        raise DqError(
            f"Rows that repeat in both tables would give {count:,} links, "
            f"and the limit is {most:,}.",
            advice="Use `resolve`, which gives each row one id, or raise the budget.",
        )
    pairs = copies.cross(*(own[chosen] for own in (scored.first, scored.second, *sizes)))
    return distinct(copies.space.packed(*pairs))


def within_groups(space: Space, scored: Scored) -> np.ndarray:
    """The pairs within each group of likely matches. Clusters rest on them all."""
    records = space.records
    first, second = scored.first[scored.bits > 0], scored.second[scored.bits > 0]
    labels = components(records, first, second)
    sizes = np.bincount(labels)[labels]
    rows = np.flatnonzero((sizes > 2) & (sizes <= LARGEST_COMPLETE))
    # In a larger group, each link is tried again with a neighbour of either end.
    first, second = (ends[sizes[first] > LARGEST_COMPLETE] for ends in (first, second))
    neighbour = np.full(records, records)
    np.minimum.at(neighbour, np.append(first, second), np.append(second, first))
    trials = [(neighbour[first], second), (first, neighbour[second])]
    trials += [(neighbour[first], neighbour[second]), all_pairs_in_blocks(labels[rows], rows)]
    one, other = np.sort(np.concatenate(trials, axis=1), axis=0)
    return distinct(space.packed(one, other)[one != other])
