"""Parsing HTML and XML, with nothing fetched and no entity expanded."""

import re
from itertools import chain
from typing import Any

from dqmill.tables import limits
from dqmill.tables.errors import UnreadableFileError
from dqmill.tables.formats import OpenText
from dqmill.tables.formats.text import UNICODE
from dqmill.tables.options import Options
from lxml import etree

_DECLARES_CODE_PAGE = re.compile(
    rb"""<(?:\?xml|meta)[^>]*(?:encoding|charset)=["']?+(?!utf)""", re.I
)
_END_OF_PAGE = re.compile(rb"</(?:body|html)\s*>", re.IGNORECASE)
_HEAD_BYTES = 4096


def tree_of(text: OpenText, options: Options, *, is_html: bool) -> Any:
    """The root element, if any. A declared code page overrules a guessed one."""
    blocks, encoding = chain([text.start], text.rest), "utf-8"
    is_guess = not options.encoding and text.encoding not in UNICODE
    if is_guess and _DECLARES_CODE_PAGE.search(text.start, 0, _HEAD_BYTES):
        text.stream.seek(0)
        blocks, encoding = chain(iter(lambda: text.stream.read(limits.MB), b"")), ""
        text.encoding = None
    whole = bytes(limits.held_whole(blocks, limits.MARKUP_BYTES))
    if is_html:
        # A browser reads on past these, and this parser would not.
        whole = _END_OF_PAGE.sub(b"", whole)
    common = {"encoding": encoding or None, "no_network": True}
    common |= {"remove_comments": True, "remove_pis": True}
    parser = (
        etree.HTMLParser(**common)
        if is_html
        else etree.XMLParser(resolve_entities=False, load_dtd=False, **common)
    )
    try:
        root = etree.fromstring(whole.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise _faulty(error.msg, error.lineno, is_html) from None
    # Past its limits, the HTML parser hands over what it has.
    for fault in parser.error_log.filter_from_fatals():
        raise _faulty(fault.message, fault.line, is_html)
    return root


def _faulty(message: str, line: int | None, is_html: bool) -> UnreadableFileError:
    return UnreadableFileError(
        f"This {'HTML' if is_html else 'XML'} cannot be read: {message.strip()}.",
        line=line,
        advice="Correct it, and check that the file is not cut off.",
    )
