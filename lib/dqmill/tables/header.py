"""Finding the header among a file's first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from statistics import median_high

from dqmill.tables.lines import Line, is_split_prose
from dqmill.values import cell_kind, is_placeholder

# Titles may take this many lines that are not blank. The rest of the sample shows the body.
MOST_TITLES = 100
SAMPLE_LINES = MOST_TITLES + 30
BODY_LINES = 30
JUDGED_CELLS = 60
_COMMENTS = ("# ", "```")
YEAR = re.compile(r"(?:1[89]|2[01])\d\d")


def is_plainly_header(lines: list[Line], widths: set[int]) -> bool:
    """Most files start with a different word for every column, above a row with a number."""
    line = lines[0]
    return (
        len(line.filled) > 1
        and widths <= {0, len(set(line.cells))}
        and list(line.written) == line.cells
        and all(line.cells)
        and not is_label(line.cells[0])
        and not line.has_values
        and any(lines[-1].kind(position) != "text" for position in lines[-1].filled)
    )


def find_header(lines: list[Line]) -> int:
    """The header's position: the first line, unless a later one shows that to be a title."""
    if all(len(line.filled) == 1 for line in lines):
        return _header_of_one_column(lines)
    best = 0
    for position in range(1, min(len(lines), MOST_TITLES + 1)):
        line, below = lines[position], lines[position + 1 : position + 1 + BODY_LINES]
        if len(line.filled) < 2 or (not below and len(lines[best].filled) > 1 and position > 1):
            continue
        if is_heading(line, below) and _are_titles(lines[:position], line, below):
            best = position
        elif _starts_the_rows(line, lines[best], below):
            break
    return best


def _header_of_one_column(lines: list[Line]) -> int:
    """Any value could be the name, so a title has to be a comment or stand apart."""
    texts = [line.cells[line.filled[0]] for line in lines]
    comments = len(list(takewhile(lambda text: text.startswith(_COMMENTS), texts)))
    if 0 < comments < len(texts) - 1 and cell_kind(texts[comments]) == "text":
        return comments
    for position in range(1, min(len(lines) - 1, 10)):
        if " " not in texts[position - 1] or cell_kind(texts[position]) != "text":
            break
        if lines[position].number > lines[position - 1].number + 1:
            below = lines[position + 1 :]
            alone_in_lower_case = [text for text in texts if text.islower()] == [texts[position]]
            if alone_in_lower_case or named_typed_columns(lines[position], below):
                return position
    return 0


def table_among_titles(titles: list[Line], rows: int) -> Line | None:
    """The header of a table that has as many `rows` as the one for which it would be dropped."""
    for start, line in enumerate(titles):
        if len(line.filled) > 1 and not line.has_values and not is_label(line.cell(0)):
            body = [row for row in titles[start + 1 :] if row.filled == line.filled]
            if len(body) >= max(2, min(rows, 10)) and named_typed_columns(line, body):
                return line
    return None


def lacks_row_names(header: Line, below: list[Line]) -> bool:
    """R starts each row with a unique name, and gives that column no place in its quoted header."""
    return (
        len(below) > 1
        and all(header.cells)
        and all(len(row.cells) == len(header.cells) + 1 and row.cells[-1] for row in below)
        and len({row.cells[0] for row in below}) == len(below)
    )


def are_years(line: Line, positions: list[int], below: list[Line]) -> bool:
    """Years make fair headings, unless the columns hold years."""

    def has_years(row: Line) -> bool:
        return all(YEAR.fullmatch(row.cell(position)) for position in positions)

    return has_years(line) and not (below and all(map(has_years, below[:3])))


def are_steps(line: Line, positions: list[int], fewest: int) -> bool:
    """So do even steps, such as 1, 2, 3 or 10, 20, 30."""
    cells = [line.cells[position] for position in positions]
    if len(cells) < fewest or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(cells)}
    return steps == {1} or (len(cells) > 2 and len(steps) == 1 and steps != {0})


