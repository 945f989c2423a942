import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from dqmill import DqError
from hypothesis import HealthCheck, settings

REPOSITORY = Path(__file__).parent.parent
PUBLIC_DATA = Path(os.environ.get("DQ_PUBLIC_DATA", REPOSITORY.parent / "shared" / "data"))

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("repeatable")

# Tests start their own `make` and `dq`, which must not inherit the `make` that runs the tests.
for variable in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS"):
    os.environ.pop(variable, None)
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
# A background job ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["DVC_NO_ANALYTICS"] = "1"
for role in ("AUTHOR", "COMMITTER"):
    os.environ[f"GIT_{role}_NAME"] = "Test"
    os.environ[f"GIT_{role}_EMAIL"] = "test@example.org"


@pytest.fixture(autouse=True)
def outside_the_example(tmp_path, monkeypatch):
    """The repository is itself a project, which no test may read or write by accident."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def public_data():
    """`public_data("taxi")` is that folder of real files; the test skips where it is absent."""

    def find(name):
        if not (PUBLIC_DATA / name).exists():
            pytest.skip(f"the public data set {name} is absent; set DQ_PUBLIC_DATA to its parent")
        return PUBLIC_DATA / name

    return find


@pytest.fixture(scope="session")
def dq():
    """Run `dq` in this process. The result has `exit_code`, `stdout` and `stderr`."""
    from click.testing import CliRunner
    from dqmill.cli import main

    def run(*arguments, input=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def shell():
    """Run a program and return its result, failing the test if it exits otherwise than `expect`."""

    def run(*command, cwd=None, expect=0, env=None):
        result = subprocess.run(
            list(map(str, command)),
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert expect is None or result.returncode == expect, result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def file():
    """Write text, bytes, or anything else as JSON, in the test's own folder."""

    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture(scope="session")
def failures():
    """A report's failures as {(rule, column): lines}."""

    def lines(report):
        found = {}
        for result in report.results:
            if result.status not in ("pass", "empty"):
                places = [] if result.lines is None else result.lines.tolist()
                key = result.rule, result.column
                found[key] = sorted([*found.get(key, []), *places])
        return found

    return lines


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; Debian's package is chromium")
    playwright = pytest.importorskip("playwright.sync_api")
    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    quiet += ["--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def small_batches(monkeypatch):
    """Files of a few hundred lines are read as large ones are."""
    monkeypatch.setattr("dqmill.tables.formats.text.CHUNK_BYTES", 2**13)
    monkeypatch.setattr("dqmill.tables.limits.BATCH_BYTES", 2**11)


@pytest.fixture
def outcome(tmp_path, monkeypatch, capsys):
    """`outcome(script)` is all that it leaves: its error, its messages, its notes and its files.

    The script is given an empty folder to write in.
    """

    def of(script):
        folder, error = tmp_path / "outcome", None
        folder.mkdir()
        monkeypatch.setenv("DQ_NOTES_DIR", str(folder))
        capsys.readouterr()
        try:
            script(folder)
        except DqError as refusal:
            error = str(refusal)
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        shutil.rmtree(folder)
        return {"error": error, "said": capsys.readouterr().err, **files}

    return of
