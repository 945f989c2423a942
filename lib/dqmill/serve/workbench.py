"""What every screen uses: the project, the layout, and a word for the page that follows a form."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

from dqmill.build import is_settled, signature
from dqmill.notes import printable
from dqmill.pages import template
from dqmill.project import Project
from flask import abort, current_app, flash, get_flashed_messages, redirect, request, url_for
from werkzeug import Response

T = TypeVar("T")
# A screen is in the menu if it has a view called `index`.
MENU = ("home", "review", "values", "tables", "person", "changes", "report")
_MESSAGE_CHARACTERS = 400


class Workbench:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._kept: dict[Hashable, tuple[object, Any]] = {}

    def kept(self, name: Hashable, files: list[Path], compute: Callable[[], T]) -> T:
        """What `compute` gives, worked out again only when one of `files` has changed."""
        states = [signature(str(file)) for file in files]
        if (known := self._kept.get(name)) and known[0] == (files, states):
            return known[1]
        is_reliable = all(map(is_settled, states))
        value = compute()
        if is_reliable:
            self._kept[name] = (files, states), value
        return value

    def data_file(self, name: str) -> Path:
        """The file that a request names, relative to the data folder. Anything else is a 404."""
        root = self.project.data_dir.resolve()
        file = root / name
        if "\0" not in name and file.resolve().is_relative_to(root) and file.is_file():
            return file
        abort(404)


def workbench() -> Workbench:
    return current_app.extensions["workbench"]


def page(name: str, title: str, /, **facts: Any) -> str:
    """serve/templates/NAME.html, which extends serve/base.html."""
    bench = workbench()
    text = template(f"serve/{name}.html").render(
        facts,
        title=title,
        url_for=url_for,
        request=request,
        project_name=bench.project.root.name,
        menu=[name for name in MENU if f"{name}.index" in current_app.view_functions],
        messages=get_flashed_messages(with_categories=True),
    )
    return printable(text.replace("\r", "&#13;"))


def done(message: str, address: str, status: str = "pass") -> Response:
    """End a form's request: go to `address`, and say there what happened."""
    flash(message[:_MESSAGE_CHARACTERS], status)
    return redirect(address, 303)
