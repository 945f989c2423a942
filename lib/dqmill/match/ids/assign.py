"""`assign_ids`: give each cluster its id, and enter what changed in the ledger."""

import base64
import hashlib
import os
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError, short_path
from dqmill.match.cells import (
    NOTHING,
    TEXT,
    PackedRows,
    batches,
    differ,
    inverse,
    numbered,
    places,
    texts,
)
from dqmill.match.encoded import look_up
from dqmill.match.ids.ledger import Ledger, LedgerFiles, displaced
from dqmill.match.ids.part import DIGITS, MERGE, SPLIT, Event, Part, entries_table
from dqmill.match.ids.tracing import NOBODY, Delivery, Trace, heirs, kept_together
from dqmill.match.records import (
    MATCHED,
    Matched,
    Table,
    as_text,
    codes_without_blanks,
    column_as_text,
    holds_ids,
    require_frame,
)
from dqmill.notes import counted, say
from dqmill.tables import release_memory

MOST_SHOWN = 5
# Two branches that both add people draw the same tag once in a billion times.
TAG_LETTERS = 6


def assign_ids(
    clusters: pd.Series,
    ledger: str | os.PathLike[str],
    prefix: str = "P",
    *,
    records: pd.DataFrame | None = None,
    unlinked: pd.Series | None = None,
    apart: Iterable[tuple[Hashable, Hashable]] | None = None,
) -> pd.Series:
    """A lasting id for each record, given its cluster. What changes is entered in the ledger.

    `records` has the identifying values by record id, so that an id can follow a record that is
    reissued under another. `unlinked` is true for the rows of events that found no roster record:
    they can stay with the person they had, but for the pairs that verdicts keep `apart`. The
    `clusters` or `pairs` of a match bring all three along.
    """
    now, order = _delivery(clusters, records, unlinked, apart)
    release_memory()
    files = LedgerFiles(Path(ledger), now.records.to_pylist)
    files.migrate()
    settled = Trace(files.settled(), now)
    last = Trace(files.whole(), now, settled) if files.drafts else settled
    held = np.zeros(len(order), bool)
    if now.unlinked.any():
        groups, held = kept_together(now, *_known(settled, last))
        now = replace(now, groups=_in_order(groups))

    names, issued = _inherited(now, settled, last)
    release_memory()
    if new := names.null_count:
        is_new, tag = names.is_null().to_numpy(zero_copy_only=False), ""
        if files.may_have_branches():
            tag = _tag(now, is_new, clusters, order, settled.ledger, issued)
        _warn_of_lookalikes(
            files.path, now, settled.lookalikes[is_new[now.groups[settled.lookalikes]]]
        )
        names = pc.replace_with_mask(names, is_new, _minted(prefix, issued, new, tag))

    moved = _moved(now, settled, names)
    events = _events(now, settled, names, moved)
    generation = 1 + max((part.generation for part in settled.ledger.parts), default=0)
    release_memory()
    entries = _entries(now, settled, names, moved, held, events)
    files.save(Part.of(generation, issued + new, entries, events))
    announced = {event for name in files.drafts for event in files.parts[name].events}
    if moves := [event for event in events if event not in announced]:
        say(_moves_text(files.path, moves, now, settled, names.take(now.groups)))
    if new and not now.values.any():
        _warn_of_lost_ids(files.path, last, new)
    del files, settled, last
    release_memory()
    found = pd.array(names.take(now.groups[inverse(order)]), dtype="str")
    return pd.Series(found, clusters.index, name=f"{Path(ledger).stem}_id")


def _known(settled: Trace, last: Trace) -> tuple[np.ndarray, np.ndarray]:
    """A number for each record's former id, and whether the record is held.

    The draft may be a trial, so it speaks only of the records that the settled ledger lacks.
    """
    if last is settled:
        return settled.holders, settled.held()
    numbers = places(last.ledger.ids, settled.ledger.ids)
    numbers = np.where(numbers < 0, len(settled.ledger.ids) + np.arange(len(numbers)), numbers)
    is_settled = settled.holders >= 0
    holders = np.where(is_settled, settled.holders, np.append(numbers, NOBODY)[last.holders])
    return holders, np.where(is_settled, settled.held(), last.held())


