"""Notices when datavalid itself would judge a file otherwise, and says so in a note.

datavalid lets pandas guess each column's type and its missing values. These rules do not.
"""

from collections.abc import Callable
from dataclasses import replace

from dqmill.rules.expressions import Expr, column, is_in, missing, number, sql
from dqmill.rules.patterns import regex_like
from dqmill.rules.rule import Facts, Judgement, Rule

_MISSING_TO_PANDAS = [
    *("#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
]
_WORDS = 'it takes words such as "NA" and "None" for blanks'


def noting(
    rule: Rule, reason: Callable[[Facts], str | None], verb: str = "would", /, **counts: Expr
) -> Rule:
    """Add a reason for which datavalid's verdict may be the opposite, and what it must count."""
    earlier = rule.judge

    def judge(facts: Facts) -> Judgement:
        verdict = earlier(facts) if earlier else Judgement()
        if not facts.selected or verdict.note or not (why := reason(facts)):
            return verdict
        opposite = "pass" if facts.failed else "fail"
        what = f"{rule.name} on {', '.join(rule.columns)}"
        return verdict._replace(note=f"datavalid {verb} {opposite} {what}: {why}.")

    return replace(rule, judge=judge, metrics={**rule.metrics, **counts})


def count_if(condition: Expr) -> Expr:
    return sql("COUNT(CASE WHEN :x THEN 1 END)", x=condition)


def with_missing_words(rule: Rule) -> Rule:
    def reason(facts: Facts) -> str | None:
        return _WORDS if facts.metrics["words"] and not facts.failed else None

    return noting(rule, reason, words=count_if(_is_missing_word(rule)))


def with_excused_words(rule: Rule) -> Rule:
    def reason(facts: Facts) -> str | None:
        return _WORDS if 0 < facts.failed == facts.metrics["excused"] else None

    excused = sql("CASE WHEN :word THEN :fails END", word=_is_missing_word(rule), fails=rule.fails)
    return noting(rule, reason, excused=count_if(excused))


def with_guessed_keys(rule: Rule) -> Rule:
    text = column(rule.columns[0])

    def reason(facts: Facts) -> str | None:
        counts = facts.metrics
        if facts.failed:
            return None
        if counts["blanks"] + counts["words"] > 1:
            return "it counts blank cells as duplicates"
        is_numeric = counts["numbers"] == facts.checked
        return (
            "it reads 007 and 7 as one" if is_numeric and counts["apart"] < facts.checked else None
        )

    return noting(
        rule,
        reason,
        blanks=count_if(missing(text)),
        words=count_if(_is_missing_word(rule)),
        numbers=sql("COUNT(:x)", x=number(text)),
        apart=sql("COUNT(DISTINCT :x)", x=number(text)),
    )


def with_guessed_numbers(rule: Rule, *, only_if_respelt: bool) -> Rule:
    """In a column of digits datavalid sees numbers, which equal no option and lose their zeros."""
    text = column(rule.columns[0])

    def reason(facts: Facts) -> str | None:
        if facts.failed or not 0 < facts.checked == facts.metrics["numbers"]:
            return None
        if not only_if_respelt:
            return "it reads the column as numbers, and no number equals an option"
        is_whole_pattern = rule.expected.endswith("$")
        if facts.metrics["padded"] or (is_whole_pattern and facts.checked < facts.selected):
            return "it reads the column as numbers, so it is likely to see 02134 as 2134 or 2134.0"
        return None

    padded = count_if(regex_like(text, "^0[0-9]"))
    return noting(rule, reason, numbers=sql("COUNT(:x)", x=number(text)), padded=padded)


def with_ungrouped_rows(rule: Rule, groups: list[str]) -> Rule:
    def reason(facts: Facts) -> str | None:
        keys = [[row["cells"].get(name, "") for name in groups] for row in facts.sample]
        skipped = keys and all({None, *_MISSING_TO_PANDAS} & set(key) for key in keys)
        return 'it skips rows whose group is blank or a word such as "NA"' if skipped else None

    return noting(rule, reason) if groups else rule


def _is_missing_word(rule: Rule) -> Expr:
    return is_in(column(rule.columns[0]), _MISSING_TO_PANDAS)
