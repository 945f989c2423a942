"""What a whole column of dates shows: the order of the parts, the century, and spans of years."""

import re

from dqmill.clean.distinct import Distinct
from dqmill.clean.evidence import settle
from dqmill.clean.refusal import refuse
from dqmill.values import Readings

# From here on, a two-digit year is as likely to be a birth in the century before.
FIRST_DOUBTFUL_YEAR = "2030"
# A column that starts this late is nearer to the 2030s than to the 1930s.
RECENT_YEAR = "1985"
# The 1st to the 13th of a month hold one proof of their order, and eleven dates in doubt.
_DATES_A_PROOF_CARRIES = 11
_FEW_SLIPS, _SHARE_OF_SLIPS = 2, 0.01
_MEANINGS = {"DMY": "day first", "MDY": "month first"}
_TWO_YEARS = re.compile(r"((?:19|20)\d\d)(?:[-/](\d\d)|(?:19|20)(\d\d))")


def settle_order(distinct: Distinct, readings: list[Readings]) -> str:
    _refuse_year_first(distinct, readings)
    proofs, in_doubt = _evidence(readings)
    order = settle(distinct, proofs, in_doubt, _MEANINGS, "order")
    # One slip in a monthly series must not turn each of its years into twelve days of January.
    months = {getattr(readings[place], order)[5:7] for place in in_doubt}
    if len(months) == 1 and len(in_doubt) > _DATES_A_PROOF_CARRIES * len(proofs[order]):
        problem = f"had the {_MEANINGS[order]}, which would put the other dates all in one month"
        advice = 'Correct any slip, or pass order="DMY" or order="MDY".'
        refuse(distinct, proofs[order], problem, advice)
    return order


def refuse_other_order(distinct: Distinct, readings: list[Readings], order: str) -> None:
    """To blank the dates that are in the other order would keep just those that are misread."""
    if order not in _MEANINGS:
        return
    (other,) = _MEANINGS.keys() - {order}
    proofs, in_doubt = _evidence(readings)
    ours, theirs = (distinct.counts[proofs[each]].sum() for each in (order, other))
    if in_doubt and len(proofs[other]) > _FEW_SLIPS and theirs > _SHARE_OF_SLIPS * ours:
        problem = f"can only be read with the {_MEANINGS[other]}, so others would be misread"
        advice = f'Pass order="{other}". For a stack of files, pass per="source_file" and no order.'
        refuse(distinct, proofs[other], problem, advice)


def _evidence(readings: list[Readings]) -> tuple[dict[str, list[int]], list[int]]:
    """The places of the dates that fit only one order, and of those that each reads differently."""
    differing = [(place, both) for place, both in enumerate(readings) if both.DMY != both.MDY]
    proofs = {
        "DMY": [place for place, both in differing if not both.MDY],
        "MDY": [place for place, both in differing if not both.DMY],
    }
    return proofs, [place for place, both in differing if both.DMY and both.MDY]


def is_span(value: str) -> bool:
    found = _TWO_YEARS.fullmatch(value)
    return bool(found and int(found[2] or found[3]) == (int(found[1]) + 1) % 100)


def spans_of_years(distinct: Distinct, readings: list[Readings], order: str | None) -> list[int]:
    """Where `2011/12` or `20112012` is no date, since the column holds spans or nothing else."""
    spans = [place for place, value in enumerate(distinct.values) if is_span(value)]
    if not all(any(readings[place]) for place in spans):
        return spans
    only_spans = sum(map(any, readings)) == len(spans)
    return (
        spans
        if only_spans and not order and (len(spans) != 1 or "-" not in distinct.values[spans[0]])
        else []
    )


def refuse_doubtful_century(distinct: Distinct, dates: list[str | None]) -> None:
    late = [place for place, day in enumerate(dates) if day and day >= FIRST_DOUBTFUL_YEAR]
    values = distinct.values
    short = [n for n in late if str(dates[n])[:4] not in values[n] and not _is_number(values[n])]
    if short and not RECENT_YEAR <= min(filter(None, dates)) < FIRST_DOUBTFUL_YEAR:
        advice = (
            "Pass latest_year=, the last year that the column can hold: for births, the file's."
        )
        refuse(distinct, short, "may be in the 1930s or the 2030s", advice)


def _is_number(value: str) -> bool:
    return value.replace(".", "", 1).isdigit()


def _refuse_year_first(distinct: Distinct, readings: list[Readings]) -> None:
    """`21-03-08` to `21-03-30` are likelier days of one year than a day of many years."""
    short = {
        place: each
        for place, each in enumerate(readings)
        if each.DMY and each.DMY != each.YMD and not distinct.values[place][3:4].isalpha()
    }
    if not all(reading.YMD for reading in short.values()):
        return
    years_last = {str(reading.DMY)[:4] for reading in short.values()}
    years_first = {str(reading.YMD)[:4] for reading in short.values()}
    like_iso = all("-" in distinct.values[place] for place in short)
    if len(years_last) > (1 if like_iso else 3) * len(years_first):
        advice = 'Pass order="YMD", or else order="DMY" or order="MDY".'
        refuse(distinct, list(short), "may have the year first", advice)
