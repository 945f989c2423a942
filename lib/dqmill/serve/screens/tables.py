"""Any table, searched, filtered, counted and sorted; and SQL. The address holds the whole view."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from dqmill.build import LEDGER
from dqmill.core import DqError
from dqmill.query import (
    AREAS,
    NUMERIC,
    OPERATORS,
    Answer,
    Catalogue,
    Filter,
    TableFile,
    View,
    all_rows,
    browse,
    copy_of,
    run_query,
    sql_name,
)
from dqmill.serve.downloads import download
from dqmill.serve.guards import QUERY_CHARACTERS, QUERY_MEMORY, QUERY_SECONDS
from dqmill.serve.workbench import page, workbench
from dqmill.tables import TRACE_COLUMNS, AmbiguousFileError, list_tables
from flask import Blueprint, Response, request, url_for

screen = Blueprint("tables", __name__)
_ANSWER_ROWS = 500
# So much of a row goes along, to find it on a page or among sheets.
_WORDS = 300
_LISTED_FILES = 500


@screen.get("/tables")
def index() -> str:
    catalogue, sought = Catalogue(workbench().project), request.args.get("q", "")
    words = sought.casefold().split()
    areas = {
        area: [t for t in catalogue.tables(area) if all(w in t.name.casefold() for w in words)]
        for area in AREAS
    }
    return page("tables", "Tables", areas=areas, titles=AREAS, sought=sought, most=_LISTED_FILES)


@screen.get("/tables/<area>/<path:name>")
def table(area: str, name: str) -> str | Response | tuple[str, int]:
    project, view = workbench().project, _view()
    try:
        found = Catalogue(project).table(area, name)
    except DqError as error:
        return page("error", "There is no such table", text=str(error)), 404
    if found.is_as_published:
        found = replace(found, part=request.args.get("part", type=int))
    try:
        copy = copy_of(project, found)
    except AmbiguousFileError:
        parts = list_tables(found.path) if found.is_as_published and not found.part else []
        if len(parts) < 2:
            raise
        return page("parts_of_file", name, table=found, parts_listed=parts)
    if "download" in request.args:
        return download(name, copy.columns, all_rows(copy, view))

    id_columns = {f"{file.stem}_id" for file in (project.data_dir / LEDGER).glob("*.csv")}

    def address(**changes: Any) -> str:
        return _address(found, replace(view, **{"page": 1, **changes}))

    try:
        shown, problem = browse(copy, view), ""
    except DqError as error:
        shown, problem = None, str(error)
    text = page(
        "table",
        name,
        table=found,
        area_title=AREAS[area],
        copy=copy,
        is_number=[kind in NUMERIC for kind in copy.types],
        view=view,
        shown=shown,
        problem=problem,
        address=address,
        fields=_arguments(found, replace(view, page=1)),
        filter_of=Filter,
        linked=partial(_linked, copy.columns, id_columns),
        operators=OPERATORS,
        select=f"SELECT * FROM {sql_name(area, name)}",
    )
    return text, 400 if problem else 200


@screen.get("/sql")
def sql() -> Response | tuple[str, int]:
    catalogue, text = Catalogue(workbench().project), request.args.get("sql", "")
    facts: dict[str, Any] = {}
    try:
        if text.strip():
            with _answer(catalogue, text) as answer:
                if "download" in request.args:
                    return download("query", answer.columns, answer.batches)
                rows = list(islice(_rows(answer), _ANSWER_ROWS + 1))
            facts = {
                "answer": answer,
                "rows": rows[:_ANSWER_ROWS],
                "more": len(rows) > _ANSWER_ROWS,
            }
    except DqError as error:
        facts = {"problem": str(error)}
    names = [sql_name(area, name) for area in ("fuse", "clean") for name in catalogue.names(area)]
    shown = page("sql", "SQL", sql=text, names=names, seconds=QUERY_SECONDS, **facts)
    return shown, 400 if "problem" in facts else 200


def _linked(columns: list[str], ids: set[str], cells: list[str]) -> list[tuple[str, str | None]]:
    """An id leads to its person, and a row's line to the file as published."""
    row = dict(zip(columns, cells, strict=True))
    links = {c: url_for("person.entity", entity=row[c]) for c in ids if row.get(c)}
    file, line, number = (row.get(name) for name in TRACE_COLUMNS)
    if file and line:
        words = " ".join(row[name] for name in columns if name not in TRACE_COLUMNS)
        links[TRACE_COLUMNS[1]] = url_for(
            "source.show", file=file, line=line, page=number or None, words=words[:_WORDS]
        )
    return [(cell, links.get(name)) for name, cell in row.items()]


def _answer(catalogue: Catalogue, text: str) -> AbstractContextManager[Answer]:
    if len(text) > QUERY_CHARACTERS:
        problem = f"A query can have at most {QUERY_CHARACTERS:,} characters."
        raise DqError(problem, advice="`dq query` has no such limit.")
    # A browser sends a text area's lines with carriage returns.
    text = text.replace("\r\n", "\n")
    return run_query(catalogue, text, seconds=QUERY_SECONDS, memory=QUERY_MEMORY)


def _rows(answer: Answer) -> Iterable[list[str]]:
    for batch in answer.batches:
        for row in batch[: _ANSWER_ROWS + 1].to_pylist():
            yield [cell or "" for cell in row.values()]


def _view() -> View:
    given = request.args
    filters = zip(*map(given.getlist, ("column", "test", "value")), strict=False)
    return View(
        search=given.get("q", ""),
        filters=[Filter(*parts) for parts in dict.fromkeys(filters) if parts[0]],
        sort=given.get("sort", ""),
        descending="desc" in given,
        facets=list(filter(None, given.getlist("facet"))) if "facet" in given else None,
        page=given.get("page", 1, int),
    )


def _arguments(table: TableFile, view: View) -> list[tuple[str, object]]:
    stated = {"part": table.part, "q": view.search, "sort": view.sort, "desc": int(view.descending)}
    stated["page"] = view.page if view.page > 1 else None
    return [
        *((name, value) for name, value in stated.items() if value),
        *(
            pair
            for one in view.filters
            for pair in zip(("column", "test", "value"), one, strict=True)
        ),
        # An empty one says that none is wanted, where no mention would bring the usual ones.
        *(("facet", name) for name in ([] if view.facets is None else view.facets or [""])),
    ]


def _address(table: TableFile, view: View) -> str:
    path = url_for(".table", area=table.area, name=table.name)
    return f"{path}?{urlencode(_arguments(table, view))}"
