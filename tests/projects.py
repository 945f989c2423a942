"""Small projects that tests write, edit and build."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

REPOSITORY = Path(__file__).parent.parent


def script(*body, imports=""):
    lines = "".join(f"    {line}\n" for part in body for line in dedent(part).strip().splitlines())
    return f'from dqmill import data, expand\n{imports}\nif __name__ == "__main__":\n{lines}'


def copying(source, target, change="text", imports=""):
    """A script that writes `change`, an expression in the `text` of its source."""
    return script(
        f"text = data({source!r}).read_text()",
        f"data({target!r}).write_text({change})",
        imports=imports,
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "what the test waits for never happened"
        time.sleep(0.01)


class Workspace:
    def __init__(self, root, fork=True):
        self.root = root
        self.environment = {**os.environ, "PYTHON": sys.executable, "DQ_FORK": str(int(fork))}
        (root / "scripts").mkdir(parents=True)
        for name in ("Makefile", "scripts/write_deps.py"):
            shutil.copy(REPOSITORY / name, root / name)
        self.write({"dq_config.json": "{}"})

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(dedent(text))
        return self

    def edit(self, name, old, new):
        assert old in self.read(name)
        (self.root / name).write_text(self.read(name).replace(old, new))

    def read(self, name):
        return (self.root / name).read_text()

    def start(self, *arguments, **options):
        return subprocess.Popen(
            ["make", *arguments],
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )

    def output(self, *arguments, succeeds=True):
        make = self.start(*arguments)
        text = make.communicate(timeout=300)[0]
        assert (make.returncode == 0) == succeeds, text
        return text

    def make(self, *arguments):
        """The scripts that a successful `make` ran."""
        return scripts_built(self.output(*arguments))

    def refusal(self, *arguments):
        text = self.output(*arguments, succeeds=False)
        assert "dqmill/build" not in text
        return text

    def built_files(self):
        folders = [self.root / "data" / name for name in ("clean", "match", "score", "fuse")]
        files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
        return {str(file.relative_to(self.root)): file.read_bytes() for file in files}


def scripts_built(text):
    return sorted(re.findall(r"^built +(.+?)  [\d.]+ s$", text, re.MULTILINE))


def clone_of_working_tree(folder):
    """What a clone would hold if the working tree were committed as it stands."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=REPOSITORY, text=True).split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    for command in ("init -q", "add -A", "commit -qm Start"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return folder
