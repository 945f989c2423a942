"""The pins that CI installs are the ones that pyproject.toml promises to work with."""

import tomllib

import pytest
from packaging.markers import default_environment
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from projects import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
LINUX = {"sys_platform": "linux", "platform_machine": "x86_64"}
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}


def on(machine, lines):
    environment = default_environment() | machine
    environment |= {"python_version": "3.11", "python_full_version": "3.11.0"}
    needs = [Requirement(line) for line in lines if not line.startswith("#")]
    wanted = (need for need in needs if not need.marker or need.marker.evaluate(environment))
    return {canonicalize_name(need.name): need.specifier for need in wanted}


def pins(file, machine):
    exact = on(machine, (REPOSITORY / file).read_text().splitlines())
    return {name: Version(str(pin).removeprefix("==")) for name, pin in exact.items()}


@pytest.mark.parametrize("machine", [LINUX, INTEL_MAC])
def test_the_pins_are_within_the_bounds(machine):
    pinned, bounds = pins("requirements.txt", machine), on(machine, PROJECT["dependencies"])
    assert [name for name in bounds if pinned[name] not in bounds[name]] == []


def test_each_lower_bound_is_the_release_that_is_tested():
    tested = pins(".ci/lowest.txt", LINUX)
    for name, bounds in on(LINUX, PROJECT["dependencies"]).items():
        (least,) = (Version(bound.version) for bound in bounds if bound.operator in (">=", "=="))
        assert tested[name].release[: len(least.release)] == least.release, name
