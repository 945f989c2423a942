"""Learning without labels how often true pairs and unrelated ones reach each level.

These are Fellegi and Sunter's m and u. The first is found by expectation and maximisation.
"""

import numpy as np
from dqmill.match.comparisons.base import MISSING, SAME, Comparison
from dqmill.match.comparisons.subject import Measured, Title
from dqmill.match.comparisons.text import Text
from dqmill.match.competition import probabilities
from dqmill.match.encoded import Values, tally
from dqmill.match.learn.blocking import find_candidates, searches
from dqmill.match.learn.blocks import Copies, Space, agreeing_pairs
from dqmill.match.learn.model import Compared, Model
from dqmill.match.learn.probability import (
    beyond_lookalikes,
    infer_links,
    prior_bits,
    smaller_picks,
    title_bits,
)

RANDOM_PAIRS = 10_000
# The priors count as this many random pairs.
PRIOR_PAIRS = 300
LOOKALIKE_RECORDS, LOOKALIKE_PAIRS = 4000, 60_000
FEWEST_RECORDS = 30
# With more fields than this, they vouch for each other, and lookalikes need no separate look.
FEW_FIELDS = 2
# About this share of true pairs look like strangers, and must not pass for dependence.
DISGUISED = 0.03

ROUNDS = 12
# Learning ends early once no weight moves by this many bits.
SETTLED = 0.02
# Pairs below this many bits are left out of later rounds, if at most this share then remains.
FORGOTTEN, WORTH_FORGETTING = -20, 0.7
# The priors count as this many true pairs.
PRIOR_MATCHES = 30
# A loose level holds at most this many times its prior share of true pairs.
MOST_DRIFT = 2.5
MOST_TYPOS = 0.5
# The rounds that look again at dependence, conflicts and the kind of link.
REVIEWS = (2, 6)
# Two records are strangers below this many bits.
STRANGERS = -2
# A field depends on another if this many strangers agree on both: this share of those that agree
# on the other, and this many times what chance gives.
FEWEST_DEPENDENT, DEPENDENT_SHARE, BEYOND_CHANCE = 5, 0.15, 1.5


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
    if space.right is None or not isinstance(field, Text) or field.fixed_weights:
        return None
    shares = []
    for codes in np.split(field.codes, [space.left]):
        codes = codes[codes >= 0][:LOOKALIKE_RECORDS]
        if len(codes) < FEWEST_RECORDS:
            continue
        own = Text("", Values(codes, field.values.distinct))
        own.tokens = field.tokens
        within = Space(len(codes), None)
        copies = Copies([own], within)
        by_words = searches([own], copies, [(":words",), (":word pairs",)], LOOKALIKE_PAIRS)
        pairs = within.unpacked(*find_candidates(by_words, copies, within))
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
            if isinstance(model.fields[number], Measured):
                continue
            present = pairs.levels[number] != MISSING
            strangers = present & (rest - parts[number] < STRANGERS)
            strangers &= total - parts[number] + model.prior < STRANGERS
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
                usual = max(BEYOND_CHANCE * by_chance[number][close].sum(), DEPENDENT_SHARE)
                if hits[other] >= FEWEST_DEPENDENT and chance > usual:
                    matched = among_matches[number][close].sum()
                    caps[number, other] = max(float(np.log2(matched / chance)), 0.0)
        return caps


