"""Which columns of two tables correspond."""

import math
import re
from collections import Counter
from collections.abc import Container

import pyarrow.compute as pc
from dqmill.match.comparisons.base import KINDS
from dqmill.match.comparisons.column import Column
from dqmill.match.comparisons.person import NAME_KINDS
from rapidfuzz import fuzz

# Two columns correspond from this score. Their shared values give up to 1, and hints add to it.
ENOUGH = 0.6
SAME_SHAPE, LIKE_KIND, HINT = 0.2, 0.15, 0.3
LIKE_HEADER = 0.8
# How far a column's words must overlap those of the other table's names, or of one part of them.
WHOLE_NAMES, NAME_PARTS = 0.3, 0.15
FEWEST_VALUES, MOST_VALUES = 20, 2000
MOST_COLUMNS = 60


def correspond(
    left: list[Column],
    right: list[Column],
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
            alike = kind == other_kind or (KINDS[kind].is_wordy and KINDS[other_kind].is_wordy)
            header = fuzz.token_set_ratio(one.header, other.header) / 100
            births, events = (one.says(what) + other.says(what) for what in ("birth", "event"))
            score = (
                max(vocabulary, _shared_values(one, other))
                + SAME_SHAPE * shape
                + LIKE_KIND * alike
                - HINT * (not alike and "date" in (kind, other_kind))
                + HINT * (kind == other_kind and KINDS[kind].is_distinctive)
                + HINT * (header > LIKE_HEADER or (kind == other_kind == "date" and births == 2))
                - HINT * (kind == other_kind == "date" and births == 1 and events == 1)
                + HINT * (one.header == other.header)
                + ENOUGH * (len(left) == len(right) == 1 and not both_named and alike)
            )
            options.append((-score, one.name, other.name))
    pairs = dict(stated)
    for score, one_name, other_name in sorted(options):
        if -score >= ENOUGH and one_name not in pairs and other_name not in pairs.values():
            pairs[one_name] = other_name
    return pairs


def find_names(
    named: list[Column], kinds: dict[str, str], others: list[Column], own: dict[str, str]
) -> dict[str, str]:
    """The columns of `others` that hold the names which `named` is known to hold."""
    parts = {kinds[p.name]: p for p in named if kinds[p.name] in NAME_KINDS and p.sample}
    known = {*own.values()} & {"full_name", "surname"}
    if known or not parts.keys() & {"full_name", "surname"}:
        return {}
    texts = [p for p in others if own[p.name] in ("text", "given_name") and p.sample]
    everything = sum(map(_vocabulary, parts.values()), Counter())
    wholes = [
        (_cosine(_vocabulary(p), everything) + HINT * p.says("name"), p.name)
        for p in texts
        if p.could_be_names
    ]
    if wholes and max(wholes)[0] >= WHOLE_NAMES:
        return {max(wholes)[1]: "full_name"}
    found: dict[str, str] = {}
    for kind, place in ("surname", -1), ("given_name", 0):
        if source := parts.get(kind) or parts.get("full_name"):
            expected = Counter(split[place] for split in source.sample_words)
            options = [(_cosine(_vocabulary(p), expected), p.name) for p in texts]
            options = [
                (fit, name) for fit, name in options if fit > NAME_PARTS and name not in found
            ]
            found |= {max(options)[1]: kind} if options else {}
    return found if len(found) == 2 else {}


def _most_varied(columns: list[Column], taken: Container[str]) -> list[Column]:
    free = [column for column in columns if column.name not in taken]
    return sorted(free, key=lambda column: -len(column.values.distinct))[:MOST_COLUMNS]


def _vocabulary(column: Column) -> Counter[str]:
    return Counter(word for split in column.sample_words for word in split)


def _shapes(column: Column) -> Counter[str]:
    return Counter(re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", text)) for text in column.sample)


def _cosine(one: Counter[str], other: Counter[str]) -> float:
    """How far two distributions overlap, from 0 to 1."""
    shared = sum(math.sqrt(count * other[key]) for key, count in one.items())
    return shared / math.sqrt(one.total() * other.total())


def _shared_values(one: Column, other: Column) -> float:
    """Samples of two columns of unique codes hardly meet, so look at the whole columns."""
    if one.holds_small_numbers or other.holds_small_numbers:
        # Any two columns of small numbers share many.
        return 0.0
    fewer, more = sorted((one.values.distinct, other.values.distinct), key=len)
    sample = fewer[:MOST_VALUES]
    return (
        math.sqrt(pc.is_in(more, sample).true_count / len(sample))
        if len(sample) > FEWEST_VALUES
        else 0.0
    )
