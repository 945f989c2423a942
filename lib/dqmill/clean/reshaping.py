"""From the shapes that are made for print to a row for each record."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from dqmill import notes
from dqmill.clean.arguments import as_list, check_mapping, require_columns, require_frame
from dqmill.clean.batchwise import each, require_whole
from dqmill.clean.distinct import TEXT, as_text, texts_of
from dqmill.clean.refusal import refuse_rows
from dqmill.clean.text import quoted, some
from dqmill.core import DqError
from dqmill.tables import HEADINGS, TRACE_COLUMNS, unique_names
from dqmill.values import cell_kind

# A column tells first lines from second ones if their kinds differ in this share of the records.
_TELLING_SHARE = 0.5


def unpivot(
    frame: pd.DataFrame,
    keep: "str | Iterable[str]",
    into: "str | Iterable[str | None]",
    value: str = "value",
    *,
    blanks: bool = False,
) -> pd.DataFrame:
    """Turn a cross-tab into a row for each value, with the columns in `keep` on each.

    `into` names a new column for each line of the header, or None to leave a line out. One name
    takes the whole heading. Empty cells give no row, unless `blanks` is true.
    """
    require_frame(frame)
    kept, levels = as_list(keep), as_list(into)  # type: ignore[arg-type]
    require_columns(frame, kept)
    traces = [name for name in _traces(frame) if name not in kept]
    spread = [name for name in frame.columns if name not in (*kept, *traces)]
    _require_new([*kept, *traces], [*filter(None, levels), value])
    if not spread:
        raise DqError("Every column is kept, so there are no values to unpivot.")
    headings = _headings(frame, spread, levels)

    def unpivoted(batch: pd.DataFrame) -> pd.DataFrame:
        cells = np.column_stack([texts_of(batch[name]) for name in spread])
        rows, columns = np.nonzero((cells != "") | blanks)
        added = {
            level: as_text(pd.Series([heading[line] for heading in headings])).array.take(columns)
            for line, level in enumerate(levels)
            if level
        }
        added[value] = as_text(pd.Series(cells[rows, columns], dtype=TEXT)).array
        result = batch[[*kept, *traces]].take(rows)
        for offset, (name, column) in enumerate(added.items()):
            result.insert(len(kept) + offset, name, column)
        return result

    result: pd.DataFrame = each(unpivoted, frame).reset_index(drop=True)
    result.attrs.pop(HEADINGS, None)
    if empty := len(frame) * len(spread) - len(result):
        notes.say(f"Unpivoted {notes.counted(len(result), 'value')}; {empty:,} empty gave no row.")
    return result


def _headings(frame: pd.DataFrame, names: list[str], levels: list[str]) -> list[tuple[str, ...]]:
    """Each column's part of each line of the header."""
    known = frame.attrs.get(HEADINGS, {}) if len(levels) > 1 else {}
    headings = [tuple(" ".join(h.split()) for h in known.get(name, [str(name)])) for name in names]
    for name, heading in zip(names, headings, strict=True):
        if len(heading) != len(levels):
            raise DqError(
                f"into has {notes.counted(len(levels), 'name')}, but this column's heading has "
                f"{notes.counted(len(heading), 'line')}: {some(heading)}.",
                file=frame.attrs.get("source"),
                column=str(name),
                advice="Give a name, or None, for each line. Unpivot before you rename columns, "
                "and put those that hold no values in keep.",
            )
    first: dict[tuple[str, ...], str] = {}
    for name, heading in zip(names, headings, strict=True):
        told = tuple(part for part, level in zip(heading, levels, strict=True) if level)
        if first.setdefault(told, name) != name:
            raise DqError(
                f"The values of {quoted(first[told])} and {quoted(name)} could not be told apart.",
                file=frame.attrs.get("source"),
                advice="Name the line in which they differ, or drop or keep one of them.",
            )
    return headings


