"""Expectations on how each value of a column is written, and on its type.

A cell of text has a type if it casts to it; a typed column, by its dtype.
"""

import json
import re
from dataclasses import replace
from datetime import datetime
from typing import Any

from dqmill.core import DqError
from dqmill.rules import expressions as ex
from dqmill.rules.expectations.catalogue import expectation
from dqmill.rules.expectations.values import each_value
from dqmill.rules.expressions import Expr, all_of, any_of, present, sql, unless
from dqmill.rules.patterns import matches, regex_like
from dqmill.rules.rule import Facts, Judgement, Rule, listed
from dqmill.rules.schema.casts import by_format, json_test, require_readable

# The names of Python, NumPy, pandas, Spark and SQL, lower-cased, without size or "type".
_FAMILIES = {
    "integer": "int integer uint long short byte bigint smallint tinyint byteint",
    "number": "float double doubleprecision real decimal numeric number bignumeric",
    "text": "str string object o unicode text varchar nvarchar char character charactervarying",
    "boolean": "bool boolean",
    "date": "date datetime timestamp datetimetz datetimetzd timestampntz timestamptz",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_BY_DTYPE_KIND = {"i": "integer", "u": "integer", "f": "number", "b": "boolean", "M": "date"}


@expectation
def expect_column_values_to_match_regex(column: str, regex: str) -> Rule:
    return expect_column_values_to_match_regex_list(column, [regex])


@expectation
def expect_column_values_to_not_match_regex(column: str, regex: str) -> Rule:
    return expect_column_values_to_not_match_regex_list(column, [regex])


@expectation
def expect_column_values_to_match_regex_list(
    column: str, regex_list: list[str], match_on: str = "any"
) -> Rule:
    return _matching(
        column, regex_list, [matches(column, r, "search") for r in regex_list], match_on
    )


@expectation
def expect_column_values_to_not_match_regex_list(column: str, regex_list: list[str]) -> Rule:
    return _matching(column, regex_list, [matches(column, r, "search") for r in regex_list], None)


@expectation
def expect_column_values_to_match_like_pattern(
    column: str, like_pattern: str, escape: str | None = None
) -> Rule:
    return expect_column_values_to_match_like_pattern_list(column, [like_pattern], "any", escape)


@expectation
def expect_column_values_to_not_match_like_pattern(
    column: str, like_pattern: str, escape: str | None = None
) -> Rule:
    return expect_column_values_to_not_match_like_pattern_list(column, [like_pattern], escape)


@expectation
def expect_column_values_to_match_like_pattern_list(
    column: str, like_pattern_list: list[str], match_on: str = "any", escape: str | None = None
) -> Rule:
    tests = [_like(column, pattern, escape) for pattern in like_pattern_list]
    return _matching(column, like_pattern_list, tests, match_on)


@expectation
def expect_column_values_to_not_match_like_pattern_list(
    column: str, like_pattern_list: list[str], escape: str | None = None
) -> Rule:
    tests = [_like(column, pattern, escape) for pattern in like_pattern_list]
    return _matching(column, like_pattern_list, tests, None)


def _matching(column: str, patterns: list[str], tests: list[Expr], match_on: str | None) -> Rule:
    if not patterns:
        raise DqError("List at least one pattern.")
    if match_on not in ("any", "all", None):
        raise DqError('match_on must be "any" or "all".')
    good = all_of(tests) if match_on == "all" else any_of(tests)
    which = f"{match_on or 'any'} of " if len(patterns) > 1 else ""
    words = f"{'' if match_on else 'not '}match {which}{listed(patterns)}"
    return each_value(column, words, good if match_on else unless(good))


def _like(column: str, pattern: str, escape: str | None) -> Expr:
    """As a regular expression, because engines disagree about LIKE's case and escapes."""
    tokens = re.findall(f"{re.escape(escape)}.|." if escape else ".", str(pattern), re.DOTALL)
    parts = ({"%": ".*", "_": "."}.get(token) or rf"\x{{{ord(token[-1]):x}}}" for token in tokens)
    return regex_like(ex.column(column), f"(?s)^{''.join(parts)}$")


@expectation
def expect_column_values_to_match_strftime_format(column: str, strftime_format: str) -> Rule:
    require_readable(strftime_format)
    if (parsed := by_format(ex.column(column), strftime_format)) is not None:
        good = present(parsed)
    else:
        good = ex.accepted_by(column, lambda text: datetime.strptime(text, strftime_format))
    return each_value(column, f"be a date like {strftime_format}", good)


@expectation
def expect_column_values_to_be_dateutil_parseable(column: str) -> Rule:
    from dateutil.parser import parse

    good = ex.accepted_by(column, lambda text: parse(text, ignoretz=True))
    return each_value(column, "be a date", good)


@expectation
def expect_column_values_to_be_json_parseable(column: str) -> Rule:
    return each_value(column, "be JSON", ex.accepted_by(column, lambda text: [json.loads(text)]))


@expectation
def expect_column_values_to_match_json_schema(column: str, json_schema: dict[str, Any]) -> Rule:
    good = ex.accepted_by(column, json_test(json_schema))
    return each_value(column, "be valid by the JSON Schema", good)


@expectation
def expect_column_values_to_be_of_type(column: str, type_: str) -> Rule:
    return expect_column_values_to_be_in_type_list(column, [type_])


@expectation
def expect_column_type_to_be(column: str, type_: str) -> Rule:
    return expect_column_values_to_be_in_type_list(column, [type_])


@expectation
def expect_column_values_to_be_in_type_list(column: str, type_list: list[str] | None) -> Rule:
    families = set(map(_family, type_list)) if type_list is not None else set(_FAMILIES)
    good = any_of(_is_of(family, ex.column(column)) for family in sorted(families))

    def judge(facts: Facts) -> Judgement:
        frame = facts.layout.source.frame
        if frame is None:
            return Judgement()
        dtype = frame.dtypes.iloc[facts.layout.header.names.index(column)]
        name = dtype.type.__name__
        family = _BY_DTYPE_KIND.get(dtype.kind)
        fits = family is None or family in families
        return Judgement(fits, f"the column is of type {name}", {"observed_value": name})

    words = f"be of the type {listed(type_list or [])}"
    return replace(each_value(column, words, good), judge=judge)


def _family(name: str) -> str:
    plain = re.sub(r"[(\[].*|[\d_ ]|^(np|numpy|pd|pandas)\.", "", str(name).lower())
    for spelling in (plain, plain.removesuffix("type"), plain.removesuffix("dtype")):
        if family := _FAMILY_OF.get(spelling):
            return family
    advice = "Use int, float, str, bool or datetime, or their names in pandas, Spark or SQL."
    raise DqError(f'The type "{name}" is not known.', advice=advice)


def _is_of(family: str, text: Expr) -> Expr:
    return {
        "integer": regex_like(text, r"^\s*[+-]?[0-9]+\s*$"),
        "number": sql("TRY_CAST(:x AS DOUBLE) IS NOT NULL", x=text),
        "text": present(text),
        "boolean": sql("LOWER(:x) IN ('true', 'false')", x=text),
        "date": present(ex.timestamp(text)),
    }[family]
