"""The `validation_tasks` of `datavalid.yml`. Each is one rule, under the task's name."""

from dataclasses import replace
from datetime import date

from dqmill.core import Node
from dqmill.rules.datavalid.columns import whole
from dqmill.rules.datavalid.differences import count_if, noting, with_ungrouped_rows
from dqmill.rules.expressions import (
    Expr,
    all_of,
    any_of,
    as_moment,
    column,
    compare,
    has_twin,
    missing,
    over,
    present,
    shared,
    sql,
    unless,
)
from dqmill.rules.orderings import ordering, rules_for_orderings
from dqmill.rules.rule import Facts, Rule, listed

DATE_TASKS = ["no_consecutive_date", "no_more_than_once_per_30_days", "valid_date"]
CHECKERS = ["unique", "empty", *DATE_TASKS]
_OPERATORS = {
    "equal": "=",
    "not_equal": "<>",
    "greater_than": ">",
    "less_than": "<",
    "greater_equal": ">=",
    "less_equal": "<=",
}
_PARTS = ["year_column", "month_column", "day_column"]
_NEXT_DAY = "COUNT(:day) OVER (ORDER BY :day RANGE BETWEEN 1 FOLLOWING AND 1 FOLLOWING) > 0"
_DAY_BEFORE = _NEXT_DAY.replace("FOLLOWING", "PRECEDING")
_WITHIN_30 = (
    ":day - LAG(:day) OVER (ORDER BY :day) <= 30 OR LEAD(:day) OVER (ORDER BY :day) - :day <= 30"
)


class ValidationTask:
    def __init__(self, node: Node) -> None:
        node.only(["name", "where", "group_by", "warn_only", *CHECKERS])
        node.filled(["where", "group_by", *CHECKERS])
        given = [checker for checker in CHECKERS if node[checker]]
        if len(given) != 1:
            raise node.error(f"A task needs exactly one of: {', '.join(CHECKERS)}.")
        self.name, self.checker = node["name"].of(str), given[0]
        self._compared: list[str] = []
        self._groups = [column(name) for name in node["group_by"].names()]
        where, when = self._condition(node["where"]) if node["where"] else (None, "")
        self._compared.clear()
        build = {"unique": self._unique, "empty": self._empty}.get(self.checker, self._dates)
        rule = build(node[self.checker])
        each = f" for each {listed(node['group_by'].names())}" if self._groups else ""
        if self.checker not in ("empty", "valid_date"):
            # Two rows that both lack a group's key do not belong together.
            rule = replace(rule, applies=all_of([rule.applies, *map(present, self._groups)]))
        rule = with_ungrouped_rows(rule, node["group_by"].names())
        warn_only = node["warn_only"].get(bool, False)
        expected = rule.expected + each + (when and f", where {when}")
        self.rule = replace(rule, where=where, warn_only=warn_only, expected=expected)
        self.rules = [self.rule, *rules_for_orderings(self.rule, where, rule.fails)]

    def _unique(self, node: Node) -> Rule:
        if not (names := node.names()):
            raise node.error("Name at least one column.")
        keys = [column(name) for name in names]
        rule = Rule(
            self.name,
            f"no two rows may share {listed(names)}",
            tuple(names),
            "Remove the copies, or correct what should tell them apart.",
            applies=any_of(map(present, keys)),
            fails=has_twin([*self._groups, *keys]),
            key=(*self._groups, *keys),
        )

        def reason(facts: Facts) -> str | None:
            differs = not self._groups and facts.selected - facts.checked > 1
            return "it counts blanks as duplicates" if differs and not facts.sample else None

        return noting(rule, reason)

    def _empty(self, node: Node) -> Rule:
        condition, words = self._condition(node)
        columns = tuple(dict.fromkeys(self._compared))
        advice = "Correct or remove these rows."
        return Rule(self.name, f"no row may have {words}", columns, advice, fails=condition)

    def _dates(self, node: Node) -> Rule:
        node.only(["date_from", *(["min_date"] if self.checker == "valid_date" else [])])
        node.filled(["min_date"])
        node["date_from"].only(_PARTS)
        names = tuple(node["date_from"][part].of(str) for part in _PARTS)
        cells = [column(name) for name in names]
        invalid, day = _invalid_date(cells, node["min_date"])
        fails, expected = invalid, "each date must exist and not lie in the future"
        if node["min_date"]:
            expected += f" or before {node['min_date'].value}"
        if self.checker != "valid_date":
            is_monthly = self.checker == "no_more_than_once_per_30_days"
            test = _WITHIN_30 if is_monthly else f"{_NEXT_DAY} OR {_DAY_BEFORE}"
            fails = any_of([invalid, over(test, self._groups, day=day)])
            apart = "within 30 days of each other" if is_monthly else "on consecutive days"
            expected += f", and no two rows may fall {apart}"
        advice = "Correct the dates, or remove the rows that should not be there."
        rule = Rule(self.name, expected, names, advice, None, any_of(map(present, cells)), fails)

        def reason(facts: Facts) -> str | None:
            if facts.metrics["partial"] and not facts.sample:
                return "it stops with an error at a blank month or day"
            return None

        rule = noting(rule, reason, partial=count_if(any_of(map(missing, cells))))
        if self.checker == "no_consecutive_date":
            why = "it compares dates only with the earliest of their group"
            rule = noting(rule, lambda facts: why if facts.sample else None, "may")
        return rule

    def _condition(self, node: Node) -> tuple[Expr, str]:
        """The test, and the same in words."""
        for word, join in (("and", all_of), ("or", any_of)):
            if node[word]:
                node.only([word])
                if not (parts := list(map(self._condition, node[word].each()))):
                    raise node[word].error("List at least one condition.")
                return join(t for t, _ in parts), f"({f' {word} '.join(w for _, w in parts)})"
        node.only(["column", "op", "value", "and", "or"])
        name, value = node["column"].of(str), node["value"].value
        chosen = Node(node["op"].of(str).lower(), node.file, node["op"].path).one_of(_OPERATORS)
        if not isinstance(value, date):
            node["value"].of(str, int, float, bool)
        self._compared.append(name)
        text, words = column(name), f"{name} {_OPERATORS[chosen]} {listed([value])}"
        if chosen == "not_equal":
            return unless(compare(text, "=", value)), words
        with node["value"].blamed():
            test = compare(text, _OPERATORS[chosen], value)
        return test if chosen == "equal" else ordering(test), words


