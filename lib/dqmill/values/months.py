"""The names of months and weekdays in western Europe, and years written with two digits."""

import unicodedata
from collections import defaultdict

from dqmill.values.words import word_list

_MONTH_NAMES = word_list("months")


def _spellings(names: str) -> list[str]:
    unaccented = unicodedata.normalize("NFD", names).encode("ascii", "ignore").decode()
    return f"{names} {unaccented}".split()


def _by_start(lists: tuple[str, ...], shortest: int) -> dict[str, set[int]]:
    """For each name, and each start of one, the numbers that it may stand for, counted from 1."""
    numbers = defaultdict(set)
    for number, names in enumerate(lists, 1):
        for name in _spellings(names):
            for length in range(shortest, len(name) + 1):
                numbers[name[:length]].add(number)
    return dict(numbers)


WEEKDAYS = _by_start(word_list("weekdays"), 2)
MONTHS = {word: min(each) for word, each in _by_start(_MONTH_NAMES, 3).items() if len(each) == 1}
MONTHS |= {"mrz": 3, "mrt": 3}
IN_ENGLISH = {name: names.split()[0] for names in _MONTH_NAMES for name in _spellings(names)}
# Running text is searched for these alone: `set`, `out` and `ago` are months only within a date.
_ENGLISH = {*IN_ENGLISH.values(), *(name[:3] for name in IN_ENGLISH.values()), "sept"}
ENGLISH_MONTH = "|".join(sorted(_ENGLISH, key=lambda name: (-len(name), name)))

# A fixed cut-off, so that no result depends on the day of the run: 39 is 2039 and 40 is 1940.
LATEST_YEAR = 2039


def full_year(digits: str, latest_year: int = LATEST_YEAR) -> int:
    year = int(digits)
    return latest_year - (latest_year - year) % 100 if len(digits) == 2 else year
