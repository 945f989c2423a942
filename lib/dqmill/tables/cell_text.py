"""How a typed value is spelled as a cell."""

import json
import math
from datetime import datetime, time, timedelta
from decimal import Decimal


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
