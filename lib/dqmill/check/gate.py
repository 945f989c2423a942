"""The last step of `make`: `python -m dqmill.check.gate OUT.json` checks what has changed."""

import json
import os
import sys
from typing import Any

from dqmill.check.project_checks import find_checks
from dqmill.core import EXIT_COULD_NOT_RUN, DqError, write_whole
from dqmill.notes import printable
from dqmill.store import Store


def verdict() -> dict[str, Any]:
    """The exit status and text of the checks, and every path that they depend on."""
    consulted: set[str] = set()

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "dqmill.consult":
            consulted.add(arguments[0])

    sys.addaudithook(watch)
    run = None
    try:
        checks = find_checks()
        consulted.add(os.fspath(checks.project.config_file))
        store = Store(project=checks.project)
        report = checks.run(reuse=store)
        run = store.record(report, "make")
        status, text = report.exit_code, report.text(passed=False)
        consulted.add(os.fspath(store.silence_marker))
        is_silenced = any(result.status == "silenced" for result in report.results)
        # In a store that others share, a silence can arrive with no change to any file here.
        may_change = is_silenced or (status and store.is_shared)
        cacheable = checks.lasting and status != EXIT_COULD_NOT_RUN and not may_change
    except (DqError, OSError) as error:
        status, text, cacheable = EXIT_COULD_NOT_RUN, printable(str(error)), False
    told = {"status": status, "text": text, "run": run}
    return told | {"consulted": sorted(consulted), "cacheable": cacheable}


if __name__ == "__main__":
    answer = json.dumps(verdict())
    try:
        write_whole(sys.argv[1], answer)
    except OSError as error:
        sys.exit(f"{sys.argv[1]}: {error.strerror}.")
