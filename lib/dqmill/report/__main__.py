"""The report at the end of `make`: `python -m dqmill.report OUTLINE.json ANSWER`.

A build that failed gives no arguments.
"""

import json
import marshal
import sys
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path

from dqmill.core import EXIT_COULD_NOT_RUN, DqError, short_path
from dqmill.notes import say
from dqmill.project import Project
from dqmill.report.site import present_outline, write_report
from dqmill.report.survey import Facts


def _outlines(file: Path) -> Iterator[Facts]:
    """The build's outline as the checks begin, and again once they are done."""
    yield json.loads(file.read_bytes())
    if not sys.stdin.buffer.read(1):
        sys.exit(EXIT_COULD_NOT_RUN)
    yield json.loads(file.read_bytes())


def _after_a_failure(project: Project) -> None:
    write_report(project, outlines=repeat(present_outline(project)))


def _beside_the_checks(given: Path, answer: Path) -> None:
    try:
        site = write_report(Project.find(), outlines=_outlines(given))
    except (DqError, OSError) as error:
        say(str(error))
        sys.exit(EXIT_COULD_NOT_RUN)
    for problem in site.problems:
        say(f"The report lacks a part.\n{problem}")
    written = short_path(site.index), site.doubtful_pairs, site.seen, site.undecided
    answer.write_bytes(marshal.dumps(written))


if __name__ == "__main__":
    if sys.argv[1:]:
        _beside_the_checks(*map(Path, sys.argv[1:]))
    else:
        _after_a_failure(Project.find())
