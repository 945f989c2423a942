"""Each column's kind, whose name a row is about, and which columns of two tables correspond."""

import math
import re
from collections import Counter
from collections.abc import Callable, Container
from functools import cache

import numpy as np
import pyarrow.compute as pc
from dqmill.match.comparisons.base import KINDS
from dqmill.match.comparisons.column import HALF, MOST, Column
from dqmill.match.comparisons.date import DATE_KINDS, Date, Event
from dqmill.match.comparisons.person import (
    KNOWN_IN_WHOLE,
    NAME_KINDS,
    FullName,
    GivenName,
    Surname,
)
from dqmill.values import word_keys
from rapidfuzz import fuzz

MOST_NAMES = 50_000
SAMPLED_ROWS = 200
FEWEST_NUMBERED = 3
# A column is sparse if it is filled less often than this, against the fullest.
SPARSE = 0.45
# Words in a value, on average: of a usual surname, of the longest, and of a thing's name.
USUAL_SURNAME, LONGEST_SURNAME, SHORTEST_TITLE = 1.25, 1.6, 1.8


# Two columns correspond from this score. Their shared values give up to 1, and hints add to it.
ENOUGH = 0.6
SAME_SHAPE, LIKE_KIND, HINT = 0.2, 0.15, 0.3
LIKE_HEADER = 0.8
# How far a column's words must overlap those of the other table's names, or of one part of them.
WHOLE_NAMES, ONE_PART = 0.3, 0.15
FEWEST_VALUES, MOST_VALUES = 20, 2000
MOST_COLUMNS = 60


def judge(column: Column) -> str:
    if not column.sample or _is_row_number(column):
        return "ignore"
    return max(KINDS.values(), key=lambda kind: kind.recognise(column)).kind


def _is_row_number(column: Column) -> bool:
    """Whether the column only counts rows, so that two tables would agree on it by chance."""
    rows = len(column.values.codes)
    if (
        len(column.values.distinct) < rows
        or rows < FEWEST_NUMBERED
        or column.share(r"0|[1-9]\d{0,8}") < 1
    ):
        return False
    numbers = [int(text) for text in column.sample]
    return max(numbers) - min(numbers) < rows and min(numbers) <= rows


def judge_tables(tables: list[list[Column]], stated: list[dict[str, str]]) -> list[dict[str, str]]:
    """The kind of each column. One person's name is looked for in a table; other names are text."""
    first = [
        {own.name: given.get(own.name) or judge(own) for own in columns}
        for columns, given in zip(tables, stated, strict=True)
    ]

    def familiarity(table: int) -> Callable[[Column], float]:
        @cache
        def elsewhere() -> set[str]:
            others = [(tables[n], first[n]) for n in range(len(tables)) if n != table]
            named = (
                own for columns, kinds in others for own in columns if kinds[own.name] in NAME_KINDS
            )
            names = (
                word_keys(own.values.distinct[:MOST_NAMES]).drop_null().to_pylist() for own in named
            )
            return {word for column in names for name in column for word in name.split()}

        def share(column: Column) -> float:
            found = [elsewhere().issuperset(split) for split in column.sample_words]
            return round(float(np.mean(found or [False])), 1)

        return share

    return [
        _settle(columns, dict(first[n]), stated[n], familiarity(n))
        for n, columns in enumerate(tables)
    ]


