"""What shows two records to be two people, however much else they share.

Twins, a father and his son, or two officers named in one complaint agree on nearly everything.
Without labels they look just like one person with a wrong cell, so no learned weight is trusted
to part them. Only a personal id, or wholesale garbling, can show that such cells are wrong.
"""

import numpy as np
from dqmill.match.learn.blocks import agreeing_pairs
from dqmill.match.learn.fields import MISSING, SAME, Field
from dqmill.match.learn.people import GivenName, Suffix, Surname
from dqmill.match.learn.scalars import Date
from dqmill.match.learn.text import Text

# The odds of two people, given a conflict. The pair is then a possible match at best.
DOUBT = 4.0
# A value this common in its table vouches for nobody.
FEWEST_BITS = 2
# Respelt parts of a name for each match. With more than this, some are garbled past knowing.
USUAL_RESPELLING = 0.3
FEW_MATCHES = 300


class Conflicts:
    def __init__(self, fields: list[Field], linking: bool) -> None:
        self.fields, self.linking = fields, linking
        number = {field.kind: n for n, field in enumerate(fields)}
        self.given, self.middle = number.get("given_name"), number.get("middle_name")
        self.surname, self.suffix = number.get("surname"), number.get("suffix")
        self.about_people = self.given is not None or self.surname is not None
        self.births = [n for n, f in enumerate(fields) if isinstance(f, Date) and f.is_birth]
        self.details = [n for n, f in enumerate(fields) if f.kind in ("address", "phone", "place")]
        texts = [(n, f) for n, f in enumerate(fields) if isinstance(f, Text)]
        self.payees = [n for n, text in texts if text.is_payee and not linking]
        self.ids = [n for n, f in enumerate(fields) if f.kind == "code" and self._is_personal(f)]

    def _is_personal(self, code: Field) -> bool:
        """Whether a code goes with one person, and not with a household, a case or a row."""
        if self.given is None or self.surname is None:
            return False
        pairs = agreeing_pairs(code.codes)
        given, surname = (self.fields[n].compare(*pairs) for n in (self.given, self.surname))
        if not (named := (given != MISSING) & (surname != MISSING)).any():
            return False
        other_given = np.mean(given[named] >= GivenName.ANOTHER_NAME)
        other_surname = np.mean(surname[named] > Surname.SWAPPED)
        # Wrong cells strike both parts of a name. A household differs in given names alone.
        return bool(other_given <= min(2 * other_surname + 0.02, 0.2))

    def vouched(self, levels: np.ndarray) -> np.ndarray:
        """The pairs that share a personal id."""
        found = np.zeros(levels.shape[1], bool)
        for n in self.ids:
            last = self.fields[n].agrees_up_to if self.fields[n].is_identifier else SAME
            found |= (levels[n] != MISSING) & (levels[n] <= last)
        return found

    def found(self, levels: np.ndarray, rarity: np.ndarray, first: np.ndarray) -> np.ndarray:
        """The pairs whose names or birth dates conflict."""
        conflict = np.zeros(levels.shape[1], bool)

        def agree(numbers: list[int], last: int) -> np.ndarray:
            own = levels[numbers]
            return ((own != MISSING) & (own <= last) & (rarity[numbers] > FEWEST_BITS)).any(axis=0)

        if not self.about_people:
            # Payees of one kind share words, and often a finance office's postcode.
            for own in levels[self.payees]:
                conflict |= (own == Text.OTHER_NUMBER) | (own > Text.NEARLY_ALL)
            reached = [n for n in self.details if self.fields[n].kind != "place"]
            return conflict & ~agree(reached, 1)
        born_together, same_detail = agree(self.births, Date.ONE_DIGIT), agree(self.details, 1)
        unsupported = ~(born_together | same_detail)
        if self.given is not None:
            own = levels[self.given]
            faint = (own == MISSING) | (own == GivenName.UNLIKE_NICKNAME)
            conflict |= (own >= GivenName.ANOTHER_NAME) | (faint & unsupported)
        if self.middle is not None:
            conflict |= (levels[self.middle] == self.fields[self.middle].different) & ~born_together
        if self.surname is not None:
            own, surname = levels[self.surname], self.fields[self.surname]
            assert isinstance(surname, Surname)
            # Someone who marries keeps a birthday, and often a phone or a town.
            conflict |= (own == surname.different) & ~(agree(self.births, SAME) & same_detail)
            faint = (own == Surname.SIMILAR) | (own == MISSING) | surname.is_doe(first)
            conflict |= faint & unsupported
            if self.given is not None:
                nameless = (own == surname.different) | ((own == MISSING) & ~born_together)
                conflict |= nameless & (levels[self.given] == MISSING)
        for n in self.births:
            conflict |= levels[n] == self.fields[n].different
            conflict |= (levels[n] == Date.TWO_DIGITS) & unsupported
        if len(self.details) > 1:
            # Nothing but the name is left of someone who would have moved.
            differing = [levels[n] == self.fields[n].different for n in self.details]
            conflict |= (np.sum(differing, axis=0) > 1) & unsupported
        for n in self.ids:
            conflict |= (levels[n] > self.fields[n].agrees_up_to) & ~born_together
        if self.suffix is not None and not self.linking:
            # Another table may leave suffixes out. This one writes them, to part two people.
            conflict |= (levels[self.suffix] == Suffix.ONE_SIDED) & ~born_together
        return conflict

    def doubt(self, chances: np.ndarray, levels: np.ndarray, conflict: np.ndarray) -> float:
        """Hold the conflicts that no id vouches for against as many as wrong cells explain."""
        if self.given is None or self.surname is None:
            return DOUBT
        kinds = conflict + 2 * self.vouched(levels)
        plain, seen, sure, wrong_cells = np.bincount(kinds, chances, 4)
        expected = plain * wrong_cells / (sure + 1)
        if not self.ids:
            given, surname = levels[self.given], levels[self.surname]
            respelt = chances @ np.isin(given, GivenName.RESPELT)
            respelt += chances @ np.isin(surname, Surname.RESPELT)
            expected = max(respelt - USUAL_RESPELLING * (plain + FEW_MATCHES), 0)
        excess = max(seen - expected - 2 * np.sqrt(expected), 0)
        return float(min((excess + 1) / (expected + 1e-9), DOUBT))
