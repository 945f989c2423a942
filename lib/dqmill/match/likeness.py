"""Whether two versions of a record are one record, corrected, or two people.

This decides only what an id or a verdict follows from one delivery to the next. It links nothing.
A record is given as its values by column, in lower case and without blanks.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from dqmill.values import (
    GENERATIONS,
    are_two_names,
    date_kind,
    fold,
    is_placeholder,
    read_datetime,
    short_forms,
)
from rapidfuzz.distance import OSA

Values = Mapping[str, str]

# How many records show which values are common.
SAMPLE = 2_000
# A value that more of the people have, such as a rank or a town, tells nothing about one of them.
COMMON_SHARE = 0.05
# In a short table, that many may share a value by being one person or one family.
COMMON_FROM = 4
# What the unchanged values must weigh. A word weighs 1, and a date or a long number 2.
BESIDE_A_TYPO, BESIDE_A_NEW_VALUE = 2, 3
LETTERS_PER_TYPO = 4
MOST_TYPOS = 2
# With less than this share of its words left, a record is someone else's.
FEWEST_WORDS_LEFT = 0.4

_WORD = re.compile(r"\d[\d./-]*\d|\w+")
_LONG_NUMBER = re.compile(r"(\D*\d){5}")
_GIVEN_NAME = re.compile(r"first|given|fore|middle|^[fm]_?name|suffix|vorname|prenom|nombre")
_FAMILY_NAME = re.compile(r"last|sur|family|maiden|^l_?name|nachname|apellido")
_BIRTH = re.compile(r"birth|born|dob|yob")
_NO_BIRTH = re.compile(r"1899|190[01]|9999")


class Likeness:
    """Judges by how rare each value is in a sample of the records."""

    def __init__(self, sample: Iterable[Values]) -> None:
        records = {tuple(record.values()) for record in sample}
        most = max(COMMON_FROM, COMMON_SHARE * len(records))
        counts = Counter(word for record in records for word in set(_words(record)))
        self._common = {word for word, count in counts.items() if count > most}

    def weight(self, values: Iterable[str]) -> int:
        """How well some values single out a person."""
        return sum(
            min(2, sum(2 if _LONG_NUMBER.match(word) else 1 for word in self._telling([value])))
            for value in values
        )

    def is_correction(self, old: Values, new: Values) -> bool:
        """Whether the values alone show one person: all agree but one, and that one can change."""
        changed = [name for name in {**old, **new} if old.get(name) != new.get(name)]
        if len(changed) > 1 or _are_two_generations(old, new):
            return False
        agreeing = self.weight(value for name, value in old.items() if name not in changed)
        if not changed:
            return agreeing >= BESIDE_A_TYPO
        name, before, after = changed[0], old.get(changed[0]), new.get(changed[0])
        if before is None or after is None:
            return agreeing >= BESIDE_A_NEW_VALUE
        if _is_a_relative(name, before, after):
            return False
        return agreeing >= (BESIDE_A_TYPO if _is_typo(before, after) else BESIDE_A_NEW_VALUE)

    def is_stranger(self, old: Values, new: Values) -> bool:
        """Whether a record's id has gone to someone else. Columns may have come, gone or split."""
        relatives = [name for name in _rewritten(old, new) if _is_anothers(name, old, new)]
        if len({bool(_BIRTH.search(name)) for name in relatives}) > 1:
            return True
        agreeing = self.weight(value for name, value in old.items() if value == new.get(name))
        if not relatives and _share_a_birth(old, new) and agreeing >= BESIDE_A_NEW_VALUE:
            return False
        sides = self._telling(old.values()), self._telling(new.values())
        fewer, more = sorted(sides, key=len)
        left = sum(
            word in more or any(word.isalpha() and _is_typo(word, other) for other in more)
            for word in fewer
        )
        return len(fewer) > 1 and left < FEWEST_WORDS_LEFT * len(fewer)

    def may_be_another(self, old: Values, new: Values, trusts_typos: bool = True) -> bool:
        """Whether a record that has only its row's number to vouch for it may be a lookalike."""
        changed = _rewritten(old, new)
        if _are_two_generations(old, new) or any(_is_anothers(name, old, new) for name in changed):
            return True
        agreeing = self.weight(old[name] for name in old if name in new and name not in changed)
        replaced = [name for name in changed if not _is_typo(old[name], new[name])]
        if any(map(_is_a_name, replaced)):
            return agreeing < BESIDE_A_NEW_VALUE
        is_telling = any(self._telling([old[name], new[name]]) for name in replaced)
        return (is_telling or not trusts_typos) and agreeing < BESIDE_A_TYPO

    def _telling(self, values: Iterable[str]) -> list[str]:
        return [word for word in _words(values) if word not in self._common]


