"""A ledger: its parts on the disk, and what they say of each record and id."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import VERSION_FIELD, VERSIONS, DqError, short_path, write_together
from dqmill.match.cells import TEXT, numbered_after, places, texts, unpacked
from dqmill.match.ids import first_format
from dqmill.match.ids.first_format import RESTORE
from dqmill.match.ids.history import History
from dqmill.match.ids.part import FORMERLY, MERGE, MOVE, SPLIT, Event, Part, entries_table
from dqmill.match.likeness import SAMPLE, Likeness
from dqmill.match.parts import IN_HISTORY, POINTER, Parts, git_above, git_index, new_salt
from dqmill.notes import say
from dqmill.tables import HandTable, release_memory

# The whole of the file that scripts name. It never changes, so it never conflicts.
TITLE = (
    f"{VERSION_FIELD},note\n"
    f"{VERSIONS['ledger']},The entries are in the folder of this name that ends in .parts\n"
).encode()
# A part that git itself holds, with no pointer: for data that is not private.
OPEN = ".parquet"
_VERBS = {MERGE: "was merged into", SPLIT: "lost records to", MOVE: "is now"}
_LEDGER_HEADER, _HEADER_BYTES = re.compile(rb"\bid\W+record\W+successor\b", re.IGNORECASE), 200


class Ledger:
    """The history of every id."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts = sorted(
            parts, key=lambda part: (part.generation, len(part.original), part.salt)
        )
        self.issued = max((part.issued for part in self.parts), default=0)
        self.events = [event for part in self.parts for event in part.events]
        self.history = History(self.parts)
        # Each record's entry is its last, and `rows` has its place in the history.
        self.rows = np.arange(len(self.history), dtype=np.int32)
        # Ids stand in the order of issue, and `holders` has each entry's place among them.
        self.holders, self.ids = self.rows, texts([])
        if self.parts:
            self.holders, self.ids = self.parts[0].numbered_ids
        if len(self.parts) > 1:
            self._replay()
        self.is_present, self.is_held = (
            self.history.column(flag).to_numpy()[self.rows] for flag in ("present", "held")
        )
        release_memory()

    def _replay(self) -> None:
        # The first part is mostly the largest by far, so only the others are hashed.
        first, records = self.parts[0].size, self.history.column("record")
        codes = np.append(self.rows[:first], numbered_after(records[:first], records[first:])[0])
        del records
        later, more = numbered_after(self.ids, self.history.column("id")[first:])
        ever, self.ids = np.append(self.holders, later), pa.concat_arrays([self.ids, more])
        last = np.zeros(codes.max(initial=-1) + 1, np.int32)
        np.maximum.at(last, codes, self.rows)
        self.rows, self.holders = last, ever[last]
        # Two branches that add one record each give it an id, and only one of those can stay.
        explained = np.zeros(len(self.ids), bool)
        explained[self.holders] = True
        explained |= places(self.ids, [old for event, old, _ in self.events if event == MERGE]) >= 0
        rows = np.flatnonzero(~explained[ever])
        if not len(rows):
            return
        rows = rows[np.unique(ever[rows], return_index=True)[1]]
        losers, winners = (self.history.take(at).to_pylist() for at in (rows, last[codes[rows]]))
        strangers = []
        for row, lost, won in zip(rows, losers, winners, strict=True):
            # Each branch may have taken the next row number.
            both = unpacked(lost["values"]), unpacked(won["values"])
            if self.likeness.is_stranger(*both) or self.likeness.may_be_another(*both):
                strangers.append(row)
            else:
                self.events.append(Event(MERGE, lost["id"], won["id"]))
        if strangers:
            self.rows = np.append(self.rows, len(self.history) + np.arange(len(strangers)))
            self.holders = np.append(self.holders, ever[strangers])
            self.history.append(displaced(self.history.take(np.array(strangers))))

    @property
    def entries(self) -> pa.Table:
        return self.history.take(self.rows)

    @cached_property
    def likeness(self) -> Likeness:
        sample = self.history.take(self.rows[:: max(1, len(self.rows) // SAMPLE)], ["values"])
        return Likeness(map(unpacked, sample[0].to_pylist()))

    def ids_among(self, ids: list[str]) -> np.ndarray:
        """For each entry, where its id stands among some, or -1."""
        return places(self.ids, ids)[self.holders]

    @cached_property
    def merged(self) -> dict[str, str]:
        """Each retired id, with the one that took its records."""
        ends = {old: new for event, old, new in self.events if event != SPLIT}
        in_use = set(np.unique(self.ids_among(list(ends)))) if ends else ()
        return {old: ends[old] for number, old in enumerate(ends) if number not in in_use}

    def successor(self, old_id: str) -> str:
        """The id itself while it is in use, or else the id that its person has now."""
        if old_id not in self.merged and old_id not in self._issued_ids:
            raise DqError(f'The ledger never issued the id "{old_id}".')
        seen = set()
        while old_id in self.merged and old_id not in seen:
            seen.add(old_id)
            old_id = self.merged[old_id]
        return old_id

    @cached_property
    def _issued_ids(self) -> set[str]:
        return set(self.ids.to_pylist())

    def present(self) -> pa.Array:
        """The ids that had a record in the last build."""
        return self.ids.take(pd.unique(self.holders[self.is_present]))

    def story(self, ids: Iterable[str]) -> list[str]:
        """Each merge and split of these ids, in words, newest first."""
        wanted = set(ids)
        lines = [
            f"{old} is now {now}"
            for old in sorted(wanted & self.merged.keys())
            if (MERGE, old, now := self.successor(old)) not in self.events
        ]
        return lines + [
            f"{old} {_VERBS[event]} {new}"
            for event, old, new in reversed(self.events)
            if event != MOVE and wanted & {old, new}
        ]


def displaced(entries: pa.Table) -> pa.Table:
    """The entries of people who left, and whose record ids now belong to others."""
    records = pc.binary_join_element_wise(
        entries["record"], entries["id"], pa.scalar(FORMERLY, TEXT)
    )
    return entries_table(records, entries["id"], entries["values"], present=False)


class LedgerFiles:
    """A ledger as it lies on the disk: parts that are settled, and drafts that a build replaces."""

    def __init__(self, path: Path, records: Callable[[], list[str]] = list) -> None:
        self.path, self._folder = path, Parts(path)
        self._is_tracked = bool(self._folder.in_git or git_index(path))
        self._refuse_missing_files()
        self.parts = {name: self._read(name) for name in self._folder.names()}
        self.parts |= {name: self._read(name, is_open=True) for name in self._folder.names(OPEN)}
        self.unmigrated: Part | None = None
        if path.exists() and path.read_bytes() != TITLE:
            table = HandTable.read(path, kind="ledger")
            if "event" in table.header or VERSION_FIELD not in table.header:
                table = HandTable.read(path, first_format.COLUMNS)
                self.unmigrated = first_format.as_part(table, records())
        self._refuse_ids_issued_twice()
        if path.exists() and not (self.parts or self.unmigrated):
            raise DqError(
                f"The entries of this ledger are missing: {short_path(self._folder.folder)}/.",
                file=path,
                advice="Whoever built it has to commit that folder and run `dvc push`. "
                "Then run `git pull` and `dvc pull`.",
            )

    def _refuse_missing_files(self) -> None:
        kept = [self._folder.folder / name for name in self._folder.in_git]
        for file in sorted([*kept, *[self.path] * bool(git_index(self.path))]):
            if not file.exists():
                raise DqError("This ledger is in git but missing here.", file=file, advice=RESTORE)

    def _refuse_ids_issued_twice(self) -> None:
        """Two branches may each have added people in format 1, and then each left it."""
        first = [part for part in self.parts.values() if part.original]
        for one, other in combinations(first, 2):
            alike = one.entries.join(other.entries, ["id", "record"], join_type="left semi")["id"]
            ids = one.entries["id"]
            twice = ids.filter((places(ids, other.entries["id"]) >= 0) & (places(ids, alike) < 0))
            if len(twice):
                raise DqError(
                    f"{twice[0]} was issued to other people on two branches, before the ledger "
                    "had parts.",
                    file=self._folder.folder,
                    advice="Remove with `git rm` the pointers that one branch added there. Keep "
                    "those of the branch whose ids were published.",
                )

    def _read(self, name: str, is_open: bool = False) -> Part:
        file = self._folder.folder / f"{name}{OPEN}"
        return Part(file.read_bytes() if is_open else self._folder.read(name))

    def whole(self) -> Ledger:
        return Ledger([*self.parts.values(), *filter(None, [self.unmigrated])])

    @cached_property
    def drafts(self) -> list[str]:
        """Until git has some of the ledger, there is nothing to go back to, and all is settled."""
        return [
            name
            for name in self._folder.names()
            if self._is_tracked
            and f"{name}{POINTER}" not in self._folder.in_git
            and self.parts[name].generation
        ]

    def settled(self) -> Ledger:
        return Ledger(part for name, part in self.parts.items() if name not in self.drafts)

    def may_have_branches(self) -> bool:
        git, name = git_above(self.path)
        return bool(git.commit_of("HEAD")) and not git.succeeds("check-ignore", "--quiet", name)

    def migrate(self) -> None:
        if not self.unmigrated:
            return
        # The build puts the old file back if its script fails.
        if self.unmigrated.original not in (part.original for part in self.parts.values()):
            self._add(self.unmigrated)
        write_together({self.path: TITLE})
        self.unmigrated = None
        say(
            f"{short_path(self.path)} held record ids, from which private values can be guessed. "
            f"They moved to {short_path(self._folder.folder)}/, where DVC holds them. "
            f"Commit both, and run `dvc push`.\n{IN_HISTORY}"
        )

    def save(self, part: Part) -> None:
        """Put a part in the place of the drafts."""
        drafts = list(self.drafts)
        if len(drafts) != 1 or not self.parts[drafts[0]].says_the_same(part):
            if part.size or len(drafts) == len(self.parts):
                self._add(part)
            for name in drafts:
                self._folder.remove(name)
        write_together({self.path: TITLE})

    def _add(self, part: Part) -> None:
        name = f"{part.generation:04}-{new_salt()[:16]}"
        self._folder.write(name, part.content)
        self.parts[name] = part

    def at(self, commit: str) -> Ledger:
        """The ledger as a commit had it. Parts never change, so they are among today's."""
        git, name = git_above(self._folder.folder)
        listed = git.names("ls-tree", "-z", "--name-only", commit, "--", f"{name}/")
        names = {os.path.basename(file).partition(".")[0] for file in listed}
        if names:
            return Ledger(part for name, part in self.parts.items() if name in names)
        had_it = git.file_at(commit, git_above(self.path)[1]) is not None
        return Ledger(part for part in self.whole().parts if had_it and not part.generation)


def read_ledger(path: str | os.PathLike[str]) -> Ledger:
    """The ledger in a file, for looking up what became of an id."""
    if not os.path.exists(path):
        raise DqError(
            "There is no such ledger.", file=path, advice="Check its name, or run `make`."
        )
    return LedgerFiles(Path(path)).whole()


def _ledgers_in(folder: Path) -> Iterator[LedgerFiles]:
    for path in sorted(folder.rglob("*.csv")):
        if Parts(path).folder.exists():
            yield LedgerFiles(path)
            continue
        try:
            yield LedgerFiles(path)
        except DqError:
            # The folder may hold files of the project's own, but a damaged ledger is not one.
            with open(path, "rb") as file:
                if _LEDGER_HEADER.search(file.read(_HEADER_BYTES)):
                    raise


def ledgers_in(folder: Path) -> Iterator[Ledger]:
    return (files.whole() for files in _ledgers_in(folder))


def fates(ids: Iterable[str], folder: Path) -> list[str]:
    """Each merge and split of these ids in a folder's ledgers, in words, newest first."""
    wanted = set(ids)
    return [
        f"{line} ({short_path(files.path)})"
        for files in _ledgers_in(folder)
        for line in files.whole().story(wanted)
    ]


def retired_ids(folder: Path, commit: str | None = None) -> dict[str, dict[str, str]]:
    """By the name of each ledger in a folder, its retired ids with their successors."""
    ledgers = {
        files.path.stem: files.at(commit) if commit else files.whole()
        for files in _ledgers_in(folder)
    }
    return {
        name: {old: ledger.successor(old) for old in sorted(ledger.merged)}
        for name, ledger in ledgers.items()
    }


@dataclass(frozen=True)
class IdChanges:
    """What became of the ids that one ledger had in use at a commit."""

    ledger: Path
    before: int
    new: int
    # Each id with the one that took its records: all of them, or some.
    merged: dict[str, str]
    split: dict[str, str]
    # Ids that have no record in the data any more.
    vanished: list[str]


def id_changes(folder: Path, since: str) -> list[IdChanges]:
    """For each ledger in a folder, the changes from a git commit to the last build."""
    changes = []
    for files in _ledgers_in(folder):
        then, now = files.at(since), files.whole()
        before, after = then.present(), now.present()
        gone = before.filter(places(before, after) < 0).to_pylist()
        merged = {old: now.successor(old) for old in gone if old in now.merged}
        earlier = {part.salt for part in then.parts}
        splits = [
            (old, now.successor(new))
            for part in now.parts
            for event, old, new in part.events
            if event == SPLIT and part.salt not in earlier
        ]
        was_used = places([old for old, _ in splits], before) >= 0
        split = {
            old: new
            for (old, new), counts in zip(splits, was_used, strict=True)
            if counts and new != now.successor(old)
        }
        vanished = [old for old in gone if old not in merged]
        new = int((places(after, before) < 0).sum())
        changes.append(IdChanges(files.path, len(before), new, merged, split, vanished))
    return changes
