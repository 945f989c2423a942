"""Leaving out what does not say who a record is: an event's details, a table's own numbers."""

import re

import numpy as np
from dqmill.match.comparisons.base import MISSING, SAME, Comparison
from dqmill.match.comparisons.code import Code
from dqmill.match.comparisons.column import HALF, PAYEE
from dqmill.match.comparisons.date import DATE_KINDS, Date, Milestone
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.comparisons.text import Text
from dqmill.match.encoded import tally
from dqmill.match.learn.anchors import RARE, whole_names
from dqmill.match.learn.blocking import usefulness
from dqmill.match.learn.blocks import AGREEING_PAIRS, Space, agreeing_pairs, blocks
from dqmill.match.learn.model import name_fields

EVENT = "changes between the rows of one name"
DETAIL = "describes a payment or an event, and not who it is about"
NUMBERING = "agrees between records whose names differ"
MOST_FIELDS = 60
SURPLUS = f"is not among the {MOST_FIELDS} most telling"
SCENE = re.compile("(?i)location|scene|incident|venue|site|place")
OWN_CODE = re.compile(
    rf"(?i){PAYEE}|company|charity|regist|e.?mail|web|url"
    r"|(?<![a-z])(vat|tax|crn|[et]in|duns|uei|abn)(?![a-z])"
)
REGION = re.compile("(?i)(?<![a-z])(state|country|province|county|city|town)(?![a-z])")
MEASURES = (*DATE_KINDS, "number", "age")
FEWEST_NAMES = 4
# Pairs of namesakes that a table must expect, for its repeats to pass as such.
FEWEST_NAMESAKES = 10
# Names repeat this many times more often than namesakes explain, whose names go together.
REPEATS = 5
# A detail of a person is the same in more of that person's rows than this.
STEADY = 0.3
# An invoice's number is on many of its payee's rows, and the payee's own on nearly all.
STEADY_CODE = 0.75
# The share of rows whose text must recur: a payee's name, and any other.
RECURRING_PARTIES, RECURRING_TEXTS = 0.1, 0.5
# A code may number a table's rows if this share of its values are distinct.
DISTINCT_NUMBERS = 0.8


def irrelevant_fields(fields: list[Comparison], space: Space) -> dict[str, str]:
    """The fields to leave out, each with the reason."""
    names = [fields[number] for number in name_fields(fields)]
    if not names or (len(names) == 1 and not isinstance(names[0], Text)):
        return {}
    others = [field for field in fields if field not in names and field.kind not in NAME_KINDS]
    of_parties = are_parties(names)
    found = {} if of_parties else {field.name: EVENT for field in _of_events(others, names, space)}
    if of_parties or (found and isinstance(names[0], Text) and not space.right):
        pairs = agreeing_pairs(names[0].codes, across=space.left if space.right else None)
        found = {field.name: DETAIL for field in others if not _identifies(field, pairs, space)}
    if space.right:
        codes = [field for field in others if field.kind in ("code", "badge")]
        found |= {field.name: NUMBERING for field in codes if _only_numbers(field, names, space)}
    return found


def are_parties(fields: list[Comparison]) -> bool:
    return any(getattr(fields[number], "is_party", False) for number in name_fields(fields))


def may_recur(fields: list[Comparison]) -> bool:
    """Whether rows of one name are one thing's: a payee's, or with only steady details."""
    names = [fields[number] for number in name_fields(fields)]
    is_alone = all(field.is_steady for field in fields if field not in names)
    return are_parties(fields) or (is_alone and any(isinstance(own, Text) for own in names))


def surplus_fields(fields: list[Comparison]) -> dict[str, str]:
    """Fields are held against each other in twos, so their number must have a bound."""
    if len(fields) <= MOST_FIELDS:
        return {}

    def rank(field: Comparison) -> tuple[bool, bool, float]:
        telling = field.is_distinctive or field.is_whereabouts
        return field.kind not in NAME_KINDS, not telling, -usefulness(field)

    ranked = sorted(fields, key=rank)
    return {field.name: SURPLUS for field in ranked[MOST_FIELDS:]}


def links_of_events(fields: list[Comparison], space: Space) -> str | None:
    """A table of events has many rows for one name, and each of them is to be linked."""
    names = [fields[number] for number in name_fields(fields)]
    tables = np.split(np.arange(space.records), [space.left])
    left, right = (
        _repeats(names, rows, None, may_recur(fields)).shape[1] >= FEWEST_NAMES for rows in tables
    )
    return f"{'many' if left else 'one'}-to-{'many' if right else 'one'}" if left or right else None


def hold_only_namesakes(fields: list[Comparison], space: Space) -> bool:
    """Whether names recur in both tables about as namesakes do, and nothing tells more."""
    names = [fields[number] for number in name_fields(fields)]
    if len(names) < 2 or any(own.is_identifier or own.is_contact for own in fields):
        return False

    def pairs(codes: np.ndarray) -> float:
        counts = np.unique(codes[codes >= 0], return_counts=True)[1]
        return float(counts @ (counts - 1) / 2)

    seen, expected = np.zeros((2, 2))
    for table, rows in enumerate(np.split(np.arange(space.records), [space.left])):
        given, surname = (pairs(own.codes[rows]) for own in names)
        seen[table] = pairs(whole_names(names)[rows])
        expected[table] = given * surname / max(len(rows) * (len(rows) - 1) / 2, 1)
    return bool(expected.max() >= FEWEST_NAMESAKES and (seen <= REPEATS / 2 * (expected + 1)).all())