def _delivery(
    clusters: pd.Series,
    records: pd.DataFrame | None,
    unlinked: pd.Series | None,
    apart: Iterable[tuple[Hashable, Hashable]] | None,
) -> tuple[Delivery, np.ndarray]:
    """The records in the order of their ids, and the row of `clusters` that each comes from."""
    if not isinstance(clusters, pd.Series):
        problem = f"The clusters must be a Series, not a {type(clusters).__name__}."
        raise DqError(problem, advice="Give `matches.clusters`, or use clusters_from_pairs.")
    release_memory()
    ids = _as_texts(clusters.index)
    order = pc.sort_indices(ids).to_numpy().astype(np.int32)
    ids = ids.take(order)
    is_blank = bool(len(ids)) and not ids[0].as_py()
    if is_blank or pc.any(pc.equal(ids[1:], ids[:-1])).as_py() or not holds_ids(clusters.index):
        # This names an id that is missing or repeated, but is slow.
        Table(clusters.to_frame(), 0)
        raise DqError(
            "Every record needs an id of its own that does not change when the rows move.",
            advice="Index the clusters by such a column, with set_index.",
        )
    release_memory()
    codes = codes_without_blanks(clusters)[order]
    groups = _in_order(np.where(codes < 0, codes.max(initial=0) + np.cumsum(codes < 0), codes))
    matched = clusters.attrs.get(MATCHED)
    frames = matched.frames if isinstance(matched, Matched) else []
    if records is not None:
        require_frame(records)
        frames = [records]
    if len(frames) == 1 and frames[0].index.is_(clusters.index):
        values = PackedRows(frames, order)
    else:
        values = _values(ids, frames, must_cover=records is not None)
    loose = np.zeros(len(ids), bool)
    if unlinked is not None:
        loose = unlinked.reindex(clusters.index, fill_value=False).to_numpy(bool)[order]
    elif isinstance(matched, Matched):
        loose = (places(ids, matched.events) >= 0) & (np.bincount(groups)[groups] == 1)
    if apart is None:
        apart = matched.apart if isinstance(matched, Matched) else ()
    ends = [as_text(end) for pair in apart for end in pair] if loose.any() else []
    pairs = (places(ends, ids) if ends else np.zeros(0, np.int64)).reshape(-1, 2)
    return Delivery(ids, values, groups, loose, pairs[(pairs >= 0).all(axis=1)]), order


def _values(ids: pa.Array, frames: list[pd.DataFrame], must_cover: bool) -> PackedRows:
    known = pa.chunked_array([_as_texts(frame.index) for frame in frames], TEXT)
    if not frames or len(known.unique()) < len(known):
        if must_cover:
            Table(frames[0], 0)
        # If two tables share ids, the script has renamed some, and whose they are is unknown.
        return PackedRows([], np.full(len(ids), NOBODY))
    rows = places(ids, known)
    if must_cover and (rows < 0).any():
        raise DqError(
            f'The records have no row for "{ids[int(np.argmin(rows))]}".',
            advice="Index them by the same ids as the clusters, with set_index.",
        )
    return PackedRows(frames, rows)


def _as_texts(index: pd.Index) -> pa.Array:
    return texts(column_as_text(index.to_flat_index().to_series()))


def _in_order(groups: np.ndarray) -> np.ndarray:
    """The groups, numbered as they first appear. They are few enough to need no hashing."""
    rows = np.arange(len(groups), dtype=np.int32)
    first = np.full(groups.max(initial=0) + 1, len(groups), np.int32)
    np.minimum.at(first, groups, rows)
    first = first[groups]
    return np.cumsum(first == rows, dtype=np.int32)[first] - 1


def _inherited(now: Delivery, settled: Trace, last: Trace) -> tuple[pa.Array, int]:
    """Each group's id: the settled one, one that a merge took from it, or the last build's.

    Also the highest number that is spoken for.
    """
    names = _named(settled.ledger, heirs(settled.holders, settled.entries, now.groups))
    if names.null_count and settled.ledger.merged:
        names = _filled(names, settled.ledger, _before_merges(now, settled))
    if not names.null_count or last is settled:
        return names, settled.ledger.issued
    is_open = names.is_null().to_numpy(zero_copy_only=False)
    holders = np.where(is_open[now.groups], last.holders, NOBODY)
    more = heirs(holders, last.entries, now.groups)
    release_memory()
    names = _filled(names, last.ledger, more)
    drafted = names.filter(is_open).drop_null()
    are_settled = (places(settled.ledger.ids, drafted) >= 0).sum() == len(drafted)
    return names, (settled if are_settled else last).ledger.issued


