"""Gathers each section's facts, and draws the pages whose facts have changed."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dqmill.build import Signature, is_settled, signature
from dqmill.core import PARTIAL_SUFFIX, DqError, holds, write_whole
from dqmill.notes import printable
from dqmill.pages import assets, template
from dqmill.project import REPORT_FOLDER, Project
from dqmill.report.sections import (
    checks,
    matching,
    overview,
    pipeline,
    publishers,
    tables,
    undecided,
)
from dqmill.report.survey import Facts, Page, Survey, digest, without_private

INDEX = "index.html"
# Every page starts so. It tells our pages from others even in a copy of the folder.
MARK = b"<!doctype html><!-- dqmill report -->"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists() and not path.is_dir():
            raise DqError("This is a file.", file=path, advice="Name a folder for the report.")

    def clear_all_but(self, pages: Collection[str]) -> None:
        """Remove an earlier report's other pages, and any that it left half written."""
        self.path.mkdir(parents=True, exist_ok=True)
        present = {name: self._is_ours(name) for name in os.listdir(self.path)}
        for name in pages:
            if present.get(name) is False and (self.path / name).stat().st_size:
                problem = "The report would replace this file, which is not part of a report."
                raise DqError(problem, file=self.path / name, advice="Move it, or use -o DIR.")
        for name, is_ours in present.items():
            if is_ours and name not in pages:
                (self.path / name).unlink(missing_ok=True)

    def state(self, name: str, key: str) -> list[object]:
        """Stands for a file as it is on the disk, drawn from the facts that `key` stands for."""
        return [key, *(signature(os.path.join(self.path, name)) or ())]

    def write(self, name: str, content: bytes) -> None:
        if not holds(self.path / name, content):
            write_whole(self.path / name, content)

    def _is_ours(self, name: str) -> bool:
        with suppress(OSError):
            if name.endswith((".html", PARTIAL_SUFFIX)):
                with open(os.path.join(self.path, name), "rb") as file:
                    return file.read(len(MARK)) == MARK
        return False


PUBLIC_FOLDER = "report-public"
SECTIONS = {
    "publishers": publishers,
    "checks": checks,
    "undecided": undecided,
    "matching": matching,
    "tables": tables,
    "pipeline": pipeline,
}


@dataclass(frozen=True)
class Site:
    """`problems` kept parts out of it. `seen` is None if a change could still go unnoticed."""

    index: Path
    files: list[Path]
    doubtful_pairs: int
    problems: list[DqError]
    seen: dict[str, Signature] | None
    undecided: str

    def raise_for_problems(self) -> None:
        if self.problems:
            raise DqError("\n".join(["The report lacks a part.", *map(str, self.problems)]))


def write_report(
    project: Project,
    folder: str | os.PathLike[str] | None = None,
    *,
    public: bool = False,
    outlines: Iterator[Facts] | None = None,
) -> Site:
    """Write the site from what the project has stored. Only `make` gives `outlines`."""
    project.hide_state_from_git()
    target = Folder(_place(project, folder, public))
    survey = Survey(project, next(outlines) if outlines else present_outline(project), not outlines)
    facts = _gather(survey, [name for name in SECTIONS if name != "checks"])
    if outlines:
        # While the checks run there is time to spare for loading templates.
        of_checks = ["checks", "check"] if survey.outline["has_checks"] else []
        for name in ("base", "checking", "scoring", "overview", *facts, *of_checks):
            template(f"report/{name}.html", survey.cache_dir)
        template("pages/parts.html", survey.cache_dir)
        survey.outline = next(outlines)
    facts |= _gather(survey, ["checks"])
    facts["overview"] = overview.gather(survey, facts)
    if public:
        facts = without_private(facts)
    frame = {
        "name": facts["overview"]["name"],
        "sections": [name for name in SECTIONS if name in facts],
        "public": public,
        "has_failed": bool(survey.outline["failures"]),
    }
    drawn = survey.recall("drawn", str(target.path)) or {}
    now = _draw(list(_pages(facts)), frame, survey.cache_dir, target, drawn)
    if now != drawn and folder is None and not public:
        survey.keep("drawn", str(target.path), now)
    index = target.path / INDEX
    own = {str(path): signature(str(path)) for path in (target.path, index)}
    seen = survey.seen | own if all(map(is_settled, survey.seen.values())) else None
    doubtful = facts.get("matching", {}).get("possible", 0)
    files = [target.path / name for name in now]
    tally = facts.get("undecided", {}).get("tally", "")
    return Site(index, files, doubtful, survey.problems, seen, tally)


def publish(project: Project, folder: Path) -> list[Path]:
    """Write the whole public report for `dq deploy`, and list its files."""
    site = write_report(project, folder, public=True)
    site.raise_for_problems()
    return site.files


def _place(project: Project, folder: str | os.PathLike[str] | None, public: bool) -> Path:
    local = project.state_dir / REPORT_FOLDER
    if folder is None:
        return project.state_dir / PUBLIC_FOLDER if public else local
    if public and Path(folder).resolve() == local.resolve():
        problem = "The next `make` would put cell values back into this folder."
        raise DqError(problem, file=folder, advice="Name another for a public report.")
    return Path(os.path.abspath(folder))


def present_outline(project: Project) -> Facts:
    from dqmill.build import BuildPlan, outline

    plan = BuildPlan(project)
    return outline(plan, plan.stale())


def _gather(survey: Survey, names: list[str]) -> Facts:
    facts = {}
    for name in names:
        try:
            if found := SECTIONS[name].gather(survey):
                facts[name] = found
        except DqError as error:
            survey.problems.append(error)
    return facts


def _draw(
    pages: list[tuple[str, Page]], frame: Facts, cache_dir: Path, target: Folder, drawn: Facts
) -> Facts:
    """Write the files whose state differs from that in `drawn`, and give the state of each."""
    # What a local report left must be gone before any page claims to be public.
    target.clear_all_but({page.file for _, page in pages})
    files: dict[str, tuple[object, Callable[[], bytes]]]
    files = {name: (signature(str(path)), path.read_bytes) for name, path in assets().items()}
    for section, page in pages:
        files[page.file] = page, partial(_html, page, {**frame, "section": section}, cache_dir)
    states = {}
    for name, (basis, content) in files.items():
        key = digest([basis, frame])
        if drawn.get(name) != target.state(name, key):
            target.write(name, content())
        states[name] = target.state(name, key)
    return states


def _html(page: Page, frame: Facts, cache_dir: Path) -> bytes:
    found = template(f"report/{page.template}.html", cache_dir)
    text = found.render(page.facts, site=frame, title=page.title)
    return MARK + printable(text.replace("\r", "")).encode()


def _pages(facts: Facts) -> Iterator[tuple[str, Page]]:
    """The overview comes last, so that it never links to a page that is not there yet."""
    for name, section in SECTIONS.items():
        if name in facts:
            yield from ((name, page) for page in section.pages(facts[name]))
    yield "overview", Page(INDEX, "overview", "Overview", facts["overview"])
