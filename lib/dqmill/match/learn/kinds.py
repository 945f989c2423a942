"""What a column holds, judged from a sample of its values and from its header."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from dqmill.match.learn.names import TITLES, short_forms
from dqmill.match.learn.values import Values, fold, words

NAME_KINDS = ("full_name", "given_name", "middle_name", "surname", "suffix", "alias")
OTHER_KINDS = ("date", "address", "place", "phone", "code", "number", "category", "text")
KINDS = (*NAME_KINDS, *OTHER_KINDS, "ignore")
SAMPLE = 600

# Everyday header words. They settle what the values leave open, and never overrule them.
HEADERS = {
    "given_name": r"\b(first|given|fore|christian|f) ?(name|nm)s?\b|^(first|given)$"
    r"|\b(prenom|vorname|voornaam)\b",
    "middle_name": r"\b(middle|m) ?(name|nm|initial)s?\b|^(middle|mi)$",
    "surname": r"\b(last|family|sur|l) ?(name|nm)s?\b|^(last|family)$"
    r"|\b(apellidos?|nachname|cognome|achternaam|sobrenome)\b",
    "suffix": r"\bsuffix\b",
    "alias": r"\bnick ?name\b",
    "full_name": r"\b(full ?name|person|candidate|officer|employee|member|patient|donor)\b",
    "date": r"\b(date|dob|born|birth ?(day|date)|year|datum|fecha)\b",
    "phone": r"\b(phone|telephone|tel|mobile|cell|fax)\b",
    "address": r"\b(address|addr|street|adresse)\b",
    "place": r"\b(city|town|village|suburb|county|place|zip|zipcode|post ?code|postal)\b",
    "number": r"\b(price|amount|cost|total|salary|age|lat|latitude|lon|lng|longitude|weight)\b",
}
STREET_WORDS = frozenset({
    "street", "st", "road", "rd", "avenue", "ave", "av", "boulevard", "blvd", "lane", "ln",
    "drive", "dr", "place", "pl", "court", "ct", "crescent", "way", "close", "square", "highway",
    "hwy", "terrace", "circuit", "parkway", "rue", "calle", "strasse",
})  # fmt: skip
THING_WORDS = frozenset({
    "and", "of", "for", "inc", "ltd", "llc", "llp", "plc", "co", "corp", "company", "limited",
    "group", "school", "center", "centre", "church", "hospital", "university", "college",
    "department", "services", "street", "road", "avenue", "park", "county",
})  # fmt: skip
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|(1[5-9]|20)\d\d[01]\d[0-3]\d"
    rf"|(\d\d?\w*[ -])?{_MONTH}[ -](\d\d?\w*,? )?\d\d(\d\d)?)([ t]\d\d?:.*)?"
)
_YEAR = r"(1[4-9]|20)\d\d"
_PHONE = r"(\+\d[\d ().-]{7,}|\(?\d{3}\)?[ .-]+\d{3}[ .-]\d{4}|0\d{2,4} \d{3,4} ?\d{3,4})"
_POSTCODE = r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{5}-\d{4}"
_AMOUNT = r"[-+]?[$£€]? ?\d[\d,]*(\.\d+)?"


@dataclass(frozen=True)
class Profile:
    """A column, with the same sample of rows as the others of its table."""

    name: str
    values: Values
    sample: list[str]
    sample_words: list[list[str]]

    @classmethod
    def of(cls, name: str, values: Values) -> "Profile":
        codes = values.codes[values.codes >= 0]
        texts = fold(values.distinct.take(codes[:: len(codes) // SAMPLE + 1]))
        said = zip(texts.to_pylist(), words(texts).to_pylist(), strict=True)
        kept = [(text.strip(), plain.split()) for text, plain in said if plain]
        return cls(name, values, [text for text, _ in kept], [split for _, split in kept])

    @property
    def header(self) -> str:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", self.name)
        return words(pa.array([spaced]))[0].as_py() or ""

    def says(self, kind: str) -> bool:
        return re.search(HEADERS[kind], self.header) is not None

    def share(self, pattern: str | re.Pattern[str]) -> float:
        matches = re.compile(pattern).fullmatch
        return sum(matches(text) is not None for text in self.sample) / len(self.sample)

    def share_with(self, vocabulary: frozenset[str]) -> float:
        return float(np.mean([not vocabulary.isdisjoint(split) for split in self.sample_words]))

    @property
    def filled(self) -> float:
        return float(np.mean(self.values.codes >= 0))

    @property
    def length(self) -> float:
        """Words in a value."""
        return float(np.mean([len(split) for split in self.sample_words]))

    @property
    def is_repetitive(self) -> bool:
        """Whether a few values, each seen often, cover nearly all rows."""
        common = sorted(Counter(self.sample).values(), reverse=True)[:60]
        return sum(count for count in common if count >= 3) >= 0.9 * len(self.sample)

    @property
    def given_names(self) -> float:
        """The share of values with a known given name among their first words."""
        known = short_forms()
        names = [[word for word in split if word not in TITLES] for split in self.sample_words]
        return float(np.mean([any(len(w) > 2 and w in known for w in n[:3]) for n in names]))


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
    if column.says("date") and column.share(rf"{_DATE.pattern}|\d{{8}}|{_YEAR}") > 0.5:
        return "date"
    if column.share(r"\S+@\S+|(https?://|www\.)\S+") > 0.7:
        return "code"
    if column.share(r"(?s).*\d.*") > 0.6:
        return _judge_digits(column)
    if column.share(r"[^\d]+") > 0.8 and (kind := _judge_name(column)):
        return kind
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
    lists = column.share(r"(?s).*(;|\w \w+, .+ \w).*") > 0.3
    likely = column.given_names > (0.1 if column.says("full_name") else 0.35)
    return "full_name" if likely and column.length < 4.5 and not lists else None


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
        words(Values(p.values.codes[rows], p.values.distinct).cells()).fill_null("").to_pylist()
        for p in [column, *others]
    )
    held = [set(" ".join(row).split()) for row in zip(*rest, strict=True)]
    return bool(np.mean([set(a.split()) <= b for a, b in zip(own, held, strict=True)]) > 0.8)
