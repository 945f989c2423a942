"""The many ways in which catalogues name a file's format, folded to one."""

import re
from collections.abc import Iterable

from dqmill.fetch import url_file_name

DEFAULT_FILE_TYPES = ("csv", "excel")

_SYNONYMS = {
    "vnd.openxmlformats-officedocument.spreadsheetml.sheet": "excel",
    "vnd.oasis.opendocument.spreadsheet": "ods",
    "tab-separated-values": "tsv",
    "plain": "txt",
    "htm": "html",
    "octet-stream": "",
}
# These name the program that serves a file, not the file.
_PROGRAM_ENDINGS = ("php", "asp", "aspx", "ashx", "axd", "jsp", "cfm", "cgi", "do", "action")
# Any other ending may be part of a name, as in `spend.march`, so a label counts for more.
_SURE_ENDING = re.compile(
    "[ct]sv|txt|xls[xmb]?|od[st]|(geo|nd)?json|jsonl|parquet|xml|rdf|html?|pdf|docx?|pptx?"
    "|zip|gz|tgz|bz2|xz|7z|rar|tar|shp|km[lz]|gpkg|tiff?|png|jpe?g"
)
_IN_WORDS = {
    "zip": r"\bzip(ped)?\b",
    "csv": r"\bcsv\b|comma.separated",
    "excel": r"\bxlsx?\b|\bexcel$|^excel\b",
}


def standard_format(label: str) -> str:
    """`CSV`, `.csv` and `text/csv; charset=utf-8` are all `csv`, as is `CSV file`."""
    name = label.lower().partition(";")[0].strip().rpartition("/")[2].lstrip(".")
    named = (kind for kind, words in _IN_WORDS.items() if re.search(words, name))
    return _SYNONYMS[name] if name in _SYNONYMS else next(named, name)


def format_of(url: str, *labels: str) -> str:
    """By a known ending of the address, or else by the first label that says anything."""
    path = re.sub(r"^[^/]*//[^/?#]*", "", url)
    found = re.search(r"\.([a-z][a-z0-9]{1,6}|7z)$", url_file_name(path).lower())
    ending = found[1] if found and found[1] not in _PROGRAM_ENDINGS else ""
    clues = (ending, *labels) if _SURE_ENDING.fullmatch(ending) else (*labels, ending)
    return next(filter(None, map(standard_format, clues)), "")


def is_wanted(label: str, file_types: Iterable[str]) -> bool:
    """A file of which nothing is known may be a table, so it is kept."""
    return standard_format(label) in ("", *map(standard_format, file_types))
