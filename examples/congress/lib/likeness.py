"""When two records are one politician. Nothing here sees a published id."""

import re
from functools import cache
from itertools import product
from typing import NamedTuple

from dqmill.match import ColumnsIndex, JaroWinklerSimilarity, MultiIndex
from nicknames import NickNamer
from unidecode import unidecode

from lib.records import NAME_PARTS, RACE

MATCH, POSSIBLE = 0.85, 0.8
SAME_STATE_AND_SURNAME = MultiIndex(
    [ColumnsIndex("state"), ColumnsIndex("surnames", index_elements=True)], combine_keys=True
)
PARTICLES = {"de", "del", "la", "le", "van", "von", "der", "st", "mc", "mac", "o", "d"}
ABBREVIATIONS = {"wm": "william", "chas": "charles", "geo": "george", "thos": "thomas"}
NICKNAMES = NickNamer()


class Name(NamedTuple):
    called: tuple[str, ...]
    middle: tuple[str, ...]
    surname: tuple[str, ...]
    suffix: str


def comparable(records):
    """The columns that the links are made from."""
    shown = [*NAME_PARTS, *RACE, "party", "born", "served", "source"]
    frame = records.set_index("record_id").reindex(columns=shown)
    return frame.assign(surnames=frame["last_name"].map(surname_keys))


def surname_keys(surname):
    """`McMorris Rodgers` is found under either word, and `De Lauro` as `DeLauro`."""
    return sorted({"".join(words(surname)), *words(surname)} - PARTICLES)


def member_likeness(record, member):
    """Namesakes get equal scores unless a middle name or a suffix parts them, and so tie.

    The seat cannot part them: a son often takes his father's district.
    """
    record, member = facts(record), facts(member)
    age = int(record["year"]) - int(member["born"] or 0)
    born_apart = record["born"] and abs(int(record["born"]) - int(member["born"] or 0)) > 1
    if born_apart or not 24 <= age <= 100:
        return 0
    agreement, support = compare_names(record, member)
    same_party = record["party"] == member["party"]
    if agreement == "same":
        likely = record["served"] or not may_be_a_namesake(record, member, age, support)
        return 0.95 + support if likely else POSSIBLE
    if agreement == "related" and same_party:
        likely = record["served"] and (support >= 0 or same_seat(record, member))
        return 0.92 + support if likely else POSSIBLE
    return 0


def may_be_a_namesake(record, member, age, support):
    """Whoever won an election is some member. A loser may only share a member's name."""
    other_district = (
        record["office"] == member["office"] and record["district"] != member["district"]
    )
    other_party = record["party"] != member["party"]
    if record["suffix"] not in ("", "Sr", member["suffix"]):
        return True
    if age > 80:
        return not (support and same_seat(record, member))
    return not support and (other_district or other_party)


def same_seat(one, other):
    return (one["office"], one["district"]) == (other["office"], other["district"])


def candidate_likeness(one, other):
    one, other = facts(one), facts(other)
    agreement, support = compare_names(one, other)
    years = abs(int(one["year"]) - int(other["year"]))
    same_party = one["party"] == other["party"]
    if agreement == "same":
        likely = (support and years <= 30) or (
            years <= 12 and (same_seat(one, other) or same_party)
        )
        return 0.95 + support if likely else POSSIBLE
    same_race = (
        same_seat(one, other) and same_party and years == 0 and one["source"] != other["source"]
    )
    return 0.9 if agreement == "related" and same_race else 0


def facts(record):
    cells = zip(record.index.tolist(), record.tolist(), strict=True)
    return {name: cell if isinstance(cell, str) else "" for name, cell in cells}


def compare_names(one, other):
    return _compare(*(split(*(side[part] for part in NAME_PARTS)) for side in (one, other)))


@cache
def split(first, middle, last, suffix, nickname):
    given = tuple(ABBREVIATIONS.get(word, word) for word in words(first) + words(middle))
    # `C. Scott Franklin` is called Scott.
    first_full = next((word for word in given if len(word) > 1), "")
    called = tuple(filter(None, (first_full, *words(nickname))))
    rest = tuple(word for word in given if word != first_full)
    return Name(called, rest, words(last), "Jr" if suffix == "II" else suffix)


@cache
def _compare(a, b):
    """Whether the names are the same, related or in conflict, and what else supports them."""
    if a.suffix and b.suffix and a.suffix != b.suffix:
        return "conflict", 0
    shorter, longer = sorted((set(a.surname), set(b.surname)), key=len)
    if "".join(a.surname) != "".join(b.surname) and not shorter <= longer:
        return "conflict", 0
    support = 0.02 * bool(a.suffix and a.suffix == b.suffix)
    if any_alike(a.called, b.called):
        ours, theirs = other_names(a, b), other_names(b, a)
        if not (ours and theirs):
            return "same", support
        if any_alike(ours, theirs, initials=True):
            return "same", support + 0.02
        return "related", -0.02
    # One goes by a middle name, or is known by initials.
    if any_alike(a.called, b.middle) or any_alike(a.middle, b.called):
        return "related", support
    if any_alike(a.called + a.middle, b.called + b.middle, initials=True):
        return "related", -0.02
    return "conflict", 0


def other_names(name, other):
    """Middle names and initials, without those that only repeat what the person is called."""
    return [word for word in name.middle if not any_alike([word], other.called)]


def any_alike(ours, theirs, initials=False):
    pairs = product(ours, theirs)
    return any(alike(a, b) or (initials and (a == b[0] or b == a[0])) for a, b in pairs)


@cache
def alike(a, b):
    if min(len(a), len(b)) < 2:
        return False
    shortened = min(len(a), len(b)) > 2 and (a.startswith(b) or b.startswith(a))
    familiar = a in NICKNAMES.nicknames_of(b) or b in NICKNAMES.nicknames_of(a)
    return a == b or shortened or familiar or JaroWinklerSimilarity().sim(a, b) > 0.93


def words(text):
    return tuple(re.findall("[a-z]+", unidecode(text).lower().replace("'", "")))
