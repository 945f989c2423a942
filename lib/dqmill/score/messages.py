"""Tells a server's message from a very small table. The reader takes both for tables."""

import re

from dqmill.tables import Table

_MOST_LINES = 3
_TROUBLE = re.compile(
    r"\b(errors?|sorry|unavailable|unauthori[sz]ed|forbidden|denied|moved|expired|invalid|please"
    r"|not (found|available|allowed|exist)|no (longer|such)|try again|too many|timed out"
    r"|(under|for) maintenance|bad (gateway|request)|gateway time-?out|rate limit)\b",
    re.IGNORECASE,
)
# In any language. A header may end in a point too, but after a short form such as "No.".
_SENTENCE = re.compile(r"(\S+ ){2,}[^\W\dA-Z]{4,}[.!](\s|$)")


def is_message(table: Table) -> bool:
    if table.cells.num_rows >= _MOST_LINES:
        return False
    rows = table.rows(0, _MOST_LINES)
    if table.format == "jsonl" and len(rows) == 1:
        told = dict(zip(map(str.lower, table.header), rows[0], strict=True))
        reasons = " ".join(told.get(key, "") for key in ("message", "detail", "title", "status"))
        return bool(told.get("error") or _TROUBLE.search(reasons))
    # In prose, a space follows each comma.
    if table.format != "csv" or any(not name.startswith(" ") for name in table.header[1:]):
        return False
    lines = [",".join(table.header), *(",".join(n.cells) for n in table.notes if n.kind == "title")]
    if len(table.header) == len(rows) == 1:
        lines += rows[0]
    return any(map(_is_prose, lines))


def _is_prose(line: str) -> bool:
    """A word such as "error" may as well name a column, so it must come with others."""
    has_phrase = any(len(part.split()) > 1 for part in line.split(","))
    return bool(_SENTENCE.search(line[:500]) or (has_phrase and _TROUBLE.search(line)))
