"""The formats that the reader knows, and how each is told by its content, never by its name."""

import re
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from dqmill.tables.formats.text import HTML_START


class Format(NamedTuple):
    """One of the last three fields tells the format. Its module loads when such a file is met."""

    module: str
    signature: bytes | re.Pattern[bytes] | None = None
    zip_part: str | None = None
    text_start: re.Pattern[bytes] | None = None


# A comment or a code fence may come first: the file is then faulty JSON, and no CSV.
JSON_START = re.compile(
    rb"\s*+(?>(?:(?://|#|```).*\s++)*)"
    rb'(?:\[\s*(?:[{\[]|\]\s*\Z|"[^"\n]*"\s*[,\]]|[-\d.]+\s*,)|\{\s*["}])'
)
_XML_START = re.compile(
    rb"\s*<(?:\?xml|!DOCTYPE|!--|[\w:.-]+(?:\s+[\w:.-]+=|>\s*<[^>]*>\s*[^\s,;|]))"
)
# Among the first lines, and before any with a tab, one with a gap and no separator.
_SPACED_START = re.compile(rb"(?:[^\r\n\t]*+[\r\n]++){0,9}?[^\r\n\t;|,]*?[^\s,;|]  +[^\s,;|]")
# A version, a date, sizes, and the name and type of the first field.
_DBF = re.compile(
    rb"[\x02-\x05\x30-\x32\x43\x63\x83\x8b\xcb\xf5\xfb].[\0-\x0c][\0-\x1f].{8}\0\0.{18}"
    rb"[^\0].{10}[A-Z]",
    re.DOTALL,
)
_STATA = re.compile(rb"<stata_dta>|[\x68\x69\x6c\x6e-\x73][\x01\x02]\x01")
_SAS = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")
FORMATS = {
    "csv": Format("delimited"),
    "json": Format("json", text_start=JSON_START),
    "html": Format("html", text_start=HTML_START),
    "xml": Format("xml", text_start=_XML_START),
    "fixed-width": Format("fixed", text_start=_SPACED_START),
    "sqlite": Format("sqlite", signature=b"SQLite format 3\0"),
    "access": Format("access", signature=re.compile(rb"\0\x01\0\0Standard (?:Jet|ACE) DB")),
    "dbf": Format("dbf", signature=_DBF),
    "stata": Format("statistical", signature=_STATA),
    "spss": Format("statistical", signature=re.compile(rb"\$FL[23]@")),
    "sas": Format("statistical", signature=_SAS),
    "xport": Format("statistical", signature=b"HEADER RECORD*******LIB"),
    "pdf": Format("pdf", signature=b"%PDF-"),
    "parquet": Format("parquet", signature=b"PAR1\x15"),
    "xls": Format("sheets", signature=b"\xd0\xcf\x11\xe0"),
    "xlsx": Format("sheets", zip_part="xl/workbook.xml"),
    "xlsb": Format("sheets", zip_part="xl/workbook.bin"),
    "ods": Format("sheets", zip_part="content.xml"),
}


def by_signature(start: bytes) -> str | None:
    for name, (_, sign, *_) in FORMATS.items():
        if sign and (start.startswith(sign) if isinstance(sign, bytes) else sign.match(start)):
            return name
    return None


def by_zip_parts(parts: set[str]) -> str | None:
    if "[Content_Types].xml" in parts:
        # A workbook's parts need not lie in the usual folder.
        parts = parts | {f"xl/{part.rpartition('/')[2]}" for part in parts}
    return next((name for name, f in FORMATS.items() if f.zip_part in parts), None)


def by_text(start: bytes) -> str:
    """Text that no format claims is CSV."""
    fits = (name for name, f in FORMATS.items() if f.text_start and f.text_start.match(start))
    return next(fits, "csv")


def parser_of(name: str) -> ModuleType:
    return import_module(f"{__package__}.{FORMATS[name].module}")
