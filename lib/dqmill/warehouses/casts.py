"""Casts of text that take the same cells on every engine, and never stop a query.

An engine's own try-cast cannot serve: PostgreSQL 15 has none, and Spark's takes "1d" for a number.
So a pattern decides what casts, and the engine converts only what the pattern lets through.
"""

import re

from dqmill.core import DqError
from dqmill.rules import Expr, regex_like, shared, sql, without
from sqlglot import exp

_SPACE = r"[\t-\r ]*"
_PLAIN_NUMBER = r"^-?[0-9]{1,40}(?:\.[0-9]{1,40})?$"
_DIGITS = "[0-9]+(?:_[0-9]+)*"
_MANTISSA = rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})"
_NUMBER = rf"^{_SPACE}[+-]?{_MANTISSA}(?:[eE][+-]?0*[0-9]{{1,4}})?{_SPACE}$"
_LEAP = "(?:0[48]|[2468][048]|[13579][26])"
_DAY = (
    "(?:(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])-"
    "(?:(?:0?[1-9]|1[0-2])-(?:0?[1-9]|1[0-9]|2[0-8])|(?:0?[13-9]|1[0-2])-(?:29|30)"
    f"|(?:0?[13578]|1[02])-31)|(?:[0-9]{{2}}{_LEAP}|{_LEAP}00)-0?2-29)"
)
_MINUTE, _SECOND = "(?:[01]?[0-9]|2[0-3]):[0-5]?[0-9]", ":[0-5]?[0-9]"
_OFFSET = "[+-](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?"
_ZONE = f" ?(?:Z|UTC|GMT|{_OFFSET})"
_PLAIN_TIME = rf"^{_DAY}(?:[T ]{_MINUTE}{_SECOND}(?:\.[0-9]{{1,6}})?)?$"
_TIME = rf"^ *{_DAY}(?:(?:T| +){_MINUTE}(?:{_SECOND}(?:\.[0-9]*)?)?(?:{_ZONE})?)? *$"
# Each step mends a spelling that some engine refuses or rounds, on the way to `_PLAIN_TIME`.
_TIME_REPAIRS = [
    ("^ +| *(?:Z|UTC|GMT)? *$", ""),
    ("^([0-9-]+)[T ]+([0-9]+:[0-9]+)([ +-].*|)$", r"\1 \2:00\3"),
    (r"^([0-9-]+)[T ]+([0-9:]+)\.?([0-9]{0,6})[0-9]* ?(.*)$", r"\1 \2.\3#\4"),
    (r"\.?#", ""),
    ("([+-][0-9][0-9])([0-9][0-9])$", r"\1:\2"),
]
_DIRECTIVES = {"%Y": "1900-", "%m": "1-", "%d": "1 ", "%H": "0:", "%M": "0:", "%S": "0"}


def try_cast(value: Expr, to: exp.DataType) -> Expr:
    text = sql("CAST(:x AS TEXT)", x=value)
    if to.is_type(*exp.DataType.TEXT_TYPES):
        return text
    if to.is_type(*exp.DataType.FLOAT_TYPES):
        return _double(text)
    if to.is_type("date"):
        return sql(
            "CASE WHEN :ok THEN CAST(:x AS DATE) END", ok=regex_like(text, f"^{_DAY}$"), x=text
        )
    if to.is_type(*exp.DataType.TEMPORAL_TYPES):
        return _timestamp(text)
    if to.is_type(*exp.DataType.INTEGER_TYPES):
        template = "CASE WHEN ABS(:x) < :most THEN CAST(ROUND(:x) AS BIGINT) END"
        return sql(template, x=shared(_double(text)), most=2.0 ** (31 if to.is_type("int") else 63))
    if to.is_type("decimal") and len(to.expressions) == 2:
        digits, places = (int(size.name) for size in to.expressions)
        template = f"CASE WHEN ABS(:n) < 1e{digits - places} THEN CAST(:x AS {to.sql()}) END"
        return sql(template, n=_double(text), x=_bare(text))
    raise DqError(f"it has no safe cast to {to.sql()}")


def strptime(text: Expr, form: str) -> Expr:
    """For a format whose directives are all digits."""
    parts = re.findall(r"%.?|[^%]+", form)
    found = [part for part in parts if part[0] == "%"]
    if not _DIRECTIVES.keys() >= set(found):
        raise DqError(f"it cannot read times like {form}")
    shape = ""
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        digits = "4" if part == "%Y" else "2" if following in _DIRECTIVES else "1,2"
        shape += f"([0-9]{{{digits}}})" if part in _DIRECTIVES else rf"\Q{part}\E"
    iso = "".join(
        rf"\{found.index(directive) + 1}{absent.lstrip('019')}" if directive in found else absent
        for directive, absent in _DIRECTIVES.items()
    )
    template = "CASE WHEN :fits AND :exists THEN CAST(:iso AS TIMESTAMP) END"
    rebuilt = shared(_replaced(text, f"^{shape}$", iso))
    fits, exists = regex_like(text, f"^{shape}$"), regex_like(rebuilt, _PLAIN_TIME)
    return sql(template, fits=fits, exists=exists, iso=rebuilt)


def _double(text: Expr) -> Expr:
    return sql(
        "CASE WHEN :plain THEN CAST(:x AS DOUBLE) "
        "WHEN :other AND LENGTH(:x) < 1000 THEN DQ_WIDE_DOUBLE(:bare) "
        "WHEN :endless THEN CASE WHEN :x LIKE '%-%' THEN :lowest ELSE :highest END "
        "WHEN :unknown THEN :nan END",
        x=text,
        plain=regex_like(text, _PLAIN_NUMBER),
        other=regex_like(text, _NUMBER),
        bare=_bare(text),
        endless=regex_like(text, f"(?i)^{_SPACE}[+-]?inf(?:inity)?{_SPACE}$"),
        unknown=regex_like(text, f"(?i)^{_SPACE}[+-]?nan{_SPACE}$"),
        lowest=float("-inf"),
        highest=float("inf"),
        nan=float("nan"),
    )


def _timestamp(text: Expr) -> Expr:
    repaired = text
    for pattern, replacement in _TIME_REPAIRS:
        repaired = _replaced(repaired, pattern, replacement)
    return sql(
        "CASE WHEN :plain THEN CAST(:x AS TIMESTAMP) "
        "WHEN :other THEN CAST(CAST(:repaired AS TIMESTAMPTZ) AS TIMESTAMP) END",
        x=text,
        plain=regex_like(text, _PLAIN_TIME),
        other=regex_like(text, _TIME),
        repaired=repaired,
    )


def _bare(number: Expr) -> Expr:
    return without(number, r"[\t-\r _]")


def _replaced(text: Expr, pattern: str, replacement: str) -> Expr:
    return sql("REGEXP_REPLACE(:x, :old, :new)", x=text, old=pattern, new=replacement)
