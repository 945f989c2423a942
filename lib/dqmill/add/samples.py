"""What some rows show about a column, and how alike the values of two columns are."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np
from dqmill.add.wording import meaning_of
from dqmill.values import (
    DATE_KINDS,
    LEGAL_FORMS,
    NUMERIC_KINDS,
    column_kind,
    date_kind,
    first_day,
    from_excel_serial,
    is_given_name,
    is_placeholder,
    read_dates,
    read_number,
    word_list,
    words_of,
)

DATE, NUMBER, TEXT, EMPTY = "date", "number", "text", "empty"
MOSTLY = 0.7
# One stray word must not make text of a column of three dates.
_SHARE_OF_A_KIND = 0.6
# A column with more `variety` than this holds more than a few labels.
VARIED = 0.55
# Features are hashed into this many places, so that all pairs are compared in one product.
_PLACES = 1024
_HASH_NOISE = 0.05
# Two columns of one value each would often meet in one place, but not under both these hashes.
_SEEDS = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F)
# Repeats are counted among this many cells, so that long and short files compare.
_REPEAT_ROWS = 40
_OF_ORGANISATIONS = frozenset(word_list("thing_words")) - {"and", "of", "the", "for"} | {
    word for form in LEGAL_FORMS for word in words_of(form) if len(word) > 2
}
_STREET_TYPES = frozenset(re.findall(r"\w+", " ".join(word_list("street_types")).lower()))
_STATES = frozenset(re.split(r"[:,] |\n", "\n".join(word_list("us_states")).lower()))
# By the word for it in a header, what most of such a column's cells look like.
_PATTERNS = {
    "email": r"\S+@\S+\.\w+",
    "url": r"(?:https?://|www\.)\S+",
    "phone": r"\+\d[\d ()-]{7,}|\(?\d{3,5}\)?[ .-]\d{3}[ .-]?\d{3,4}",
    "postcode": r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|\d{5}-\d{4}|[a-z]\d[a-z] ?\d[a-z]\d",
    "sex": r"[mf]|(?:fe)?male|(?:wo)?man",
    "year": r"(?:1[789]|20)\d\d(?:\.0)?",
    "percent": r"[-\d.,]+ ?%",
}
_DISTINCTIVE = ("person", "organisation", "first", "address", "description", "state", *_PATTERNS)
_YEARS_APART = np.arange(1700, 2101)
_MAGNITUDES = np.arange(-14, 14, 0.1)
_DAYS_A_YEAR = 365.2425


class Sample:
    """A column's cells in some rows. `family` is date, number, text or empty."""

    def __init__(self, header: str, cells: Sequence[str | None]) -> None:
        self.header, self.cells = header, cells
        self.counts = Counter(cell for cell in cells if cell and not is_placeholder(cell))
        self.kind = column_kind(self.counts, header, _SHARE_OF_A_KIND)
        self.has_serials = self.kind.kind == "integer" and self._are_day_numbers()
        if self.kind.kind in DATE_KINDS or self.has_serials or self._are_compact_dates():
            self.family = DATE
        elif self.kind.kind in (*NUMERIC_KINDS, "code"):
            self.family = NUMBER
        else:
            self.family = TEXT if self.counts else EMPTY

    def share(self, fits: Callable[[str], object]) -> float:
        fitting = sum(count for cell, count in self.counts.items() if fits(cell))
        return fitting / (self.counts.total() or 1)

    @cached_property
    def quantities(self) -> np.ndarray:
        """Each row's number, or its date in years. NaN where it has none."""
        values: dict[str | None, float] = {}
        if self.family == DATE:
            texts = list(self.counts)
            read = read_dates(texts, name=self.header, excel_serials=self.has_serials).dates
            days = ((text, first_day(day)) for text, day in zip(texts, read, strict=True) if day)
            values = {text: 1 + day.toordinal() / _DAYS_A_YEAR for text, day in days if day}
        elif self.family == NUMBER:
            numbers = ((text, read_number(text, self.kind.mark or ".")) for text in self.counts)
            values = {text: float(number) for text, number in numbers if number is not None}
        return np.array([values.get(cell, np.nan) for cell in self.cells], float)

    @cached_property
    def known(self) -> np.ndarray:
        return self.quantities[np.isfinite(self.quantities)]

    @cached_property
    def median(self) -> float:
        return float(np.median(self.known)) if len(self.known) else 0

    @cached_property
    def given_names(self) -> float:
        """The share of cells that hold a known given name, and name no organisation."""
        return self._share_of_words(
            lambda words: (
                len(words) <= 5
                and any(len(word) > 2 and is_given_name(word) for word in words)
                and _OF_ORGANISATIONS.isdisjoint(words)
            )
        )

    @cached_property
    def organisations(self) -> float:
        return self._share_of_words(
            lambda words: len(words) > 1 and not _OF_ORGANISATIONS.isdisjoint(words)
        )

    @cached_property
    def length(self) -> float:
        """Words in a cell."""
        return self._mean(lambda cell: len(cell.split()))

    @cached_property
    def variety(self) -> float:
        """1 if no cell repeats and 0 if all are one, on a scale of logarithms."""
        filled = [cell for cell in self.cells if cell in self.counts]
        some = filled[:: max(1, len(filled) // _REPEAT_ROWS)][:_REPEAT_ROWS]
        return math.log(len(set(some)), len(some)) if len(some) > 1 else 0.5

    @cached_property
    def fractions(self) -> float:
        return float(np.mean(self.known % 1 != 0)) if len(self.known) else 0

    @cached_property
    def traits(self) -> frozenset[str]:
        """What the cells are, in the words that a header would use."""
        if self.family in (DATE, EMPTY):
            return frozenset({"date"} if self.counts else ())
        found = {
            word
            for word, pattern in _PATTERNS.items()
            if self.share(re.compile(pattern, re.IGNORECASE).fullmatch) > MOSTLY
        }
        is_code = self.share(lambda cell: " " not in cell and re.search(r"\d", cell)) > MOSTLY
        is_varied = self.variety > VARIED
        tests = {
            "id": is_code and not self.fractions and self.kind.kind != "amount",
            "amount": self.kind.kind == "amount" or self.fractions > 0,
            "state": self.share(lambda cell: cell.lower() in _STATES) > 0.9,
            "first": self.given_names > 0.5 and self.length < 1.4 and is_varied,
            "person": self.given_names > 0.4 and self.length >= 1.7 and is_varied,
            "organisation": self.organisations > 0.3 and self.length < 6,
            "description": self.length >= 4.5 and self.variety > 0.8,
            "address": self._share_of_words(_is_address) > 0.5,
        }
        return frozenset(found | {word for word, holds in tests.items() if holds})

    @cached_property
    def is_reference(self) -> bool:
        """Whether it holds codes that are too long and varied to be counts or a category."""
        return "id" in self.traits and self.variety > VARIED and self._mean(len) >= 3.5

    @cached_property
    def form(self) -> list[float]:
        """Measures on which a difference of 1 is a large one."""
        if self.family != TEXT:
            return [0, 0, 0, 0, 0, 0.6 * min(1, 4 * self.fractions)]
        return [
            0.7 * math.log(self._mean(len)),
            0.6 * math.log(self.length or 1),
            1.5 * self.given_names,
            1.2 * self.organisations,
            self.share(lambda cell: re.search(r"\d", cell)),
            0,
        ]

    @cached_property
    def vectors(self) -> np.ndarray:
        """Unit vectors of its values, words, trigrams and shapes, and of its spread."""
        values, words, trigrams, shapes = (Counter[str]() for _ in range(4))
        for cell, count in self.counts.items():
            parts = _words(cell)
            plain = " ".join(parts)
            values[plain.lstrip("0")] += count
            shapes.update(dict.fromkeys(_shapes(cell), count))
            if self.family == TEXT:
                # The starts of words tie `DEM` to `Democrat`.
                telling = (
                    [word for word in parts if len(word) > 3] if len(parts) > 1 else [plain[:3]]
                )
                words.update(dict.fromkeys(telling, count))
                trigrams.update(f" {plain} "[at : at + 3] for at in range(min(len(plain), 40)))
        hashed = [_hashed(counts, seed) for counts in (values, words) for seed in _SEEDS]
        return np.array([*hashed, _hashed(trigrams), _hashed(shapes), self._spread()])

    def _spread(self) -> np.ndarray:
        """Roots of a smoothed histogram. The product of two is the overlap of their ranges."""
        spread, known = np.zeros(_PLACES, np.float32), self.known
        if len(known):
            is_time = self.family == DATE or "year" in self.traits
            points = known if is_time else np.sign(known) * np.log10(1 + np.abs(known))
            width = max(points.std() / 2, 2.5 if is_time else 0.12)
            grid, start = (_YEARS_APART, 0) if is_time else (_MAGNITUDES, len(_YEARS_APART))
            some = np.quantile(points.clip(grid[0], grid[-1]), np.linspace(0.02, 0.98, 25))
            heights = np.exp(-(((grid[:, None] - some) / width) ** 2) / 2).sum(axis=1)
            spread[start : start + len(grid)] = np.sqrt(heights / heights.sum())
        return spread

    def _mean(self, measure: Callable[[str], float]) -> float:
        total = sum(measure(cell) * count for cell, count in self.counts.items())
        return total / (self.counts.total() or 1)

    def _share_of_words(self, fits: Callable[[list[str]], object]) -> float:
        return self.share(lambda cell: fits(_words(cell))) if self.family == TEXT else 0

    def _are_day_numbers(self) -> bool:
        return "date" in meaning_of(self.header) and self.share(from_excel_serial) > 0.9

    def _are_compact_dates(self) -> bool:
        if self.kind.kind != "integer" or len(self.counts) < 5:
            return False
        return self.share(lambda cell: len(cell) == len("YYYYMMDD") and date_kind(cell)) == 1


def resemblance(samples: Sequence[Sample], others: Sequence[Sample]) -> tuple[np.ndarray, ...]:
    """For each pair, the log odds of one meaning by their values, and how many they share."""
    ours, theirs = (np.array([one.vectors for one in side]) for side in (samples, others))
    products = (ours[:, n] @ theirs[:, n].T for n in range(ours.shape[1]))
    *hashed, trigrams, shapes, overlap = (product.clip(0, 1) for product in products)
    values, words = np.minimum(*hashed[:2]), np.minimum(*hashed[2:])

    def both(measure: Callable[[Sample], object]) -> tuple[np.ndarray, np.ndarray]:
        one, other = (np.array(list(map(measure, side))) for side in (samples, others))
        return one[:, None], other[None, :]

    def are(*families: str) -> np.ndarray:
        one, other = both(lambda sample: sample.family)
        return np.isin(one, families) & np.isin(other, families)

    rows = np.minimum(*both(lambda sample: min(1, sample.counts.total() / _REPEAT_ROWS)))
    variety = 2 * rows * np.abs(np.subtract(*both(lambda sample: sample.variety)))
    form = np.exp(-np.abs(np.subtract(*both(lambda sample: sample.form))).sum(axis=2) - variety)
    shared = np.maximum(np.sqrt((values - _HASH_NOISE).clip(0)), words - _HASH_NOISE)
    # Small numbers and yes or no are common to columns that have nothing to do with each other.
    telling = np.minimum(*both(_how_telling))
    codes = np.logical_and(*both(lambda sample: sample.is_reference))
    kin = sum(np.logical_and(*both(partial(_has, trait))) for trait in _DISTINCTIVE) > 0
    of_text = -3 + 3.5 * form * (0.5 + 0.5 * shapes) + 2 * trigrams + 1.5 * kin
    of_text += 5 * shared * telling * (0.5 + 0.5 * form)
    of_numbers = -3.5 + 5.5 * overlap**2 * form + 4 * shared * telling
    of_codes = -1.5 + 3 * shapes * np.exp(-variety)
    odds = np.select(
        [
            are(DATE),
            are(TEXT),
            are(NUMBER),
            np.logical_or(*both(lambda sample: sample.family == EMPTY)),
            are(NUMBER, TEXT) & np.logical_and(*both(lambda sample: not sample.fractions)),
            overlap > 0,
        ],
        [
            -2.5 + 4.5 * overlap,
            of_text,
            of_numbers,
            -1,
            -4 + 6 * shared * telling,
            -3 + 3 * overlap,
        ],
        -9,
    )
    return np.where(codes, np.maximum(odds, of_codes), odds), shared * telling


def _has(trait: str, sample: Sample) -> bool:
    return trait in sample.traits


def _how_telling(sample: Sample) -> float:
    if sample.family == TEXT:
        return 0.2 if sample.kind.kind == "boolean" else 1
    return 1 if sample.family == NUMBER and sample.median >= 1000 else 0.15


def _is_address(words: list[str]) -> bool:
    return len(words) > 2 and words[0][0].isdigit() and not _STREET_TYPES.isdisjoint(words)


_words = lru_cache(maxsize=2**16)(words_of)


def _shapes(cell: str) -> tuple[str, str]:
    """`AB-1234` is `a-9999`, and more loosely `a-9`."""
    exact = re.sub(r"\d", "9", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", cell[:40]))
    return exact, "~" + re.sub("9+", "9", exact)


def _hashed(counts: Counter[str], seed: int = _SEEDS[0]) -> np.ndarray:
    sums = np.array([zlib.crc32(text.encode(errors="replace")) for text in counts], np.uint64)
    codes = (sums * np.uint64(seed) >> np.uint64(40)).astype(np.int64)
    weights = np.sqrt(list(counts.values())) * np.where(codes & _PLACES, -1, 1)
    vector = np.bincount(codes % _PLACES, weights, _PLACES)
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)
