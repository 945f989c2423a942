"""The rules of one Table Schema field."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from dqmill.core import DqError, Node
from dqmill.rules.documents import refuse_misspelt
from dqmill.rules.expressions import (
    EXACT_IN_DOUBLE,
    Expr,
    accepted_by,
    all_of,
    column,
    in_python,
    is_in,
    literal,
    missing,
    number_like,
    present,
    repeats_earlier,
    shared,
    significant_digits,
    sql,
    unless,
)
from dqmill.rules.patterns import compile_pattern, matches
from dqmill.rules.rule import Rule, listed
from dqmill.rules.schema.casts import TIME_FORMATS, TYPES, cast, format_of, in_any_zone, json_test
from dqmill.values import is_missing

_BOUNDS = {
    "minimum": ("minimum-constraint", ">=", "at least"),
    "exclusiveMinimum": ("minimum-constraint", ">", "above"),
    "maximum": ("maximum-constraint", "<=", "at most"),
    "exclusiveMaximum": ("maximum-constraint", "<", "below"),
}
_LENGTHS = {
    "minLength": ("minimum-length-constraint", ">=", "at least"),
    "maxLength": ("maximum-length-constraint", "<=", "at most"),
}
_CONSTRAINTS = ["required", "unique", "pattern", "enum", "jsonSchema", *_BOUNDS, *_LENGTHS]
_KEYS = [
    *("name", "type", "format", "constraints", "missingValues", "categories"),
    *("groupChar", "decimalChar", "bareNumber", "trueValues", "falseValues"),
    *("delimiter", "itemType"),
]
_ORDERED = ("integer", "number", "date", "time", "datetime", "year", "yearmonth", "duration")
# XML Schema's [a-z-[aeiou]], which Python would take for one class and a bracket.
_SUBTRACTION = re.compile(r"(?<!\\)(\[(?:\\.|[^][\\])+)-(\[(?:\\.|[^][\\])+\])\]")


class Field:
    """A field of a schema, bound to the column of a table that holds it."""

    def __init__(
        self, node: Node, name: str, blanks: list[str], types: frozenset[str], *, in_key: bool
    ) -> None:
        self.name = name
        self._node = node
        refuse_misspelt(node, [*_KEYS, *_CONSTRAINTS], ["rdfType", "categoriesOrdered"])
        self._kind = node["type"].one_of(TYPES, "string")
        self._constraints = _constraints(node)
        self.required = self._constraints["required"].get(bool) or in_key
        self.unique = self._constraints["unique"].get(bool)
        self._cast = cast(node, self._kind, name, types)
        self.text = column(name)
        blanks = missing_values(node, blanks)
        self.filled = _filled(self.text, blanks)
        self.value = self._cast.value
        self._is_text = self.value == self.text
        if self._is_text and "" not in blanks:
            self.value = sql("COALESCE(:x, '')", x=self.text)
        if any(blanks):
            self.value = shared(sql("CASE WHEN :ok THEN :x END", ok=self.filled, x=self.value))

    def identity(self) -> list[Expr]:
        """Equal for equal values, such as 1 and 01, and never for two long numbers that differ."""
        digits = self._cast.digits
        return [self.value] if digits is None else [self.value, significant_digits(digits)]

    def as_text(self) -> Expr:
        """The value in one spelling, which for a whole number is that of a text field too."""
        if self._cast.digits is None:
            return sql("CAST(:x AS TEXT)", x=self.value)
        return sql(
            "CASE WHEN :x % 1 = 0 THEN CAST(TRY_CAST(:digits AS DECIMAL(38, 0)) AS TEXT) "
            "ELSE CAST(:x AS TEXT) END",
            x=self.value,
            digits=self._cast.digits,
        )

    def rules(self) -> Iterator[Rule]:
        given = self._constraints
        if not self._is_text:
            fails = all_of([self.filled, missing(self.value)])
            advice = "Correct these cells, or change the field's type, format or missingValues."
            yield self._rule("type-or-format-error", self._described(), fails, advice=advice)
        if self.required:
            is_plain = self.filled == present(self.text)
            blank = missing(self.text) if is_plain else unless(self.filled)
            advice = "Fill these cells, or make the field optional."
            yield self._rule("required-constraint", "filled", blank, advice=advice)
        if given["pattern"]:
            with given["pattern"].blamed():
                pattern = _SUBTRACTION.sub(r"(?:(?!\2)\1])", given["pattern"].of(str))
                good = matches(self.name, pattern, "fullmatch")
            if self.value != self.text and self._is_text:
                # Where a blank is a value, it too must fit the pattern.
                fits = bool(compile_pattern(pattern).fullmatch(""))
                good = sql(
                    "CASE WHEN :x IS NULL THEN :fits ELSE :good END",
                    x=self.text,
                    fits=fits,
                    good=good,
                )
            yield self._demand(
                "pattern-constraint", f"of the pattern {given['pattern'].value}", good
            )
        if self.unique:
            yield unique_rule([self])
        for options in filter(None, [given["enum"], self._node["categories"]]):
            items = [o["value"] if _is_labelled(o, self._kind) else o for o in options.each()]
            values = list(map(self._constant, items))
            words = f"one of {listed([item.value for item in items])}"
            yield self._demand("enumerable-constraint", words, is_in(self._like(values), values))
        for key, (code, operator, words) in _BOUNDS.items():
            if given[key]:
                either = ", whether day or month comes first" * bool(self._cast.other_reading)
                anywhere = ", wherever a zone such as EST may lie" * self._may_name_zones
                words = f"{words} {given[key].value}{either}{anywhere}"
                yield self._demand(code, words, self._bound(key, operator))
        for key, (code, operator, words) in _LENGTHS.items():
            if given[key]:
                good = sql(f":x {operator} :n", x=self._length(), n=given[key].of(int))
                yield self._demand(code, f"{words} {given[key].value} long", good)
        if given["jsonSchema"]:
            with given["jsonSchema"].blamed():
                good = accepted_by(self.name, json_test(given["jsonSchema"].of(dict)))
            yield self._demand("type-or-format-error", "valid by its JSON Schema", good)

    def _described(self) -> str:
        form = format_of(self._node, self._kind)
        if form == "default":
            form = TIME_FORMATS.get(self._kind, form)
        if self._kind == "list":
            return f"a list, each item {TYPES[self._node['itemType'].get(str, 'string')]}"
        if form in ("default", "any"):
            return TYPES[self._kind]
        return f"{TYPES[self._kind]} {'like' if self._kind in TIME_FORMATS else 'of format'} {form}"

    def _bound(self, key: str, operator: str) -> Expr:
        node = self._constraints[key]
        if self._kind not in _ORDERED:
            raise node.error(f"A field of type {self._kind} has no {key}.", "Set the field's type.")
        bound = self._constant(node)
        if bound != bound:
            raise node.error("NaN is no bound.")
        readings = [x for x in (self._like([bound]), self._cast.other_reading) if x is not None]
        tests = [sql(f":x {operator} :bound", x=reading, bound=bound) for reading in readings]
        if self._may_name_zones and isinstance(bound, str):
            with node.blamed():
                tests += [in_any_zone(reading, operator, bound) for reading in readings]
        # SQL sorts NaN above every number, which would satisfy any minimum.
        if self._kind == "number" and operator[0] == ">":
            tests.append(sql("NOT ISNAN(:x)", x=self.value))
        return all_of(tests)

    @property
    def _may_name_zones(self) -> bool:
        return self._kind in ("time", "datetime") and format_of(self._node, self._kind) == "any"

    def _like(self, values: list[Any]) -> Expr:
        is_long = any(type(value) is int and abs(value) >= EXACT_IN_DOUBLE for value in values)
        digits = self._cast.digits
        return number_like(digits, values) if is_long and digits is not None else self.value

    def _length(self) -> Expr:
        if self._kind in ("array", "object", "list", "geojson"):
            read = self._cast.constant
            return sql("CAST(:x AS INT)", x=in_python(self.name, partial(_items, read)))
        return sql("LENGTH(COALESCE(:x, ''))", x=self.text)

    def _constant(self, node: Node) -> object:
        try:
            if self._kind == "string":
                node.of(str, int, float, date)
            return self._cast.constant(node.value)
        except (ValueError, ArithmeticError, LookupError, TypeError):
            raise node.error(f"{node.value!r} is not {self._described()}.") from None

    def _demand(self, code: str, words: str, good: Expr) -> Rule:
        return self._rule(code, words, all_of([present(self.value), unless(good)]))

    def _rule(self, code: str, words: str, fails: Expr, **more: Any) -> Rule:
        expected = f"each value must be {words}"
        return Rule(code, expected, (self.name,), fails=fails, after_structure=True, **more)


def unique_rule(fields: list[Field]) -> Rule:
    """A key that is wholly blank, or that has a cell of the wrong type, repeats nothing."""
    some = unless(all_of(missing(field.value) for field in fields))
    sound = [sql(":x IS NOT NULL OR NOT :filled", x=f.value, filled=f.filled) for f in fields]
    return Rule(
        "unique-constraint",
        f"no {'value' if len(fields) == 1 else 'combination'} may repeat an earlier one",
        tuple(field.name for field in fields),
        "Remove the copies, or give each row its own key.",
        applies=all_of([some, *sound]) if len(fields) > 1 else present(fields[0].value),
        fails=repeats_earlier(part for field in fields for part in field.identity()),
        key=tuple(field.value for field in fields),
        after_structure=True,
    )


def missing_values(node: Node, default: list[str]) -> list[str]:
    if not node["missingValues"]:
        return default
    items = node["missingValues"].each()
    words = [(item["value"] if _is_labelled(item, "") else item).of(str) for item in items]
    return ["" if is_missing(word) else word for word in words]


def _constraints(field: Node) -> dict[str, Node]:
    """People often write `required` beside `type`, where it can mean only one thing."""
    inside = replace(field["constraints"], value=field["constraints"].get(dict, {}))
    inside.only(_CONSTRAINTS, "constraint")
    for key in _CONSTRAINTS:
        if field[key] and inside[key] and field[key].value != inside[key].value:
            raise field[key].error('This contradicts what "constraints" says.')
    return {key: inside[key] or field[key] for key in _CONSTRAINTS}


def _is_labelled(option: Node, kind: str) -> bool:
    return isinstance(option.value, dict) and kind not in ("object", "geojson", "geopoint")


def _filled(text: Expr, blanks: list[str]) -> Expr:
    if not blanks:
        return literal(True)
    if not any(blanks):
        return present(text)
    return sql("NOT :x", x=is_in(sql("COALESCE(:x, '')", x=text), blanks))


def _items(read: Callable[[str], object], text: str) -> str | None:
    try:
        return str(len(json.loads(str(read(text)))))
    except (DqError, ValueError, TypeError, RecursionError):
        return None
