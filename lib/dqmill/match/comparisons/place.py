"""Towns and postcodes."""

from dqmill.match.comparisons.base import Level, Sign, Spelling
from dqmill.match.comparisons.column import MOSTLY, Column
from dqmill.values import POSTCODE

# Words in a value, on average.
LONGEST_POSTCODE, LONGEST_NAME = 2.2, 3


class Place(Spelling):
    kind = "place"
    header = r"\b(city|town|village|suburb|county|place|zip|zipcode|post ?code|postal)\b"

    SAME = Level("same", 0.80, 5e-3)
    ONE_EDIT = Level("one edit", 0.06, 5e-4)
    SIMILAR = Level("similar", 0.03, 2e-3)
    DIFFERENT = Level("different", 0.11, 0.99)

    is_wordy = is_steady = is_whereabouts = True
    precedence = 2

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        if not column.has_digits:
            return Sign.HEADER.where(cls.heads(column) and column.length < LONGEST_NAME)
        headed = cls.heads(column) and column.length < LONGEST_POSTCODE
        return Sign.PATTERN.where(headed or column.share(POSTCODE) > MOSTLY)
