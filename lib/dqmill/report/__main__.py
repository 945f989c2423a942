"""The report at the end of `make`: `python -m dqmill.report OUTLINE.json ANSWER`."""

import json
import marshal
import sys
from collections.abc import Iterator
from pathlib import Path

from dqmill.core import EXIT_COULD_NOT_RUN, DqError, short_path
from dqmill.notes import say
from dqmill.project import Project
from dqmill.report import write_report
from dqmill.report.survey import Facts


def _outlines(file: Path) -> Iterator[Facts]:
    """The build's outline as the checks begin, and again once they are done."""
    yield json.loads(file.read_bytes())
    if not sys.stdin.buffer.read(1):
        sys.exit(EXIT_COULD_NOT_RUN)
    yield json.loads(file.read_bytes())


if __name__ == "__main__":
    given, answer = map(Path, sys.argv[1:])
    try:
        site = write_report(Project.find(), outlines=_outlines(given))
    except (DqError, OSError) as error:
        say(str(error))
        sys.exit(EXIT_COULD_NOT_RUN)
    for problem in site.problems:
        say(f"The report lacks a part.\n{problem}")
    written = short_path(site.index), site.doubtful_pairs, site.seen, site.undecided
    answer.write_bytes(marshal.dumps(written))
