"""Which columns identify someone, which describe an event, and which correspond across tables.

Rows with one rare name tell: a trait stays the same among them, and an event's details do not.
"""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.comparisons.base import KINDS, MISSING, Comparison
from dqmill.match.comparisons.category import Category
from dqmill.match.comparisons.code import Code
from dqmill.match.comparisons.column import HALF, Column
from dqmill.match.comparisons.date import DATE_KINDS, Date, Event
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.entities.namesakes import employers, own_numbers
from dqmill.match.entities.sources import Source, Stated
from dqmill.match.learn.anchors import repeats, shared
from dqmill.match.learn.columns import correspond
from dqmill.match.learn.conflicts import SEX
from dqmill.match.learn.lives import births_of
from dqmill.match.learn.prepare import common_kind
from dqmill.match.learn.selection import OWN_CODE, REGION, SCENE

# Agreement is counted beyond chance, from 0 to 1. Among one name's rows in a table, a column needs
# this much to be a trait: by itself, and where another table has it too.
STEADY, STEADY_IF_SHARED = 0.8, 0.55
# Between two tables, columns correspond from this agreement: with like headers or values, or not.
ALIKE_AGREE, UNLIKE_AGREE = 0.25, 0.5
# What a column's kind and header suggest counts as this many pairs of rows.
PRIOR_PAIRS = 3
# With fewer names than this in common, two tables' headers and values decide alone.
FEWEST_SHARED = 12
# Of the rare names in a list of so many people, up to this share recur.
FEWEST_IN_A_LIST, NAMESAKES = 50, 0.08
MOST_COLUMNS, MOST_LABELS = 40, 60


@dataclass
class Trait:
    """One fact about a person, and its column in each table that has it."""

    columns: dict[Source, Column] = field(default_factory=dict)
    # That of its field.
    name: str = ""

    @property
    def titles(self) -> str:
        return " = ".join(dict.fromkeys(column.title for column in self.columns.values()))

    def build(self, rows: int) -> Comparison:
        """The field over all sources' rows."""
        sources = sorted(self.columns, key=lambda source: source.start)
        columns = [self.columns[source] for source in sources]
        kinds = [source.kinds[own.name] for source, own in zip(sources, columns, strict=True)]
        built = common_kind(kinds, columns).of_columns(columns, [*sources[0].columns.values()])
        starts = np.cumsum([0, *(source.size for source in sources)])
        if isinstance(built, Category):
            for number, later in enumerate(sources[1:], 1):
                for start, earlier in zip(starts, sources[:number], strict=False):
                    ours, theirs = shared(earlier.rare, later.rare)
                    built.translate(starts[number], ours + start, theirs + starts[number])
        if any(own.name in source.parting for source, own in self.columns.items()):
            if isinstance(built, Code):
                built.is_lasting = True
            else:
                built.is_steady = True  # type: ignore[misc]
        codes = np.full(rows, -1, np.int32)
        for source, own in zip(sources, np.split(built.codes, starts[1:-1]), strict=True):
            codes[source.rows] = own
        built.values = type(built.values)(codes, built.values.distinct)
        built.name = max(columns, key=lambda own: own.births is None).name
        return built


