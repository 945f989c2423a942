"""How far two tables' names for things resemble each other, and what a trained network makes of it.

The network knows no word. What a word is worth comes from the tables at hand: how rare it is, how
often near-equal names across them do without it, and how often it parts two names of one table.
`scripts/train_resemblance.py` trains it.
"""

import json
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.comparisons.tokens import Held, Tokens
from dqmill.match.comparisons.trigrams import Nearest, Trigrams
from dqmill.match.encoded import Values, tally
from dqmill.values import sound_key
from rapidfuzz.distance import Indel, Postfix, Prefix
from rapidfuzz.process import cpdist

NETWORK = Path(__file__).with_suffix(".json")
NEIGHBOURS = 8
# From this cosine, a text and its nearest show which words may come and go.
NEAR = 0.5
# Below this cosine the network is not asked, and the answer is `UNLIKE` bits.
LEAST_COSINE, UNLIKE = 0.05, -16.0
SHORTEST_CODE, LONG_CODE = 3, 8
SHORTEST_ACRONYM = 3
# The texts that are tried as decoys, which are at most one in so many, and the bits that convince.
DECOYS, TEXTS_A_DECOY, CONVINCING = 500, 5, 2
# These tell more about a text's table than about the text.
EITHER_WAY = ("nearest lookalike", "third lookalike", "singled out", "narrowed down")


