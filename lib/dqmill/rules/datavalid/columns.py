"""A column of `datavalid.yml`. Its options become rules under goodtables' codes."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Any

from dqmill.core import QUOTE_IT, Node
from dqmill.rules.datavalid import differences
from dqmill.rules.expressions import (
    Expr,
    among,
    column,
    compare,
    has_twin,
    missing,
    number,
    present,
    sql,
    unless,
)
from dqmill.rules.patterns import matches, regex_like
from dqmill.rules.rule import Rule, listed

_SWITCHES = ["unique", "no_na", "integer", "float", "title_case"]
_OPTIONS = [*_SWITCHES, "options", "range", "match_regex"]
# As in datavalid, one capital is enough, so that "Ludwig van Beethoven" passes.
_ALL_LOWER = r"^\p{Ll}[^ ]*( \p{Ll}[^ ]*)*$"


class Column:
    def __init__(self, node: Node) -> None:
        node.only(["name", "description", *_OPTIONS], "option")
        node.filled(_OPTIONS)
        self.name = str(node["name"].of(str, int))
        self.description: str = node["description"].get(str, "").strip()
        self.options: dict[str, Any] = {k: node[k].value for k in _OPTIONS if k in node.value}
        self._node = node
        self._text = column(self.name)
        self.rules = list(self._rules())

    def field(self) -> dict[str, Any]:
        """The nearest Table Schema field."""
        given = self.options
        is_number = given.get("float") or given.get("range")
        kind = "integer" if given.get("integer") else "number" if is_number else "string"
        constraints: dict[str, Any] = {}
        for option, constraint in (("no_na", "required"), ("unique", "unique")):
            if given.get(option):
                constraints[constraint] = True
        if given.get("options"):
            constraints["enum"] = [str(option) for option in given["options"]]
        if given.get("range"):
            constraints["minimum"], constraints["maximum"] = given["range"]
        if (pattern := given.get("match_regex")) and kind == "string":
            # datavalid anchors a pattern at the start only, and Table Schema at both ends.
            is_whole = pattern.startswith("(?") or (pattern.endswith("$") and "|" not in pattern)
            constraints["pattern"] = pattern if is_whole else f"({pattern}).*"
        described = {"description": self.description, "constraints": constraints}
        return {"name": self.name, "type": kind} | {k: v for k, v in described.items() if v}

    def _rules(self) -> Iterator[Rule]:
        node, text = self._node, self._text
        on = {switch for switch in _SWITCHES if node[switch].get(bool)}
        if "no_na" in on:
            rule = self._rule("required-constraint", "filled", fails=missing(text))
            advice = "Fill these cells, or remove no_na from the column."
            yield differences.with_missing_words(replace(rule, advice=advice))
        if "unique" in on:
            twins = has_twin([text])
            rule = self._rule("unique-constraint", "unique", fails=twins, key=(text,))
            advice = "Remove the copies, or give each row its own value."
            yield differences.with_guessed_keys(replace(rule, applies=present(text), advice=advice))
        if "integer" in on:
            yield self._demand("type-or-format-error", "a whole number", present(whole(text)))
        elif "float" in on or node["range"]:
            yield self._demand("type-or-format-error", "a number", present(number(text)))
        if node["range"]:
            yield from self._range(node["range"])
        if node["options"]:
            options = list(map(_option, node["options"].each()))
            words = f"one of {listed(options)}"
            rule = self._demand("enumerable-constraint", words, among(text, options))
            yield differences.with_guessed_numbers(rule, only_if_respelt=False)
        if "title_case" in on:
            good = sql("NOT :x", x=regex_like(text, _ALL_LOWER))
            yield self._demand("title-case", "in title case", good)
        if node["match_regex"]:
            with node["match_regex"].blamed():
                good = matches(self.name, pattern := node["match_regex"].value, "match")
            rule = self._demand("pattern-constraint", f"of the pattern {pattern}", good)
            yield differences.with_guessed_numbers(rule, only_if_respelt=True)

    def _range(self, node: Node) -> Iterator[Rule]:
        ends = [end.of(float) for end in node.each()]
        if len(ends) != 2 or not ends[0] <= ends[1]:
            raise node.error("A range is two numbers, the lower first.")
        below, above = compare(self._text, "<", ends[0]), compare(self._text, ">", ends[1])
        yield self._rule("minimum-constraint", f"at least {ends[0]}", fails=below)
        yield self._rule("maximum-constraint", f"at most {ends[1]}", fails=above)

    def _demand(self, code: str, words: str, good: Expr) -> Rule:
        rule = self._rule(code, words, applies=present(self._text), fails=unless(good))
        return differences.with_excused_words(rule)

    def _rule(self, code: str, words: str, **parts: Any) -> Rule:
        return Rule(code, f"each value must be {words}", (self.name,), **parts)


def whole(text: Expr) -> Expr:
    """The whole number in a cell. pandas writes 7 as 7.0 in a column that has a blank."""
    return sql("CASE WHEN :x = FLOOR(:x) THEN :x END", x=number(text))


def _option(node: Node) -> str | int | float:
    if isinstance(node.value, bool):
        raise node.error("An option must be text.", QUOTE_IT)
    # YAML also reads a bare 2020-01-31 as a date.
    return str(node.value) if type(node.value) is date else node.of(str, int, float)
