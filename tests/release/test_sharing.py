"""Two people exchange releases with git and DVC alone, and either can rebuild an old one."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
import requests

from projects import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def folder_remote(tmp_path):
    return "dvc", f"url = {tmp_path / 'store'}\n"


@pytest.fixture
def s3_remote(monkeypatch):
    """dvc[s3] pins botocore, so it and moto have an environment of their own."""
    if not (programs := os.environ.get("DQ_TEST_S3_BIN")):
        pytest.skip(
            "set DQ_TEST_S3_BIN to the bin folder of an environment with dvc[s3] and moto[server]"
        )
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    start = [Path(programs, "moto_server"), "-H", "127.0.0.1", "-p", str(port)]

    def has_bucket():
        try:
            return requests.put(f"{address}/releases", timeout=30).ok
        except requests.ConnectionError:
            return False

    with subprocess.Popen(start, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(has_bucket)
            yield (
                Path(programs, "dvc"),
                f"url = s3://releases/dvc\nendpointurl = {address}\nregion = us-east-1\n"
                "access_key_id = testing\nsecret_access_key = testing\n",
            )
        finally:
            server.terminate()


@pytest.mark.parametrize("remote", ["folder_remote", "s3_remote"])
def test_two_clones(enter, dq, shell, request, tmp_path, remote):
    dvc, settings = request.getfixturevalue(remote)
    ann, origin = enter("released"), tmp_path / "origin.git"
    first = ann.built_files()
    ann.write(
        {
            ".dvc/config": ann.read(".dvc/config")
            + f"remote = store\n['remote \"store\"']\n{settings}"
        }
    )
    ann.git("commit", "--quiet", "-am", "Name the remote")
    ann.git("clone", "--quiet", "--bare", ".", origin)
    shell(dvc, "push")

    bo = ann.clone(tmp_path / "bo", origin)
    os.chdir(bo.root)
    assert "First" in dq("log").stdout
    shell(dvc, "pull")
    bo.edit("data/raw/person.csv", "Bo", "Bob")
    bo.make()
    assert "1 changed" in dq("commit", "-m", "Correct a name").stdout
    shell(dvc, "push")
    bo.git("push", "--quiet")

    os.chdir(ann.root)
    ann.git("pull", "--quiet", "--ff-only", origin, "main")
    shell(dvc, "pull")
    assert "name: Bo → Bob" in dq("log", "person", "--key", "P2").stdout
    ann.make()
    assert dq("diff", "--exit-code").exit_code == 0

    cy = ann.clone(tmp_path / "cy", origin)
    os.chdir(cy.root)
    if remote == "s3_remote":
        shell(dvc, "fetch", "--all-commits")
    assert dq("show", "person@v1").stdout_bytes == first["data/fuse/person.csv"]
    cy.git("checkout", "--quiet", "v1")
    cy.write({".dvc/config.local": ann.read(".dvc/config")})
    shell(dvc, "pull")
    assert cy.make() == ["fuse/event.py", "fuse/person.py"]
    assert cy.built_files() == first
    assert cy.read("data/release/person.csv") == cy.read("data/fuse/person.csv")
    assert cy.git("status", "--porcelain") == ""


def test_a_release_that_was_never_pushed_says_so(enter, dq, tmp_path):
    clone = enter("twice").clone(tmp_path / "clone")
    clone.write(
        {
            ".dvc/config.local": f"[core]\nremote = store\n['remote \"store\"']\nurl = {tmp_path / 'store'}\n"
        }
    )
    os.chdir(clone.root)
    result = dq("show", "person@v1")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "dvc push" in result.stderr
