"""What shows two records to be two people, however much else they share.

Twins, a father and his son, or two officers named in one complaint agree on nearly everything.
Without labels they look just like one person with a wrong cell, so no learned weight is trusted
to part them. Only a personal id, or wholesale garbling, can show that such cells are wrong.
"""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.comparisons.base import MISSING, SAME, Comparison
from dqmill.match.comparisons.code import Badge, Code
from dqmill.match.comparisons.column import HALF, MOST
from dqmill.match.comparisons.date import TO_THE_DAY, Date, Milestone
from dqmill.match.comparisons.person import GivenName, Suffix, Surname
from dqmill.match.comparisons.text import Text
from dqmill.match.comparisons.timeline import Timeline
from dqmill.match.encoded import look_up
from dqmill.match.graph import all_pairs_in_blocks
from dqmill.match.learn.anchors import rare_names, repeats
from dqmill.match.learn.blocks import Space, agreeing_pairs

# The odds of two people, given a conflict. The pair is then a possible match at best.
DOUBT = 4.0
# A value this common in its table vouches for nobody.
FEWEST_BITS = 2
# A name is common if more than one person in a million has it.
RARE_NAME_BITS = 20
# Respelt parts of a name for each match. With more than this, some are garbled past knowing.
USUAL_RESPELLING = 0.3
FEW_MATCHES = 300
# The level after `SAME` in an address, a phone and a place.
ONE_TYPO = Text.RESPELT
# A personal id's records differ in given names at most this often, or this much beyond surnames.
MOST_OTHER_NAMES, STRAY_NAMES = 0.2, 0.02
# Going by a middle name is a table's habit from this many pairs and share of unlike given names.
HABIT_PAIRS, HABIT_SHARE = 10, 0.05
RARE_SURNAME_RECORDS, HABIT_SAMPLE = 4, 10_000
SEX, MALE = re.compile("(?i)sex|gender|gndr"), ("m", "male", "man")
# A VAT number is not among these: a group of firms may share one.
REGISTRATION = re.compile(
    r"(?i)^(?!.*vat).*((company|charity|regist\w+).?(no|num)"
    r"|(?<![a-z])(crn|ein|duns|uei|abn)(?![a-z]))"
)


