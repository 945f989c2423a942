"""`assign_ids`: give each cluster its id, and enter what changed in the ledger."""

import base64
import hashlib
import os
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.core import DqError, short_path
from dqmill.match.ids.ledger import Ledger, LedgerFiles, displaced
from dqmill.match.ids.part import (
    DIGITS,
    MERGE,
    SPLIT,
    TEXT,
    Event,
    Part,
    entries_table,
    packed,
    places,
    texts,
)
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
    files = LedgerFiles(Path(ledger), now.records.to_pylist)
    files.migrate()
    settled = Trace(files.settled(), now)
    last = Trace(files.whole(), now) if files.drafts else settled
    groups, held = kept_together(now, *_known(settled, last))
    now = replace(now, groups=_in_order(groups))

    names = _inherited(now, settled, last)
    issued = settled.ledger.issued
    if last is not settled and (places(names.drop_null(), settled.ledger.ids) < 0).any():
        issued = last.ledger.issued
    if new := names.null_count:
        is_new, tag = names.is_null().to_numpy(zero_copy_only=False), ""
        if files.may_have_branches():
            tag = _tag(now, is_new, clusters.array[order], settled.ledger, issued)
        names = pc.replace_with_mask(names, is_new, _minted(prefix, issued, new, tag))
    ids = names.take(now.groups)

    events = _events(settled, ids)
    generation = 1 + max((part.generation for part in settled.ledger.parts), default=0)
    files.save(Part(generation, issued + new, _entries(now, settled, ids, held, events), events))
    announced = {event for name in files.drafts for event in files.parts[name].events}
    if moves := [event for event in events if event not in announced]:
        say(_moves_text(files.path, moves, now, settled, ids))
    if new and not pc.any(pc.not_equal(now.values, "")).as_py():
        _warn_of_lost_ids(files.path, last.ledger, names, new)
    found = pd.array(ids.take(np.argsort(order)), dtype="str")
    return pd.Series(found, clusters.index, name=f"{files.path.stem}_id")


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
    ids = _as_texts(clusters.index)
    order = pc.sort_indices(ids).to_numpy().astype(np.int64)
    ids = ids.take(order)
    is_blank = bool(len(ids)) and not ids[0].as_py()
    if is_blank or pc.any(pc.equal(ids[1:], ids[:-1])).as_py() or not holds_ids(clusters.index):
        # This names an id that is missing or repeated, but is slow.
        Table(clusters.to_frame(), 0)
        raise DqError(
            "Every record needs an id of its own that does not change when the rows move.",
            advice="Index the clusters by such a column, with set_index.",
        )
    codes = codes_without_blanks(clusters)[order]
    groups = _in_order(np.where(codes < 0, -1 - np.arange(len(codes)), codes))
    matched = clusters.attrs.get(MATCHED)
    frames = matched.frames if isinstance(matched, Matched) else []
    if records is not None:
        require_frame(records)
        frames = [records]
    if len(frames) == 1 and frames[0].index.is_(clusters.index):
        values = packed(frames[0]).take(order)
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


def _values(ids: pa.Array, frames: list[pd.DataFrame], must_cover: bool) -> pa.Array:
    blank = pa.scalar("", TEXT)
    known = pa.chunked_array([_as_texts(frame.index) for frame in frames], TEXT)
    if not frames or len(known.unique()) < len(known):
        if must_cover:
            Table(frames[0], 0)
        # If two tables share ids, the script has renamed some, and whose they are is unknown.
        return pa.repeat(blank, len(ids))
    rows = places(ids, known)
    if must_cover and (rows < 0).any():
        raise DqError(
            f'The records have no row for "{ids[int(np.argmin(rows))]}".',
            advice="Index them by the same ids as the clusters, with set_index.",
        )
    values = pa.chunked_array(list(map(packed, frames))).take(pa.array(rows, mask=rows < 0))
    return texts(values).fill_null(blank)


def _as_texts(index: pd.Index) -> pa.Array:
    return texts(column_as_text(index.to_flat_index().to_series()))


def _in_order(groups: np.ndarray) -> np.ndarray:
    return pd.factorize(groups)[0]


def _inherited(now: Delivery, settled: Trace, last: Trace) -> pa.Array:
    """Each group's id: the settled one, one that a merge took from it, or the last build's."""
    names = _named(settled.ledger, heirs(settled.holders, settled.entries, now.groups))
    if names.null_count and settled.ledger.merged:
        names = _filled(names, _before_merges(now, settled))
    if names.null_count and last is not settled:
        holders = np.where(
            names.is_null().to_numpy(zero_copy_only=False)[now.groups], last.holders, NOBODY
        )
        names = _filled(names, _named(last.ledger, heirs(holders, last.entries, now.groups)))
    return names


def _named(ledger: Ledger, holders: np.ndarray) -> pa.Array:
    return ledger.ids.take(pa.array(holders, mask=holders < 0))


def _filled(names: pa.Array, more: pa.Array) -> pa.Array:
    is_taken = pc.is_in(more, names.drop_null())
    return pc.coalesce(names, pc.if_else(is_taken, pa.scalar(None, TEXT), more))