def find_traits(sources: list[Source], stated: Stated) -> list[Trait]:
    """The traits besides the name. Dates that are none become those of events."""
    for source in sources:
        numbers = own_numbers(source)
        source.kinds |= dict.fromkeys(numbers, Code.kind)
        source.parting = numbers + employers(source)
    steadiness = {source: _steadiness(source) for source in sources}
    options = {
        source: [source.columns[name] for name, own in steady.items() if own >= _least(source)]
        for source, steady in steadiness.items()
    }
    pairs = _stated_pairs(sources, stated)
    found = [pair for two in combinations(sources, 2) for pair in _pairs(*two, options)]
    trait_of: dict[tuple[Source, str], Trait] = {}
    for _, *ends in pairs + sorted(found, key=lambda pair: -pair[0]):
        one, other = (trait_of.get(end) or Trait({end[0]: end[0].columns[end[1]]}) for end in ends)
        if one.columns.keys().isdisjoint(other.columns):
            one.columns |= other.columns
            trait_of |= {(source, own.name): one for source, own in one.columns.items()}
    for source, steady in steadiness.items():
        has_repeats = len(sources) == 1 or source.recurring > NAMESAKES
        enough = STEADY if _has_events(source) or len(sources) > 1 else STEADY_IF_SHARED
        for name, own in steady.items():
            is_wanted = name in source.stated or (own >= enough and has_repeats)
            # These tell a list's namesakes from its repeats.
            is_wanted |= own >= STEADY and (
                source.columns[name].is_headed_birth or source.kinds[name] == "badge"
            )
            is_wanted |= name in source.parting and source.kinds[name] == Code.kind
            # A list's sexes show whose surname may change, also in the other tables.
            is_wanted |= own >= STEADY and not has_repeats and bool(SEX.search(name))
            if is_wanted and (source, name) not in trait_of:
                trait_of[source, name] = Trait({source: source.columns[name]})
        births = births_of(source.columns, source.kinds)
        for name, kind in source.kinds.items():
            column = source.columns[name]
            if kind in DATE_KINDS and name not in source.stated and not column.is_headed_birth:
                is_passing = steady.get(name, 0) < _least(source)
                is_spare = kind == Date.kind and (source, name) not in trait_of
                if is_passing or (is_spare and column is not births):
                    source.kinds[name] = Event.kind
    order = [(source, name) for source in sources for name in source.columns]
    return list({id(trait_of[key]): trait_of[key] for key in order if key in trait_of}.values())


def _least(source: Source) -> float:
    """In a list of people, rows with one name are namesakes, and show nothing."""
    is_a_list = source.recurring <= NAMESAKES and source.size >= FEWEST_IN_A_LIST
    return 0 if is_a_list else STEADY_IF_SHARED


def _stated_pairs(
    sources: list[Source], stated: Stated
) -> list[tuple[float, tuple[Source, str], tuple[Source, str]]]:
    pairs = []
    for spellings in stated.columns.items():
        ours, theirs = ([(s, own) for s in sources if (own := s.find(one))] for one in spellings)
        found = [(1.0, a, b) for a in ours for b in theirs if a[0] is not b[0]]
        if not found:
            problem = 'The columns "{}" and "{}" are not in use in two tables.'.format(*spellings)
            raise DqError(problem, advice="Name a column of each of two tables.")
        named = (*NAME_KINDS, "name")
        pairs += [pair for pair in found if all(s.kinds[own] not in named for s, own in pair[1:])]
    return pairs


def _steadiness(source: Source) -> dict[str, float]:
    """For each column that could be a trait, how far it stays the same among one name's rows."""
    pairs = repeats(source.rare)
    is_a_thing = "name" in source.kinds.values()
    births = births_of(source.columns, source.kinds)
    if births and births.is_headed_birth:
        # Namesakes show nothing.
        pairs = pairs[:, _levels([source], [births], [pairs.ravel()])[1] <= Date.ONE_DIGIT]
    found = {}
    for name, column in source.columns.items():
        kind = source.kinds[name]
        if kind in (*NAME_KINDS, "name", "ignore", Event.kind) or not column.sample:
            continue
        is_own = _is_personal(column, kind, is_a_thing)
        if name in source.stated or (column is births and column.is_headed_birth):
            found[name] = 1.0
        elif not source.name_columns:
            # No rows can show that a case number, say, is not the person's own.
            found |= {name: 1.0} if is_own else {}
        elif not column.births and (is_own or not is_a_thing):
            agreement, count = _agreement([source], [column], [pairs.ravel()])
            prior = 1.0 if is_own else 0.0 if _is_of_an_event(column, kind) else STEADY_IF_SHARED
            found[name] = (agreement * count + prior * PRIOR_PAIRS) / (count + PRIOR_PAIRS) + 1e-9
            is_listed = is_own and not _has_events(source) and kind not in DATE_KINDS
            # Nobody's sex changes from row to row, so such a column is about someone else.
            is_listed &= source.recurring <= NAMESAKES or not SEX.search(name)
            if kind == "badge" or is_listed or name in source.parting:
                # Badges change, and in a list of people, rows of one name are mostly namesakes.
                found[name] = max(found[name], STEADY)
    return dict(sorted(found.items(), key=lambda own: -own[1])[:MOST_COLUMNS])