def ungroup(frame: pd.DataFrame, *columns: str, heading: str | None = None) -> pd.DataFrame:
    """Put on every row of a group what a report prints once: name those columns, outermost first.

    `heading` names a new column for headings that have a row to themselves. A row that holds only
    what its group shares is dropped once it has been handed down. Nothing passes between files.
    """
    require_whole(frame, "ungroup")
    require_frame(frame)
    require_columns(frame, columns)
    if not columns and heading is None:
        raise DqError("Name the columns to fill down, or give heading= a name for a new one.")
    _require_new(frame.columns, [heading] if heading is not None else [])
    texts = {name: texts_of(frame[name]) for name in frame.columns if name not in TRACE_COLUMNS}
    starts = _starts_a_file(frame)
    result = frame.copy(deep=False)
    is_heading = np.zeros(len(frame), bool)
    if heading is not None:
        cells = np.column_stack(list(texts.values()))
        is_heading = _are_headings(frame, cells, list(texts))
        titles = np.where(is_heading, cells[np.arange(len(frame)), (cells != "").argmax(1)], "")
        starts |= is_heading
        result.insert(0, heading, _filled_down(titles, starts))
    for name in columns:
        own = np.where(is_heading, "", texts[name])
        starts = starts | (own != "")
        result[name] = _filled_down(own, starts)
    details = [texts[name] != "" for name in texts if name not in columns]
    is_bare = ~np.any(details, axis=0) if details else np.zeros(len(frame), bool)
    is_dropped = is_heading | (is_bare & _is_handed_down(frame, texts, columns, is_heading))
    if count := int(is_dropped.sum()):
        notes.say(f"Moved {notes.counted(count, 'heading row')} onto the rows below.")
    return result[~is_dropped]


def _are_headings(frame: pd.DataFrame, cells: np.ndarray, names: list[str]) -> np.ndarray:
    """Rows of one cell. Each must have rows below it, or it would vanish."""
    is_lone = (cells != "").sum(axis=1) == 1
    is_followed = np.append(~is_lone[1:] & ~_starts_a_file(frame)[1:], False)[: len(frame)]
    advice = (
        "It may be a row, or the outer one of two headings. Drop it, or name its column to fill "
        "that down."
    )
    problem = "had one cell, like a heading, but no rows below it"
    refuse_rows(frame, names[:3], np.flatnonzero(is_lone & ~is_followed), problem, advice)
    return np.asarray(is_lone)


def _is_handed_down(
    frame: pd.DataFrame,
    texts: Mapping[str, np.ndarray],
    columns: Iterable[str],
    is_heading: np.ndarray,
) -> np.ndarray:
    """Whether the next row takes over all of a row's group. A case with no rows has to stay."""
    next_is_new = np.append((_starts_a_file(frame) | is_heading)[1:], True)[: len(frame)]
    is_lost = np.zeros(len(frame), bool)
    for name in columns:
        next_is_new[:-1] |= texts[name][1:] != ""
        is_lost |= next_is_new & (texts[name] != "")
    return ~is_lost


def _filled_down(texts: np.ndarray, starts: np.ndarray) -> Any:
    latest = np.maximum.accumulate(np.where(starts, np.arange(len(texts)), 0))
    return as_text(pd.Series(texts[latest], dtype=TEXT)).array


def _starts_a_file(frame: pd.DataFrame) -> np.ndarray:
    starts = np.arange(len(frame)) == 0
    if TRACE_COLUMNS[0] in frame.columns:
        files = texts_of(frame[TRACE_COLUMNS[0]])
        starts[1:] = files[1:] != files[:-1]
    return starts


