"""The tables to resolve, and the column that names each row's person or organisation."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from dqmill.core import DqError, choose_from
from dqmill.match.comparisons.base import KINDS, Comparison
from dqmill.match.comparisons.column import Column
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.comparisons.text import Text
from dqmill.match.comparisons.timeline import BORN, STARTED, in_years
from dqmill.match.graph import distinct
from dqmill.match.learn.anchors import rare_names, repeats, shared
from dqmill.match.learn.columns import find_names, judge_tables, likeness_of_words
from dqmill.match.learn.lives import births_of, years_of
from dqmill.match.learn.prepare import Side, build_names, with_implied_births
from dqmill.match.records import Table
from dqmill.tables import TRACE_COLUMNS

WHOLE_NAME = {"full_name", "surname"}
# A column of names shares at least this much of its words with another table's.
SHARED_WORDS = 0.1
# A share of names that recur, or of births that agree, and the pairs that it takes to show one.
OFTEN, FEWEST_BIRTHS = 0.35, 12
FILLER_YEARS, OLDEST_RECRUIT = (1899, 1900, 1901), 70
NAME_ADVICE = (
    "Say which column it is, with kinds= (--kind): full_name, or given_name and surname, "
    "or text for an organisation. If a personal number stands for the name, its kind is code."
)


@dataclass(frozen=True)
class Stated:
    """The caller's choices. A column is `COLUMN` in every table, or `TABLE.COLUMN` in one."""

    kinds: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    ignore: Collection[str] = ()
    rosters: Collection[str] | None = None

    def check(self, tables: Mapping[str, Table]) -> None:
        known = [
            spelling
            for name, table in tables.items()
            for column in map(str, table.frame.columns)
            for spelling in (column, f"{name}.{column}")
        ]
        for noun, wanted, present in (
            ("column", [*self.kinds, *self.columns, *self.columns.values(), *self.ignore], known),
            ("kind", self.kinds.values(), [*KINDS, "ignore"]),
            ("table", self.rosters or (), list(tables)),
        ):
            for name in wanted:
                if name not in present:
                    advice = choose_from(name, present)
                    raise DqError(f'There is no {noun} "{name}".', advice=advice)


@dataclass(eq=False)
class Source:
    """One table. Its rows are numbered as `side` sorts them, from `start` on."""

    name: str
    table: Table
    side: Side
    kinds: dict[str, str]
    stated: set[str]
    start: int
    # For each row, a number that it shares with those of the same rare name, or -1.
    rare: np.ndarray = field(init=False)
    # The columns that tell namesakes apart.
    parting: list[str] = field(default_factory=list)

    @property
    def columns(self) -> dict[str, Column]:
        return self.side.columns

    @property
    def size(self) -> int:
        return len(self.side.rows)

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + self.size)

    @cached_property
    def recurring(self) -> float:
        """The share of the rows with a rare name that repeat one."""
        names = self.rare[self.rare >= 0]
        return 1 - len(distinct(names)) / max(len(names), 1) if len(names) else 0.0

    @cached_property
    def years(self) -> np.ndarray:
        """Its part of a `Timeline`. The kinds of its dates must be settled first."""
        return years_of(self.columns, self.kinds, self.size)

    @cached_property
    def name_columns(self) -> list[str]:
        """In the order in which a name is read."""
        order = ["given_name", "middle_name", "surname", "suffix"]
        of_kind = {kind: name for name, kind in reversed(self.kinds.items())}
        if "full_name" in of_kind and not {"given_name", "surname"} <= of_kind.keys():
            return [of_kind["full_name"]]
        return [of_kind[kind] for kind in (*order, "name") if kind in of_kind]

    def find(self, spelling: str) -> str | None:
        name = self.side.holder(own_column(self.name, spelling, self.table.frame) or "")
        return name if name in self.columns else None


def own_column(table: str, spelling: str, frame: pd.DataFrame) -> str | None:
    columns = set(map(str, frame.columns))
    return next(
        (own for own in (spelling, spelling.removeprefix(f"{table}.")) if own in columns), None
    )


def read_sources(
    tables: Mapping[str, Table], stated: Stated
) -> tuple[list[Source], list[Comparison]]:
    """The sources, and the fields of their names over all their rows."""
    sources, start = [], 0
    for name, table in tables.items():

        def own(spellings: Iterable[str], name: str = name) -> dict[str, str]:
            found = ((own_column(name, one, tables[name].frame), one) for one in spellings)
            return {column: spelling for column, spelling in found if column is not None}

        kinds = {
            column: stated.kinds[one] for column, one in own(sorted(stated.kinds, key=len)).items()
        }
        skipped = {*own(stated.ignore), *({*TRACE_COLUMNS} - kinds.keys())}
        skipped |= {column for column, kind in kinds.items() if kind == "ignore"}
        side = Side.of(table.frame, skipped, kinds)
        kinds = {column: kind for column, kind in kinds.items() if column in side.columns}
        sources.append(Source(name, table, side, kinds, set(kinds), start))
        start += len(side.rows)
    judged = judge_tables([[*own.columns.values()] for own in sources], [s.kinds for s in sources])
    for source, kinds in zip(sources, judged, strict=True):
        source.kinds = kinds
    names = _of_people(sources) or _of_things(sources)
    chief = [own for own in names if own.kind in ("given_name", "surname", "text")]
    rare = rare_names(chief)
    for source in sources:
        source.rare = rare[source.rows]
    for source in sources:
        source.kinds |= dict.fromkeys(_births_of_others(source, sources), "ignore")
        source.side = _without_filler_births(source)
    sides = with_implied_births([s.side for s in sources], [s.kinds for s in sources], names)
    for source, side in zip(sources, sides, strict=True):
        source.side = side
    return sources, names


