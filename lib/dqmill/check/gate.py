"""The last step of `make`: `python -m dqmill.check.gate OUT.json` checks what has changed."""

import json
import os
import sys
from typing import Any

from dqmill.check.project_checks import find_checks
from dqmill.check.store import Store
from dqmill.errors import EXIT_COULD_NOT_RUN, DqError
from dqmill.files import write_whole
from dqmill.notes import printable


def verdict() -> dict[str, Any]:
    """The exit status and text of the checks, and every path that they depend on."""
    consulted: set[str] = set()

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "dqmill.consult":
            consulted.add(arguments[0])

    sys.addaudithook(watch)
    try:
        checks = find_checks()
        consulted.add(os.fspath(checks.project.config_file))
        store = Store(project=checks.project)
        report = checks.run(reuse=store)
        store.record(report, "make")
        status, text = report.exit_code, report.text(passed=False)
        cacheable = checks.lasting and status != EXIT_COULD_NOT_RUN
    except (DqError, OSError) as error:
        status, text, cacheable = EXIT_COULD_NOT_RUN, printable(str(error)), False
    return {"status": status, "text": text, "consulted": sorted(consulted), "cacheable": cacheable}


if __name__ == "__main__":
    write_whole(sys.argv[1], json.dumps(verdict()))
