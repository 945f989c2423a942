"""What `dq suggest` does: from a file's column to a draft that people edit."""

import os
import sys
from typing import Any

from dqmill import notes
from dqmill.clean.arguments import find_column
from dqmill.clean.suggest import suggest_corrections
from dqmill.core import DqError
from dqmill.tables import csv_bytes, inert, read, text_table, write


def draft_corrections(
    file: str, column: str, output: str | None, known: str | None, read_options: dict[str, Any]
) -> None:
    if output and os.path.exists(output):
        raise DqError(
            "This file exists, and may hold corrections that people made.",
            file=output,
            advice="Choose another name. To list just the values it lacks, pass it as --known.",
        )
    frame = read(file, **read_options)
    draft = suggest_corrections(frame[find_column(frame, column)], known)
    if not output or output.lower().endswith((".csv", ".tsv")):
        # People edit the draft in a spreadsheet, and its values are a stranger's.
        for name in ("value", "standard"):
            draft[name] = draft[name].map(inert)
    if output:
        write(draft, output)
    else:
        text = b"".join(csv_bytes(list(draft.columns), text_table(draft))).decode()
        sys.stdout.buffer.write((notes.printable(text) if sys.stdout.isatty() else text).encode())
        sys.stdout.buffer.flush()
    changes = draft["why"].count()
    notes.say(f"{notes.counted(len(draft), 'spelling')}, of which {changes:,} would change.")
