"""What a script's last good run was made from, and how that differs from the present."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dqmill.build.disk import Disk, md5_of
from dqmill.core import write_whole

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
            yield f"the environment variable {name} {change}"
        for name, _ in _changes(old.packages, self.packages):
            yield f"{name} changed from {old.packages.get(name)} to {self.packages.get(name)}"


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
