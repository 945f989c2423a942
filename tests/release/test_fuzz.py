"""Whatever names a release or describes one, the answer is a result or a DqError."""

import json
from contextlib import suppress

import pytest
from dqmill.core import Git
from dqmill.core.errors import DqError
from dqmill.release import export, releases, row_history
from dqmill.release.display import event_text, release_text, table_bytes
from hypothesis import example, given
from hypothesis import strategies as st

from pdf.spoiling import quickly, spoiled

WORDS = [
    "v1",
    "HEAD",
    "~",
    "^",
    "1",
    "@",
    "{",
    "}",
    "..",
    ":",
    "/",
    "-",
    "--all",
    "\0",
    "\udcff",
    " ",
]


@pytest.fixture
def project(enter):
    return enter("twice")


@quickly
@given(st.lists(st.sampled_from(WORDS), max_size=4).map("".join))
@example("v1\0")
@example("^v1")
def test_revisions(project, revision):
    try:
        assert b"".join(table_bytes(f"person@{revision}")).startswith(b"person_id,name,badge\n")
    except DqError as error:
        assert "knows no revision" in error.problem or "Nothing has been" in error.problem


@quickly
@given(
    st.lists(
        st.sampled_from(["P1", "name=", "=", "year=2020", ",", "P1,2020", "\udcff"]), max_size=3
    )
)
def test_keys(project, key):
    with suppress(DqError):
        assert all(event.old or event.new for event in row_history("event", key))


def test_a_type_that_is_no_name_is_refused(project, dq):
    project.edit("data/release/datapackage.json", '"type": "integer"', '"type": []')
    project.git("commit", "--quiet", "-am", "By hand")
    assert "not a list of released tables" in dq("export", "-o", "out.db").stderr


@quickly
@given(st.data())
def test_manifests(project, monkeypatch, data):
    manifest = json.loads(project.read("data/release/datapackage.json"))
    text = json.dumps(spoiled(data, manifest)).encode()
    monkeypatch.setattr(Git, "file_at", lambda *_: text)
    with suppress(DqError):
        assert all(map(release_text, releases()))
        assert all(map(event_text, row_history("person", "P1")))
        assert export("out.db", force=True).tables
