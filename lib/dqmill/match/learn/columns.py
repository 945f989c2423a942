"""Which columns of two tables correspond."""

import math
import re
from collections import Counter
from collections.abc import Container

import pyarrow.compute as pc
from dqmill.match.learn.kinds import NAME_KINDS
from dqmill.match.learn.profile import Profile
from rapidfuzz import fuzz

WORDY = {"address", "place", "category", "text", "full_name"}
ENOUGH = 0.6
MOST_COLUMNS = 60


def correspond(
    left: list[Profile],
    right: list[Profile],
    kinds: list[dict[str, str]],
    stated: dict[str, str],
) -> dict[str, str]:
    """Left column to right column, likeliest first. Name parts find each other by kind."""
    both_named = all(set(side.values()) & {"full_name", "surname"} for side in kinds)
    unpaired = {"ignore", *(NAME_KINDS if both_named else ())}
    left = [p for p in left if kinds[0][p.name] not in unpaired and p.sample]
    right = [p for p in right if kinds[1][p.name] not in unpaired and p.sample]
    if len(left) * len(right) > MOST_COLUMNS**2:
        # Too many to try every pair: a shared header settles it, and the most varied are tried.
        free = {p.header: p.name for p in right if p.name not in stated.values()}
        stated = {
            p.name: free.pop(p.header) for p in left if p.header in free and p.name not in stated
        } | stated
        left, right = (
            _most_varied(*side) for side in ((left, stated), (right, {*stated.values()}))
        )
    traits = {id(p): (_vocabulary(p), _shapes(p)) for p in left + right}
    options = []
    for one in left:
        for other in right:
            vocabulary, shape = map(_cosine, traits[id(one)], traits[id(other)])
            kind, other_kind = kinds[0][one.name], kinds[1][other.name]
            alike = kind == other_kind or {kind, other_kind} <= WORDY
            header = fuzz.token_set_ratio(one.header, other.header) / 100
            births, events = (one.says(what) + other.says(what) for what in ("birth", "event"))
            score = (
                max(vocabulary, _shared_values(one, other))
                + 0.2 * shape
                + 0.15 * alike
                - 0.3 * (not alike and "date" in (kind, other_kind))
                + 0.3 * (kind == other_kind and kind in ("date", "phone", "address"))
                + 0.3 * (header > 0.8 or (kind == other_kind == "date" and births == 2))
                - 0.3 * (kind == other_kind == "date" and births == 1 and events == 1)
                + 0.3 * (one.header == other.header)
                + 0.6 * (len(left) == len(right) == 1 and not both_named and alike)
            )
            options.append((-score, one.name, other.name))
    pairs = dict(stated)
    for score, one_name, other_name in sorted(options):
        if -score >= ENOUGH and one_name not in pairs and other_name not in pairs.values():
            pairs[one_name] = other_name
    return pairs


def find_names(
    named: list[Profile], kinds: dict[str, str], others: list[Profile], own: dict[str, str]
) -> dict[str, str]:
    """The columns of `others` that hold the names which `named` is known to hold."""
    parts = {kinds[p.name]: p for p in named if kinds[p.name] in NAME_KINDS and p.sample}
    known = {*own.values()} & {"full_name", "surname"}
    if known or not parts.keys() & {"full_name", "surname"}:
        return {}
    texts = [p for p in others if own[p.name] in ("text", "given_name") and p.sample]
    everything = sum(map(_vocabulary, parts.values()), Counter())
    wholes = [
        (_cosine(_vocabulary(p), everything) + 0.3 * p.says("name"), p.name)
        for p in texts
        if p.could_be_names
    ]
    if wholes and max(wholes)[0] >= 0.3:
        return {max(wholes)[1]: "full_name"}
    found: dict[str, str] = {}
    for kind, place in ("surname", -1), ("given_name", 0):
        if source := parts.get(kind) or parts.get("full_name"):
            expected = Counter(split[place] for split in source.sample_words)
            options = [(_cosine(_vocabulary(p), expected), p.name) for p in texts]
            options = [(fit, name) for fit, name in options if fit > 0.15 and name not in found]
            found |= {max(options)[1]: kind} if options else {}
    return found if len(found) == 2 else {}


def _most_varied(columns: list[Profile], taken: Container[str]) -> list[Profile]:
    free = [column for column in columns if column.name not in taken]
    return sorted(free, key=lambda column: -len(column.values.distinct))[:MOST_COLUMNS]


def _vocabulary(column: Profile) -> Counter[str]:
    return Counter(word for split in column.sample_words for word in split)


def _shapes(column: Profile) -> Counter[str]:
    return Counter(re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", text)) for text in column.sample)


def _cosine(one: Counter[str], other: Counter[str]) -> float:
    """How far two distributions overlap, from 0 to 1."""
    shared = sum(math.sqrt(count * other[key]) for key, count in one.items())
    return shared / math.sqrt(one.total() * other.total())


def _shared_values(one: Profile, other: Profile) -> float:
    """Samples of two columns of unique codes hardly meet, so look at the whole columns."""
    if one.holds_small_numbers or other.holds_small_numbers:
        # Any two columns of small numbers share many.
        return 0.0
    fewer, more = sorted((one.values.distinct, other.values.distinct), key=len)
    sample = fewer[:2000]
    return math.sqrt(pc.is_in(more, sample).true_count / len(sample)) if len(sample) > 20 else 0.0
