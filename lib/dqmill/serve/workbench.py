"""What every screen uses: the project, the layout, and a word for the page that follows a form."""

import json
import re
import threading
import time
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

from dqmill.add import Question
from dqmill.build import is_settled, signature
from dqmill.notes import printable
from dqmill.pages import template
from dqmill.project import Project
from dqmill.serve.building import Builder
from flask import current_app, flash, get_flashed_messages, redirect, request, url_for
from werkzeug import Response

T = TypeVar("T")
# A screen is in the menu if it has a view called `index`.
MENU = ("home", "review", "values", "tables", "person", "changes", "report")
# A message travels in a cookie, which holds 4,000 bytes.
_MESSAGE_CHARACTERS = 700
_RETRY_SECONDS = 0.05


class Workbench:
    def __init__(self, project: Project) -> None:
        self.builder = Builder(project)
        # What the Values screen has decided since the server started, and can take back.
        self.decided: dict[str, tuple[Question, str]] = {}
        self.deciding = threading.Lock()
        self.root = project.root
        self._config_file = project.config_file
        self._notes: dict[str, Any] = {}
        self._kept: dict[Hashable, tuple[object, Any]] = {}

    @property
    def project(self) -> Project:
        return self.kept("project", [self._config_file], lambda: Project(self._config_file))

    def kept(
        self, name: Hashable, files: list[Path], compute: Callable[[], T], basis: object = None
    ) -> T:
        """What `compute` gives, worked out again only when `basis` or one of `files` changes."""
        states = [signature(str(file)) for file in files]
        if (known := self._kept.get(name)) and known[0] == (files, states, basis):
            return known[1]
        is_reliable = all(map(is_settled, states))
        value = compute()
        if is_reliable:
            self._kept[name] = (files, states, basis), value
        return value

    def from_notes(self, name: str, read: Callable[[], T]) -> T:
        """What `read` finds in the scripts' notes. A build takes them away as it runs each script.

        So while one runs, this gives what was read before it began.
        """
        while not (name in self._notes and self.builder.is_busy()):
            was_busy = self.builder.is_busy()
            try:
                self._notes[name] = read()
                break
            except (FileNotFoundError, json.JSONDecodeError):
                if not (was_busy or self.builder.is_busy()):
                    raise
                time.sleep(_RETRY_SECONDS)
        return self._notes[name]


def workbench() -> Workbench:
    return current_app.extensions["workbench"]


def page(name: str, title: str, /, with_messages: bool = True, **facts: Any) -> str:
    """serve/templates/NAME.html, which extends serve/base.html."""
    bench = workbench()
    text = template(f"serve/{name}.html").render(
        facts,
        title=title,
        url_for=url_for,
        request=request,
        project_name=bench.root.name,
        builder=bench.builder,
        menu=[name for name in MENU if f"{name}.index" in current_app.view_functions],
        messages=get_flashed_messages(with_categories=True) if with_messages else [],
    )
    return printable(text.replace("\r", "&#13;"))


def done(message: str, address: str, status: str = "pass") -> Response:
    """End a form's request: go to `address`, and say there what happened."""
    if message:
        flash(message[:_MESSAGE_CHARACTERS], status)
    return redirect(address, 303)


def own_address(given: str | None) -> str:
    """An address from a form, if it is one of the workbench's, and else that of Home."""
    return given if given and re.fullmatch(r"/(\w[!-~]*)?", given) else url_for("home.index")
