"""Pay, as an amount and how often it is earned."""

import re

import pandas as pd
import pyarrow as pa
from dqmill.clean.batchwise import also_in_batches, by_kind
from dqmill.clean.distinct import Distinct
from dqmill.clean.money import amounts, kinds_of_amounts
from dqmill.clean.refusal import OnError
from dqmill.core import check_choice
from dqmill.values import LONGEST_VALUE, Mark, fold, read_form

_SPELLINGS = {
    "hourly": r"hourly|hour|hrly|hr|h|p[./]?h",
    "daily": r"daily|day|diem|p[./]?d",
    "biweekly": r"bi[- ]?w(?:ee)?kly|fortnight(?:ly)?|(?:two|2) weeks|other week",
    "weekly": r"weekly|week|wkly|wk|p[./]?w",
    "semimonthly": r"semi[- ]?monthly|twice (?:a month|monthly)",
    "monthly": r"monthly|month|mth|mo|pcm|p[./]?m",
    "quarterly": r"quarterly|quarter",
    "yearly": r"yearly|year|yr|annually|annuali[sz]ed|annual|annum|p[./]?a",
}
_FREQUENCY = re.compile(
    r"\(?(?:/ ?|(?<![a-z])(?:(?:per|an?|every|each) )?)(?:"
    + "|".join(f"(?P<{name}>{spellings})" for name, spellings in _SPELLINGS.items())
    + r")(?![a-z])\.?(?: (?:rate|salary|pay))?(?:\)|:)?"
)
# How long someone works, and not what they earn.
_DURATION = re.compile(r"\d+ ?(?:h|hr|hour|day|wk|week|mo|month|yr|year)\.?|[24] weekly")


@also_in_batches(by_kind(lambda values: kinds_of_amounts(_amounts_in(values.to_pylist()))))
def parse_salaries(
    series: pd.Series,
    frequency: str | None = None,
    decimal: Mark | None = None,
    *,
    mixed_currencies: bool = False,
    errors: OnError = "raise",
) -> pd.DataFrame:
    """`$18.50/hr` as the columns `salary` and `salary_frequency`.

    `frequency` is that of amounts that state none; without it, theirs stays blank.
    """
    check_choice("frequency", frequency, (None, *_SPELLINGS))
    distinct = Distinct.of(series)
    parts = [_split(value) for value in distinct.values]
    texts = pa.array([amount for amount, _ in parts], pa.large_string())
    salaries = distinct.spread(
        amounts(distinct, texts, decimal, errors, "a salary", mixed_currencies)
    )
    frequencies = distinct.spread([stated or frequency for _, stated in parts])
    frame = pd.DataFrame(
        {"salary": salaries, "salary_frequency": frequencies.mask(salaries.isna().to_numpy())}
    )
    frame.attrs = distinct.attrs
    return frame


@also_in_batches()
def parse_currencies(series: pd.Series) -> pd.Series:
    """The currency of each amount or salary: a code such as `GBP`, or a shared sign such as `$`."""
    return Distinct.of(series).map(lambda value: read_form(_split(value)[0]).currency)


def _amounts_in(values: list[str]) -> pa.Array:
    return pa.array([_split(value)[0] for value in values], pa.large_string())


def _split(value: str) -> tuple[str, str | None]:
    text = fold(value)
    if len(text) > LONGEST_VALUE or _DURATION.fullmatch(text):
        return text, None
    found = _FREQUENCY.search(text)
    # In the middle of digits, as in `7h30`, it is no frequency.
    if found and not (text[: found.start()].strip() and text[found.end() :].strip()):
        text = text[: found.start()] + text[found.end() :]
        return _thousands(text.strip(" ,")), found.lastgroup
    return _thousands(text), None


def _thousands(text: str) -> str:
    """`45k` and `45.5k` in full."""
    found = re.fullmatch(r"(\D*)(\d{1,4})(?:[.,](\d\d?))? ?k(\W*)", text)
    return f"{found[1]}{found[2]}{found[3] or '':0<3}{found[4]}" if found else text
