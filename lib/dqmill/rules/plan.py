"""The rules for a header, and the queries that answer all that they can ask of a single row."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from dqmill.rules.duck import RULES_A_QUERY
from dqmill.rules.expressions import form_of
from dqmill.rules.rule import Header, Rule, RuleSet
from dqmill.rules.sections import Flag, Output, Section
from dqmill.rules.structure import structure_rules
from sqlglot import exp


class _Wanted(NamedTuple):
    """A flag, what it is but for its column, and the map in which its rule finds its output."""

    flag: Flag
    form: Hashable
    rule: Rule
    outputs: dict[Rule, Output]


class QueryPlan:
    """Columns whose rules differ in nothing but the column's name share their SQL."""

    def __init__(self, header: Header, rule_sets: Sequence[RuleSet]) -> None:
        self.header = header
        self.whole, self.rules = _is_whole(rule_sets), rules_for(header, rule_sets)
        self.sections: list[Section] = []
        # The rows that fail a rule, that miss its `where`, and that it does not check.
        self.flags: dict[Rule, Output] = {}
        self.unselected: dict[Rule, Output] = {}
        self.unchecked: dict[Rule, Output] = {}
        by_column: dict[int, list[_Wanted]] = defaultdict(list)
        for rule in self.rules:
            for flag, outputs in self._flags_of(rule):
                form, names = form_of(flag.conditions)
                if exp.Window in form:
                    continue
                read = [header.numbers[name] for name in names]
                if len(read) == 1:
                    by_column[read[0]].append(_Wanted(flag, (flag.is_met, form), rule, outputs))
                else:
                    outputs[rule] = self._section().add_for_rows(flag, read)
        alike: dict[Hashable, dict[int, list[_Wanted]]] = defaultdict(dict)
        for number, own in by_column.items():
            for start in range(0, len(own), RULES_A_QUERY):
                some = own[start : start + RULES_A_QUERY]
                alike[start, *(wanted.form for wanted in some)][number] = some
        for columns in alike.values():
            self._add(columns)

    def _flags_of(self, rule: Rule) -> Iterator[tuple[Flag, dict[Rule, Output]]]:
        if rule.where is not None:
            yield Flag([rule.where], is_met=False), self.unselected
        if rule.scope:
            yield Flag(rule.scope, is_met=False), self.unchecked
        if rule.fails is not None and not rule.key:
            yield Flag([*rule.scope, rule.fails], is_met=True), self.flags

    def _add(self, columns: dict[int, list[_Wanted]]) -> None:
        first = next(iter(columns))
        flags = [wanted.flag for wanted in columns[first]]
        names = self._section(first).add_for_columns(flags, list(columns))
        for number, own in columns.items():
            for wanted, name in zip(own, names, strict=True):
                wanted.outputs[wanted.rule] = Output(name, number)

    def _section(self, column: int | None = None) -> Section:
        if not self.sections or not self.sections[-1].has_place_for(column):
            self.sections.append(Section(self.header, f"o{len(self.sections)}"))
        return self.sections[-1]


def rules_for(header: Header, rule_sets: Sequence[RuleSet]) -> list[Rule]:
    own = [rule for rule_set in rule_sets for rule in rule_set.rules(header)]
    has_key = any(rule.name == "unique-constraint" for rule in own)
    copies_warn = not has_key and any(rule_set.allows_copies for rule_set in rule_sets)
    return [*structure_rules(header, whole=_is_whole(rule_sets), copies_warn=copies_warn), *own]


def _is_whole(rule_sets: Sequence[RuleSet]) -> bool:
    return not rule_sets or any(rule_set.structure for rule_set in rule_sets)
