"""Telephone numbers."""

from dqmill.match.comparisons.base import Level, Sign, Spelling
from dqmill.match.comparisons.column import MOSTLY, Column
from dqmill.values import PHONE, phone_keys


class Phone(Spelling):
    kind = "phone"
    header = r"\b(phone|telephone|tel|mobile|cell|fax)\b"

    SAME = Level("same", 0.86, 1e-4)
    ONE_EDIT = Level("one edit", 0.04, 1e-3)
    SIMILAR = Level("similar", 0.02, 5e-3)
    DIFFERENT = Level("different", 0.08, 0.99)

    is_distinctive = is_steady = is_whereabouts = is_contact = True
    precedence = 4
    standardise = staticmethod(phone_keys)

    @classmethod
    def recognise(cls, column: Column) -> Sign:
        if not column.has_digits:
            return Sign.NONE
        headed = cls.heads(column) and column.share(r"[^a-z]{6,}") > MOSTLY
        return Sign.UNMISTAKABLE.where(headed or column.share(PHONE) > MOSTLY)
