"""What the verdicts say of one match: the pairs of today's records that each of them covers."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations_with_replacement, product
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from dqmill.core import DqError, write_whole
from dqmill.match.finding import Finder
from dqmill.match.records import Records
from dqmill.match.verdicts import (
    DIFFERENT,
    PROFILE,
    ROW,
    SAME,
    UNSURE,
    Mention,
    Verdict,
    read_verdicts,
    refuse_contradictions,
)
from dqmill.notes import counted, say
from dqmill.project import Project

VerdictSource = str | os.PathLike[str] | Literal[False] | None
Notes = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Casebook:
    """What a match needs of its project's files, so that it can run where those are not."""

    verdicts: list[Verdict]
    # By name, the notes that earlier runs left on refusals which were typed with ids alone.
    notes: Notes

    @classmethod
    def read(cls, source: VerdictSource) -> "Casebook":
        verdicts = (
            [] if source is False else read_verdicts(None if source is None else Path(source))
        )
        files = _notes_folder().glob("*.json") if _typed_refusals(verdicts) else ()
        return cls(verdicts, {file.stem: json.loads(file.read_bytes()) for file in files})


def keep_notes(notes: Notes) -> None:
    for name, note in notes.items():
        Project.find().hide_state_from_git()
        with suppress(OSError):
            write_whole(_notes_folder() / f"{name}.json", json.dumps(note))


def _notes_folder() -> Path:
    return Project.find().state_dir / "refusals"


class Claim(NamedTuple):
    """`a` stands for the verdict's left record, and `b` for its right one."""

    a: int
    b: int
    verdict: Verdict


@dataclass(frozen=True)
class Rulings:
    """The verdicts that apply to one match, as arrays with a pair of positions in each row."""

    same: np.ndarray
    different: np.ndarray
    unsure: np.ndarray
    # In a match of two tables: records of one table that are different people.
    different_within: np.ndarray
    # Each verdict that applies, with the records that it names.
    claims: Sequence[Claim] = ()
    # Verdicts of "different" that have lost a record, with the table for each of their sides.
    lost: Sequence[tuple[Verdict, Finder, Finder]] = field(default=(), repr=False)
    # The notes of the `Casebook` that have changed, for the caller to keep.
    notes: Notes = field(default_factory=dict, repr=False)

    def refuse_lost_links(self, a: np.ndarray, b: np.ndarray) -> None:
        """Stop if one of these links may be a pair that someone refused, with a record changed."""
        confirmed = set(map(tuple, self.same.tolist()))
        ones, others = np.append(a, b), np.append(b, a)
        for verdict, left, right in self.lost:
            sides = (left, verdict.left), (right, verdict.right)
            for (near, named), (far, missing) in (sides, sides[::-1]):
                if far.with_id(missing) and far.find(missing):
                    continue
                anchors = near.find(named) or [
                    record for record in near.leads(named) if near.resembles(named, record)
                ]
                linked = np.isin(ones, anchors)
                for one, other in zip(ones[linked].tolist(), others[linked].tolist(), strict=True):
                    if far.resembles(missing, other) and _ordered(one, other) not in confirmed:
                        now = far.table.text_ids[other - far.table.start]
                        raise DqError(
                            f"{verdict}, but {missing.id} cannot be found, and {now}, which "
                            "resembles it, would be linked in its place.",
                            advice=f"If {now} is that record, type the verdict again with the "
                            "new id in data/hand/verdicts.csv. Either way, then delete that line.",
                        )


def find_rulings(
    records: Records,
    casebook: Casebook,
    profiles: np.ndarray | None = None,
    identifying: Sequence[Sequence[str]] = ((), ()),
    repeating: Sequence[bool] = (True, True),
) -> Rulings:
    """A verdict covers a whole profile in a table that is `repeating` people.

    `profiles` has for each record the position of the first that equals it in the columns that
    are `identifying` in its table.
    """
    verdicts, notes = casebook.verdicts, Notes()
    ids = {mention.id for verdict in verdicts for mention in (verdict.left, verdict.right)}
    finders = [
        Finder(table, ids, columns)
        for table, columns in zip(records.tables, identifying, strict=False)
    ]
    tables = list(combinations_with_replacement(finders, 2) if records.is_dedupe else [finders])
    equal = _Profiles(records, profiles, repeating)
    claims, guesses, lost = [], [], []
    for verdict in verdicts:
        found = _first_claims(verdict, tables, equal)
        mended = []
        if not found and verdict.verdict == DIFFERENT:
            for sides in dict.fromkeys(way for a, b in tables for way in ((a, b), (b, a))):
                mended += _after_corrections(verdict, *sides)
                if sides[0].may_hold(verdict.left) and sides[1].may_hold(verdict.right):
                    lost.append((verdict, *sides))
        guesses += mended
        held = (_held_back(verdict, a, b) for a, b in tables)
        claims += found or ([] if mended else next(filter(None, held), []))
    lost += [own for a, b in tables for own in _lost_by_id(casebook, claims, a, b, notes)]
    covered = equal.spread(claims)
    refuse_contradictions((*_ordered(a, b), verdict) for a, b, verdict in covered)
    if bare := [v for *_, v in claims if v.verdict == SAME and not _is_placed(v)]:
        say(f"Linked {counted(len(bare), 'pair')} by id alone, the first by {bare[0]}.")
    same, different, unsure = (
        {_ordered(a, b) for a, b, verdict in covered if verdict.verdict == word}
        for word in (SAME, DIFFERENT, UNSURE)
    )
    # A guess at a corrected record yields to anything that a person said of the record itself.
    guessed = {_ordered(a, b) for a, b, _ in equal.spread(guesses)} - same - unsure
    different |= guessed
    within = {pair for pair in different if not equal.is_across(*pair)}
    return Rulings(
        _array(same),
        _array(different - within),
        _array(unsure - same - different),
        _array(within),
        claims + guesses,
        lost,
        notes,
    )


