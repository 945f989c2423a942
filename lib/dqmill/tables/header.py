"""Finding the header among a file's first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from statistics import median_high

# Titles may take this many lines that are not blank. The rest of the sample shows the body.
MOST_TITLES = 100
SAMPLE_LINES = MOST_TITLES + 30
_BODY_LINES = 30
_COMMENTS = ("# ", "```")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_KINDS = re.compile(
    rf"(?P<date>\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}(?:[ T]\d.*)?|\d\d?[- ]{_MONTH}[- ]\d{{2,4}})"
    r"|(?P<number>[-+(]?[£$€]? ?-?\.?\d[\d,. \xa0]*(?:e[-+]?\d+)?[%)-]?(?: ?€)?)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
_PLACEHOLDERS = {"n/a", "na", "null", "none", "nan", "-", "?", "unknown", "tbc"}


def kind_of(cell: str) -> str:
    """`date`, `number` or `text`, or nothing for an empty cell."""
    found = _KINDS.fullmatch(cell)
    return (found.lastgroup or "") if found else "text" if cell else ""


def is_split_prose(cells: Sequence[str]) -> bool:
    """Whether these look like one sentence that was cut at its commas."""
    rest = [cell for cell in cells[1:] if cell.strip()]
    return bool(rest) and all(cell.startswith(" ") and not cell.endswith(" ") for cell in rest)


class Line:
    """A line that is not blank."""

    def __init__(self, number: int, written: Sequence[str]) -> None:
        self.number = number
        self.written = written
        self.cells = [cell.strip() for cell in written]
        self.filled = [position for position, cell in enumerate(self.cells) if cell]

    def kind(self, position: int) -> str:
        return kind_of(self.cells[position]) if position < len(self.cells) else ""


def is_plainly_header(line: Line, widths: set[int]) -> bool:
    """Most files start with a name for every column, and need no closer look."""
    return (
        len(line.filled) > 1
        and widths <= {0, len(line.filled)}
        and list(line.written) == line.cells
        and not _is_label(line.cells[0])
        and all(kind_of(cell) == "text" for cell in line.cells)
    )


def find_header(lines: list[Line]) -> int:
    """The header's position: the first line, unless a later one shows that to be a title."""
    if all(len(line.filled) == 1 for line in lines):
        return _header_of_one_column(lines)
    best = 0
    for position in range(1, min(len(lines), MOST_TITLES + 1)):
        line, below = lines[position], lines[position + 1 : position + 1 + _BODY_LINES]
        if len(line.filled) < 2:
            continue
        if _is_heading(line, below) and _are_titles(lines[:position], line, below):
            best = position
        elif _starts_the_rows(line, below):
            break
    return best


def _header_of_one_column(lines: list[Line]) -> int:
    """Any value could be the name, so a title has to be a comment or stand apart."""
    texts = [line.cells[line.filled[0]] for line in lines]
    comments = len(list(takewhile(lambda text: text.startswith(_COMMENTS), texts)))
    if 0 < comments < len(texts) - 1 and kind_of(texts[comments]) == "text":
        return comments
    for position in range(1, min(len(lines) - 1, 10)):
        if " " not in texts[position - 1] or kind_of(texts[position]) != "text":
            break
        if lines[position].number > lines[position - 1].number + 1:
            below = lines[position + 1 :]
            alone_in_lower_case = [text for text in texts if text.islower()] == [texts[position]]
            if alone_in_lower_case or _names_typed_column(lines[position], below):
                return position
    return 0


def looks_like_a_row(line: Line, below: list[Line]) -> bool:
    """Whether a would-be header holds values just like those beneath it."""
    values = [position for position in line.filled if line.kind(position) != "text"]
    usual = _typed_columns(below[:_BODY_LINES])
    if not values or any(line.kind(position) != usual.get(position) for position in values):
        return False
    if any(line.kind(position) == "text" for position in usual):
        return False
    return not _is_series([line.cells[position] for position in values], below)


def _is_series(cells: list[str], below: list[Line]) -> bool:
    """Years, or steps such as 1, 2, 3, make fair headings."""
    if all(_YEAR.fullmatch(cell) for cell in cells):
        return True
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    return numbers == sorted(set(numbers)) and (len(numbers) > 2 or numbers[1] == numbers[0] + 1)


def _typed_columns(lines: list[Line]) -> dict[int, str]:
    """The columns that hold mostly numbers or mostly dates."""
    kinds: dict[int, Counter[str]] = {}
    for line in lines:
        for position in line.filled[:60]:
            kinds.setdefault(position, Counter())[line.kind(position)] += 1
    return {
        position: max(("number", "date"), key=counts.__getitem__)
        for position, counts in kinds.items()
        if counts["text"] <= 0.3 * counts.total()
    }


def _names_typed_column(line: Line, below: list[Line]) -> bool:
    return any(
        line.kind(position) == "text" and line.cells[position].lower() not in _PLACEHOLDERS
        for position in _typed_columns(below)
    )


def _is_heading(line: Line, below: list[Line]) -> bool:
    values = [position for position in line.filled if line.kind(position) != "text"]
    if not values:
        return True
    if all(line.kind(position) == "date" for position in values):
        return len(values) > 1 and "date" not in _typed_columns(below).values()
    cells = [line.cells[position] for position in values]
    return len(cells) > 1 and len(set(cells)) == len(cells) and _is_series(cells, below)


def _is_label(cell: str) -> bool:
    return cell.endswith(":") or cell.startswith(_COMMENTS)


def _usual_fill(lines: list[Line]) -> int:
    return median_high([len(line.filled) for line in lines if len(line.filled) > 1] or [0])


def _starts_the_rows(line: Line, below: list[Line]) -> bool:
    return len(line.filled) > 2 and len(line.filled) >= _usual_fill(below)


def _are_titles(above: list[Line], header: Line, below: list[Line]) -> bool:
    if 2 * len(header.filled) <= _usual_fill(below):
        return False
    typed = _names_typed_column(header, below)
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


def _is_title(line: Line, header: Line, below: list[Line], typed: bool, gap: bool) -> bool:
    first = line.cells[line.filled[0]] if line.filled else ""
    if len(line.filled) <= 1 or (
        is_split_prose(line.written) and not is_split_prose(header.written)
    ):
        return True
    if 2 * len(line.filled) <= len(header.filled):
        return typed or gap or first.endswith(":") or len(header.filled) >= 3 * len(line.filled)
    if not typed and not gap:
        return False
    width = len(header.written)
    fits_no_row = len(line.written) != width and all(len(row.written) == width for row in below[:5])
    narrower = len(line.filled) < len(header.filled)
    return (
        _is_label(first)
        or (typed and gap and narrower)
        or (typed and fits_no_row and len(line.filled) != len(header.filled) and len(below) > 1)
    )
