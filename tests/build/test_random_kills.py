import os
import random
import signal
import time
from contextlib import suppress

import pytest

from projects import copying, script

APPENDING = """
    text = data("clean/a").read_text()
    known = data("ledger/ids").read_text().split() if data("ledger/ids").exists() else []
    with data("ledger/ids").open("a") as ledger:
        for piece in [] if text in known else [text, "\\n"]:
            ledger.write(piece)
            ledger.flush()
    data("match/a").write_text(text)
"""


@pytest.mark.slow
def test_kills_at_random_moments_leave_outputs_and_ledgers_whole(project):
    project.write(
        {
            "data/raw/a": "0",
            "clean/a.py": copying("raw/a", "clean/a"),
            "match/a.py": script(APPENDING),
            "fuse/a.py": copying("match/a", "fuse/a"),
        }
    )
    started = time.monotonic()
    project.make()
    usual, moments = time.monotonic() - started, random.Random(0)
    for number in range(1, 41):
        make = project.write({"data/raw/a": str(number)}).start("-j2")
        time.sleep(moments.uniform(0.2, 1) * usual)
        with suppress(ProcessLookupError):
            moments.choice([os.kill, os.killpg])(make.pid, signal.SIGKILL)
        project.make()
        make.communicate()
        assert set(project.built_files().values()) == {str(number).encode()}
        assert project.read("data/ledger/ids").split() == list(map(str, range(number + 1)))
