"""The version of each installed package that a script imports."""

import os
import re
import sys
from importlib.util import find_spec

from dqmill.build.disk import Disk, md5_of
from dqmill.core import is_hidden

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
