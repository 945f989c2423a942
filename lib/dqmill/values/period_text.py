"""A title or file name, stripped and respelled so that only its dates look like dates."""

import re
from urllib.parse import unquote

from dqmill.values.months import IN_ENGLISH

LONGEST_TEXT = 2000
YEAR = r"(?:19[5-9]|20[0-9])\d"

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_NOISE = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{24,}\b"
    r"|(?<=\d)t\d\d:\d\d[\d:.]*z?|\b\d\d?:\d\d(?::[\d.]+)?"
    r"|(?:[£$€]|gbp) ?\d+(?:,\d{3})*k?|(?<!\d)\d{1,3}(?:,\d{3}(?!\d))+|(?<!\d)\d+ ?k(?![a-z])"
    r"|(?<![a-z])(?:over|above|than|exceeding)[ -]?(?:25|\d*[05]0)(?!\d)"
    r"|(?<![a-z])(?:v|version ?|period ?|part ?)\d\d?(?![\d/.-]\d|\d)"
)
_MISSPELT_MONTH = re.compile(
    r"(?<![a-z])(?:(?:jan|feb)[rua]{1,4}y|(?:sep|oct|nov|dec)[temro]{1,5}be?r)(?![a-z])"
)
_ANY_MONTH = "|".join(IN_ENGLISH)
# Julio and Mars are months only before a number or another month, and County Mayo never is.
_FOREIGN_MONTH = re.compile(
    rf"(?<![^\W\d])(?<!county )(?<!co )({_ANY_MONTH})"
    rf"(?: de(?= \d)|(?=[ .,/-]{{0,3}}\d| ?(?:-|à|a|au|al|bis|tot) ?(?:{_ANY_MONTH})))"
)
_RESPELLINGS = [
    (re.compile(pattern, re.ASCII), usual)
    for pattern, usual in [
        (rf"\b([1-4]) ?q ?(?={YEAR}\b|\d\d\b)", r"q\1 "),
        (rf"\b({YEAR}) ?m(0[1-9]|1[0-2])\b", r"\2/\1"),
        (r"\b(?:h1|(?:first|1st) half(?: of)?)\b(?= (?:fy ?)?\d)|(?<=\d{4})[ -]?h1\b", " q1-q2 "),
        (r"\b(?:h2|(?:second|2nd) half(?: of)?)\b(?= (?:fy ?)?\d)|(?<=\d{4})[ -]?h2\b", " q3-q4 "),
        *(
            (rf"\bquarter {word}\b", f"q{number}")
            for number, word in enumerate(["one", "two", "three", "four"], 1)
        ),
        (r"(?<=\d) de(?= [a-z])", ""),
    ]
]


def prepare(text: str) -> str:
    """Lower-case text without amounts, ids and times. Of an address, the file's name."""
    text = text[:LONGEST_TEXT].strip()
    if re.match(r"\w+://\S+/", text):
        text = re.split("/", unquote(text).partition("#")[0].rstrip("/"))[-1].replace("+", " ")
    text = re.sub("[‐-―−]|â\x80[\x93\x94]|â€[“”]", "-", text.replace("’", "'"))
    text = _HUMP.sub(" ", text).lower().replace("_", " ")
    text = _MISSPELT_MONTH.sub(lambda found: found[0][:3], _NOISE.sub(" ; ", text))
    text = _FOREIGN_MONTH.sub(lambda found: IN_ENGLISH[found[1]], " ".join(text.split()))
    for pattern, usual in _RESPELLINGS:
        text = pattern.sub(usual, text)
    return " ".join(text.split())