class Resemblance:
    def __init__(self, texts: Values, left: int, tokens: Tokens) -> None:
        """The first `left` records are the left table's."""
        self.texts, self.tokens, self.trigrams = texts, tokens, Trigrams(texts.distinct)
        size = len(texts.distinct)
        self.tables = [tally(codes, size) > 0 for codes in np.split(texts.codes, [left])]
        self.letters = Values(texts.codes, pc.replace_substring(texts.distinct, " ", ""))
        initials = pc.replace_substring_regex(texts.distinct, r"(\S)\S* ?", r"\1")
        self.initials = Values(texts.codes, initials)

    @cached_property
    def across(self) -> list[Nearest]:
        """For each table's texts, the nearest of the other table."""
        left, right = self.tables
        return [self.trigrams.nearest(*ends, NEIGHBOURS) for ends in ((left, right), (right, left))]

    @cached_property
    def _within(self) -> list[Nearest]:
        return [self.trigrams.nearest(own, own, 3) for own in self.tables]

    @cached_property
    def _holders(self) -> list[np.ndarray]:
        """How many texts of each table hold each word."""
        tokens = self.tokens
        return [
            np.bincount(tokens.word, own[tokens.owner], len(tokens.weight)) for own in self.tables
        ]

    @cached_property
    def _sounds(self) -> Trigrams:
        words = pc.split_pattern(self.texts.distinct, " ")
        each = Values.of(words.flatten())
        keys = pa.array(map(sound_key, each.distinct.to_pylist()), pa.string()).take(each.codes)
        return Trigrams(pc.binary_join(pa.ListArray.from_arrays(words.offsets, keys), "-"))

    @cached_property
    def _dispensable(self) -> np.ndarray:
        """For each word, how often a text's nearest in the other table does without it."""
        unpaired = ~(self.tables[0] & self.tables[1])
        there, back = (nearest.texts[:, 0] for nearest in self.across)
        near = unpaired & (self.across[0].cosines[:, 0] > NEAR)
        mutual = np.flatnonzero(near & unpaired[there] & (back[there] == np.arange(len(there))))
        return self._share_lacking(mutual, there[mutual])

    @cached_property
    def _parting(self) -> np.ndarray:
        """For each word, how often a text's nearest in its own table does without it."""
        near = [np.flatnonzero(own.cosines[:, 0] > NEAR) for own in self._within]
        nearest = [own.texts[texts, 0] for own, texts in zip(self._within, near, strict=True)]
        return self._share_lacking(np.concatenate(near), np.concatenate(nearest))

    def _share_lacking(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        lacking, met = np.zeros((2, len(self.tokens.weight)))
        for batch in self.tokens.batches(first, second):
            for own in self.tokens.held(*batch):
                lacking += np.bincount(own.word, own.share < 1, len(met))
                met += np.bincount(own.word, minlength=len(met))
        # One pair must not vouch for itself.
        return np.maximum(lacking - 1, 0) / (met + 1)

    def evidence(self, first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
        """Named measures of each pair of a left and a right text, most of them from 0 to 1.

        Those of one text are given for the one that the other covers better, and then the other.
        """
        found = [self._evidence(*batch) for batch in self.tokens.batches(first, second)]
        return {name: np.concatenate([own[name] for own in found]) for name in found[0]}

    def _evidence(self, first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
        shared, total = self.trigrams.shared(first, second), self.trigrams.total
        cosine = shared / np.sqrt(total[first] * total[second])
        letters = self.letters.texts(first), self.letters.texts(second)
        shorter = np.minimum(self.letters.lengths[first], self.letters.lengths[second])
        held = self.tokens.held(first, second)
        sides = [
            self._of_one_text(held[n], own, other, n, cosine)
            | {"trigrams held": shared / total[own]}
            for n, (own, other) in enumerate([(first, second), (second, first)])
        ]
        found = {
            "cosine": cosine,
            "sound": self._sounds.cosine(first, second),
            "same letters": letters[0] == letters[1],
            "letters in order": cpdist(*letters, scorer=Indel.normalized_similarity),
            "same start": cpdist(*letters, scorer=Prefix.similarity) / shorter,
            "same end": cpdist(*letters, scorer=Postfix.similarity) / shorter,
            "numbers differ": sides[0]["own number"] * sides[1]["own number"],
        }
        for name in EITHER_WAY:
            both = [side.pop(name) for side in sides]
            found[f"{name}, less"], found[f"{name}, more"] = np.sort(both, axis=0)
        first_leads = total[first] <= total[second]
        for name in sides[0]:
            ours, theirs = sides[0][name], sides[1][name]
            found[f"{name}, shorter"] = np.where(first_leads, ours, theirs)
            found[f"{name}, longer"] = np.where(first_leads, theirs, ours)
        return found

    def _of_one_text(
        self, held: Held, own: np.ndarray, other: np.ndarray, table: int, cosine: np.ndarray
    ) -> dict[str, np.ndarray]:
        tokens, word = self.tokens, held.word
        weight = tokens.weight[word] / tokens.weight.max()
        lengths = tokens.words.lengths[word]
        is_code = tokens.is_number[word] & (lengths >= SHORTEST_CODE)
        share = held.share.copy()
        # A word may stand inside the other text, as in `ZX 4400BK`, or be made of its initials.
        loose = np.flatnonzero((share < 1) & (lengths >= SHORTEST_ACRONYM))
        words, others = tokens.words.texts(word[loose]), other[held.pair[loose]]
        inside, acronym = (
            loose[np.fromiter(map(str.__contains__, texts.texts(others), words), bool, len(loose))]
            for texts in (self.letters, self.initials)
        )
        share[inside] = np.maximum(share[inside], np.minimum(lengths[inside] / LONG_CODE + 0.3, 1))
        lacking = weight * (1 - share)
        needed = weight * (1 - self._dispensable[word])
        within, holders = self._within[table], self._holders
        others, size = np.maximum(holders[table][word], 1), self.tables[table].sum()
        narrowing = held.total(np.log2(max(size, 1) / others) * share)
        words_held = held.total(weight * share)
        return {
            "words": np.log2(tokens.lengths[own]) / 3,
            "words held": words_held / held.total(weight),
            "needed words held": held.total(needed * share) / held.total(needed),
            "singled out": held.most(share / others),
            "narrowed down": np.tanh(narrowing / np.log2(size + 8) - 1),
            "own word known to the other table": held.most(
                lacking * (holders[1 - table][word] > 0)
            ),
            "weight held": np.log1p(words_held),
            "rarest word held": held.most(weight * share),
            "own words": np.log1p(held.total(share == 0)),
            "respelt words": np.log1p(held.total((share > 0) & (share < 1))),
            "rarest own word": held.most(lacking),
            "needed own words": np.log1p(held.total((1 - share) * (1 - self._dispensable[word]))),
            "dispensable own word": held.most((1 - share) * self._dispensable[word]),
            "parting own word": held.most((1 - share) * self._parting[word]),
            "own number": held.most(tokens.is_number[word] & (share == 0)),
            "code held": held.most(is_code * share * weight * np.minimum(lengths / LONG_CODE, 1)),
            "own code": held.most(is_code * lacking * np.minimum(lengths / LONG_CODE, 1)),
            "acronym": np.bincount(held.pair[acronym], minlength=held.pairs) > 0,
            "nearest lookalike": within.cosines[own, 0],
            "third lookalike": within.cosines[own, -1],
            "margin over lookalike": np.tanh(4 * (cosine - within.cosines[own, 0])),
        }

    def bits(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The log odds that two texts name one thing, if half of the texts have a partner."""
        bits = np.full(len(first), UNLIKE, np.float32)
        alike = np.flatnonzero(self.trigrams.cosine(first, second) >= LEAST_COSINE)
        network = _network()
        evidence = self.evidence(first[alike], second[alike])
        inputs = np.column_stack([evidence[name] for name in network["hidden"]])
        hidden = np.maximum(inputs @ list(network["hidden"].values()) + network["bias"], 0)
        bits[alike] = np.maximum(hidden @ network["output"] + network["base"], UNLIKE)
        return bits

    def seeming_partners(self, table: int) -> float:
        """The share of the other table's texts that have a convincing partner in this one."""
        asking = np.flatnonzero(self.tables[1 - table])
        asking = asking[:: len(asking) // DECOYS + 1]
        twins = np.where(self.tables[table][asking], asking, -1)
        nearest = np.column_stack([twins, self.across[1 - table].texts[asking]])
        text, place = np.nonzero(nearest >= 0)
        ends = nearest[text, place], asking[text]
        odds = np.exp2(self.bits(*(ends[::-1] if table else ends)) - CONVINCING)
        total = np.bincount(text, odds, len(asking))
        return float(np.sum(total / (1 + total)) / max(len(asking), 1))

    def decoys(self, table: int) -> "Resemblance":
        """One table as the left, with some of its texts moved to the right, where none belongs."""
        own = np.flatnonzero(self.tables[table])
        is_moved = np.arange(len(own)) % max(len(own) // DECOYS, TEXTS_A_DECOY) == 0
        texts = Values(np.append(own[~is_moved], own[is_moved]), self.texts.distinct)
        return Resemblance(texts, int(np.sum(~is_moved)), self.tokens)


@cache
def _network() -> dict:
    return json.loads(NETWORK.read_text(encoding="utf-8"))
