"""How typed values, alone or in an Arrow column, are spelled as cells."""

import json
import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays

_PYTHON_TYPES: dict[type, str] = {
    str: "text",
    bool: "boolean",
    int: "integer",
    float: "number",
    date: "date",
    datetime: "timestamp",
    time: "time",
    list: "list",
}
_ARROW_TYPES = {
    "text": lambda kind: kind in (pa.string(), pa.large_string()),
    "boolean": pa.types.is_boolean,
    "integer": pa.types.is_integer,
    "number": lambda kind: pa.types.is_floating(kind) or pa.types.is_decimal(kind),
    "date": pa.types.is_date,
    "timestamp": pa.types.is_timestamp,
    "time": pa.types.is_time,
    "list": lambda kind: pa.types.is_list(kind) or pa.types.is_large_list(kind),
}


def note_types(
    types: dict[int, frozenset[str]], rows: Iterable[Iterable[type]], left: int = 0
) -> None:
    """Add the Python types of some rows' values to those of their columns."""
    for place, kind in {pair for row in rows for pair in enumerate(row, left)}:
        if name := _PYTHON_TYPES.get(kind):
            types[place] = types.get(place, frozenset()) | {name}


def spell_rows(
    rows: Sequence[Sequence[object]],
) -> tuple[list[list[str]], dict[int, frozenset[str]]]:
    """Their cells as text, and the types of each column."""
    types: dict[int, frozenset[str]] = {}
    note_types(types, (map(type, row) for row in rows))
    return [list(map(cell_text, row)) for row in rows], types


def types_of(kind: pa.DataType) -> frozenset[str]:
    """The same for an Arrow column."""
    plain = kind.value_type if pa.types.is_dictionary(kind) else kind
    return frozenset(name for name, fits in _ARROW_TYPES.items() if fits(plain))


def cell_text(value: object, digits: int | None = None) -> str:
    """Plain digits and ISO dates. `digits` rounds a fraction as a spreadsheet shows it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper() if digits else str(value)
    if isinstance(value, float):
        return _number(float(value), digits)
    if isinstance(value, Decimal):
        return "" if value.is_nan() else format(value, "f")
    if isinstance(value, datetime):
        whole_day = value.time() == time() and value.tzinfo is None
        return value.date().isoformat() if whole_day else value.isoformat(" ")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(
            "."
        )
        return f"-{clock}" if value < timedelta() else clock
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def _number(value: float, digits: int | None) -> str:
    if math.isnan(value):
        return ""
    text = f"{value:.{digits}g}" if digits and not value.is_integer() else repr(value)
    return (format(Decimal(text), "f") if "e" in text else text).removesuffix(".0")


def has_times(column: pa.Array | pa.ChunkedArray) -> bool:
    """Whether it holds local times of day, other than midnight."""
    is_local = pa.types.is_timestamp(column.type) and column.type.tz is None
    return is_local and not pc.floor_temporal(column, unit="day").equals(column)


def column_text(column: pa.Array, with_times: bool) -> pa.Array:
    """As `cell_text` spells each value. `with_times` is `has_times` of the whole column."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return _value_by_value(column)
    if pa.types.is_floating(kind):
        text = column.cast(pa.string())
        if not any(mark in bytes(arrays.bytes_of(text)) for mark in (b"e", b"n")):
            return text
        return arrays.strings([cell_text(cell and float(cell)) for cell in text.to_pylist()])
    if kind in (pa.string(), pa.large_string(), pa.null()) or pa.types.is_integer(kind):
        return arrays.without_empties(column.cast(pa.string()).fill_null(arrays.scalar("")))
    if pa.types.is_timestamp(kind) and kind.tz is None:
        text = (column if with_times else column.cast(pa.date32())).cast(pa.string())
        # For a time such as infinity, Arrow writes "<value out of range>" where Python raises.
        if b"<" in bytes(arrays.bytes_of(text)):
            return _value_by_value(column)
        return pc.replace_substring_regex(text, r"\.0+$", "")
    if pa.types.is_decimal(kind):
        text = column.cast(pa.string())
        return _value_by_value(column) if b"E" in bytes(arrays.bytes_of(text)) else text
    encoded = column.dictionary_encode()
    return _value_by_value(encoded.dictionary).take(encoded.indices)


def _value_by_value(column: pa.Array) -> pa.Array:
    return arrays.strings([cell_text(value) for value in column.to_pylist()])
