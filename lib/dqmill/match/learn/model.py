"""The weight of evidence, in bits: how much likelier an agreement is for a match than by chance."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from dqmill.match.comparisons.base import MISSING, SAME, Comparison
from dqmill.match.comparisons.subject import Measured
from dqmill.match.comparisons.text import MIDDLE, Text
from dqmill.match.encoded import in_threads, look_up, tally
from dqmill.match.learn.blocks import Space
from dqmill.match.learn.conflicts import DOUBT, Conflicts
from dqmill.match.pairs import CONFLICT, PRIOR, Evidence, Lessons

# The priors count as this many records when a value's frequency is estimated.
PRIOR_RECORDS = 100
# Bits from the top of a level of text to its foot. They order rivals within a level.
SLOPE = 1.5
# The share of relatives who also share a given name.
NAMESAKES = 0.05
# The share of relatives who share a birth date. Set high, as a false link costs more.
TWINS = 0.1
# At the start, all categories and numbers together weigh as much as this many.
MOST_WEAK_FIELDS = 2
# The least log odds of two things that have one name, and nothing else to be compared by.
EQUAL_NAMES = 6
# What it costs if they are equal only but for a legal form or the order of their words.
REWORDED = 3
# The bits of a lone text: so many for its words' weight, plus a base, up to so many more than
# it takes to single out a record.
BITS_PER_WEIGHT, BASE_BITS, SPARE_BITS = 1.2, 5, 10
# What is left of a loose likeness in a second text.
ECHO = 1 / 8


@dataclass(frozen=True)
class Compared:
    """Pairs of records, with a row for each field."""

    first: np.ndarray
    second: np.ndarray
    levels: np.ndarray
    # Bits in the commoner of the two values.
    rarity: np.ndarray
    within_level: np.ndarray
    # For each pair: whether names or birth dates conflict, and whether a personal id agrees.
    conflict: np.ndarray
    vouched: np.ndarray

    @property
    def doubted(self) -> np.ndarray:
        return self.conflict & ~self.vouched

    def __getitem__(self, chosen: np.ndarray) -> "Compared":
        return Compared(*(array[..., chosen] for array in vars(self).values()))

    def __add__(self, other: "Compared") -> "Compared":
        both = zip(vars(self).values(), vars(other).values(), strict=True)
        return Compared(*(np.concatenate(arrays, axis=-1) for arrays in both))

    def __len__(self) -> int:
        return len(self.first)


@dataclass
class Model:
    fields: list[Comparison]
    space: Space
    # For each field, the bits of each level. Those of "same" are added to the value's rarity.
    weights: list[np.ndarray] = field(default_factory=list)
    # (field, other field): the most that the field can add once the other agrees.
    caps: dict[tuple[int, int], float] = field(default_factory=dict)
    # Pairs of relatives at one address, for each true pair.
    relatives: float = 0.3
    doubt: float = DOUBT
    prior: float = 0.0
    lessons: Lessons = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rarity = in_threads(lambda field: _rarity(field, self.space), self.fields)
        self.conflicts = Conflicts(self.fields, self.space)
        self.names = name_fields(self.fields)
        telling = [n for n, own in enumerate(self.fields) if own.kind != "category"]
        if len(telling) == 1 and isinstance(text := self.fields[telling[0]], Text):
            # With nothing else to go by, a repeated name is a repeated thing: its words say how
            # rare it is, and its own count does not.
            bits = text.tokens.total.astype(np.float32) * BITS_PER_WEIGHT + BASE_BITS
            by_words = look_up(bits, text.codes, 0)
            most = np.float32(np.log2(self.space.records) + SPARE_BITS)
            self.rarity[telling[0]] = np.maximum(self.rarity[telling[0]], by_words.clip(0, most))

    def names_agree(self, pairs: Compared) -> np.ndarray:
        agree = np.ones(len(pairs), bool)
        for number in self.names:
            own = self.fields[number]
            last = own.SHARES_50 if isinstance(own, Text) else own.loose_from - 1
            agree &= (pairs.levels[number] != MISSING) & (pairs.levels[number] <= last)
        return agree

    def names_differ(self, pairs: Compared) -> np.ndarray:
        differ = [pairs.levels[number] == self.fields[number].DIFFERENT for number in self.names]
        return np.all(differ, axis=0) if differ else np.zeros(len(pairs), bool)

    def compare(self, first: np.ndarray, second: np.ndarray) -> Compared:
        graded = np.array(in_threads(lambda field: field.compare(first, second), self.fields))
        rarity = np.array([np.minimum(bits[first], bits[second]) for bits in self.rarity])
        return self.compared(first, second, graded, rarity)

    def compared(
        self, first: np.ndarray, second: np.ndarray, graded: np.ndarray, rarity: np.ndarray
    ) -> Compared:
        """The pairs, given each field's grades, and the rarity of the values that earned them."""
        levels = np.floor(graded).astype(np.int8)
        conflict = self.conflicts.found(levels, rarity, first)
        vouched = self.conflicts.vouched(levels)
        return Compared(first, second, levels, rarity, graded - levels, conflict, vouched)

    def parts(self, pairs: Compared, capped: bool = True) -> np.ndarray:
        """Each field's bits for each pair."""
        parts = np.empty(pairs.levels.shape, np.float32)
        for number, (own, weights) in enumerate(zip(self.fields, self.weights, strict=True)):
            levels = pairs.levels[number]
            bits = look_up(weights.astype(np.float32), levels, 0)
            same = pairs.rarity[number] + np.float32(weights[SAME])
            if own.near_is_capped:
                bits = np.minimum(bits, np.maximum(same - 1, 0))
            if isinstance(own, Measured):
                measured = own.bits(pairs.within_level[number], self.prior) * (levels != MISSING)
                bits = same = look_up(weights, levels, 0) + measured
            elif isinstance(own, Text):
                bits -= np.float32(SLOPE) * (pairs.within_level[number] - MIDDLE) * (levels > SAME)
            if isinstance(own, Text) and (own.is_strict or len(self.fields) == 1):
                least = np.float32(EQUAL_NAMES - self.prior)
                if isinstance(own, Measured):
                    is_reworded = own.codes[pairs.first] != own.codes[pairs.second]
                    same, least = same + REWORDED * ~is_reworded, least - REWORDED * is_reworded
                same = np.maximum(same, least)
                # Acme Ltd belongs with Acme Ltd before it does with Acme.
                same -= pairs.within_level[number]
            parts[number] = np.where(levels == SAME, same, bits)
        if not capped:
            return parts
        texts = [n for n, own in enumerate(self.fields) if own.kind == "text"]
        if len(texts) > 1:
            # Things on one subject resemble each other in every text, which counts only once.
            bits = parts[texts]
            loose = (pairs.levels[texts] > Text.agrees_up_to) & (bits < bits.max(axis=0))
            parts[texts] = np.where(loose, np.minimum(bits, bits * ECHO), bits)
        agrees = {other: self.agrees(pairs, other) for _, other in self.caps}
        for (number, other), most in self.caps.items():
            np.minimum(parts[number], most, out=parts[number], where=agrees[other])
        return parts

    def forgiving(self, parts: np.ndarray) -> np.ndarray:
        """Many columns may have nothing to do with identity, and must not hide every match."""
        weak = [n for n, own in enumerate(self.fields) if own.is_weak]
        start = parts.copy()
        start[weak] *= min(1, MOST_WEAK_FIELDS / max(len(weak), 1))
        return start

    def agrees(self, pairs: Compared, number: int) -> np.ndarray:
        levels = pairs.levels[number]
        return (levels != MISSING) & (levels <= self.fields[number].agrees_up_to)

    def as_relatives(self, parts: np.ndarray) -> np.ndarray | None:
        """The odds of being two relatives rather than one person, for a table of people.

        Relatives share a surname, an address and a phone, so only the rest tells them apart.
        """
        if not any(own.kind == "given_name" for own in self.fields):
            return None

        def odds(wanted: Callable[[Comparison], bool]) -> np.ndarray:
            bits = parts[list(map(wanted, self.fields))].sum(axis=0, dtype=float)
            return np.exp2(-bits.clip(-200, 200))

        by_name = odds(lambda own: own.kind in ("given_name", "middle_name"))
        by_suffix = odds(lambda own: own.kind == "suffix")
        # Whoever is called junior has a relative to be confused with.
        related = np.where(by_suffix > 1.01, max(self.relatives, 1), self.relatives)
        by_identifiers = odds(lambda own: own.is_identifier)
        as_kin = (related * by_name + min(self.relatives, 1) * NAMESAKES) * by_identifiers
        # A birth date does not tell twins apart.
        as_twins = self.relatives * TWINS * by_name
        as_twins *= odds(lambda own: own.is_identifier and own.kind != "date")
        born_together = odds(lambda own: own.is_identifier and own.kind == "date") < TWINS
        return (as_kin + as_twins * (born_together & (by_name > 1))) * by_suffix

    def bits(self, pairs: Compared, parts: np.ndarray | None = None) -> np.ndarray:
        """The log odds of each pair, before it competes with others."""
        if self.lessons:
            return np.sum([own.bits for own in self.evidence(pairs).values()], axis=0)
        return self._untaught_bits(pairs, self.parts(pairs) if parts is None else parts)

    def _untaught_bits(self, pairs: Compared, parts: np.ndarray) -> np.ndarray:
        bits, doubted = self.undoubted_bits(parts), pairs.doubted
        bits[doubted] = -np.log2(np.exp2(-bits[doubted]) + self.doubt)
        return bits

    def evidence(self, pairs: Compared) -> dict[str, Evidence]:
        """Every part of each pair's log odds, with its level."""
        parts, doubted = self.parts(pairs), pairs.doubted
        found = {
            own.name: Evidence(bits, levels, [level.name for level in own.levels])
            for own, bits, levels in zip(self.fields, parts, pairs.levels, strict=True)
        }
        undoubted = self.undoubted_bits(parts)
        found[PRIOR] = Evidence(undoubted - parts.sum(axis=0), np.zeros(len(pairs), int), ["all"])
        names: dict[str, int] = {}
        first = np.full(len(pairs), MISSING)
        for words, has_it in self.conflicts.each(pairs.levels, pairs.rarity, pairs.first):
            first[has_it & doubted & (first == MISSING)] = names.setdefault(words, len(names))
        found[CONFLICT] = Evidence(
            self._untaught_bits(pairs, parts) - undoubted, first, list(names)
        )
        for name, lesson in self.lessons.items():
            found[name] = found[name]._replace(
                bits=found[name].bits + found[name].correction(lesson)
            )
        return found

    def undoubted_bits(self, parts: np.ndarray) -> np.ndarray:
        bits = np.clip(parts.sum(axis=0, dtype=float) + self.prior, -500, 500)
        relatives = self.as_relatives(parts)
        return bits if relatives is None else -np.log2(np.exp2(-bits) + relatives)