def _named(ledger: Ledger, holders: np.ndarray) -> pa.Array:
    return ledger.ids.take(pa.array(holders, mask=holders < 0))


def _filled(names: pa.Array, ledger: Ledger, holders: np.ndarray) -> pa.Array:
    """A group that has no name gets its holder's, unless that is taken."""
    is_open = names.is_null().to_numpy(zero_copy_only=False) & (holders >= 0)
    more = ledger.ids.take(holders[is_open])
    is_taken = places(more, names.filter(places(names, more) >= 0)) >= 0
    is_open[is_open] = ~is_taken
    return pc.replace_with_mask(names, is_open, more.filter(~is_taken)) if is_open.any() else names


def _before_merges(now: Delivery, trace: Trace) -> np.ndarray:
    """For each group, the retired id that most of its records had, as when a merge is undone."""
    ledger = trace.ledger
    rows = np.flatnonzero(places(ledger.history.column("id"), list(ledger.merged)) >= 0)
    former = ledger.history.take(rows, ["record", "id"])
    codes, records = numbered(former["record"])
    listed = places(ledger.history.column("record"), records)[ledger.rows]
    continued = look_up(listed, trace.entries, NOBODY)
    known = np.flatnonzero(continued >= 0)[::-1]
    first = np.full(len(records), NOBODY)
    first[continued[known]] = known
    rows = first[codes]
    former, rows = former.filter(rows >= 0), rows[rows >= 0]
    # The record's number may have gone to someone else since.
    ends = [ledger.successor(old) for old in former["id"].to_pylist()]
    holders = np.where(
        places(ends, ledger.ids) == trace.holders[rows], places(former["id"], ledger.ids), NOBODY
    )
    everyone = np.arange(now.groups.max() + 1)
    holders = np.append(holders, np.full(len(everyone), NOBODY))
    return heirs(holders, np.arange(len(holders)), np.append(now.groups[rows], everyone))


def _tag(
    now: Delivery,
    is_new: np.ndarray,
    labels: pd.Series,
    order: np.ndarray,
    settled: Ledger,
    issued: int,
) -> str:
    """Equal only where two branches number the same people alike. The parts' salts are its key."""
    rows = np.flatnonzero(is_new[now.groups])
    digest = hashlib.sha256(repr([issued, *(part.salt for part in settled.parts)]).encode())
    digest.update(now.groups[rows].astype("<i8").tobytes())
    described = [now.records.take, now.values.pack]
    if labels.dtype == "str":
        cells = texts(labels).fill_null("")
        described.append(lambda some: cells.take(order[some]))
    for column in described:
        for number, some in enumerate(batches(rows)):
            whole = pa.LargeListArray.from_arrays([0, len(some)], column(some))
            digest.update(b"\0" * (number > 0))
            digest.update(pc.binary_join(whole, pa.scalar("\0", TEXT))[0].as_buffer())
    return "-" + base64.b32encode(digest.digest()).decode().lower()[:TAG_LETTERS]


def _minted(prefix: str, issued: int, count: int, tag: str) -> pa.Array:
    numbers = pc.ascii_lpad(pa.array(issued + 1 + np.arange(count)).cast(TEXT), DIGITS, "0")
    start, end = pa.scalar(prefix, TEXT), pa.scalar(tag, TEXT)
    return pc.binary_join_element_wise(start, numbers, end, NOTHING)


def _moved(now: Delivery, trace: Trace, names: pa.Array) -> np.ndarray:
    """Whether each record had another id."""
    moved = np.zeros(len(now.groups), bool)
    for rows in batches(np.flatnonzero(trace.holders >= 0)):
        moved[rows] = differ(
            _named(trace.ledger, trace.holders[rows]), names.take(now.groups[rows])
        )
    return moved


def _events(now: Delivery, trace: Trace, names: pa.Array, moved: np.ndarray) -> list[Event]:
    old, new = _named(trace.ledger, trace.holders[moved]), names.take(now.groups[moved])
    stays = set(names.filter(places(names, old) >= 0).to_pylist())
    events = []
    steps = Counter(zip(old.to_pylist(), new.to_pylist(), strict=True))
    for (before, after), _ in steps.most_common():
        events.append(Event(SPLIT if before in stays else MERGE, before, after))
        stays.add(before)
    return sorted(events, key=lambda event: (event.event == MERGE, event))