def _words(values: Iterable[str]) -> list[str]:
    return _WORD.findall(fold(" ".join(values)))


def _is_typo(one: str, other: str) -> bool:
    one, other = (" ".join(sorted(_words([text]))) for text in (one, other))
    allowed = min(MOST_TYPOS, min(len(one), len(other)) // LETTERS_PER_TYPO)
    return OSA.distance(one, other, score_cutoff=allowed) <= allowed


def _rewritten(old: Values, new: Values) -> list[str]:
    """The columns of both that say something else, and not the same in another form or in full."""
    return [
        name
        for name, value in old.items()
        if value != new.get(name, value) and not _says_the_same(name, value, new[name])
    ]


def _says_the_same(column: str, before: str, after: str) -> bool:
    days = [set(read_datetime(text)[0]) - {None} for text in (before, after)]
    if all(days):
        return any(a.startswith(b) or b.startswith(a) for a in days[0] for b in days[1] if a and b)
    if is_placeholder(before) or is_placeholder(after):
        return True
    ours, theirs = (set(_words([text])) for text in (before, after))
    fewer, more = sorted((ours - theirs, theirs - ours), key=len)
    return all(
        _is_a_name(column) and any(_is_short_for(word, other) for other in more) for word in fewer
    )


def _is_short_for(one: str, other: str) -> bool:
    return one == other[0] or other == one[0] or other in short_forms().get(one, ())


def _is_a_name(column: str) -> bool:
    return "name" in column or bool(_GIVEN_NAME.search(column) or _FAMILY_NAME.search(column))


def _is_anothers(column: str, old: Values, new: Values) -> bool:
    """Whether a name or a birth date has changed as it does from one relative to the next."""
    before, after = old[column], new[column]
    if _BIRTH.search(column):
        return _is_a_relative(column, before, after) and not _NO_BIRTH.match(before)
    return _is_a_name(column) and _is_a_relative(column, before, after)


def _share_a_birth(old: Values, new: Values) -> bool:
    return any(_BIRTH.search(name) and value == new.get(name) for name, value in old.items())


def _are_two_generations(old: Values, new: Values) -> bool:
    """Whether Jr or the like has come, gone or changed, and no birth date shows one person."""
    names = (_words(own[name] for name in own if _is_a_name(name)) for own in (old, new))
    # V is more often an initial.
    ours, theirs = ({GENERATIONS.get(word) for word in words} - {None, "V"} for words in names)
    return ours != theirs and not _share_a_birth(old, new)


def _is_a_relative(column: str, before: str, after: str) -> bool:
    """Twins differ only in a given name, and a father and son only in a birth date."""
    if _BIRTH.search(column):
        return OSA.distance(before, after) > 1
    if "name" in column and not _FAMILY_NAME.search(column) and not _GIVEN_NAME.search(column):
        before, after = ((text.rpartition(",")[2].split() or [""])[0] for text in (before, after))
    elif not _GIVEN_NAME.search(column):
        return bool(date_kind(before)) and OSA.distance(before, after) > 1
    return before != after and (are_two_names(before, after) or not _is_typo(before, after))
