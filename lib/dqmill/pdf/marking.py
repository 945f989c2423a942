"""A picture of a page with one row marked, for checking a record against its source."""

import os
import re
from collections import defaultdict
from io import BytesIO

from dqmill.core import DqError
from dqmill.pdf.document import open_pdf
from PIL import ImageDraw
from pypdfium2 import PdfPage

_LONGEST_SIDE = 1600
_MARK, _MARGIN = (255, 200, 0, 90), 3
_MOST_WORDS, _MOST_HITS = 12, 200


def marked_page(path: str | os.PathLike[str], number: int, text: str) -> bytes:
    """A PNG on which the lines with most of the words of `text` are marked. A scan has no mark."""
    with open_pdf(path) as document:
        if not 1 <= number <= len(document):
            raise DqError(f"There is no page {number}.", file=path)
        page = document[number - 1]
        bitmap = page.render(_LONGEST_SIDE / max(page.get_size()))
        place, picture = bitmap.get_posconv(page), bitmap.to_pil().convert("RGB")
        pen = ImageDraw.Draw(picture, "RGBA")
        # By the line on the picture, since a page may be turned.
        lines: dict[tuple[int, int], set[str]] = defaultdict(set)
        for word, (left, bottom, right, top) in _hits(page, text):
            high, low = sorted([place.to_bitmap(left, top)[1], place.to_bitmap(right, bottom)[1]])
            line = next((own for own in lines if own[0] <= (high + low) / 2 <= own[1]), (high, low))
            lines[line].add(word)
        most = max(map(len, lines.values()), default=0)
        for high, low in (line for line, words in lines.items() if len(words) == most):
            pen.rectangle((0, high - _MARGIN, picture.width, low + _MARGIN), _MARK)
        picture.save(png := BytesIO(), "PNG", compress_level=1)
    return png.getvalue()


def _hits(page: PdfPage, text: str) -> list[tuple[str, tuple[float, float, float, float]]]:
    letters, hits = page.get_textpage(), []
    for word in list(dict.fromkeys(re.findall(r"\w{2,}", text)))[:_MOST_WORDS]:
        search = letters.search(word, match_whole_word=True)
        for _ in range(_MOST_HITS):
            if not (found := search.get_next()):
                break
            hits.append((word, letters.get_charbox(found[0], loose=True)))
    return hits
