"""The mark of a CSV in which every line below the first is a row, whatever it looks like.

`write` leaves it on the rare table that would otherwise read back differently, such as one whose
last row is a total. It is plain CSV to other programs: a byte-order mark, then a header with every
name quoted and a bare line feed, above rows that are quoted only where they must be.
"""

import csv
import io
import re
from itertools import islice

_NAME = r'"(?>(?:[^"]|"")+)"'
_HEADER = re.compile(rf"{_NAME}(?:([,\t]){_NAME})*\n")
_NEEDLESS_QUOTES = re.compile(r'(?<![^,\t\n])"[^",\t\r\n]+"(?![^,\t\n])')


def marked_separator(sample: str) -> str | None:
    """The separator, if the text that follows a byte-order mark completes the mark."""
    header = _HEADER.match(sample)
    if not header or _NEEDLESS_QUOTES.search(sample, header.end()):
        return None
    separator = header[1] or ","
    records = list(islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), 10))
    whole = records if sample.endswith("\n") else records[:-1]
    return separator if len({len(record) for record in whole}) <= 1 else None
