"""A sample of a column, and what can be measured on it."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.encoded import Values
from dqmill.values import (
    TITLES,
    date_keys,
    fold_cells,
    is_birth_column,
    is_latin,
    romanise,
    romanise_name,
    scripts_of,
    short_forms,
    word_keys,
    word_list,
    words_of,
)

SAMPLE = 600
# Shares of the sample. Real columns hold strays, so no test asks for every value.
HALF, MOSTLY, USUALLY, MOST, NEARLY_ALL = 0.5, 0.6, 0.7, 0.8, 0.9
# A column is not of people if these shares of its values name a thing, or list several names.
THINGS, LISTS = 0.15, 0.3
# Words in a person's whole name, on average.
SHORTEST_NAME, LONGEST_NAME = 1.5, 4.5

# The share of people whose first word another has too, and the most that share their last word.
RECURRING_NAMES, GENERIC, FEWEST_GENERIC = 0.25, 0.08, 6
# A first word that more of them have is no one's name, as Hotel or Lake.
GENERIC_FIRST = 0.25
# No digits, brackets or signs, and at most one comma.
_WHOLE_NAME = r"[^\d,()&/:+]+(,[^\d,()&/:+]+)?"

PAYEE = "supplier|vendor|payee|recipient|beneficiary|contractor|merchant|grantee|creditor|donor"
# What a header says of its column's part in a row, whatever the column's kind.
ROLES = {
    "name": rf"^(full ?)?({'|'.join(word_list('name_headers'))})$",
    "person": r"\b(dob|born|birth\w*|gender|sex|badge|rank)\b",
    "subject": r"\b(name|title)$|^product$",
    "organisation": r"^(company|business|firm|organi[sz]ation)( name)?$",
    "payee": rf"^(\w+ |name of )?({PAYEE})s?( legal)?( names?| text)?( \d)?$",
    "occasion": r"\b(incident|complaint|arrest|event|paid|payment|filed|received|transaction)\b",
    "employer": r"^(employing )?(agency|employer)( name)?$",
    "amount": r"\b(amount|amt|paid|spend)\b|^value$",
    "event": r"\b(year|hired?|start|end|paid|payment|filed|received|incident|transaction)\b|^date$",
}
THING_WORDS = frozenset(word_list("thing_words"))


@dataclass(frozen=True)
class Column:
    """A column, with an even sample of its values."""

    name: str
    values: Values
    # The sample as it was written, in lower case without accents, and as Latin words.
    cells: list[str]
    sample: list[str]
    sample_words: list[list[str]]
    # Other columns whose cells were taken into this one, as a month and a day are into a year.
    joined: tuple[str, ...] = ()
    # For a column of ages, the births that they imply, and the column or year that dates them.
    births: Values | None = None
    as_of: str = ""

    @classmethod
    def of(cls, name: str, values: Values, sampled: np.ndarray) -> "Column":
        codes = values.codes[sampled & (values.codes >= 0)]
        cells = values.distinct.take(codes[:: len(codes) // SAMPLE + 1])
        said = word_keys(cells)
        cells = pc.utf8_trim_whitespace(cells.filter(said.is_valid()))
        latin = said.drop_null().to_pylist()
        split = [
            own.split() if is_latin(own) else words_of(romanise_name(own)) or [own] for own in latin
        ]
        return cls(name, values, cells.to_pylist(), fold_cells(cells).to_pylist(), split)

    @cached_property
    def header(self) -> str:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|[\W_]+", " ", self.name)
        return fold_cells(pa.array([romanise(spaced.strip())]))[0].as_py()

    @cached_property
    def scripts(self) -> frozenset[str]:
        return scripts_of(self.cells)

    def header_has(self, pattern: str) -> bool:
        return re.search(pattern, self.header) is not None

    def says(self, role: str) -> bool:
        return self.header_has(ROLES[role])

    def share(self, pattern: str | re.Pattern[str]) -> float:
        matches = re.compile(pattern).fullmatch
        return sum(matches(text) is not None for text in self.sample) / len(self.sample)

    def passes(self, test: Callable[[str], object], share: float) -> bool:
        """Whether over this share of the cells pass. It stops as soon as too many fail."""
        failures = (cell for cell, times in self._uses if not test(cell) for _ in range(times))
        allowed = math.ceil(round((1 - share) * len(self.cells), 6)) - 1
        return next(islice(failures, allowed, None), None) is None

    @cached_property
    def _uses(self) -> list[tuple[str, int]]:
        return Counter(self.cells).most_common()

    @cached_property
    def is_headed_birth(self) -> bool:
        return self.births is not None or is_birth_column(self.name)

    @cached_property
    def dates(self) -> Values:
        return self.births or self.values.renamed(date_keys(self.values.distinct, self.name))

    @property
    def title(self) -> str:
        """Its name, with those of the columns that go into it."""
        return " + ".join([self.name, *self.joined]) + (
            f" as of {self.as_of}" if self.as_of else ""
        )

    def of_rows(self, rows: np.ndarray) -> "Column":
        """Some of the rows, with the sample of all."""
        births = self.births and self.births.take(rows)
        return replace(self, values=self.values.take(rows), births=births)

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
        return self.share(r"\d{1,5}") > HALF

    @cached_property
    def is_wordy(self) -> bool:
        return self.share(r"[^\d]+") > MOST

    @cached_property
    def has_digits(self) -> bool:
        return self.share(r"(?s).*\d.*") > MOSTLY

    @cached_property
    def names_things(self) -> bool:
        return self.share_with(THING_WORDS) > THINGS

    @cached_property
    def could_be_names(self) -> bool:
        """Whether each value could be one person's whole name."""
        lists = self.share(r"(?s).*(;|\w \w+, .+ \w).*") > LISTS
        return SHORTEST_NAME <= self.length < LONGEST_NAME and not (lists or self.names_things)

    @cached_property
    def is_shaped_as_names(self) -> bool:
        """Whether the values are like people's names in any language, going by no list of them."""
        if not self.could_be_names or self.share(_WHOLE_NAME) < NEARLY_ALL:
            return False
        if self.share_with(frozenset(word_list("filler_words"))) > 1 - NEARLY_ALL:
            return False
        if self.share(r"[^,]+, ?[^,]+") > MOST:
            return True
        names = {tuple(split) for split in self.sample_words}
        firsts, lasts = (Counter(name[end] for name in names) for end in (0, -1))
        # People share their first word with others. Things share their last, as Stakes or Museum.
        recurring = sum(uses for uses in firsts.values() if uses > 1) / len(names)
        is_generic = max(lasts.values()) > max(GENERIC * len(names), FEWEST_GENERIC)
        is_generic |= max(firsts.values()) > max(GENERIC_FIRST * len(names), FEWEST_GENERIC)
        has_small_words = np.mean(
            [cell[0].isupper() and cell.split()[-1].islower() for cell in self.cells]
        )
        return bool(recurring > RECURRING_NAMES and not is_generic and has_small_words < THINGS)

    @cached_property
    def given_names(self) -> float:
        """The share of values with a known given name among their first words."""
        known = short_forms()
        names = [[word for word in split if word not in TITLES] for split in self.sample_words]
        return float(np.mean([any(len(w) > 2 and w in known for w in n[:3]) for n in names]))