def _before_merges(now: Delivery, trace: Trace) -> pa.Array:
    """For each group, the retired id that most of its records had, as when a merge is undone."""
    ledger = trace.ledger
    former = ledger.history.filter(places(ledger.history["id"], list(ledger.merged)) >= 0)
    known = np.flatnonzero(trace.entries >= 0)
    rows = places(former["record"], ledger.entries["record"].take(trace.entries[known]))
    former, rows = former.filter(rows >= 0), known[rows[rows >= 0]]
    # The record's number may have gone to someone else since.
    ends = [ledger.successor(old) for old in former["id"].to_pylist()]
    holders = np.where(
        places(ends, ledger.ids) == trace.holders[rows], places(former["id"], ledger.ids), NOBODY
    )
    everyone = np.arange(now.groups.max() + 1)
    holders = np.append(holders, np.full(len(everyone), NOBODY))
    return _named(
        ledger, heirs(holders, np.arange(len(holders)), np.append(now.groups[rows], everyone))
    )


def _tag(
    now: Delivery,
    is_new: np.ndarray,
    labels: pd.api.extensions.ExtensionArray,
    settled: Ledger,
    issued: int,
) -> str:
    """Equal only where two branches number the same people alike. The parts' salts are its key."""
    rows = np.flatnonzero(is_new[now.groups])
    digest = hashlib.sha256(repr([issued, *(part.salt for part in settled.parts)]).encode())
    digest.update(now.groups[rows].astype("<i8").tobytes())
    described = [now.records, now.values, *([texts(labels)] if labels.dtype == "str" else [])]
    for column in described:
        chosen = column.take(rows).fill_null("")
        whole = pa.LargeListArray.from_arrays([0, len(chosen)], chosen)
        digest.update(pc.binary_join(whole, pa.scalar("\0", TEXT))[0].as_buffer())
    return "-" + base64.b32encode(digest.digest()).decode().lower()[:TAG_LETTERS]


def _minted(prefix: str, issued: int, count: int, tag: str) -> pa.Array:
    numbers = pc.ascii_lpad(pa.array(issued + 1 + np.arange(count)).cast(TEXT), DIGITS, "0")
    start, end, nothing = (pa.scalar(text, TEXT) for text in (prefix, tag, ""))
    return pc.binary_join_element_wise(start, numbers, end, nothing)


def _moved(trace: Trace, ids: pa.Array) -> np.ndarray:
    """Whether each record had another id."""
    differs = pc.not_equal(_named(trace.ledger, trace.holders), ids).fill_null(False)
    return differs.to_numpy(zero_copy_only=False)


def _events(trace: Trace, ids: pa.Array) -> list[Event]:
    rows = np.flatnonzero(_moved(trace, ids))
    old = _named(trace.ledger, trace.holders[rows])
    stays = dict(zip(old.to_pylist(), places(old, ids) >= 0, strict=True)) if len(rows) else {}
    events = []
    steps = Counter(zip(old.to_pylist(), ids.take(rows).to_pylist(), strict=True))
    for (before, after), _ in steps.most_common():
        events.append(Event(SPLIT if stays[before] else MERGE, before, after))
        stays[before] = True
    return sorted(events, key=lambda event: (event.event == MERGE, event))


def _entries(
    now: Delivery, trace: Trace, ids: pa.Array, held: np.ndarray, events: list[Event]
) -> pa.Table:
    """The entries that differ from the ledger's: records that came, changed, moved or left."""
    old = trace.ledger.entries
    was_here = np.append(old["present"].to_numpy(), False)
    fresh = _moved(trace, ids) | ~was_here[trace.by_id] | (trace.entries != trace.by_id)
    fresh |= held != np.append(old["held"].to_numpy(), False)[trace.by_id]
    fresh[trace.changed] = True
    come = entries_table(now.records, ids, now.values, held=held)
    if not fresh.all():
        come = come.filter(fresh)

    is_listed, is_continued = np.zeros((2, len(old) + 1), bool)
    is_listed[trace.by_id] = is_continued[trace.entries] = True
    is_listed, is_continued = is_listed[:-1], is_continued[:-1]
    # Records that are away go with their id when it is merged.
    merges = [event for event in events if event.event == MERGE]
    merge = places(old["id"], [event.id for event in merges])
    if merges:
        successors = texts([event.successor for event in merges]).take(
            pa.array(merge, mask=merge < 0)
        )
        old = old.set_column(1, "id", pc.coalesce(successors, old["id"]))
    away = old.filter(~is_listed & (was_here[:-1] | (merge >= 0)))
    return pa.concat_tables(
        [
            come,
            entries_table(away["record"], away["id"], away["values"], present=False),
            displaced(old.filter(is_listed & ~is_continued)),
        ]
    )


def _moves_text(path: Path, moves: list[Event], now: Delivery, trace: Trace, ids: pa.Array) -> str:
    before = _named(trace.ledger, trace.holders)

    def some(old: str, new: str, went_there: bool = True) -> str:
        compare = pc.equal if went_there else pc.not_equal
        records = now.records.filter(pc.and_(pc.equal(before, old), compare(ids, new)))
        more = f" and {len(records) - MOST_SHOWN:,} more" * (len(records) > MOST_SHOWN)
        return ", ".join(records[:MOST_SHOWN].to_pylist()) + more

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


def _warn_of_lost_ids(path: Path, last: Ledger, names: pa.Array, new: int) -> None:
    if gone := int((places(last.present(), names) < 0).sum()):
        say(
            f"{short_path(path)}: {counted(gone, 'id')} went out of use, and {new:,} came in. If "
            "corrections changed record ids, pass `records=`, so that ids follow the values."
        )
