"""What a piece of text looks like: a value, a caption, a bullet."""

import re
from functools import lru_cache

from dqmill.values import read_form

_VALUE = re.compile(
    r"[-–—−+±<>≤≥~*†‡(\[$£€¥ ]*\.?\d[\d\s.,:/'’%$£€()\[\]*†‡±+\-–−⁰¹²³⁴⁵⁶⁷⁸⁹]*"
    r"(?:[a-zA-Z]|bn|pp)?\)?"
    r"|\d{1,2}[- ][A-Za-z]{3}[- ]\d{2,4}"
)
# `R1` and `USD 2020` are more likely headings than amounts.
_AS_MONEY = re.compile(r"\d[.,'’]\d|[-–−] ?\D{0,4}$|^[-–−(]|^[^\w\s]")
_NO_VALUE = re.compile(r"[-–—−*†‡#.…:]+|\(?(?:[nN][./]?[aA]\.?|[XxZD])\)?")
_PERIOD = re.compile(r"(?:19|20)\d\d(?: ?[-–/] ?(?:19|20)?\d\d)?\D{0,2}")
_LINKING_WORDS = ("and", "of", "or", "the", "for", "in", "to", "with")
CAPTION = re.compile(
    r"(?:appendix |annex )?(?:table|tableau|tabla|tabelle|exhibit|figure|fig\.|chart)"
    r" ?[A-Z]{0,3}[-.]?\d",
    re.IGNORECASE,
)
CONTENTS = re.compile("contents|sommaire|inhalt(?:sverzeichnis)?|índice", re.IGNORECASE)
SECTION = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.?(?: [A-Z]|$)")
FOOTNOTE = re.compile(r"(?:data )?(?:sources?|notes?) ?[:.]", re.IGNORECASE)
PAGE_NUMBER = re.compile(r"\bpage:? ?\d+(?: ?(?:of|/) ?\d+)?|^[-– ]*\d+[-– ]*$", re.IGNORECASE)
BULLET = re.compile("[•·▪■□●○◦‣►➢✓\ue000-\uf8ff]")
LIST_MARK = re.compile(
    rf"{BULLET.pattern}|[-–—*o]|\(?(?:\d+(?:\.\d+)*|[a-zA-Z]|[ivx]+)[.)]|\d+(?:\.\d+)+"
)


@lru_cache(4096)
def is_number(text: str) -> bool:
    """A number, an amount, a date or a time."""
    return bool(_VALUE.fullmatch(text) or (_AS_MONEY.search(text) and read_form(text).places))


def is_value(text: str) -> bool:
    return is_number(text) or bool(_NO_VALUE.fullmatch(text))


def is_figure(text: str) -> bool:
    """A number that is unlikely to be a heading, as a year may be."""
    return is_number(text) and not _PERIOD.fullmatch(text)


def is_datum(text: str) -> bool:
    """A figure, or a mark that stands for a missing one."""
    return is_figure(text) or bool(_NO_VALUE.fullmatch(text) and text != "#")


def continues(text: str) -> bool:
    """Whether a line reads as the rest of the line above."""
    return text[0].islower() or (text[0] in "(&" and not is_number(text))


def joined_lines(above: str, below: str) -> str:
    """A line that ends in a hyphen takes no space."""
    broken = above.endswith("-") and above[-2:-1].isalnum()
    return above + " " * (bool(above) and not broken) + below


def unfinished(text: str) -> bool:
    return text[-1] in ",&/-" or text.rpartition(" ")[2] in _LINKING_WORDS
