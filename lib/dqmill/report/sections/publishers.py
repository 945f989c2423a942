"""Publishers: a portal's scores as `dq run` stored them, and those of the score stage."""

import os
from collections.abc import Iterator
from pathlib import Path

from dqmill.core import is_hidden
from dqmill.portal import FILES, Settings
from dqmill.report.survey import TABLE_ENDINGS, Facts, Page, Survey

STAGE_SCORES = "score/scores.csv"


def gather(survey: Survey) -> Facts | None:
    settings, stage = Settings(survey.project), survey.project.data_dir / STAGE_SCORES
    tables = [survey.watch(settings.path(key)) for key in FILES]
    boards = []
    if _has_rows(settings.path("result_file")):
        boards.append(survey.remember("portal", tables, lambda: _portal(survey, settings)))
    if found := survey.watch(stage):
        board = survey.remember("stage", found, lambda: _stage(stage))
        boards.append(board and board | {"unscored": _unscored(survey, board)})
    boards = list(filter(None, boards))
    return {"boards": boards} if boards else None


def pages(facts: Facts) -> Iterator[Page]:
    boards = []
    for board in facts["boards"]:
        for publisher in board["publishers"]:
            about = {"publisher": publisher, "ranked": board["ranked"], "run": board.get("run")}
            yield Page(publisher["page"], "publisher", publisher["title"], about)
        for listed in board["lists"].values():
            owned = ((board["publishers"][n], at) for n, at in listed["places"])
            files = [
                owner["files"][at] | {"owner": owner["title"], "page": owner["page"]}
                for owner, at in owned
            ]
            about = {"files": files, "run": board.get("run")}
            yield Page(listed["page"], "files", listed["title"], about)
        boards.append({**board, "publishers": [p | {"files": ()} for p in board["publishers"]]})
    yield Page("publishers.html", "publishers", "Publishers", {"boards": boards})


def _unscored(survey: Survey, board: Facts) -> list[str]:
    """The raw and fetched tables that the score stage was not given."""
    data_dir, found = survey.project.data_dir, set()
    for top in ("raw", "fetched"):
        for folder, inner, names in os.walk(data_dir / top):
            survey.watch(Path(folder))
            inner[:] = (name for name in inner if not is_hidden(name))
            tables = (n for n in names if n.lower().endswith(TABLE_ENDINGS) and not is_hidden(n))
            found |= {Path(folder, name).relative_to(data_dir).as_posix() for name in tables}
    return sorted(found - {file["file"] for one in board["publishers"] for file in one["files"]})


def _has_rows(path: Path) -> bool:
    """Tells the tables that `dq init` leaves from used ones, without loading the reader."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return len(file.read(2**16).strip().splitlines()) > 1


def _portal(survey: Survey, settings: Settings) -> Facts:
    from dqmill.report.sections.scores import portal_board

    return portal_board(survey, settings)


def _stage(path: Path) -> Facts:
    from dqmill.report.sections.scores import stage_board

    return stage_board(path)
