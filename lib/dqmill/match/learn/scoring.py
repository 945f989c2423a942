"""Training on a sample of the candidates, and then scoring them all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from dqmill.match.clusters import LARGEST_COMPLETE
from dqmill.match.comparisons.base import SAME, Comparison
from dqmill.match.comparisons.category import Category
from dqmill.match.competition import HOPELESS
from dqmill.match.decide import limited_sides
from dqmill.match.encoded import Spread, in_threads
from dqmill.match.graph import all_pairs_in_blocks, components, distinct
from dqmill.match.learn.blocking import VERY_MANY_RECORDS
from dqmill.match.learn.blocks import Copies
from dqmill.match.learn.model import Compared, Model
from dqmill.match.learn.training import Trainer

TRAINING_PAIRS = 60_000
BATCH = 400_000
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


def learn(
    fields: list[Comparison],
    copies: Copies,
    first: np.ndarray,
    second: np.ndarray,
    links: str | None,
) -> Trainer:
    """Train a model. It knows records by their `copies.stand_in`."""
    model = Model([field.of_records(copies.usual) for field in fields], copies.usual_space)
    usual = copies.is_usual[first] & copies.is_usual[second]
    first, second = copies.stand_in[first[usual]], copies.stand_in[second[usual]]
    trainer = _train(model, first, second, links)
    sure = trainer.pairs[trainer.chances > SURE]
    categories = [f for f in model.fields if isinstance(f, Category) and model.space.right]
    if sum(field.translate(model.space.left, sure.first, sure.second) for field in categories):
        return _train(Model(model.fields, model.space), first, second, links)
    return trainer


def _train(model: Model, first: np.ndarray, second: np.ndarray, links: str | None) -> Trainer:
    """Learn from all the pairs of some of the records, seen together with their rivals."""
    # The candidates of very many records come from small blocks, and are rich in matches.
    stride = (
        len(first) // TRAINING_PAIRS * (2 if model.space.records > VERY_MANY_RECORDS else 1) + 1
    )
    trainer = Trainer(model, 1 / stride, links)
    sampled = second % stride == 0
    pairs = model.compare(first[sampled], second[sampled])
    if stride > 1 and model.space.right:
        contested = np.zeros(model.space.records, bool)
        contested[pairs.first[model.bits(pairs) > HOPELESS / 2]] = True
        rivals = contested[first] & ~sampled
        pairs += model.compare(first[rivals], second[rivals])
    trainer.train(pairs, pairs.second % stride == 0)
    return trainer


def score(
    trainer: Trainer,
    copies: Copies,
    first: np.ndarray,
    second: np.ndarray,
    progress: Callable[[str], None],
    spread: Spread,
) -> Scored:
    model, stand_in = trainer.model, copies.stand_in

    def bits_of(pairs: Compared) -> np.ndarray:
        return np.maximum(model.bits(pairs), HOPELESS)

    def bits_between(batch: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        return bits_of(model.compare(stand_in[batch[0]], stand_in[batch[1]]))

    def in_batches(first: np.ndarray, second: np.ndarray) -> Scored:
        starts = range(0, len(first), BATCH)
        batches = [(first[at : at + BATCH], second[at : at + BATCH]) for at in starts]
        if spread is not in_threads:
            return Scored(first, second, np.concatenate([[], *spread(bits_between, batches)]))
        # A comparison uses every core already, so here the batches take turns.
        bits = np.empty(len(first))
        for start, batch in zip(starts, batches, strict=True):
            if start:
                progress(f"Scored {start:,} of {len(first):,} pairs")
            bits[start : start + BATCH] = bits_between(batch)
        return Scored(first, second, bits)

    if trainer.share == 1 and len(trainer.pairs) == len(first):
        scored = Scored(first, second, bits_of(trainer.pairs))
    else:
        promising = _promising(trainer, stand_in[first], stand_in[second])
        scored = in_batches(first[promising], second[promising])
    scored = Scored(*(column[scored.bits > HOPELESS] for column in scored))
    if copies.linking:
        return scored
    more = in_batches(*_left_out(scored, copies.space.records))
    return Scored(*map(np.append, scored, more))


def held_apart(model: Model, copies: Copies, scored: Scored) -> np.ndarray:
    """The pairs in conflict that a third record would join, as J Smith fits both of two twins."""
    apart = np.zeros(len(scored.bits), bool)
    if model.doubt >= 1 and not copies.linking:
        likely = scored.bits > 0
        labels = components(copies.space.records, scored.first[likely], scored.second[likely])
        joined = np.flatnonzero(~likely & (labels[scored.first] == labels[scored.second]))
        ends = copies.stand_in[scored.first[joined]], copies.stand_in[scored.second[joined]]
        apart[joined] = model.compare(*ends).doubted
    return apart


def _rough_bits(trainer: Trainer, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The evidence of exact agreement alone, which costs next to nothing."""
    model = trainer.model
    bits = np.zeros(len(first), np.float32)
    for number, field in enumerate(model.fields):
        one, other = field.codes[first], field.codes[second]
        unequal = np.log2(1 - trainer.among_matches[number][SAME], dtype=np.float32)
        bits += np.where(one == other, model.rarity[number][first], unequal * ((one | other) >= 0))
    return bits


def _promising(trainer: Trainer, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The pairs whose rough score is worth refining, going by those of the sample's matches."""
    bits = _rough_bits(trainer, trainer.pairs.first, trainer.pairs.second)
    order = np.argsort(bits)
    lost = np.cumsum(trainer.chances[order])
    if lost[-1] < ENOUGH_MATCHES:
        return np.ones(len(first), bool)
    shares = np.array([1 / MATCHES_PER_LOSS, WEAK_SHARE, STRONG_SHARE])
    least, weak, strong = bits[order][np.searchsorted(lost, lost[-1] * shares)]
    rough = _rough_bits(trainer, first, second)
    taken = np.zeros(trainer.model.space.records, bool)
    for ends, is_limited in zip((first, second), limited_sides(trainer.links), strict=True):
        taken[ends[rough >= strong]] |= is_limited
    return rough >= np.where(taken[first] | taken[second], weak, least) - 1


def _left_out(scored: Scored, records: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs within a group of likely matches that have no score yet. Clusters rest on them too."""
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
    wanted = distinct((one * records + other)[one != other])
    known = scored.first * records + scored.second
    return np.divmod(
        wanted[np.append(known, -1)[np.searchsorted(known, wanted)] != wanted], records
    )
