"""Expectations on types. A cell of text has a type if it casts to it; a typed column, by dtype."""

import re
from dataclasses import replace

from dqmill.core import DqError
from dqmill.rules import expressions as ex
from dqmill.rules.expectations.catalogue import expectation
from dqmill.rules.expectations.values import each_value
from dqmill.rules.expressions import Expr, any_of, present, sql
from dqmill.rules.patterns import regex_like
from dqmill.rules.rule import Facts, Rule, Verdict, listed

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
def expect_column_values_to_be_of_type(column: str, type_: str) -> Rule:
    return expect_column_values_to_be_in_type_list(column, [type_])


@expectation
def expect_column_type_to_be(column: str, type_: str) -> Rule:
    return expect_column_values_to_be_in_type_list(column, [type_])


@expectation
def expect_column_values_to_be_in_type_list(column: str, type_list: list[str] | None) -> Rule:
    families = set(map(_family, type_list)) if type_list is not None else set(_FAMILIES)
    good = any_of(_is_of(family, ex.column(column)) for family in sorted(families))

    def judge(facts: Facts) -> Verdict:
        frame = facts.layout.source.frame
        if frame is None:
            return Verdict()
        dtype = frame.dtypes.iloc[facts.layout.header.names.index(column)]
        name = dtype.type.__name__
        family = _BY_DTYPE_KIND.get(dtype.kind)
        fits = family is None or family in families
        return Verdict(fits, f"the column is of type {name}", {"observed_value": name})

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
