"""Noticing a file whose rows the table has already: a new edition, or another format."""

from collections import Counter
from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.add.draft import Draft
from dqmill.clean import READ, Part, file_answer

# Two rosters of one force share most rows by right, but a person has to say so.
_MOST_ROWS = 0.8
_FEWEST_ROWS, _FEWEST_COLUMNS = 5, 3


def doubt_repeats(parts: Sequence[Part], arriving: Collection[str], draft: Draft) -> None:
    owners: dict[int, Part] = {}
    sizes: dict[str, int] = {}
    for part in sorted(parts, key=lambda part: part.name in arriving):
        if len(part.headers) < _FEWEST_COLUMNS or file_answer(draft.decisions, part.name) != READ:
            continue
        rows = _distinct_rows(part)
        shared = Counter(owners[row].name for row in rows if row in owners)
        for other, count in shared.most_common(1) if part.name in arriving else ():
            if count >= max(_FEWEST_ROWS, _MOST_ROWS * min(len(rows), sizes[other])):
                why = f"{count:,} of its rows are in {other} too. To read both counts them twice."
                draft.put("file", None, file=part.name, why=why)
        sizes[part.name] = len(rows)
        owners |= dict.fromkeys(rows, part)


def _distinct_rows(part: Part) -> set[int]:
    assert part.table
    columns = [column.cast(pa.string()) for column in part.table.columns]
    joined = pc.binary_join_element_wise(*columns, "\x1f", null_handling="replace")
    return set(map(hash, joined.to_pylist()))