def _array(pairs: set[tuple[int, int]]) -> np.ndarray:
    return np.array(sorted(pairs), np.int64).reshape(-1, 2)


def _ordered(a: int, b: int) -> tuple[int, int]:
    return min(a, b), max(a, b)


def _is_placed(verdict: Verdict) -> bool:
    return any(side.values or side.source for side in (verdict.left, verdict.right))


def _first_claims(
    verdict: Verdict, tables: Sequence[Sequence[Finder]], equal: "_Profiles"
) -> list[Claim]:
    """Of many tables, those that the verdict names come first. An id must not be in doubt."""

    def named(sides: Sequence[Finder]) -> int:
        mentions = verdict.left, verdict.right
        return max(sum(map(Finder.is_source_of, way, mentions)) for way in (sides, sides[::-1]))

    found = [
        own for a, b in sorted(tables, key=named)[::-1] if (own := _claims(verdict, a, b, equal))
    ]
    is_bare = not (verdict.left.values and verdict.right.values)
    if is_bare and len({frozenset(own[0][:2]) for own in found}) > 1:
        raise DqError(
            f"{verdict}, but several tables have these ids.",
            advice="Name their files in the columns left_source and right_source.",
        )
    return found[0] if found else []


def _claims(verdict: Verdict, left: Finder, right: Finder, equal: "_Profiles") -> list[Claim]:
    """The pairs that a verdict names. If a row is gone, its equals stand in for it."""
    ways = [(left, right), (right, left)]
    if verdict.verdict == DIFFERENT:
        ways += [(left, left), (right, right)]
    for one, other in dict.fromkeys(ways):
        a, b = one.find(verdict.left), other.find(verdict.right)
        if verdict.scope != ROW:
            a = equal.one_of_each(a or one.equals(verdict.left) * equal.covers(one))
            b = equal.one_of_each(b or other.equals(verdict.right) * equal.covers(other), a)
        found = [Claim(x, y, verdict) for x, y in product(a, b) if x != y]
        if verdict.verdict == SAME and len(found) > 1 and left is not right:
            say(f"{verdict} was not applied: several records are exactly alike. Give them ids.")
            return []
        if found:
            return found
    return []


def _after_corrections(verdict: Verdict, left: Finder, right: Finder) -> list[Claim]:
    a = left.find(verdict.left) or left.corrections(verdict.left)
    b = a and (right.find(verdict.right) or right.corrections(verdict.right))
    return [Claim(x, y, verdict) for x, y in product(a, b) if x != y]


def _typed_refusals(verdicts: list[Verdict]) -> dict[str, Verdict]:
    return {
        repr((one.left.id, one.right.id)): one
        for one in verdicts
        if one.verdict == DIFFERENT and not (one.left.values or one.right.values)
    }


def _lost_by_id(
    casebook: Casebook, claims: list[Claim], left: Finder, right: Finder, notes: Notes
) -> list[tuple[Verdict, Finder, Finder]]:
    """Typed refusals that this match has applied before and now cannot, with their records as then.

    A typed row has only ids, so each run notes the records. The note can stop a match, and never
    changes its result, since other clones do not have it.
    """
    if not (typed := _typed_refusals(casebook.verdicts)):
        return []
    tables = [(side.table.source, *side.table.frame.columns) for side in (left, right)]
    name = hashlib.sha256(repr(tables).encode()).hexdigest()
    before = casebook.notes.get(name, {})
    found = {
        key: _ordered(a, b)
        for a, b, one in claims
        if (key := repr((one.left.id, one.right.id))) in typed
        and left.has(min(a, b))
        and right.has(max(a, b))
    }
    sides = (
        finder.mentions([pair[end] for pair in found.values()])
        for end, finder in enumerate((left, right))
    )
    now = {
        key: [[side.id, side.source, dict(side.values)] for side in pair]
        for key, *pair in zip(found, *sides, strict=True)
    }
    if not now.items() <= before.items():
        notes[name] = before | now
    lost = []
    for key in sorted(typed.keys() & before.keys() - found.keys()):
        one, other = (Mention.of(*side) for side in before[key])
        lost.append((replace(typed[key], left=one, right=other), left, right))
    return lost