class Trainer:
    """Starts a model from the priors. It will learn from the given share of the records."""

    pairs: Compared
    chances: np.ndarray
    names_agree: np.ndarray

    def __init__(self, model: Model, share: float, links: str | None) -> None:
        self.model, self.share = model, share
        space, fields = model.space, model.fields
        self.stated_links = "many-to-many" if space.right is None else links
        self.links = self.stated_links or smaller_picks(space)
        self.matches = max(min(space.left, space.right or space.left) / 4, 0.5)
        self.is_reviewed = False
        self.by_title = any(isinstance(field, Title) for field in fields)
        self.by_chance, self.filled = at_random(model)
        self.lookalikes = [
            among_lookalikes(field, space) if len(fields) <= FEW_FIELDS else None
            for field in fields
        ]
        self.priors = [np.array([level.among_matches for level in f.levels]) for f in fields]
        self.among_matches = [priors / priors.sum() for priors in self.priors]
        self._set_weights([np.zeros(len(priors)) for priors in self.priors])

    def train(self, pairs: Compared, counted: np.ndarray) -> None:
        """Pairs that are not `counted` are there only as rivals to those that are."""
        model, self.pairs = self.model, pairs
        self.names_agree = model.names_agree(pairs)
        dependence = Dependence(model)
        totals = [self._count(number, counted) for number in range(len(model.fields))]
        every_pair, kept = pairs, np.arange(len(pairs))
        for turn in range(ROUNDS):
            before = np.concatenate([[model.prior], *model.weights])
            if turn in (0, *REVIEWS):
                model.caps = dependence.caps(self.among_matches, self.by_chance)
            parts = model.parts(pairs)
            if turn in REVIEWS and model.conflicts.about_people:
                bits = model.undoubted_bits(parts)
                chances = probabilities(bits, pairs.first, pairs.second, self.links) * counted
                model.doubt = model.conflicts.doubt(chances, pairs.levels, pairs.conflict)
            bits = model.bits(pairs, parts if turn else model.forgiving(parts))
            if turn in REVIEWS and not self.stated_links:
                ends = pairs.first, pairs.second
                self.links = infer_links(model.space, bits, *ends, counted, self.by_title)
            self.chances = probabilities(bits, pairs.first, pairs.second, self.links) * counted
            self.is_reviewed = turn >= REVIEWS[0]
            self._maximise(parts, totals)
            change = abs(np.concatenate([[model.prior], *model.weights]) - before).max()
            if turn > REVIEWS[-1] and change < SETTLED:
                break
            live = bits > FORGOTTEN
            if turn >= REVIEWS[0] and live.sum() < WORTH_FORGETTING * len(live):
                kept, counted, self.chances = kept[live], counted[live], self.chances[live]
                self.pairs = pairs = pairs[live]
                self.names_agree = self.names_agree[live]
        self.pairs, self.chances = every_pair, np.bincount(kept, self.chances, len(every_pair))

    def _maximise(self, parts: np.ndarray, totals: list[np.ndarray]) -> None:
        model, chances = self.model, self.chances
        self.matches = (chances.sum() + 0.5) / self.share
        relatives = model.as_relatives(parts)
        if relatives is not None:
            model.relatives = ((chances * relatives).sum() + 3) / (chances.sum() + 10)
        matched = [self._count(number, chances) for number in range(len(totals))]
        # Left to themselves, "true pairs" drift to mean one family, one race or one subject. So
        # the other fields learn only from pairs whose names agree, and no name may stray far.
        named = chances * self.names_agree
        for number, (field, priors) in enumerate(zip(model.fields, self.priors, strict=True)):
            counts = matched[number] if number in model.names else self._count(number, named)
            learned = counts + PRIOR_MATCHES * priors
            learned /= learned.sum()
            loose = slice(field.loose_from, None)
            learned[loose] = np.minimum(learned[loose], MOST_DRIFT * priors[loose])
            if field.near_is_typo:
                # Typos are rarer than what they are typos of. Serial numbers only look like them.
                learned[1:-1] = np.minimum(learned[1:-1], MOST_TYPOS * learned[SAME])
            if len(totals) == 1:
                # One field alone shows how many true pairs agree, but not how the rest differ.
                learned[1:] = priors[1:] * (1 - learned[SAME]) / priors[1:].sum()
            self.among_matches[number] = learned
        self._set_weights([total - own for total, own in zip(totals, matched, strict=True)])

    def _set_weights(self, unmatched: list[np.ndarray]) -> None:
        model = self.model
        model.prior = prior_bits(model.space, self.links, self._believed_matches())
        model.weights = []
        for n, matched in enumerate(self.among_matches):
            if fixed := model.fields[n].fixed_weights:
                is_title = isinstance(model.fields[n], Title)
                model.weights.append(
                    np.array(fixed) + is_title * title_bits(model.space, self.links)
                )
                continue
            # A level too rare for the random pairs to show is still seen among the candidates.
            seen = self.lookalikes[n]
            if seen is None:
                seen = unmatched[n] / (
                    self.share * self.filled[n] * model.space.pairs + PRIOR_PAIRS
                )
            ratios = _never_rising(
                matched, np.maximum(self.by_chance[n], seen), model.fields[n].graded_from
            )
            ratios[SAME], ratios[-1] = matched[SAME], min(ratios[-1], 1)
            model.weights.append(np.log2(ratios))

    def _believed_matches(self) -> float:
        """Two lists of leagues or ministries seem to have partners even where they have none."""
        space, (first, *others) = self.model.space, self.model.fields
        if not self.by_title:
            return self.matches
        beyond_decoys = 1.0
        if isinstance(first, Title) and not others and self.is_reviewed:
            links = smaller_picks(space) if self.links == "one-to-one" else self.links
            if links != "many-to-many":
                beyond_decoys = first.beyond_decoys(int(links == "many-to-one"))
        return beyond_lookalikes(space, self.matches, beyond_decoys)

    def _count(self, number: int, weights: np.ndarray) -> np.ndarray:
        levels = len(self.model.fields[number].levels)
        return np.bincount(self.pairs.levels[number] + 1, weights, levels + 1)[1:]


def _never_rising(matched: np.ndarray, by_chance: np.ndarray, start: int) -> np.ndarray:
    """The ratios, with neighbouring levels pooled wherever less agreement would count for more."""
    pools: list[np.ndarray] = []
    for level in zip(matched[start:], by_chance[start:], np.ones(len(matched)), strict=False):
        pools.append(np.array(level))
        while len(pools) > 1 and pools[-1][0] * pools[-2][1] > pools[-2][0] * pools[-1][1]:
            pools.append(pools.pop() + pools.pop())
    graded = [ours / theirs for ours, theirs, levels in pools for _ in range(int(levels))]
    return np.append(matched[:start] / by_chance[:start], graded)
