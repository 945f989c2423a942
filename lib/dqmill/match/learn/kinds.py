"""What a column holds, judged from a sample of its values and from its header."""

import re

import numpy as np
from dqmill.match.learn.profile import STREET_WORDS, THING_WORDS, Profile
from dqmill.match.learn.values import words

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


def judge_table(profiles: list[Profile], stated: dict[str, str]) -> dict[str, str]:
    """The kind of each column. One person's name is looked for; other names are text."""
    kinds = {p.name: stated.get(p.name) or _judge(p) for p in profiles}
    guessed = [p for p in profiles if p.name not in stated]
    for kind in NAME_KINDS:
        rivals = [p for p in guessed if kinds[p.name] == kind]
        rivals.sort(key=lambda p: _claim(p, kind), reverse=True)
        for loser in rivals[0 if kind in stated.values() else 1 :]:
            kinds[loser.name] = "text"
    if "given_name" in kinds.values() and "surname" not in kinds.values():
        _find_surname(profiles, kinds, stated)
    if not {"full_name", "surname"} & {*kinds.values()} and any(p.says("person") for p in profiles):
        # Few names of most languages are in the list of given names.
        for profile in guessed:
            if kinds[profile.name] == "text" and profile.says("name") and profile.could_be_names:
                kinds[profile.name] = "full_name"
                break
    whole = [p for p in guessed if kinds[p.name] == "full_name"]
    if whole and _names_a_bystander(whole[0], profiles, kinds):
        kinds[whole[0].name] = "text"
    named = [p for p in profiles if kinds[p.name] in NAME_KINDS]
    fullest = max((p.filled for p in profiles if kinds[p.name] != "ignore"), default=0)
    for profile in guessed:
        if kinds[profile.name] in ("text", "category") and _repeats(profile, named):
            kinds[profile.name] = "ignore"
        # A detail that few rows have tells more about where a row came from than who it is.
        if kinds[profile.name] in ("text", "category") and profile.filled < 0.45 * fullest:
            kinds[profile.name] = "ignore"
    return kinds


def _judge(column: Profile) -> str:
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
    if column.says("payee"):
        return "text"
    if column.is_repetitive or column.share(r"\w{1,2}") > 0.9:
        return "category"
    if column.share_with(STREET_WORDS) > 0.5:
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
    if column.says("place") or column.share_with(THING_WORDS) > 0.15:
        return None
    if column.length < 1.5:
        varied = len(set(column.sample)) > min(20, len(column.sample) / 2)
        return "given_name" if varied and column.given_names > 0.3 else None
    likely = column.given_names > (0.1 if column.says("full_name") else 0.35)
    return "full_name" if likely and column.could_be_names else None


def _claim(column: Profile, kind: str) -> tuple[float, ...]:
    filled = column.filled
    if kind == "full_name":
        return round(filled, 1), len(column.values.distinct)
    return column.says(kind), round(filled, 1), column.given_names


def _is_row_number(column: Profile) -> bool:
    """Whether the column only counts rows, so that two tables would agree on it by chance."""
    rows = len(column.values.codes)
    if len(column.values.distinct) < rows or rows < 3 or column.share(r"0|[1-9]\d{0,8}") < 1:
        return False
    numbers = [int(text) for text in column.sample]
    return max(numbers) - min(numbers) < rows and min(numbers) <= rows


def _find_surname(profiles: list[Profile], kinds: dict[str, str], stated: dict[str, str]) -> None:
    """Take the column of varied single words that stands nearest to the given names."""
    given = next(place for place, p in enumerate(profiles) if kinds[p.name] == "given_name")
    options = [
        (p.length > 1.25, abs(place - given), -len(p.values.distinct), p.name)
        for place, p in enumerate(profiles)
        if kinds[p.name] == "text" and p.name not in stated
        if p.length < 1.6 and p.share(r"[^\d]+") > 0.8
    ]
    if options:
        kinds[min(options)[-1]] = "surname"


def _names_a_bystander(column: Profile, profiles: list[Profile], kinds: dict[str, str]) -> bool:
    """Whether the name is of a director or a contact, and the row about something else."""
    texts = [p for p in profiles if kinds[p.name] == "text"]
    return column.filled < 0.5 or any(
        p.length > 1.8
        and p.given_names < 0.35
        and re.search(r"\b(name|title|company|business)\b", p.header)
        and len(p.values.distinct) >= len(column.values.distinct)
        for p in texts
    )


def _repeats(column: Profile, others: list[Profile]) -> bool:
    """Whether a column's words are those that the other columns of its row already hold."""
    if not others:
        return False
    rows = np.flatnonzero(column.values.codes >= 0)
    rows = rows[:: len(rows) // 200 + 1]
    own, *rest = (
        words(p.values.of_records(rows).cells()).fill_null("").to_pylist()
        for p in [column, *others]
    )
    held = [set(" ".join(row).split()) for row in zip(*rest, strict=True)]
    return bool(np.mean([set(a.split()) <= b for a, b in zip(own, held, strict=True)]) > 0.8)
