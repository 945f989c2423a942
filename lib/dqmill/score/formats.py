"""The many ways in which catalogues name a file's format, folded to one."""

import re
from collections.abc import Iterable

from dqmill.fetch.addresses import file_name

DEFAULT_FILE_TYPES = ("csv", "excel")

_SYNONYMS = {
    "xls": "excel",
    "xlsx": "excel",
    "ms excel": "excel",
    "vnd.ms-excel": "excel",
    "vnd.openxmlformats-officedocument.spreadsheetml.sheet": "excel",
    "vnd.oasis.opendocument.spreadsheet": "ods",
    "comma-separated-values": "csv",
    "tab-separated-values": "tsv",
    "plain": "txt",
    "htm": "html",
    "octet-stream": "",
}
# These name the program that serves a file, not the file.
_PROGRAM_ENDINGS = ("php", "asp", "aspx", "ashx", "axd", "jsp", "cfm", "cgi", "do", "action")


def fold(label: str) -> str:
    """`CSV`, `.csv` and `text/csv; charset=utf-8` are all `csv`."""
    name = label.lower().partition(";")[0].strip().rpartition("/")[2].lstrip(".")
    return _SYNONYMS.get(name, name)


def format_of(url: str, *labels: str) -> str:
    """By the address's ending, or else by the first label that says anything."""
    path = re.sub(r"^[^/]*//[^/?#]*", "", url)
    found = re.search(r"\.([a-z][a-z0-9]{1,6}|7z)$", file_name(path).lower())
    ending = found[1] if found and found[1] not in _PROGRAM_ENDINGS else ""
    return next(filter(None, map(fold, (ending, *labels))), "")


def is_wanted(label: str, file_types: Iterable[str]) -> bool:
    """A file of which nothing is known may be a table, so it is kept."""
    return fold(label) in ("", *map(fold, file_types))
