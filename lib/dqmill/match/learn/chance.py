"""How often unrelated records agree, which is what gives an agreement its weight."""

import numpy as np
from dqmill.match.comparisons.base import MISSING, Comparison
from dqmill.match.comparisons.text import Text
from dqmill.match.learn.blocks import Twins, agreeing_pairs
from dqmill.match.learn.candidates import find_candidates
from dqmill.match.learn.model import Compared, Model
from dqmill.match.learn.space import Space
from dqmill.match.learn.values import Values, tally

RANDOM_PAIRS = 10_000
# The priors count as this many random pairs.
PRIOR_PAIRS = 300
LOOKALIKE_RECORDS = 4000
FEWEST_RECORDS = 30
# With more fields than this, they vouch for each other, and lookalikes need no separate look.
FEW_FIELDS = 2
# About this share of true pairs look like strangers, and must not pass for dependence.
DISGUISED = 0.03


def at_random(model: Model) -> tuple[list[np.ndarray], np.ndarray]:
    """The share of random pairs at each level of each field, and the share that have the field."""
    space = model.space
    random = model.compare(*space.sample(RANDOM_PAIRS))
    shares = list(map(_shares, model.fields, random.levels))
    if space.right and len(model.fields) <= FEW_FIELDS:
        # Pairs across two small tables include many true ones, and pairs within one do not.
        for start, size in (0, space.left), (space.left, space.right):
            first, second = Space(size, None).sample(RANDOM_PAIRS)
            within = model.compare(first + start, second + start)
            for field, own, levels in zip(model.fields, shares, within.levels, strict=True):
                if isinstance(field, Text) and size >= FEWEST_RECORDS:
                    close = slice(field.SHARES_60 + 1)
                    own[close] = np.minimum(own, _shares(field, levels))[close]
    return shares, np.maximum((random.levels != MISSING).mean(axis=1), 1e-4)


def _shares(field: Comparison, levels: np.ndarray) -> np.ndarray:
    # One or two hits are as likely to be true pairs, or luck, as a measure of anything.
    counts = np.maximum(tally(levels, len(field.levels)) - 2, 0)
    total = counts + PRIOR_PAIRS * np.array([level.by_chance for level in field.levels])
    return total / total.sum()


def among_lookalikes(field: Comparison, space: Space) -> np.ndarray | None:
    """The share of pairs at each level within one table, in the table that repeats itself less.

    A list of ministries holds many names that differ in one word. If two lists resemble each
    other no more than each resembles itself, they have nothing in common.
    """
    if space.right is None or not isinstance(field, Text):
        return None
    shares = []
    for codes in np.split(field.codes, [space.left]):
        codes = codes[codes >= 0][:LOOKALIKE_RECORDS]
        if len(codes) < FEWEST_RECORDS:
            continue
        own = Text("", Values(codes, field.values.distinct))
        own.tokens = field.tokens
        within = Space(len(codes), None)
        pairs = find_candidates(
            [own], Twins([own], within), [(":words",), (":word pairs",)], 60_000
        )
        # Further lookalikes of a record will be each other's rivals, so only the nearest counts.
        nearest = np.full(len(codes), field.DIFFERENT)
        levels = own.compare(*pairs).astype(int)
        numbered = levels == field.OTHER_NUMBER
        for records in pairs:
            np.minimum.at(nearest, records[~numbered], levels[~numbered])
        counts = tally(np.append(nearest, levels[numbered]), len(field.levels))
        shares.append((counts + 0.5) / (2 * within.pairs))
    return np.min(shares, axis=0) if shares else None


class Dependence:
    """Strangers who share a postcode share a town too, so the town then says little."""

    def __init__(self, model: Model) -> None:
        self.model = model
        samples = [agreeing_pairs(field.codes) for field in model.fields]
        self.agreed_on = np.repeat(np.arange(len(samples)), [len(pairs[0]) for pairs in samples])
        self.pairs: Compared = model.compare(*np.concatenate(samples, axis=1))
        strength = [bits.sum() / max(np.count_nonzero(bits), 1) for bits in model.rarity]
        self.weakest_first = np.argsort(strength, kind="stable").tolist()

    def caps(
        self, among_matches: list[np.ndarray], by_chance: list[np.ndarray]
    ) -> dict[tuple[int, int], float]:
        model, pairs = self.model, self.pairs
        parts = model.forgiving(model.parts(pairs, capped=False))
        total = parts.sum(axis=0)
        rest = total - parts[self.agreed_on, np.arange(len(pairs))]
        caps = {}
        for rank, number in enumerate(self.weakest_first):
            present = pairs.levels[number] != MISSING
            strangers = present & (rest - parts[number] < -2)
            strangers &= total - parts[number] + model.prior < -2
            if number not in model.names:
                strangers |= present & model.names_differ(pairs)
            all_pairs, apart, hits = (
                np.bincount(self.agreed_on, chosen, len(model.fields))
                for chosen in (present, strangers, strangers & model.agrees(pairs, number))
            )
            hits = hits - DISGUISED * (all_pairs - apart)
            close = slice(model.fields[number].agrees_up_to + 1)
            for other in self.weakest_first[rank + 1 :]:
                chance = hits[other] / (apart[other] + 3)
                if hits[other] >= 5 and chance > max(1.5 * by_chance[number][close].sum(), 0.15):
                    matched = among_matches[number][close].sum()
                    caps[number, other] = max(float(np.log2(matched / chance)), 0.0)
        return caps