def _is_personal(column: Column, kind: str, is_a_thing: bool) -> bool:
    """Whether a column of this kind and header is as a rule about who a row names."""
    if KINDS[kind].is_whereabouts:
        return not SCENE.search(column.name)
    if is_a_thing:
        # A type of expense is often steady for a payee, and yet says nothing of who that is.
        header = {"code": OWN_CODE, "category": REGION, "text": REGION}.get(kind)
        return bool(header and header.search(column.name))
    is_a_moment = kind in DATE_KINDS and kind != Date.kind
    return is_a_moment or kind == "badge" or bool(SEX.search(column.name))


def _is_of_an_event(column: Column, kind: str) -> bool:
    return kind in ("number", "age") or (kind == Date.kind and column.says("event"))


def _has_events(source: Source) -> bool:
    return any(
        _is_of_an_event(own, source.kinds[name]) and not own.is_headed_birth
        for name, own in source.columns.items()
    )


def _pairs(
    one: Source, other: Source, options: dict[Source, list[Column]]
) -> list[tuple[float, tuple[Source, str], tuple[Source, str]]]:
    """The columns that may correspond, each with how sure that is."""
    births = [births_of(source.columns, source.kinds) for source in (one, other)]
    found = []
    left, right = options[one], options[other]
    if all(own and own.is_headed_birth and own.sample for own in births):
        assert births[0] and births[1]
        found.append((2.0, (one, births[0].name), (other, births[1].name)))
        left, right = ([own for own in side if not own.is_headed_birth] for side in (left, right))
    alike = correspond(left, right, [one.kinds, other.kinds], {})
    rows = list(shared(one.rare, other.rare))
    for ours in left:
        for theirs in right:
            kinds = one.kinds[ours.name], other.kinds[theirs.name]
            is_alike = alike.get(ours.name) == theirs.name
            is_alike |= kinds[0] == kinds[1] != Date.kind and KINDS[kinds[0]].is_distinctive
            if not (is_alike or _may_correspond(*kinds)):
                continue
            agreement, count = _agreement([one, other], [ours, theirs], rows)
            if count < FEWEST_SHARED:
                agreement = max(agreement, ALIKE_AGREE) if is_alike else 0
            elif (
                is_alike
                and kinds[0] == kinds[1]
                and kinds[0] in ("start_date", "end_date", "badge")
            ):
                agreement = max(agreement, ALIKE_AGREE)
            if agreement >= (ALIKE_AGREE if is_alike else UNLIKE_AGREE):
                found.append((agreement + is_alike / 10, (one, ours.name), (other, theirs.name)))
    return found


def _may_correspond(kind: str, other: str) -> bool:
    families = DATE_KINDS, ("code", "badge", "number", "category"), ("category", "text", "place")
    return kind == other or any(kind in family and other in family for family in families)


def _levels(
    sources: list[Source], columns: list[Column], rows: list[np.ndarray]
) -> tuple[Comparison, np.ndarray]:
    """A field of just these rows, and how their first half agrees with their second."""
    kinds = [source.kinds[own.name] for source, own in zip(sources, columns, strict=True)]
    some = list(map(Column.of_rows, columns, rows))
    built = common_kind(kinds, some).of_columns(some, [])
    return built, built.compare(*np.arange(len(built.codes)).reshape(2, -1))


def _agreement(
    sources: list[Source], columns: list[Column], rows: list[np.ndarray]
) -> tuple[float, int]:
    """How far the pairs of rows agree beyond chance, and how many of them have both values."""
    if not len(rows[0]):
        return 0.0, 0
    built, levels = _levels(sources, columns, rows)
    first, second = np.arange(len(built.codes)).reshape(2, -1)[:, levels != MISSING]
    if not len(first):
        return 0.0, 0
    if isinstance(built, Category) and len(sources) > 1 and _are_labels(built.codes[second]):
        built.translate(len(levels), first, second)
    strangers = second[np.argsort(pd.util.hash_array(second))]
    agreeing, by_chance = (
        float(np.mean(built.compare(first, own) < built.unchanged_up_to + 1))
        for own in (second, strangers)
    )
    if len(first) < FEWEST_SHARED:
        return float(agreeing), len(first)
    return float(max(agreeing - by_chance, 0) / max(1 - by_chance, HALF / 10)), len(first)


def _are_labels(codes: np.ndarray) -> bool:
    return len(np.unique(codes)) <= MOST_LABELS