def _births_of_others(source: Source, sources: list[Source]) -> list[str]:
    """The columns that date the birth of someone else in the event, such as a person arrested."""

    def births(own: Source) -> list[Column]:
        return [
            c for name, c in own.columns.items() if c.is_headed_birth and own.kinds[name] == "date"
        ]

    def agreement(ours: Column, theirs: Column, pairs: np.ndarray) -> float:
        one, other = (
            in_years(c.dates.of_records(rows))[0]
            for c, rows in zip((ours, theirs), pairs, strict=True)
        )
        gaps = np.abs(one - other)[~np.isnan(one - other)]
        return float(np.mean(gaps <= 1)) if len(gaps) >= FEWEST_BIRTHS else np.nan

    found = []
    for column in births(source):
        across = [
            agreement(column, theirs, shared(source.rare, other.rare))
            for other in sources
            if other is not source
            for theirs in births(other)
        ]
        # Namesakes differ in birth too, but are few among rare names.
        changes = (
            source.recurring > OFTEN and agreement(column, column, repeats(source.rare)) < OFTEN
        )
        if changes and column.name not in source.stated and not any(own > OFTEN for own in across):
            found.append(column.name)
    return found


def _is_named(source: Source) -> bool:
    return not WHOLE_NAME.isdisjoint(source.kinds.values())


def _is_identified(source: Source) -> bool:
    """Whether something can stand for a name. A badge alone cannot, as it passes to others."""
    kinds = source.kinds
    has_birth = any(own.is_headed_birth for own in source.columns.values())
    facts = has_birth + len({"badge", "start_date"} & {*kinds.values()})
    return facts > 1 or any(kinds[name] == "code" for name in source.stated)


def _without_filler_births(source: Source) -> Side:
    """A birth in 1900 stands for "not known" in the row of someone who started in 1995."""
    births = births_of(source.columns, source.kinds)
    if births is None or "start_date" not in source.kinds.values():
        return source.side
    years = years_of(source.columns, source.kinds, source.size)
    is_filler = np.isin(np.floor(years[BORN]), FILLER_YEARS)
    is_filler &= years[STARTED] - years[BORN] > OLDEST_RECRUIT
    if not is_filler.any():
        return source.side
    values = replace(births.values, codes=np.where(is_filler, -1, births.values.codes))
    return Side(source.side.rows, source.columns | {births.name: replace(births, values=values)})


def _of_people(sources: list[Source]) -> list[Comparison]:
    for source in sources:
        for known in filter(_is_named, sources):
            free = [own for own in source.columns.values() if own.name not in source.stated]
            source.kinds |= find_names([*known.columns.values()], known.kinds, free, source.kinds)
    if not any(map(_is_named, sources)) or not all(
        _is_named(own) or _is_identified(own) for own in sources
    ):
        return []
    fields = build_names([s.side for s in sources], [s.kinds for s in sources], {}, stacked=True)
    return [own for own in fields if own.codes.max() >= 0]


def _may_name_things(column: Column, source: Source) -> bool:
    is_text = source.kinds[column.name] in ("text", "category", "full_name")
    if column.name in source.stated:
        return is_text
    # One value on every row is the publisher's name.
    is_varied = len(column.values.distinct) > 1 or source.size == 1
    is_headed = any(map(column.says, ("payee", "organisation", "name")))
    return is_text and (is_headed or (column.is_wordy and is_varied))


def _of_things(sources: list[Source]) -> list[Comparison]:
    """One column of each table: that which says it is a name, or has the words of the others."""
    options = [
        [
            column
            for name, column in source.columns.items()
            if column.sample and _may_name_things(column, source)
        ]
        for source in sources
    ]

    def claim(number: int, column: Column) -> tuple[bool, float]:
        others = [own for n, own in enumerate(options) if n != number and own]
        shared = [max(likeness_of_words(column, other) for other in own) for own in others]
        said = max(map(column.says, ("payee", "organisation", "name"))) + column.says("subject") / 2
        variety = len(set(column.sample)) / len(column.sample)
        is_stated = column.name in sources[number].stated
        return is_stated, said + column.names_things / 2 + variety / 2 + max(shared, default=0)

    chosen = [max(own, key=lambda c: claim(n, c), default=None) for n, own in enumerate(options)]
    people = [source for source in sources if _is_named(source)]
    columns = []
    for source, column in sorted(
        zip(sources, chosen, strict=True), key=lambda own: own[0] in people
    ):
        others = [other for other in chosen if other and other is not column]
        is_known = column and (
            column.name in source.stated
            or len(sources) == 1
            or any(likeness_of_words(column, other) >= SHARED_WORDS for other in others)
            or (not people and any(map(column.says, ("payee", "organisation", "subject"))))
        )
        if not is_known:
            like = f', as "{people[0].name}" does' if people and source not in people else ""
            problem = f'No column of "{source.name}" seems to hold names{like}.'
            raise DqError(problem, file=source.table.frame.attrs.get("source"), advice=NAME_ADVICE)
    for source, column in zip(sources, chosen, strict=True):
        assert column
        source.kinds |= {name: "text" for name, kind in source.kinds.items() if kind in NAME_KINDS}
        source.kinds[column.name] = "name"
        columns.append(column)
    name = Text.of_columns(columns, [*sources[0].columns.values()])
    name.name = "name"
    name.is_name = name.is_party = name.is_subject = name.is_strict = True
    return [name]
