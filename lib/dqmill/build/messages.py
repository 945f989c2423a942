"""What the build and the process that runs one script tell each other."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field

from dqmill.build.idle import Signature

WORKERS_SUFFIX = ".workers"


@dataclass
class RunRequest:
    script: str
    root: str
    data_dir: str
    sources: list[str]
    packages: list[str]
    inputs: list[str]
    outputs: list[str]
    mentioned: list[str]
    words: list[str]
    is_unwatched: bool
    environment: dict[str, str]
    report_file: str


@dataclass
class Report:
    observed: dict[str, Signature] = field(default_factory=dict)
    probed: dict[str, bool] = field(default_factory=dict)
    settings: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    imported: list[str] = field(default_factory=list)
    # The programs that it started, and the paths that it may have handed to them or to native code.
    programs: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    refusal: str = ""


def add_workers(report: Report, report_file: str) -> Report:
    """Take in, and remove, what the script's forked workers noted."""
    with suppress(FileNotFoundError), open(f"{report_file}{WORKERS_SUFFIX}") as lines:
        os.unlink(lines.name)
        for line in lines:
            for name, theirs in json.loads(line).items():
                ours = getattr(report, name)
                if isinstance(ours, list):
                    ours += [item for item in theirs if item not in ours]
                else:
                    setattr(
                        report, name, theirs | ours if isinstance(ours, dict) else ours or theirs
                    )
    return report
