"""Street addresses."""

from dqmill.match.comparisons.base import Sign
from dqmill.match.comparisons.column import Column
from dqmill.match.comparisons.text import Text
from dqmill.values import address_keys, word_list

STREET_WORDS = frozenset(word_list("street_types"))
# The share of values that name a street: with house numbers, with neither, with only the header.
NUMBERED_STREETS, BARE_STREETS, HEADED_STREETS = 0.4, 0.5, 0.25
FEWEST_WORDS = 2


class Address(Text):
    kind = "address"
    header = r"\b(address|addr|street|adresse)\b"

    is_distinctive = is_steady = is_whereabouts = is_contact = True
    precedence = 7
    standardise = staticmethod(address_keys)

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        streets, headed = column.share_with(STREET_WORDS), cls.heads(column)
        if not column.has_digits:
            return Sign.SHAPE.where(streets > (HEADED_STREETS if headed else BARE_STREETS))
        is_long = column.length > FEWEST_WORDS
        return Sign.WORDING.where(is_long and (headed or streets > NUMBERED_STREETS))