def _entries(
    now: Delivery,
    trace: Trace,
    names: pa.Array,
    moved: np.ndarray,
    held: np.ndarray,
    events: list[Event],
) -> Iterator[pa.Table]:
    """The entries that differ from the ledger's: records that came, changed, moved or left."""
    ledger = trace.ledger
    fresh = moved | (trace.entries != trace.by_id)
    fresh |= ~look_up(ledger.is_present, trace.by_id, False)
    fresh |= held != look_up(ledger.is_held, trace.by_id, False)
    fresh[trace.changed] = True
    for rows in batches(np.flatnonzero(fresh)):
        ids = names.take(now.groups[rows])
        yield entries_table(now.records.take(rows), ids, now.values.pack(rows), held=held[rows])

    is_listed, is_continued = np.zeros((2, len(ledger.rows) + 1), bool)
    is_listed[trace.by_id] = is_continued[trace.entries] = True
    is_listed, is_continued = is_listed[:-1], is_continued[:-1]
    # Records that are away go with their id when it is merged.
    merges = [event for event in events if event.event == MERGE]
    merge = ledger.ids_among([event.id for event in merges])
    successors = texts([event.successor for event in merges])

    def old(chosen: np.ndarray) -> pa.Table:
        entries = trace.unsettled(np.flatnonzero(chosen))
        ids = successors.take(pa.array(merge[chosen], mask=merge[chosen] < 0))
        return entries.set_column(1, "id", pc.coalesce(ids, entries["id"]))

    away = old(~is_listed & (ledger.is_present | (merge >= 0)))
    yield entries_table(away["record"], away["id"], away["values"], present=False)
    yield displaced(old(is_listed & ~is_continued))


def _moves_text(path: Path, moves: list[Event], now: Delivery, trace: Trace, ids: pa.Array) -> str:
    before = _named(trace.ledger, trace.holders)

    def some(old: str, new: str, went_there: bool = True) -> str:
        compare = pc.equal if went_there else pc.not_equal
        return _listed(now.records.filter(pc.and_(pc.equal(before, old), compare(ids, new))))

    kinds = Counter(move.event for move in moves)
    counts = " and ".join(counted(count, kind) for kind, count in kinds.items())
    lines = [f"{short_path(path)}: {counts} changed ids that were in use."]
    for event, old, new in moves[:MOST_SHOWN]:
        if event == MERGE:
            lines.append(f"  {old} ({some(old, new)}) merged into {new} ({some(new, new)})")
        else:
            lines.append(
                f"  {old} ({some(old, new, False)}) split, and {new} took {some(old, new)}"
            )
    if len(moves) > MOST_SHOWN:
        lines.append(f"  and {len(moves) - MOST_SHOWN:,} more")
    lines.append(
        "To undo one, give a record from each side the verdict `different` (a merge) or `same` "
        "(a split); see `dq review`. The next run brings the old ids back."
    )
    return "\n".join(lines)


def _warn_of_lookalikes(path: Path, now: Delivery, rows: np.ndarray) -> None:
    if len(rows):
        say(
            f"{short_path(path)}: {counted(len(rows), 'record')} got a new id: "
            f"{_listed(now.records.take(rows))}. The record ids look like row numbers, and the "
            "name or birth date under each has changed, so it may be someone else's. To keep such "
            "ids, index the records by a number of the publisher's own."
        )


def _listed(records: pa.Array) -> str:
    more = f" and {len(records) - MOST_SHOWN:,} more" * (len(records) > MOST_SHOWN)
    return ", ".join(records[:MOST_SHOWN].to_pylist()) + more


def _warn_of_lost_ids(path: Path, last: Trace, new: int) -> None:
    is_gone = np.zeros(len(last.ledger.ids) + 1, bool)
    is_gone[last.ledger.holders[last.ledger.is_present]] = True
    is_gone[last.holders] = False
    if gone := int(is_gone.sum()):
        say(
            f"{short_path(path)}: {counted(gone, 'id')} went out of use, and {new:,} came in. If "
            "corrections changed record ids, pass `records=`, so that ids follow the values."
        )