def pair_lines(
    frame: pd.DataFrame, second: Mapping[str, str] | None = None, *, anchor: str | None = None
) -> pd.DataFrame:
    """Make one row of each record that takes two lines.

    `second` says what a column holds on the second line, as in {"Name": "Address"}. Without it,
    the header's own second line says so. Lines alternate, unless `anchor` names a column that only
    first lines fill; a record may then lack its second line.
    """
    require_whole(frame, "pair_lines")
    require_frame(frame)
    if second is None:
        frame, second, anchor = _second_header(frame, anchor)
    check_mapping("second", second, '{"Name": "Address"}')
    require_columns(frame, [*second, *([anchor] if anchor else [])])
    _require_new(frame.columns, second.values())
    texts = {name: texts_of(frame[name]) for name in frame.columns if name not in TRACE_COLUMNS}
    shown = list(texts)[:3]
    is_first = texts[anchor] != "" if anchor else _alternating(frame, texts)
    follows_first = np.append(False, is_first[:-1])[: len(frame)] & ~_starts_a_file(frame)
    strays = np.flatnonzero(~is_first & ~follows_first)
    advice = "Remove such rows, or choose an anchor that every record's first line fills."
    refuse_rows(frame, shown, strays, "had no first line above it", advice)
    firsts, seconds = np.flatnonzero(is_first), np.flatnonzero(~is_first)
    result = frame.iloc[firsts].copy()
    result.attrs.pop(HEADINGS, None)
    for name, cells in texts.items():
        if name not in second:
            lost = seconds[cells[seconds] != ""]
            advice = f'Name it, as in second={{{quoted(name)}: "..."}}.'
            refuse_rows(frame, [name], lost, "had a cell with no name on a second line", advice)
            continue
        column = np.full(len(firsts), "", object)
        column[firsts.searchsorted(seconds - 1)] = cells[seconds]
        place = len(result.columns) - len(_traces(frame))
        result.insert(place, second[name], as_text(pd.Series(column, dtype=TEXT)).array)
    return result


def _second_header(
    frame: pd.DataFrame, anchor: str | None
) -> tuple[pd.DataFrame, dict[str, str], str | None]:
    """The reader either joined the header's two lines, or left the second as the first row."""
    names = [name for name in frame.columns if name not in TRACE_COLUMNS]
    known = frame.attrs.get(HEADINGS, {})
    if all(len(known.get(name, ())) == 2 for name in names):
        upper = unique_names([known[name][0] for name in names])
        renamed = dict(zip(names, upper, strict=True))
        second = {renamed[name]: known[name][1] for name in names if known[name][1]}
        return frame.rename(columns=renamed), second, anchor and renamed.get(anchor, anchor)
    cells = [texts_of(frame[name][:1])[0] for name in names] if len(frame) else []
    if not any(cells) or {cell_kind(cell) for cell in cells} - {"", "text"}:
        raise DqError(
            "The first row does not look like the header's second line.",
            file=frame.attrs.get("source"),
            advice='Say what the second lines hold, as in second={"Name": "Address"}.',
        )
    return frame.iloc[1:], {n: cell for n, cell in zip(names, cells, strict=True) if cell}, anchor


def _alternating(frame: pd.DataFrame, texts: Mapping[str, np.ndarray]) -> np.ndarray:
    """Every other row. One missing line would give each later record its neighbour's second."""
    is_first = np.arange(len(frame)) % 2 == 0
    advice = "A record may lack a line. Give anchor= a column that only first lines fill."
    for name, cells in texts.items():
        codes, spellings = pd.factorize(cells)
        kinds = np.array([cell_kind(cell) for cell in spellings], object)[codes]
        upper, lower = kinds[:-1:2], kinds[1::2]
        if len(lower) > 1 and upper[0] != lower[0] and (upper != lower).mean() >= _TELLING_SHARE:
            swapped = np.flatnonzero((upper == lower[0]) & (lower == upper[0])) * 2
            refuse_rows(frame, [name], swapped[:1], "looked like a second line", advice)
    ends = np.flatnonzero(np.append(_starts_a_file(frame)[1:], True)[: len(frame)] & is_first)
    refuse_rows(frame, list(texts)[:3], ends[:1], "had no second line", advice)
    return is_first


def _traces(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if name in TRACE_COLUMNS]


def _require_new(present: Iterable[str], names: Iterable[str]) -> None:
    taken = set(present)
    for name in names:
        if name in taken:
            raise DqError(f"There would be two columns {quoted(name)}.", advice="Rename one.")
        taken.add(name)
