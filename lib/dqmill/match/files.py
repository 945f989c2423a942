"""Matching files to files, as `dq link`, `dq dedupe` and `dq resolve` do."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
from dqmill.core import DqError
from dqmill.match.constraints import AtMostOne
from dqmill.match.entities.resolving import resolve
from dqmill.match.learn.matching import dedupe, link
from dqmill.match.records import compacted
from dqmill.match.verdicts import project_verdicts
from dqmill.notes import say
from dqmill.tables import csv_bytes, one_heap, read, release_memory, text_table, write


@one_heap()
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
    _require_workbook(review)
    ids = [id, right_id or id][: len(paths)]
    frames = [
        compacted(read(path, trace=column is None, **reading), column or "source_line")
        for path, column in zip(paths, ids, strict=True)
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
    del matches, frames
    _put_out(table, output)


@one_heap()
def resolve_files(
    paths: list[Path],
    reading: dict[str, Any],
    *,
    id: str | None,
    output: Path | None,
    review: Path | None,
    ledger: Path | None,
    at_most_one: tuple[str, ...],
    rosters: tuple[str, ...],
    **choices: Any,
) -> None:
    _refuse_clashes([output, review, ledger], [*paths, project_verdicts()])
    _require_workbook(review)
    if repeated := [name for name, n in Counter(path.name for path in paths).items() if n > 1]:
        problem = (
            f'Two of the files are named "{repeated[0]}", so their rows could not be told apart.'
        )
        raise DqError(problem, advice="Give each file once, or rename one.")
    if ledger and not id:
        raise DqError("A ledger needs ids that outlast line numbers.", advice="Add --id.")
    resolution = resolve(
        {path.name: read(path, trace=id is None, **reading) for path in paths},
        id=id or "source_line",
        ledger=ledger,
        rosters=[Path(name).name for name in rosters] or None,
        constraints=list(map(AtMostOne, at_most_one)),
        **{name: value for name, value in choices.items() if value is not None},
    )
    if review:
        resolution.save_pairs_to_excel(review)
    ids = resolution.ids
    # The tables take more memory than all else, and writing needs some of it.
    del resolution
    _put_out(ids, output)


def _require_workbook(review: Path | None) -> None:
    if review and review.suffix.lower() != ".xlsx":
        raise DqError("A review workbook's name must end in .xlsx.", file=review)


def _put_out(table: pd.DataFrame, output: Path | None) -> None:
    release_memory()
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
