"""Raised footnote marks, which must not become digits of the number beside them."""

from collections.abc import Iterable
from itertools import groupby

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def with_raised_marks(runs: Iterable[tuple[str, bool]]) -> str:
    """The text of runs that each say whether they are raised: 125 with note 3 is `125³`."""
    stretches = [
        ("".join(text for text, _ in alike), is_raised)
        for is_raised, alike in groupby(runs, lambda run: run[1])
    ]
    texts = ["", *(text for text, _ in stretches), ""]
    return "".join(
        text.translate(SUPERSCRIPTS) if is_raised and _touches_number(before, after) else text
        for (text, is_raised), before, after in zip(stretches, texts, texts[2:], strict=False)
    )


def _touches_number(before: str, after: str) -> bool:
    return before.rstrip(" \xa0.,")[-1:].isdigit() or after.lstrip()[:1].isdigit()
