"""Matching files to files, as `dq link` and `dq dedupe` do."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd
from dqmill.core import DqError
from dqmill.match.constraints import AtMostOne
from dqmill.match.learn.matching import dedupe, link
from dqmill.match.verdicts import project_verdicts
from dqmill.notes import say
from dqmill.tables import csv_bytes, read, text_table, write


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
    inputs = [*paths, truth, project_verdicts()]
    _refuse_clashes([output, review], [*inputs, choices["plan"], save_plan])
    _refuse_clashes([save_plan], inputs)
    if review and review.suffix.lower() != ".xlsx":
        raise DqError("A review workbook's name must end in .xlsx.", file=review)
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


def _refuse_clashes(targets: list[Path | None], others: list[Path | None]) -> None:
    taken = list(filter(None, others))
    for target in filter(None, targets):
        for other in taken:
            both_exist = target.exists() and other.exists()
            if target.samefile(other) if both_exist else target.resolve() == other.resolve():
                problem = "This file is also an input, or another output."
                raise DqError(problem, file=target, advice="Name another output.")
        taken.append(target)
