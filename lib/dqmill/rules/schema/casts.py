"""How each Table Schema type reads a cell: in SQL where it is common, else through tableschema."""

import json
import re
import warnings
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from dqmill.core import DqError, Node
from dqmill.rules.expressions import (
    PARSED_TIME,
    Expr,
    column,
    in_python,
    is_in,
    literal,
    shared,
    spelt_number,
    sql,
    without,
)
from dqmill.rules.patterns import regex_like
from dqmill.values import CURRENCY_SIGNS

TYPES = {
    "string": "text",
    "any": "anything",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "date": "a date",
    "time": "a time",
    "datetime": "a date and time",
    "year": "a year",
    "yearmonth": "a year and month",
    "duration": "an ISO 8601 duration",
    "object": "a JSON object",
    "array": "a JSON array",
    "list": "a list",
    "geopoint": "a point",
    "geojson": "GeoJSON",
}
TIME_FORMATS = {"date": "%Y-%m-%d", "time": "%H:%M:%S", "datetime": "%Y-%m-%dT%H:%M:%S"}
_FORMATS = {
    "string": ["default", "email", "uri", "binary", "uuid"],
    "geopoint": ["default", "array", "object"],
    "geojson": ["default", "topojson"],
}
_ATOM, _LABEL = r"[\w!#$%&'*+/=?^`{|}~-]+", r"[^\W_]+(?:-+[^\W_]+)*"
# tableschema looks only at an address's start, skips whatever is not base64, and takes any year.
_SHAPES = {
    "email": rf"{_ATOM}(?:\.{_ATOM})*@(?:{_LABEL}\.)+{_LABEL}(?<![0-9])",
    "binary": r"[A-Za-z0-9+/\s]*=?=?\s*",
    "yearmonth": r"\s*[0-9]{4}-[0-9][0-9]?\s*",
}
_TRUE, _FALSE = ["true", "True", "TRUE", "1"], ["false", "False", "FALSE", "0"]
# DuckDB has a year 0000, and Python has not.
_YEAR = "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_DAY = f"{_YEAR}-[0-9][0-9]?-[0-9][0-9]?"
_ZONE = "(?:Z|[+-](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?)?"
_CLOCK = rf"(?:[01]?[0-9]|2[0-3]):[0-5]?[0-9]:[0-5]?[0-9](?:\.[0-9]+)?{_ZONE}"
_DATETIME = f"{_DAY}T{_CLOCK}"
# How the reader or a warehouse spells a cell that has the type.
_TYPED = {
    "date": f"{_DAY}(?:[T ]00:00:00{_ZONE})?",
    "time": _CLOCK,
    "datetime": f"{_DAY}(?:[T ]{_CLOCK})?",
}
_TYPES_OF = {"date": {"date", "timestamp"}, "time": {"time"}, "datetime": {"date", "timestamp"}}
_PLAIN_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_ITEMS: dict[str, tuple[str, Callable[[str], object]]] = {
    "string": ("(?s).*", str),
    "integer": ("[-+]?[0-9]+", int),
    "number": (f"{_PLAIN_NUMBER}|(?i:nan|-?inf)", float),
    "boolean": ("|".join(_TRUE + _FALSE), _TRUE.__contains__),
    "date": (_DAY, date.fromisoformat),
    "time": (_CLOCK, time.fromisoformat),
    "datetime": (_DATETIME, datetime.fromisoformat),
}
# The sign stays, however it is written: -$7, $-7, ($7), 7-, 7 CR and CR 7 are all negative.
_NEGATIVES = (
    r"^[^-0-9]*\(([^-()]*[0-9][^-()]*)\)[^0-9]*$",
    r"^([^-]*[0-9])(?: ?-|(?:[^-0-9]*[^-0-9A-Za-z])?[Cc][Rr]\.?)\s*$",
    r"^\s*[Cc][Rr]([^-A-Za-z][^-]*)$",
)
# £1.5m is not 1.5. With a space and no currency, 1.5 m is a length.
_SCALED = (
    r"(?i)(?:[0-9][kmb]|[0-9] ?(?:bn|mn|mio|mrd|thousands?|[mb]illions?|lakhs?|crores?)"
    rf"|^[^0-9]*[^-+(.0-9 ].*[0-9] [kmb])(?:[ .)]|$)|[0-9] ?[kmb] ?[{CURRENCY_SIGNS}]"
)
_FARTHEST_ZONE = timedelta(hours=14)
_DIRECTIVES = {"%Y": _YEAR} | dict.fromkeys(["%m", "%d", "%H", "%M", "%S"], "[0-9][0-9]?")


