"""Matching files to files, as `dq link` and `dq dedupe` do."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd
from dqmill.errors import DqError
from dqmill.match.constraints import AtMostOne
from dqmill.match.learn.matching import dedupe, link
from dqmill.notes import say
from dqmill.tables import read, write
from dqmill.tables.csv_text import csv_bytes
from dqmill.tables.writer import text_table


def match_files(
    paths: list[Path],
    reading: dict[str, Any],
    *,
    id: str | None,
    right_id: str | None = None,
    output: Path | None,
    review: Path | None,
    save_plan: Path | None,
    truth: Path | None,
    at_most_one: tuple[str, ...],
    ignore: tuple[str, ...],
    **choices: Any,
) -> None:
    for target in filter(None, (output, review, save_plan)):
        if target.exists() and any(path.exists() and target.samefile(path) for path in paths):
            raise DqError("This file is also an input.", file=target, advice="Name another output.")
    ids = [id, right_id or id][: len(paths)]
    frames = [
        read(path, trace=column is None, **reading) for path, column in zip(paths, ids, strict=True)
    ]
    left_id, other_id = (column or "source_line" for column in (ids[0], ids[-1]))
    choices |= {"constraints": list(map(AtMostOne, at_most_one)), "ignore": list(ignore) or None}
    if len(frames) == 2:
        matches = link(*frames, id=(left_id, other_id), **choices)
        table = matches.pairs
    else:
        matches = dedupe(frames[0], id=left_id, **choices)
        clusters = matches.clusters
        table = pd.DataFrame({"id": clusters.index, "cluster_id": clusters.array})
    if truth:
        say(str(matches.evaluate(truth)))
    if save_plan:
        matches.plan.save(save_plan)
    if review:
        matches.save_pairs_to_excel(review)
    if output:
        write(table, output)
    else:
        cells = text_table(table)
        sys.stdout.buffer.writelines(csv_bytes(cells.column_names, cells))