def name_fields(fields: list[Comparison]) -> list[int]:
    """The fields that say who or what a record is: a person's name, or the most telling text."""

    def information(number: int) -> float:
        counts = fields[number].values.counts
        counts = counts[counts > 0]
        return float(np.sum(counts * np.log2(counts.sum() / counts)))

    person = [n for n, own in enumerate(fields) if own.kind in ("given_name", "surname")]
    texts = [n for n, own in enumerate(fields) if own.kind == "text"]
    named = [n for n in texts if getattr(fields[n], "is_name", False)]
    return person or sorted(named or texts, key=information, reverse=True)[:1]


def _rarity(field: Comparison, space: Space) -> np.ndarray:
    """For each record, the bits against an unrelated record having its value."""
    if not field.has_rarity:
        return np.zeros(space.records, np.float32)
    counts = field.values.counts
    tables = np.split(field.codes, [space.left]) if space.right else [field.codes]
    within = np.concatenate([tally(codes, len(counts)) for codes in tables])
    # Good-Turing: values seen twice in a table tell how often one seen once will come again.
    again = min(1.0, (2 * np.sum(within == 2) + 0.1) / (np.sum(within == 1) + 1))
    others = np.maximum(counts - 2, 0) + again
    # The priors stand in for a small table's frequencies, and fade as it grows.
    imagined = PRIOR_RECORDS * min(1, PRIOR_RECORDS / space.records)
    chance = (others + imagined * field.levels[SAME].by_chance) / (counts.sum() + imagined)
    return look_up(-np.log2(chance).astype(np.float32), field.codes, 0)
