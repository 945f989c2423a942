"""All that the files in a project's `scripts/` import. A project keeps its own copies of those."""

import os
import sys

from dqmill.build.idle import IDLE_RULES, nothing_changed
from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.build import copy_raw
    from dqmill.cli.pdf_scripts import edit_fr_table, extract_tables_from_doc, split_pdf
    from dqmill.notes import say
    from dqmill.project import Project

__all__ = [
    "Project",
    "copy_raw",
    "edit_fr_table",
    "extract_tables_from_doc",
    "say",
    "split_pdf",
    "write_deps",
]
__getattr__ = on_first_use(__name__)


def write_deps() -> None:
    """Derive Make's rules, and print the name of their file. The Makefile gives the arguments."""
    options = dict(argument.removeprefix("--").partition("=")[::2] for argument in sys.argv[1:])
    if options.keys() <= {"make-pid"} and nothing_changed():
        print(IDLE_RULES, flush=True)
    else:
        from dqmill.build.preload import head_start

        forker = head_start() if "make-pid" in options else None
        from dqmill.build.session import main

        main(options, forker)
    # Nothing is open, and shutting Python down in order is a tenth of an idle `make`.
    os._exit(0)
