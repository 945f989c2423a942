"""The real storage SDK against Azurite."""

import base64
import json
import os
import re
import shutil
import subprocess
import uuid

import pytest
from click.testing import CliRunner
from dqmill.cli import pdf_scripts
from dqmill.pdf.azure import labels

pytestmark = pytest.mark.slow
BLOB = "log/0009.PDF.labels.json"
NAMES = [
    "date",
    "a.b~1c/0/name",
    "a.b~1c/1/name",
    "a.b~1c/1/bond",
    "a.b~1c/2/name",
    "a.b~1c/10/name",
    "aXb~1c/1/name",
    "fixed/A/name",
]


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    pytest.importorskip("azure.storage.blob", reason="the azure extra is not installed")
    if not shutil.which("azurite-blob"):
        pytest.skip("azurite-blob is not on PATH; get it with npm install azurite")
    key = base64.b64encode(os.urandom(32)).decode()
    options = "--blobHost 127.0.0.1 --blobPort 0 --inMemoryPersistence --disableTelemetry --skipApiVersionCheck --silent"
    environment = {**os.environ, "AZURITE_ACCOUNTS": f"training:{key}"}
    with subprocess.Popen(
        ["azurite-blob", *options.split()],
        cwd=tmp_path_factory.mktemp("azurite"),
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            url = next(
                found[0]
                for line in server.stdout
                if (found := re.search(r"http://127.0.0.1:\d+", line))
            )
            yield f"DefaultEndpointsProtocol=http;AccountName=training;AccountKey={key};BlobEndpoint={url}/training"
        finally:
            server.kill()


@pytest.fixture
def container(azurite, monkeypatch):
    from azure.storage.blob import ContainerClient

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    client = ContainerClient.from_connection_string(azurite, uuid.uuid4().hex)
    client.create_container()
    content = {
        "document": "0009.PDF",
        "labels": [{"label": name, "value": [{"page": 1, "text": name}]} for name in NAMES],
    }
    client.upload_blob(BLOB, json.dumps(content))
    monkeypatch.setenv("BLOB_STORAGE_CONNECTION_STRING", azurite)
    monkeypatch.setenv("FORM_RECOGNIZER_CONTAINER", client.container_name)
    return client


def edit(*arguments, path="log/0009.PDF"):
    return CliRunner().invoke(
        pdf_scripts.edit_fr_table, [path, *map(str, arguments)], catch_exceptions=False
    )


def stored(container, name=BLOB):
    return json.loads(container.download_blob(name).readall())


@pytest.mark.parametrize(
    ("action", "rows", "said"),
    [
        (
            ["insertRow", 1, 2],
            ["0/name", "3/name", "3/bond", "4/name", "12/name"],
            "4 moved, 0 removed",
        ),
        (["removeRow", 1, 1], ["0/name", "1/name", "9/name"], "2 moved, 2 removed"),
    ],
)
def test_rows_move_and_the_old_labels_are_kept(container, action, rows, said):
    before = stored(container)
    assert said in edit("a.b/c", *action).stdout
    assert [label["label"] for label in stored(container)["labels"]] == [
        "date",
        *(f"a.b~1c/{row}" for row in rows),
        *NAMES[-2:],
    ]
    (backup,) = set(container.list_blob_names()) - {BLOB}
    assert stored(container, backup) == before


def test_inserting_and_removing_restores_real_labels(container, public_data):
    content = public_data("azure-di/v4/form_sample_1.pdf.labels.json").read_bytes()
    container.upload_blob(BLOB, content, overwrite=True)
    assert "24 moved" in edit("dynamic_table", "insertRow", 1, 3).stdout
    edit("dynamic_table", "removeRow", 1, 3)
    assert stored(container) == json.loads(content)


def test_labels_that_changed_meanwhile_are_left_alone(container, monkeypatch):
    renumbered = labels._renumbered

    def while_someone_saves(*arguments):
        container.upload_blob(BLOB, '{"labels": []}', overwrite=True)
        return renumbered(*arguments)

    monkeypatch.setattr(labels, "_renumbered", while_someone_saves)
    result = edit("a.b/c", "insertRow", 0, 1)
    assert (result.exit_code, "changed meanwhile" in result.stderr) == (2, True)
    assert stored(container) == {"labels": []}


@pytest.mark.parametrize(
    ("path", "arguments", "message"),
    [
        ("log/0009.PDF", ["fixed", "insertRow", 0, 1], "numbered rows are: a.b/c, aXb/c"),
        ("log/0009.PDF", ["a.b/c", "removeRow", 0, 0], "count 1 or more"),
        ("log/0010.pdf", ["a.b/c", "insertRow", 0, 1], "no such blob"),
    ],
)
def test_refusals_change_nothing(container, path, arguments, message):
    assert message in edit(*arguments, path=path).stderr
    assert list(container.list_blob_names()) == [BLOB]