class Cast(NamedTuple):
    """A column's typed value, null where a cell will not cast, and a constraint's in that type."""

    value: Expr
    constant: Callable[[Any], object]
    # For a number: its digits as plain text, for what a double cannot hold.
    digits: Expr | None = None
    # For a date in any format: its value if the day comes before the month.
    other_reading: Expr | None = None


def format_of(field: Node, kind: str) -> str:
    given = field["format"].get(str, "").removeprefix("fmt:") or "default"
    if kind in TIME_FORMATS:
        if given not in ("default", "any") and "%" not in given:
            raise field["format"].error(f'"{given}" is no format.', "Write it like %d/%m/%Y.")
        if "%" in given:
            with field["format"].blamed():
                require_readable(given)
        return given
    is_plain = given == "default" or kind not in _FORMATS
    return "default" if is_plain else field["format"].one_of(_FORMATS[kind])


def require_readable(form: str) -> None:
    try:
        datetime.strptime(datetime(2000, 1, 2, tzinfo=UTC).strftime(form), form)
    except (ValueError, re.error) as error:
        raise DqError(f"This format cannot be read back: {error}.") from None


def cast(field: Node, kind: str, name: str, types: frozenset[str]) -> Cast:
    """`types` are those that the column's cells had in their source. A format is for text only."""
    text, form = column(name), format_of(field, kind)
    if kind == "any" or (kind == "string" and form == "default"):
        return Cast(text, str)
    if kind in ("integer", "number", "year"):
        return _numeric(field, kind, text, types)
    if kind == "boolean":
        return _boolean(field, text, "boolean" in types)
    if kind == "list":
        return _list(field, name, "list" in types)
    is_typed = bool(types & _TYPES_OF.get(kind, set()))
    if kind in TIME_FORMATS and (value := _moment(text, kind, form, types)) is not None:
        return _temporal(kind, form, value)
    return _rare(kind, form, name, is_typed)


def _moment(text: Expr, kind: str, form: str, types: frozenset[str]) -> Expr | None:
    """None where only Python can read the format."""
    if form != "default":
        written = by_format(text, form)
    elif kind == "date":
        written = by_format(text, TIME_FORMATS[kind])
    elif kind == "time":
        written = _iso(text, kind, _CLOCK)
    else:
        # The commonest form is also the quickest to read.
        usual, other = by_format(text, f"{TIME_FORMATS[kind]}Z"), _iso(text, kind, _DATETIME)
        written = sql("COALESCE(:usual, :other)", usual=usual, other=other)
    if not types & _TYPES_OF[kind]:
        return written
    typed = _iso(text, kind, _TYPED[kind])
    if types <= _TYPES_OF[kind]:
        # A warehouse's own value serves, unless a date must prove to have no time of day.
        typed.meta[PARSED_TIME] = kind == "datetime" or types == {"date"}
        return typed
    return None if written is None else sql("COALESCE(:a, :b)", a=typed, b=written)


def _iso(text: Expr, kind: str, shape: str) -> Expr:
    whole = {
        "date": without(text, "[T ].*"),
        "time": sql("'1900-01-01 ' || :x", x=text),
        "datetime": text,
    }[kind]
    template = "CASE WHEN :ok THEN TRY_CAST(:x AS TIMESTAMP) END"
    return sql(template, ok=regex_like(text, f"^{shape}$"), x=whole)


