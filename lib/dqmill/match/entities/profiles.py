"""Rows that describe someone in the same way become one profile."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from dqmill.match.comparisons.base import SAME, Comparison
from dqmill.match.comparisons.code import Code
from dqmill.match.comparisons.date import TO_THE_DAY, Date
from dqmill.match.comparisons.person import NAME_KINDS, Surname
from dqmill.match.comparisons.timeline import BORN, DIED, FIRST_SEEN, outside_term
from dqmill.match.entities.sources import Source
from dqmill.match.graph import spans
from dqmill.match.learn.anchors import repeats, whole_names
from dqmill.match.learn.blocking import usefulness
from dqmill.match.learn.lives import births_of

# Rows that are this many years from all others with their name may be a namesake's.
LONGEST_ABSENCE = 8
# Ages imply one of two years of birth for a person, and some are a year wrong.
WIDEST_BIRTH_GAP = 1
# A table is a roster if under this share of its rare names come again, with nothing against it.
ROSTER_REPEATS = 0.03
# A shorter table of events may name nobody twice by chance.
FEWEST_TO_TELL = 200
# A name that more rows of the rosters have is too common for dates to settle.
MOST_TERMS = 12


@dataclass(frozen=True, eq=False)
class Profiles:
    """Numbered from the most telling to the least, the rosters' first."""

    # For each table: the number of its first row, and whether it is a roster.
    starts: np.ndarray
    is_roster: np.ndarray
    fields: list[Comparison]
    # The profile of each row.
    of_row: np.ndarray
    # For each profile: its first row, and its number of rows.
    example: np.ndarray
    sizes: np.ndarray
    years: np.ndarray

    def __len__(self) -> int:
        return len(self.example)

    @cached_property
    def source(self) -> np.ndarray:
        return np.searchsorted(self.starts, self.example, "right") - 1

    @cached_property
    def is_listed(self) -> np.ndarray:
        return np.asarray(self.in_rosters.any(axis=1))

    @cached_property
    def in_rosters(self) -> np.ndarray:
        """For each profile, a bit for its roster."""
        own = np.eye(len(self.starts), dtype=bool)[:, self.is_roster]
        return np.packbits(own, axis=1)[self.source]


def chief_names(fields: list[Comparison]) -> list[Comparison]:
    """The given name and the surname, or an organisation's name."""
    return [own for own in fields if own.kind in ("given_name", "surname") or own.name == "name"]


def find_rosters(
    sources: list[Source], fields: list[Comparison], stated: Collection[str] | None
) -> list[Source]:
    if stated is not None:
        return [source for source in sources if source.name in stated]
    return [own for own in sources if len(sources) > 1 and _is_a_roster(own, fields)]


def _is_a_roster(source: Source, fields: list[Comparison]) -> bool:
    """Whether it lists each person once. Rows that differ in a lasting trait are namesakes."""
    has_events = "event_date" in source.kinds.values()
    if not source.name_columns or (has_events and source.size < FEWEST_TO_TELL):
        return False
    first, second = repeats(source.rare) + source.start
    agree, differ = np.zeros((2, len(first)), bool)
    for own in fields:
        if own.is_identifier or own.is_contact or own.kind in ("middle_name", "suffix"):
            levels = own.compare(first, second)
            differ |= levels >= own.DIFFERENT
            agree |= (levels == SAME) & (own.kind not in NAME_KINDS)
    return bool(np.sum(agree | ~differ) * source.recurring <= ROSTER_REPEATS * len(first))


def equal_rows(
    sources: list[Source],
    rosters: list[Source],
    fields: list[Comparison],
    kept_apart: list[np.ndarray],
) -> np.ndarray:
    """A number for each row that its equals share. They agree in each of `kept_apart` too."""
    chief = chief_names(fields)
    is_nameless = np.max([own.codes for own in chief], axis=0) < 0
    is_nameless[_unknown_people(fields)] = True
    numbers = []
    for source in sources:
        own = np.arange(source.size)
        if source not in rosters:
            births = births_of(source.columns, source.kinds)
            by_age = bool(births and births.births)
            keyed = [f for f in fields if not (by_age and isinstance(f, Date) and f.is_birth)]
            codes = [own[source.rows] for own in (*(f.codes for f in keyed), *kept_apart)]
            own = _numbered([*codes, np.where(is_nameless[source.rows], own, -1)])
            if by_age:
                own = _parted(own, source.years[BORN], WIDEST_BIRTH_GAP)
            if chief[0].kind != "text" and not any(_is_personal(f, source) for f in fields):
                own = _parted(own, source.years[FIRST_SEEN], LONGEST_ABSENCE, keeps_undated=True)
                own = _parted_by_terms(own, source, rosters, whole_names(chief))
        numbers.append(own + source.start)
    return np.concatenate(numbers)


def _unknown_people(fields: list[Comparison]) -> np.ndarray:
    """The rows of a John Doe that have nothing to show which one he is."""
    surname = next((own for own in fields if isinstance(own, Surname)), None)
    if surname is None:
        return np.zeros(0, int)
    rows = np.flatnonzero(surname.stands_in(np.arange(len(surname.codes))))
    for own in fields:
        if isinstance(own, Date):
            rows = rows[own.detail(rows) != TO_THE_DAY]
        elif own.is_identifier or own.is_contact or (isinstance(own, Code) and own.is_lasting):
            rows = rows[own.codes[rows] < 0]
    return rows


