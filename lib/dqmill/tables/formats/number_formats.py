"""The formats that change what a cell says, and finding them in xls and ods files."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, partial
from typing import IO, Any
from xml.etree import ElementTree

from dqmill.tables.cell_text import cell_text
from dqmill.tables.formats.raised import with_raised_marks
from dqmill.values import currency_of
from python_calamine import CalamineError

Speller = Callable[[float], str]
# For a row of a sheet, the columns whose numbers have such a format, or whose text reads otherwise
# than it is stored. Both count from 0.
Spellers = dict[int, dict[int, Speller | str]]

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|.', re.DOTALL)
_UP_TO = re.compile(r"\[<=(\d{1,15})\]")
_LOCAL_SIGN = re.compile(r"\[\$([^-\]]*)")


@dataclass(frozen=True)
class Money:
    sign: str

    def __call__(self, value: float) -> str:
        text = cell_text(value, digits=15)
        return f"{'-' * text.startswith('-')}{self.sign}{text.removeprefix('-')}"


def currencies_among(spellers: Iterable[object]) -> set[str | None]:
    return {currency_of(speller.sign) for speller in set(spellers) if isinstance(speller, Money)}


def sole_currencies(spellers: Spellers) -> dict[int, str]:
    """Of the columns whose formats show just one."""
    used = defaultdict(set)
    for row in spellers.values():
        for column, speller in row.items():
            used[column].add(speller)
    shown = {column: currencies_among(found) for column, found in used.items()}
    return {column: str(found.pop()) for column, found in shown.items() if len(found) == 1}


def without_signs(spellers: Spellers, bare: Container[int]) -> Spellers:
    """Numbers in one currency can be added up as they are, so they stay bare."""
    return {
        number: {at: s for at, s in row.items() if not (at in bare and isinstance(s, Money))}
        for number, row in spellers.items()
    }


@lru_cache(maxsize=256)
def speller_for(code: str) -> Speller | None:
    """None for a format that only rounds, groups or decorates: the stored number is then right."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        sections.append([]) if token == ";" else sections[-1].append(token)
    if "%" in sections[0]:
        return percent
    small, bound = _mask(sections[0]), _UP_TO.search("".join(sections[0]))
    if small is None:
        return _money(sections[0])
    large = _mask(sections[1]) if bound and len(sections) > 1 else small
    return partial(_padded, small, large, int(bound[1]) if bound else 0)


def _money(tokens: list[str]) -> Money | None:
    shown = (
        local[1] if (local := _LOCAL_SIGN.match(token)) else token.strip('"').removeprefix("\\")
        for token in tokens
        if token.startswith("[$") or token[0] not in "[_*0#?,.()-"
    )
    money = Money("".join(shown).strip())
    return money if currency_of(money.sign) else None


def percent(value: float) -> str:
    """With every digit that is stored, not just those shown."""
    return f"{Decimal(cell_text(value, digits=15) or 0).scaleb(2):f}%"


def _mask(tokens: list[str]) -> list[str | None] | None:
    """A code's layout, such as `000-00-0000`, with None for each digit."""
    shown = [token for token in tokens if token[0] not in "[_*"]
    if shown.count("0") < 2 or any(token[0] not in '0-/ ()"\\' for token in shown):
        return None
    return [None if token == "0" else token.strip('"').removeprefix("\\") for token in shown]


def _padded(
    small: list[str | None], large: list[str | None] | None, bound: int, value: float
) -> str:
    text, mask = cell_text(value, digits=15), small if value <= bound else large
    if mask is None or not text.isdecimal():
        return text
    digits = text.zfill(places := mask.count(None))
    pieces = iter([digits[: len(digits) - places + 1], *digits[len(digits) - places + 1 :]])
    return "".join(next(pieces) if part is None else part for part in mask)


_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_MAY_MATTER = re.compile(
    rb'value-type="(?:percentage"|currency"|float"[^<>]*>\s*<text:p>0\d)|text-position="[s1-9]'
)
_RAISED = re.compile("super|[1-9]")
_XLS_RAISED = 1
_PADDED = re.compile(r"0\d[-\d /]*")


