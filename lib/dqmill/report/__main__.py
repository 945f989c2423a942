"""The report at the end of `make`: `python -m dqmill.report OUTLINE.json ANSWER`."""

import json
import marshal
import sys
from pathlib import Path

from dqmill.errors import EXIT_COULD_NOT_RUN, DqError, short_path
from dqmill.notes import say
from dqmill.project import Project
from dqmill.report import write_report

if __name__ == "__main__":
    given, answer = map(Path, sys.argv[1:])
    try:
        site = write_report(Project.find(), outline=json.loads(given.read_bytes()))
    except (DqError, OSError) as error:
        say(str(error))
        sys.exit(EXIT_COULD_NOT_RUN)
    for problem in site.problems:
        say(f"The report lacks a part.\n{problem}")
    answer.write_bytes(marshal.dumps((short_path(site.index), site.doubtful_pairs, site.seen)))
