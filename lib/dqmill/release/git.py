"""The git repository that holds a project. Paths are relative to the project's root."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from dqmill.core import DqError


class Git:
    def __init__(self, root: Path) -> None:
        self.root = root

    def is_repository(self) -> bool:
        try:
            return self.attempt("rev-parse", "--show-toplevel").returncode == 0
        except FileNotFoundError:
            return False

    def require_repository(self) -> None:
        if not self.is_repository():
            raise DqError(
                "Releases are kept in git, and this folder is not in a git repository.",
                advice="Run `git init` in the project, and commit its scripts.",
            )

    def commit_of(self, revision: str) -> str | None:
        # git would answer `^NAME` with a commit to leave out.
        if not revision.isprintable() or revision.startswith("^"):
            return None
        asked = f"{revision}^{{commit}}"
        found = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", asked)
        return None if found.returncode else found.stdout.decode().strip()

    def own_path(self, name: str) -> Path:
        """A file in the repository's own folder, usually `.git`."""
        return self.root / self.run("rev-parse", "--git-path", name).rstrip("\n")

    def file_at(self, commit: str, path: str) -> bytes | None:
        found = self.attempt("cat-file", "blob", f"{commit}:./{path}")
        return None if found.returncode else found.stdout

    def committed_files(self) -> set[str]:
        if not self.commit_of("HEAD"):
            return set()
        return set(self.names("ls-tree", "-r", "-z", "--name-only", "HEAD"))

    def edited_files(self) -> set[str]:
        """Files that differ from HEAD, and new ones that are not ignored."""
        # Unlike `git diff`, this leaves the index alone, and unlike `diff-index` it sees through
        # a file that was only touched.
        status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", ".")
        prefix = self.run("rev-parse", "--show-prefix").rstrip("\n")
        return {entry[3:].removeprefix(prefix) for entry in self.names(*status)}

    def commit_only(self, paths: Iterable[str], message: str, index: Path) -> None:
        """Commit these files as they are now, through a scratch index: nothing staged comes too."""
        self.run("read-tree", "HEAD", index=index)
        self.stage(paths, index)
        self.run("commit", "--quiet", "--message", message, index=index)

    def stage(self, paths: Iterable[str], index: Path | None = None) -> None:
        self.run("update-index", "--add", "--remove", "--", *paths, index=index)

    def names(self, *arguments: str) -> list[str]:
        return [name for name in self.run(*arguments).split("\0") if name]

    def run(self, *arguments: str, index: Path | None = None) -> str:
        done = self.attempt(*arguments, index=index)
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace")
            raise DqError(f"git {arguments[0]} failed:\n{said}".strip())
        return os.fsdecode(done.stdout)

    def attempt(
        self, *arguments: str, index: Path | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        environment = {**os.environ, "GIT_OPTIONAL_LOCKS": "0"}
        if index:
            environment["GIT_INDEX_FILE"] = os.fspath(index)
        with subprocess.Popen(
            ["git", *arguments],
            cwd=self.root,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            try:
                output = process.communicate()
            except BaseException:
                # `subprocess.run` would kill git, which then leaves its locks behind.
                process.terminate()
                process.wait()
                raise
        return subprocess.CompletedProcess(arguments, process.returncode, *output)