def xls_spellers(stream: IO[bytes], sheet: str) -> Spellers:
    try:
        return _of_xls(stream, sheet)
    except Exception as error:
        # On damage, xlrd fails with whatever its indexing and unpacking raise.
        raise CalamineError(f"its formats cannot be read ({error})") from None


def _of_xls(stream: IO[bytes], sheet: str) -> Spellers:
    import xlrd

    stream.seek(0)
    book = xlrd.open_workbook(
        file_contents=stream.read(),
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),
    )
    special = {
        style.xf_index: speller
        for style in book.xf_list
        if not style.is_style and style.format_key in book.format_map
        if (speller := speller_for(book.format_map[style.format_key].format_str or ""))
    }
    found: Spellers = {}
    raised = {font.font_index for font in book.font_list if font.escapement == _XLS_RAISED}
    if special or raised:
        cells = book.sheet_by_name(sheet)
        for (row, column), runs in cells.rich_text_runlist_map.items() if raised else ():
            first = book.xf_list[cells.cell_xf_index(row, column)].font_index
            text = _xls_text(cells.cell_value(row, column), [(0, first), *runs], raised)
            found.setdefault(row, {})[column] = text
        for row in range(cells.nrows):
            for column, kind in enumerate(cells.row_types(row)):
                if kind == xlrd.XL_CELL_NUMBER and cells.cell_xf_index(row, column) in special:
                    found.setdefault(row, {})[column] = special[cells.cell_xf_index(row, column)]
    return found


def _xls_text(text: str, runs: list[tuple[int, Any]], raised: set[int]) -> str:
    ends = [*(start for start, _ in runs[1:]), len(text)]
    return with_raised_marks(
        (text[start:end], font in raised) for (start, font), end in zip(runs, ends, strict=True)
    )


def ods_spellers(stream: IO[bytes], sheet: str) -> Spellers:
    """An ods file stores each cell's text as it is shown, beside its value."""
    archive = zipfile.ZipFile(stream)
    found: Spellers = {}
    if not _MAY_MATTER.search(archive.read("content.xml")):
        return found
    row, name, raised = 0, None, set()
    for event, element in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            row, name = 0, element.get(f"{_TABLE}name")
        elif event == "end" and element.tag == f"{_STYLE}style":
            if any(_RAISED.match(part.get(f"{_STYLE}text-position", "")) for part in element):
                raised.add(element.get(f"{_STYLE}name"))
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            rows = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            if name == sheet and (spellers := _of_row(element, raised)):
                found |= dict.fromkeys(range(row, row + rows), spellers)
            row += rows
            element.clear()
    return found


def _of_row(row: ElementTree.Element, raised: set[str | None]) -> dict[int, Speller | str]:
    found: dict[int, Speller | str] = {}
    column = 0
    for cell in row:
        columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        kind, shown = cell.get(f"{_OFFICE}value-type"), cell.findtext("{*}p", "")
        is_padded = kind == "float" and _PADDED.fullmatch(shown)
        padded = speller_for(re.sub(r"\d", "0", shown)) if is_padded else None
        if speller := percent if kind == "percentage" else padded:
            found |= dict.fromkeys(columns, speller)
        elif sign := cell.get(f"{_OFFICE}currency"):
            found |= dict.fromkeys(columns, Money(sign))
        elif kind == "string" and raised:
            lines = [list(_ods_runs(line, raised)) for line in cell.iterfind(f"{_TEXT}p")]
            if any(is_raised for runs in lines for _, is_raised in runs):
                found |= dict.fromkeys(columns, "\n".join(map(with_raised_marks, lines)))
        column = columns.stop
    return found


def _ods_runs(line: ElementTree.Element, raised: set[str | None]) -> Iterator[tuple[str, bool]]:
    yield line.text or "", False
    for part in line:
        text = " " if part.tag == f"{_TEXT}s" else "".join(part.itertext())
        yield text, part.get(f"{_TEXT}style-name") in raised
        if part.tail:
            yield part.tail, False
