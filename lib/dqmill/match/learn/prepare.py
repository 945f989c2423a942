"""From users' frames to the fields that are compared."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill.match.learn import spellings
from dqmill.match.learn.blocks import COUNTED
from dqmill.match.learn.fields import Field
from dqmill.match.learn.kinds import NAME_KINDS
from dqmill.match.learn.names import name_parts
from dqmill.match.learn.people import NAME_FIELDS
from dqmill.match.learn.profile import Profile
from dqmill.match.learn.scalars import Category, Code, Date, Number, Spelling
from dqmill.match.learn.text import Text
from dqmill.match.learn.values import Values, compact, in_parallel, stack, words
from dqmill.match.records import column_as_text

LATEST_USUAL_BIRTH = 2005

COMPARED_AS: dict[str, tuple[type[Field], Callable[[pa.Array], pa.Array]]] = {
    "date": (Date, spellings.dates),
    "address": (Text, spellings.addresses),
    "place": (Spelling, compact),
    "phone": (Code, spellings.phones),
    "code": (Code, spellings.codes),
    "number": (Number, spellings.numbers),
    "category": (Category, compact),
    "text": (Text, spellings.texts),
}


@dataclass(frozen=True)
class Side:
    """One table, its rows sorted by content so that nothing later depends on their order."""

    rows: np.ndarray
    columns: dict[str, Profile]

    @cached_property
    def numbers(self) -> np.ndarray:
        """Where each row of the frame stands in the sorted order."""
        return np.argsort(self.rows)

    @classmethod
    def of(cls, frame: pd.DataFrame, skipped: set[str]) -> "Side":
        names = [name for name in frame.columns if str(name) not in skipped]
        cells = {str(name): _as_arrow(frame[name]) for name in names}
        if not cells:
            return cls(np.arange(len(frame)), {})
        encoded = in_parallel(Values.of, cells.values())
        fingerprints = np.sum(in_parallel(_fingerprints, enumerate(encoded)), axis=0)
        rows = np.argsort(fingerprints)
        # A row that is repeated many times would make every column look like a category.
        in_order = fingerprints[rows]
        usual = np.append([True] * COUNTED, in_order[COUNTED:] != in_order[:-COUNTED])[: len(rows)]

        def profile(column: tuple[str, Values]) -> Profile:
            name, values = column
            return Profile.of(name, values.take(rows), usual)

        profiles = in_parallel(profile, zip(cells, encoded, strict=True))
        return cls(rows, {profile.name: profile for profile in profiles})


def _as_arrow(cells: pd.Series) -> pa.Array:
    if not isinstance(cells.dtype, pd.StringDtype):
        cells = column_as_text(cells).replace("", None)
    array = pa.array(cells, pa.string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _fingerprints(column: tuple[int, Values]) -> np.ndarray:
    """A hash of each cell's bytes and of its column's number."""
    number, values = column
    _, offsets, content = values.distinct.buffers()
    starts = np.frombuffer(offsets, np.int32, len(values.distinct) + 1)
    letters = np.frombuffer(content or b"", np.uint8, starts[-1])
    letters = np.append(letters, np.zeros(8, np.uint8))
    eights = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,))
    lengths = np.diff(starts)
    hashes = (lengths + (number << 20)).astype(np.uint64)
    for at in range(0, min(lengths.max(initial=0), 512), 8):
        longer = np.flatnonzero(lengths > at)
        spare = (8 * np.maximum(at + 8 - lengths[longer], 0)).astype(np.uint64)
        hashes[longer] = pd.util.hash_array(hashes[longer] ^ (eights[starts[longer] + at] << spare))
    return np.append(hashes, np.uint64(0))[values.codes]


def build_fields(
    sides: list[Side], kinds: list[dict[str, str]], pairs: dict[str, str]
) -> list[Field]:
    """A field for each pair of columns, and for each part of a name that every table has."""
    has_amounts = any(column.says("amount") for column in sides[0].columns.values())

    def names_parties(column: Profile) -> bool:
        is_paid = has_amounts and column.says("name") and not column.could_be_names
        return is_paid or column.says("payee") or column.says("organisation")

    def column_field(names: tuple[str, str]) -> list[Field]:
        kind = _common_kind([side[name] for side, name in zip(kinds, names, strict=False)])
        field, tidy = COMPARED_AS[kind]
        columns = [side.columns[name] for side, name in zip(sides, names, strict=False)]
        tidied = [column.values.map(tidy) for column in columns]
        built = field(names[0], kind, stack(tidied))
        if isinstance(built, Date):
            built.is_birth = all(map(_holds_births, columns, tidied))
        if isinstance(built, Text):
            built.is_party = any(map(names_parties, columns))
            built.is_name = built.is_party or any(column.says("subject") for column in columns)
        return [built]

    jobs = [partial(_name_fields, sides, kinds, pairs)]
    jobs += [partial(column_field, names) for names in pairs.items()]
    fields = [field for built in in_parallel(lambda job: job(), jobs) for field in built]
    for field in fields:
        if field.kind in NAME_KINDS and field.name in pairs:
            field.name += " in the name"
    return [field for field in fields if field.codes.max() >= 0]


def _holds_births(column: Profile, dates: Values) -> bool:
    """By the header, or where that says nothing, by dates that lie far back."""
    if column.says("birth") or column.says("event"):
        return column.says("birth")
    years = dates.distinct.cast("int32").to_numpy() // 10_000
    return bool(len(years)) and bool(np.quantile(years, 0.75) < LATEST_USUAL_BIRTH)


def _common_kind(kinds: list[str]) -> str:
    """Where two tables differ about a column, the kind that assumes least."""
    if len(set(kinds)) == 1 and kinds[0] in COMPARED_AS:
        return kinds[0]
    if "text" in kinds and "address" not in kinds:
        return "text"
    order = ("address", "date", "phone", "number", "place", "code")
    return next((kind for kind in order if kind in kinds), "text")


def _name_fields(
    sides: list[Side], kinds: list[dict[str, str]], pairs: dict[str, str]
) -> list[Field]:
    tables = [
        name_parts(
            {
                kind: side.columns[name].values
                for name, kind in side_kinds.items()
                if kind in NAME_KINDS and name not in paired
            }
        )
        for side, side_kinds, paired in zip(sides, kinds, (pairs, pairs.values()), strict=False)
    ]
    present = sorted({part for table in tables for part in table})
    if not present:
        return []
    blank = [
        Values(np.full(len(side.rows), -1), words(pa.array([], pa.string()))) for side in sides
    ]
    merged = stack(
        [
            table.get(part, none)
            for part in present
            for table, none in zip(tables, blank, strict=True)
        ]
    )
    codes = np.split(merged.codes, len(present))
    parts = {part: Values(own, merged.distinct) for part, own in zip(present, codes, strict=True)}
    return [
        field(part, parts)
        for part, field in NAME_FIELDS.items()
        if (any if part == "suffix" else all)(part in table for table in tables)
    ]