def _settle(
    columns: list[Column],
    kinds: dict[str, str],
    stated: dict[str, str],
    familiarity: Callable[[Column], float],
) -> dict[str, str]:
    guessed = [own for own in columns if own.name not in stated]
    if any(own.says("payee") for own in columns):
        # Beside a payee, "Main Theatres" is a cost centre, however much it looks like a name.
        unheaded = [own for own in guessed if not (own.says("payee") or own.says("subject"))]
        unheaded = [
            own for own in unheaded if not any(KINDS[kind].heads(own) for kind in NAME_KINDS)
        ]
        kinds |= {own.name: "text" for own in unheaded if kinds[own.name] in NAME_KINDS}
    if any(kinds[own.name] == "surname" and Surname.heads(own) for own in columns):
        # Several given names look like a whole name.
        several = [own for own in guessed if kinds[own.name] in ("full_name", "text")]
        kinds |= {own.name: "given_name" for own in several if GivenName.heads(own)}
    _keep_one_name(columns, kinds, stated, familiarity)
    if "given_name" in kinds.values() and "surname" not in kinds.values():
        _find_surname(columns, kinds, stated)
        _keep_one_name(columns, kinds, stated, familiarity)
    if not {"full_name", "surname"} & {*kinds.values()}:
        # Few names of most languages are in the list of given names.
        of_people = any(own.says("person") for own in columns)
        for column in guessed:
            is_named = kinds[column.name] == "text" and column.says("name")
            if of_people and is_named and column.could_be_names:
                kinds[column.name] = "full_name"
                break
    whole = [own for own in guessed if kinds[own.name] == "full_name"]
    if whole and _names_a_bystander(whole[0], columns, kinds):
        kinds[whole[0].name] = "text"
    named = [own for own in columns if kinds[own.name] in NAME_KINDS]
    fullest = max((own.filled for own in columns if kinds[own.name] != "ignore"), default=0)
    for column in guessed:
        if kinds[column.name] in ("text", "category") and _repeats(column, named):
            kinds[column.name] = "ignore"
        # A detail that few rows have tells more about where a row came from than who it is.
        if kinds[column.name] in ("text", "category") and column.filled < SPARSE * fullest:
            kinds[column.name] = "ignore"
    return kinds


def _keep_one_name(
    columns: list[Column],
    kinds: dict[str, str],
    stated: dict[str, str],
    familiarity: Callable[[Column], float],
) -> None:
    """Keep the name that the other table knows best, and the parts that stand nearest to it."""
    place = {own.name: number for number, own in enumerate(columns)}

    def claim(column: Column) -> tuple[float, ...]:
        said = Surname.heads(column), FullName.heads(column)
        counts = round(column.filled, 1), -place[column.name]
        return column.name in stated, familiarity(column), *said, *counts

    def of_kind(*wanted: str) -> list[Column]:
        return [own for own in columns if kinds[own.name] in wanted]

    def drop(columns: list[Column]) -> None:
        kinds.update({own.name: "text" for own in columns if own.name not in stated})

    anchors = of_kind("surname", "full_name")
    anchor = max(anchors, key=claim) if len(anchors) > 1 else next(iter(anchors), None)
    if anchor:
        # A table may hold one name both whole and in parts.
        others = [own for own in anchors if own is not anchor]
        drop([own for own in others if not (_repeats(own, [anchor]) or _repeats(anchor, [own]))])
        if others and not of_kind("surname") and any(map(Surname.heads, others)):
            drop(of_kind("given_name", "middle_name", "suffix", "alias"))
        anchor = next(iter(of_kind("surname")), anchor)
    for kind in NAME_KINDS:

        def fit(column: Column, kind: str = kind) -> tuple[float, ...]:
            if kind == "full_name":
                size = round(column.filled, 1), len(column.values.distinct)
                return column.name in stated, *size
            shared = len({*column.header.split()} & {*anchor.header.split()}) if anchor else 0
            gap = abs(place[column.name] - place[anchor.name]) if anchor else 0
            return (
                column.name in stated,
                KINDS[kind].heads(column),
                shared,
                -gap,
                column.given_names,
            )

        if len(claimants := of_kind(kind)) > 1:
            drop(sorted(claimants, key=fit, reverse=True)[1:])


