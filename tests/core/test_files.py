import signal
from pathlib import Path

import pytest
from dqmill import DqError
from dqmill.core import Git, is_committed, write_together
from dqmill.core.signals import uninterrupted


def listing():
    return {path.name: path.read_text() for path in Path().iterdir()}


def test_files_are_written_or_moved_together_and_a_kill_s_leavings_go():
    for name in ("a[1].csv", "draft", ".a[1].csv.0000.dq-partial", ".other.0000.dq-partial"):
        Path(name).write_text("old")
    write_together({Path("a[1].csv"): b"new", Path("b.csv"): Path("draft")})
    assert listing() == {"a[1].csv": "new", "b.csv": "old", ".other.0000.dq-partial": "old"}


@pytest.mark.parametrize("order", [list, reversed])
def test_if_one_file_fails_none_changes(order):
    Path("a.csv").write_text("old")
    with pytest.raises(DqError, match=r"b\.csv: .* no file was changed"):
        write_together(dict(order([(Path("a.csv"), b"new"), (Path("b.csv"), Path("absent"))])))
    assert listing() == {"a.csv": "old"}


def test_ctrl_c_waits_for_the_step_to_end():
    with pytest.raises(KeyboardInterrupt), uninterrupted():
        signal.raise_signal(signal.SIGINT)
        Path("done").write_text("yes")
    assert listing() == {"done": "yes"}


def test_git_finds_a_committed_file_also_within_a_hook(monkeypatch):
    git, ledger = Git(Path()), Path("data/ledger.csv")
    git.run("init")
    write_together({ledger: b"id\n"})
    git.run("add", ".")
    git.run("commit", "--message", "First")
    monkeypatch.setenv("GIT_DIR", ".git")
    assert is_committed(ledger) and not is_committed(Path("data/other.csv"))
    monkeypatch.setenv("PATH", "")
    assert not is_committed(ledger) and not git.is_repository()
