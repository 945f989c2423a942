"""The formats that the reader knows, and how each is told by its content, never by its name."""

import re
from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Format(NamedTuple):
    """One of the last three fields tells the format. Its module loads when such a file is met."""

    module: str
    signature: bytes | None = None
    zip_part: str | None = None
    text_start: re.Pattern[bytes] | None = None


# A comment or a code fence may come first: the file is then faulty JSON, and no CSV.
JSON_START = re.compile(
    rb"\s*+(?>(?:(?://|#|```).*\s++)*)"
    rb'(?:\[\s*(?:[{\[]|\]\s*\Z|"[^"\n]*"\s*[,\]]|[-\d.]+\s*,)|\{\s*["}])'
)
FORMATS = {
    "csv": Format("delimited"),
    "json": Format("json", text_start=JSON_START),
    "parquet": Format("parquet", signature=b"PAR1\x15"),
    "xls": Format("sheets", signature=b"\xd0\xcf\x11\xe0"),
    "xlsx": Format("sheets", zip_part="xl/workbook.xml"),
    "xlsb": Format("sheets", zip_part="xl/workbook.bin"),
    "ods": Format("sheets", zip_part="content.xml"),
}


def by_signature(start: bytes) -> str | None:
    fits = (name for name, f in FORMATS.items() if f.signature and start.startswith(f.signature))
    return next(fits, None)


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
