"""Where a row came from: a file with its line marked, or a page of a PDF with its row marked."""

import re

from dqmill.core import DqError
from dqmill.serve.workbench import page, workbench
from dqmill.trace import excerpts, has_changed, likeliest, published_file
from flask import Blueprint, Response, abort, request

screen = Blueprint("source", __name__)
_LINES_AROUND, _FIRST_LINES = 12, 8


@screen.get("/source")
def show() -> str:
    project, file = workbench().project, request.args.get("file", "")
    if has_changed(project, file):
        problem = "This file has changed since the last build, and its rows may have moved."
        raise DqError(problem, file=file, advice="Rebuild, and follow the link again.")
    words, line = request.args.get("words", ""), request.args.get("line", 1, int)
    if number := request.args.get("page", type=int):
        return page("source", file, file=file, number=number, words=words)
    # The first lines hold the title and the header, without which a row means little.
    wanted = {*range(1, _FIRST_LINES + 1), *range(line - _LINES_AROUND, line + _LINES_AROUND + 1)}
    found = list(excerpts(project, file, wanted))
    sheets = likeliest(found, line, set(re.findall(r"\w{2,}", words.casefold())))
    return page("source", file, file=file, line=line, sheets=sheets)


@screen.get("/source/page")
def picture() -> Response:
    from dqmill.pdf import marked_page

    path, member = published_file(workbench().project, request.args.get("file", ""))
    number, words = request.args.get("page", 1, int), request.args.get("words", "")
    return (
        abort(404) if member else Response(marked_page(path, number, words), mimetype="image/png")
    )
