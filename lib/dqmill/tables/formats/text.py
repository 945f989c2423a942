"""Turning a text file's bytes into UTF-8, and refusing text that is no table."""

import codecs
import math
import os
import re
from collections.abc import Iterator
from typing import IO

from dqmill.project import Project
from dqmill.tables import limits
from dqmill.tables.errors import (
    BinaryFileError,
    EncodingError,
    HtmlPageError,
    UnreadableFileError,
    argument,
)
from dqmill.tables.formats import OpenText
from dqmill.tables.options import known_encoding

# Small enough to stay in the processor's cache from the first scan to the last.
CHUNK_BYTES = limits.MB
WESTERN = ("cp1252", "latin-1")
_EVIDENCE_BLOCK = 2**16
_EVIDENCE_BYTES = limits.MB
_CONTROL = bytes([*range(9), *range(14, 26)])
_HTML = re.compile(
    rb"\s*(?:<\?xml[^>]*>\s*)?(?>(?:<!--.*?-->\s*)*)"
    rb"<(?:!doctype\s+html|html|head|body|table|meta|script|style|title|div|h1|link|br|p)[\s>/]"
    rb"(?![,;\t|])",
    re.IGNORECASE | re.DOTALL,
)


def guess_encoding(stream: IO[bytes]) -> str:
    """Ask charset-normalizer, showing it the parts of the file that are not plain ASCII."""
    if not (evidence := _evidence(stream)):
        return "utf-8"
    import charset_normalizer

    configured = Project.find().setting("encoding")
    code_pages = [known_encoding(configured)] if configured else WESTERN
    # A file that declares UTF-8, as `write` may, is not open to guesses.
    wanted = ["utf-8", "utf-16", *([] if evidence.startswith(codecs.BOM_UTF8) else code_pages)]
    matches = charset_normalizer.from_bytes(evidence, cp_isolation=wanted, threshold=math.inf)
    # Valid UTF-8 is no accident, however messy its text looks. Any bytes are valid in a code page.
    accepted = {
        name
        for match in matches
        for name in map(known_encoding, match.could_be_from_charset)
        if name == "utf-8" or match.chaos < 1.0
    }
    # Our order, not its ranking, which puts "Â°C" above "°C" in a short file.
    for encoding in wanted:
        if encoding in accepted:
            return encoding
    _refuse_binary(evidence[:4096])
    raise EncodingError(
        "The text does not look like UTF-8, UTF-16 or a Western code page.",
        advice=f'Name its encoding, as in {argument("encoding", "cp1251")}, or set "encoding" in '
        "dq_config.json.",
    )


def _evidence(stream: IO[bytes]) -> bytes:
    """ASCII reads alike in every candidate, so only the other blocks say anything."""
    evidence = bytearray()
    while len(evidence) < _EVIDENCE_BYTES and (block := stream.read(_EVIDENCE_BLOCK)):
        if not block.isascii():
            evidence += block
            # Two ASCII bytes at an even offset end a character, in UTF-16 too.
            while not evidence[-2:].isascii() and len(evidence) < limits.ROW_BYTES:
                if not (more := stream.read(2)):
                    break
                evidence += more
    stream.seek(0)
    return bytes(evidence)


def ends_in_line(stream: IO[bytes]) -> bool:
    """Whether the last line has no line end."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - 2))
    last = stream.read()
    stream.seek(0)
    return b"\n" not in last and b"\r" not in last


def utf8_blocks(stream: IO[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    extends_ascii = encoding in ("utf-8", *WESTERN)
    block = stream.read(CHUNK_BYTES)
    while block:
        following = stream.read(CHUNK_BYTES)
        if not (extends_ascii and block.isascii() and not decoder.getstate()[0]):
            try:
                block = decoder.decode(block, final=not following).encode()
            except UnicodeError:
                raise _undecodable(stream, encoding) from None
        # DOS ended files with Ctrl-Z, and some exports pad them with zeros.
        yield block if following else block.rstrip(b"\x1a\0") or block
        block = following


def _undecodable(stream: IO[bytes], encoding: str) -> EncodingError:
    stream.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        while piece := stream.readline(CHUNK_BYTES):
            line += decoder.decode(piece).count("\n")
    except UnicodeError:
        pass
    return EncodingError(
        f"This line is not {encoding} text: the file is cut off, in another encoding, or in two.",
        line=line,
        advice=f"Save it again as UTF-8, or name its encoding: {argument('encoding', 'cp1252')}.",
    )


def whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same text in chunks that each end with a line end."""
    rest = b""
    block = next(blocks, b"")
    for following in blocks:
        # A carriage return in the last place may be half of a line end.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join((rest, memoryview(block)[:end]))
            rest = b""
        rest += block[end:]
        limits.check_row(len(rest))
        block = following
    if last := rest + block:
        yield last if last.endswith((b"\n", b"\r")) else last + b"\n"


def open_text(stream: IO[bytes], encoding: str) -> OpenText:
    is_unfinished = ends_in_line(stream)
    blocks = utf8_blocks(stream, encoding)
    first = next(blocks, b"")
    # A file that was saved again may have gained a second mark.
    start = first.removeprefix(codecs.BOM_UTF8).removeprefix(codecs.BOM_UTF8)
    return OpenText(start, blocks, len(start) < len(first), is_unfinished)


def refuse_other_text(start: bytes) -> None:
    _refuse_binary(start[:4096])
    if _HTML.match(start):
        title = re.search(rb"<title[^>]*>([^<]{1,100})", start, re.IGNORECASE)
        named = f' ("{" ".join(title[1].decode(errors="replace").split())}")' if title else ""
        raise HtmlPageError(
            f"This is an HTML page{named}, not a data file.",
            advice="Download the file again. If the page shows the table, save that as CSV.",
        )
    if start.lstrip().startswith(b"<?xml"):
        raise UnreadableFileError(
            "This is an XML document, not a table.", advice="Save its table as CSV or xlsx."
        )


def _refuse_binary(start: bytes) -> None:
    controls = len(start) - len(start.translate(None, _CONTROL))
    if controls > 1 + len(start) // 50:
        raise BinaryFileError(
            "This is a binary file, not a table.",
            advice="If it is UTF-16 text with no byte-order mark: "
            f"{argument('encoding', 'utf-16-le')}.",
        )