def _held_back(verdict: Verdict, left: Finder, right: Finder) -> list[Claim]:
    """What a verdict still says when a record has kept its id, and little else."""
    sides = (left, verdict.left), (right, verdict.right)
    lost = [mention.id for finder, mention in sides if not finder.find(mention)]
    same_files = all(finder.is_source_of(mention) for finder, mention in sides)
    traced = all(finder.has_trace_of(mention) for finder, mention in sides)
    if not (lost and traced and (len(lost) == 1 or same_files)):
        return []
    a, b = (finder.find(mention) or finder.with_id(mention) for finder, mention in sides)
    # An edit to a record must not bring back a link that a person refused.
    held = [] if verdict.verdict == SAME else [(x, y) for x, y in product(a, b) if x != y]
    effect = "now only holds the pair back" if held else "was not applied"
    say(f"{verdict} {effect}: {lost[0]} no longer looks like the record judged.")
    return [Claim(x, y, replace(verdict, verdict=UNSURE)) for x, y in held]


class _Profiles:
    """The rows that one answer covers. In a table that lists each person once, equal rows are
    namesakes, and each is a profile of its own.
    """

    def __init__(
        self, records: Records, profiles: np.ndarray | None, repeating: Sequence[bool]
    ) -> None:
        self._records = records
        self._repeating = [
            table
            for table, repeats in zip(records.tables, repeating, strict=False)
            if profiles is not None and (repeats or records.is_dedupe)
        ]
        self._of = np.arange(records.count)
        for table in self._repeating if profiles is not None else ():
            rows = slice(table.start, table.start + len(table.frame))
            self._of[rows] = np.asarray(profiles)[rows]

    def covers(self, finder: Finder) -> bool:
        return finder.table in self._repeating

    def is_across(self, a: int, b: int) -> bool:
        return self._records.is_dedupe or a < self._records.right.start <= b

    def one_of_each(self, rows: list[int], besides: Sequence[int] = ()) -> list[int]:
        """A row for each profile, if possible none of `besides`."""
        return list(
            {self._of[row]: row for row in sorted(rows, key=lambda r: r not in besides)}.values()
        )

    def spread(self, claims: list[Claim]) -> list[Claim]:
        """The claims for every row that they cover."""
        divided = self._divided(claims)
        alone = {row for claim in claims for row in self._singled_out(claim)}

        def covered(row: int, claim: Claim) -> list[int]:
            if self._of[row] in divided or row in self._singled_out(claim):
                return [row]
            return [one for one in self._members(row) if one not in alone] or [row]

        return [
            Claim(a, b, claim.verdict)
            for claim in claims
            for a, b in self._pairs(covered(claim.a, claim), covered(claim.b, claim), claim)
            if a != b
        ]

    def _pairs(self, ones: list[int], others: list[int], claim: Claim) -> Iterator[tuple[int, int]]:
        if claim.verdict.verdict == SAME and self._records.is_dedupe:
            # Within one table the rest follows, and all the pairs could be millions.
            yield from ((a, others[0]) for a in ones)
            yield from ((ones[0], b) for b in others)
        else:
            yield from product(ones, others)

    def _singled_out(self, claim: Claim) -> list[int]:
        """A verdict on a row is on its left record, or else on the one that can have equals."""
        if claim.verdict.scope != ROW:
            return []
        return [claim.a if len(self._members(claim.a)) > 1 or self._records.is_dedupe else claim.b]

    def _divided(self, claims: list[Claim]) -> set[int]:
        """Profiles whose rows verdicts tell apart. Each of those verdicts is for its own row."""
        divided, said = set(), defaultdict(list)
        for a, b, verdict in claims:
            if verdict.scope == ROW or verdict.verdict == UNSURE:
                continue
            if self._of[a] == self._of[b] and verdict.verdict == DIFFERENT:
                divided.add(self._of[a])
            said[self._of[a]].append((a, self._of[b], verdict))
            said[self._of[b]].append((b, self._of[a], verdict))
        for profile, sayings in said.items():
            if len({row for row, *_ in sayings}) < 2:
                continue
            for (row, partner, one), (other_row, other_partner, other) in product(
                sayings, repeat=2
            ):
                if partner == other_partner:
                    # Two answers that were each given for the whole profile contradict each other.
                    parts = one.verdict != other.verdict and {one.scope, other.scope} != {PROFILE}
                else:
                    parts = one.verdict == other.verdict == SAME and not self._records.is_dedupe
                if parts and row != other_row:
                    divided.add(profile)
        return divided

    def _members(self, row: int) -> list[int]:
        order, profiles = self._sorted
        start, end = np.searchsorted(profiles, [self._of[row], self._of[row] + 1])
        return order[start:end].tolist()

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self._of, kind="stable")
        return order, self._of[order]
