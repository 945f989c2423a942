"""Turning a text file's bytes into UTF-8, and refusing text that is no table."""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from dqmill.core import manifest_entry
from dqmill.project import Project
from dqmill.tables import limits
from dqmill.tables.errors import (
    BinaryFileError,
    EncodingError,
    HtmlPageError,
    argument,
)
from dqmill.tables.formats import OpenText
from dqmill.tables.options import known_encoding

# Small enough to stay in the processor's cache from the first scan to the last.
CHUNK_BYTES = 2 * limits.MB
UNICODE = ("utf-8", "utf-8-sig", "utf-16")
_ONE_BYTE = (*(f"cp{number}" for number in range(1250, 1258)), "latin-1")
_CODE_PAGES = (*_ONE_BYTE, "cp932", "gb18030", "cp949", "big5")
# chardet has no option to favour cp1252 in a near tie, such as £5 against Ł5. A few French words
# do that, and a file's own words soon outweigh them.
_WESTERN_LEANING = b"\nles autres choses que nous avons pour\n\n"
_EVIDENCE_BLOCK = 2**16
_HEADER_BYTES = 200
_EVIDENCE_BYTES = limits.MB
_CONTROL = bytes([*range(9), *range(14, 26)])
HTML_START = re.compile(
    rb"\s*(?:<\?xml[^>]*>\s*)?(?>(?:<!--.*?-->\s*)*)"
    rb"<(?:!doctype\s+html|html|head|body|table|meta|script|style|title|div|h1|link|br|p)[\s>/]"
    rb"(?![,;\t|])",
    re.IGNORECASE | re.DOTALL,
)


def guess_encoding(stream: IO[bytes], path: str) -> str:
    """Ask chardet, showing it the first line and those that are not plain ASCII."""
    return encoding_of(_evidence(stream), path)


def encoding_of(evidence: bytes, path: str = "") -> str:
    # A file that declares UTF-8, as `write` may, is not open to guesses.
    if not evidence or evidence.startswith(codecs.BOM_UTF8):
        return "utf-8"
    import chardet

    configured = manifest_entry(Path(path)).get("charset") or configured_encoding()
    found = chardet.detect(
        evidence + _WESTERN_LEANING,
        max_bytes=len(evidence) + len(_WESTERN_LEANING),
        include_encodings=UNICODE if configured else (*UNICODE, *_CODE_PAGES),
        no_match_encoding=None,
        prefer_superset=True,
        compat_names=False,
    )
    if encoding := found["encoding"] or configured:
        return known_encoding(encoding)
    _refuse_binary(evidence[:4096])
    raise EncodingError(
        "The text does not look like UTF-8, UTF-16 or a common code page.",
        advice=f'Name its encoding, as in {argument("encoding", "cp850")}, or set "encoding" in '
        "dq_config.json.",
    )


def configured_encoding() -> str | None:
    name = Project.find().setting("encoding")
    return known_encoding(name) if name else None


def _evidence(stream: IO[bytes]) -> bytes:
    """ASCII reads alike in every candidate, so only the other lines say anything."""
    # Long steps at first: a thread that reads must win the interpreter back after each.
    while (block := stream.read(CHUNK_BYTES)) and block.isascii():
        pass
    stream.seek(-len(block), os.SEEK_CUR)
    evidence = bytearray()
    while len(evidence) < _EVIDENCE_BYTES and (block := stream.read(_EVIDENCE_BLOCK)):
        if not block.isascii():
            block += stream.readline(limits.ROW_BYTES)
            # UTF-16 cannot be cut at the byte of a line end.
            lines = [block] if b"\0" in block else block.splitlines(keepends=True)
            evidence += b"".join(line for line in lines if not line.isascii())
    stream.seek(0)
    header = stream.readline(_HEADER_BYTES) if evidence else b""
    stream.seek(0)
    return header * header.isascii() + evidence


def ends_in_line(stream: IO[bytes]) -> bool:
    """Whether the last line has no line end."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - 2))
    last = stream.read()
    stream.seek(0)
    return b"\n" not in last and b"\r" not in last


def utf8_blocks(stream: IO[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    extends_ascii = encoding in ("utf-8", *_ONE_BYTE)
    block = stream.read(CHUNK_BYTES)
    while block:
        following = stream.read(CHUNK_BYTES)
        starts_whole = not decoder.getstate()[0]
        if not (extends_ascii and starts_whole and block.isascii()):
            try:
                text = decoder.decode(block, final=not following)
                is_as_wanted = encoding == "utf-8" and starts_whole and not decoder.getstate()[0]
                block = block if is_as_wanted else text.encode()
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
        limits.check_row(len(rest) + len(block.partition(b"\n")[0]))
        yield last if last.endswith((b"\n", b"\r")) else last + b"\n"


def open_text(stream: IO[bytes], encoding: str) -> OpenText:
    is_unfinished = ends_in_line(stream)
    blocks = utf8_blocks(stream, encoding)
    first = next(blocks, b"")
    # A file that was saved again may have gained a second mark.
    start = first.removeprefix(codecs.BOM_UTF8).removeprefix(codecs.BOM_UTF8)
    return OpenText(start, blocks, len(start) < len(first), is_unfinished, stream, encoding)


def refuse_other_text(start: bytes) -> None:
    _refuse_binary(start[:4096])
    # Other text reaches here only where a separator was given.
    if HTML_START.match(start):
        raise HtmlPageError("This is an HTML page, not text with separators.")


def _refuse_binary(start: bytes) -> None:
    controls = len(start) - len(start.translate(None, _CONTROL))
    if controls > 1 + len(start) // 50:
        raise BinaryFileError(
            "This is a binary file, not a table.",
            advice="If it is UTF-16 text with no byte-order mark: "
            f"{argument('encoding', 'utf-16-le')}.",
        )