def find_profiles(
    sources: list[Source], rosters: list[Source], fields: list[Comparison], equal: np.ndarray
) -> Profiles:
    """Rows of one table with one number in `equal` are a profile."""
    of_row, examples, lives, count = [], [], [], 0
    for source in sources:
        own = pd.factorize(equal[source.rows])[0]
        example = _examples(own, source.years[BORN])
        of_row.append(own + count)
        examples.append(example + source.start)
        lives.append(_lives(own, example, source.years))
        count += len(example)
    example, profile = np.concatenate(examples), np.concatenate(of_row)
    sizes = np.bincount(profile, minlength=count)
    fields = [own.of_records(example) for own in fields]
    is_roster = np.array([source in rosters for source in sources])
    listed = np.repeat(is_roster, list(map(len, examples)))
    told = np.zeros(count)
    for field in fields:
        told += (field.codes >= 0) * round(_worth(field), 1)
    order = np.lexsort((-sizes, -told, ~listed))
    number = np.empty(count, np.int32)
    number[order] = np.arange(count)
    fields = [own.of_records(order) for own in fields]
    years = np.hstack(lives)[:, order]
    starts = np.array([source.start for source in sources])
    return Profiles(starts, is_roster, fields, number[profile], example[order], sizes[order], years)


def _worth(field: Comparison) -> float:
    """The bits of a value, where there is one."""
    return usefulness(field) / max(float(np.mean(field.codes >= 0)), 1e-9)


def _is_personal(field: Comparison, source: Source) -> bool:
    """Whether namesakes in this table would differ in it."""
    return field.is_identifier and field.codes[source.rows].max(initial=-1) >= 0


def _numbered(columns: list[np.ndarray]) -> np.ndarray:
    key, size = np.zeros(len(columns[0]), np.int64), 1
    for codes in columns:
        width = int(codes.max(initial=-1)) + 2
        if size * width >> 62:
            key, distinct = pd.factorize(key)
            size = len(distinct)
        if width > 1:
            key, size = key * width + codes + 1, size * width
    return pd.factorize(key)[0]


def _parted(
    profile: np.ndarray, years: np.ndarray, widest: int, keeps_undated: bool = False
) -> np.ndarray:
    """Part each profile wherever its rows' years have a wider gap."""
    if np.isnan(years).all():
        return profile
    span = 10_000
    which, keys = pd.factorize(profile * span + np.nan_to_num(years).astype(np.int64), sort=True)
    is_new = np.diff(keys, prepend=-span) > widest
    if keeps_undated:
        is_new[1:] &= (keys[:-1] % span > 0) | (keys[1:] // span > keys[:-1] // span)
    return (np.cumsum(is_new) - 1)[which]


def _parted_by_terms(
    profile: np.ndarray, source: Source, rosters: list[Source], names: np.ndarray
) -> np.ndarray:
    """Rows that fit no one namesake's term, but several between them, go by the terms they fit."""
    if not rosters:
        return profile
    listed = np.concatenate([names[roster.rows] for roster in rosters])
    terms = np.hstack([roster.years for roster in rosters])
    order = np.argsort(listed, kind="stable")
    starts, ends = (
        np.searchsorted(listed[order], names[source.rows], side) for side in ("left", "right")
    )
    counts = np.where(names[source.rows] < 0, 0, ends - starts)
    namesake, row = spans(starts, np.where((counts > 1) & (counts <= MOST_TERMS), counts, 0))
    outside = outside_term(terms[:, order[namesake]], source.years[:, row]) > 0
    fits = np.bincount(row, ~outside * 2.0 ** (namesake - starts[row]), source.size).astype(
        np.int64
    )
    all_fit = np.full(profile.max() + 1, -1)
    np.bitwise_and.at(all_fit, profile[fits > 0], fits[fits > 0])
    return _numbered([profile, np.where(all_fit[profile] == 0, fits, 0)])


def _examples(profile: np.ndarray, born: np.ndarray) -> np.ndarray:
    """Each profile's first row. Where ages imply several years, it is one with the middle year."""
    rows = np.arange(len(profile))
    if not np.isnan(born).all():
        born = np.nan_to_num(born)
        mean = np.bincount(profile, born) / np.bincount(profile)
        rows = rows[np.argsort(np.abs(born - mean[profile]) > 0.5, kind="stable")]
    example = np.empty(profile.max(initial=-1) + 1, np.int64)
    example[profile[rows[::-1]]] = rows[::-1]
    return example


def _lives(profile: np.ndarray, example: np.ndarray, years: np.ndarray) -> np.ndarray:
    lives = years[:, example]
    if len(example) < len(profile):
        for moment in np.flatnonzero(~np.isnan(years).all(axis=1)):
            (np.fmin if moment < DIED else np.fmax).at(lives[moment], profile, years[moment])
    return lives
