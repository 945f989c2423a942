"""The Table Schema that a file is held to, under the schema processor's options."""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dqmill.check import Schema
from dqmill.core import DqError, read_document
from dqmill.portal import OPTIONS, Settings
from dqmill.rules import slug
from dqmill.tables import Table
from dqmill.values import (
    NUMERIC_KINDS,
    PLAIN_NUMBER,
    column_kind,
    is_missing,
    number_kind,
    parse_time,
)

Descriptor = dict[str, Any]

INFERENCE_ROWS, INFERENCE_SHARE = 100, 0.75
# How each type is written where a field states no format.
_DEFAULT_FORMATS = {
    "boolean": re.compile("true|True|TRUE|false|False|FALSE"),
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "datetime": re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"),
}
_GROUP_MARK = re.compile(r"(?<=\d)\D(?=\d{3})")
_OLD_DATE_PARTS = {
    "YYYY": "%Y",
    "YY": "%y",
    "MM": "%m",
    "DD": "%d",
    "hh": "%H",
    "HH": "%H",
    "mm": "%M",
    "ss": "%S",
}


class Schemas:
    """Compiles each distinct schema once, which lets its files share their queries."""

    def __init__(self, settings: Settings, kinds_of_error: set[str]) -> None:
        options = f"{OPTIONS}.schema"
        self._any_order = settings[f"{options}.ignore_field_order"]
        self._any_case = settings[f"{options}.case_insensitive_headers"]
        self._infers_all = settings[f"{options}.infer_schema"]
        self._infers_extra = settings[f"{options}.process_extra_fields"]
        self._with_structure = "structure" in kinds_of_error
        self.are_used = "schema" in kinds_of_error
        self._compiled: dict[str, Schema] = {}

    def prepare(self, descriptor: Any, name: str) -> Descriptor:
        """A schema in today's style. One that is faulty is refused here, before any fetching."""
        if not isinstance(descriptor, dict) or not isinstance(descriptor.get("fields"), list):
            raise DqError('This is not a Table Schema: it has no list of "fields".', file=name)
        # A source is scored alone, so no other table is at hand for a foreign key.
        modern = {key: value for key, value in descriptor.items() if key != "foreignKeys"}
        modern["fields"] = [_modern(f) if isinstance(f, dict) else f for f in descriptor["fields"]]
        try:
            self._compile(modern)
        except DqError as error:
            raise DqError(error.problem, file=name, advice=error.advice) from None
        return modern

    def fit(self, table: Table, given: Descriptor | None) -> tuple[list[str], Schema | None]:
        """The header to check the table under, and its schema."""
        if not self.are_used or (given is None and not self._infers_all):
            return _plain_header(table.header, {}), None
        fields = given["fields"] if given else []
        near = {slug(field["name"]): field["name"] for field in fields}
        header = _plain_header(table.header, near)
        if self._any_case:
            cased = {name.casefold(): name for name in near.values() if name not in header}
            header = [cased.get(name.casefold(), name) for name in header]
        present = set(map(slug, header))
        kept = [f for f in fields if slug(f["name"]) in present or not _is_optional(f, given or {})]
        if given is None or self._infers_extra:
            extra = {
                n: place for n, place in _first_places(header).items() if n and slug(n) not in near
            }
            kept += _inferred(table, extra)
        return header, self._compile({**(given or {}), "fields": kept}, inferred=given is None)

    def _compile(self, descriptor: Descriptor, inferred: bool = False) -> Schema:
        key = json.dumps([descriptor, inferred])
        if key not in self._compiled:
            self._compiled[key] = Schema(
                descriptor,
                order_fields=self._any_order or inferred,
                infer_fields=True,
                structure=self._with_structure,
            )
        return self._compiled[key]


def load_schema(path: Path, name: str) -> Any:
    try:
        return read_document(path)
    except DqError as error:
        where = f", line {error.line}" if error.line else ""
        problem = f"The schema {name} cannot be read{where}: {error.problem}"
        raise DqError(problem, advice=error.advice) from None


def _plain_header(header: list[str], fields: dict[str, str]) -> list[str]:
    """Names that no field is near become numbers, so that more files have one header."""
    names = [name.strip() for name in header]
    places = _first_places(names)
    return [
        name if not name or (fields and slug(name) in fields) else f"#{places[name]}#unnamed"
        for name in names
    ]


def _first_places(names: list[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        places.setdefault(name, place)
    return places


def _is_optional(field: Descriptor, schema: Descriptor) -> bool:
    keys = json.dumps([schema.get("primaryKey"), schema.get("uniqueKeys")])
    is_key = json.dumps(field["name"]) in keys
    return (field.get("constraints") or {}).get("required") is False and not is_key


def _inferred(table: Table, places: dict[str, int]) -> list[Descriptor]:
    top = table.cells.slice(0, INFERENCE_ROWS)
    return [
        {"name": name, **_likeliest_type(top.column(place).drop_null().to_pylist())}
        for name, place in places.items()
    ]


def _likeliest_type(cells: list[str]) -> Descriptor:
    """The column's kind as a field, if enough of its cells would pass as that."""
    kind, mark, _ = column_kind(cells, share=INFERENCE_SHARE)
    cells = [cell.strip() for cell in cells if not is_missing(cell)]

    def mostly(fits: Callable[[str], object]) -> bool:
        return bool(cells) and sum(map(bool, map(fits, cells))) >= INFERENCE_SHARE * len(cells)

    if kind in (*NUMERIC_KINDS, "code") and mostly(PLAIN_NUMBER.fullmatch):
        # Round amounts are no integers, or each with pence would be charged for.
        has_fractions = any(number_kind(cell) == "number" for cell in cells)
        return {"type": "number" if has_fractions else "integer"}
    if kind == "amount" and mark and mostly(number_kind):
        gaps = Counter(gap for cell in cells for gap in _GROUP_MARK.findall(cell) if gap != mark)
        group = max(gaps, key=gaps.__getitem__, default="," if mark == "." else ".")
        return {"type": "number", "decimalChar": mark, "groupChar": group, "bareNumber": False}
    if kind in _DEFAULT_FORMATS and mostly(_DEFAULT_FORMATS[kind].fullmatch):
        return {"type": kind, "format": "default"}
    if mostly(lambda cell: cell.count(":") == 2 and parse_time(cell) == cell):
        return {"type": "time", "format": "default"}
    return {"type": "string"}


def _modern(field: Descriptor) -> Descriptor:
    """JSON Table Schema, which Data Quality CLI used, spelled some formats otherwise."""
    kind, form = field.get("type"), str(field.get("format"))
    if kind == "number" and form == "currency":
        return {"groupChar": ",", "bareNumber": False, **field, "format": "default"}
    if kind == "date" and form == "datetime":
        return {**field, "type": "datetime", "format": "any"}
    if kind == form:
        return {**field, "format": "default"}
    if form.startswith("fmt:") and "%" not in form:
        pattern = re.sub("|".join(_OLD_DATE_PARTS), lambda part: _OLD_DATE_PARTS[part[0]], form)
        return {**field, "format": pattern.removeprefix("fmt:")}
    return field
