"""Rows and merged cells that a page break has cut in two.

Both functions change the table, and return the confidence of what they guessed, by row and column.
"""

from collections import Counter

from dqmill.pdf.layout.wording import continues, is_value, joined_lines, unfinished
from dqmill.pdf.shapes import GUESS
from dqmill.pdf.table import PdfTable

Guesses = dict[tuple[int, int], float]
_ROWS_COMPARED = 100


def mend_split_row(table: PdfTable, rows: list[list[str]]) -> Guesses:
    """Move the start of a page's `rows` into the table's last row, if it is the rest of that."""
    guesses: Guesses = {}
    last, number = table.rows[-1], len(table.rows) - 1
    while rows and (filled := _filled(rows[0])) and all(last[column] for column in filled):
        tail = rows[0]
        if any(is_value(tail[column]) and table.holds_numbers(column) for column in filled):
            break
        others = table.rows[-_ROWS_COMPARED:] + rows[1:_ROWS_COMPARED]
        if not _is_fragment(tail, others):
            break
        whole = _whole_rows(table, rows)
        flowing = {c for c in filled if unfinished(last[c]) or _starts_midway(tail, c, whole)}
        is_usual = any(_filled(row) == filled for row in whole)
        if is_usual and not flowing:
            break
        if 0 in filled - flowing:
            # As likely the heading of a section, or someone of whom little is known.
            guesses[number + 1, 0] = GUESS
            break
        for column in filled:
            last[column] = joined_lines(last[column], tail[column])
            if is_usual or not flowing:
                guesses[number, column] = GUESS
        del rows[0]
    return guesses


def _filled(row: list[str]) -> set[int]:
    return {column for column, text in enumerate(row) if text}


def _whole_rows(table: PdfTable, rows: list[list[str]]) -> list[list[str]]:
    """Nearby rows, but for those at the top of this page that may be more of the fragment."""
    fuller = (n for n, row in enumerate(rows) if len(_filled(row)) > len(_filled(rows[0])))
    return table.rows[-_ROWS_COMPARED:] + rows[next(fuller, len(rows)) : _ROWS_COMPARED]


def _is_fragment(row: list[str], others: list[list[str]]) -> bool:
    """Whether it lacks half the cells that nearly all rows have, or starts in mid-sentence."""
    filled = _filled(row)
    counts = Counter(column for other in others for column in _filled(other))
    usual = {column for column, count in counts.items() if count >= 0.7 * max(counts.values())}
    if len(usual - filled) >= len(usual) / 2:
        return True
    return all(_starts_midway(row, column, others) for column in filled)


def _starts_midway(row: list[str], column: int, others: list[list[str]]) -> bool:
    return continues(row[column]) and not any(continues(o[column]) for o in others if o[column])


def carry_spans(table: PdfTable, start: int) -> Guesses:
    """In a column of merged cells, blank rows at the break belong to the cell across it."""
    guesses: Guesses = {}
    rows, first = table.rows, table.row_pages.index(table.row_pages[start - 1])
    near = [span for span in table.spans if span[0] + span[2] > first]
    for column in sorted({column for _, column, _ in near}):
        heights = {row: height for row, at, height in near if at == column}
        owners = {row: row for row in range(first, len(rows)) if rows[row][column]}
        owners |= {row: top for top, height in heights.items() for row in range(top, top + height)}
        if sum(heights.values()) < len(owners) / 2 or (start in owners) == (start - 1 in owners):
            continue
        if start in owners:
            top = 1 + max((row for row in owners if row < start), default=first - 1)
            owner, end = start, start + heights.get(start, 1)
            rows[top][column], rows[owner][column] = rows[owner][column], ""
        else:
            top = owner = owners[start - 1]
            end = min((row for row in owners if row > start), default=len(rows))
        table.spans[:] = [span for span in table.spans if span[:2] != (owner, column)]
        table.spans.append((top, column, end - top))
        guesses[top, column] = GUESS
    return guesses
