"""Telling people what happened, on standard error, and leaving facts for the build."""

import json
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

# The build sets this to a folder that holds what one script's last run left for people to read.
NOTES_DIR_VARIABLE = "DQ_NOTES_DIR"
# `make refresh` sets this to 1, and a fetch then asks for every URL again.
REFRESH_VARIABLE = "DQ_REFRESH"
FACTS_FILE = "facts.jsonl"
OBJECTION_SUFFIX = ".objection"
_ITEMS_SHOWN = 10

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape what would steer a terminal, so that users' text stays text."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,500 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listing(title: str, items: Iterable[str]) -> str:
    lines = [f"  {item}" for item in items]
    more = [f"  and {len(lines) - _ITEMS_SHOWN:,} more"] * (len(lines) > _ITEMS_SHOWN)
    return "\n".join([title, *lines[:_ITEMS_SHOWN], *more])


def notes_dir() -> Path | None:
    """Where the running script may keep details, such as rows set aside. None outside a build."""
    folder = os.environ.get(NOTES_DIR_VARIABLE)
    return Path(folder) if folder else None


def object_to(subject: str, objection: str) -> None:
    """Fail the build when the script ends, unless it withdraws this with an empty objection."""
    if folder := notes_dir():
        (folder / f"{subject}{OBJECTION_SUFFIX}").write_text(printable(objection), encoding="utf-8")
    elif objection:
        say(objection)


def record(event: str, **facts: object) -> None:
    """Keep a fact about the running script, such as the rows that it wrote."""
    if folder := notes_dir():
        with open(folder / FACTS_FILE, "a", encoding="utf-8") as file:
            file.write(json.dumps({"event": event, **facts}, default=str) + "\n")
