"""The profiles that are worth comparing.

Most meet their entity by name alone. Only those left over are looked up under every key.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.comparisons.base import Comparison, Key
from dqmill.match.comparisons.date import Year
from dqmill.match.encoded import in_threads
from dqmill.match.entities.profiles import Profiles, chief_names
from dqmill.match.graph import distinct, spans
from dqmill.match.learn.anchors import whole_names
from dqmill.match.learn.blocking import Search, choose_keys, usefulness
from dqmill.match.learn.blocks import Copies, Space, blocks

Pairs = tuple[np.ndarray, np.ndarray]

# Among this many profiles, each meets all the others.
FEW = 200
# A field of fewer bits than this, such as a sex, is no part of a key.
FEWEST_BITS = 2.5
# The most namesakes in the rosters that a profile meets by name. With none there, it meets so many.
MOST_NAMESAKES, LEADERS = 6, 2
# A key gives up to so many pairs for each profile that asks, and so many more.
PAIRS_AN_ASKER, SPARE_PAIRS, LARGEST_BLOCK = 1, 100_000, 150


@dataclass(eq=False)
class Candidates:
    profiles: Profiles

    def by_name(self) -> Pairs:
        """Each profile with the most telling ones of its name. A common name takes an id too."""
        fields, is_listed = self.profiles.fields, self.profiles.is_listed
        names = whole_names(chief_names(fields))
        ids = sorted((own for own in fields if own.is_identifier), key=usefulness, reverse=True)
        found, waiting = [], np.flatnonzero(names >= 0)
        for codes in (np.zeros(len(names), np.int32), *(own.codes for own in ids)):
            known = waiting[codes[waiting] >= 0]
            members, starts, sizes = blocks(known, _combined([names[known], codes[known]]))
            listed = (
                np.add.reduceat(is_listed[members].astype(int), starts) if len(known) else sizes
            )
            leaders = np.where(listed > MOST_NAMESAKES, 0, np.where(listed, listed, LEADERS))
            block = np.repeat(np.arange(len(starts)), sizes)
            before = np.arange(len(members)) - starts[block]
            leader, asker = spans(starts[block], np.minimum(leaders[block], before))
            found.append(np.stack([members[leader], members[asker]]).astype(np.int32))
            if len(found) == 1:
                waiting = members[(listed > MOST_NAMESAKES)[block]]
        first, second = np.concatenate(found, axis=1)
        return first, second

    def of(self, askers: np.ndarray, groups: np.ndarray) -> Pairs:
        """Each asker's group, second, with every group that shares a key with it."""
        found = in_threads(lambda search: search(), self.searches(askers, groups))
        asker, other = np.divmod(distinct(np.concatenate(found)), len(groups))
        return other[asker != other].astype(np.int32), asker[asker != other].astype(np.int32)

    def searches(self, askers: np.ndarray, groups: np.ndarray) -> list[Search]:
        """One for each key, which holds only its own parts. It packs the asker's group first."""
        if (count := len(groups)) <= FEW:
            return [lambda: (groups[askers, None].astype(np.int64) * count + groups).ravel()]
        asks = np.zeros(count, bool)
        asks[askers] = True
        return [
            partial(_pairs, [self._parts[part] for part in key], asks, groups) for key in self._keys
        ]

    @cached_property
    def _keys(self) -> list[Key]:
        every = self.profiles.fields
        names = chief_names(every)
        fields = [
            own
            for own in every
            if own in names or usefulness(own) >= FEWEST_BITS or own.is_identifier
        ]
        sample = np.arange(0, len(self.profiles), len(self.profiles) // 50_000 + 1)
        some = [own.of_records(sample) for own in fields]
        keys = choose_keys(some, Copies(some, Space(len(sample), None)))
        if len(names) > 1:
            given, surname = (own.name for own in names)
            keys.append((surname, f"{given}:initial"))
            years = [own.name for own in fields if isinstance(own, Year)]
            keys += [(surname, f"{name}:{cut}") for name in years for cut in Year.NEIGHBOURS]
        return list(dict.fromkeys(keys))

    @cached_property
    def _parts(self) -> dict[str, list[np.ndarray]]:
        fields: dict[str, Comparison] = {own.name: own for own in self.profiles.fields}
        parts = {}
        for part in {part for key in self._keys for part in key}:
            name, _, cut = (part, "", "") if part in fields else part.rpartition(":")
            parts[part] = fields[name].key_values(cut) or []
        return parts


def _pairs(parts: list[list[np.ndarray]], asks: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The groups that a key's parts bring together in small blocks."""
    count, askers = len(groups), np.flatnonzero(asks)
    filings = parts[0] if len(parts) == 1 else [_combined([part[0] for part in parts])]
    wanted = np.concatenate([own[askers] for own in filings] or [askers[:0]])
    wanted = pa.array(distinct(wanted[wanted >= 0].astype(np.int64)))
    entries = []
    for values in filings:
        filed = np.flatnonzero(values >= 0)
        place = pc.index_in(pa.array(values[filed], pa.int64()), wanted).fill_null(-1).to_numpy()
        filed, place = filed[place >= 0], place[place >= 0].astype(np.int64)
        entries.append((place << 32 | groups[filed]) << 1 | ~asks[filed])
    if not len(wanted):
        return np.zeros(0, np.int64)
    # Where a group both asks and does not, its asking entry sorts first.
    packed = np.sort(np.concatenate(entries))
    packed = packed[np.diff(packed >> 1, prepend=-1) != 0]
    block, members, asking = packed >> 33, packed >> 1 & 0xFFFFFFFF, np.flatnonzero(~packed & 1)
    sizes = np.bincount(block)
    own = sizes[block[asking]]
    spent = np.cumsum(np.bincount(own, own - 1))
    largest = np.searchsorted(spent, PAIRS_AN_ASKER * len(askers) + SPARE_PAIRS, "right") - 1
    asking = asking[(own > 1) & (own <= min(largest, LARGEST_BLOCK))]
    other, one = spans((np.cumsum(sizes) - sizes)[block[asking]], sizes[block[asking]])
    return members[asking][one] * count + members[other]


def _combined(parts: list[np.ndarray]) -> np.ndarray:
    """One number for each record's values, or -1 where one is missing."""
    values, blank = parts[0].astype(np.int64), parts[0] < 0
    for part in parts[1:]:
        values *= int(part.max(initial=0)) + 1
        values += part
        blank |= part < 0
    # An overflow can only bring strangers together, and they are compared.
    values &= np.iinfo(np.int64).max
    values[blank] = -1
    return values
