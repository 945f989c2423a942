"""What a script's last good run was made from, and how that differs from the present."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from dqmill.build.disk import Disk, md5_of
from dqmill.build.variables import WHOLE_ENVIRONMENT
from dqmill.core import is_hidden, write_whole

PYTHON = "Python"
_INSTALL_FOLDERS = ("site-packages", "dist-packages")
_TOP_LEVEL_NAME = re.compile(r"^\w+(?=/|\.py,|\.[\w.-]*(?:so|pyd),)", re.MULTILINE)


class Packages:
    """Reads versions from the files that installers leave, which is far quicker than importing."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._versions = {PYTHON: sys.version.split()[0]}
        for folder in sys.path[1:]:
            if os.path.basename(folder) in _INSTALL_FOLDERS:
                disk.signature(folder)

    def version(self, name: str) -> str:
        """A release and a sum of its installed files; for an editable package, of its source."""
        if name not in self._versions:
            self._versions[name] = self._find_version(name)
        return self._versions[name]

    def _find_version(self, name: str) -> str:
        try:
            spec = find_spec(name)
        except (ImportError, ValueError):
            spec = None
        places = spec and (spec.submodule_search_locations or [spec.origin or ""])
        releases = []
        sums: list[str | None] = []
        for place in filter(None, places or []):
            folder = os.path.dirname(place)
            found = self._distributions(folder).get(name, [])
            for distribution in found:
                releases.append(distribution.rpartition(".")[0].partition("-")[2])
                files = (os.path.join(folder, distribution, f) for f in ("METADATA", "RECORD"))
                sums += map(self._disk.md5, files)
            if not found or os.path.basename(folder) not in _INSTALL_FOLDERS:
                sums.append(self._source_sum(place))
        if not sums:
            return "not installed"
        return f"{', '.join(releases) or 'source'} ({md5_of(sums)[:12]})"

    def _source_sum(self, path: str) -> str | None:
        if not os.path.isdir(path):
            return self._disk.md5(path)
        names = [n for n in self._disk.listing(path) if n != "__pycache__" and not is_hidden(n)]
        return md5_of([(name, self._source_sum(os.path.join(path, name))) for name in names])

    def _distributions(self, folder: str) -> dict[str, list[str]]:
        """For each name that can be imported from a folder, the distributions that put it there."""
        installed = [name for name in self._disk.listing(folder) if name.endswith(".dist-info")]
        cache = self._disk.cache("distributions")
        if cache.get(folder, (None,))[0] != installed:
            owners: dict[str, list[str]] = {}
            for distribution in installed:
                for name in _provided(os.path.join(folder, distribution)):
                    owners.setdefault(name, []).append(distribution)
            cache[folder] = installed, owners
        return cache[folder][1]


def _provided(distribution: str) -> set[str]:
    try:
        with open(os.path.join(distribution, "RECORD"), errors="replace") as record:
            return set(_TOP_LEVEL_NAME.findall(record.read()))
    except FileNotFoundError:
        return {os.path.basename(distribution).partition("-")[0].lower()}


Sums = dict[str, str | None]


@dataclass
class Stamp:
    script: str
    code: dict[str, list[list[str]]]
    inputs: Sums
    outputs: Sums
    # What the run was seen to use besides: other files, config keys, variables and packages.
    observed: Sums = field(default_factory=dict)
    probed: dict[str, bool] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    variables: Sums = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)
    time_zone: str = ""
    rows: dict[str, int] = field(default_factory=dict)

    def changes_since(self, old: "Stamp") -> Iterator[str]:
        for file in {**old.code, **self.code}:
            if old.code.get(file, []) != self.code.get(file, []):
                yield _code_change(file, old.code.get(file, []), self.code.get(file, []))
        for name, change in _changes(old.inputs, self.inputs):
            yield f"input {name} {change}"
        for name in {**old.outputs, **self.outputs}:
            if name not in old.outputs or name not in self.outputs:
                yield f"{name} is {'now' if name in self.outputs else 'no longer'} its output"
            elif old.outputs[name] != self.outputs[name]:
                change = "differs from what was built" if self.outputs[name] else "is missing"
                yield f"output {name} {change}"
        for name, change in _changes(old.observed, self.observed):
            yield f"{name}, which it looks at, {change}"
        for name, _ in _changes(old.probed, self.probed):
            yield f"{name}, which it looks for, {'is new' if self.probed.get(name) else 'is gone'}"
        for key, _ in _changes(old.settings, self.settings):
            yield f'"{key}" changed in the config'
        for name, change in _changes(old.variables, self.variables):
            what = "the environment" + f" variable {name}" * (name != WHOLE_ENVIRONMENT)
            yield f"{what} {change}"
        for name, _ in _changes(old.packages, self.packages):
            yield f"{name} changed from {old.packages.get(name)} to {self.packages.get(name)}"
        if old.time_zone != self.time_zone:
            yield f"the time zone is now {self.time_zone}"


class Stamps:
    def __init__(self, state_dir: Path, disk: Disk) -> None:
        self._folder = state_dir / "stamps"
        self._by_script: dict[str, Stamp] = {}
        for name in disk.listing(str(self._folder)):
            if name.endswith(".json") and disk.exists(str(self._folder / name)):
                try:
                    stamp = Stamp(**json.loads((self._folder / name).read_bytes()))
                except (ValueError, TypeError, FileNotFoundError):
                    continue  # A damaged stamp only means that its script runs again.
                self._by_script[stamp.script] = stamp

    def __iter__(self) -> Iterator[Stamp]:
        return iter(list(self._by_script.values()))

    def get(self, script: str) -> Stamp | None:
        return self._by_script.get(script)

    def save(self, stamp: Stamp) -> None:
        write_whole(self._file(stamp.script), json.dumps(vars(stamp)))
        self._by_script[stamp.script] = stamp

    def drop(self, script: str) -> None:
        self._file(script).unlink(missing_ok=True)
        del self._by_script[script]

    def _file(self, script: str) -> Path:
        return self._folder / f"{md5_of(script)}.json"


def _changes(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            gone, added = new.get(name) is None, old.get(name) is None
            yield name, "is gone" if gone else "is new" if added else "changed"


def _code_change(file: str, old: list[list[str]], new: list[list[str]]) -> str:
    differing = set(map(tuple, old)) ^ set(map(tuple, new))
    names = sorted({label for label, _ in differing if label})
    return f"{file} changed" + (f": {', '.join(names)}" if names else "")
