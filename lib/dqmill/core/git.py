"""Every call of git. Paths are relative to the folder that it runs in."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from dqmill.core.errors import DqError
from dqmill.core.files import write_whole
from dqmill.core.redaction import redact

# git gives these to a hook. With them it would take any folder for the top of the repository.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_WILDCARD = re.compile(r"[][*\\\n]| $")
# As a shell reports it.
_NOT_FOUND = 127
# The first with `rev-list --no-commit-header`.
_LEAST_VERSION = (2, 33)


class Git:
    def __init__(self, root: Path, timeout: float | None = None) -> None:
        self.root, self._timeout = root, timeout

    def is_repository(self) -> bool:
        return self.succeeds("rev-parse", "--show-toplevel")

    def user_name(self) -> str:
        return self.output("config", "user.name").strip()

    def require_repository(self) -> None:
        version = tuple(map(int, re.findall(r"\d+", self.output("version"))[:2]))
        if version < _LEAST_VERSION:
            least = ".".join(map(str, _LEAST_VERSION))
            raise DqError(f"Releases need git {least} or later.", advice="Install a newer git.")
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

    def exclude(self, *patterns: str) -> None:
        """Ignore them in this clone, on every branch."""
        rules = self.own_path("info/exclude")
        lines = rules.read_bytes().splitlines() if rules.exists() else []
        if new := sorted(set(map(os.fsencode, patterns)).difference(lines)):
            write_whole(rules, b"\n".join([*lines, *new, b""]))

    def keep_out(self, paths: Iterable[Path]) -> None:
        """Exclude those that are in the repository, unless it holds them on purpose."""
        if not (found := self.output("rev-parse", "--show-toplevel").removesuffix("\n")):
            return
        top = Path(found).resolve()
        tracked = [Path(name) for name in Git(top).names("ls-files", "-z")]
        held = {one for file in tracked for one in (file, *file.parents)}
        places = (path.resolve() for path in paths)
        names = {place.relative_to(top) for place in places if place.is_relative_to(top)} - held
        self.exclude(*("/" + _WILDCARD.sub("?", name.as_posix()) for name in names))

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

    def succeeds(self, *arguments: str) -> bool:
        return self.attempt(*arguments).returncode == 0

    def output(self, *arguments: str) -> str:
        """What git printed, which is nothing where it has no answer."""
        return self.attempt(*arguments).stdout.decode(errors="replace")

    def names(self, *arguments: str) -> list[str]:
        return [name for name in self.run(*arguments).split("\0") if name]

    def run(self, *arguments: str, index: Path | None = None) -> str:
        done = self.attempt(*arguments, index=index)
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace")
            raise DqError(redact(f"git {arguments[0]} failed:\n{said}".strip()))
        return os.fsdecode(done.stdout)

    def attempt(
        self, *arguments: str, index: Path | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        environment = {key: value for key, value in os.environ.items() if key not in _OF_A_HOOK}
        # No one is at the other end of these pipes to edit a message.
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "true"}
        if index:
            environment["GIT_INDEX_FILE"] = os.fspath(index)
        try:
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=self.root,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except (FileNotFoundError, NotADirectoryError) as error:
            return subprocess.CompletedProcess(arguments, _NOT_FOUND, b"", str(error).encode())
        with process:
            try:
                output = process.communicate(timeout=self._timeout)
            except subprocess.TimeoutExpired:
                problem = f"git {arguments[0]} took more than {self._timeout} seconds."
                raise DqError(problem) from None
            finally:
                # `subprocess.run` would kill git, which then leaves its locks behind.
                process.terminate()
                process.wait()
        return subprocess.CompletedProcess(arguments, process.returncode, *output)


def is_committed(path: Path) -> bool:
    """Whether git holds a file, which may be missing from the disk."""
    folder = next(parent for parent in path.absolute().parents if parent.is_dir())
    name = path.absolute().relative_to(folder).as_posix()
    return Git(folder).succeeds("cat-file", "-e", f"HEAD:./{name}")
