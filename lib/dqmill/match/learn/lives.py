"""What a table's dates say of its people: when they were born, served and were seen."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
from dqmill.match.comparisons import timeline
from dqmill.match.comparisons.column import HALF, Column
from dqmill.match.comparisons.date import BY_AGE, DATE_KINDS, Start, holds_births
from dqmill.match.comparisons.number import Age
from dqmill.match.comparisons.timeline import OLDEST, in_years
from dqmill.match.encoded import Values, look_up
from dqmill.match.learn.anchors import repeats, shared

# This many people must show that a table's ages are all as of one year.
FEWEST_AGES = 5
_NO = None, None


def births_of(columns: Mapping[str, Column], kinds: Mapping[str, str]) -> Column | None:
    """The column of birth dates, or else that of ages which imply them."""
    dates = [own for name, own in columns.items() if kinds[name] in ("date", Age.kind)]
    found = [
        own for own in dates if own.births or (kinds[own.name] == "date" and holds_births(own))
    ]
    return min(found, key=lambda own: (not own.is_headed_birth, bool(own.births)), default=None)


def years_of(columns: Mapping[str, Column], kinds: Mapping[str, str], rows: int) -> np.ndarray:
    """A table's part of a `Timeline`."""
    years = np.full((timeline.LAST_SEEN + 1, rows), np.nan, np.float32)
    births = births_of(columns, kinds)
    moments = {
        "start_date": (timeline.STARTED, None),
        "end_date": (None, timeline.ENDED),
        "death_date": (None, timeline.DIED),
        "event_date": (timeline.FIRST_SEEN, timeline.LAST_SEEN),
    }
    for name, column in columns.items():
        early, late = (timeline.BORN, None) if column is births else moments.get(kinds[name], _NO)
        if (early, late) != _NO:
            earliest, latest = in_years(column.dates)
            if early is not None:
                np.fmin(years[early], earliest, out=years[early])
            if late is not None:
                np.fmax(years[late], latest, out=years[late])
    if "end_date" in kinds.values():
        years[timeline.ENDED, np.isnan(years[timeline.ENDED]) & (years[timeline.STARTED] > 0)] = (
            np.inf
        )
    return years


def imply_births(
    tables: list[dict[str, Column]], kinds: list[dict[str, str]], names: list[np.ndarray]
) -> list[dict[str, Column]]:
    """The tables, with the births that their ages imply. `names` are their rows' rare names."""
    stated = list(map(births_of, tables, kinds))
    implied = []
    for columns, own_kinds, own_names, births in zip(tables, kinds, names, stated, strict=True):
        ages = [own for name, own in columns.items() if own_kinds[name] == Age.kind]
        if ages and not (births and births.is_headed_birth):
            born = np.full(len(own_names), np.nan, np.float32)
            for other, other_names in zip(stated, names, strict=True):
                if other and other.is_headed_birth:
                    ours, theirs = shared(own_names, other_names)
                    born[ours] = np.floor(in_years(other.dates.of_records(theirs))[0])
            pairs = repeats(own_names)
            options = (_with_births(own, columns, own_kinds, pairs, born) for own in ages)
            _, dated = max(options, key=lambda option: option[0])
            columns = columns | {dated.name: dated}
        implied.append(columns)
    return implied


def _with_births(
    ages: Column,
    columns: Mapping[str, Column],
    kinds: Mapping[str, str],
    pairs: np.ndarray,
    born: np.ndarray,
) -> tuple[float, Column]:
    """The ages with their births, and how well those fit.

    Ages may be as of any date of the row, or of one year for the whole table.
    `pairs` of rows have one rare name, and `born` is what another table says of a row's name.
    """
    numbers = ages.values.map(Age.standardise)
    age = look_up(numbers.distinct.cast("float32").to_numpy(), numbers.codes, np.nan)
    age = np.floor(np.where((age > 0) & (age <= OLDEST), age, np.nan))
    dated = [own for name, own in columns.items() if kinds[name] in DATE_KINDS]
    dated = [own for own in dated if not own.is_headed_birth and kinds[own.name] != "end_date"]
    # Where the rows show nothing, the header decides.
    dated.sort(key=lambda own: (kinds[own.name] == Start.kind) != Start.heads(ages))
    options = {own.name: np.floor(in_years(own.dates)[0]) - age for own in dated}
    now = (born + age)[~np.isnan(born + age)]
    if len(now) >= FEWEST_AGES:
        # Those who have not had their birthday yet point to the year before.
        years, counts = np.unique(np.append(now, now + 1).astype(int), return_counts=True)
        year = years[counts.argmax()]
        options[str(year)] = year - age

    def fit(implied: np.ndarray) -> float:
        gaps = np.append(implied - born - HALF, (implied[pairs[0]] - implied[pairs[1]]) / 2)
        gaps = gaps[~np.isnan(gaps)]
        return float((np.sum(np.abs(gaps) <= HALF) + 2) / (len(gaps) + 3))

    best = max(options, key=lambda name: round(fit(options[name]), 2), default=None)
    if best is None or fit(options[best]) < HALF:
        return 0.0, ages
    return fit(options[best]), replace(ages, births=as_births(options[best]), as_of=best)


def as_births(years: np.ndarray) -> Values:
    """Years that ages imply, as dates."""
    implied = Values.of(pa.array(years, from_pandas=True).cast("int32"))
    keys = pa.array(implied.distinct.to_numpy() * 10_000 + BY_AGE).cast("string")
    return Values(implied.codes, keys)
