"""XML records: an element that repeats is a row, and what it holds are the cells."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dqmill.tables import limits
from dqmill.tables.errors import UnreadableFileError
from dqmill.tables.formats import OpenText
from dqmill.tables.formats.markup import tree_of
from dqmill.tables.formats.records import chosen_sheets, content_of
from dqmill.tables.grid import Content
from dqmill.tables.options import Options
from dqmill.tables.table import Note
from lxml import etree

_NO_RECORDS = {
    "{urn:schemas-microsoft-com:office:spreadsheet}Workbook": "an Excel 2003 XML workbook",
    "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}document": "a flat OpenDocument file",
    "{http://www.w3.org/2000/svg}svg": "an SVG image",
}
_MESSAGES = {"error", "errors", "fault", "exception", "exceptionreport", "serviceexceptionreport"}
_SCHEMA = "{http://www.w3.org/2001/XMLSchema"


def parse_all(text: OpenText, options: Options) -> Iterator[Content]:
    root = tree_of(text, options, is_html=False)
    declared = root.getroottree().docinfo.internalDTD
    if (declared is not None and declared.entities()) or any(True for _ in root.iter(etree.Entity)):
        raise UnreadableFileError(
            "This XML has entities of its own, which are never expanded.",
            advice="If you trust it, expand them first: xmllint --noent.",
        )
    lists = dict(_lists([root], ""))
    if root.tag in _NO_RECORDS or not lists or _name(root.tag).lower() in _MESSAGES:
        raise UnreadableFileError(
            f"This is {_NO_RECORDS.get(root.tag, 'an XML document with no records')}, not a table.",
            advice="Save its table as CSV or xlsx.",
        )
    outer = [path for path in lists if not any(path.startswith(f"{other}/") for other in lists)]
    inner = [path for path in lists if path not in outer]
    for path in chosen_sheets(outer if options.sheet is None else outer + inner, options):
        yield _content(lists, path, options)


def _content(lists: dict[str, list[Any]], path: str, options: Options) -> Content:
    around = {parent for other in lists if path.startswith(f"{other}/") for parent in lists[other]}
    inherited = {
        parent: _flat(parent, f"{_name(parent.tag)}.", lists[path][0].tag) for parent in around
    }
    records = []
    for element in lists[path]:
        above = [inherited[parent] for parent in element.iterancestors() if parent in around]
        records.append({k: v for part in [*above[::-1], _flat(element)] for k, v in part.items()})
    names = list({name: None for record in records for name in record})
    limits.check_area(len(records), len(names))
    rows = (map(record.get, names) for record in records)
    lines = [element.sourceline for element in lists[path]]
    content = content_of("xml", names, rows, sheet=path, lines=lines)
    if options.sheet is None:
        content.notes = [Note("member", 0, (path,))]
    return content


def _lists(parents: list[Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    """The records below these elements, by their path."""
    by_name = defaultdict(list)
    repeated: set[str] = set()
    for parent in parents:
        seen: set[str] = set()
        for child in parent:
            if (len(child) or child.attrib) and not _is_field(child) and _SCHEMA not in child.tag:
                by_name[name := _name(child.tag)].append(child)
                (repeated if name in seen else seen).add(name)
    for name, elements in by_name.items():
        below = list(_lists(elements, f"{path}{name}/"))
        is_only_record = len(parents) == len(parents[0]) == 1 and not below
        if name in repeated or (is_only_record and name.lower() not in _MESSAGES):
            yield path + name, elements
        yield from below


def _is_field(element: Any) -> bool:
    """As in `<field name="year">2020</field>`."""
    return (
        not len(element)
        and "name" in element.attrib
        and _name(element.tag).lower() in ("field", "column", "simpledata")
    )


def _flat(element: Any, prefix: str = "", without: str | None = None) -> dict[str, str]:
    """What stands several times in a record is a list, in JSON."""
    cells = _cells(element, prefix, without)
    return {name or _name(element.tag): _spelled(value) for name, value in cells.items()}


def _cells(element: Any, prefix: str, without: str | None) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    children = defaultdict(list)
    for child in element:
        if child.tag != without:
            children[child.get("name") if _is_field(child) else _name(child.tag)].append(child)
    is_prose = bool((element.text or "").strip()) or any((c.tail or "").strip() for c in element)
    if is_prose or not (len(element) or element.attrib):
        cells[prefix[:-1]] = "".join(element.itertext())
    for key, value in element.items():
        if _SCHEMA not in key and not (key == "name" and _is_field(element)):
            name = _name(key)
            while name in children or prefix + name in cells:
                name = f"@{name}"
            cells[prefix + name] = value
    for name, alike in () if is_prose else children.items():
        if len(alike) == 1:
            cells |= _cells(alike[0], f"{prefix}{name}.", without)
        else:
            items = (_cells(child, "", without) for child in alike)
            cells[prefix + name] = [item[""] if list(item) == [""] else item for item in items]
    return cells or {prefix[:-1]: ""}


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]
