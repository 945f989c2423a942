"""A sample of a column, and what can be measured on it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from dqmill.match.learn.names import TITLES, short_forms
from dqmill.match.learn.values import Values, fold, words

SAMPLE = 600

PAYEE = "supplier|vendor|payee|recipient|beneficiary|contractor|merchant|grantee|creditor|donor"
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
    "name": r"^(full ?)?(name|nom|nombre|nome|naam)$",
    "person": r"\b(dob|born|birth\w*|gender|sex|badge|rank)\b",
    "date": r"\b(date|dob|born|birth ?(day|date)|year|datum|fecha)\b",
    "subject": r"\b(name|title)$|^product$",
    "organisation": r"^(company|business|firm|organi[sz]ation)( name)?$",
    # Ledger systems head the text that belongs to a code "Supplier ID(T)".
    "payee": rf"^(\w+ |name of )?({PAYEE})s?( legal)?( names?| text|( id)? t)?( \d)?$",
    "amount": r"\b(amount|amt|paid|spend)\b|^value$",
    "birth": r"birth|born|\b(d ?o ?b|yob|bday)\b|naissance|nacimiento|nascita|geburt|geboorte",
    "event": r"\b(year|hired?|start|end|paid|payment|filed|received|incident|transaction)\b|^date$",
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


@dataclass(frozen=True)
class Profile:
    """A column, with an even sample of its values."""

    name: str
    values: Values
    sample: list[str]
    sample_words: list[list[str]]

    @classmethod
    def of(cls, name: str, values: Values, sampled: np.ndarray) -> "Profile":
        codes = values.codes[sampled & (values.codes >= 0)]
        texts = fold(values.distinct.take(codes[:: len(codes) // SAMPLE + 1]))
        said = zip(texts.to_pylist(), words(texts).to_pylist(), strict=True)
        kept = [(text.strip(), plain.split()) for text, plain in said if plain]
        return cls(name, values, [text for text, _ in kept], [split for _, split in kept])

    @cached_property
    def header(self) -> str:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|[\W_]+", " ", self.name)
        return fold(pa.array([spaced.strip()]))[0].as_py()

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

    @cached_property
    def length(self) -> float:
        """Words in a value."""
        return float(np.mean([len(split) for split in self.sample_words]))

    @cached_property
    def holds_small_numbers(self) -> bool:
        return self.share(r"\d{1,5}") > 0.5

    @property
    def is_repetitive(self) -> bool:
        """Whether a few values, each seen often, cover nearly all rows."""
        common = sorted(Counter(self.sample).values(), reverse=True)[:60]
        return sum(count for count in common if count >= 3) >= 0.9 * len(self.sample)

    @property
    def could_be_names(self) -> bool:
        """Whether each value could be one person's whole name."""
        lists = self.share(r"(?s).*(;|\w \w+, .+ \w).*") > 0.3
        return 1.5 <= self.length < 4.5 and not lists and self.share_with(THING_WORDS) <= 0.15

    @cached_property
    def given_names(self) -> float:
        """The share of values with a known given name among their first words."""
        known = short_forms()
        names = [[word for word in split if word not in TITLES] for split in self.sample_words]
        return float(np.mean([any(len(w) > 2 and w in known for w in n[:3]) for n in names]))