def by_format(text: Expr, form: str) -> Expr | None:
    """The timestamp in a cell, for a format of digits that SQL reads as Python does."""
    parts = re.findall(r"%.?|[^%]+", form)
    directives = [part for part in parts if part[0] == "%"]
    if not directives or len(_DIRECTIVES.keys() & directives) < len(directives):
        return None
    shape = "".join(_DIRECTIVES.get(part) or _quoted(part) for part in parts)
    parsed = sql("TRY_STRPTIME(:x, :form)", x=text, form=form)
    value = sql("CASE WHEN :ok THEN :parsed END", ok=regex_like(text, f"^{shape}$"), parsed=parsed)
    if form == TIME_FORMATS["date"]:
        value = sql(
            "CASE WHEN :x LIKE '____-__-__' AND :x >= '0001' THEN TRY_CAST(:x AS DATE) "
            "ELSE CAST(:value AS DATE) END",
            x=text,
            value=value,
        )
    value.meta[PARSED_TIME] = True
    return value


def _quoted(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def _numeric(field: Node, kind: str, cell: Expr, types: frozenset[str]) -> Cast:
    text = cell
    group, point = field["groupChar"].get(str, ""), field["decimalChar"].get(str, ".")
    if not point or point == group:
        raise field["decimalChar"].error("decimalChar must be given, and differ from groupChar.")
    if group.isspace():
        text = sql("REPLACE(REPLACE(:x, '\u00a0', :mark), '\u202f', :mark)", x=text, mark=group)
    if group:
        text = _ungrouped(text, group, point)
    if point != ".":
        # Where the mark is a comma, 1.234 may well be a thousand, so it is no number.
        text = sql("REPLACE(REPLACE(:x, '.', '.?.'), :point, '.')", x=text, point=point)
    if not field["bareNumber"].get(bool, True):
        text = _with_its_sign(text)
        around = r"^[^-0-9]*?(-?)[^-0-9]*?(\.?[0-9](?:.*[0-9])?)[^0-9]*$"
        text = sql("REGEXP_REPLACE(:x, :around, :kept)", x=text, around=around, kept=r"\1\2")
    if types & {"integer", "number"} and (text is not cell or kind != "number"):
        # JSON and decimal columns spell a whole number as 10.0.
        typed = cell if kind == "number" else without(cell, r"\.0+$")
        is_plain = regex_like(cell, f"^{_PLAIN_NUMBER}$")
        text = sql("CASE WHEN :plain THEN :typed ELSE :x END", plain=is_plain, typed=typed, x=text)
    if kind == "number":
        # DuckDB would read 1_0 as ten.
        value = sql(
            "CASE WHEN NOT CONTAINS(:x, '_') THEN "
            "COALESCE(TRY_CAST(:x AS DOUBLE), TRY_CAST(:bare AS DOUBLE)) END",
            x=text,
            bare=without(text, r"^[\s\pZ]+|[\s\pZ]+$"),
        )
    else:
        shape = regex_like(text, r"^[0-9]{4}$" if kind == "year" else r"^\s*[+-]?[0-9]+\s*$")
        value = sql("CASE WHEN :ok THEN TRY_CAST(:x AS DOUBLE) END", ok=shape, x=text)

    def constant(given: Any) -> int | float:
        plain = given.replace(group, "").replace(point, ".") if isinstance(given, str) else given
        exact = Decimal(str(plain))
        is_whole = exact.is_finite() and exact.adjusted() < 38 and exact == int(exact)
        return int(exact) if is_whole else float(exact)

    return Cast(
        shared(value) if kind == "year" else spelt_number(value, text, kind), constant, text
    )


def _with_its_sign(text: Expr) -> Expr:
    """With a minus in front of any negative, and null where a word scales the number."""
    signed = sql("REPLACE(REPLACE(:x, '\u2212', '-'), '\u2013', '-')", x=text)
    for negative in _NEGATIVES:
        signed = sql(
            "REGEXP_REPLACE(:x, :negative, :kept)", x=signed, negative=negative, kept=r"-\1"
        )
    return sql(
        "CASE WHEN NOT :marked THEN :x WHEN NOT :scaled THEN :signed END",
        marked=regex_like(text, "[-(A-Za-z\u2212\u2013]"),
        scaled=regex_like(text, _SCALED),
        signed=signed,
        x=text,
    )


def _ungrouped(text: Expr, group: str, point: str) -> Expr:
    """Null where the marks part no thousands: 1,50 is not 150. India writes 1,00,000."""
    mark, fraction = f"(?:{_quoted(group)})", f"(?:{_quoted(point)}[0-9]*)?(?:[eE][-+]?[0-9]+)?"
    before = "[0-9]" if group.isspace() else "(?:[0-9]|^[-+]?)"
    thousands = f"[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{2,3}})*{mark}[0-9]{{3}}"
    return sql(
        "CASE WHEN NOT :marked OR :sound THEN REPLACE(:x, :group, '') END",
        marked=regex_like(text, f"{before}{mark}+[0-9]"),
        sound=regex_like(text, f"^[^0-9]*{thousands}{fraction}[^0-9]*$"),
        x=text,
        group=group,
    )


def _boolean(field: Node, text: Expr, is_typed: bool) -> Cast:
    yes, no = field["trueValues"].names() or _TRUE, field["falseValues"].names() or _FALSE
    if is_typed:
        yes, no = [*yes, "true", "True", "TRUE"], [*no, "false", "False", "FALSE"]
    trimmed = sql("TRIM(:x)", x=text)
    value = sql(
        "CASE WHEN :yes THEN TRUE WHEN :no THEN FALSE "
        "WHEN :padded_yes THEN TRUE WHEN :padded_no THEN FALSE END",
        yes=is_in(text, yes),
        no=is_in(text, no),
        padded_yes=is_in(trimmed, yes),
        padded_no=is_in(trimmed, no),
    )
    meanings = {True: True, False: False} | dict.fromkeys(yes, True) | dict.fromkeys(no, False)
    return Cast(shared(value), meanings.__getitem__)


def _temporal(kind: str, form: str, value: Expr) -> Cast:
    def constant(given: Any) -> date:
        try:
            moment = datetime.strptime(
                str(given), TIME_FORMATS[kind] if form == "default" else form
            )
        except ValueError:
            moment = datetime.fromisoformat(f"1900-01-01 {given}" if kind == "time" else str(given))
        return moment.date() if kind == "date" else moment

    if kind == "date":
        value = sql("CAST(:x AS DATE)", x=value)
    return Cast(shared(value), constant)


def _list(field: Node, name: str, is_typed: bool) -> Cast:
    shape, read = _ITEMS[field["itemType"].one_of(_ITEMS, "string")]
    if not (delimiter := field["delimiter"].get(str, ",")):
        raise field["delimiter"].error("A delimiter cannot be empty.")

    def canonical(given: Any) -> str | None:
        try:
            if isinstance(given, str):
                is_array = is_typed and given.startswith("[")
                given = json.loads(given) if is_array else given.split(delimiter)
            items = [str(item) if read is str else str(item).strip() for item in given]
            if all(re.fullmatch(shape, item) for item in items):
                return json.dumps([_canonical(read(item)) for item in items])
        except (ValueError, ArithmeticError, RecursionError):
            pass
        return None

    return Cast(in_python(name, canonical), partial(_constant, canonical))


def _constant(canonical: Callable[[Any], str | None], given: Any) -> str:
    if (text := canonical(given)) is None:
        raise DqError("unreadable")
    return text


def _rare(kind: str, form: str, name: str, is_typed: bool) -> Cast:
    """The value is text that sorts and compares as the cast values do."""
    from tableschema import config, types

    shape = _SHAPES.get(form if kind == "string" else kind)

    def canonical(given: Any, day_first: bool = False) -> str | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                if is_typed and re.fullmatch(_TYPED[kind], str(given)):
                    return _canonical(_in_any_format(kind, str(given), False))
                if form == "any":
                    return _canonical(_in_any_format(kind, str(given), day_first))
                if kind == "time" and "%z" in form:
                    return _canonical(datetime.strptime(str(given), form).timetz())
                if shape and not re.fullmatch(shape, str(given)):
                    return None
                value = getattr(types, f"cast_{kind}")(form, given)
            return None if value == config.ERROR else _canonical(value)
        except (RecursionError, ValueError, ArithmeticError):
            return None

    is_unordered = form == "any" and kind != "time"
    other = in_python(name, partial(canonical, day_first=True)) if is_unordered else None
    return Cast(in_python(name, canonical), partial(_constant, canonical), other_reading=other)


def _in_any_format(kind: str, text: str, day_first: bool) -> date | time | str:
    """dateutil fills what is absent from a default, so 5 or May would pass for a date.

    A year or a month of one, such as 1850-01, stands for its first day. A time keeps a zone's
    name after a space, since the name does not settle its offset: IST is Irish, Indian or Israeli.
    """
    from dateutil.parser import parse

    day_first = day_first and not re.match(r"\s*[0-9]{4}", text)
    defaults = (
        [datetime(2000, 1, 1, 0), datetime(2000, 1, 1, 1)]
        if kind == "time"
        else [datetime(2000, 1, 1), datetime(2004, 3, 3)]
    )
    # It would put GMT+3 west of Greenwich, and know a zone's name only if it is the machine's.
    text = re.sub(r"(?:GMT|UTC) ?(?=[-+][0-9])", "", text)
    zones: list[str] = []

    def offset_of(zone: str | None, offset: int | None) -> int | None:
        zones.extend([zone] if zone and offset is None else [])
        return offset

    moment, again = (
        parse(text, default=d, dayfirst=day_first, tzinfos=offset_of) for d in defaults
    )
    is_period = kind != "time" and moment.day != again.day and f"{again.year:04}" in text
    if moment != again and not (is_period and moment.year == again.year):
        raise ValueError
    if kind == "date":
        return moment.date()
    value = moment.timetz() if kind == "time" else moment
    return f"{value.isoformat()} {zones[0]}" if zones else value


def in_any_zone(value: Expr, operator: str, bound: str) -> Expr:
    """Whether a time of the format `any` meets a bound wherever its named zone, if any, may be."""
    if " " in bound:
        raise DqError("A zone's name settles no offset.", advice="Write it like -05:00.")
    margin = _FARTHEST_ZONE if operator[0] == ">" else -_FARTHEST_ZONE
    try:
        cleared = sql(
            f":x {operator} :far", x=value, far=(datetime.fromisoformat(bound) + margin).isoformat()
        )
    except (ValueError, OverflowError):
        # A time of day could be any other.
        cleared = literal(False)
    return sql("NOT CONTAINS(:x, ' ') OR :cleared", x=value, cleared=cleared)


def _canonical(value: Any) -> str:
    if isinstance(value, time) and value.tzinfo:
        value = datetime.combine(date(2000, 1, 1), value).astimezone(UTC).time()
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, date | time):
        return value.isoformat()
    if hasattr(value, "totimedelta"):
        value = value.totimedelta(start=date(2000, 1, 1))
    if isinstance(value, timedelta):
        return f"{value.total_seconds() + 1e15:025.6f}"
    if hasattr(value, "month"):
        return f"{value.year:04}-{value.month:02}"
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=float)


def json_test(schema: dict[str, Any]) -> Callable[[str], bool]:
    """A test of a cell against a JSON Schema. References to other documents are never fetched."""
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    kind = jsonschema.validators.validator_for(schema)
    try:
        kind.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise DqError(f"This is not a JSON Schema: {error.message}.") from None
    validator = kind(schema, registry=Registry())

    def test(text: str) -> bool:
        try:
            return validator.is_valid(json.loads(text))
        except Unresolvable:
            return False

    return test