def typed_columns(lines: list[Line]) -> dict[int, str]:
    """The columns that hold mostly numbers or mostly dates."""
    kinds: dict[int, Counter[str]] = {}
    for line in lines:
        for position in line.filled[:JUDGED_CELLS]:
            kinds.setdefault(position, Counter())[line.kind(position)] += 1
    return {
        position: max(("number", "date"), key=counts.__getitem__)
        for position, counts in kinds.items()
        if counts["text"] <= 0.3 * counts.total()
    }


def fits(cells: Sequence[str], typed: dict[int, str]) -> bool:
    """Whether a row has its numbers and dates in these columns."""
    kinds = [(cell_kind("".join(cells[at : at + 1]).strip()), kind) for at, kind in typed.items()]
    return any(a == b for a, b in kinds) and all(a in ("", b) for a, b in kinds)


def named_typed_columns(line: Line, below: list[Line]) -> list[int]:
    """The columns of numbers or dates that have a word or a year above them in this line."""
    return [
        position
        for position in typed_columns(below)
        if (line.kind(position) == "text" and not is_placeholder(line.cells[position]))
        or are_years(line, [position], below)
    ]


def is_heading(line: Line, below: list[Line]) -> bool:
    values = [position for position in line.filled if line.kind(position) != "text"]
    if not values:
        return True
    if 4 * len(values) <= len(line.filled) and len(named_typed_columns(line, below)) > len(values):
        return True
    if all(line.kind(position) == "date" for position in values):
        return len(values) > 1 and "date" not in typed_columns(below).values()
    has_corner = line.kind(0) != "number"
    return are_years(line, values, below) or (has_corner and are_steps(line, values, fewest=3))


def is_label(cell: str) -> bool:
    return cell.endswith(":") or cell.startswith(_COMMENTS)


def _usual_fill(lines: list[Line]) -> int:
    return median_high([len(line.filled) for line in lines if len(line.filled) > 1] or [0])


def _starts_the_rows(line: Line, header: Line, below: list[Line]) -> bool:
    """A line as full as those below it, or one with a value under each name so far."""
    fits = line.has_values and line.filled == header.filled and not is_label(header.cell(0))
    return len(line.filled) > 2 and (fits or len(line.filled) >= _usual_fill(below))


def _are_titles(above: list[Line], header: Line, below: list[Line]) -> bool:
    if 2 * len(header.filled) <= _usual_fill(below):
        return False
    typed = len(named_typed_columns(header, below))
    if len(above) == 1 and len(above[0].filled) == 1 and not typed:
        return _is_lone_title(above[0], header, below)
    gap = header.number > above[-1].number + 1
    return all(_is_title(line, header, below, typed, gap) for line in above)


def _is_lone_title(line: Line, header: Line, below: list[Line]) -> bool:
    """One cell above rows of plain text may be the only name that the header has."""
    if header.number > line.number + 1 or line.cells[0].startswith(_COMMENTS):
        return True
    if len(line.written) == 1 and is_split_prose(header.written):
        return False
    if not below and len(header.filled) == 2:
        return False
    several_words = len(line.cells[line.filled[0]].split()) > 1
    even = all(len(row.written) == len(header.written) for row in below)
    return several_words or (even and len(header.filled) > 2)


def _is_title(line: Line, header: Line, below: list[Line], typed: int, gap: bool) -> bool:
    """The more cells a line has, the more it takes to call it a title."""
    filled, wanted = len(line.filled), len(header.filled)
    if filled <= 1 or (is_split_prose(line.written) and not is_split_prose(header.written)):
        return True
    signs = typed + gap + is_label(line.cells[line.filled[0]])
    if 2 * filled <= wanted:
        return signs > 0 or wanted >= 3 * filled
    if signs > 1 and (filled < wanted or is_label(line.cells[line.filled[0]])):
        return True
    widths = {len(row.written) for row in [header, *below[:5]]}
    fits_no_row = len(widths) == 1 and len(line.written) not in widths and len(below) > 1
    return typed > 0 and fits_no_row and filled != wanted