def _invalid_date(cells: list[Expr], earliest: Node) -> tuple[Expr, Expr]:
    """Whether a date, perhaps lacking its day or month, is wrong; and a whole one's day number."""
    year, month, day = (sql("TRY_CAST(:x AS INT)", x=whole(cell)) for cell in cells)

    def as_date(year: Expr, month: Expr, day: Expr) -> Expr:
        parts = "CAST(:y AS TEXT) || '-' || CAST(:m AS TEXT) || '-' || CAST(:d AS TEXT)"
        template = f"CASE WHEN :y BETWEEN 1000 AND 9999 THEN TRY_CAST({parts} AS DATE) END"
        return shared(sql(template, y=year, m=month, d=day))

    def filled(*defaults: int) -> list[Expr]:
        template = "CASE WHEN :cell IS NULL THEN :default ELSE :part END"
        triples = zip(cells, defaults, (year, month, day), strict=True)
        return [sql(template, cell=c, default=d, part=p) for c, d, p in triples]

    # A blank part gets the value that is kindest to the others: a leap year, a long month.
    first = as_date(*filled(2000, 1, 1))
    wrong = [missing(first), sql(":x > :today", x=first, today=date.today())]
    if earliest:
        if not (limit := as_moment(earliest.value)):
            raise earliest.error("This must be a date like 1900-01-01.")
        y, m, d = filled(9999, 12, 31)
        last = sql("CAST(:y AS BIGINT) * 10000 + CAST(:m AS BIGINT) * 100 + :d", y=y, m=m, d=d)
        wrong.append(sql(":x < :limit", x=last, limit=int(limit.strftime("%Y%m%d"))))
    exact = as_date(year, month, day)
    return any_of(wrong), sql("DATEDIFF(:x, :epoch, DAY)", x=exact, epoch=date(1970, 1, 1))