def _find_surname(columns: list[Column], kinds: dict[str, str], stated: dict[str, str]) -> None:
    """Take the column of varied single words that stands nearest to the given names."""
    given = next(place for place, own in enumerate(columns) if kinds[own.name] == "given_name")
    options = [
        (own.length > USUAL_SURNAME, abs(place - given), -len(own.values.distinct), own.name)
        for place, own in enumerate(columns)
        if kinds[own.name] == "text" and own.name not in stated
        if own.length < LONGEST_SURNAME and own.is_wordy
    ]
    if options:
        kinds[min(options)[-1]] = "surname"


def _names_a_bystander(column: Column, columns: list[Column], kinds: dict[str, str]) -> bool:
    """Whether the name is of a director or a contact, and the row about something else."""
    texts = [own for own in columns if kinds[own.name] == "text"]
    return column.filled < HALF or any(
        own.length > SHORTEST_TITLE
        and own.given_names < KNOWN_IN_WHOLE
        and re.search(r"\b(name|title|company|business)\b", own.header)
        and len(own.values.distinct) >= len(column.values.distinct)
        for own in texts
    )


def _repeats(column: Column, others: list[Column]) -> bool:
    """Whether a column's words are those that the other columns of its row already hold."""
    if not others:
        return False
    rows = np.flatnonzero(column.values.codes >= 0)
    rows = rows[:: len(rows) // SAMPLED_ROWS + 1]
    own, *rest = (
        word_keys(own.values.of_records(rows).cells()).fill_null("").to_pylist()
        for own in [column, *others]
    )
    held = [set(" ".join(row).split()) for row in zip(*rest, strict=True)]
    return bool(len(rows)) and bool(
        np.mean([set(a.split()) <= b for a, b in zip(own, held, strict=True)]) > MOST
    )


def correspond(
    left: list[Column],
    right: list[Column],
    kinds: list[dict[str, str]],
    stated: dict[str, str],
) -> dict[str, str]:
    """Left column to right column, likeliest first. Name parts find each other by kind."""
    both_named = all(set(side.values()) & {"full_name", "surname", "name"} for side in kinds)
    unpaired = {"ignore", Event.kind, *(NAME_KINDS if both_named else ())}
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
            are_dates = kind in DATE_KINDS, other_kind in DATE_KINDS
            alike = kind == other_kind or all(are_dates)
            alike |= KINDS[kind].is_wordy and KINDS[other_kind].is_wordy
            moments = _moment(one, kind), _moment(other, other_kind)
            undated = other if moments[0] else one
            if all(moments) and moments[0] != moments[1]:
                continue
            if "birth" in moments and not all(moments) and undated.says("occasion"):
                continue
            header = fuzz.token_set_ratio(one.header, other.header) / 100
            is_an_event = undated.says("event") and any(moments)
            score = (
                max(vocabulary, _shared_values(one, other))
                + SAME_SHAPE * shape
                + LIKE_KIND * alike
                - HINT * (not alike and any(are_dates))
                + HINT * (kind == other_kind and KINDS[kind].is_distinctive)
                + HINT * (header > LIKE_HEADER or all(moments))
                - HINT * (all(are_dates) and not all(moments) and is_an_event)
                + HINT * (one.header == other.header)
                + ENOUGH * (len(left) == len(right) == 1 and not both_named and alike)
            )
            options.append((-score, one.name, other.name))
    pairs = dict(stated)
    for score, one_name, other_name in sorted(options):
        if -score >= ENOUGH and one_name not in pairs and other_name not in pairs.values():
            pairs[one_name] = other_name
    return pairs


def _moment(column: Column, kind: str) -> str | None:
    """Which moment of a life a column dates, where its header says."""
    if kind == Date.kind:
        return "birth" if column.is_headed_birth else None
    return kind if kind in DATE_KINDS else None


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
            options = [(fit, name) for fit, name in options if fit > ONE_PART and name not in found]
            found |= {max(options)[1]: kind} if options else {}
    return found if len(found) == 2 else {}


def likeness_of_words(one: Column, other: Column) -> float:
    return max(_cosine(_vocabulary(one), _vocabulary(other)), _shared_values(one, other))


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
