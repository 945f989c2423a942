import os
import resource
import signal

import pytest

from projects import copying, script, scripts_built, wait_until

# Stops in mid-write while `.cache-hold` exists, whose name keeps it from being an input.
WRITER = """
    import os, time
    text = data("raw/a").read_text()
    with data("ledger/ids").open("a+") as ledger:
        ledger.seek(0)
        ledger.write("" if text in ledger.read() else text)
    data("clean/first").write_text(text)
    with data("clean/second").open("w") as second:
        second.write("half ")
        second.flush()
        open("holding", "w").close()
        while os.path.exists(".cache-hold"): time.sleep(0.01)
        assert text != "bad"
        second.write(text)
"""
OLD = {"data/clean/first": b"1", "data/clean/second": b"half 1", "data/fuse/all": b"half 1"}
NEW = {name: content.replace(b"1", b"2") for name, content in OLD.items()}


@pytest.fixture
def built(either_mode):
    files = {"clean/a.py": script(WRITER), "fuse/all.py": copying("clean/second", "fuse/all")}
    either_mode.write({"data/raw/a": "1", **files}).make()
    return either_mode


def start_and_hold(project):
    (project.root / "holding").unlink()
    make = project.write({".cache-hold": "", "data/raw/a": "2"}).start()
    wait_until((project.root / "holding").exists)
    return make


def release(project):
    (project.root / ".cache-hold").unlink()


def test_a_failure_keeps_the_last_good_files(built):
    built.write({"data/raw/a": "bad"}).refusal()
    assert (built.built_files(), built.read("data/ledger/ids")) == (OLD, "1")
    assert built.write({"data/raw/a": "1"}).make() == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_restores_the_files_before_make_ends(built, number):
    make = start_and_hold(built)
    os.killpg(make.pid, number)
    assert "Traceback" not in make.communicate()[0]
    assert (built.built_files(), built.read("data/ledger/ids")) == (OLD, "1")


@pytest.mark.parametrize("kill", [os.killpg, os.kill])
def test_the_next_make_recovers_from_a_kill(built, kill):
    make = start_and_hold(built)
    kill(make.pid, signal.SIGKILL)
    assert built.write({"data/raw/a": "1"}).make() == []
    assert (built.built_files(), built.read("data/ledger/ids")) == (OLD, "1")
    make.communicate()


def test_a_second_make_waits_for_the_first(built):
    first = start_and_hold(built)
    second = built.start()
    assert "Waiting for another make" in second.stdout.readline()
    release(built)
    assert [len(scripts_built(make.communicate()[0])) for make in (first, second)] == [2, 0]
    assert (first.returncode, second.returncode, built.built_files()) == (0, 0, NEW)


@pytest.mark.parametrize(
    "change",
    [
        {"data/raw/a": "3"},
        {"clean/a.py": script(WRITER.replace(".read_text()", '.read_text().replace("2", "3")'))},
    ],
)
def test_a_change_during_a_run_is_built_and_leaves_no_trace(built, change):
    make = start_and_hold(built)
    release(built.write(change))
    assert make.communicate() and make.returncode == 0
    assert (built.read("data/fuse/all"), built.read("data/ledger/ids")) == ("half 3", "13")


def test_a_script_rewired_during_a_build_runs_with_its_new_inputs(built):
    make = start_and_hold(built)
    files = {
        "match/m.py": copying("clean/first", "match/m"),
        "fuse/all.py": copying("match/m", "fuse/all"),
    }
    release(built.write(files))
    assert make.communicate() and make.returncode == 0
    assert built.read("data/fuse/all") == "2"


def test_no_room_to_write_loses_nothing(built):
    built.write({"data/raw/a": "2" * 2**21})
    make = built.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)))
    assert "File too large" in make.communicate()[0]
    assert (built.built_files(), built.read("data/ledger/ids")) == (OLD, "1")
    assert built.make() == ["clean/a.py", "fuse/all.py"]


def test_damaged_build_state_costs_only_a_rebuild(built):
    for file in (built.root / ".dq").rglob("*"):
        if file.is_file():
            file.write_bytes(file.read_bytes()[:7])
    assert len(built.make()) == 2
    assert (built.built_files(), built.read("data/ledger/ids")) == (OLD, "1")
