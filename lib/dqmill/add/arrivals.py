"""The files and addresses that are given to `dq add`, and the place of each in the project."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from dqmill.build import FETCHED
from dqmill.core import DqError, file_sum, files_under, is_hidden, redact
from dqmill.fetch import fetch, has_scheme, is_web_address, url_file_name
from dqmill.project import Project, expand

RAW = "raw"
MOST_FILES = 20_000


@dataclass(frozen=True)
class Arrival:
    """`given` is as it was typed, `path` has its bytes, and `name` is its place under data/."""

    given: str
    path: Path
    name: str
    is_new: bool
    url: str | None = None
    # Other bytes had its name already.
    is_renamed: bool = False


def held_files(project: Project, table: str) -> dict[str, Path]:
    """The table's files so far, by their names under data/."""
    folders = (project.data_dir / folder / table for folder in (RAW, FETCHED))
    paths = (Path(file) for folder in folders for file in files_under(os.fspath(folder)))
    return {path.relative_to(project.data_dir).as_posix(): path for path in paths}


def receive(
    given: Sequence[str], project: Project, table: str, fetched: dict[str, str], scratch: Path
) -> list[Arrival]:
    """Bytes that the table has already keep their name, and so does an address in `fetched`."""
    held = held_files(project, table)
    local = dict(_local_files([text for text in given if not has_scheme(text)], project))
    urls = list(dict.fromkeys(filter(has_scheme, given)))
    if len(held) + len(local) + len(urls) > MOST_FILES:
        raise DqError(f"A table can have at most {MOST_FILES:,} files.")
    by_sum = {file_sum(path, "sha256"): name for name, path in reversed(held.items())}
    by_url = {url: f"{FETCHED}/{table}/{name}" for name, url in fetched.items()}
    taken = {name.lower() for name in [*held, *by_url.values()]}
    inside = {path.resolve(): name for name, path in held.items()}
    arrivals = []

    def place(text: str, path: Path, wanted: str, url: str | None = None) -> None:
        digest = file_sum(path, "sha256")
        name = inside.get(path.resolve()) or by_sum.get(digest)
        if is_new := name is None:
            name = by_sum[digest] = _free_name(wanted, taken)
        arrivals.append(Arrival(text, path, str(name), is_new, url, is_new and name != wanted))

    top = os.path.commonpath([path.parent for path in local.values()]) if local else ""
    for text, path in local.items():
        parts = [_visible(part) for part in path.relative_to(top).parts]
        place(text, path, "/".join([RAW, table, *parts]))
    arrivals += [Arrival(url, scratch, by_url[url], False, url) for url in urls if url in by_url]
    for url, path in _downloads([url for url in urls if url not in by_url], scratch):
        place(url, path, f"{FETCHED}/{table}/{url_file_name(url)}", url)
    return arrivals


def _local_files(given: list[str], project: Project) -> Iterator[tuple[str, Path]]:
    for text in given:
        if os.path.isdir(text) and project.root.resolve().is_relative_to(Path(text).resolve()):
            advice = "Name the publishers' files, or a folder that holds only those."
            raise DqError("This folder holds the project itself.", file=text, advice=advice)
        for path in expand(text):
            if not path.is_file():
                raise DqError("This is not a plain file.", file=path, advice="Save it as one.")
            # A shell's `*.xlsx` also finds the lock file of a workbook that is open.
            if not path.name.startswith("~$"):
                is_itself = os.path.isfile(text)
                yield text if is_itself else os.fspath(path), Path(os.path.abspath(path))


def _downloads(urls: list[str], scratch: Path) -> Iterator[tuple[str, Path]]:
    for url in urls:
        if not is_web_address(url):
            raise DqError(f"{redact(url)} is not a web address.", advice="Use http or https.")
        if redact(url) != url:
            raise DqError(
                f"{redact(url)} seems to hold a password or key, which a script would give to git.",
                advice="Download the file and add that, or write a script with `dq new fetch`.",
            )
    names = {f"{number}/{url_file_name(url)}": url for number, url in enumerate(urls)}
    for url, path in zip(urls, fetch(names, scratch) if urls else [], strict=True):
        if not path.stat().st_size:
            raise DqError(f"{url} gave no file.", advice="Check the address. Nothing was added.")
        yield url, path


def _visible(part: str) -> str:
    """A name that the build sees, and that a hand table can hold."""
    plain = "".join(char if char.isprintable() else "_" for char in part).strip()
    return f"_{plain}" if is_hidden(plain) or not plain else plain


def _free_name(wanted: str, taken: set[str]) -> str:
    """On a Mac, names that differ in letter case alone are one file."""
    stem, extension = os.path.splitext(wanted)
    names = (wanted if n == 1 else f"{stem}-{n}{extension}" for n in count(1))
    name = next(name for name in names if name.lower() not in taken)
    taken.add(name.lower())
    return name