def _identifies(field: Comparison, pairs: np.ndarray, space: Space) -> bool:
    """A type of expense is often steady for a payee, and yet says nothing of who that is."""
    if field.kind == "phone" or _is_a_home(field, None) or getattr(field, "is_birth", False):
        return True
    if space.right and field.kind in (*MEASURES, "code") and pairs.shape[1] >= FEWEST_NAMES:
        # Two tables may list the same payments.
        return not _changes(field, pairs, space)
    header = {"code": OWN_CODE, "category": REGION, "text": REGION}.get(field.kind)
    is_own = header.search(field.name) if header else field.is_whereabouts
    return bool(is_own) and not _changes(field, pairs, space)


def _of_events(fields: list[Comparison], names: list[Comparison], space: Space) -> list[Comparison]:
    """A payment's date and amount would part one payee's rows, and join two payees' by chance."""
    births = [field for field in fields if isinstance(field, Date) and field.is_birth]
    fields = [field for field in fields if field not in births]
    # The most telling text may be a type of expense, whose rows are not about one thing.
    if not fields or (isinstance(names[0], Text) and not names[0].is_name):
        return []
    views = [np.arange(space.left)]
    if space.right:
        views += [np.arange(space.left, space.records), np.arange(space.records)]
    # The widest view that shows repeats has the last word: a date may tie two tables' rows.
    for records in reversed(views):
        across = space.left if space.right and len(records) == space.records else None
        pairs = _repeats(names, records, across, are_parties(names))
        if pairs.shape[1] >= FEWEST_NAMES:
            changing = [field for field in fields if _changes(field, pairs, space)]
            born = [birth.compare(*pairs) for birth in births]
            if any(np.mean(own > Date.ONE_DIGIT) > HALF for own in born):
                # These are namesakes, and show nothing.
                return []
            one_person = any(np.mean((own >= SAME) & (own < Date.ONE_DIGIT)) > HALF for own in born)
            # Two tables may date one career differently.
            passing = [f for f in changing if across is None or not isinstance(f, Milestone)]
            dated = any(field.kind in MEASURES for field in passing)
            # So may those be that differ in their phone or home.
            moved = any(field.kind == "phone" or _is_a_home(field, across) for field in changing)
            return changing if one_person or (dated and not moved) else []
    return []


def _is_a_home(field: Comparison, across: int | None) -> bool:
    """Within one table, an address may be the scene of an event."""
    return field.kind == "address" and (across is not None or not SCENE.search(field.name))


def _repeats(
    names: list[Comparison], records: np.ndarray, across: int | None, are_expected: bool
) -> np.ndarray:
    """A pair of records for each repeated name, if that is more than namesakes would give."""
    parts = [field.codes[records] for field in names]
    whole = whole_names(names)[records]
    named = np.flatnonzero(whole >= 0)
    members, starts, sizes = blocks(named, whole[named])
    pairs = np.stack([members[starts], members[starts + sizes - 1]])
    repeated = sizes > 1 if across is None else (pairs[0] < across) & (pairs[1] >= across)
    if len(names) == 1:
        # A title that recurs now and then, such as "Editorial", is on different things.
        share = RECURRING_PARTIES if are_expected else RECURRING_TEXTS
        repeated &= across is None and sizes[repeated].sum() > share * len(named)
    else:
        # Each name counts once, so that one busy person does not make a given name look common.
        given, surname = (np.bincount(part[pairs[0]])[part[pairs[0]]] - 1 for part in parts)
        namesakes = given * surname / max(len(starts), 1)
        rare = namesakes < RARE
        repeated &= rare
        repeated &= repeated.sum() > REPEATS * namesakes[rare].sum() / 2
    pairs = pairs[:, repeated]
    return records[pairs[:, :: pairs.shape[1] // AGREEING_PAIRS + 1]]


def _changes(field: Comparison, pairs: np.ndarray, space: Space) -> bool:
    if field.kind == "category" and pairs[0, 0] < space.left <= pairs[1, 0]:
        ours, theirs = np.split(field.codes, [space.left])
        if not np.isin(theirs[theirs >= 0], ours).any():
            # One table's NY may yet prove to be the other's New York.
            return False
    levels = field.compare(*pairs)
    levels = levels[levels != MISSING]
    counts = field.values.counts
    by_chance = np.sum((counts / counts.sum()) ** 2)
    agreeing = np.mean(levels <= field.unchanged_up_to) if len(levels) >= FEWEST_NAMES else 1
    steady = STEADY_CODE if isinstance(field, Code) and not field.is_headed else STEADY
    return bool(agreeing - by_chance < steady * (1 - by_chance))


def _only_numbers(code: Comparison, names: list[Comparison], space: Space) -> bool:
    """Whether each table numbers its own rows, so that both have an E1001."""
    size = len(code.values.distinct)
    counts = [tally(codes, size) for codes in np.split(code.codes, [space.left])]
    if any(np.count_nonzero(own) < DISTINCT_NUMBERS * own.sum() for own in counts):
        return False
    pairs = agreeing_pairs(code.codes, across=space.left)
    levels = [field.compare(*pairs) for field in names]
    named = np.all([own != MISSING for own in levels], axis=0)
    apart = [own >= field.DIFFERENT - 1 for field, own in zip(names, levels, strict=True)]
    return bool(np.sum(np.any(apart, axis=0) & named) > max(named.sum() / 2, 1))
