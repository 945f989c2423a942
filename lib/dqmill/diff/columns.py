"""Lining up the columns of two versions."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dqmill.core import DqError
from dqmill.tables import TRACE_COLUMNS


class UnknownKeyError(DqError):
    """A version lacks a column of the key."""


@dataclass(frozen=True)
class Columns:
    """`old` and `new` are in their files' order. A column in both goes by its new name."""

    old: list[str]
    new: list[str]
    renamed: dict[str, str]

    @classmethod
    def line_up(cls, old: Sequence[str], new: Sequence[str]) -> "Columns":
        """Names that differ only in case or spacing are one column, where that is unambiguous."""
        gone, come = _by_spelling(old, new), _by_spelling(new, old)
        renamed = {name: come[plain] for plain, name in gone.items() if plain in come}
        return cls([renamed.get(name, name) for name in old], list(new), renamed)

    @property
    def shared(self) -> list[str]:
        old = set(self.old)
        return [name for name in self.new if name in old]

    @property
    def added(self) -> list[str]:
        return _without(self.new, self.old)

    @property
    def removed(self) -> list[str]:
        return _without(self.old, self.new)

    @property
    def moved(self) -> list[str]:
        """The fewest columns that must move to give the new order."""
        places = {name: place for place, name in enumerate(self.old)}
        # The longest run of columns that kept their order, by patience sorting.
        ends: list[int] = []
        before: dict[int, int | None] = {}
        for place in (places[name] for name in self.shared):
            length = bisect_left(ends, place)
            before[place] = ends[length - 1] if length else None
            ends[length : length + 1] = [place]
        stayed, last = [], ends[-1] if ends else None
        while last is not None:
            stayed.append(self.old[last])
            last = before[last]
        return _without(self.shared, stayed)

    def without(self, old: set[str], new: set[str]) -> "Columns":
        """Leaves out those of these columns that only their own version has."""
        gone, come = old - set(self.new), new - set(self.old)
        return replace(self, old=_without(self.old, [*gone]), new=_without(self.new, [*come]))

    def key(self, asked: Sequence[str], old_file: str, new_file: str) -> list[str]:
        names = self._resolved(asked)
        for name in names:
            for file, present in ((old_file, self.old), (new_file, self.new)):
                if name not in present:
                    listed = ", ".join(present[:30]) + ", …" * (len(present) > 30)
                    raise UnknownKeyError(
                        f'There is no column "{name}" to use as the key.',
                        file=file,
                        advice=f"Its columns are: {listed}.",
                    )
        return names

    def ignored(self, asked: Sequence[str]) -> list[str]:
        names = self._resolved(asked)
        if unknown := _without(names, self.old + self.new):
            raise DqError(f'Neither version has a column "{unknown[0]}" to ignore.')
        return names

    def places_in_source(self, unless: Sequence[str]) -> list[str]:
        """The columns of a trace that say where in its file a row stood."""
        file, *places = TRACE_COLUMNS
        shared = self.shared
        return _without([name for name in places if name in shared and file in shared], unless)

    def _resolved(self, asked: Sequence[str]) -> list[str]:
        """The columns that a user names. `a,b` is two, unless a column has that name."""
        known = self.old + self.new
        parts = [[name] if self._named(name) in known else name.split(",") for name in asked]
        return list(dict.fromkeys(self._named(name) for names in parts for name in names))

    def _named(self, name: str) -> str:
        if name in self.old or name in self.new:
            return name
        return _by_spelling(self.new, []).get(_plain(name), name)


def _without(names: Sequence[str], others: Sequence[str]) -> list[str]:
    unwanted = set(others)
    return [name for name in names if name not in unwanted]


def _by_spelling(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    own = _without(names, others)
    counts = Counter(map(_plain, own))
    return {_plain(name): name for name in own if counts[_plain(name)] == 1}


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
