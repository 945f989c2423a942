"""dBase and FoxPro tables, such as the one that comes with a shapefile."""

from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from dbfread import DBF, FieldParser, MissingMemoFile
from dqmill.tables.cell_text import cell_text
from dqmill.tables.errors import EncodingError, UnreadableFileError, argument
from dqmill.tables.formats import OpenFile
from dqmill.tables.formats.records import content_of, on_disk, refusing_damage
from dqmill.tables.formats.text import encoding_of
from dqmill.tables.grid import Content
from dqmill.tables.options import Options, known_encoding

# No code page, or whichever one the writer's machine had.
_UNSTATED = (0, 0x57)
_EVIDENCE_BYTES = 2**20


class ExactParser(FieldParser):
    """Numbers keep all their digits, which floats would not."""

    def parseN(self, field: Any, data: bytes) -> str:
        # Stars fill the field of a missing number.
        text = data.strip(b" *\0").decode("ascii").replace(",", ".")
        if "." in text and "e" not in text.lower():
            return cell_text(Decimal(text)).rstrip("0").rstrip(".") if text.strip(".0") else "0"
        return text

    parseF = parseN


def parse(source: OpenFile, options: Options) -> Content:
    with on_disk(source) as path, refusing_damage("DBF file"):
        try:
            stored = _open(path, "latin-1", raw=True)
        except MissingMemoFile:
            raise UnreadableFileError(
                "This DBF file keeps its long texts in a memo file, which is not beside it.",
                advice="Put the .dbt or .fpt file of the same name in its folder, unpacked.",
            ) from None
        header = stored.header
        if path.stat().st_size < header.headerlen + header.numrecords * header.recordlen:
            raise EOFError(f"it should hold {header.numrecords:,} records")
        stated = options.encoding or _stated_encoding(path, header.language_driver)
        encoding = stated or encoding_of(_evidence(stored))
        try:
            table = _open(path, encoding)
            # FoxPro's column of null flags.
            shown = [at for at, field in enumerate(table.fields) if field.type != "0"]
            records = ([record[at][1] for at in shown] for record in table)
            content = content_of("dbf", [table.field_names[at] for at in shown], records)
        except UnicodeError:
            raise EncodingError(
                f"The text is not {encoding}.",
                advice=f"Name its encoding, as in {argument('encoding', 'cp850')}.",
            ) from None
    return replace(content, encoding=None if stated else encoding)


def _open(path: Path, encoding: str | None, raw: bool = False) -> DBF:
    return DBF(
        str(path), encoding, ignorecase=False, parserclass=ExactParser, recfactory=list, raw=raw
    )


def _stated_encoding(path: Path, driver: int) -> str | None:
    if (companion := path.with_suffix(".cpg")).is_file():
        name = companion.read_text("latin-1").strip().removeprefix("ANSI ")
        return known_encoding(f"iso8859-{name[4:].lstrip('-')}" if name[:4] == "8859" else name)
    stated = "ascii" if driver in _UNSTATED else _open(path, None, raw=True).encoding
    return None if stated == "ascii" else stated


def _evidence(stored: DBF) -> bytes:
    evidence = bytearray()
    texts = [at for at, field in enumerate(stored.fields) if field.type == "C"]
    for record in stored:
        if not (line := b",".join(record[at][1].rstrip(b" \0") for at in texts)).isascii():
            evidence += line + b"\n"
        if len(evidence) > _EVIDENCE_BYTES:
            break
    return bytes(evidence)
