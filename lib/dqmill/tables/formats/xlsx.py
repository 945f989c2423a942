"""What calamine leaves out of xlsx: number formats, raised text and formulas with no result."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain
from typing import IO
from xml.etree import ElementTree

import numpy as np
from dqmill.tables import limits
from dqmill.tables.cell_text import cell_text
from dqmill.tables.formats.number_formats import (
    Money,
    Speller,
    Spellers,
    currencies_among,
    speller_for,
)
from dqmill.tables.formats.raised import with_raised_marks

_BUILT_IN = {"9": "0%", "10": "0.00%", **dict.fromkeys(["14", "15", "16", "17", "22"], "yy")}
_DATE_CODE = re.compile(r'(?:"[^"]*"|\\.|\[[^\]]*\]|[^"\\\[yd])*+[yd]', re.IGNORECASE)
_PLACE = re.compile(rb'\br="([A-Z]{1,3})(\d{1,7})"')
_PAST_Z = re.compile(rb'r="([A-Z]{2,3})\d')
_ROW = re.compile(rb'r="[A-Z]*(\d{1,7})"')
_FILLED = re.compile(_PLACE.pattern + rb"[^<>]*(?<!/)>\s*<[^/]")
_FORMULA_END = rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^<>]*/>)\s*"
_VALUE = re.compile(_FORMULA_END + rb"(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?")
_SHARED = re.compile(rb'<(?:\w+:)?c\b([^<>]* t="s"[^<>]*)>\s*<(?:\w+:)?v>(\d{1,9})')
_INLINE = re.compile(rb"<(?:\w+:)?c\b([^<>]*)>\s*(<((?:\w+:)?is)>.*?</\3>)", re.DOTALL)
_PREFIX = re.compile(rb"(</?)\w+:")
# The XML of a cell that refers to a shared text is at least this long.
_CELL_BYTES = 20
_FORMULA_BYTES = 50_000
_TOP_BYTES = 200_000


class Xlsx:
    """Cells are found by pattern, not parsed again: few sheets have any that matter here."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(stream)
        books = [name for name in self._archive.namelist() if name.endswith("workbook.xml")]
        book = min(books, key=len)
        self._book = ElementTree.fromstring(self._archive.read(book))
        self._folder = posixpath.dirname(book)
        links = self._part(self._path("_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(links)}
        self._sheets = {
            sheet.get("name"): self._path(targets.get(link, ""))
            for sheet in self._book.iterfind("{*}sheets/{*}sheet")
            for name, link in sheet.items()
            if name.endswith("}id")
        }

    def check_areas(self) -> None:
        """calamine fills out a sheet to its furthest cell before it says how large that is."""
        for name in set(self._sheets.values()) & set(self._archive.namelist()):
            # This first look also counts cells that have only a style.
            if _may_be_vast(xml := self._part(name)):
                places = map(_position, _FILLED.finditer(xml))
                if len(filled := np.fromiter(places, (np.int32, 2))):
                    limits.check_area(*(np.ptp(filled, axis=0) + 1).tolist())

    def check_shared_texts(self, packed_size: int) -> None:
        """calamine copies a text into each cell that shares it, however long it is."""
        texts = re.split(rb"<(?:\w+:)?si\b", self._shared_texts)[1:]
        longest = max(map(len, texts), default=0)
        sizes = {part.filename: part.file_size for part in self._archive.infolist()}
        for name in self._sheets.values():
            if longest * sizes.get(name, 0) // _CELL_BYTES > limits.UNPACKED_BYTES:
                uses = re.findall(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d{1,9})', self._part(name))
                size = sum(len(texts[at]) for at in map(int, uses) if at < len(texts))
                limits.check_unpacked(size, packed_size)

    def spellers(self, sheet: str) -> tuple[Spellers, list[tuple[int, int]]]:
        """The cells whose format matters, and the places of the formulas with no result."""
        xml = self._part(self._sheets.get(sheet, ""))
        found: Spellers = {}
        styles = {style: speller_for(code) for style, code in self._codes.items()}
        special = {style: speller for style, speller in styles.items() if speller}
        is_mixed = len(currencies_among(special.values())) > 1
        everywhere = [style for style, s in special.items() if is_mixed or not isinstance(s, Money)]
        # The top of a sheet shows which columns are in a workbook's only currency.
        top = _styled(xml[:_TOP_BYTES], list(special), b"")
        for style, row, column, _ in chain(top, _styled(xml, everywhere, b"")):
            found.setdefault(row, {})[column] = special[style]
        # calamine reads a day before the calendar's first as midnight.
        if b"v>-" in xml:
            dates = [style for style, code in self._codes.items() if _DATE_CODE.match(code)]
            for _, row, column, days in _styled(xml, dates, rb"\s*<(?:\w+:)?v>(-\d{1,6}\b[.\d]*)"):
                found.setdefault(row, {})[column] = self._early_date(days)
        for tag, text in self._raised_texts(xml):
            if place := _PLACE.search(tag):
                row, column = _position(place)
                found.setdefault(row, {})[column] = text
        return found, self._without_result(xml)

    def _raised_texts(self, xml: bytes) -> Iterator[tuple[bytes, str]]:
        """The attributes and text of each cell that has a raised mark beside a digit."""
        if b'"superscript"' in self._shared_texts:
            items = ElementTree.fromstring(self._shared_texts).iterfind("{*}si")
            marked = {at: text for at, item in enumerate(items) if (text := _marked(item))}
            for tag, at in _SHARED.findall(xml) if marked else ():
                if int(at) in marked:
                    yield tag, marked[int(at)]
        for tag, item, _ in _INLINE.findall(xml) if b'"superscript"' in xml else ():
            if text := _marked(ElementTree.fromstring(_PREFIX.sub(rb"\1", item))):
                yield tag, text

    @cached_property
    def _shared_texts(self) -> bytes:
        return self._part(self._path("sharedStrings.xml"))

    def _path(self, target: str) -> str:
        return posixpath.join("/", self._folder, target).lstrip("/")

    @cached_property
    def _codes(self) -> dict[bytes, str]:
        """The number format of each style."""
        styles = ElementTree.fromstring(self._part(self._path("styles.xml")) or b"<none/>")
        codes = _BUILT_IN | {
            code.get("numFmtId", ""): code.get("formatCode", "")
            for code in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            b"%d" % number: codes.get(style.get("numFmtId", ""), "")
            for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }

    def _early_date(self, days: bytes) -> Speller:
        from_1904 = self._is_set("workbookPr", "date1904")
        start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
        moment = start + timedelta(seconds=round(max(float(days), -693_000) * 86_400))
        return lambda _: cell_text(moment)

    def _without_result(self, xml: bytes) -> list[tuple[int, int]]:
        """Programs that work out no formulas save nothing for them, or 0 and ask for a new sum."""
        results = list(_VALUE.finditer(xml)) if b"f>" in xml else []
        lacking = {None, b""}
        if self._is_set("calcPr", "fullCalcOnLoad") and {found[1] for found in results} == {b"0"}:
            lacking = {b"0"}
        places = []
        for found in (found for found in results if found[1] in lacking):
            start = xml.rfind(b' r="', max(0, found.start() - _FORMULA_BYTES), found.start())
            tag = xml[xml.rfind(b"<", 0, start) : xml.find(b">", start)] if start > 0 else b""
            # A formula may well give empty text.
            if (place := _PLACE.search(tag)) and (found[1] or b't="str"' not in tag):
                places.append(_position(place))
        return places

    def _is_set(self, element: str, flag: str) -> bool:
        found = self._book.find(f"{{*}}{element}")
        return found is not None and found.get(flag) in ("1", "true")

    def _part(self, name: str) -> bytes:
        try:
            return self._archive.read(name)
        except KeyError:
            return b""


def _marked(item: ElementTree.Element) -> str | None:
    runs = [
        (run.findtext("{*}t", ""), run.find("*/{*}vertAlign[@val='superscript']") is not None)
        for run in item.iterfind("{*}r")
    ]
    text = with_raised_marks(runs)
    return None if text == "".join(plain for plain, _ in runs) else item.findtext("{*}t", "") + text


def _may_be_vast(xml: bytes) -> bool:
    """The size that a sheet states is optional, and some programs state a wrong one."""
    # Even the last row that Excel has is within the limit, up to column Z.
    if not (far := set(_PAST_Z.findall(xml))):
        return False
    rows = max(map(int, set(_ROW.findall(xml))), default=0)
    return rows * (max(map(_column, far)) + 1) > limits.CELLS_AT_ONCE


def _styled(
    xml: bytes, styles: list[bytes], then: bytes
) -> Iterator[tuple[bytes, int, int, bytes]]:
    """The style, row and column of each filled cell in these styles, and what `then` captures."""
    if styles:
        pattern = rb' s="(%b)"[^<>]*(?<!/)>%b' % (b"|".join(styles), then or b"()")
        for found in re.finditer(pattern, xml):
            start = xml.rfind(b"<", 0, found.start())
            if place := _PLACE.search(xml, start, found.end()):
                yield found[1], *_position(place), found[2]


def _position(place: re.Match[bytes]) -> tuple[int, int]:
    return int(place[2]) - 1, _column(place[1])


def _column(letters: bytes) -> int:
    column = 0
    for letter in letters:
        column = 26 * column + letter - ord("A") + 1
    return column - 1
