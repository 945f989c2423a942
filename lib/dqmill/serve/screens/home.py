"""Whether the data passes and what needs a person; adding files, and rebuilding."""

import tempfile
from pathlib import Path
from typing import Any

from dqmill.add import add, tally
from dqmill.core import DqError, unused_name
from dqmill.serve.guards import UPLOAD_BYTES, UPLOAD_FILES
from dqmill.serve.screens.review import backlog
from dqmill.serve.screens.values import open_questions
from dqmill.serve.workbench import done, own_address, page, workbench
from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

screen = Blueprint("home", __name__)


@screen.get("/")
def index() -> str:
    bench = workbench()
    facts: dict[str, Any] = {"problems": []}
    # A hand table with a typo must not take down the page that explains it.
    try:
        facts["backlog"] = backlog()
    except DqError as error:
        facts["problems"].append(str(error))
    try:
        questions = open_questions()
        facts["undecided"] = tally(questions) if questions else ""
    except DqError as error:
        facts["problems"].append(str(error))
    hand = bench.project.data_dir / "hand"
    return page(
        "home",
        "Home",
        **facts,
        added_tables=sorted(file.parent.name for file in hand.glob("*/headers.csv")),
        limits=f"{UPLOAD_FILES:,} files and {UPLOAD_BYTES // 2**30} GB",
    )


@screen.get("/status")
def status() -> str:
    """The part of every page that workbench.js keeps current."""
    return page("status", "", with_messages=False)


@screen.post("/rebuild")
def rebuild() -> Response:
    workbench().builder.start()
    return redirect(own_address(request.form.get("back")), 303)


@screen.post("/add")
def add_files() -> Response | str:
    form, uploads = request.form, [one for one in request.files.getlist("files") if one.filename]
    if not uploads:
        return done("Choose the files to add.", url_for(".index", _anchor="add"), "fail")
    if len(uploads) > UPLOAD_FILES:
        raise DqError(f"At most {UPLOAD_FILES:,} files go at once.", advice="Use `dq add`.")
    with tempfile.TemporaryDirectory() as scratch:
        paths = []
        for upload in uploads:
            paths.append(unused_name(Path(scratch, _file_name(upload.filename or ""))))
            upload.save(paths[-1])
        columns = [name.strip() for name in form.get("columns", "").split(",") if name.strip()]
        try:
            added = add(
                paths,
                form["table"].strip(),
                columns=columns or None,
                entity=form.get("entity", "").strip() or None,
                project=workbench().project,
            )
        except DqError as error:
            raise DqError(str(error).replace(f"{scratch}/", "")) from None
    headers = {name.removeprefix(f"{scratch}/"): found for name, found in added.headers.items()}
    waiting = tally(added.questions) if added.questions else ""
    return page("added", f"Added to {added.table}", added=added, headers=headers, waiting=waiting)


def _file_name(given: str) -> str:
    """A browser sends a bare name, but a request may hold any path."""
    name = given.replace("\\", "/").rpartition("/")[2]
    return "".join(mark if mark.isprintable() else "_" for mark in name).lstrip(".") or "file"
