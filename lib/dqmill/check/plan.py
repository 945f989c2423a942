"""The one query that answers, row by row, all that a table's rules can ask of a single row."""

from collections.abc import Iterable, Sequence

from dqmill.check.duck import Query
from dqmill.check.expressions import Expr
from dqmill.check.rules import Header, Rule, RuleSet
from dqmill.check.structure import structure_rules
from sqlglot import exp


class Plan:
    def __init__(self, header: Header, rule_sets: Sequence[RuleSet]) -> None:
        self.header = header
        self.whole, self.rules = _is_whole(rule_sets), rules_for(header, rule_sets)
        self.query = Query(header)
        # Each maps a rule to the name of an output of the query.
        self.flags: dict[Rule, str] = {}
        self.hashes: dict[Rule, str] = {}
        self.unselected: dict[Rule, str] = {}
        self.unchecked: dict[Rule, str] = {}
        # For each output, the number of its column if it is a flag that reads no other.
        self.column_of: dict[str, int | None] = {}
        self._outputs: dict[str, str] = {}
        for rule in self.rules:
            self._add(rule)

    def select(self, names: Iterable[str]) -> str:
        """The query for some of the outputs."""
        texts = {name: text for text, name in self._outputs.items()}
        return f"SELECT {', '.join(f'{texts[n]} AS {n}' for n in names)} FROM {self.query.rows}"

    def _add(self, rule: Rule) -> None:
        scope = [self._bind(part) for part in rule.scope]
        if rule.where is not None:
            self.unselected[rule] = self._output(f"{scope[0]} IS NOT TRUE", rule)
        if scope:
            self.unchecked[rule] = self._output(f"({' AND '.join(scope)}) IS NOT TRUE", rule)
        if rule.fails is None:
            return
        if rule.key:
            # An odd hash, which leaves 0 to mark the rows that the rule passes over.
            hashed = (
                f"CAST(HASH({', '.join(map(self._bind, rule.key))}) >> 32 AS UINT32) | 1::UINT32"
            )
            if scope:
                hashed = f"CASE WHEN {' AND '.join(scope)} THEN {hashed} ELSE 0::UINT32 END"
            self.hashes[rule] = self._output(hashed, None)
        elif not rule.fails.find(exp.Window):
            self.flags[rule] = self._output(" AND ".join([*scope, self._bind(rule.fails)]), rule)

    def _bind(self, expression: Expr) -> str:
        return f"({self.query.bind(expression)})"

    def _output(self, text: str, flagging: Rule | None) -> str:
        name = self._outputs.setdefault(text, f"o{len(self._outputs)}")
        is_alone = flagging and len(flagging.reads) == 1
        self.column_of[name] = (
            self.header.numbers[flagging.reads[0]] if flagging and is_alone else None
        )
        return name


def rules_for(header: Header, rule_sets: Sequence[RuleSet]) -> list[Rule]:
    own = [rule for rule_set in rule_sets for rule in rule_set.rules(header)]
    return [*structure_rules(header, whole=_is_whole(rule_sets), telling=_identifier(own)), *own]


def _is_whole(rule_sets: Sequence[RuleSet]) -> bool:
    return not rule_sets or any(rule_set.structure for rule_set in rule_sets)


def _identifier(rules: Sequence[Rule]) -> tuple[str, ...]:
    """Columns that the rules hold to be filled and unique, and so to tell most rows apart."""
    filled = {rule.columns for rule in rules if rule.name == "required-constraint"}
    keys = (rule.columns for rule in rules if rule.name == "unique-constraint")
    return next((key for key in keys if key[:1] in filled), ())
