"""The tables of a web page, which is also what many a download named `.xls` is."""

import re
from collections.abc import Iterator
from itertools import takewhile, zip_longest
from typing import Any

from dqmill.tables import limits
from dqmill.tables.errors import HtmlPageError, UnreadableFileError
from dqmill.tables.formats import OpenText
from dqmill.tables.formats.markup import tree_of
from dqmill.tables.formats.raised import with_raised_marks
from dqmill.tables.formats.records import chosen_sheets
from dqmill.tables.formats.sheet_cells import PlainSheet, Range
from dqmill.tables.grid import Content
from dqmill.tables.naming import unique_names
from dqmill.tables.options import Options

_ERROR_TITLE = re.compile(
    r"^\W*(?:[45]\d\d|(?:\w+ )?error)\W*$|\b(?:error|http|status)\W+[45]\d\d\b|^index of /"
    r"|\b(?:not found|cannot be found|forbidden|access denied|unauthori[sz]ed|bad gateway"
    r"|(?:server|runtime) error|service unavailable|(?:log|sign) ?in|page has moved)\b",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_UNSEEN = {"script", "style", "template"}
_BREAKS = {"br", "p", "div", "li", "tr", "td", "th"}
_ROWS = "tr | */tr[not(parent::tfoot or parent::table)]"
_TANGLED = (
    "boolean(.//td[not(parent::tr)] | .//th[not(parent::tr)]"
    " | .//tr[not(parent::table or parent::*/parent::table)])"
)
_TEXT_FIELDS = ".//input[@type='password' or @type='text' or not(@type)] | .//textarea"
# The most that browsers obey.
_WIDEST_SPAN = 1000
_TITLE_LENGTH = 100


def parse_all(text: OpenText, options: Options) -> Iterator[Content]:
    root = tree_of(text, options, is_html=True)
    title = "" if root is None else " ".join(root.findtext(".//title", "").split())[:_TITLE_LENGTH]
    is_error = _ERROR_TITLE.search(title) and options.sheet is None
    for table in [] if root is None else list(root.iter("table")):
        _untangle(table)
    tables = [] if root is None or is_error else list(filter(_holds_data, root.iter("table")))
    if not tables:
        named = f' ("{title}")' if title else ""
        raise HtmlPageError(
            f"This is an HTML page{named}, not a data file.",
            advice="Download the file again. If the page shows the table, save that as CSV.",
        )
    names = unique_names([_name(table, number) for number, table in enumerate(tables, 1)])
    for name in chosen_sheets(names, options):
        table = tables[names.index(name)]
        if table is tables[-1] and _is_cut_off(text):
            raise UnreadableFileError(
                "The page is cut off inside its table.", advice="Download the file again."
            )
        yield _content(table, name)


def _untangle(table: Any) -> None:
    """Where tags are missing, put each cell in a row and each row in the table."""
    if not table.xpath(_TANGLED):
        return
    parts = [p for p in table.iter("tr", "td", "th") if next(p.iterancestors("table")) is table]
    in_a_row = [next(part.iterancestors("tr", "table")) is not table for part in parts]
    row, is_implied = None, False
    for part, has_row in zip(parts, in_a_row, strict=True):
        if part.tag == "tr":
            row, is_implied = part, False
            if part.getparent().tag != "tfoot":
                table.append(row)
            continue
        if row is None or not (has_row or is_implied):
            table.append(row := table.makeelement("tr"))
            is_implied = True
        row.append(part)


def _holds_data(table: Any) -> bool:
    """Tables also lay out pages, menus and forms."""
    if table.get("role") == "presentation":
        return False
    rows = [list(row.iterchildren("td", "th")) for row in table.xpath(_ROWS)]
    if any(map(_holds_data, table.xpath("(tr | */tr)/*//table")[:1])) or table.xpath(
        f"tr[not(th)][{_TEXT_FIELDS}] | tbody/tr[not(th)][{_TEXT_FIELDS}]"
    ):
        return False
    full = (row for row in rows if sum(bool(_text(cell)) for cell in row) > 1)
    is_headed = bool(rows) and bool(rows[0]) and all(cell.tag == "th" for cell in rows[0])
    if not is_headed and not (next(full, None) and next(full, None)):
        return False
    return is_headed or bool(table.xpath("boolean(.//text()[not(ancestor::a)][normalize-space()])"))


def _name(table: Any, number: int) -> str:
    caption = table.find("caption")
    named = "" if caption is None else _text(caption)[:_TITLE_LENGTH]
    return named or table.get("id") or f"Table {number}"


def _is_cut_off(text: OpenText) -> bool:
    text.stream.seek(0)
    page = text.stream.read().replace(b"\0", b"").lower()
    return not re.search(rb"</(?:table|body|html)", page[page.rfind(b"<tr") :])


def _content(table: Any, name: str) -> Content:
    """A header of several rows that the page marks as such needs no guessing."""
    rows, merged = _cells(table)
    marked = takewhile(lambda row: not row.xpath("td[normalize-space()]"), table.xpath(_ROWS))
    widths = [len(row.findall("th")) for row in marked]
    depth = len(widths)
    if 1 < depth < len(rows) and widths[0] > 1:
        for (top, left), (_, right) in merged:
            if top < depth:
                rows[top][left : right + 1] = [rows[top][left]] * (right - left + 1)
        names = [" ".join(filter(None, parts)) for parts in zip_longest(*rows[:depth])]
        rows[:depth] = [names]
        merged = [
            ((top - depth + 1, left), (bottom - depth + 1, right))
            for (top, left), (bottom, right) in merged
            if top >= depth
        ]
    return PlainSheet(rows, merged).content("html", name)


def _cells(table: Any) -> tuple[list[list[str]], list[Range]]:
    rows: list[list[str]] = []
    merged: list[Range] = []
    # For a column, the last row that a cell from above covers.
    covered: dict[int, int] = {}
    elements = [*table.xpath(_ROWS), *table.xpath("tfoot/tr")]
    for number, element in enumerate(elements):
        row: list[str] = []
        rows.append(row)
        for cell in element.iterchildren("td", "th"):
            while covered.get(len(row), -1) >= number:
                row.append("")
            left, across = len(row), min(_span(cell, "colspan"), _WIDEST_SPAN)
            bottom = min(number + _span(cell, "rowspan"), len(elements)) - 1
            row += [_text(cell), *[""] * (across - 1)]
            if across > 1 or bottom > number:
                limits.check_area(len(elements), len(row))
                merged.append(((number, left), (bottom, len(row) - 1)))
                covered |= dict.fromkeys(range(left, len(row)), bottom)
    return rows, merged


def _span(cell: Any, name: str) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", stated) if (stated := cell.get(name)) else None
    return max(1, int(digits[1])) if digits else 1


def _text(cell: Any) -> str:
    text = with_raised_marks(_runs(cell, False)) if len(cell) else cell.text or ""
    return " ".join(text.split())


def _runs(element: Any, is_raised: bool) -> Iterator[tuple[str, bool]]:
    if element.text:
        yield element.text, is_raised
    for child in element:
        if child.tag not in _UNSEEN and not _HIDDEN.search(child.get("style", "")):
            space = [(" ", False)] * (child.tag in _BREAKS)
            yield from (*space, *_runs(child, is_raised or child.tag == "sup"), *space)
        if child.tail:
            yield child.tail, is_raised
