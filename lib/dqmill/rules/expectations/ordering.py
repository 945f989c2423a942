"""Comparing two cells, when no bound says of which kind they are."""

from dqmill.rules.expressions import LOCAL_DATE, Expr, number, significant_digits, sql, timestamp
from dqmill.rules.patterns import regex_like

SORTABLE = "Correct these cells. Only numbers, ISO dates and words have an order."
# As text, $900 would come after $1,000, and 9:00 after 10:00.
_AMOUNT = r"^[-+( ]*[$£€¥]?[-+ ]*[0-9][0-9., ]*[$£€¥%) ]*$"
UNORDERED = f"{LOCAL_DATE}|{_AMOUNT}|^[0-9]:[0-9][0-9]|^[0-9: ]+[AaPp][Mm]$"
_CODE = r"^0[0-9]"


def before(first: Expr, second: Expr, *, or_equal: bool) -> Expr:
    """Null unless both cells are numbers, both ISO dates, or both words."""
    less = "<=" if or_equal else "<"
    return sql(
        f"CASE WHEN COALESCE(:n1, :n2) IS NOT NULL THEN :n1 {less} :n2 "
        f"WHEN COALESCE(:t1, :t2) IS NOT NULL THEN :t1 {less} :t2 "
        f"WHEN NOT :odd1 AND NOT :odd2 THEN :first {less} :second END",
        n1=number(first),
        n2=number(second),
        t1=timestamp(first),
        t2=timestamp(second),
        odd1=regex_like(first, UNORDERED),
        odd2=regex_like(second, UNORDERED),
        first=first,
        second=second,
    )


def same(first: Expr, second: Expr) -> Expr:
    """1 equals 1.0, but the code 0042 is not 42."""
    return sql(
        "CASE WHEN :first = :second THEN TRUE "
        "WHEN :n1 = :n2 THEN :digits1 = :digits2 AND NOT :code1 AND NOT :code2 ELSE FALSE END",
        first=first,
        second=second,
        n1=number(first),
        n2=number(second),
        digits1=significant_digits(first),
        digits2=significant_digits(second),
        code1=regex_like(first, _CODE),
        code2=regex_like(second, _CODE),
    )
