"""The lines of a raw file, as they were published."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from dqmill.build import Disk, Stamps
from dqmill.core import DqError
from dqmill.project import Project
from dqmill.tables import published_lines


@dataclass
class Excerpt:
    # The sheet, where the file has several.
    sheet: str | None
    # A text file's line is one cell.
    lines: dict[int, tuple[str, ...]]


def published_file(project: Project, source_file: str) -> tuple[Path, str | None]:
    """The file that a trace names, and any member of it. Cells name it, so it must be data."""
    folder = project.data_dir.resolve()
    named = folder / source_file.replace("\0", "")
    if not named.is_file():
        # `dq add` writes FILE#2 for a file's second table.
        named = Path(re.sub(r"#\d+$", "", str(named)))
    for path in (named, *named.parents):
        if path.is_file() and path.resolve().is_relative_to(folder):
            return path, None if path == named else named.relative_to(path).as_posix()
    advice = "If it is a raw file, run `dvc pull`."
    raise DqError("There is no such file in the project's data.", file=source_file, advice=advice)


def has_changed(project: Project, source_file: str) -> bool:
    """Whether a script last read other bytes there, so that a line may now be another row's."""
    path, disk = published_file(project, source_file)[0], Disk(project.state_dir)
    name = path.relative_to(project.data_dir.resolve()).as_posix()
    stamps = Stamps(project.state_dir, disk)
    return any(one.inputs[name] != disk.md5(str(path)) for one in stamps if name in one.inputs)


def excerpts(project: Project, source_file: str, lines: Collection[int]) -> Iterator[Excerpt]:
    """One for each sheet that has any of these lines."""
    path, member = published_file(project, source_file)
    for sheet, found in published_lines(path, lines, member):
        if found:
            yield Excerpt(sheet, found)


def likeliest(found: list[Excerpt], line: int, words: set[str]) -> list[Excerpt]:
    """A trace has no sheet, so the row's own words tell it. Sheets that tie are all given."""

    def shared(excerpt: Excerpt) -> int:
        text = " ".join(excerpt.lines[line]).casefold()
        return sum(word in text for word in words)

    holding = [excerpt for excerpt in found if line in excerpt.lines]
    most = max(map(shared, holding), default=0)
    return [excerpt for excerpt in holding if shared(excerpt) == most]