class Conflicts:
    def __init__(self, fields: list[Comparison], space: Space) -> None:
        self.fields, self.linking = fields, space.right is not None
        number = {field.kind: n for n, field in enumerate(fields)}
        self.given, self.middle = number.get("given_name"), number.get("middle_name")
        self.surname, self.suffix = number.get("surname"), number.get("suffix")
        self.about_people = self.given is not None or self.surname is not None
        self.births = [n for n, f in enumerate(fields) if isinstance(f, Date) and f.is_birth]
        self.details = [n for n, f in enumerate(fields) if f.is_whereabouts]
        self.contacts = [n for n in self.details if fields[n].is_contact]
        self.names = [n for n in (self.given, self.middle, self.surname) if n is not None]
        self.careers = [n for n, f in enumerate(fields) if isinstance(f, Milestone)]
        self.badges = [n for n, f in enumerate(fields) if isinstance(f, Badge)]
        self.timeline = number.get("timeline")
        apart = (*self.names, self.suffix, self.timeline)
        self.others = [n for n in range(len(fields)) if n not in apart]
        self.sexes = [f for f in fields if f.kind == "category" and SEX.search(f.name)]
        self.spans_tables = any(field.spans_tables for field in fields)
        self.subjects = [n for n, f in enumerate(fields) if isinstance(f, Text) and f.is_subject]
        codes = [(n, f.name) for n, f in enumerate(fields) if f.kind == "code"]
        self.registrations = [n for n, header in codes if REGISTRATION.search(header)]
        self.ids = [n for n, f in enumerate(fields) if f.kind == "code" and self._is_personal(f)]
        self.middle_names_serve = self.spans_tables and self._go_by_middle_names(space.left)
        self.suffixes_lapse = self.spans_tables and self._leave_out_suffixes(space.left)
        self.lasting = [n for n in (*self.ids, *self.badges) if not self._changes(fields[n])]
        rest = {n: f for n, f in enumerate(fields) if isinstance(f, Code) and n not in self.ids}
        self.lasting += [n for n, f in rest.items() if f.is_lasting]
        # Two tables may each have their own numbers, and one may have entered someone twice.
        self.headed = [n for n, f in rest.items() if f.is_headed and not self.linking]
        self.has_children = self._has_children()

    def _changes(self, code: Comparison) -> bool:
        """Whether people often get a new one, as the records of rare names show."""
        if self.given is None or self.surname is None or code.kind == "code":
            return False
        levels = code.compare(
            *repeats(rare_names([self.fields[self.given], self.fields[self.surname]]))
        )
        changed, kept = np.sum(levels == code.DIFFERENT), np.sum(levels == SAME)
        return bool(changed >= max(HABIT_PAIRS, HABIT_SHARE * kept))

    def _has_children(self) -> bool:
        """Whether events in childhood are usual here, as the records of rare names show."""
        if self.given is None or self.surname is None or self.timeline is None:
            return True
        timeline = self.fields[self.timeline]
        assert isinstance(timeline, Timeline)
        pairs = repeats(rare_names([self.fields[self.given], self.fields[self.surname]]))
        levels = timeline.compare(*pairs[:, timeline.give_an_age(*pairs)])
        children = np.sum(levels == Timeline.AS_A_CHILD)
        is_most = children > max(1, HALF * len(levels))
        return bool(is_most or children >= max(HABIT_PAIRS, HABIT_SHARE * len(levels)))

    def _go_by_middle_names(self, left: int) -> bool:
        """Whether one table has legal names and the other everyday ones, as rare surnames show."""
        if self.given is None or self.surname is None:
            return False
        codes = self.fields[self.surname].codes
        rare = np.bincount(codes + 1)[codes + 1] <= RARE_SURNAME_RECORDS
        rows = np.flatnonzero(rare & (codes >= 0))
        rows = rows[codes[rows] % (len(rows) // HABIT_SAMPLE + 1) == 0]
        first, second = all_pairs_in_blocks(codes[rows], rows)
        across = ((first < left) != (second < left)) | (not self.linking)
        levels = self.fields[self.given].compare(first[across], second[across])
        unlike = np.sum(levels >= GivenName.BY_MIDDLE)
        return bool(np.sum(levels == GivenName.BY_MIDDLE) >= max(HABIT_PAIRS, HABIT_SHARE * unlike))

    def _leave_out_suffixes(self, left: int) -> bool:
        """Whether many who are Jr in one table have their name without it in another."""
        if self.given is None or self.surname is None or self.suffix is None:
            return False
        given, surname = (self.fields[n].codes for n in (self.given, self.surname))
        has_one = self.fields[self.suffix].codes >= 0
        rows = np.flatnonzero(np.isin(surname, surname[has_one]) & (surname >= 0) & (given >= 0))
        names, has_one = surname[rows].astype(np.int64) << 32 | given[rows], has_one[rows]
        # In a link, a name without a suffix stands for the same one in the other table.
        names = names << 1 | self.linking & ((rows < left) == has_one)
        return len(np.intersect1d(names[has_one], names[~has_one])) >= HABIT_PAIRS

    def _is_personal(self, code: Comparison) -> bool:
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
        return bool(other_given <= min(2 * other_surname + STRAY_NAMES, MOST_OTHER_NAMES))

    def vouched(self, levels: np.ndarray) -> np.ndarray:
        """The pairs that share a personal id."""
        found = np.zeros(levels.shape[1], bool)
        for n in self.ids:
            found |= (levels[n] != MISSING) & ~self._are_two_numbers(levels, n)
        return found

    def _are_two_numbers(self, levels: np.ndarray, number: int) -> np.ndarray:
        """A short number with a typo is someone else's."""
        field = self.fields[number]
        return np.asarray(levels[number] > (field.agrees_up_to if field.is_identifier else SAME))

    def found(self, levels: np.ndarray, rarity: np.ndarray, first: np.ndarray) -> np.ndarray:
        """The pairs that have any conflict."""
        conflict = np.zeros(levels.shape[1], bool)
        for _, pairs in self.each(levels, rarity, first):
            conflict |= pairs
        return conflict

    def each(
        self, levels: np.ndarray, rarity: np.ndarray, first: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray]]:
        """Each conflict in a reviewer's words, and the pairs that have it."""

        def agree(numbers: list[int], last: int) -> np.ndarray:
            own = levels[numbers]
            return ((own != MISSING) & (own <= last) & (rarity[numbers] > FEWEST_BITS)).any(axis=0)

        if not self.about_people:
            for n in self.subjects:
                is_strict = getattr(self.fields[n], "is_strict", False)
                yield from self._of_things(levels[n], is_strict, levels, rarity)
            return

        def on_one_day(numbers: list[int], *close: int) -> np.ndarray:
            found = np.zeros(len(first), bool)
            for n in numbers:
                agrees = np.flatnonzero(np.isin(levels[n], close) & (rarity[n] > FEWEST_BITS))
                found[agrees] |= self.fields[n].detail(first[agrees]) == TO_THE_DAY
            return found

        born_apart = ~agree(self.births, Date.ONE_DIGIT)
        same_birthday = on_one_day(self.births, SAME, Date.SWAPPED, Date.ONE_DIGIT)
        same_career, same_badge = on_one_day(self.careers, SAME), agree(self.badges, SAME)
        same_contact, same_detail = agree(self.contacts, ONE_TYPO), agree(self.details, ONE_TYPO)
        strangers = born_apart & ~same_career
        unsupported = strangers & ~same_detail & ~same_badge
        # A class shares its hiring day, and a son may get his father's badge. It takes both.
        same_post = same_badge & ~strangers
        same_given = np.zeros(len(first), bool)
        if self.given is not None:
            own = levels[self.given]
            same_given = (own == SAME) | (own == GivenName.NICKNAME)
            yield "different given names", (own >= GivenName.ANOTHER_NAME) & ~same_post
            yield "a missing given name", (own == MISSING) & unsupported
            sounds_alike = (own == GivenName.SOUNDS_ALIKE) & unsupported
            yield "given names that only sound alike", sounds_alike
            yield "a remote nickname", (own == GivenName.UNLIKE_NICKNAME) & unsupported
            if not self.middle_names_serve:
                # A middle name is often a parent's or a grandparent's first.
                by_middle = (own == GivenName.BY_MIDDLE) & strangers & ~same_contact
                yield "one's given name is the other's middle name", by_middle
        if self.middle is not None:
            differ = levels[self.middle] == self.fields[self.middle].DIFFERENT
            yield "different middle names", differ & ~same_birthday & ~same_post
        if self.surname is not None:
            own, surname = levels[self.surname], self.fields[self.surname]
            assert isinstance(surname, Surname)
            # Someone who marries keeps a birthday, and often a phone, a town or a job.
            married = agree(self.births, SAME) & same_detail
            same_job = (same_career & ~born_apart) | same_badge
            married |= same_given & (same_post | (same_job & ~self._is_male[first]))
            yield "different surnames", (own == surname.DIFFERENT) & ~married
            similar = (own == Surname.SIMILAR) | (own == Surname.SOUNDS_ALIKE)
            yield "surnames that are only similar", similar & unsupported
            yield "a missing surname", (own == MISSING) & unsupported
            yield "the surname Doe", surname.is_doe(first) & unsupported
            is_somebody = same_birthday | same_career | same_badge | same_contact
            yield "a name that stands for someone unknown", surname.stands_in(first) & ~is_somebody
            if self.given is not None:
                # Many in one class of recruits were born in one year.
                is_known = same_birthday | same_post | (same_detail & ~born_apart)
                nameless = (own == surname.DIFFERENT) | ((own == MISSING) & ~is_known)
                yield "no name in common", nameless & (levels[self.given] == MISSING)
        for n in self.births:
            differ = (levels[n] == Date.DIFFERENT) | ((levels[n] == Date.TWO_DIGITS) & unsupported)
            yield "different birth dates", differ & ~(same_career & same_badge)
        if self.timeline is not None:
            own = levels[self.timeline]
            yield "dates that cannot be one life", own == Timeline.DIFFERENT
            outside = (own == Timeline.OUT_OF_SERVICE) & strangers
            yield "an event far outside the term of service", outside
            if not self.has_children:
                yield "an event in childhood", (own == Timeline.AS_A_CHILD) & strangers
        if len(self.details) > 1:
            # Nothing but the name is left of someone who would have moved.
            differing = [levels[n] == self.fields[n].DIFFERENT for n in self.details]
            moved = (np.sum(differing, axis=0) > 1) & unsupported
            yield "different addresses, phones or places", moved
        for n in dict.fromkeys([*self.lasting, *self.headed]):
            differ = self._are_two_numbers(levels, n) & strangers
            if n not in self.lasting:
                differ &= ~same_contact & ~same_badge
            yield f"a different {self.fields[n].name}", differ
        if self.suffix is not None:
            one_sided = (levels[self.suffix] == Suffix.ONE_SIDED) & strangers
            if self.spans_tables:
                # Another table may leave suffixes out. One table writes them to part two people.
                is_left_out = agree(self.others, SAME) & self.suffixes_lapse | same_badge
                if self.timeline is not None:
                    is_left_out |= levels[self.timeline] == Timeline.IN_SERVICE
                if not self.linking:
                    # In a stack of tables the first record is the fuller, and would have it.
                    is_left_out &= (self.fields[self.suffix].codes[first] >= 0) | same_badge
                one_sided &= ~is_left_out
            yield "Jr or the like on one record only", one_sided
        if any(self.fields[n].is_steady for n in self.others):
            yield "only a common name agrees", self._namesakes(levels, rarity)

    @cached_property
    def _is_male(self) -> np.ndarray:
        """For each record. One that states no sex goes by the others with its given name."""
        male, stated = np.zeros((2, len(self.fields[0].codes)), bool)
        for sex in self.sexes:
            is_male = pc.is_in(sex.values.distinct, pa.array(MALE)).to_numpy(False)
            male |= look_up(is_male, sex.codes, False)
            stated |= sex.codes >= 0
        if self.given is None or not self.sexes:
            return male
        names = self.fields[self.given].codes + 1
        is_a_mans = np.bincount(names, male) > MOST * np.bincount(names, stated)
        return np.where(stated, male, is_a_mans[names])

    def _of_things(
        self, name: np.ndarray, is_strict: bool, levels: np.ndarray, rarity: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray]]:
        """Bodies of one kind share words, and neighbours and sister firms an address."""
        same_address, same_phone, moved = np.zeros((3, len(name)), bool)
        for n in self.details:
            own, telling = levels[n], rarity[n] > FEWEST_BITS
            moved |= own == self.fields[n].DIFFERENT
            if self.fields[n].kind == "phone":
                same_phone |= (own == SAME) & telling
            elif self.fields[n].kind == "address":
                near = (own != MISSING) & (own <= Text.agrees_up_to) & (own != Text.OTHER_NUMBER)
                same_address |= near & telling
        moved &= (levels[self.contacts] != MISSING).any(axis=0)
        unregistered = ~(levels[self.registrations] == SAME).any(axis=0)
        unplaced = unregistered & ~(same_address | same_phone)
        yield "names that differ by a word", (name == Text.OTHER_WORD) & unplaced
        for n in self.registrations:
            yield f"a different {self.fields[n].name}", levels[n] > SAME
        yield "different addresses or phones", moved & unplaced
        if not is_strict:
            return
        differ = (name == Text.OTHER_NUMBER) | (
            (name > Text.SHARES_90) & ~(same_address & same_phone)
        )
        yield "different names", differ & unregistered
        yield "names that agree in part", (name == Text.SHARES_90) & unplaced
        yield "a missing name", (name == MISSING) & unregistered
        for n in self.births:
            yield "different birth dates", (levels[n] == self.fields[n].DIFFERENT) & unregistered

    def _namesakes(self, levels: np.ndarray, rarity: np.ndarray) -> np.ndarray:
        """The pairs with a common name that differ in all else that both records state."""
        opposed, alike = np.zeros((2, levels.shape[1]), bool)
        for n in self.others:
            differs = levels[n] == self.fields[n].DIFFERENT
            alike |= ~differs & (levels[n] != MISSING)
            if self.fields[n].is_steady:
                opposed |= differs
        found = opposed & ~alike
        bits = sum(rarity[n][found] * (levels[n][found] != MISSING) for n in self.names)
        found[found] = bits < RARE_NAME_BITS
        return found

    def doubt(self, chances: np.ndarray, levels: np.ndarray, conflict: np.ndarray) -> float:
        """Hold the conflicts that no id vouches for against as many as wrong cells explain."""
        if self.given is None or self.surname is None:
            return DOUBT
        kinds = conflict + 2 * self.vouched(levels)
        plain, seen, sure, wrong_cells = np.bincount(kinds, chances, 4)
        expected = plain * wrong_cells / (sure + 1)
        if not self.ids:
            given, surname = levels[self.given], levels[self.surname]
            respelt = chances @ np.isin(given, [level.number for level in GivenName.respelt])
            respelt += chances @ np.isin(surname, [level.number for level in Surname.respelt])
            expected = max(respelt - USUAL_RESPELLING * (plain + FEW_MATCHES), 0)
        excess = max(seen - expected - 2 * np.sqrt(expected), 0)
        return float(min((excess + 1) / (expected + 1e-9), DOUBT))
