"""`dq deploy`: commit the project's tables and its public report, tag the commit and push it."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from dqmill.build import INBOX
from dqmill.core import DqError, Git, exclusive, has_login, redact, write_together
from dqmill.notes import counted
from dqmill.portal import FILES, HARVESTS_FILE, Settings, load_harvests, load_listings, load_table
from dqmill.project import Project
from dqmill.score.history import ScoreHistory

MESSAGE = "Update data quality results"
TAG_PREFIX = "dq-"
PUSH_SECONDS = 600


class Deployment:
    """Checks the repository at once, so that `dq run --deploy` fails before its long work."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = settings.path("data_dir")
        self.remotes, self.branch = settings["remotes"], settings["branch"]
        self._git = Git(self.folder, PUSH_SECONDS)
        if not self._git.is_repository():
            raise DqError(
                "This folder is not in a git repository.",
                file=self.folder,
                advice="Run `git init` and `git remote add origin URL` in the project.",
            )
        if not self._git.succeeds("check-ref-format", f"refs/heads/{self.branch}"):
            raise settings.error(f"{self.branch!r} cannot be the name of a branch.")
        known = self._git.run("remote").split()
        for remote in self.remotes:
            if remote not in known:
                advice = f'Run `git remote add {redact(remote)} URL`, or change "remotes".'
                raise settings.error(f"git knows no remote named {redact(remote)!r}.", advice)
        if self._git.run("ls-files", "--unmerged", ":/"):
            raise DqError("A merge is unfinished.", file=self.folder, advice="Resolve it first.")
        self._refuse_another_branch()
        self._refuse_secrets()
        self._refuse_workbooks()

    def perform(self, write_report: Callable[[Project, Path], list[Path]]) -> str:
        """`write_report` fills a folder and lists its files. Returns what was pushed, as a line."""
        with exclusive(self.folder):
            self._refuse_secrets()
            self._commit(write_report)
        tagged = self._git.run("tag", "--points-at", "HEAD", "--list", f"{TAG_PREFIX}*").split()
        tag = tagged[-1] if tagged else self._new_tag()
        refs = [f"HEAD:refs/heads/{self.branch}", f"refs/tags/{tag}"]
        push = ["push", "--atomic", "--no-follow-tags", "--"]
        pushes = {name: self._git.attempt(*push, name, *refs) for name in self.remotes}
        refused = {
            name: done.stderr.decode(errors="replace").strip()
            for name, done in pushes.items()
            if done.returncode
        }
        if not refused:
            where = f"{self.branch} on {', '.join(self.remotes)}" if self.remotes else "no remote"
            return f"Pushed {tag} to {where}."
        if len(refused) == len(pushes) and not tagged:
            # After a rebase the tag would name a commit that was never published.
            self._git.run("tag", "--delete", tag)
        lines = [f"The push to {name} was rejected:\n{why}" for name, why in refused.items()]
        lines += [f"The push to {name} succeeded." for name in pushes if name not in refused]
        raise DqError(
            redact("\n".join(lines)),
            advice="Your commit is kept. If the remote has newer commits, run "
            f"`git pull --rebase {next(iter(refused))} {self.branch}`. Then run `dq deploy` again.",
        )

    def _refuse_another_branch(self) -> None:
        """A push sends every commit below the new one, and those of a draft are not for all."""
        subjects = self._git.output("log", "--format=%s", f"refs/heads/{self.branch}..HEAD", "--")
        if self.remotes and (others := [s for s in subjects.splitlines() if s != MESSAGE]):
            raise DqError(
                f"This would also publish {counted(len(others), 'commit')} that {self.branch} "
                f"lacks, such as {others[0]!r}.",
                advice=f'Run `git switch {self.branch}`, or change "branch" in the config.',
            )

    def _refuse_workbooks(self) -> None:
        """A review workbook holds whole records, and a push sends even a deleted one."""
        for remote in self.remotes:
            unpushed = ["HEAD", "--not", f"--remotes={remote}"]
            added = ["--format=", "--name-only", "--diff-filter=AM", "--full-history"]
            inbox = f":(top,glob,icase)**/{INBOX}/**/*.xlsx"
            if books := self._git.output("log", *added, *unpushed, "--", inbox).splitlines():
                raise DqError(
                    f"This would publish a review workbook that was committed: {books[0]}",
                    advice='Remove it from the history first: see "Old values in git\'s history" '
                    "in docs/reference/review.md.",
                )

    def _refuse_secrets(self) -> None:
        """What a public catalogue listed is no secret, and nor is what every remote has already."""
        harvests = load_harvests(self.settings)
        from_catalogues = {name for url in harvests if "***" not in url for name in harvests[url]}
        for key in ("source_file", "publisher_file") if self.remotes else ():
            sheet = load_table(self.settings.path(key))
            found = [
                (row, column)
                for row in sheet.rows
                for column, cell in row.cells.items()
                if "://" in cell
                and redact(cell) != cell
                and (has_login(cell) or row["id"] not in from_catalogues)
            ]
            pushed = [self._pushed(remote, sheet.path) for remote in self.remotes if found]
            for row, column in found:
                if not all(row[column] in text for text in pushed):
                    raise sheet.error(
                        row,
                        column,
                        f"This would publish a password or token: {redact(row[column])}",
                        "Take it out: a source can be a copy that `fetch` makes. If it is no "
                        "secret, commit and push this file yourself, and deploy again.",
                    )

    def _pushed(self, remote: str, path: Path) -> str:
        name = os.path.relpath(path, self.folder)
        return self._git.output("show", f"refs/remotes/{remote}/{self.branch}:./{name}", "--")

    def _commit(self, write_report: Callable[[Project, Path], list[Path]]) -> None:
        history = ScoreHistory.load(self.settings)
        if history.unrecorded:
            write_together(history.with_results([], *load_listings(self.settings)))
        tables = [self.settings.path(key) for key in FILES]
        for path in tables:
            if not path.is_file():
                raise DqError("This file is missing.", file=path, advice="Run `dq run` first.")
        top = self._git.run("rev-parse", "--show-toplevel").rstrip("\n")
        others = [self.settings.path("datapackage_file"), self.folder / HARVESTS_FILE]
        paths = [
            f":(literal){path.resolve()}"
            for path in tables + others
            if path in tables or (path.is_file() and path.resolve().is_relative_to(top))
        ]
        site = self.settings.path("report_dir")
        if not site.resolve().is_relative_to(top):
            site = self.folder / site.name  # The data folder is a repository of its own.
        pages = write_report(self.settings.project, site)
        gone = self._git.names("ls-files", "-z", "--deleted", "--", f":(literal){site.resolve()}")
        paths += [f":(literal){page.resolve()}" for page in pages]
        paths += [f":(literal){name}" for name in gone if name.endswith(".html")]
        self._git.run("add", "--", *paths)
        if self._git.run("diff", "--cached", "--name-only", "--", *paths):
            self._git.run("commit", "--only", "--message", MESSAGE, "--", *paths)

    def _new_tag(self) -> str:
        commit = self._git.run("rev-parse", "--short", "HEAD").strip()
        tag = f"{TAG_PREFIX}{datetime.now(UTC):%Y%m%d-%H%M%S}-{commit}"
        self._git.run("tag", "--annotate", "--message", MESSAGE, tag)
        return tag
