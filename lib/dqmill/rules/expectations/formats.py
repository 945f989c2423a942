"""Expectations on how each value of a column is written, and on its type.

A cell of text has a type if it casts to it; a typed column, by the type that it was declared with.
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
from dqmill.rules.rule import Facts, Header, Judgement, Rule, listed
from dqmill.rules.schema.casts import by_format, json_test, require_readable

# The names of Python, NumPy, pandas, Spark and SQL, lower-cased, without size or "type".
_FAMILIES = {
    "integer": "int integer uint long short byte bigint smallint tinyint byteint mediumint "
    "serial bigserial smallserial hugeint",
    "number": "float double doubleprecision real decimal numeric number bignumeric money "
    "smallmoney",
    "text": "str string object o unicode text varchar nvarchar char character charactervarying "
    "nchar ntext bpchar citext clob longtext mediumtext tinytext enum category categorical",
    "boolean": "bool boolean",
    "bit": "bit",
    "date": "date datetime timestamp datetimetz datetimetzd timestampntz timestamptz "
    "timestampltz smalldatetime datetimeoffset timestampwithtimezone timestampwithouttimezone m",
    "time": "time timetz timewithtimezone timewithouttimezone",
    "duration": "interval timedelta",
    "uuid": "uuid uniqueidentifier",
    "json": "json jsonb variant",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_CLOCK = r"[0-9]{1,2}:[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?"
_SHAPES = {
    "integer": r"^\s*[+-]?[0-9]+\s*$",
    "bit": "(?i)^(0|1|true|false)$",
    "time": r"^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?(Z|[-+][0-9:]+)?$",
    "duration": rf"^-?([0-9]+ days?(,? \+?{_CLOCK})?|[0-9]*{_CLOCK}|PT?[0-9][0-9.YMWDTHS]*)$",
    "uuid": "(?i)^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$",
}
_ON_TYPES = (
    "expect_column_values_to_be_of_type",
    "expect_column_type_to_be",
    "expect_column_values_to_be_in_type_list",
)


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
    named = {name: _family(name) for name in (_FAMILIES if type_list is None else type_list)}
    families = set(filter(None, named.values()))
    good = any_of(_is_of(family, column) for family in sorted(families))

    def judge(facts: Facts) -> Judgement:
        verdict, header = Judgement(), facts.layout.header
        declared = header.declared_type(column)
        family = _family(declared or "")
        if (frame := facts.layout.source.frame) is not None:
            declared = frame.dtypes.iloc[header.numbers[column]].type.__name__
        if declared:
            fits = family in (None, *families) or (family == "boolean" and "bit" in families)
            found = f"the column is of type {declared}"
            verdict = Judgement(fits, found, {"observed_value": declared})
        # Where a type that we know fits, one that we do not know changes nothing.
        unknown = [name for name in named if not named[name]]
        if unknown and (facts.failed or not verdict.passed or not families):
            advice = "Use int, float, str, bool or datetime, or their names in pandas or SQL."
            raise DqError(f'The type "{unknown[0]}" is not known.', advice=advice)
        return verdict

    words = f"be of the type {listed(type_list or [])}"
    return replace(each_value(column, words, good if families else ex.literal(True)), judge=judge)


def by_declared_type(rule: Rule, header: Header) -> Rule:
    """A warehouse cannot parse JSON as Python does, and need not where the column has a type."""
    if rule.name not in _ON_TYPES or rule.fails is None or header.format != "warehouse":
        return rule
    is_declared = _family(header.declared_type(rule.columns[0]) or "")
    return replace(rule, fails=ex.literal(False)) if is_declared else rule


def _family(name: str) -> str | None:
    inner = re.sub(r"^dtype\('(.*)'\)$", r"\1", str(name))
    plain = re.sub(r"[(\[].*|[\d_ <>]|^(np|numpy|pd|pandas)\.", "", inner.lower())
    spellings = (plain, plain.removesuffix("type"), plain.removesuffix("dtype"))
    return next(filter(None, map(_FAMILY_OF.get, spellings)), None)


def _is_of(family: str, column: str) -> Expr:
    text = ex.column(column)
    if family in _SHAPES:
        return regex_like(text, _SHAPES[family])
    if family == "json":
        return ex.accepted_by(column, lambda cell: [json.loads(cell)])
    return {
        "number": sql("TRY_CAST(:x AS DOUBLE) IS NOT NULL", x=text),
        "text": present(text),
        "boolean": sql("LOWER(:x) IN ('true', 'false')", x=text),
        "date": present(ex.timestamp(text)),
    }[family]
