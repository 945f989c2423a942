"""What a column holds, judged from a sample of its values and from its header."""

import re

from dqmill.match.learn.profile import STREET_WORDS, THING_WORDS, Profile

NAME_KINDS = ("full_name", "given_name", "middle_name", "surname", "suffix", "alias")
OTHER_KINDS = ("date", "address", "place", "phone", "code", "number", "category", "text")
KINDS = (*NAME_KINDS, *OTHER_KINDS, "ignore")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|(1[5-9]|20)\d\d[01]\d[0-3]\d"
    rf"|(\d\d?\w*[ -])?{_MONTH}[ -](\d\d?\w*,? )?\d\d(\d\d)?)([ t]\d\d?:.*)?"
)
_YEAR = r"(1[4-9]|20)\d\d"
_PHONE = r"(\+\d[\d ().-]{7,}|\(?\d{3}\)?[ .-]+\d{3}[ .-]\d{4}|0\d{2,4} \d{3,4} ?\d{3,4})"
_POSTCODE = r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{5}-\d{4}"
_AMOUNT = r"[-+]?[$£€]? ?\d[\d,]*(\.\d+)?"


def judge(column: Profile) -> str:
    if not column.sample or _is_row_number(column):
        return "ignore"
    if column.share(_DATE) > 0.7 or column.share(_YEAR) > 0.97:
        return "date"
    if column.says("date") and column.share(rf"{_DATE.pattern}|\d{{5}}|\d{{7,8}}|{_YEAR}") > 0.5:
        return "date"
    if column.share(r"\S+@\S+|(https?://|www\.)\S+") > 0.7:
        return "code"
    if column.share(r"(?s).*\d.*") > 0.6:
        return _judge_digits(column)
    if column.share(r"[^\d]+") > 0.8 and (kind := _judge_name(column)):
        return kind
    if any(map(column.says, ("payee", "organisation", "name"))):
        return "text"
    if column.is_repetitive or column.share(r"\w{1,2}") > 0.9:
        return "category"
    if column.share_with(STREET_WORDS) > (0.25 if column.says("address") else 0.5):
        return "address"
    return "place" if column.says("place") and column.length < 3 else "text"


def _judge_digits(column: Profile) -> str:
    if column.share(_PHONE) > 0.6 or (column.says("phone") and column.share(r"[^a-z]{6,}") > 0.6):
        return "phone"
    if column.share(_AMOUNT) > 0.9 and (column.says("number") or column.share(r".*[.$£€].*") > 0.3):
        return "number"
    if column.share(_POSTCODE) > 0.6 or (column.says("place") and column.length < 2.2):
        return "place"
    if column.length > 2 and (column.says("address") or column.share_with(STREET_WORDS) > 0.4):
        return "address"
    if column.is_repetitive:
        return "category"
    return "code" if column.share(r"\S+|[^a-z]+|(\S*\d\S* ?)+") > 0.8 else "text"


def _judge_name(column: Profile) -> str | None:
    said = [kind for kind in NAME_KINDS[1:] if column.says(kind)]
    if said and column.length < 1.9:
        return said[0]
    if column.says("place") or column.says("organisation") or column.share_with(THING_WORDS) > 0.15:
        return None
    if column.length < 1.5:
        varied = len(set(column.sample)) > min(20, len(column.sample) / 2)
        return "given_name" if varied and column.given_names > 0.3 else None
    likely = column.given_names > (0.1 if column.says("full_name") else 0.35)
    return "full_name" if likely and column.could_be_names else None


def _is_row_number(column: Profile) -> bool:
    """Whether the column only counts rows, so that two tables would agree on it by chance."""
    rows = len(column.values.codes)
    if len(column.values.distinct) < rows or rows < 3 or column.share(r"0|[1-9]\d{0,8}") < 1:
        return False
    numbers = [int(text) for text in column.sample]
    return max(numbers) - min(numbers) < rows and min(numbers) <= rows
